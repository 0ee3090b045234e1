/* The two highest levels of the preconditioner: Cholesky factors of a block for each class, or of
 * the whole Hessian. */
#include "solvers/preconditioner.h"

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

slg_gram slg_factors_request(const slg_preconditioner *M, slg_level level)
{
    if (level == SLG_LEVEL_EXACT) return slg_hessian_request(M->objective, M->precision);
    slg_gram request = slg_class_blocks_request(M);
    if (M->one_block) request.count = 1, request.weigh = slg_weigh_mean;
    return request;
}

/* ---- Building ---- */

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

static void add_l2(const slg_objective *objective, slg_cholesky *block)
{
    for (size_t j = 0; j < block->order; j++)
        block->matrix[j * (block->order + 1)] += objective->penalty.l2[j];
}

static void factor_block(void *context, size_t k, int worker)
{
    (void)worker;
    const slg_preconditioner *M = context;
    if (!is_own_block(M, k)) return;
    add_l2(M->objective, &M->factors[k]);
    slg_cholesky_factor(&M->factors[k], M->precision, M->objective->threads);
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

/* Far on the wrong side the loss has slope but no curvature, and one such coefficient would take
 * over the step. None can gain more than f, and this floor keeps it from promising to. Where the
 * floor applies the decrement is of the size of f, so it enters no proof. */
static void floor_by_slope(const slg_preconditioner *M, size_t count, slg_evaluation at)
{
    const slg_objective *objective = M->objective;
    const size_t order = M->factors->order, stride = objective->dim / order;
    for (size_t k = 0; k < count; k++)
        for (size_t i = 0; i < order; i++) {
            double *diagonal = &M->factors->matrix[(k * order + i) * order + i];
            const double slope = at.gradient[i * stride + k];
            const double l2 = objective->penalty.l2[i * stride / objective->q];
            if (slope * slope > (*diagonal + l2) * at.f) *diagonal = slope * slope / at.f;
        }
}

/* Curvature does not last at a cold start, or while f falls fast, so a dear sample can be rough. */
static double least_share_of_sample(const slg_preconditioner *M, double f)
{
    if (M->objective->q > 1) return 1;
    return M->objective->flat ? 0.3 : M->builds > 0 && M->built_f > 1.25 * f ? 0.5 : 1;
}

static void scale_first_block(void *context, size_t task, int worker)
{
    (void)worker;
    const slg_preconditioner *M = context;
    const size_t k = task + 1, size = M->factors->order * M->factors->order;
    const double ratio = slg_flat_curvature(M->objective, k) / slg_flat_curvature(M->objective, 0);
    double *G = M->factors->matrix;
    for (size_t at = 0; at < size; at++) G[k * size + at] = ratio * G[at];
}

/* Where every row has the same curvature, the blocks are multiples of the first. */
static slg_status compute_blocks(slg_preconditioner *M, slg_gram request, slg_error *err)
{
    slg_objective *objective = M->objective;
    const bool alike = objective->flat && slg_flat_curvature(objective, 0) > 1e-12;
    const size_t copies = alike ? request.count - 1 : 0;
    request.count -= copies;
    SLG_TRY(slg_gram_compute(objective, &request, M->factors->matrix, err));
    const double flops = 20 * (double)(copies * objective->terms * objective->terms);
    slg_parallel(slg_threads_for(objective->threads, flops), copies, scale_first_block, M);
    return SLG_OK;
}

slg_status slg_factors_build(slg_preconditioner *M, slg_evaluation at, slg_error *err)
{
    slg_objective *objective = M->objective;
    slg_gram request = slg_factors_request(M, M->level);
    if (slg_gram_samples(objective, &request))
        request.sample *= fmin(fmax(slg_pass_cost(objective) / slg_gram_cost(objective, &request),
                                    least_share_of_sample(M, at.f)),
                               1);
    M->whole = M->level == SLG_LEVEL_EXACT ||
               (objective->q == 1 && !slg_gram_samples(objective, &request));
    if (M->level == SLG_LEVEL_EXACT && objective->q > 1) {
        SLG_TRY(take_factors(M, 1, objective->dim, err));
        SLG_TRY(slg_hessian_compute(objective, &request, M->factors->matrix, err));
        floor_by_slope(M, 1, at);
        pin_class_sums(objective, M->factors->matrix, M->factors->unit);
        slg_cholesky_factor(M->factors, M->precision, M->objective->threads);
    } else {
        SLG_TRY(take_factors(M, objective->q, objective->terms, err));
        SLG_TRY(compute_blocks(M, request, err));
        if (objective->design->plan.scale && slg_gram_samples(objective, &request))
            SLG_TRY(floor_diagonals(M, request.count, err));
        floor_by_slope(M, request.count, at);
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

slg_status slg_factors_lend(slg_preconditioner *M, double **H, slg_error *err)
{
    SLG_TRY(take_factors(M, 1, M->objective->dim, err));
    *H = M->factors->matrix;
    return SLG_OK;
}

void slg_factors_adopt(slg_preconditioner *M, slg_evaluation at)
{
    const slg_objective *objective = M->objective;
    floor_by_slope(M, 1, at);
    if (objective->q > 1) pin_class_sums(objective, M->factors->matrix, M->factors->unit);
    else add_l2(objective, M->factors);
    slg_cholesky_factor(M->factors, SLG_F64, objective->threads);
    M->level = SLG_LEVEL_EXACT;
    M->blurred = M->factors->blurred;
    M->whole = false;
    M->inherited = true;
    M->built_passes = -1;
    M->builds++;
}

/* ---- Following the penalty ---- */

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

bool slg_factors_change_l2(slg_preconditioner *M, const double *old)
{
    const slg_objective *objective = M->objective;
    if (blocks_are_dealt(M)) return false;
    const size_t count = slg_factors_request(M, M->level).count;
    slg_parallel(objective->threads, count, refactor_block, &(reweighing){M, old});
    for (size_t k = count; k < objective->q; k++) slg_cholesky_borrow(&M->factors[k], M->factors);
    for (size_t k = 0; k < count; k++)
        if (M->factors[k].blurred) return false; /* a build may find a finer way */
    return true;
}

/* ---- Solving ---- */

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

void slg_factors_solve(const slg_preconditioner *M, double *x)
{
    const slg_objective *objective = M->objective;
    const double flops = 4 * (double)objective->dim * (double)objective->terms;
    slg_parallel(slg_threads_for(objective->threads, flops), M->factor_count, solve_block,
                 &(application){M, x});
    /* After a failed sum, NaN keeps the search from ending before the next pass reports it. */
    if (blocks_are_dealt(M) &&
        slg_ranks_sum(slg_objective_ranks(objective), x, objective->dim, NULL) != SLG_OK)
        x[0] = NAN;
}
