/* softlogit path. */
#include "commands/fit.h"
#include "commands/report.h"
#include "commands/run.h"
#include "output/csv.h"

enum { SHOWN_ENTRANTS = 3 };

slg_report *cli_run_path(cli_job *job)
{
    slg_report *path = NULL;
    cli_read_data(job);
    cli_show_fitting(job, "Following the path");
    cli_check(slg_path(job->input.data, job->options, &path, &cli_error));
    return path;
}

int cli_path_outcome(const slg_report *path)
{
    const int64_t points = cli_length(cli_entry(path, "Cs"));
    const double *converged = cli_numbers(path, "converged");
    long long failures = 0;
    double first = 0;
    for (int64_t i = points - 1; i >= 0; i--)
        if (!converged[i]) failures++, first = cli_numbers(path, "Cs")[i];
    if (failures == 0) return CLI_DONE;
    cli_notice("%lld of the %lld fits did not converge, the first at C = %g", failures,
               (long long)points, first);
    return CLI_NOT_CONVERGED;
}

/* The q x n coefficients at point i of the path. */
static slg_array coef_at(const cli_job *job, const slg_report *path, int64_t i)
{
    const int64_t q = cli_entry(path, "intercept").cols, n = slg_data_cols(job->input.data);
    return slg_row_major(cli_numbers(path, "coef") + i * q * n, SLG_F64, q, n);
}

/* The terms that are non-zero at this point and were at none before it. */
static const char *entrants(const cli_job *job, slg_array coef, bool *entered)
{
    const char *names[SHOWN_ENTRANTS];
    int64_t count = 0;
    for (int64_t k = 0; k < coef.rows; k++)
        for (int64_t j = 0; j < coef.cols; j++) {
            if (entered[j] || slg_at(coef, k, j) == 0) continue;
            entered[j] = true;
            if (count < SHOWN_ENTRANTS) names[count] = cli_term(job->input.report, j);
            count++;
        }
    return cli_join(names, count, SHOWN_ENTRANTS);
}

static void print_report(const cli_job *job, const slg_report *path)
{
    bool *entered = cli_alloc(slg_data_cols(job->input.data), sizeof *entered);
    cli_table table = {.columns = 5, .ends_in_text = true};
    cli_headings(&table, "C|non-zero|objective|iterations|terms that enter");
    for (int64_t i = 0; i < cli_length(cli_entry(path, "Cs")); i++) {
        cli_number_cell(&table, "%.4g", cli_numbers(path, "Cs")[i]);
        cli_number_cell(&table, "%.0f", cli_numbers(path, "nonzeros")[i]);
        cli_number_cell(&table, "%.6f", cli_numbers(path, "objective")[i]);
        cli_number_cell(&table, cli_numbers(path, "converged")[i] ? "%.0f" : "not converged: %.0f",
                        cli_numbers(path, "iterations")[i]);
        cli_cell(&table, entrants(job, coef_at(job, path, i), entered));
    }
    cli_print_input(&job->input);
    (void)putchar('\n');
    cli_print_table(&table);
}

static void print_json(const cli_job *job, const slg_report *path)
{
    const cli_names terms = cli_terms(job->input.report, slg_data_cols(job->input.data));
    json_t *json = cli_json_input(&job->input), *coef = json_array(), *converged = json_array();
    for (int64_t i = 0; i < cli_length(cli_entry(path, "Cs")); i++) {
        cli_json_append(coef, cli_json_rows(coef_at(job, path, i)));
        cli_json_append(converged, json_boolean(cli_numbers(path, "converged")[i] != 0));
    }
    cli_json_set(json, "classes", cli_json_list(cli_names_array(cli_classes(path))));
    cli_json_set(json, "terms", cli_json_list(cli_names_array(terms)));
    cli_json_copy(json, path, CLI_LIST, "Cs nonzeros objective iterations");
    cli_json_set(json, "converged", converged);
    cli_json_set(json, "coef", coef);
    cli_json_copy(json, path, CLI_ROWS, "intercept");
    cli_json_print(json);
}

static void write_csv(const cli_job *job, const slg_report *path, const char *file)
{
    const cli_names terms = cli_terms(job->input.report, slg_data_cols(job->input.data));
    const cli_names rows = cli_coefficient_rows(path, cli_given(job->args, "multi_class"));
    cli_csv csv = {cli_create(file), false};
    cli_csv_text(&csv, "C");
    cli_csv_text(&csv, "class");
    cli_csv_text(&csv, CLI_INTERCEPT);
    for (int64_t j = 0; j < terms.count; j++) cli_csv_text(&csv, terms.items[j]);
    cli_csv_end_row(&csv);
    for (int64_t i = 0; i < cli_length(cli_entry(path, "Cs")); i++) {
        const slg_array coef = coef_at(job, path, i);
        for (int64_t k = 0; k < coef.rows; k++) {
            cli_csv_text(&csv, cli_exact(cli_numbers(path, "Cs")[i]));
            cli_csv_text(&csv, rows.items[k]);
            cli_csv_number(&csv, slg_at(cli_entry(path, "intercept"), i, k));
            for (int64_t j = 0; j < coef.cols; j++) cli_csv_number(&csv, slg_at(coef, k, j));
            cli_csv_end_row(&csv);
            cli_stop_if_interrupted();
        }
    }
    cli_commit();
}

int cli_path(cli_job *job)
{
    slg_report *path = cli_run_path(job);
    const char *output = cli_given(job->args, "output");
    if (output) write_csv(job, path, output);
    if (cli_has_stdout(job) && cli_on(job->args, "json")) print_json(job, path);
    else if (cli_has_stdout(job)) print_report(job, path);
    const int status = cli_path_outcome(path);
    slg_report_free(path);
    return status;
}
