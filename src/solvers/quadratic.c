#include "solvers/quadratic.h"

#include "core/numbers.h"
#include "core/random.h"
#include "solvers/column_descent.h"

#include <stdlib.h>
#include <string.h>
#define TUNE(name, value) (getenv(name) ? atof(getenv(name)) : (value))

/* Costs, in the units of slg_pass_cost: one that is not worth saving, and a millisecond or so. */
static const double TRIFLING_COST = 2e7, SMALL_COST = 2e8;
/* How far we allow that a sampled or stale matrix overstates the curvature, or a blurred one. */
static const double MARGIN = 100, BLURRED_MARGIN = 1e4;
/* A matrix is too stale to judge by once any row has lost this factor of its curvature. */
static const double FADING = 30;
enum { USUAL_SWEEPS = 6, ROWS_PER_TERM = 10, LEAST_SAMPLE = 2000 };

static size_t curvature_count(const slg_objective *objective)
{
    return slg_round_up(objective->design->rows, SLG_PAD) * objective->q;
}

slg_status slg_quadratic_create(slg_quadratic *model, slg_search *search, slg_error *err)
{
    const slg_objective *objective = search->objective;
    *model = (slg_quadratic){
        .search = search, .effort = TUNE("EFFORT", ROWS_PER_TERM), .step_passes = -1};
    model->candidates = SLG_TAKE(&model->arena, slg_candidate, objective->dim);
    model->scratch = SLG_TAKE(&model->arena, double, objective->dim);
    model->features = SLG_TAKE(&model->arena, uint32_t, 2 * objective->terms);
    model->curvature = SLG_TAKE(&model->arena, double, curvature_count(objective));
    SLG_TRY(slg_ranks_check(slg_objective_ranks(objective), &model->arena, err));
    if (slg_distributed(slg_objective_ranks(objective))) return SLG_OK;
    return slg_design_need_columns(objective->design, err);
}

void slg_quadratic_free(slg_quadratic *model)
{
    slg_arena_free(&model->gram.arena);
    slg_columns_free(&model->columns);
    slg_arena_free(&model->step.arena);
    slg_arena_free(&model->arena);
}

/* ---- Costs ---- */

static double column_entries(const slg_design *design, size_t j)
{
    if (!design->by_column.index) return design->all_entries / (double)design->cols;
    return (double)(design->by_column.end[j] - design->by_column.begin[j]);
}

static double matrix_cost(const slg_objective *objective, const slg_gram *request)
{
    const slg_design *design = objective->design;
    const double order = (double)(slg_gram_order(objective, request) * objective->q);
    const double factoring = order * order * (order / 6 + 200);
    if (!design->sparse || !request->features) return slg_gram_cost(objective, request) + factoring;
    /* The columns of a working set are far fuller than most, and all the others are read too. */
    double in_a_row = 1;
    for (size_t t = 0; t < request->feature_count; t++)
        in_a_row += column_entries(design, request->features[t]) / design->all_rows;
    return factoring + (double)request->count * (100 * design->all_entries +
                                                 100 * design->all_rows * in_a_row * in_a_row);
}

static double columns_cost(const slg_quadratic *model)
{
    const slg_objective *objective = model->search->objective;
    double entries = 0;
    for (size_t c = 0; c < model->candidate_count; c++) {
        const size_t j = model->candidates[c].at / objective->q;
        if (j < objective->design->cols) entries += column_entries(objective->design, j);
    }
    /* Dense columns are mostly far more alike than sparse ones, and take many more sweeps. */
    return (objective->design->sparse ? 1 : 5) * TUNE("SWEEPS", USUAL_SWEEPS) *
           slg_column_sweep_cost(objective, entries);
}

/* ---- Keeping the matrix ---- */

