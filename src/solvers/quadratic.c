#include "solvers/quadratic.h"

#include "core/numbers.h"
#include "solvers/column_descent.h"

#include <string.h>

/* A millisecond or so, in the units of slg_pass_cost. */
static const double SMALL_COST = 2e8;
/* How far we allow that a sampled or stale matrix overstates the curvature, or a blurred one. */
static const double MARGIN = 100, BLURRED_MARGIN = 1e4;
/* Shares of f: a gain for which a rough step will do, and one after which the steps are short. */
static const double PLENTY = 0.01, SETTLING = 0.05;
/* The share by which a step may miss its predicted gain, and its matrix still serve again. */
static const double MOST_SURPRISE = 0.5;
static const double MOST_TILT = 1e-10; /* see slg_working_set_add */
static const double STRIDE = 2;
/* Dense columns are mostly far more alike than sparse ones, and take many more sweeps. */
enum { SPARSE_SWEEPS = 6, DENSE_SWEEPS = 60 };

slg_status slg_quadratic_create(slg_quadratic *model, slg_search *search, slg_error *err)
{
    const slg_objective *objective = search->objective;
    *model = (slg_quadratic){.search = search, .step_passes = -1};
    model->candidates = SLG_BLANK(&model->arena, slg_candidate, objective->dim);
    model->scratch = SLG_BLANK(&model->arena, double, objective->dim);
    slg_held_matrix_create(&model->matrix, search, &model->arena);
    SLG_TRY(slg_ranks_check(slg_objective_ranks(objective), &model->arena, err));
    if (slg_distributed(slg_objective_ranks(objective))) return SLG_OK;
    return slg_ranks_agree(slg_objective_ranks(objective),
                           slg_design_transpose(objective->design, err), err);
}

void slg_quadratic_free(slg_quadratic *model)
{
    slg_arena_free(&model->matrix.gram.arena);
    slg_columns_free(&model->columns);
    slg_arena_free(&model->step.arena);
    slg_arena_free(&model->arena);
}

double slg_quadratic_trust(const slg_quadratic *model)
{
    return slg_quadratic_has_columns(model) || slg_held_matrix_is_exact(&model->matrix) ? 1 : 0.2;
}

bool slg_quadratic_sharpen(slg_quadratic *model, bool failed)
{
    model->step_passes = -1;
    return slg_held_matrix_sharpen(&model->matrix, failed);
}

void slg_quadratic_review(slg_quadratic *model, double fall)
{
    const double gain = model->step.gain;
    const bool visible = gain > 1000 * slg_search_noise(model->search);
    if (visible && model->matrix.uses > 1 && fabs(fall - gain) > MOST_SURPRISE * gain)
        model->matrix.request.count = 0;
}

/* ---- Minimising ---- */

/* Where a model is expanded, and what for. */
typedef struct task {
    const double *theta, *slope;
    double enough;
    enum { STEPPING, JUDGING, FORESEEING } purpose;
} task;

/* Where a sparse column's few rows have almost no curvature, the model sends its coefficient far
 * past the optimum, and the line search would then cut the step short for all. So a coefficient may
 * at most double, vanish, or move a typical score of its rows by STRIDE. */
static void tether(const slg_design *design, size_t j, slg_coordinate *c)
{
    const double filled = slg_column_entries(design, j) / design->all_rows;
    const double slack = fmax(STRIDE * sqrt(filled) / slg_term_size(design, j), fabs(c->from));
    c->lower = fmax(c->lower, c->from - slack);
    c->upper = fmin(c->upper, c->from + slack);
}

/* Whether some coefficient has stopped at a bound that is not the penalty's. */
static bool is_tugging(const slg_working_set *set, const slg_penalty *penalty)
{
    for (size_t c = 0; c < set->count; c++) {
        const slg_coordinate *own = &set->coordinates[c];
        const double x = set->x[c], lower = penalty->lower ? penalty->lower[own->at] : -INFINITY,
                     upper = penalty->upper ? penalty->upper[own->at] : INFINITY;
        if (x != own->from && ((x == own->lower && x > lower) || (x == own->upper && x < upper)))
            return true;
    }
    return false;
}

static slg_status by_columns(slg_quadratic *model, const task *t, slg_working_set *set,
                             slg_error *err)
{
    slg_objective *objective = model->search->objective;
    model->matrix.request.count = 0;
    SLG_TRY(slg_working_set_reset(set, objective, model->candidate_count, err));
    for (size_t c = 0; c < model->candidate_count; c++)
        slg_working_set_add(set, &objective->penalty, model->candidates[c].at, t->theta, t->slope);
    for (size_t c = 0; t->purpose != JUDGING && c < set->count; c++) {
        const size_t j = slg_term_of(set->coordinates[c].at, objective->q);
        if (j < objective->design->cols) tether(objective->design, j, &set->coordinates[c]);
    }
    const double work = objective->work;
    SLG_TRY(slg_column_descend(&model->columns, objective, set, model->search->f, t->enough, err));
    model->column_work += objective->work - work;
    if (is_tugging(set, &objective->penalty)) set->doubt = INFINITY;
    return SLG_OK;
}

