/* Cholesky factors of matrices that may be badly scaled or singular: the matrix is scaled to a unit
 * diagonal, and the least multiple of I that its rounding errors call for is added. */
#ifndef SLG_SOLVERS_CHOLESKY_H
#define SLG_SOLVERS_CHOLESKY_H

#include "core/arena.h"

#include <stdbool.h>

typedef struct slg_cholesky {
    size_t order;
    double *matrix; /* the upper triangle, row-major; then the factor. The rest is scratch. */
    double *unit;   /* 2 x order: 1 / sqrt(diagonal), and scratch */
    bool blurred;   /* the addition hides some direction's own curvature */
    bool hollow;    /* some diagonal element was 0, and counts as 1 */
} slg_cholesky;

/* In the units of slg_pass_cost. */
static inline double slg_factor_cost(double order) { return order * order * (order / 2 + 300); }

/* What is added to a unit diagonal, for a matrix that was summed in this precision. */
static inline double slg_least_jitter(slg_type precision)
{
    return precision == SLG_F32 ? 1e-6 : 1e-14;
}

/* `count` of them, whose matrices lie one after the other; or NULL. */
slg_cholesky *slg_cholesky_take(slg_arena *arena, size_t count, size_t order);

/* `precision` is that in which the matrix was summed. */
void slg_cholesky_factor(slg_cholesky *c, slg_type precision, int threads);
/* Takes a factor back to the matrix that it was made from. */
void slg_cholesky_undo(slg_cholesky *c);
/* Lets `c` solve with the factor of `owner`, at the same time as it. */
void slg_cholesky_borrow(slg_cholesky *c, const slg_cholesky *owner);
/* x <- matrix^-1 x, for x with this stride. One caller at a time. */
void slg_cholesky_solve(const slg_cholesky *c, double *x, size_t stride);
/* The upper triangle of matrix^-1. */
void slg_cholesky_invert(const slg_cholesky *c, double *inverse);

#endif