/* The matrix that the candidates call for. Its features are in the second half of the model's. */
static slg_gram plan_matrix(const slg_quadratic *model)
{
    const slg_objective *objective = model->search->objective;
    const slg_design *design = objective->design;
    slg_gram request = slg_hessian_request(objective, SLG_F64);
    if (matrix_cost(objective, &request) <= TRIFLING_COST) return request;

    uint32_t *features = model->features + objective->terms;
    size_t count = 0;
    for (size_t c = 0; c < model->candidate_count; c++) {
        const size_t j = model->candidates[c].at / objective->q;
        if (j < design->cols && (count == 0 || features[count - 1] != j))
            features[count++] = (uint32_t)j;
    }
    /* Whole rows are gathered faster, and no newcomer will call for another matrix. */
    if ((double)count < TUNE("WHOLE", 0.7) * (double)design->cols)
        request.features = features, request.feature_count = count;
    if (design->sparse || matrix_cost(objective, &request) <= TRIFLING_COST) return request;

    if (objective->float_steering && !model->needs_double) request.precision = SLG_F32;
    /* A class's block is the sum of q - 1 matrices. */
    request.sample =
        fmax(model->effort * (double)count, LEAST_SAMPLE * model->effort / ROWS_PER_TERM) /
        sqrt((double)slg_max(objective->q, 2) - 1);
    request.seed =
        slg_hash((uint64_t)model->search->settings.random_state, (uint64_t)objective->passes);
    return request;
}

static slg_status build_matrix(slg_quadratic *model, const slg_gram *request, slg_error *err)
{
    slg_objective *objective = model->search->objective;
    model->request = *request;
    if (request->features)
        model->request.features =
            memcpy(model->features, request->features, request->feature_count * sizeof(uint32_t));
    memcpy(model->curvature, objective->sweep.rows.curvature,
           curvature_count(objective) * sizeof(double));
    model->built_passes = objective->passes;
    model->uses = 0;
    objective->work += matrix_cost(objective, request);
    const double t0 = slg_now();
    slg_status st = slg_gram_descent_build(&model->gram, objective, &model->request, err);
    if (getenv("TRACE"))
        fprintf(stderr, "    built %zu sample %.0f f%d cost %.1e %.2f ms\n", model->gram.order,
                slg_gram_samples(objective, request) * request->sample,
                request->precision == SLG_F32 ? 32 : 64, matrix_cost(objective, request),
                1e3 * (slg_now() - t0));
    return st;
}

/* Whether the matrix has every coefficient that is not optimal at 0. */
static bool covers_candidates(const slg_quadratic *model)
{
    const slg_objective *objective = model->search->objective;
    if (model->request.count == 0) return false;
    const size_t terms = slg_gram_order(objective, &model->request);
    for (size_t c = 0, t = 0; c < model->candidate_count; c++) {
        if (model->candidates[c].excess <= 0) continue;
        const size_t j = model->candidates[c].at / objective->q;
        while (t < terms && slg_gram_term(objective, &model->request, t) < j) t++;
        if (t == terms || slg_gram_term(objective, &model->request, t) != j) return false;
    }
    return true;
}

/* How the curvature of the rows has changed since the matrix was built. */
typedef struct drift {
    double change, total, faded_rows;
} drift;

static slg_status measure_drift(const slg_quadratic *model, drift *out, slg_error *err)
{
    const slg_objective *objective = model->search->objective;
    const slg_rows *rows = &objective->sweep.rows;
    const size_t q = objective->q, m = objective->design->rows;
    double change = 0, total = 0, faded = 0;
    for (size_t first = 0; first < m; first += SLG_PAD)
        for (size_t k = 0; k < q; k++) {
            const size_t strip = slg_strip_at(first, k, q), lanes = slg_min(SLG_PAD, m - first);
            const double *then = model->curvature + strip, *now = rows->curvature + strip;
#pragma omp simd reduction(+ : change, total, faded)
            for (size_t lane = 0; lane < lanes; lane++) {
                change += fabs(now[lane] - then[lane]);
                total += then[lane] * (1 - (q > 1) * then[lane]);
                faded += then[lane] > FADING * now[lane] ? 1.0 : 0.0;
            }
        }
    double sums[] = {change, total, faded};
    SLG_TRY(slg_ranks_sum(slg_objective_ranks(objective), sums, 3, err));
    *out = (drift){sums[0], sums[1], sums[2]};
    return SLG_OK;
}

