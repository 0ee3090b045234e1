#include "solvers/preconditioner.h"

#include "objective/gram.h"
#include "solvers/vectors.h"

#include <string.h>

/* ---- Costs ---- */

double slg_preconditioner_cost(const slg_preconditioner *M, slg_level level)
{
    const slg_objective *objective = M->objective;
    if (level == SLG_LEVEL_LOW_RANK) return slg_low_rank_cost(objective);
    const double diagonal = 1.5 * slg_pass_cost(objective);
    if (level == SLG_LEVEL_COMMON) return diagonal + slg_common_block_cost(objective);
    if (level < SLG_LEVEL_BLOCKS) return level * diagonal;
    const slg_gram request = slg_factors_request(M, level);
    const double order = (double)(level == SLG_LEVEL_EXACT ? objective->dim : objective->terms);
    /* A lone factor is partly serial. */
    const double count =
        level == SLG_LEVEL_EXACT || request.count == 1 ? 1.5 : (double)request.count;
    return slg_gram_cost(objective, &request) + count * slg_factor_cost(order);
}

double slg_exact_bytes(const slg_objective *objective)
{
    return 3 * sizeof(double) * (double)objective->dim * (double)objective->dim;
}

static slg_level below_blocks(const slg_objective *objective)
{
    if (slg_common_block_size(objective) > 0) return SLG_LEVEL_COMMON;
    return slg_low_rank_size(objective) > 0 ? SLG_LEVEL_LOW_RANK : SLG_LEVEL_DIAGONAL;
}

slg_level slg_preconditioner_next(const slg_preconditioner *M)
{
    if (M->level >= SLG_LEVEL_BLOCKS) return SLG_LEVEL_EXACT;
    const slg_level below = below_blocks(M->objective);
    return M->level < below ? below : SLG_LEVEL_BLOCKS;
}

void slg_preconditioner_init(slg_preconditioner *M, slg_objective *objective,
                             const slg_settings *settings, slg_level top)
{
    *M = (slg_preconditioner){.objective = objective,
                              .settings = settings,
                              .patience = 1,
                              .one_block = objective->sweep.rows.shares,
                              .precision = objective->float_steering ? SLG_F32 : SLG_F64,
                              .sample = fmax(8 * (double)objective->terms, 2000)};
    const bool apart = objective->q > 1 && !slg_is_softmax(&objective->sweep.rows, objective->q);
    const double room = slg_spare_bytes(objective);
    const double block_bytes = sizeof(double) * (double)objective->dim * (double)objective->terms;
    if (top == SLG_LEVEL_EXACT && (slg_exact_bytes(objective) > room || apart))
        top = SLG_LEVEL_BLOCKS;
    if (top == SLG_LEVEL_BLOCKS && 2 * block_bytes > room) top = below_blocks(objective);

    const double pass = slg_pass_cost(objective);
    M->top = M->level = top;
    if (M->level == SLG_LEVEL_EXACT && slg_preconditioner_cost(M, M->level) > 5 * pass + 3e6)
        M->level--;
    if (M->level == SLG_LEVEL_BLOCKS && slg_preconditioner_cost(M, M->level) > 25 * pass)
        M->level = below_blocks(objective);
    if (M->level == SLG_LEVEL_COMMON) M->level = SLG_LEVEL_DIAGONAL; /* many fits end sooner */
    M->level_work = objective->work;
}

void slg_preconditioner_free(slg_preconditioner *M)
{
    slg_low_rank_free(M->low_rank);
    slg_arena_free(&M->arena);
    M->low_rank = NULL;
    M->common = NULL;
    M->mean = M->inverse = NULL;
    M->factors = NULL;
    M->factor_count = 0;
}

/* ---- Building and keeping ---- */

/* Under a weak penalty, a sample that misses the few rows that have some column all but fails. */
static bool wants_row_sizes(const slg_preconditioner *M)
{
    const slg_objective *objective = M->objective;
    const slg_gram request = slg_factors_request(M, SLG_LEVEL_BLOCKS);
    return objective->passes > 10 && !objective->design->sparse && objective->design->plan.scale &&
           !request.uniform && slg_gram_samples(objective, &request);
}

