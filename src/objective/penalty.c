#include "objective/penalty.h"

#include "core/parallel.h"

typedef struct addition {
    const slg_penalty *penalty;
    const double *theta;
    double *gradient;
} addition;

static double add_terms(const void *context, slg_range terms)
{
    const addition *a = context;
    const double *l1 = a->penalty->l1, *l2 = a->penalty->l2, *theta = a->theta;
    double *gradient = a->gradient, value = 0;
    const size_t q = a->penalty->q;
    if (q == 1 && a->penalty->smooth) {
#pragma omp simd reduction(+ : value)
        for (size_t j = terms.begin; j < terms.end; j++) {
            gradient[j] += l2[j] * theta[j];
            value += l2[j] * theta[j] * theta[j] / 2;
        }
        return value;
    }
    for (size_t j = terms.begin; j < terms.end; j++) {
        const double l1_j = l1[j], l2_j = l2[j];
#pragma omp simd reduction(+ : value)
        for (size_t at = j * q; at < (j + 1) * q; at++) {
            gradient[at] += l2_j * theta[at];
            value += l1_j * fabs(theta[at]) + l2_j * theta[at] * theta[at] / 2;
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
