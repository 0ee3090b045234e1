#include "solvers/preconditioner.h"

#include "objective/gram.h"
#include "solvers/vectors.h"

#include <string.h>

/* ---- Costs ---- */

slg_gram slg_class_blocks_request(const slg_preconditioner *M)
{
    return (slg_gram){.count = M->objective->q,
                      .weigh = slg_weigh_classes,
                      .context = M->objective,
                      .sample = M->sample,
                      .uniform = M->settings->sampling == SLG_SAMPLING_UNIFORM,
                      .seed = (uint64_t)M->settings->random_state,
                      .precision = M->precision};
}

static slg_gram request_for(const slg_preconditioner *M, slg_level level)
{
    if (level == SLG_LEVEL_EXACT) return slg_hessian_request(M->objective, M->precision);
    slg_gram request = slg_class_blocks_request(M);
    if (M->one_block) request.count = 1, request.weigh = slg_weigh_mean;
    return request;
}

double slg_preconditioner_cost(const slg_preconditioner *M, slg_level level)
{
    const slg_objective *objective = M->objective;
    if (level == SLG_LEVEL_LOW_RANK) return slg_low_rank_cost(objective);
    const double diagonal = 1.5 * slg_pass_cost(objective);
    if (level == SLG_LEVEL_COMMON) return diagonal + slg_common_block_cost(objective);
    if (level < SLG_LEVEL_BLOCKS) return level * diagonal;
    const slg_gram request = request_for(M, level);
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

/* ---- Blocks, and the whole Hessian ---- */

static slg_status take_factors(slg_preconditioner *M, size_t count, size_t order, slg_error *err)
{
    if (M->factors && M->factor_count == count) return SLG_OK;
    slg_preconditioner_free(M);
    M->factors = slg_cholesky_take(&M->arena, count, order);
    SLG_TRY(slg_ranks_check(slg_objective_ranks(M->objective), &M->arena, err));
    M->factor_count = count;
    return SLG_OK;
}

/* Large blocks are dealt out, and each rank factors and applies only its own. */
static bool blocks_are_dealt(const slg_preconditioner *M)
{
    const slg_objective *objective = M->objective;
    return slg_distributed(slg_objective_ranks(objective)) && M->factor_count > 1 &&
           objective->terms >= 64;
}

static bool is_own_block(const slg_preconditioner *M, size_t k)
{
    const slg_ranks *ranks = slg_objective_ranks(M->objective);
    return !blocks_are_dealt(M) || k % (size_t)ranks->size == (size_t)ranks->rank;
}

static void factor_block(void *context, size_t k, int worker)
{
    (void)worker;
    const slg_preconditioner *M = context;
    if (!is_own_block(M, k)) return;
    slg_cholesky *block = &M->factors[k];
    for (size_t j = 0; j < block->order; j++)
        block->matrix[j * (block->order + 1)] += M->objective->penalty.l2[j];
    slg_cholesky_factor(block, M->precision, M->objective->threads);
}

/* A rare column that the sample missed has at most about the curvature of one sampled row. But
 * beside an outlier a column's other values are tiny, and such a floor would hide how far there is
 * to go. So where the floor would matter, the true diagonal is measured and caps it. */
static slg_status floor_diagonals(slg_preconditioner *M, size_t count, slg_error *err)
{
    slg_objective *objective = M->objective;
    const size_t n = objective->terms;
    bool measured = false;
    for (size_t k = 0; k < count; k++) {
        double *G = M->factors[k].matrix, least = 0;
        for (size_t j = 0; j < n; j++) least += G[j * (n + 1)] / ((double)n * M->sample);
        for (size_t j = 0; j < n; j++) {
            double *sampled = &G[j * (n + 1)];
            if (least <= 3 * (*sampled + objective->penalty.l2[j])) continue;
            if (slg_design_mean_square(objective->design, j) == 0) continue;
            if (!measured) {
                SLG_TRY(slg_diagonal_reserve(M, err));
                SLG_TRY(slg_objective_moments(objective, NULL, M->inverse, err));
                measured = true;
            }
            *sampled = fmax(*sampled, fmin(least, M->inverse[j * objective->q + k]));
        }
    }
    return SLG_OK;
}

/* The loss is flat along each term's sum over the classes, and the search never goes that way. So
 * the penalty is left out along it too, and d d' / sum d, for the term's diagonal d, then pins it
 * without drowning the curvature of a rare or well-separated class. */
static void pin_class_sums(const slg_objective *objective, double *H, double *d)
{
    const size_t q = objective->q, dim = objective->dim;
    for (size_t j = 0; j < objective->terms; j++) {
        double *block = H + j * q * dim + j * q, total = 0;
        const double l2 = objective->penalty.l2[j];
        for (size_t k = 0; k < q; k++) total += d[k] = block[k * dim + k] + l2;
        for (size_t k = 0; k < q; k++)
            for (size_t l = k; total > 0 && l < q; l++)
                block[k * dim + l] += l2 * ((k == l) - 1 / (double)q) + d[k] * (d[l] / total);
    }
}

/* Curvature does not last at a cold start, or while f falls fast, so a dear sample can be rough. */
static double least_share_of_sample(const slg_preconditioner *M, double f)
{
    if (M->objective->q > 1) return 1;
    return M->objective->flat ? 0.3 : M->builds > 0 && M->built_f > 1.25 * f ? 0.5 : 1;
}

static slg_status build_factors(slg_preconditioner *M, double f, slg_error *err)
{
    slg_objective *objective = M->objective;
    slg_gram request = request_for(M, M->level);
    if (slg_gram_samples(objective, &request))
        request.sample *= fmin(fmax(slg_pass_cost(objective) / slg_gram_cost(objective, &request),
                                    least_share_of_sample(M, f)),
                               1);
    M->whole = M->level == SLG_LEVEL_EXACT ||
               (objective->q == 1 && !slg_gram_samples(objective, &request));
    if (M->level == SLG_LEVEL_EXACT && objective->q > 1) {
        SLG_TRY(take_factors(M, 1, objective->dim, err));
        SLG_TRY(slg_hessian_compute(objective, &request, M->factors->matrix, err));
        pin_class_sums(objective, M->factors->matrix, M->factors->unit);
        slg_cholesky_factor(M->factors, M->precision, M->objective->threads);
    } else {
        SLG_TRY(take_factors(M, objective->q, objective->terms, err));
        SLG_TRY(slg_gram_compute(objective, &request, M->factors->matrix, err));
        if (objective->design->plan.scale && slg_gram_samples(objective, &request))
            SLG_TRY(floor_diagonals(M, request.count, err));
        const double flops = (double)request.count * slg_factor_cost((double)objective->terms);
        slg_parallel(slg_threads_for(objective->threads, flops / 4), request.count, factor_block,
                     M);
        for (size_t k = request.count; k < objective->q; k++)
            slg_cholesky_borrow(&M->factors[k], M->factors);
    }
    double blurred = M->blurred;
    for (size_t k = 0; k < M->factor_count; k++) blurred += M->factors[k].blurred;
    SLG_TRY(slg_ranks_sum(slg_objective_ranks(objective), &blurred, 1, err));
    M->blurred = blurred > 0;
    if (M->whole) M->level = SLG_LEVEL_EXACT;
    return SLG_OK;
}

/* Under a weak penalty, a sample that misses the few rows that have some column all but fails. */
static bool wants_row_sizes(const slg_preconditioner *M)
{
    const slg_objective *objective = M->objective;
    const slg_gram request = request_for(M, SLG_LEVEL_BLOCKS);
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
    if (level >= SLG_LEVEL_BLOCKS) SLG_TRY(build_factors(M, at.f, err));
    if (M->blurred && M->precision == SLG_F32) {
        M->precision = SLG_F64;
        M->blurred = false;
        SLG_TRY(build_factors(M, at.f, err));
    }
    M->builds++;
    M->built_passes = objective->passes;
    M->built_work = objective->work;
    M->built_f = at.f;
    M->built_ridge = objective->penalty.ridge;
    return SLG_OK;
}

typedef struct reweighing {
    const slg_preconditioner *M;
    const double *old;
} reweighing;

static void refactor_block(void *context, size_t k, int worker)
{
    (void)worker;
    const reweighing *r = context;
    const slg_objective *objective = r->M->objective;
    slg_cholesky *block = &r->M->factors[k];
    slg_cholesky_undo(block);
    for (size_t j = 0; j < block->order; j++) {
        double *diagonal = &block->matrix[j * (block->order + 1)];
        *diagonal = fmax(*diagonal - r->old[j], 0) + objective->penalty.l2[j];
    }
    slg_cholesky_factor(block, r->M->precision, objective->threads);
}

void slg_preconditioner_change_l2(slg_preconditioner *M, const double *old)
{
    const slg_objective *objective = M->objective;
    if (M->builds == 0 || M->level != SLG_LEVEL_BLOCKS || blocks_are_dealt(M)) {
        M->builds = 0;
        return;
    }
    const size_t count = request_for(M, M->level).count;
    slg_parallel(objective->threads, count, refactor_block, &(reweighing){M, old});
    M->builds++;
    M->reweighed_passes = objective->passes;
    for (size_t k = 0; k < count; k++)
        if (M->factors[k].blurred) M->builds = 0; /* a build may find a finer way */
    for (size_t k = count; k < objective->q; k++) slg_cholesky_borrow(&M->factors[k], M->factors);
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
                        [SLG_LEVEL_COMMON] = {{1, 0}, {2.7, 0}, {9, 0}},
                        [SLG_LEVEL_LOW_RANK] = {{2, 0}, {4, 0}, {30, 0}},
                        [SLG_LEVEL_BLOCKS] = {{0.35, 0}, {0.8, 1}, {3, 4}},
                        [SLG_LEVEL_EXACT] = {{0.4, 0}, {1, 1}, {3, 4}}};
    const double fall = fabs(M->built_f - f) / f;
    const size_t pace = fall > 0.1 ? 0 : fall > 1e-3 ? 1 : 2;
    return intervals[M->level][pace].builds * M->patience * slg_preconditioner_cost(M, M->level) +
           intervals[M->level][pace].passes * slg_pass_cost(M->objective);
}

