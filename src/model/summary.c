/* slg_summary: the fit, its table and the statistics of the whole model. */
#include "core/numbers.h"
#include "model/accord.h"
#include "model/distributions.h"
#include "model/inference.h"

#include <string.h>

typedef struct summary {
    slg_options options; /* a view */
    slg_problem problem;
    slg_inference fit; /* unless penalised */
    bool penalised;
    size_t lines, terms; /* the shape of the table */
    slg_report *report;
    slg_arena arena;
} summary;

/* ---- Fitting ---- */

static slg_status choose_options(summary *s, const slg_options *given, slg_error *err)
{
    slg_options *options = &s->options;
    *options = *given;
    options->solver.tol = 1e-6; /* what the solver has to prove; it polishes on from there */
    if (!slg_option_given(given, "C") && !slg_option_given(given, "alpha") &&
        !slg_option_given(given, "penalty"))
        slg_options_force_penalty(options, INFINITY, 0);
    if (given->multi_class != SLG_MULTINOMIAL)
        return slg_fail(err, SLG_EOPTION,
                        "a summary needs a likelihood, so multi_class must be multinomial");
    return SLG_OK;
}

static slg_status check_problem(const summary *s, slg_error *err)
{
    const slg_options *options = &s->options;
    const slg_response *response = &s->problem.response;
    const size_t K = response->classes.count, reference = (size_t)options->reference_class;
    if (reference >= K)
        return slg_fail(err, SLG_EOPTION,
                        "reference_class is %zu, but the %zu classes count from 0", reference, K);
    if (response->totals[reference] == 0)
        return slg_fail(err, SLG_EINVAL, "the reference class %s has no rows with any weight",
                        slg_classes_name(&response->classes, reference).text);
    if (options->firth && K > 2)
        return slg_fail(err, SLG_EOPTION, "firth needs two classes, and the data has %zu", K);
    if (s->penalised && (options->firth || options->sandwich))
        return slg_fail(err, SLG_EOPTION, "%s cannot be combined with a penalty or bounds",
                        options->firth ? "firth" : "sandwich");
    return SLG_OK;
}

static slg_status check_size(const summary *s, slg_error *err)
{
    const double count = (double)(s->terms * s->problem.response.q),
                 bytes = slg_inference_bytes(count);
    if (bytes <= slg_memory_size()) return SLG_OK;
    return slg_fail(err, SLG_ENOMEM,
                    "standard errors for %.0f coefficients need %.0f GB, and this machine has "
                    "%.0f GB; use fewer terms, or give C for estimates alone",
                    count, bytes / 1e9, slg_memory_size() / 1e9);
}

static slg_status solve(slg_problem *problem, slg_error *err)
{
    problem->driver.search.polish = true;
    SLG_TRY(slg_driver_solve(&problem->driver, err));
    if (problem->driver.search.outcome == SLG_INTERRUPTED)
        return slg_fail(err, SLG_ESTOPPED, "the progress callback stopped the summary");
    return SLG_OK;
}

static slg_status estimate(summary *s, slg_error *err)
{
    slg_problem *problem = &s->problem;
    if (s->penalised) return solve(problem, err);
    SLG_TRY(slg_ranks_agree(&s->options.ranks, check_size(s, err), err));
    size_t reference = 0;
    for (size_t k = 0; k < problem->response.q; k++)
        if (problem->response.class_of_score[k] == (size_t)s->options.reference_class)
            reference = k;
    SLG_TRY(slg_inference_create(&s->fit, problem, reference, err));
    SLG_TRY(solve(problem, err));
    slg_search *search = &problem->driver.search;
    if (search->outcome == SLG_DIVERGED) {
        memset(search->theta, 0, problem->objective.dim * sizeof *search->theta);
        search->evaluated = false;
    }
    SLG_TRY((s->options.firth ? slg_maximise_firth : slg_maximise_likelihood)(&s->fit, err));
    return slg_compute_covariance(&s->fit, s->options.sandwich, err);
}

/* ---- The table ---- */

enum { ESTIMATE, STD_ERROR, Z, P, LOW, HIGH, ODDS_RATIO, ALIASED, DIVERGING, COLUMNS };
static const char *const column_names[COLUMNS] = {
    "estimate", "std_error", "z", "p", "low", "high", "odds_ratio", "aliased", "diverging"};

