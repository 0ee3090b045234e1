#include "commands/job.h"

#include "commands/conflicts.h"
#include "commands/outputs.h"
#include "commands/per_term.h"
#include "output/progress.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* ---- From flags to settings ---- */

static void set_option(slg_options *options, const cli_flag *flag, const char *value)
{
    if (value && flag->owner == CLI_ENGINE && !cli_names_terms(flag, value))
        cli_check(slg_options_set(options, flag->info->name, value, &cli_error));
}

slg_options *cli_new_options(const cli_args *args, const char *only)
{
    slg_options *options = NULL;
    cli_check(slg_options_create(&options, &cli_error));
    for (const cli_flag *flag = cli_flags(args->command); flag->info; flag++) {
        if (only && !cli_has_word(only, flag->info->group) && !cli_has_word(only, flag->info->name))
            continue;
        set_option(options, flag, cli_command_default(args->command, flag));
        set_option(options, flag, cli_given(args, flag->info->name));
    }
    return options;
}

/* For an option that the library has accepted. */
static double number_or(const cli_args *args, const char *name, double otherwise)
{
    const char *text = cli_given(args, name);
    return text ? strtod(text, NULL) : otherwise;
}

static bool is_unpenalised(const cli_args *args)
{
    const char *penalty = cli_given(args, "penalty");
    return (penalty && strcasecmp(penalty, "none") == 0) || isinf(number_or(args, "C", 1)) ||
           number_or(args, "alpha", 1) == 0;
}

static int on_reading(void *unused, int64_t bytes, int64_t total)
{
    (void)unused;
    if (total > 0) cli_progress_detail("%.0f of %.0f MB", (double)bytes / 1e6, (double)total / 1e6);
    else cli_progress_detail("%.0f MB", (double)bytes / 1e6);
    return cli_interrupted();
}

static void set_reader(slg_reader *reader, const cli_flag *flag, const char *value)
{
    if (value && flag->owner == CLI_READER)
        cli_check(slg_reader_set(reader, flag->info->name, value, &cli_error));
}

/* `labels` is the file of targets, or NULL. */
static cli_input new_input(const cli_job *job, const char *labels)
{
    const cli_args *args = job->args;
    slg_reader *reader = NULL;
    cli_check(slg_reader_create(&reader, &cli_error));
    /* Without a penalty, an indicator for every level would be collinear with the intercept. */
    if (is_unpenalised(args)) cli_check(slg_reader_set(reader, "coding", "treatment", &cli_error));
    for (const cli_flag *flag = cli_flags(args->command); flag->info; flag++)
        set_reader(reader, flag, cli_command_default(args->command, flag));
    for (const cli_setting *given = args->settings; given->flag; given++)
        if (strcmp(given->flag->info->name, "labels") != 0)
            set_reader(reader, given->flag, given->value);
    if (labels) cli_check(slg_reader_set(reader, "labels", labels, &cli_error));

    slg_reader_set_threads(reader, (int)number_or(args, "threads", 0));
    slg_reader_set_progress(reader, on_reading, NULL);
    const cli_ranks *ranks = job->ranks;
    if (ranks) slg_reader_set_ranks(reader, ranks->sum, ranks->context, ranks->rank, ranks->size);
    return (cli_input){.reader = reader, .labels = labels};
}

void cli_job_start(cli_job *job, const cli_args *args, const cli_ranks *ranks)
{
    *job = (cli_job){.args = args, .ranks = ranks, .options = cli_new_options(args, NULL)};
    if (strstr(args->command->operands, "DATA"))
        job->input = new_input(job, cli_given(args, "labels"));
    if (cli_given(args, "test")) job->test = new_input(job, cli_given(args, "test_labels"));
    cli_check_flags(job);
    if (ranks) cli_check(ranks->attach(ranks->context, job->options, &cli_error));
    if (cli_is_leader()) cli_check_outputs(args);

    const int threads = (int)number_or(args, "threads", 0);
    if (threads > 0) omp_set_num_threads(threads); /* for the calls that take no options */
}

static void close_input(cli_input *input)
{
    slg_design_free(input->design);
    slg_table_free(input->table);
    slg_reader_free(input->reader);
}

void cli_job_end(cli_job *job)
{
    close_input(&job->test);
    close_input(&job->input);
    slg_model_free(job->model);
    slg_model_free(job->start);
    slg_report_free(job->moments);
    slg_options_free(job->options);
}

/* ---- Reading ---- */

