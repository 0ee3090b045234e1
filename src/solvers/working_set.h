/* The coefficients that a proximal Newton step may change, and the problem that it solves on them:
 *
 *     minimise  slope' d + d' (H + diag l2) d / 2 + sum_c l1_c (|x_c| - |from_c|),   d = x - from,
 *
 * with x within its bounds, where H is the Hessian of the loss or something near it. */
#ifndef SLG_SOLVERS_WORKING_SET_H
#define SLG_SOLVERS_WORKING_SET_H

#include "objective/objective.h"

typedef struct slg_coordinate {
    size_t at; /* in theta */
    double from, slope, l1, l2, lower, upper;
} slg_coordinate;

typedef struct slg_working_set {
    size_t count, room;
    slg_coordinate *coordinates; /* in the order of theta */
    double *x;                   /* starts at `from` */
    double gain;                 /* how far the model falls from there to x */
    double doubt;                /* and how much further the true expansion may fall */
    double tilt;                 /* of the L1 weights: see slg_working_set_add */
    slg_arena arena;
} slg_working_set;

/* A coefficient, and by how much its slope exceeds what the penalty can hold at 0. */
typedef struct slg_candidate {
    size_t at;
    double excess; /* infinite if it is not at 0, or nothing holds it there */
} slg_candidate;

/* At least the root of the mean square of term j. */
static inline double slg_term_size(const slg_design *design, size_t j)
{
    if (j == design->cols) return 1;
    return design->scale[j] * (design->deviation[j] + fabs(design->mean[j] - design->centre[j]));
}

/* By how much the slope of coefficient `at`, of term j, exceeds what holds it at 0. */
double slg_excess_at_zero(const slg_penalty *penalty, size_t j, size_t at, double slope);
/* Lists, in order, the coefficients that are not held at 0 or nearly escape, and returns how many.
 * With `ration`, only the most eager newcomers get in. `list` and `scratch` have room for all. */
size_t slg_find_candidates(const slg_objective *objective, const double *theta, const double *slope,
                           bool ration, slg_candidate *list, double *scratch);

/* Empties the set, and makes room for `count` coordinates. */
slg_status slg_working_set_reset(slg_working_set *set, const slg_objective *objective, size_t count,
                                 slg_error *err);

/* Later coefficients get an L1 weight that is larger by up to the share `tilt`. Where columns are
 * twins the optimum is not unique, and this gives all to the first rather than let them wander. */
void slg_working_set_add(slg_working_set *set, const slg_penalty *penalty, size_t at,
                         const double *theta, const double *slope);
/* Sets theta to from + t (x - from). The whole step lands on its zeros and bounds exactly. */
void slg_working_set_apply(const slg_working_set *set, const slg_penalty *penalty, double t,
                           double *theta);
/* How far the model falls from `from` to x, leaving out the quadratic term. */
double slg_linear_gain(const slg_working_set *set, const double *x);

/* The best value of a coordinate that is at x, with this slope and curvature. */
static inline double slg_coordinate_best(const slg_coordinate *c, double x, double slope,
                                         double curvature)
{
    const double right = x - (slope + c->l1) / curvature, left = x - (slope - c->l1) / curvature;
    const double best = right > 0 ? right : left < 0 ? left : 0;
    return best < c->lower ? c->lower : best > c->upper ? c->upper : best;
}

/* How far the model falls when it moves from x to `to`. */
static inline double slg_coordinate_gain(const slg_coordinate *c, double x, double to, double slope,
                                         double curvature)
{
    return -(slope + curvature * (to - x) / 2) * (to - x) - c->l1 * (fabs(to) - fabs(x));
}

/* Whether the model is smooth in this coordinate around x. */
static inline bool slg_coordinate_is_loose(const slg_coordinate *c, double x)
{
    return (x != 0 || c->l1 == 0) && x > c->lower && x < c->upper;
}

/* The nearest value to `to` that a loose coordinate reaches from x without passing a kink. */
static inline double slg_coordinate_confine(const slg_coordinate *c, double x, double to)
{
    const double lower = c->l1 > 0 && x > 0 ? 0 : c->lower;
    const double upper = c->l1 > 0 && x < 0 ? 0 : c->upper;
    return to < lower ? lower : to > upper ? upper : to;
}

/* Whether the optimum has this term's coefficients summing to 0 over the classes, or may as well.
 */
static inline bool slg_term_is_balanced(const slg_penalty *penalty, size_t j)
{
    bool balanced = penalty->q > 1 && penalty->l1[j] == 0;
    for (size_t at = j * penalty->q; penalty->lower && at < (j + 1) * penalty->q; at++)
        balanced = balanced && isinf(penalty->lower[at]) && isinf(penalty->upper[at]);
    return balanced;
}

/* Added to every curvature, so that a step stays finite where all probabilities are 0 or 1. */
#define SLG_LEAST_CURVATURE 1e-100

#endif
