/* The stopping rule with L1 or bounds. Let d minimise the second-order expansion of the loss plus
 * the whole penalty, and let that fall by G. As in gap.c, the probabilities that d predicts are a
 * feasible point of the dual problem if the reach of d is below 1, and then
 *
 *     f - f* <= 2 G.
 *
 * The step that we have is only near d: it keeps to a working set, and its Hessian may be sampled
 * or stale. So one product with the true Hessian gives its true gain, its reach, and the slope that
 * it leaves in every coefficient; what that slope can still gain is bounded with a margin.
 *
 * The product is spared where the model's Hessian is known to be at most k times the true one. Then
 * the same dual point, of reach rho, gives f - f* <= k (1 + rho) G, provided that no coefficient
 * outside the working set would escape. */
#include "solvers/escape.h"
#include "solvers/gap.h"
#include "solvers/outliers.h"
#include "solvers/quadratic.h"

#include <string.h>

/* Allows for the rounding errors and the jitter in a matrix that is not blurred. */
static const double ROUNDING_MARGIN = 1.1;

/* For solvers that have no model of their own, and so pay for one at each confirmation. */
typedef struct record {
    double understating; /* the factor by which the cheap estimate last fell short of the gain */
    double retry_below;  /* the estimate at which a failed confirmation is worth repeating */
} record;

/* Sets the search's `last_theta` to the end of the step, its `last_gradient` to the slope of the
 * true expansion there, and its `direction` to the way back. Gives what the expansion gains. */
static slg_status follow(slg_search *search, const slg_working_set *step, double *gain,
                         double *reach, slg_error *err)
{
    const size_t dim = search->objective->dim;
    double *back = memset(search->direction, 0, dim * sizeof *back), *slope = search->last_gradient;
    memcpy(search->last_theta, search->theta, dim * sizeof *search->theta);
    for (size_t c = 0; c < step->count; c++) {
        back[step->coordinates[c].at] = step->coordinates[c].from - step->x[c];
        search->last_theta[step->coordinates[c].at] = step->x[c];
    }
    SLG_TRY(slg_objective_multiply(search->objective, SLG_F64, back, slope, reach, err));
    *gain = slg_linear_gain(step, step->x);
    for (size_t c = 0; c < step->count; c++)
        *gain -= back[step->coordinates[c].at] * slope[step->coordinates[c].at] / 2;
    for (size_t at = 0; at < dim; at++) slope[at] = search->gradient[at] - slope[at];
    return SLG_OK;
}

/* An old matrix understates the reach of a row by as much as that row's curvature has faded. */
static slg_status allow_for_outliers(slg_quadratic *model, double allowed, slg_error *err)
{
    if (slg_quadratic_trust(model) == 1) return SLG_OK;
    bool outliers = false;
    SLG_TRY(slg_outliers_dominate(model->search->objective, model->search->theta, &outliers, err));
    if (!outliers) return SLG_OK;
    slg_held_matrix_demand_exact(&model->matrix);
    model->step_passes = -1;
    return slg_quadratic_propose(model, 1.6 * allowed, err);
}

/* `allowed` is the largest G that keeps the promise. */
static slg_status confirm(slg_quadratic *model, double allowed, bool last, slg_verdict *verdict,
                          slg_error *err)
{
    slg_search *search = model->search;
    double gain = 0, reach = 0;
    SLG_TRY(allow_for_outliers(model, allowed, err));
    SLG_TRY(follow(search, &model->step, &gain, &reach, err));
    if (!(reach <= SLG_SAFE_REACH)) {
        bool found = false;
        if (search->objective->penalty.has_free_feature)
            SLG_TRY(slg_find_separation(search, search->direction, slg_separation_slack(last),
                                        &found, err));
        if (found) verdict->outcome = SLG_SEPARATION;
        return SLG_OK;
    }
    if (!(gain <= allowed)) return SLG_OK;

    slg_working_set correction = {0};
    const slg_status status = slg_quadratic_correct(
        model, search->last_theta, search->last_gradient, allowed - gain, &correction, err);
    if (gain + correction.gain + correction.doubt <= allowed) verdict->outcome = SLG_CONVERGED;
    slg_arena_free(&correction.arena);
    return status;
}

/* By Cauchy and Schwarz, a step d changes slope j by at most sqrt(H_jj d' H d). The few sparse
 * columns that this leaves in doubt are looked at. */
static bool holds_outsiders(const slg_quadratic *model, double curved)
{
    const slg_objective *objective = model->search->objective;
    const slg_design *design = objective->design;
    const slg_working_set *step = &model->step;
    const bool can_look = design->sparse && slg_quadratic_has_columns(model);
    const double pull = sqrt(curved / 4);
    for (size_t j = 0, at = 0, c = 0; j < objective->terms; j++) {
        const double change = pull * slg_term_size(design, j);
        for (; at < (j + 1) * objective->q; at++) {
            if (c < step->count && step->coordinates[c].at == at) {
                c++;
                continue;
            }
            const double slope = model->search->gradient[at];
            if (fabs(slope) + change <= objective->penalty.l1[j] ||
                slg_excess_at_zero(&objective->penalty, j, at, slope) + change <= 0)
                continue;
            if (!can_look) return false;
            const double end = slope + slg_columns_response(&model->columns, design, at);
            if (!(slg_excess_at_zero(&objective->penalty, j, at, end) <= 0)) return false;
        }
    }
    return true;
}

