/* Weighted Gram matrices, mean_i d_i x~_i x~_i', on all the rows or a sample, and on all the
 * columns or some. Preconditioners, Newton's method and inference all get theirs here. */
#ifndef SLG_OBJECTIVE_GRAM_H
#define SLG_OBJECTIVE_GRAM_H

#include "objective/objective.h"

/* Writes d_i >= 0 of matrix `matrix` for some rows, which start at a multiple of SLG_PAD. `d` has
 * room up to the next multiple. Called from several threads. */
typedef void (*slg_weigh)(const void *context, size_t matrix, slg_range rows, double *d);

typedef struct slg_gram {
    size_t count; /* matrices, which differ in their weights */
    slg_weigh weigh;
    const void *context;
    const uint32_t *features; /* increasing; or NULL for all */
    size_t feature_count;
    double sample; /* about how many rows to draw for each matrix, or 0 for all */
    bool uniform;  /* draw rows alike, rather than in proportion to d and any row sizes */
    uint64_t seed;
    slg_type precision;
} slg_gram;

/* The order of each matrix: the features, then the intercept if there is one. */
size_t slg_gram_order(const slg_objective *objective, const slg_gram *gram);
/* Whether it would sample: it does not where all the rows would cost little more. */
bool slg_gram_samples(const slg_objective *objective, const slg_gram *gram);
/* In the units of slg_pass_cost. */
double slg_gram_cost(const slg_objective *objective, const slg_gram *gram);

/* Fills the upper triangles of `count` row-major matrices, one after the other, and zeroes the
 * rest. To LAPACK, which reads by column, they are lower triangles. */
slg_status slg_gram_compute(slg_objective *objective, const slg_gram *gram, double *out,
                            slg_error *err);

/* Weights for the Hessian, whose context is the objective. Matrix k of the first is the diagonal
 * block of class k, s p_k (1 - p_k). The second is s p_k p_l, minus the block of classes k and l,
 * for the pairs (1, 0), (2, 0), (2, 1), (3, 0), ... */
void slg_weigh_classes(const void *context, size_t matrix, slg_range rows, double *d);
void slg_weigh_pairs(const void *context, size_t matrix, slg_range rows, double *d);
/* For scores that are all sigmoids: the mean of their blocks. */
void slg_weigh_mean(const void *context, size_t matrix, slg_range rows, double *d);

/* The request for the whole Hessian of the loss, to which the caller may add features or a sample.
 */
slg_gram slg_hessian_request(const slg_objective *objective, slg_type precision);
/* That Hessian: the upper triangle of a matrix of order (slg_gram_order) q, indexed as theta is. */
slg_status slg_hessian_compute(slg_objective *objective, const slg_gram *request, double *H,
                               slg_error *err);

#endif
