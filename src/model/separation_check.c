/* Three proofs, from the cheapest: a direction that separates every row, single columns, and the
 * summary's search, which names exactly the diverging terms but needs Hessians. */
#include "model/separation_check.h"

#include "core/numbers.h"
#include "model/inference.h"
#include "solvers/outliers.h"

#include <string.h>

/* What even a brief fit can afford, in the units of slg_pass_cost: about a tenth of a second. */
static const double ALLOWANCE = 1e10;
static const double USUAL_HESSIANS = 10, MOST_HESSIANS = 100; /* of a search */
static const double MOST_BYTES = 0x1p30;
static const double FAINT = 1e-6; /* a probability whose curvature a solver may overlook */
static const double LEVEL = 1e-6; /* a gain in score that may be no more than rounding */

/* ---- Without a Hessian ---- */

static void count_level_pairs(const slg_loss_table *kernels, const slg_rows *rows, slg_panel z,
                              slg_tally *tally)
{
    (void)kernels;
    const double *scores = z.values;
    for (size_t i = 0; i < rows->count; i++) {
        if (rows->weights && rows->weights[i] == 0) continue;
        const size_t label = (size_t)rows->labels[i];
        for (size_t k = 0; k < slg_max(z.lines, 2); k++) {
            if (k == label) continue;
            const double gain = z.lines > 1
                                    ? scores[label * z.stride + i] - scores[k * z.stride + i]
                                : label == 1 ? scores[i]
                                             : -scores[i];
            tally->sum += !(gain > LEVEL) || slg_is_target(rows, i, k, z.lines);
        }
    }
}

static slg_status is_complete(slg_search *search, bool *complete, slg_error *err)
{
    const slg_pass pass = {
        .precision = SLG_F64, .theta = search->direction, .visit = count_level_pairs};
    slg_tally level;
    SLG_TRY(slg_sweep_run(&search->objective->sweep, &pass, &level, err));
    *complete = level.sum == 0;
    return SLG_OK;
}

static slg_status has_faint_pairs(const slg_objective *objective, bool *any, slg_error *err)
{
    const slg_rows *rows = &objective->sweep.rows;
    double faint = 0;
    for (size_t i = 0; i < rows->count && faint == 0; i++) {
        const double weight = rows->weights ? rows->weights[i] : 1;
        for (size_t k = 0; weight > 0 && k < objective->q; k++)
            if (weight * rows->curvature[slg_strip_at(i, k, objective->q)] < FAINT) faint = 1;
    }
    SLG_TRY(slg_ranks_sum(slg_objective_ranks(objective), &faint, 1, err));
    *any = faint > 0;
    return SLG_OK;
}

/* ---- The search ---- */

typedef struct probe {
    slg_problem *problem;
    slg_driver driver; /* its own, so that the fit stays where the solver left it */
    slg_inference fit;
    double budget; /* in Hessians */
    bool suspect;  /* for more than its faint pairs */
    bool stopped;  /* by the caller */
} probe;

static double affordable_hessians(const slg_objective *objective)
{
    const slg_gram request = slg_hessian_request(objective, SLG_F64);
    const double dim = (double)objective->dim;
    if (slg_inference_bytes(dim) > MOST_BYTES) return 0;
    return fmax(ALLOWANCE, objective->work) /
           (slg_gram_cost(objective, &request) + dim * dim * (dim + 1000));
}

/* The caller hears the fit's last figures again, and so can stop the search. */
static int watch(void *context, const slg_progress *now)
{
    probe *p = context;
    const slg_driver *solved = &p->problem->driver;
    const slg_settings *settings = &solved->search.settings;
    const double *last = solved->history + SLG_HISTORY_COLUMNS * (solved->history_rows - 1);
    const slg_progress again = {(int64_t)last[0], now->seconds, last[2],    last[3],
                                last[4],          last[5],      now->solver};
    p->stopped = settings->progress && settings->progress(settings->progress_context, &again);
    return p->stopped || (double)now->iteration > p->budget;
}

/* How far apart a term's coefficients are on the way to infinity, in the user's units. */
static double speed(const slg_problem *problem, size_t term)
{
    const slg_search *search = &problem->driver.search;
    const size_t q = problem->objective.q;
    const double *d =
        (search->outcome == SLG_SEPARATION ? search->direction : search->theta) + term * q;
    double low = q == 1 ? 0 : d[0], high = low;
    for (size_t k = 0; k < q; k++) low = fmin(low, d[k]), high = fmax(high, d[k]);
    return (high - low) * problem->design.scale[term];
}

/* Of collinear terms, such as all the levels of a factor, the last counts as aliased. Were that a
 * level that diverges, all the others would be blamed for it. */
static void put_fastest_first(slg_inference *fit)
{
    const size_t lines = fit->lines, q = fit->objective->q;
    const size_t first = fit->objective->intercept ? lines : 0;
    size_t *place = fit->place;
    for (size_t a = first + 1; a < fit->order; a++) {
        const size_t at = place[a];
        const double own = speed(fit->problem, at / q);
        size_t b = a;
        for (; b > first && speed(fit->problem, place[b - 1] / q) < own; b--)
            place[b] = place[b - 1];
        place[b] = at;
    }
}

static void weigh_clear_pairs(const void *context, size_t matrix, slg_range rows, double *d)
{
    slg_hessian_request(context, SLG_F64).weigh(context, matrix, rows, d);
    for (size_t i = 0; i < rows.end - rows.begin; i++) d[i] = d[i] < FAINT ? 0 : d[i];
}

