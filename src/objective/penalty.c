#include "objective/penalty.h"

#include "core/parallel.h"

typedef struct addition {
    const slg_penalty *penalty;
    const double *theta;
    double *gradient;
} addition;

static inline double charge(double l1, double l2, double x)
{
    return l1 * fabs(x) + l2 * x * x / 2;
}

static double add_terms(const void *context, slg_range terms)
{
    const addition *a = context;
    const double *l1 = a->penalty->l1, *l2 = a->penalty->l2, *theta = a->theta;
    double *gradient = a->gradient, value = 0;
    const size_t q = a->penalty->q;
    const bool smooth = a->penalty->smooth;
    if (q == 1) {
#pragma omp simd reduction(+ : value)
        for (size_t j = terms.begin; j < terms.end; j++) {
            gradient[j] += l2[j] * theta[j];
            value += charge(smooth ? 0 : l1[j], l2[j], theta[j]);
        }
        return value;
    }
    for (size_t j = terms.begin; j < terms.end; j++) {
        const double l1_j = l1[j], l2_j = l2[j];
#pragma omp simd reduction(+ : value)
        for (size_t at = j * q; at < (j + 1) * q; at++) {
            gradient[at] += l2_j * theta[at];
            value += charge(l1_j, l2_j, theta[at]);
        }
    }
    return value;
}

double slg_penalty_add(const slg_penalty *penalty, int threads, const double *theta,
                       double *gradient)
{
    const addition a = {penalty, theta, gradient};
    return slg_sum_chunks(threads, penalty->terms, penalty->q, add_terms, &a);
}

double slg_penalty_of_score(const slg_penalty *penalty, const double *theta, size_t k)
{
    double value = 0;
    for (size_t j = 0; j < penalty->terms; j++)
        value += charge(penalty->l1[j], penalty->l2[j], theta[j * penalty->q + k]);
    return value;
}