static void fill(double *values, size_t count, double value)
{
    for (size_t i = 0; i < count; i++) values[i] = value;
}

/* Each class's coefficients less the reference's. The first of two classes has none: they are 0. */
static slg_status put_estimates(summary *s, double *estimates, slg_error *err)
{
    const size_t n = s->problem.data->cols, K = s->lines + 1,
                 reference = (size_t)s->options.reference_class, first = K == 2;
    double *coef = SLG_TAKE(&s->arena, double, (K * n)),
           *intercept = SLG_TAKE(&s->arena, double, K);
    SLG_TRY(slg_arena_check(&s->arena, err));
    slg_problem_export(&s->problem, s->problem.driver.search.theta, coef + first * n,
                       intercept + first);
    for (size_t k = 0; k < K; k++) {
        if (k == reference) continue;
        const bool absent = s->options.fit_intercept && s->problem.response.totals[k] == 0;
        if (s->options.fit_intercept)
            *estimates++ = absent ? NAN : intercept[k] - intercept[reference];
        for (size_t j = 0; j < n; j++)
            *estimates++ = absent ? NAN : coef[k * n + j] - coef[reference * n + j];
    }
    return SLG_OK;
}

/* Where a coefficient of the fit stands in the table, and the scale of its column. */
typedef struct cell {
    size_t at;
    double scale;
} cell;

static cell cell_of(const summary *s, size_t a)
{
    const slg_problem *problem = &s->problem;
    const size_t q = problem->response.q, j = s->fit.place[a] / q,
                 k = problem->response.class_of_score[s->fit.place[a] % q];
    const size_t first = q == 1 ? 0 : (k - (k > (size_t)s->options.reference_class)) * s->terms;
    if (j == problem->design.cols) return (cell){first, 1};
    return (cell){first + s->options.fit_intercept + slg_design_source(&problem->design, j).column,
                  problem->design.scale[j]};
}

/* Empty columns and classes never reached the fit, and count as aliased. */
static slg_status put_errors(summary *s, double *const *columns, double *covariance, slg_error *err)
{
    const slg_inference *fit = &s->fit;
    const size_t size = s->lines * s->terms, n = fit->order;
    cell *cells = SLG_TAKE(&s->arena, cell, n);
    SLG_TRY(slg_arena_check(&s->arena, err));
    for (size_t a = 0; a < n; a++) cells[a] = cell_of(s, a);
    fill(columns[ALIASED], size, 1);
    fill(covariance, size * size, NAN);
    for (size_t a = 0; a < n; a++) {
        const double *line = fit->basis.matrix + a * n;
        columns[ALIASED][cells[a].at] = fit->aliased[a];
        columns[DIVERGING][cells[a].at] = fit->diverging[a];
        columns[STD_ERROR][cells[a].at] = sqrt(line[a]) * cells[a].scale;
        for (size_t b = 0; b < n; b++)
            covariance[cells[a].at * size + cells[b].at] =
                line[b] * cells[a].scale * cells[b].scale;
    }
    for (size_t at = 0; at < size; at++)
        if (isnan(columns[STD_ERROR][at])) columns[ESTIMATE][at] = NAN;
    return SLG_OK;
}

/* Terms that a penalty leaves free can diverge too. */
static slg_status put_solver_diverging(summary *s, double *const *columns, slg_error *err)
{
    slg_model *model = NULL;
    SLG_TRY(slg_problem_model(&s->problem, &model, err));
    const slg_array flags = slg_report_find(model->report, "diverging");
    const int64_t reference = s->options.reference_class;
    for (size_t at = 0; at < s->lines * s->terms; at++) {
        const int64_t line = (int64_t)(at / s->terms),
                      j = ((int64_t)(at % s->terms) + flags.cols - s->options.fit_intercept) %
                          flags.cols;
        const bool diverging = s->lines == 1 ? slg_at(flags, 0, j) > 0
                                             : slg_at(flags, line + (line >= reference), j) > 0 ||
                                                   slg_at(flags, reference, j) > 0;
        columns[DIVERGING][at] = diverging;
        if (diverging) columns[ESTIMATE][at] = NAN;
    }
    slg_model_free(model);
    return SLG_OK;
}

