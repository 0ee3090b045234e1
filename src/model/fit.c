/* slg_fit, and the report of a fit. */
#include "model/accord.h"
#include "model/multiclass.h"
#include "model/problem.h"

/* Short of a proof, a term diverges if the way to infinity moves it noticeably. */
static void report_diverging(const slg_problem *problem, slg_report *report)
{
    const slg_design *design = &problem->design;
    const bool *proven = problem->diverging;
    const double *direction = problem->driver.search.direction;
    const size_t n = problem->data->cols, lines = slg_problem_lines(problem),
                 q = problem->response.q;
    double *flags = slg_report_reserve(report, "diverging", lines, n + 1), largest = 0;
    if (!flags) return;
    for (size_t at = 0; at < problem->objective.dim; at++)
        largest = fmax(largest, fabs(direction[at]));
    for (size_t k = 0; k < q; k++) {
        double *line = flags + (q == 1 ? 0 : problem->response.class_of_score[k]) * (n + 1);
        double b = problem->objective.intercept ? direction[design->cols * q + k] : 0;
        for (size_t s = 0; s < slg_design_source_count(design); s++) {
            const slg_source source = slg_design_source(design, s);
            const size_t j = source.feature;
            line[source.column] = proven ? proven[j] : fabs(direction[j * q + k]) > 1e-6 * largest;
            if (line[source.column] > 0)
                b -= direction[j * q + k] * design->scale[j] * design->centre[j];
        }
        line[n] = proven ? proven[design->cols] : fabs(b) > 1e-6 * largest;
    }
}

static void report_solve(const slg_problem *problem, slg_report *report)
{
    const slg_driver *driver = &problem->driver;
    const slg_search *search = &driver->search;
    slg_report_put_number(report, "C", problem->C);
    slg_report_put_number(report, "l1_ratio", problem->l1_ratio);
    slg_report_put_number(report, "rows", problem->response.all_rows);
    if (driver->history_rows == 0) return;
    slg_report_put_text(report, "solver", search->solver->name);
    slg_report_put_text(report, "status", slg_outcome_name(search->outcome));
    slg_report_put_number(report, "converged", search->outcome == SLG_CONVERGED);
    slg_report_put_number(report, "objective", search->f);
    slg_report_put_number(report, "iterations", (double)search->iteration);
    slg_report_put_number(report, "passes", problem->objective.passes - driver->passes);
    slg_report_put_number(report, "hessian_products",
                          problem->objective.products - driver->products);
    slg_report_put_number(report, "seconds", driver->seconds);
    slg_report_put(report, "history",
                   slg_row_major(driver->history, SLG_F64, (int64_t)driver->history_rows,
                                 SLG_HISTORY_COLUMNS));
    if (search->solver == &slg_sgd) slg_report_put_number(report, "steps", search->steps);
    if (search->outcome == SLG_SEPARATION) report_diverging(problem, report);
}

static void report_coefficients(const slg_problem *problem, const double *theta,
                                const char *coef_name, const char *intercept_name,
                                slg_report *report)
{
    const size_t lines = slg_problem_lines(problem);
    double *coef = slg_report_reserve(report, coef_name, lines, problem->data->cols);
    double *intercept = slg_report_reserve(report, intercept_name, lines, 1);
    if (coef && intercept) slg_problem_export(problem, theta, coef, intercept);
}

slg_status slg_problem_model(const slg_problem *problem, slg_model **out, slg_error *err)
{
    slg_report *report = NULL;
    SLG_TRY(slg_report_create(&report, err));
    slg_report_put_text(report, "kind", slg_kind_name(slg_problem_kind(problem)));
    slg_report_put(report, "classes", problem->response.classes.list);
    const slg_search *search = &problem->driver.search;
    report_coefficients(problem, search->theta, "coef", "intercept", report);
    if (search->iterate && search->iteration > 0)
        report_coefficients(problem, search->iterate, "last_coef", "last_intercept", report);
    slg_report_put_number(report, "threshold", problem->options->threshold);
    report_solve(problem, report);
    return slg_model_adopt(report, out, err);
}

static slg_status fit_one(const slg_data *data, const slg_options *options, int threads,
                          slg_model **out, slg_error *err)
{
    slg_problem problem;
    slg_status status = slg_problem_create(&problem, data, options, threads, err);
    if (status == SLG_OK) status = slg_problem_solve(&problem, err);
    if (status == SLG_OK)
        status = slg_ranks_agree(&options->ranks, slg_problem_model(&problem, out, err), err);
    slg_problem_free(&problem);
    return status;
}

slg_status slg_fit(const slg_data *data, const slg_options *options, slg_model **out,
                   slg_error *err)
{
    if (out) *out = NULL;
    options = slg_options_or_defaults(options);
    SLG_TRY(slg_check_accord(out ? data : NULL, options, err));
    if (!data || !out) return slg_fail(err, SLG_EINVAL, "data and out must not be NULL");
    slg_options own = *options;
    own.weakest = true;
    slg_scope scope;
    slg_enter(&scope, (int)options->threads);
    const slg_status status = (options->multi_class == SLG_MULTINOMIAL
                                   ? fit_one
                                   : slg_fit_multiclass)(data, &own, scope.threads, out, err);
    slg_leave(&scope);
    if (status != SLG_OK) {
        slg_model_free(*out);
        *out = NULL;
    }
    return status;
}
