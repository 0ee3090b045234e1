/* softlogit fit and softlogit cv: both end in a model and its report. */
#include "commands/fit.h"

#include "commands/report.h"
#include "commands/run.h"
#include "commands/strength.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { SHOWN_CLASSES = 12, COEFFICIENT_COLUMNS = 4 };

void cli_run_fit(cli_job *job)
{
    const char *start = cli_given(job->args, "warm_start");
    if (start) cli_check(slg_model_load(start, &job->start, &cli_error));
    slg_options_set_start(job->options, job->start);
    cli_read_data(job);
    cli_show_fitting(job, "Fitting");
    cli_check(slg_fit(job->input.data, job->options, &job->model, &cli_error));
}

void cli_run_cv(cli_job *job)
{
    cli_read_data(job);
    const slg_array fold_ids = cli_entry(job->input.report, "fold_ids");
    if (fold_ids.ptr)
        cli_check(slg_options_set_array(job->options, "fold_ids", fold_ids, &cli_error));
    cli_show_fitting(job, "Cross-validating");
    cli_check(slg_cross_validate(job->input.data, job->options, slg_design_folds(job->input.design),
                                 &job->model, &cli_error));
    cli_notice_all(slg_model_report(job->model), "warnings");
}

const char *cli_scoring_name(const cli_job *job)
{
    const char *scoring = cli_given(job->args, "scoring");
    if (!scoring || strcasecmp(scoring, "log_loss") == 0) return "log loss";
    return strcasecmp(scoring, "accuracy") == 0 ? "accuracy" : "ROC AUC";
}

/* ---- For people ---- */

static const char *model_phrase(const slg_report *fit)
{
    const cli_names classes = cli_classes(fit);
    if (classes.count == 2) {
        const double threshold = slg_report_number(fit, "threshold");
        return cli_text("logistic; the positive class is %s, against %s%s", classes.items[1],
                        classes.items[0],
                        threshold == 0.5 ? "" : cli_text(", from p = %g", threshold));
    }
    const char *kind = slg_report_text(fit, "kind");
    const char *name = strcmp(kind, "ovr") == 0   ? "one-vs-rest"
                       : strcmp(kind, "ovo") == 0 ? "one-vs-one"
                                                  : "softmax";
    return cli_text("%s over %lld classes: %s", name, (long long)classes.count,
                    cli_join(classes.items, classes.count, SHOWN_CLASSES));
}

static const char *penalty_phrase(const cli_args *args, const slg_report *fit)
{
    const double C = slg_report_number(fit, "C"), l1_ratio = slg_report_number(fit, "l1_ratio");
    const char *phrase = cli_penalty_phrase(C, l1_ratio);
    if (isinf(C)) return phrase;
    if (cli_on(args, "standardize")) phrase = cli_text("%s, on standardised terms", phrase);
    if (l1_ratio == 0) return phrase;

    const int64_t total = cli_length(cli_entry(fit, "coef"));
    const double *coef = cli_numbers(fit, "coef");
    long long nonzeros = 0;
    for (int64_t i = 0; i < total; i++) nonzeros += coef[i] != 0;
    return cli_text("%s; %lld of %lld coefficients are not 0", phrase, nonzeros, (long long)total);
}

static void print_model(const cli_job *job, const slg_report *fit)
{
    const char *outcome = slg_report_number(fit, "converged") == 1
                              ? "converged"
                              : cli_text("did NOT converge (%s)", slg_report_text(fit, "status"));
    (void)putchar('\n');
    cli_print_field("Model", model_phrase(fit));
    cli_print_field("Penalty", penalty_phrase(job->args, fit));
    cli_print_field("Solver",
                    cli_text("%s %s in %s, %s", slg_report_text(fit, "solver"), outcome,
                             cli_counted(slg_report_number(fit, "iterations"), "iteration"),
                             cli_duration(slg_report_number(fit, "seconds"))));
    const double objective = slg_report_number(fit, "objective"); /* an average of fits has none */
    if (!isnan(objective)) cli_print_field("Objective", cli_text("%.7g", objective));
}

static void print_cv(const cli_job *job, const slg_report *fit)
{
    const int64_t n_Cs = cli_length(cli_entry(fit, "Cs"));
    const int64_t n_ratios = cli_length(cli_entry(fit, "l1_ratios"));
    const double *Cs = cli_numbers(fit, "Cs"), *ratios = cli_numbers(fit, "l1_ratios");
    cli_table table = {.columns = 5, .ends_in_text = true};
    cli_headings(&table, cli_text("l1_ratio|C|%s|std. error|", cli_scoring_name(job)));
    for (int64_t i = 0; i < n_ratios * n_Cs; i++) {
        const double ratio = ratios[i / n_Cs], C = Cs[i % n_Cs];
        cli_number_cell(&table, "%g", ratio);
        cli_number_cell(&table, "%.4g", C);
        cli_number_cell(&table, "%.5f", cli_numbers(fit, "cv_mean")[i]);
        cli_number_cell(&table, "%.5f", cli_numbers(fit, "cv_std_error")[i]);
        const bool chosen =
            C == slg_report_number(fit, "C") && ratio == slg_report_number(fit, "l1_ratio");
        cli_cell(&table, chosen ? "chosen" : "");
    }
    printf("\nCross-validation over %s\n",
           cli_counted((double)cli_entry(fit, "cv_scores").rows, "fold"));
    cli_print_table(&table);
}

