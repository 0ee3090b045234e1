/* What solvers minimise, in the coordinates of the design:
 *
 *     f(theta) = mean_i s_i loss(y_i, theta' x~_i + offset_i) + penalty(theta),   mean_i s_i = 1.
 *
 * Layout, sparsity, threads and ranks all end here. */
#ifndef SLG_OBJECTIVE_OBJECTIVE_H
#define SLG_OBJECTIVE_OBJECTIVE_H

#include "objective/penalty.h"
#include "objective/sweep.h"

typedef struct slg_objective {
    slg_design *design;
    slg_sweep sweep; /* its `rows` are the labels, weights, offsets and curvature */
    slg_penalty penalty;
    size_t q, terms, dim; /* terms: features, then the intercept if there is one; dim = terms q */
    bool intercept;
    int threads;

    slg_type precision;  /* of evaluations; float32 may steer, but only double may judge */
    bool lasting;        /* it will serve many solves */
    bool float_steering; /* whether Hessian products and Gram matrices may use float32 */
    bool flat;           /* the latest evaluation gave every row the same curvature */

    double passes, products;
    double work; /* spent so far, in the units of slg_pass_cost */
    slg_arena arena;
} slg_objective;

/* With no penalty until the caller fills it in. Must be freed even if this fails. */
slg_status slg_objective_create(slg_objective *objective, slg_design *design, slg_rows rows,
                                size_t q, bool intercept, slg_error *err);
void slg_objective_free(slg_objective *objective);

static inline const slg_ranks *slg_objective_ranks(const slg_objective *objective)
{
    return &objective->design->plan.ranks;
}

/* That of score k in any row, while the objective is flat. */
double slg_flat_curvature(const slg_objective *objective, size_t k);

/* Whether adding a number to all q coefficients of a term only adds penalty, so that the optimum
 * has coefficients that sum to 0 over the classes, and the search can stay among such. */
static inline bool slg_objective_is_balanced(const slg_objective *objective)
{
    return slg_is_softmax(&objective->sweep.rows, objective->q) && objective->penalty.smooth;
}

/* Whether row i gives class k any probability. With one score, class 0 is the one that has none. */
static inline bool slg_is_target(const slg_rows *rows, size_t i, size_t k, size_t q)
{
    const double label = (size_t)rows->labels[i] == k;
    if (!rows->softening) return label > 0;
    const double softening = rows->softening[slg_strip_at(i, q == 1 ? 0 : k, q)];
    return label - (q == 1 && k == 0 ? -softening : softening) > 0;
}

/* The time of a pass, as the double-precision flops that would fill it. Costs come from shapes
 * alone, never from a clock or a thread count, so that every run and rank decides alike. */
double slg_pass_cost(const slg_objective *objective);
/* The memory that a method may take of its own accord. */
double slg_spare_bytes(const slg_objective *objective);
/* Whether float32 would make passes faster. */
bool slg_float_pays(const slg_objective *objective);
/* Whether a 16-bit copy of the data would, by now, be worth making for float32 evaluations. */
bool slg_packing_pays(const slg_objective *objective);

/* f, and the gradient of all but its L1 term. Sets the curvature that all below refer to. */
slg_status slg_objective_evaluate(slg_objective *objective, const double *theta, double *f,
                                  double *gradient, slg_error *err);

/* Hv <- H v, unless Hv is NULL. `reach`, if wanted, is the largest relative fall in any probability
 * that the step -v predicts: below 1, the quadratic model holds along it. */
slg_status slg_objective_multiply(slg_objective *objective, slg_type precision, const double *v,
                                  double *Hv, double *reach, slg_error *err);

/* first <- mean_i d_ik x~_ij and second <- mean_i d_ik x~_ij^2, for d = s p (1 - p). Either may be
 * NULL. `second` is the diagonal of the loss's Hessian. */
slg_status slg_objective_moments(slg_objective *objective, double *first, double *second,
                                 slg_error *err);

/* Along `direction`: the most that any row's own class loses to another, over the most that any
 * gains. 0 means that the loss falls for ever; infinity, that nothing gains. */
slg_status slg_objective_resistance(slg_objective *objective, const double *direction,
                                    double *resistance, slg_error *err);

#endif