/* At least the largest change that the step makes in a sigmoid's score. */
static double extent_of(const slg_working_set *step, const slg_design *design)
{
    double extent = 0;
    for (size_t c = 0; c < step->count; c++)
        extent += fabs(step->x[c] - step->coordinates[c].from) *
                  slg_design_extent(design, step->coordinates[c].at);
    return extent;
}

/* Whether the gap is within `gap`, if that can be told without a pass. */
static slg_status certify(const slg_quadratic *model, double gap, bool *within, slg_error *err)
{
    const slg_objective *objective = model->search->objective;
    const slg_held_matrix *matrix = &model->matrix;
    const slg_working_set *step = &model->step;
    const double gain = fmax(step->gain, 0) + step->doubt;
    const double curved = 2 * fmax(slg_linear_gain(step, step->x) - step->gain, 0);
    *within = false;
    if (!(gain <= gap) || step->count == 0 || objective->penalty.has_free_feature) return SLG_OK;

    double overstating = 1, reach = INFINITY;
    if (slg_quadratic_has_columns(model)) {
        reach = slg_columns_reach(&model->columns);
    } else if (slg_held_matrix_can_vouch(matrix)) {
        SLG_TRY(slg_held_matrix_fading(matrix, &overstating, err));
        overstating *= ROUNDING_MARGIN;
        /* No row's share of d' H d exceeds the whole. */
        reach = overstating * fmin(sqrt(curved * objective->design->all_rows / matrix->floor),
                                   extent_of(step, objective->design));
    }
    *within = reach <= SLG_SAFE_REACH && overstating * (1 + reach) * gain <= gap &&
              holds_outsiders(model, curved);
    return SLG_OK;
}

static slg_status judge_by_model(slg_quadratic *model, double tol, bool last, slg_verdict *verdict,
                                 slg_error *err)
{
    const slg_search *search = model->search;
    const double allowed = tol * search->f / (2 * (1 + tol));
    SLG_TRY(slg_quadratic_propose(model, 1.6 * allowed, err));
    const double gain = fmax(model->step.gain, 0);
    verdict->estimate = gain / search->f;
    bool within = false;
    if (tol > 0 && search->objective->precision == SLG_F64)
        SLG_TRY(certify(model, 2 * allowed, &within, err));
    if (within) {
        verdict->outcome = SLG_CONVERGED;
        return SLG_OK;
    }
    /* Separation shows in the steps long before the gain is small enough. */
    const double near = search->objective->penalty.has_free_feature ? 1e-8 * search->f : 0;
    if (tol == 0 || !(last || gain <= fmax(allowed * slg_quadratic_trust(model), near)))
        return SLG_OK;
    if (search->objective->precision == SLG_F64) return confirm(model, allowed, last, verdict, err);
    verdict->estimate = 0; /* which makes the driver move to double */
    return SLG_OK;
}

/* What the coefficients would gain, each on its own, if the curvature were that of p = 1/2. */
static double separate_gains(const void *context, slg_range terms)
{
    const slg_search *search = context;
    const slg_design *design = search->objective->design;
    const slg_penalty *penalty = &search->objective->penalty;
    double gain = 0;
    for (size_t j = terms.begin; j < terms.end; j++) {
        const double size = slg_term_size(design, j);
        const double curvature = size * size / 4 + penalty->l2[j] + SLG_LEAST_CURVATURE;
        for (size_t at = j * penalty->q; at < (j + 1) * penalty->q; at++) {
            const double x = search->theta[at], slope = search->gradient[at];
            if (x == 0 && fabs(slope) <= penalty->l1[j]) continue;
            const double best =
                slg_penalty_prox(penalty, j, at, x - slope / curvature, 1 / curvature);
            gain += curvature * (best - x) * (best - x) / 2;
        }
    }
    return gain;
}

slg_status slg_nonsmooth_judge(slg_search *search, void **state, double tol, bool last,
                               slg_verdict *verdict, slg_error *err)
{
    const slg_objective *objective = search->objective;
    if (slg_quadratic_of(search))
        return judge_by_model(slg_quadratic_of(search), tol, last, verdict, err);

    if (!*state) *state = SLG_TAKE(&search->arena, record, 1);
    SLG_TRY(slg_ranks_check(slg_objective_ranks(objective), &search->arena, err));
    record *seen = *state;
    if (search->iteration == 0 || seen->understating == 0) *seen = (record){1, INFINITY};
    const double cheap =
        slg_sum_chunks(objective->threads, objective->terms, objective->q, separate_gains, search) /
        search->f;
    verdict->estimate = cheap;
    const bool near = cheap * seen->understating <= tol / 2 && cheap <= seen->retry_below;
    if (tol == 0 || !(near || last)) return SLG_OK;

    slg_quadratic model;
    slg_status status = slg_quadratic_create(&model, search, err);
    if (status == SLG_OK) status = judge_by_model(&model, tol, last, verdict, err);
    slg_quadratic_free(&model);
    /* The factor can fall as well as rise, so no more than a hundredfold is taken on trust. */
    if (cheap > 0) seen->understating = fmax(fmin(verdict->estimate, 50 * tol) / cheap, 1);
    seen->retry_below = cheap / 2;
    return status;
}
