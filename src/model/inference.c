#include "model/inference.h"

#include "core/numbers.h"
#include "solvers/vectors.h"

#include <string.h>

static const double CLOSE = 1e-8; /* standard errors */
/* A step that moves no score by more than this leaves the Hessian as good as it was. */
static const double NEGLIGIBLE_REACH = 1e-9;
/* The share of a column that earlier ones must leave unexplained: the tolerance of R's glm. */
static const double DEPENDENT = 1e-11;
enum { MATRICES = 6, MOST_STEPS = 500 };

double slg_inference_bytes(double count) { return MATRICES * sizeof(double) * count * count; }

slg_status slg_inference_create(slg_inference *fit, slg_problem *problem, size_t reference,
                                slg_error *err)
{
    slg_objective *objective = &problem->objective;
    const size_t q = objective->q, lines = slg_max(q - 1, 1), order = lines * objective->terms;
    *fit = (slg_inference){.problem = problem,
                           .objective = objective,
                           .search = &problem->driver.search,
                           .reference = reference,
                           .lines = lines,
                           .order = order};
    const slg_ranks *ranks = slg_objective_ranks(objective);
    slg_arena *arena = &fit->arena;
    fit->place = SLG_TAKE(arena, size_t, order);
    fit->aliased = SLG_TAKE(arena, bool, order);
    fit->held = SLG_TAKE(arena, bool, order);
    fit->diverging = SLG_TAKE(arena, bool, order);
    fit->hessian = SLG_TAKE(arena, double, (objective->dim * objective->dim));
    fit->uphill = SLG_TAKE(arena, double, objective->dim);
    fit->product = SLG_TAKE(arena, double, objective->dim);
    fit->x = SLG_TAKE(arena, double, order);
    fit->y = SLG_TAKE(arena, double, order);
    slg_basis_init(&fit->basis, order, arena);
    SLG_TRY(slg_ranks_check(ranks, arena, err));
    for (size_t a = 0; a < order; a++) {
        const size_t term =
                         (a / lines + objective->terms - objective->intercept) % objective->terms,
                     line = a % lines;
        fit->place[a] = term * q + line + (q > 1 && line >= reference);
    }
    return SLG_OK;
}

void slg_inference_free(slg_inference *fit) { slg_arena_free(&fit->arena); }

void slg_inference_pick(const slg_inference *fit, const double *full, double *x)
{
    for (size_t a = 0; a < fit->order; a++) x[a] = full[fit->place[a]];
}

void slg_inference_place(const slg_inference *fit, const double *x, double *full)
{
    memset(full, 0, fit->objective->dim * sizeof *full);
    for (size_t a = 0; a < fit->order; a++) full[fit->place[a]] = x[a];
}

void slg_inference_pick_matrix(slg_inference *fit)
{
    const size_t n = fit->order, dim = fit->objective->dim, *at = fit->place;
    for (size_t a = 0; a < n; a++)
        for (size_t b = 0; b < n; b++)
            fit->basis.matrix[a * n + b] =
                fit->hessian[slg_min(at[a], at[b]) * dim + slg_max(at[a], at[b])];
}

/* A share of each column's square, and the rounding errors that a column far from 0 came with. */
static void estimate_noise(slg_inference *fit, double share)
{
    const slg_design *design = fit->objective->design;
    const double *G = fit->basis.matrix;
    for (size_t a = 0, n = fit->order; a < n; a++) {
        const size_t j = fit->place[a] / fit->objective->q, intercept = a % fit->lines;
        const double grain = j < design->cols ? 1e-15 * design->centre[j] * design->scale[j] : 0;
        fit->basis.noise[a] =
            share * G[a * n + a] + grain * grain * G[intercept * n + intercept] + 1e-290;
    }
}

static slg_status multiply(void *context, const double *v, double *Hv, slg_error *err)
{
    slg_inference *fit = context;
    slg_inference_place(fit, v, fit->uphill);
    SLG_TRY(slg_row_curve(fit, fit->uphill, fit->product, err));
    slg_inference_pick(fit, fit->product, Hv);
    return SLG_OK;
}

