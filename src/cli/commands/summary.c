/* softlogit summary. */
#include "commands/report.h"
#include "commands/run.h"

#include <math.h>
#include <stdlib.h>

/* slg_summary's report, with names for its rows and columns. */
typedef struct summary {
    const slg_report *report;
    cli_names classes; /* all but the reference */
    cli_names terms;   /* with the intercept, if there is one */
    const char *reference;
} summary;

static summary name_summary(const cli_job *job, const slg_report *report)
{
    summary s = {.report = report, .classes = cli_classes(report)};
    const int64_t reference = (int64_t)slg_report_number(report, "reference_class");
    s.reference = s.classes.items[reference];
    s.classes.count--;
    for (int64_t k = reference; k < s.classes.count; k++)
        s.classes.items[k] = s.classes.items[k + 1];

    s.terms.count = cli_entry(report, "estimate").cols;
    s.terms.items = cli_alloc(s.terms.count, sizeof *s.terms.items);
    const int64_t shift = s.terms.count - slg_data_cols(job->input.data);
    for (int64_t j = 0; j < s.terms.count; j++)
        s.terms.items[j] = j < shift ? CLI_INTERCEPT : cli_term(job->input.report, j - shift);
    return s;
}

/* Entry `name` for class k and term j. */
static double cell(const summary *s, const char *name, int64_t k, int64_t j)
{
    const slg_array entry = cli_entry(s->report, name);
    return entry.ptr ? slg_at(entry, k, j) : NAN;
}

/* ---- For people ---- */

static const char *remark(const summary *s, int64_t k, int64_t j)
{
    if (cell(s, "aliased", k, j) == 1) return "aliased";
    if (cell(s, "diverging", k, j) == 1) return "diverging";
    const double p = cell(s, "p", k, j);
    return p < 0.001 ? "***" : p < 0.01 ? "**" : p < 0.05 ? "*" : "";
}

static const char *p_value(double p)
{
    return isnan(p) ? "-" : p < 1e-300 ? "< 1e-300" : cli_text("%#.3g", p);
}

static void print_class(const summary *s, int64_t k, double confidence)
{
    cli_table table = {.columns = 9, .text_columns = 1, .ends_in_text = true};
    cli_headings(&table, cli_text("term|estimate|std. error|z|p|%g%%|%g%%|odds ratio|",
                                  50 * (1 - confidence), 50 * (1 + confidence)));
    for (int64_t j = 0; j < s->terms.count; j++) {
        cli_cell(&table, s->terms.items[j]);
        cli_number_cell(&table, "%#.6g", cell(s, "estimate", k, j));
        cli_number_cell(&table, "%#.6g", cell(s, "std_error", k, j));
        cli_number_cell(&table, "%.3f", cell(s, "z", k, j));
        cli_cell(&table, p_value(cell(s, "p", k, j)));
        cli_number_cell(&table, "%#.4g", cell(s, "low", k, j));
        cli_number_cell(&table, "%#.4g", cell(s, "high", k, j));
        cli_number_cell(&table, "%.4g", cell(s, "odds_ratio", k, j));
        cli_cell(&table, remark(s, k, j));
    }
    printf("\nLog-odds of %s against %s\n", cli_printable(s->classes.items[k]),
           cli_printable(s->reference));
    cli_print_table(&table);
}

static void print_fit(const slg_report *report)
{
    static const struct {
        const char *name, *label;
    } figures[] = {{"log_likelihood", "log-likelihood"},
                   {"penalized_log_likelihood", "penalised log-likelihood"},
                   {"deviance", "deviance"},
                   {"null_deviance", "null deviance"},
                   {"aic", "AIC"},
                   {"bic", "BIC"},
                   {"mcfadden_r2", "McFadden's R-squared"}};
    cli_table table = {.columns = 3, .text_columns = 1, .ends_in_text = true};
    for (size_t i = 0; i < CLI_COUNT(figures); i++) {
        const double value = slg_report_number(report, figures[i].name);
        if (isnan(value)) continue;
        cli_cell(&table, figures[i].label);
        cli_number_cell(&table, "%.4f", value);
        cli_cell(&table, "");
    }
    if (!isnan(slg_report_number(report, "lr_p"))) {
        cli_cell(&table, "likelihood-ratio test");
        cli_number_cell(&table, "%.4f", slg_report_number(report, "lr_statistic"));
        cli_cell(&table, cli_text("on %g df; p %s", slg_report_number(report, "lr_df"),
                                  p_value(slg_report_number(report, "lr_p"))));
    }
    printf("\nFit (%s; %s)\n", slg_report_text(report, "status"),
           cli_counted(slg_report_number(report, "iterations"), "iteration"));
    cli_print_table(&table);
}

