/* M, an approximation of the Hessian that is cheap to invert. It comes in levels of rising cost and
 * strength, and is rebuilt, or moves up a level, once the passes made with it have cost as much as
 * that would, unless the end looks too near. So no problem pays more than a few times what the best
 * level would have cost. */
#ifndef SLG_SOLVERS_PRECONDITIONER_H
#define SLG_SOLVERS_PRECONDITIONER_H

#include "objective/gram.h"
#include "solvers/cholesky.h"
#include "solvers/settings.h"

typedef enum slg_level {
    SLG_LEVEL_NONE,
    SLG_LEVEL_DIAGONAL, /* for each class, the diagonal after centring the columns by curvature */
    SLG_LEVEL_COMMON,   /* sparse data only: that, with a block for the commonest columns */
    SLG_LEVEL_LOW_RANK, /* dense data only: for each class, common factors plus a diagonal */
    SLG_LEVEL_BLOCKS,   /* for each class, its block of the Hessian, from a sample of the rows */
    SLG_LEVEL_EXACT     /* the Hessian */
} slg_level;

typedef struct slg_preconditioner {
    slg_objective *objective;
    const slg_settings *settings;
    slg_level level, top; /* top: the highest that is allowed and fits in memory */
    slg_type precision;   /* of its Gram matrices: float32 until that proves too coarse */
    double sample;
    /* Scores that differ only in their shares of the rows use the mean of their blocks, until a
     * solve shows that they have grown apart. */
    bool one_block;
    double patience; /* how many times its cost must be spent between builds */

    int64_t builds; /* 0 until the first */
    bool whole;     /* it was the Hessian itself when built */
    bool inherited; /* it was built on other rows, so it may steer but not judge */
    bool blurred;   /* see slg_cholesky */
    double built_passes, built_work, built_f; /* the objective's counts, and its value, back then */
    double reweighed_passes; /* when it last followed a change of L2, after which it takes a step */
    double built_ridge;      /* and its penalty's */
    double level_work;       /* and its work on reaching this level */

    double *mean, *inverse; /* diagonal: a number a coefficient; for other levels, scratch */
    struct slg_common_block *common;
    struct slg_low_rank *low_rank;
    slg_cholesky *factors; /* blocks: one a class; exact: one */
    size_t factor_count;
    slg_arena arena;
} slg_preconditioner;

/* Chooses the first level, up to `top`, by cost. Builds nothing yet. */
void slg_preconditioner_init(slg_preconditioner *M, slg_objective *objective,
                             const slg_settings *settings, slg_level top);
void slg_preconditioner_free(slg_preconditioner *M);

/* The level above the present one, which must be below the top. */
slg_level slg_preconditioner_next(const slg_preconditioner *M);
double slg_preconditioner_cost(const slg_preconditioner *M, slg_level level);
/* Bytes for the Hessian and its factor. */
double slg_exact_bytes(const slg_objective *objective);

/* Whether it was built at the objective's latest evaluation. */
static inline bool slg_preconditioner_is_fresh(const slg_preconditioner *M)
{
    return M->builds > 0 && M->built_passes == M->objective->passes;
}

/* Other rows, or a much stronger penalty, can have made M overstate by more than any margin. */
static inline bool slg_preconditioner_may_judge(const slg_preconditioner *M)
{
    return !M->inherited && M->built_ridge <= 3 * M->objective->penalty.ridge;
}

/* The results of the latest evaluation. */
typedef struct slg_evaluation {
    double f;
    const double *gradient;
} slg_evaluation;

/* Builds it there. */
slg_status slg_preconditioner_build(slg_preconditioner *M, slg_level level, slg_evaluation at,
                                    slg_error *err);
/* Follows the L2 strengths, which were `old`, if that is cheap; or else forgets its build. */
void slg_preconditioner_change_l2(slg_preconditioner *M, const double *old);
/* Gives each score a block of its own. If that is a change, a build must follow. */
void slg_preconditioner_part_blocks(slg_preconditioner *M);
/* Builds it if that is due, and costs less than it could save. */
slg_status slg_preconditioner_maintain(slg_preconditioner *M, slg_evaluation at, double saving,
                                       slg_error *err);
/* out <- M^-1 in, and returns in' out. */
double slg_preconditioner_apply(const slg_preconditioner *M, const double *in, double *out);

/* ---- Class blocks and the whole Hessian (factors.c) ---- */

slg_gram slg_class_blocks_request(const slg_preconditioner *M);
slg_gram slg_factors_request(const slg_preconditioner *M, slg_level level);
/* At M's level. */
slg_status slg_factors_build(slg_preconditioner *M, slg_evaluation at, slg_error *err);
/* For a caller with a Hessian of the loss of its own: gives the place for the upper triangle, and
 * then makes M of it. Such an M may steer but not judge. */
slg_status slg_factors_lend(slg_preconditioner *M, double **H, slg_error *err);
void slg_factors_adopt(slg_preconditioner *M, slg_evaluation at);
/* Factors the blocks anew for the present L2 strengths. False if that did not serve. */
bool slg_factors_change_l2(slg_preconditioner *M, const double *old);
void slg_factors_solve(const slg_preconditioner *M, double *x);

/* ---- The diagonal level (diagonal.c) ---- */

/* Makes room for `mean` and `inverse`, as a build does. */
slg_status slg_diagonal_reserve(slg_preconditioner *M, slg_error *err);
slg_status slg_diagonal_build(slg_preconditioner *M, const double *gradient, slg_error *err);
double slg_diagonal_apply(const slg_preconditioner *M, const double *in, double *out);
/* Of all that a build makes, only what the bound below needs. */
slg_status slg_diagonal_centre(slg_preconditioner *M, slg_error *err);
/* The same, if some intercept has lost most of its curvature since then. */
slg_status slg_diagonal_recentre(slg_preconditioner *M, slg_error *err);
/* A bound on g' H^-1 g from the L2 penalty alone; infinity if some feature has none. The part due
 * to the intercepts rests on the curvature at the last build, and counts `drift` times. */
double slg_diagonal_bound(const slg_preconditioner *M, const double *g, double drift);

/* ---- The level with a block for common columns (common_block.c) ---- */

/* How many columns it would take; 0 where it does not apply. */
size_t slg_common_block_size(const slg_objective *objective);
/* Beyond that of the diagonal. */
double slg_common_block_cost(const slg_objective *objective);
slg_status slg_common_block_build(slg_preconditioner *M, const double *gradient, slg_error *err);
double slg_common_block_apply(const slg_preconditioner *M, const double *in, double *out);

/* ---- The low-rank level (low_rank.c) ---- */

/* How many factors it would use; 0 where it does not apply. */
size_t slg_low_rank_size(const slg_objective *objective);
double slg_low_rank_cost(const slg_objective *objective);
slg_status slg_low_rank_build(slg_preconditioner *M, slg_error *err);
void slg_low_rank_solve(const slg_preconditioner *M, const double *in, double *out);
void slg_low_rank_free(struct slg_low_rank *model);

#endif