slg_status slg_inference_factor_gram(slg_inference *fit, const slg_gram *request, slg_error *err)
{
    const slg_design *design = fit->objective->design;
    SLG_TRY(slg_hessian_compute(fit->objective, request, fit->hessian, err));
    slg_inference_pick_matrix(fit);
    /* Sparse rows are summed one by one, so their rounding errors pile up. */
    estimate_noise(fit, fmax(1e-13, design->sparse ? 2e-17 * design->all_rows : 0));
    slg_basis_build(&fit->basis, fit->held);
    size_t first_weak = slg_basis_first_weak(&fit->basis);
    if (fit->careful) {
        estimate_noise(fit, DEPENDENT * DEPENDENT);
        SLG_TRY(slg_basis_refine(&fit->basis, fit->held, (slg_basis_product){multiply, fit},
                                 &first_weak, err));
    }
    fit->weak = first_weak < fit->order;
    fit->lost = 0;
    for (size_t a = 0; a < fit->order; a++) fit->lost += fit->basis.dropped[a] && !fit->held[a];
    return SLG_OK;
}

slg_status slg_inference_factor(slg_inference *fit, slg_error *err)
{
    const slg_gram request = slg_hessian_request(fit->objective, SLG_F64);
    return slg_inference_factor_gram(fit, &request, err);
}

static slg_status find_step(slg_inference *fit, slg_error *err)
{
    slg_inference_pick(fit, fit->search->gradient, fit->x);
    fit->decrement = slg_basis_solve(&fit->basis, fit->x, fit->y);
    slg_inference_place(fit, fit->y, fit->uphill);
    return slg_objective_multiply(fit->objective, SLG_F64, fit->uphill, NULL, &fit->reach, err);
}

slg_status slg_inference_look(slg_inference *fit, slg_error *err)
{
    SLG_TRY(slg_search_evaluate(fit->search, err));
    SLG_TRY(slg_inference_factor(fit, err));
    return find_step(fit, err);
}

double slg_inference_attainable(const slg_inference *fit)
{
    double noise = 0;
    for (size_t a = 0; fit->careful && a < fit->order; a++)
        if (!fit->basis.dropped[a]) noise += slg_basis_noise(&fit->basis, a);
    return fmax(CLOSE, 1e-14 / DEPENDENT * sqrt(noise));
}

/* No combination of the coefficients moves by more than sqrt(n g' H^-1 g) of its standard errors.
 * Small weights do not loosen that, and huge ones cannot ask for more digits than there are. */
bool slg_inference_is_close(const slg_inference *fit, double decrement)
{
    const slg_response *response = &fit->problem->response;
    const double n = fmax(fmin(response->total_weight, 1e11), response->all_rows);
    return sqrt(n * decrement) <= slg_inference_attainable(fit);
}

bool slg_inference_is_spent(const slg_inference *fit, int steps, int most)
{
    const int64_t max_iter = fit->search->settings.max_iter;
    return max_iter > 0 ? fit->search->iteration >= max_iter : steps >= most;
}

static double gradient_norm(const slg_inference *fit)
{
    const slg_design *design = fit->objective->design;
    const size_t q = fit->objective->q;
    const double *g = fit->search->gradient;
    double largest = 0;
    for (size_t at = 0; at < fit->objective->dim; at++) {
        const size_t j = at / q;
        double slope = g[at];
        if (j < design->cols && design->scale[j] > 0) slope /= design->scale[j];
        if (j < design->cols && design->centre[j] != 0)
            slope += design->centre[j] * g[design->cols * q + at % q];
        largest = fmax(largest, fabs(slope));
    }
    return largest;
}