static void print_report(const cli_job *job, const summary *s)
{
    const cli_args *args = job->args;
    const char *given_C = cli_given(args, "C");
    const double C = given_C ? strtod(given_C, NULL) : INFINITY;
    const char *method =
        cli_on(args, "firth") ? "Firth's bias-reduced likelihood" : "maximum likelihood";
    if (isfinite(C))
        method = cli_text("penalised likelihood (%s), so no tests", cli_penalty_phrase(C, 0));
    cli_print_input(&job->input);
    cli_print_field(
        "Method",
        cli_text("%s%s", method, cli_on(args, "sandwich") ? "; sandwich standard errors" : ""));
    for (int64_t k = 0; k < s->classes.count; k++)
        print_class(s, k, cli_positive(args, "confidence", 1));
    if (isinf(C)) printf("  (p below 0.05 *, 0.01 **, 0.001 ***)\n");
    print_fit(s->report);
}

/* ---- For programs ---- */

static json_t *json_row(const summary *s, int64_t k, int64_t j)
{
    static const char *const numbers[] = {"estimate", "std_error", "z",         "p",
                                          "low",      "high",      "odds_ratio"};
    json_t *row = json_object();
    cli_json_set(row, "class", json_string(s->classes.items[k]));
    cli_json_set(row, "term", json_string(s->terms.items[j]));
    for (size_t i = 0; i < CLI_COUNT(numbers); i++)
        cli_json_set(row, numbers[i], cli_json_number(cell(s, numbers[i], k, j)));
    cli_json_set(row, "aliased", json_boolean(cell(s, "aliased", k, j) == 1));
    cli_json_set(row, "diverging", json_boolean(cell(s, "diverging", k, j) == 1));
    return row;
}

static void print_json(const cli_job *job, const summary *s)
{
    json_t *json = cli_json_input(&job->input), *table = json_array();
    for (int64_t k = 0; k < s->classes.count; k++)
        for (int64_t j = 0; j < s->terms.count; j++) cli_json_append(table, json_row(s, k, j));
    cli_json_set(json, "classes", cli_json_list(cli_names_array(cli_classes(s->report))));
    cli_json_set(json, "reference_class", json_string(s->reference));
    cli_json_copy(json, s->report, CLI_BOOLEAN, "converged");
    cli_json_copy(json, s->report, CLI_SCALAR,
                  "status iterations rows log_likelihood penalized_log_likelihood deviance "
                  "null_deviance aic bic mcfadden_r2 lr_statistic lr_df lr_p");
    cli_json_set(json, "table", table);
    cli_json_copy(json, s->report, CLI_ROWS, "covariance");
    cli_json_print(json);
}

static void notice_aliased(const summary *s)
{
    cli_names aliased = {cli_alloc(s->terms.count, sizeof *aliased.items), 0};
    for (int64_t j = 0; j < s->terms.count; j++)
        if (cell(s, "aliased", 0, j) == 1) aliased.items[aliased.count++] = s->terms.items[j];
    if (aliased.count > 0)
        cli_notice("aliased, as collinear with earlier terms, and so not estimated: %s",
                   cli_join(aliased.items, aliased.count, 10));
}

int cli_summary(cli_job *job)
{
    slg_report *report = NULL;
    cli_read_data(job);
    cli_show_fitting(job, "Fitting");
    cli_check(slg_summary(job->input.data, job->options, &report, &cli_error));
    const summary s = name_summary(job, report);
    (cli_on(job->args, "json") ? print_json : print_report)(job, &s);
    notice_aliased(&s);
    const int status = cli_outcome(job, report, true);
    slg_report_free(report);
    return status;
}
