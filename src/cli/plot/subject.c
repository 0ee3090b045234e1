#include "plot/subject.h"

#include "commands/fit.h"
#include "commands/report.h"

/* A flag that could only be ignored is more likely a mistake. */
static void refuse_fitting_flags(const cli_args *args)
{
    for (const cli_setting *given = args->settings; given->flag; given++)
        if (cli_has_word("features model solver sgd held_out", given->flag->info->group) &&
            !cli_has_word("threshold threads", given->flag->info->name))
            cli_fail(CLI_USAGE,
                     "%s is for fitting, and %s is already fitted; leave out one of them",
                     given->flag->spelling, args->operands[0]);
}

/* A field of the input's held-out rows if it has any, else of all. */
static slg_array field_of(const cli_input *input, slg_field field)
{
    const slg_array all = slg_table_field(input->table, field), rows = input->test_rows;
    if (!all.ptr || !rows.ptr) return all;
    double *values = cli_alloc(rows.rows, sizeof *values);
    for (int64_t i = 0; i < rows.rows; i++) values[i] = slg_at(all, (int64_t)slg_at(rows, i, 0), 0);
    return slg_vector(values, SLG_F64, rows.rows);
}

static const int64_t *classes_of_rows(const cli_input *input, cli_names classes)
{
    const slg_array labels = field_of(input, SLG_LABELS);
    if (!labels.ptr) cli_fail(CLI_USAGE, "this plot needs a class for each row, not a proportion");
    const slg_array met = slg_table_field(input->table, SLG_CLASSES);
    const cli_names names = cli_names_of(met);
    int64_t *in_model = cli_alloc(names.count, sizeof *in_model);
    for (int64_t k = 0; k < names.count; k++) in_model[k] = cli_find_name(classes, names.items[k]);

    int64_t *class_of = cli_alloc(labels.rows, sizeof *class_of);
    for (int64_t i = 0; i < labels.rows; i++) {
        const double label = slg_at(labels, i, 0);
        const int64_t k = cli_class_index(met, label);
        class_of[i] = k < 0 ? -1 : in_model[k];
        if (class_of[i] < 0)
            cli_fail(CLI_FAILED, "%s has the class '%s', which the model does not know",
                     input->name, k < 0 ? cli_exact(label) : cli_printable(names.items[k]));
    }
    return class_of;
}

cli_subject cli_prepare_subject(cli_job *job, int64_t max_classes)
{
    const bool has_model = job->args->operand_count == 2;
    if (has_model) {
        refuse_fitting_flags(job->args);
        cli_load_model(job);
        cli_read_data(job);
    } else {
        cli_run_fit(job);
    }
    cli_notice_input(&job->input);
    if (job->test.table) cli_notice_input(&job->test);

    const slg_report *model = slg_model_report(job->model);
    const cli_input *input = job->test.table ? &job->test : &job->input;
    const slg_data *data = cli_test_data(job) ? cli_test_data(job) : job->input.data;
    cli_subject subject = {.classes = cli_classes(model),
                           .data = data,
                           .rows = slg_data_rows(data),
                           .weights = field_of(input, SLG_WEIGHTS)};
    if (subject.classes.count > max_classes)
        cli_fail(CLI_FAILED,
                 "this plot shows at most %lld classes, and there are %lld; choose one "
                 "with --positive",
                 (long long)max_classes, (long long)subject.classes.count);
    subject.class_of = classes_of_rows(input, subject.classes);
    subject.status = has_model ? CLI_DONE : cli_outcome(job, model, false);
    return subject;
}

const char *cli_legend_name(const cli_job *job, const cli_subject *subject, int64_t k)
{
    const char *target = slg_report_text(job->input.report, "target"),
               *name = subject->classes.items[k];
    const bool numbers = cli_entry(slg_model_report(job->model), "classes").type != SLG_TEXT;
    return numbers && target ? cli_text("%s = %s", target, name) : name;
}

const double *cli_outputs(const cli_job *job, const slg_model *model, const slg_data *data,
                          slg_output output, int64_t width)
{
    double *values = cli_alloc(slg_data_rows(data), width * sizeof *values);
    cli_check(slg_predict_data(model, data, job->options, output, values, &cli_error));
    return values;
}