slg_status slg_preconditioner_build(slg_preconditioner *M, slg_level level, slg_evaluation at,
                                    slg_error *err)
{
    const slg_objective *objective = M->objective;
    if (level != M->level) M->level_work = objective->work;
    M->level = level;
    M->whole = M->blurred = M->inherited = false;
    if (level == SLG_LEVEL_DIAGONAL) SLG_TRY(slg_diagonal_build(M, at.gradient, err));
    if (level == SLG_LEVEL_COMMON) SLG_TRY(slg_common_block_build(M, at.gradient, err));
    if (level == SLG_LEVEL_LOW_RANK) SLG_TRY(slg_low_rank_build(M, err));
    if (level == SLG_LEVEL_BLOCKS && wants_row_sizes(M))
        SLG_TRY(slg_design_digest(objective->design, false, err));
    if (level >= SLG_LEVEL_BLOCKS) SLG_TRY(slg_factors_build(M, at, err));
    if (M->blurred && M->precision == SLG_F32) {
        M->precision = SLG_F64;
        M->blurred = false;
        SLG_TRY(slg_factors_build(M, at, err));
    }
    M->builds++;
    M->built_passes = objective->passes;
    M->built_work = objective->work;
    M->built_f = at.f;
    M->built_ridge = objective->penalty.ridge;
    return SLG_OK;
}

void slg_preconditioner_change_l2(slg_preconditioner *M, const double *old)
{
    const bool follows =
        M->builds > 0 && M->level == SLG_LEVEL_BLOCKS && slg_factors_change_l2(M, old);
    M->builds = follows ? M->builds + 1 : 0;
    if (follows) M->reweighed_passes = M->objective->passes;
}

void slg_preconditioner_part_blocks(slg_preconditioner *M)
{
    if (!M->one_block) return;
    M->one_block = false;
    M->inherited = true;
    M->built_passes = -1;
    slg_preconditioner_free(M);
}

/* The work between builds. Curvature changes about as fast as the objective does. */
static double interval(const slg_preconditioner *M, double f)
{
    static const struct {
        double builds, passes;
    } intervals[][3] = {[SLG_LEVEL_DIAGONAL] = {{1, 0}, {2.7, 0}, {9, 0}},
                        [SLG_LEVEL_COMMON] = {{2, 0}, {3.5, 0}, {20, 0}},
                        [SLG_LEVEL_LOW_RANK] = {{2, 0}, {4, 0}, {30, 0}},
                        [SLG_LEVEL_BLOCKS] = {{0.35, 0}, {0.8, 1}, {3, 4}},
                        [SLG_LEVEL_EXACT] = {{0.4, 0}, {1, 1}, {3, 4}}};
    const double fall = fabs(M->built_f - f) / f;
    const size_t pace = fall > 0.1 ? 0 : fall > 1e-3 ? 1 : 2;
    return intervals[M->level][pace].builds * M->patience * slg_preconditioner_cost(M, M->level) +
           intervals[M->level][pace].passes * slg_pass_cost(M->objective);
}

slg_status slg_preconditioner_maintain(slg_preconditioner *M, slg_evaluation at, double saving,
                                       slg_error *err)
{
    const slg_objective *objective = M->objective;
    if (M->builds == 0) return slg_preconditioner_build(M, M->level, at, err);
    if (M->level == SLG_LEVEL_NONE || slg_preconditioner_is_fresh(M) ||
        M->reweighed_passes == objective->passes)
        return SLG_OK;

    if (M->one_block && M->level == SLG_LEVEL_BLOCKS &&
        objective->work - M->level_work > 12 * slg_pass_cost(objective)) {
        slg_preconditioner_part_blocks(M);
        return slg_preconditioner_build(M, M->level, at, err);
    }
    const bool due = objective->work - M->built_work >= interval(M, at.f) &&
                     slg_preconditioner_cost(M, M->level) < saving;
    if (M->level < M->top) {
        const slg_level next = slg_preconditioner_next(M);
        const double pass = slg_pass_cost(objective);
        /* A common block costs little more than the diagonal that is due anyway. */
        const double price = next != SLG_LEVEL_COMMON
                                 ? 2 * slg_preconditioner_cost(M, next) + 15 * pass
                                 : (due ? 5 : 8) * pass;
        if (objective->work - M->level_work > M->patience * price &&
            slg_preconditioner_cost(M, next) < saving)
            return slg_preconditioner_build(M, next, at, err);
    }
    return due ? slg_preconditioner_build(M, M->level, at, err) : SLG_OK;
}

double slg_preconditioner_apply(const slg_preconditioner *M, const double *in, double *out)
{
    const slg_objective *objective = M->objective;
    if (M->level == SLG_LEVEL_DIAGONAL) return slg_diagonal_apply(M, in, out);
    if (M->level == SLG_LEVEL_COMMON) return slg_common_block_apply(M, in, out);
    memcpy(out, in, objective->dim * sizeof *out);
    if (M->level == SLG_LEVEL_NONE) return slg_dot(objective, in, out);
    if (M->level == SLG_LEVEL_LOW_RANK) slg_low_rank_solve(M, in, out);
    else slg_factors_solve(M, out);
    const double product = slg_dot(objective, in, out);
    if (slg_objective_is_balanced(objective)) slg_balance(objective, out);
    return product;
}
