#include "commands/report.h"

#include "output/csv.h"
#include "output/progress.h"

#include <math.h>
#include <string.h>

/* ---- What was read ---- */

void cli_print_field(const char *label, const char *text)
{
    const int column = printf("%-11s", label);
    cli_print_wrapped(text, column, column);
}

void cli_print_input(const cli_input *input)
{
    cli_progress_end();
    const char *target = slg_report_text(input->report, "target");
    printf("%s: %s, %s", input->name, cli_counted(input->rows, "row"),
           cli_counted((double)slg_data_cols(input->data), "term"));
    if (target) printf("; the target is %s", cli_printable(target));
    if (target && input->labels) printf(" of %s", cli_printable(input->labels));
    puts(slg_report_number(input->report, "target_assumed") == 1 ? " (the last column)" : "");

    const char *format = slg_report_text(input->report, "format");
    if (format) cli_print_field("Read as", format);
    const cli_names notes = cli_names_of(cli_entry(input->report, "notes"));
    for (int64_t i = 0; i < notes.count; i++) cli_print_field("Note", notes.items[i]);
}

json_t *cli_json_input(const cli_input *input)
{
    json_t *json = json_object();
    cli_json_copy(json, input->report, CLI_SCALAR, "format rows_read target");
    cli_json_copy(json, input->report, CLI_LIST, "left_out missing_columns missing_cells");
    cli_json_set(json, "notes", cli_json_list(cli_entry(input->report, "notes")));
    return json;
}

void cli_notice_all(const slg_report *report, const char *entry)
{
    const cli_names sentences = cli_names_of(cli_entry(report, entry));
    for (int64_t i = 0; i < sentences.count; i++)
        cli_notice("%s", cli_printable(sentences.items[i]));
}

void cli_notice_input(const cli_input *input)
{
    if (slg_report_number(input->report, "target_assumed") == 1)
        cli_notice("the target is %s (the last column)",
                   cli_printable(slg_report_text(input->report, "target")));
    cli_notice_all(input->report, "notes");
}

const char *cli_penalty_phrase(double C, double l1_ratio)
{
    if (isinf(C)) return "none";
    if (l1_ratio == 0 || l1_ratio == 1) return cli_text("%s, C = %g", l1_ratio ? "L1" : "L2", C);
    return cli_text("elastic net, l1_ratio = %g, C = %g", l1_ratio, C);
}

/* ---- Quality ---- */

slg_report *cli_judge(const cli_job *job, const slg_data *data)
{
    slg_report *score = NULL;
    (void)cli_progress_begin("Scoring");
    if (data) cli_check(slg_score(job->model, data, job->options, &score, &cli_error));
    cli_progress_end();
    return score;
}

json_t *cli_json_score(json_t *json, const slg_report *score)
{
    cli_json_copy(json, score, CLI_SCALAR, "rows accuracy baseline log_loss roc_auc");
    cli_json_copy(json, score, CLI_LIST, "precision recall support");
    cli_json_copy(json, score, CLI_ROWS, "confusion");
    return json;
}

void cli_print_scores(int count, const char *const *names, const slg_report *const *scores)
{
    static const char *const figures[] = {"accuracy", "baseline", "log_loss", "roc_auc"};
    cli_table table = {.columns = 6, .text_columns = 1};
    cli_headings(&table, "|rows|accuracy|baseline|log loss|ROC AUC");
    for (int i = 0; i < count; i++) {
        if (!scores[i]) continue;
        cli_cell(&table, names[i]);
        cli_number_cell(&table, "%.0f", slg_report_number(scores[i], "rows"));
        for (size_t f = 0; f < CLI_COUNT(figures); f++)
            cli_number_cell(&table, "%.4f", slg_report_number(scores[i], figures[f]));
    }
    printf("\nQuality (the baseline always predicts the commonest class)\n");
    cli_print_table(&table);
}

/* ---- How a fit ended ---- */

cli_names cli_diverging_terms(const cli_job *job, const slg_report *fit, bool intercept_first)
{
    const slg_array marks = cli_entry(fit, "diverging");
    const int64_t n = slg_data_cols(job->input.data);
    const int64_t shift = intercept_first ? marks.cols - n : 0;
    cli_names names = {cli_alloc(marks.cols + 1, sizeof *names.items), 0};
    for (int64_t column = 0; column < marks.cols; column++) {
        bool diverges = false;
        for (int64_t k = 0; k < marks.rows; k++) diverges |= slg_at(marks, k, column) == 1;
        const int64_t j = column - shift;
        if (diverges)
            names.items[names.count++] =
                j < 0 || j == n ? CLI_INTERCEPT : cli_term(job->input.report, j);
    }
    return names;
}

static void explain_separation(const cli_job *job, const slg_report *fit, bool intercept_first)
{
    const cli_names terms = cli_diverging_terms(job, fit, intercept_first);
    const bool binary = cli_length(cli_entry(fit, "classes")) == 2;
    cli_notice("separation: the classes can be told apart without error on some rows, so no finite "
               "estimate exists%s%s. Use a penalty, such as --C 1%s.",
               terms.count ? " for " : "", cli_join(terms.items, terms.count, 10),
               binary ? ", or Firth's bias reduction: softlogit summary --firth" : "");
}

int cli_outcome(const cli_job *job, const slg_report *fit, bool intercept_first)
{
    const char *status = slg_report_text(fit, "status");
    if (!status || strcmp(status, "converged") == 0) return CLI_DONE;
    if (strcmp(status, "separation") == 0) {
        explain_separation(job, fit, intercept_first);
        return CLI_NOT_CONVERGED;
    }
    const char *advice = "Try a larger --tol, a smaller --C or another --solver";
    if (strcmp(status, "iteration limit") == 0)
        advice = "Raise --max-iter, or try another --solver";
    if (strcmp(status, "diverged") == 0) advice = "Lower --learning-rate, or leave it out";
    cli_notice("the fit did not converge (%s, after %s). %s.", status,
               cli_counted(slg_report_number(fit, "iterations"), "iteration"), advice);
    return CLI_NOT_CONVERGED;
}

void cli_write_trace(const cli_job *job, int count, const slg_model *const *models,
                     const char *const *solvers)
{
    const char *path = cli_given(job->args, "trace");
    if (!path || !cli_is_leader()) return;
    cli_csv csv = {cli_create(path), false};
    (void)fputs("iteration,seconds,passes,hessian_products,objective,gradient_norm,solver\n",
                csv.file);
    for (int m = 0; m < count; m++) {
        const slg_array history = cli_entry(slg_model_report(models[m]), "history");
        for (int64_t i = 0; i < history.rows; i++) {
            for (int64_t j = 0; j < history.cols; j++) cli_csv_number(&csv, slg_at(history, i, j));
            cli_csv_text(&csv, solvers[m]);
            cli_csv_end_row(&csv);
        }
    }
    cli_commit();
}