static slg_status by_matrix(slg_quadratic *model, const task *t, slg_working_set *set,
                            slg_error *err)
{
    const slg_objective *objective = model->search->objective;
    slg_held_matrix *matrix = &model->matrix;
    const size_t q = objective->q, order = matrix->gram.order;
    SLG_TRY(slg_working_set_reset(set, objective, order, err));
    for (size_t c = 0; c < order; c++)
        slg_working_set_add(set, &objective->penalty,
                            slg_gram_term(objective, &matrix->request, c / q) * q + c % q, t->theta,
                            t->slope);
    const bool cheap = (double)order * (double)order * (double)order < SLG_TRIFLING_COST;
    slg_gram_descend(&matrix->gram, set,
                     t->purpose == JUDGING || cheap ? INFINITY : PLENTY * model->search->f);
    matrix->uses += t->purpose == STEPPING;
    if (t->purpose != JUDGING) return SLG_OK;

    double margin = slg_held_matrix_is_exact(matrix) ? 2 : MARGIN;
    if (slg_gram_descent_is_blurred(&matrix->gram)) margin = BLURRED_MARGIN;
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

static double columns_cost(const slg_quadratic *model)
{
    const slg_objective *objective = model->search->objective;
    double entries = 0;
    for (size_t c = 0; c < model->candidate_count; c++) {
        const size_t j = slg_term_of(model->candidates[c].at, objective->q);
        if (j < objective->design->cols) entries += slg_column_entries(objective->design, j);
    }
    return (objective->design->sparse ? SPARSE_SWEEPS : DENSE_SWEEPS) *
           slg_column_sweep_cost(objective, entries);
}

/* Columns that have cost much more than the matrix would are too ill-conditioned to go on with. */
static bool prefers_columns(const slg_quadratic *model, const slg_gram *plan)
{
    const slg_objective *objective = model->search->objective;
    if (slg_distributed(slg_objective_ranks(objective))) return false;
    if (slg_gram_descent_bytes(objective, plan) > slg_memory_size() / 4) return true;
    const double cost = slg_matrix_cost(objective, plan);
    return cost > SMALL_COST && cost > columns_cost(model) && cost > model->column_work / 3;
}

static slg_status minimise(slg_quadratic *model, const task *t, slg_working_set *set,
                           slg_error *err)
{
    const slg_objective *objective = model->search->objective;
    slg_held_matrix *matrix = &model->matrix;
    const size_t count = model->candidate_count = slg_find_candidates(
        objective, t->theta, t->slope, t->purpose != JUDGING, model->candidates, model->scratch);
    set->tilt = fmin(MOST_TILT, model->search->tol / 100);
    if (count == 0) return slg_working_set_reset(set, objective, 0, err);

    const slg_gram plan = slg_held_matrix_plan(matrix, model->candidates, count);
    bool will_do = slg_held_matrix_covers(matrix, model->candidates, count);
    if (will_do && t->purpose != FORESEEING)
        SLG_TRY(slg_held_matrix_will_do(matrix, &plan, t->purpose == JUDGING, &will_do, err));
    if (!will_do) {
        if (prefers_columns(model, &plan)) return by_columns(model, t, set, err);
        SLG_TRY(check_fit(objective, &plan, err));
        SLG_TRY(slg_held_matrix_build(matrix, &plan, err));
    }
    return by_matrix(model, t, set, err);
}

slg_status slg_quadratic_propose(slg_quadratic *model, double enough, slg_error *err)
{
    const slg_search *search = model->search;
    if (model->step_passes == search->objective->passes) return SLG_OK;
    if (search->iteration == 0) {
        model->column_work = 0;
        model->matrix.uses = model->matrix.uses > 0;
    }
    SLG_TRY(minimise(model, &(task){search->theta, search->gradient, enough, STEPPING},
                     &model->step, err));
    model->matrix.settled = model->step.gain < SETTLING * search->f;
    model->step_passes = search->objective->passes;
    return SLG_OK;
}

slg_status slg_quadratic_correct(slg_quadratic *model, const double *theta, const double *slope,
                                 double enough, slg_working_set *correction, slg_error *err)
{
    const task t = {theta, slope, enough, JUDGING};
    slg_held_matrix *matrix = &model->matrix;
    SLG_TRY(minimise(model, &t, correction, err));
    const bool blurred_float = matrix->request.count > 0 && matrix->request.precision == SLG_F32 &&
                               slg_gram_descent_is_blurred(&matrix->gram);
    if (!blurred_float) return SLG_OK;
    matrix->needs_double = true;
    return minimise(model, &t, correction, err);
}

slg_status slg_quadratic_foresee(slg_quadratic *model, const double *theta, const double *slope,
                                 slg_error *err)
{
    slg_search *search = model->search;
    model->matrix.on_path = true;
    model->step_passes = -1;
    SLG_TRY(minimise(model, &(task){theta, slope, 0, FORESEEING}, &model->step, err));
    memcpy(search->theta, theta, search->objective->dim * sizeof *theta);
    slg_working_set_apply(&model->step, &search->objective->penalty, 1, search->theta);
    search->evaluated = false;
    return SLG_OK;
}