static bool is_fresh(const slg_quadratic *model)
{
    return model->built_passes == model->search->objective->passes;
}

/* Whether the matrix in hand will do in place of `plan`, to step by or to judge by. */
static slg_status matrix_will_do(slg_quadratic *model, const slg_gram *plan, bool judging,
                                 bool *will, slg_error *err)
{
    const slg_objective *objective = model->search->objective;
    *will = covers_candidates(model) &&
            (plan->precision == SLG_F32 || model->request.precision == SLG_F64);
    if (!*will || is_fresh(model)) return SLG_OK;
    const double cost = matrix_cost(objective, plan), passes = cost / slg_pass_cost(objective);
    drift d;
    SLG_TRY(measure_drift(model, &d, err));
    const double bearable = fmin(TUNE("DRIFT", 0.1) * sqrt(passes), TUNE("MOST", 0.4));
    if (getenv("TRACE"))
        fprintf(stderr, "    drift %.3f of %.3f faded %.0f uses %d\n", d.change / d.total, bearable,
                d.faded_rows, model->uses);
    if (judging) *will = d.faded_rows == 0;
    else *will = cost > TRIFLING_COST && d.change <= bearable * d.total;
    if (!judging && model->uses > 4 + fmin(passes, 8)) *will = false, model->effort *= 2;
    return SLG_OK;
}

static bool is_exact(const slg_quadratic *model)
{
    return is_fresh(model) && !slg_gram_samples(model->search->objective, &model->request);
}

double slg_quadratic_trust(const slg_quadratic *model)
{
    return model->request.count == 0 || is_exact(model) ? 1 : TUNE("TRUST", 0.2);
}

bool slg_quadratic_sharpen(slg_quadratic *model, bool failed)
{
    const slg_gram *request = &model->request;
    model->step_passes = -1;
    if (request->count == 0) return false;
    const bool sampled = slg_gram_samples(model->search->objective, request);
    const bool was_true = model->uses <= 1 && !sampled && request->precision == SLG_F64;
    if (model->uses <= 1 && sampled) model->effort *= 2;
    else if (model->uses <= 1 && (failed || slg_gram_descent_is_blurred(&model->gram)))
        model->needs_double = true;
    model->request.count = 0;
    return !was_true;
}

/* ---- Minimising ---- */

static slg_status by_columns(slg_quadratic *model, const double *theta, const double *slope,
                             double enough, slg_working_set *set, slg_error *err)
{
    slg_objective *objective = model->search->objective;
    model->request.count = 0;
    SLG_TRY(slg_working_set_reset(set, objective, model->candidate_count, err));
    for (size_t c = 0; c < model->candidate_count; c++)
        slg_working_set_add(set, &objective->penalty, model->candidates[c].at, theta, slope);
    const double work = objective->work;
    SLG_TRY(slg_column_descend(&model->columns, objective, set, model->search->f, enough, err));
    model->column_work += objective->work - work;
    return SLG_OK;
}

static slg_status by_matrix(slg_quadratic *model, const double *theta, const double *slope,
                            bool judging, slg_working_set *set, slg_error *err)
{
    const slg_objective *objective = model->search->objective;
    const size_t q = objective->q, order = model->gram.order;
    SLG_TRY(slg_working_set_reset(set, objective, order, err));
    for (size_t c = 0; c < order; c++)
        slg_working_set_add(set, &objective->penalty,
                            slg_gram_term(objective, &model->request, c / q) * q + c % q, theta,
                            slope);
    const bool cheap = (double)order * (double)order * (double)order < TRIFLING_COST;
    slg_gram_descend(&model->gram, set,
                     judging || cheap ? INFINITY : TUNE("PLENTY", 0.01) * model->search->f);
    if (!judging) return SLG_OK;

    const double margin = slg_gram_descent_is_blurred(&model->gram) ? BLURRED_MARGIN
                          : is_exact(model)                         ? 2
                                                                    : TUNE("MARGIN", MARGIN);
    set->doubt = margin * (fmax(set->gain, 0) + set->doubt);
    return SLG_OK;
}