static slg_status put_table(summary *s, slg_error *err)
{
    const size_t size = s->lines * s->terms, side = s->penalised ? 0 : size;
    double *columns[COLUMNS];
    for (size_t c = 0; c < COLUMNS; c++)
        columns[c] = slg_report_reserve(s->report, column_names[c], s->lines, s->terms);
    double *covariance = slg_report_reserve(s->report, "covariance", side, side);
    SLG_TRY(slg_report_check(s->report, err));

    SLG_TRY(put_estimates(s, columns[ESTIMATE], err));
    fill(columns[STD_ERROR], size, NAN);
    if (!s->penalised) SLG_TRY(put_errors(s, columns, covariance, err));
    else if (s->problem.driver.search.outcome == SLG_SEPARATION)
        SLG_TRY(put_solver_diverging(s, columns, err));
    const double width = slg_normal_half_width(s->options.confidence);
    for (size_t at = 0; at < size; at++) {
        const double b = columns[ESTIMATE][at], error = columns[STD_ERROR][at];
        columns[Z][at] = b / error;
        columns[P][at] = slg_normal_tails(b / error);
        columns[LOW][at] = b - width * error;
        columns[HIGH][at] = b + width * error;
        columns[ODDS_RATIO][at] = exp(b);
    }
    return SLG_OK;
}

/* ---- The whole model ---- */

static double x_log_share(double x, double total) { return x > 0 ? x * log(x / total) : 0; }

/* That of a model which predicts every target exactly: 0 for labels. */
static slg_status saturated_likelihood(const summary *s, double *likelihood, slg_error *err)
{
    const slg_response *response = &s->problem.response;
    const slg_rows *rows = &response->rows;
    const size_t q = response->q;
    double sum = 0;
    for (size_t i = 0; rows->softening && i < rows->count; i++)
        for (size_t k = 0; k < q; k++) {
            const double y = ((size_t)rows->labels[i] == (q == 1 ? 1 : k)) -
                             rows->softening[slg_strip_at(i, k, q)];
            sum += (rows->weights ? rows->weights[i] : 1) *
                   (x_log_share(y, 1) + (q == 1 ? x_log_share(1 - y, 1) : 0));
        }
    *likelihood = sum * response->total_weight / response->all_rows;
    return slg_ranks_sum(&s->options.ranks, likelihood, 1, err);
}

/* Intercepts with offsets have no closed form, so they are fitted to the data without its columns.
 */
static slg_status fit_intercepts(const summary *s, double *f, slg_error *err)
{
    static const double nothing = 0;
    slg_data bare = *s->problem.data;
    bare.cols = 0;
    bare.sparse = false;
    bare.X = (slg_array){&nothing, SLG_F64, (int64_t)bare.all_rows, 0, 0, 1};
    slg_options options = *slg_options_or_defaults(NULL);
    options.class_weight = s->options.class_weight;
    options.ranks = s->options.ranks;
    slg_problem problem;
    slg_status status =
        slg_problem_create(&problem, &bare, &options, s->problem.objective.threads, err);
    if (status == SLG_OK) status = solve(&problem, err);
    *f = problem.driver.search.f;
    slg_problem_free(&problem);
    return status;
}

/* The null model has the offsets, and the intercepts if this one does. */
static slg_status null_likelihood(summary *s, double *likelihood, slg_error *err)
{
    const slg_response *response = &s->problem.response;
    slg_objective *objective = &s->problem.objective;
    double f = 0;
    if (!objective->intercept) {
        slg_search *search = &s->problem.driver.search;
        objective->sweep.rows.offsets = response->rows.offsets; /* without the closed pairs */
        memset(search->last_theta, 0, objective->dim * sizeof *search->last_theta);
        SLG_TRY(
            slg_objective_evaluate(objective, search->last_theta, &f, search->last_gradient, err));
    } else if (response->rows.offsets) {
        SLG_TRY(fit_intercepts(s, &f, err));
    } else {
        for (size_t k = 0; k < response->classes.count; k++)
            f -= x_log_share(response->totals[k] / response->total_weight, 1);
    }
    *likelihood = -f * response->total_weight;
    return SLG_OK;
}

