/* Arithmetic on vectors of coefficients, threaded when they are long. */
#ifndef SLG_SOLVERS_VECTORS_H
#define SLG_SOLVERS_VECTORS_H

#include "objective/objective.h"

double slg_dot(const slg_objective *space, const double *x, const double *y);
/* out <- a x + b y; out may be x or y */
void slg_blend(const slg_objective *space, double a, const double *x, double b, const double *y,
               double *out);
/* Subtracts from each term's coefficients their mean over the classes. */
void slg_balance(const slg_objective *space, double *x);

static inline void slg_balance_term(size_t q, double *x)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t k = 0; k < q; k++) sum += x[k];
    const double mean = sum / (double)q;
    for (size_t k = 0; k < q; k++) x[k] -= mean;
}

static inline void slg_swap(double **x, double **y)
{
    double *old_x = *x;
    *x = *y;
    *y = old_x;
}

/* The value at this place, counting from 0 at the largest. Reorders the values. */
double slg_select_largest(double *values, size_t count, size_t place);

#endif