static slg_status check_fit(const slg_objective *objective, const slg_gram *plan, slg_error *err)
{
    const double bytes = slg_gram_descent_bytes(objective, plan);
    slg_status status = SLG_OK;
    if (bytes > slg_memory_size() / 2)
        status = slg_fail(
            err, SLG_ENOMEM,
            "over ranks, L1 and bounds need the Hessian of the working set in memory, "
            "and its %zu coefficients take %.0f GB; fit in one process, or use a smaller C",
            slg_gram_order(objective, plan) * objective->q, bytes / 1e9);
    return slg_ranks_agree(slg_objective_ranks(objective), status, err);
}

/* Columns that have cost as much as the matrix would are too ill-conditioned to go on with. */
static bool prefers_columns(const slg_quadratic *model, const slg_gram *plan)
{
    const slg_objective *objective = model->search->objective;
    if (slg_distributed(slg_objective_ranks(objective))) return false;
    if (slg_gram_descent_bytes(objective, plan) > slg_memory_size() / 4) return true;
    const double cost = matrix_cost(objective, plan);
    return cost > SMALL_COST && cost > columns_cost(model) && cost > model->column_work / 10;
}

static slg_status minimise(slg_quadratic *model, const double *theta, const double *slope,
                           double enough, bool judging, slg_working_set *set, slg_error *err)
{
    const slg_objective *objective = model->search->objective;
    model->candidate_count =
        slg_find_candidates(objective, theta, slope, !judging, model->candidates, model->scratch);
    if (model->candidate_count == 0) return slg_working_set_reset(set, objective, 0, err);
    const slg_gram plan = plan_matrix(model);
    bool will_do = false;
    SLG_TRY(matrix_will_do(model, &plan, judging, &will_do, err));
    if (!will_do) {
        if (prefers_columns(model, &plan)) return by_columns(model, theta, slope, enough, set, err);
        SLG_TRY(check_fit(objective, &plan, err));
        SLG_TRY(build_matrix(model, &plan, err));
    }
    model->uses += !judging;
    return by_matrix(model, theta, slope, judging, set, err);
}

slg_status slg_quadratic_propose(slg_quadratic *model, double enough, slg_error *err)
{
    const slg_search *search = model->search;
    if (model->step_passes == search->objective->passes) return SLG_OK;
    if (search->iteration == 0) model->column_work = 0, model->uses = model->uses > 0;
    const double t0 = slg_now();
    SLG_TRY(minimise(model, search->theta, search->gradient, enough, false, &model->step, err));
    if (getenv("TRACE"))
        fprintf(stderr,
                "it %ld passes %.0f+%.0f f %.12g gain/f %.2e candidates %zu face %zu took %.2f at "
                "%.2f ms\n",
                search->iteration, search->objective->passes, search->objective->products,
                search->f, model->step.gain / search->f, model->candidate_count,
                model->gram.face.slots, 1e3 * (slg_now() - t0), 1e3 * fmod(slg_now(), 100));
    model->step_passes = search->objective->passes;
    return SLG_OK;
}

slg_status slg_quadratic_correct(slg_quadratic *model, const double *theta, const double *slope,
                                 double enough, slg_working_set *correction, slg_error *err)
{
    SLG_TRY(minimise(model, theta, slope, enough, true, correction, err));
    const bool blurred_float = model->request.count > 0 && model->request.precision == SLG_F32 &&
                               slg_gram_descent_is_blurred(&model->gram);
    if (!blurred_float) return SLG_OK;
    model->needs_double = true;
    return minimise(model, theta, slope, enough, true, correction, err);
}