slg_status slg_inference_report(slg_inference *fit, const char *method, slg_error *err)
{
    slg_search *search = fit->search;
    const slg_settings *settings = &search->settings;
    const slg_progress now = {++search->iteration,
                              slg_now() - fit->problem->driver.started,
                              fit->objective->passes,
                              fit->objective->products,
                              search->f,
                              gradient_norm(fit),
                              method};
    slg_status status = SLG_OK;
    if (settings->progress && settings->progress(settings->progress_context, &now))
        status = slg_fail(err, SLG_ESTOPPED, "the progress callback stopped the summary");
    return slg_ranks_agree(slg_objective_ranks(fit->objective), status, err);
}

/* Huge coefficients that cancel leave f too rough to judge a short step, which needs no judge. */
static slg_status take_step(slg_inference *fit, double *t, slg_error *err)
{
    slg_search *search = fit->search;
    const bool brief = fit->decrement * fit->problem->response.all_rows < 1e-3 && fit->reach < 0.1;
    if (!fit->careful || !brief) return slg_line_search(search, fit->uphill, t, err);
    slg_blend(fit->objective, 1, search->theta, -1, fit->uphill, search->theta);
    search->evaluated = false;
    return SLG_OK;
}

/* From a step that is already found. One row far out can make the standard errors small and the
 * steps with them, so the reach must be small too. */
static slg_status iterate(slg_inference *fit, slg_error *err)
{
    slg_search *search = fit->search;
    search->outcome = SLG_RUNNING;
    for (int steps = 0; search->outcome == SLG_RUNNING; steps++) {
        if (slg_inference_is_close(fit, fit->decrement) &&
            fit->reach < 100 * slg_inference_attainable(fit)) {
            search->outcome = fit->lost == 0 ? SLG_CONVERGED : SLG_STALLED;
        } else if (slg_inference_is_spent(fit, steps, MOST_STEPS)) {
            search->outcome = SLG_ITERATION_LIMIT;
        } else {
            double t = 1;
            SLG_TRY(take_step(fit, &t, err));
            SLG_TRY(search->evaluated && t * fit->reach < NEGLIGIBLE_REACH
                        ? find_step(fit, err)
                        : slg_inference_look(fit, err));
            SLG_TRY(slg_inference_report(fit, "newton-cholesky", err));
        }
    }
    if (slg_inference_is_close(fit, fit->decrement) && slg_inference_has_optimum(fit))
        search->outcome = SLG_CONVERGED;
    return SLG_OK;
}

/* Adding a number to every score changes no probability. */
static void subtract_reference(const slg_inference *fit, double *full)
{
    const size_t q = fit->objective->q;
    for (size_t j = 0; q > 1 && j < fit->objective->terms; j++) {
        const double reference = full[j * q + fit->reference];
        for (size_t k = 0; k < q; k++) full[j * q + k] -= reference;
    }
}

/* Most fits pay for one Hessian, which shows that nothing is aliased and nothing diverges. */
slg_status slg_find_estimable(slg_inference *fit, slg_error *err)
{
    subtract_reference(fit, fit->search->theta);
    if (fit->search->outcome == SLG_SEPARATION) subtract_reference(fit, fit->search->direction);
    SLG_TRY(slg_inference_look(fit, err));
    if (fit->lost > 0 || fit->weak) {
        SLG_TRY(slg_find_aliased(fit, err));
        SLG_TRY(slg_inference_look(fit, err));
    }
    if (slg_inference_has_optimum(fit)) return SLG_OK;
    SLG_TRY(slg_take_limit(fit, err));
    return slg_inference_look(fit, err);
}

slg_status slg_maximise_likelihood(slg_inference *fit, slg_error *err)
{
    slg_search *search = fit->search;
    SLG_TRY(slg_find_estimable(fit, err));
    SLG_TRY(iterate(fit, err));
    if (!fit->careful && (fit->lost > 0 || fit->weak)) { /* not the columns but their weights */
        fit->careful = true;
        SLG_TRY(slg_inference_look(fit, err));
        SLG_TRY(iterate(fit, err));
    }
    for (size_t a = 0; a < fit->order; a++)
        if (fit->diverging[a] && search->outcome == SLG_CONVERGED) search->outcome = SLG_SEPARATION;
    return SLG_OK;
}
