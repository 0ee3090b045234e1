/* A reference for L1, elastic net and bounds, in long double, sharing no code with the library. */
#ifndef SLG_TESTS_LASSO_H
#define SLG_TESTS_LASSO_H

#include "support/synthetic.h"

typedef struct lasso {
    const toy *t;
    double C, l1_ratio;
    bool intercept, standardize;
    const double *factors, *lower, *upper; /* each NULL, or a number a column */
} lasso;

/* Options that ask for this problem, and also for `settings`. */
slg_options *lasso_options(const lasso *p, const char *settings);

/* The objective that a fit reports, at coef (q x cols) and intercept (q). */
long double lasso_objective(const lasso *p, const double *coef, const double *intercept);
/* The largest breach of the optimality conditions there, with every column at unit variance. */
double lasso_violation(const lasso *p, const double *coef, const double *intercept);
/* The least objective, to a relative `accuracy`, by an interior-point method from that point. */
long double lasso_optimum(const lasso *p, const double *coef, const double *intercept,
                          double accuracy);

#endif