static double log_likelihood(const summary *s)
{
    const slg_search *search = &s->problem.driver.search;
    const slg_objective *objective = &s->problem.objective;
    const double penalty = slg_penalty_add(&objective->penalty, objective->threads, search->theta,
                                           search->last_gradient);
    return (penalty - search->f) * s->problem.response.total_weight;
}

static slg_status put_statistics(summary *s, slg_error *err)
{
    const slg_inference *fit = &s->fit;
    const double fitted = log_likelihood(s);
    double saturated = 0, null = 0, parameters = s->penalised ? NAN : 0;
    SLG_TRY(saturated_likelihood(s, &saturated, err));
    SLG_TRY(null_likelihood(s, &null, err));
    for (size_t a = 0; a < fit->order; a++) parameters += !fit->aliased[a];
    const double df = parameters - (s->options.fit_intercept ? (double)fit->lines : 0);
    double ratio =
        s->options.firth ? fit->firth_likelihood - fit->firth_null_likelihood : fitted - null;
    ratio = s->penalised ? NAN : ratio < 0 ? 0 : 2 * ratio;

    slg_report *report = s->report;
    slg_report_put_number(report, "log_likelihood", fitted);
    if (s->options.firth)
        slg_report_put_number(report, "penalized_log_likelihood", fit->firth_likelihood);
    slg_report_put_number(report, "null_log_likelihood", null);
    slg_report_put_number(report, "deviance", fmax(2 * (saturated - fitted), 0));
    slg_report_put_number(report, "null_deviance", fmax(2 * (saturated - null), 0));
    slg_report_put_number(report, "aic", 2 * parameters - 2 * fitted);
    slg_report_put_number(report, "bic",
                          log(s->problem.response.total_weight) * parameters - 2 * fitted);
    slg_report_put_number(report, "mcfadden_r2", 1 - fitted / null);
    slg_report_put_number(report, "lr_statistic", ratio);
    slg_report_put_number(report, "lr_df", df);
    slg_report_put_number(report, "lr_p", df > 0 ? slg_chi_squared_tail(ratio, (size_t)df) : NAN);
    return slg_report_check(report, err);
}

static slg_status start_report(summary *s, slg_error *err)
{
    const slg_search *search = &s->problem.driver.search;
    SLG_TRY(slg_report_create(&s->report, err));
    slg_report_put(s->report, "classes", s->problem.response.classes.list);
    slg_report_put_number(s->report, "reference_class", (double)s->options.reference_class);
    slg_report_put_number(s->report, "rows", s->problem.response.all_rows);
    slg_report_put_text(s->report, "status", slg_outcome_name(search->outcome));
    slg_report_put_number(s->report, "converged", search->outcome == SLG_CONVERGED);
    slg_report_put_number(s->report, "iterations", (double)search->iteration);
    return put_table(s, err);
}

static slg_status summarise(summary *s, const slg_data *data, const slg_options *options,
                            int threads, slg_error *err)
{
    SLG_TRY(choose_options(s, options, err));
    SLG_TRY(slg_problem_create(&s->problem, data, &s->options, threads, err));
    s->penalised = isfinite(s->problem.C) || s->problem.objective.penalty.lower;
    s->lines = s->problem.response.classes.count - 1;
    s->terms = data->cols + options->fit_intercept;
    SLG_TRY(check_problem(s, err));
    SLG_TRY(estimate(s, err));
    SLG_TRY(slg_ranks_agree(&options->ranks, start_report(s, err), err));
    return slg_ranks_agree(&options->ranks, put_statistics(s, err), err);
}

slg_status slg_summary(const slg_data *data, const slg_options *options, slg_report **out,
                       slg_error *err)
{
    if (out) *out = NULL;
    options = slg_options_or_defaults(options);
    SLG_TRY(slg_check_accord(out ? data : NULL, options, err));
    if (!data || !out) return slg_fail(err, SLG_EINVAL, "data and out must not be NULL");
    slg_scope scope;
    slg_enter(&scope, (int)options->threads);
    summary s = {0};
    const slg_status status = summarise(&s, data, options, scope.threads, err);
    slg_inference_free(&s.fit);
    slg_problem_free(&s.problem);
    slg_arena_free(&s.arena);
    slg_leave(&scope);
    if (status == SLG_OK) *out = s.report;
    else slg_report_free(s.report);
    return status;
}