slg_status slg_preconditioner_maintain(slg_preconditioner *M, slg_evaluation at, slg_error *err)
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
    const bool due = objective->work - M->built_work >= interval(M, at.f);
    if (M->level < M->top) {
        const slg_level next = slg_preconditioner_next(M);
        const double pass = slg_pass_cost(objective);
        /* A common block costs little more than the diagonal that is due anyway. */
        const double price = next != SLG_LEVEL_COMMON
                                 ? 2 * slg_preconditioner_cost(M, next) + 15 * pass
                                 : (due ? 5 : 8) * pass;
        if (objective->work - M->level_work > M->patience * price)
            return slg_preconditioner_build(M, next, at, err);
    }
    return due ? slg_preconditioner_build(M, M->level, at, err) : SLG_OK;
}

typedef struct application {
    const slg_preconditioner *M;
    double *x;
} application;

static void solve_block(void *context, size_t k, int worker)
{
    (void)worker;
    const application *a = context;
    const slg_cholesky *block = &a->M->factors[k];
    const size_t stride = a->M->factor_count;
    if (is_own_block(a->M, k)) slg_cholesky_solve(block, a->x + k, stride);
    else
        for (size_t j = 0; j < block->order; j++) a->x[j * stride + k] = 0;
}

double slg_preconditioner_apply(const slg_preconditioner *M, const double *in, double *out)
{
    const slg_objective *objective = M->objective;
    if (M->level == SLG_LEVEL_DIAGONAL) return slg_diagonal_apply(M, in, out);
    if (M->level == SLG_LEVEL_COMMON) return slg_common_block_apply(M, in, out);
    memcpy(out, in, objective->dim * sizeof *out);
    if (M->level == SLG_LEVEL_NONE) return slg_dot(objective, in, out);
    const double flops = 4 * (double)objective->dim * (double)objective->terms;
    if (M->level == SLG_LEVEL_LOW_RANK) slg_low_rank_solve(M, in, out);
    else
        slg_parallel(slg_threads_for(objective->threads, flops), M->factor_count, solve_block,
                     &(application){M, out});
    /* After a failed sum, NaN keeps the search from ending before the next pass reports it. */
    if (blocks_are_dealt(M) &&
        slg_ranks_sum(slg_objective_ranks(objective), out, objective->dim, NULL) != SLG_OK)
        out[0] = NAN;
    const double product = slg_dot(objective, in, out);
    if (slg_objective_is_balanced(objective)) slg_balance(objective, out);
    return product;
}