void cli_load_model(cli_job *job)
{
    cli_check(slg_model_load(job->args->operands[0], &job->model, &cli_error));
    const double threshold = number_or(job->args, "threshold", NAN);
    if (isnan(threshold)) return;
    cli_check_classes(job->args, slg_model_report(job->model));
    cli_check(
        slg_model_set(job->model, "threshold", slg_vector(&threshold, SLG_F64, 1), &cli_error));
}

/* Draws the rows of --test-size, if it is given. */
static void split_rows(const cli_args *args, const slg_table *table, slg_array *train,
                       slg_array *test)
{
    const double size = number_or(args, "test_size", 0);
    if (size == 0) return;
    const int64_t rows = slg_table_rows(table);
    const double wanted = size < 1 ? ceil(size * (double)rows) : size;
    if (wanted >= (double)rows)
        cli_fail(CLI_USAGE, "--test-size %g leaves none of the %s to train on", size,
                 cli_counted((double)rows, "row"));

    const int64_t test_rows = (int64_t)wanted;
    const slg_array strata =
        cli_on(args, "stratify") ? slg_table_field(table, SLG_LABELS) : (slg_array){0};
    const uint32_t seed = (uint32_t)number_or(args, "random_state", 0);
    int64_t *order = cli_alloc(rows, sizeof *order);
    cli_check(slg_split(rows, test_rows, seed, strata, order, &cli_error));
    *test = slg_vector(order, SLG_I64, test_rows);
    *train = slg_vector(order + test_rows, SLG_I64, rows - test_rows);
}

void cli_sum_over_ranks(const cli_job *job, double *values, size_t count)
{
    if (job->ranks && job->ranks->sum(job->ranks->context, values, count) != 0)
        cli_fail(CLI_FAILED, "the sum over ranks failed");
}

static void read_input(const cli_job *job, cli_input *input, const char *path,
                       const slg_report *like)
{
    input->name = strcmp(path, "-") == 0 ? "standard input" : cli_printable(path);
    (void)cli_progress_begin(cli_text("Reading %s", input->name));
    cli_check(slg_table_read(path, input->reader, like, &input->table, &cli_error));

    slg_array train = {0};
    split_rows(job->args, input->table, &train, &input->test_rows);
    cli_check(slg_table_encode(input->table, train, input->test_rows, &input->design, &cli_error));
    input->report = slg_design_report(input->design);
    input->data = slg_design_data(input->design);
    input->rows = (double)slg_table_rows(input->table);
    cli_sum_over_ranks(job, &input->rows, 1);
}

/* --reference names the baseline of the target, or of a column that has one. */
static void apply_reference(const cli_job *job)
{
    const cli_args *args = job->args;
    const double reference = slg_report_number(job->input.report, "reference_class");
    if (cli_has_word(args->command->takes, "summary")) {
        if (!isnan(reference))
            cli_check(
                slg_options_set_number(job->options, "reference_class", reference, &cli_error));
    } else if (!isnan(reference)) {
        cli_notice(
            "only summary has a reference class; to choose the positive one, use --positive");
    } else if (!is_unpenalised(args) && !cli_given(args, "coding")) {
        cli_notice("--reference has no effect: under a penalty every level has a term, unless you "
                   "give --coding treatment");
    }
}

void cli_read_data(cli_job *job)
{
    const cli_args *args = job->args;
    read_input(job, &job->input, args->operands[args->operand_count - 1],
               job->model ? slg_model_report(job->model) : NULL);
    if (job->test.reader) read_input(job, &job->test, cli_given(args, "test"), job->input.report);
    cli_set_per_term(job, job->options);
    cli_check_classes(args, job->input.report);
    if (cli_given(args, "reference")) apply_reference(job);
}

const slg_data *cli_test_data(const cli_job *job)
{
    return job->test.data ? job->test.data : slg_design_test_data(job->input.design);
}

/* ---- Output ---- */

static int on_iteration(void *unused, const slg_progress *progress)
{
    (void)unused;
    cli_progress_detail("%s, iteration %lld, objective %.8g", progress->solver,
                        (long long)progress->iteration, progress->objective);
    return 0;
}

void cli_show_fitting(cli_job *job, const char *stage)
{
    if (cli_progress_begin(stage)) slg_options_set_progress(job->options, on_iteration, NULL);
}

bool cli_has_stdout(const cli_job *job)
{
    const char *output = cli_given(job->args, "output"), *trace = cli_given(job->args, "trace");
    return !(output && strcmp(output, "-") == 0) && !(trace && strcmp(trace, "-") == 0);
}