/* If a sample of the other pairs determines every coefficient, the faint ones hide no direction. */
static slg_status clear_pairs_suffice(slg_inference *fit, bool *suffice, slg_error *err)
{
    slg_gram request = slg_hessian_request(fit->objective, SLG_F64);
    request.weigh = weigh_clear_pairs;
    request.sample = 1000 + 10 * (double)fit->objective->terms;
    SLG_TRY(slg_inference_factor_gram(fit, &request, err));
    *suffice = fit->lost == 0 && !fit->weak;
    return SLG_OK;
}

static slg_status run_probe(probe *p, bool *marks, slg_error *err)
{
    slg_objective *objective = &p->problem->objective;
    const slg_search *solved = &p->problem->driver.search;
    const slg_settings settings = {.progress = watch, .progress_context = p};
    slg_inference *fit = &p->fit;
    SLG_TRY(slg_driver_create(&p->driver, objective, &settings, err));
    SLG_TRY(slg_inference_create(fit, p->problem, 0, err));
    bool cleared = false;
    if (!p->suspect) SLG_TRY(clear_pairs_suffice(fit, &cleared, err));
    if (cleared) return SLG_OK;

    fit->search = &p->driver.search;
    fit->search->outcome = solved->outcome;
    memcpy(fit->search->theta, solved->theta, objective->dim * sizeof *solved->theta);
    memcpy(fit->search->direction, solved->direction, objective->dim * sizeof *solved->direction);
    put_fastest_first(fit);
    SLG_TRY(slg_find_estimable(fit, err));
    for (size_t a = 0; a < fit->order; a++)
        marks[fit->place[a] / objective->q] |= fit->diverging[a];
    return SLG_OK;
}

/* A search that runs out of its budget or of memory adds no marks. */
static slg_status search_for_terms(probe *p, bool *marks, slg_error *err)
{
    slg_objective *objective = &p->problem->objective;
    slg_search *search = &p->problem->driver.search;
    const slg_rows rows = objective->sweep.rows;
    const double passes = objective->passes, products = objective->products;
    const slg_status status = run_probe(p, marks, err);
    objective->sweep.rows = rows;
    slg_inference_free(&p->fit);
    slg_driver_free(&p->driver);
    if (status != SLG_OK && status != SLG_ESTOPPED && status != SLG_ENOMEM) return status;

    double stops = p->stopped;
    SLG_TRY(slg_ranks_sum(slg_objective_ranks(objective), &stops, 1, err));
    if (stops > 0 && search->outcome != SLG_SEPARATION) search->outcome = SLG_INTERRUPTED;
    search->evaluated = search->evaluated && objective->passes == passes;
    SLG_TRY(slg_search_evaluate(search, err));
    objective->passes = passes, objective->products = products; /* as the history has them */
    return SLG_OK;
}

/* ---- The check ---- */

static bool any_marked(const slg_objective *objective, const bool *marks)
{
    return memchr(marks, true, objective->terms);
}

static slg_status mark_diverging(slg_problem *problem, bool *marks, slg_error *err)
{
    slg_objective *objective = &problem->objective;
    slg_search *search = &problem->driver.search;
    bool complete = false;
    if (search->outcome == SLG_SEPARATION) SLG_TRY(is_complete(search, &complete, err));
    if (complete) { /* no row is left to determine anything */
        for (size_t j = 0; j < objective->terms; j++)
            marks[j] = j == problem->design.cols || problem->design.scale[j] > 0;
        return SLG_OK;
    }
    SLG_TRY(slg_mark_separating_columns(objective, marks, err));

    /* Better names are worth less than the verdict itself. */
    const bool proven = search->outcome == SLG_SEPARATION || any_marked(objective, marks);
    const double hessians = affordable_hessians(objective);
    if (hessians < (proven ? USUAL_HESSIANS : 1)) return SLG_OK;
    probe p = {.problem = problem,
               .budget = fmax(hessians, MOST_HESSIANS),
               .suspect = proven || search->outcome == SLG_STALLED};
    bool faint = false;
    if (!p.suspect) SLG_TRY(has_faint_pairs(objective, &faint, err));
    if (!p.suspect && !faint) return SLG_OK;
    bool tied = false;
    if (search->evaluated) SLG_TRY(slg_outliers_tie_classes(objective, &tied, err));
    return tied ? SLG_OK : search_for_terms(&p, marks, err);
}

slg_status slg_check_separation(slg_problem *problem, slg_error *err)
{
    slg_objective *objective = &problem->objective;
    slg_search *search = &problem->driver.search;
    problem->diverging = NULL;
    if (isfinite(problem->C) || objective->penalty.lower || search->tol == 0 ||
        search->outcome == SLG_INTERRUPTED || search->outcome == SLG_DIVERGED)
        return SLG_OK;

    const double started = slg_now();
    bool *marks = SLG_TAKE(&objective->arena, bool, problem->design.cols + 1);
    SLG_TRY(slg_ranks_check(slg_objective_ranks(objective), &objective->arena, err));
    SLG_TRY(mark_diverging(problem, marks, err));
    if (any_marked(objective, marks)) {
        problem->diverging = marks;
        search->outcome = SLG_SEPARATION;
    }
    problem->driver.seconds += slg_now() - started;
    return SLG_OK;
}