/* A term's coefficient for every class or, where they are too many, its largest. */
static void add_coefficients(cli_table *table, slg_array coef, int64_t j, cli_names rows)
{
    int64_t largest = 0;
    for (int64_t k = 0; k < rows.count; k++) {
        if (rows.count <= COEFFICIENT_COLUMNS) cli_number_cell(table, "%.6g", slg_at(coef, k, j));
        if (fabs(slg_at(coef, k, j)) > fabs(slg_at(coef, largest, j))) largest = k;
    }
    if (rows.count <= COEFFICIENT_COLUMNS) return;
    cli_number_cell(table, "%.6g", slg_at(coef, largest, j));
    cli_cell(table, rows.items[largest]);
}

static void print_terms(cli_job *job, const slg_report *fit)
{
    const slg_array coef = cli_entry(fit, "coef");
    const cli_names rows = cli_coefficient_rows(fit, slg_report_text(fit, "kind"));
    const bool all_rows = rows.count <= COEFFICIENT_COLUMNS;
    const double *strengths = cli_strengths(job, cli_term_moments(job).deviations);
    const int most =
        (int)fmin(cli_positive(job->args, "top", CLI_MAX_LISTED_TERMS), (double)coef.cols);
    int64_t *best = cli_alloc(most, sizeof *best);
    const int shown = cli_largest(strengths, coef.cols, most, best);

    cli_table table = {.columns = 2 + (all_rows ? (int)rows.count : 2), .text_columns = 1};
    cli_headings(&table, all_rows ? "term|strength" : "term|strength|coefficient|class");
    for (int64_t k = 0; all_rows && k < rows.count; k++)
        cli_cell(&table, rows.count == 1 ? "coefficient" : rows.items[k]);
    for (int i = 0; i < shown; i++) {
        cli_cell(&table, cli_term(job->input.report, best[i]));
        cli_number_cell(&table, "%#.3g", strengths[best[i]]);
        add_coefficients(&table, coef, best[i], rows);
    }
    if (all_rows && !cli_off(job->args, "fit_intercept")) {
        cli_headings(&table, CLI_INTERCEPT "|");
        add_coefficients(&table, slg_vector(cli_numbers(fit, "intercept"), SLG_F64, rows.count), 0,
                         rows);
    }
    printf("\nStrongest terms, %d of %lld (strength: %s|coefficient| x standard deviation)\n",
           shown, (long long)coef.cols, rows.count > 1 ? "largest " : "");
    cli_print_table(&table);
}

static void print_report(cli_job *job, const slg_report *train, const slg_report *test)
{
    const slg_report *fit = slg_model_report(job->model);
    cli_print_input(&job->input);
    if (job->test.table) {
        (void)putchar('\n');
        cli_print_input(&job->test);
    }
    if (cli_numbers(fit, "cv_mean")) print_cv(job, fit);
    print_model(job, fit);
    cli_print_scores(2, (const char *[]){"train", "test"}, (const slg_report *[]){train, test});
    print_terms(job, fit);
}

/* ---- For programs ---- */

static void print_json(cli_job *job, const slg_report *train, const slg_report *test)
{
    const slg_report *fit = slg_model_report(job->model);
    const cli_names terms = cli_terms(job->input.report, slg_data_cols(job->input.data));
    json_t *json = cli_json_input(&job->input);
    cli_json_set(json, "classes", cli_json_list(cli_names_array(cli_classes(fit))));
    cli_json_set(json, "terms", cli_json_list(cli_names_array(terms)));
    cli_json_copy(json, fit, CLI_ROWS, "coef");
    cli_json_copy(json, fit, CLI_LIST, "intercept");
    cli_json_copy(json, fit, CLI_SCALAR, "kind threshold C l1_ratio objective");
    cli_json_copy(json, fit, CLI_BOOLEAN, "converged");
    cli_json_copy(json, fit, CLI_SCALAR,
                  "status solver iterations passes hessian_products seconds rows");
    if (cli_numbers(fit, "diverging"))
        cli_json_set(json, "diverging",
                     cli_json_list(cli_names_array(cli_diverging_terms(job, fit, false))));
    cli_json_copy(json, fit, CLI_LIST, "Cs l1_ratios warnings");
    cli_json_copy(json, fit, CLI_ROWS, "cv_mean cv_std_error cv_scores");
    cli_json_set(json, "train", cli_json_score(json_object(), train));
    cli_json_set(json, "test", test ? cli_json_score(json_object(), test) : json_null());
    if (job->test.table)
        cli_json_set(json, "test_notes", cli_json_list(cli_entry(job->test.report, "notes")));
    cli_json_print(json);
}

/* ---- The commands ---- */

static int finish(cli_job *job)
{
    const slg_report *fit = slg_model_report(job->model);
    const char *output = cli_given(job->args, "output"), *solver = slg_report_text(fit, "solver");
    cli_write_trace(job, 1, (const slg_model *[]){job->model}, &solver);
    if (output && cli_is_leader()) {
        cli_check(slg_design_attach(job->input.design, job->model, &cli_error));
        cli_save_model(job->model, output);
    }
    if (cli_has_stdout(job)) {
        slg_report *train = cli_judge(job, job->input.data),
                   *test = cli_judge(job, cli_test_data(job));
        (cli_on(job->args, "json") ? print_json : print_report)(job, train, test);
        slg_report_free(train);
        slg_report_free(test);
    }
    return cli_outcome(job, slg_model_report(job->model), false);
}

int cli_fit(cli_job *job)
{
    cli_run_fit(job);
    return finish(job);
}

int cli_cv(cli_job *job)
{
    cli_run_cv(job);
    return finish(job);
}
