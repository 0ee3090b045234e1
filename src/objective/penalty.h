/* The penalty on theta_jk, the coefficient of term j for score k:
 *
 *     l1_j |theta_jk| + (l2_j / 2) theta_jk^2,   with lower_jk <= theta_jk <= upper_jk.
 *
 * Intercepts, penalty factors and column scales are only values here. Like every vector of
 * coefficients, theta goes by term: theta_jk is at j q + k, and the intercept is the last term. */
#ifndef SLG_OBJECTIVE_PENALTY_H
#define SLG_OBJECTIVE_PENALTY_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct slg_penalty {
    size_t terms, q;
    double *l1, *l2;       /* a number a term */
    double *lower, *upper; /* a number a coefficient; both or neither */
    double ridge;          /* the factor that C gives to every l2 */
    bool smooth;           /* no L1 and no bounds */
    bool has_free_feature; /* one with no penalty, along which there may be no optimum */
} slg_penalty;

/* The term and the score of coefficient `at`. Most fits have one score, and dividing is slow. */
static inline size_t slg_term_of(size_t at, size_t q) { return q > 1 ? at / q : at; }
static inline size_t slg_score_of(size_t at, size_t q) { return q > 1 ? at % q : 0; }

static inline bool slg_penalty_is_free(const slg_penalty *penalty, size_t j)
{
    return penalty->l1[j] == 0 && penalty->l2[j] == 0;
}

/* The nearest value to x that coefficient `at` may take. */
static inline double slg_penalty_clamp(const slg_penalty *penalty, size_t at, double x)
{
    return penalty->lower ? fmin(fmax(x, penalty->lower[at]), penalty->upper[at]) : x;
}

/* The t within the bounds that minimises (t - x)^2 / 2 + step l1 |t|, for coefficient `at` of term
 * j. */
static inline double slg_penalty_prox(const slg_penalty *penalty, size_t j, size_t at, double x,
                                      double step)
{
    const double shrink = step * penalty->l1[j];
    return slg_penalty_clamp(penalty, at, x > shrink ? x - shrink : x < -shrink ? x + shrink : 0);
}

/* The subgradient of least size at theta_jk = x, where the smooth part has slope g: 0 if optimal.
 */
static inline double slg_penalty_violation(const slg_penalty *penalty, size_t j, size_t at,
                                           double x, double g)
{
    const double l1 = penalty->l1[j];
    const double rising = g + (x < 0 ? -l1 : l1), falling = g + (x > 0 ? l1 : -l1);
    if (rising < 0 && !(penalty->upper && x >= penalty->upper[at])) return rising;
    if (falling > 0 && !(penalty->lower && x <= penalty->lower[at])) return falling;
    return 0;
}

/* Returns the penalty at theta, and adds the gradient of its L2 part to `gradient`. */
double slg_penalty_add(const slg_penalty *penalty, int threads, const double *theta,
                       double *gradient);
/* The part of the penalty that falls on score k. */
double slg_penalty_of_score(const slg_penalty *penalty, const double *theta, size_t k);

#endif
