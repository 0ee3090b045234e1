/* softlogit score. */
#include "commands/report.h"
#include "commands/run.h"

enum { MAX_MATRIX_CLASSES = 30 }; /* beyond, no screen holds the confusion matrix */

static void print_classes(const slg_report *score, cli_names classes)
{
    cli_table table = {.columns = 4, .text_columns = 1};
    cli_headings(&table, "class|precision|recall|support");
    for (int64_t k = 0; k < classes.count; k++) {
        cli_cell(&table, classes.items[k]);
        cli_number_cell(&table, "%.4f", cli_numbers(score, "precision")[k]);
        cli_number_cell(&table, "%.4f", cli_numbers(score, "recall")[k]);
        cli_number_cell(&table, "%.10g", cli_numbers(score, "support")[k]);
    }
    printf("\nBy class");
    if (classes.count == 2) printf(" (the positive one is %s)", cli_printable(classes.items[1]));
    (void)putchar('\n');
    cli_print_table(&table);
}

static void print_confusion(slg_array confusion, cli_names classes)
{
    if (classes.count > MAX_MATRIX_CLASSES) {
        printf("\nWith so many classes, only --json gives the confusion matrix.\n");
        return;
    }
    cli_table table = {.columns = 1 + (int)classes.count, .text_columns = 1};
    cli_cell(&table, "");
    for (int64_t k = 0; k < classes.count; k++) cli_cell(&table, classes.items[k]);
    for (int64_t i = 0; i < classes.count; i++) {
        cli_cell(&table, classes.items[i]);
        for (int64_t k = 0; k < classes.count; k++)
            cli_number_cell(&table, "%.10g", slg_at(confusion, i, k));
    }
    printf("\nConfusion matrix (true class down, predicted class across)\n");
    cli_print_table(&table);
}

int cli_score(cli_job *job)
{
    cli_load_model(job);
    cli_read_data(job);
    slg_report *score = cli_judge(job, job->input.data);
    const cli_names classes = cli_classes(slg_model_report(job->model));
    if (cli_on(job->args, "json")) {
        json_t *json = cli_json_input(&job->input);
        cli_json_set(json, "classes", cli_json_list(cli_names_array(classes)));
        cli_json_print(cli_json_score(json, score));
    } else {
        cli_print_input(&job->input);
        cli_print_scores(1, (const char *[]){""}, (const slg_report *[]){score});
        print_classes(score, classes);
        print_confusion(cli_entry(score, "confusion"), classes);
    }
    slg_report_free(score);
    return CLI_DONE;
}
