#include "commands/conflicts.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static void check_held_out_flags(const cli_args *args)
{
    const bool has_file = cli_given(args, "test");
    const double size = cli_positive(args, "test_size", INFINITY);
    if (size > 1 && size != floor(size))
        cli_fail(CLI_USAGE, "--test-size is %g; it must be a share below 1, or a number of rows",
                 size);
    if (has_file && !isnan(size)) cli_fail(CLI_USAGE, "give --test or --test-size, not both");
    if (has_file && cli_given(args, "labels") && !cli_given(args, "test_labels"))
        cli_fail(CLI_USAGE,
                 "--labels has the training targets; give those of --test with --test-labels");
    if (cli_on(args, "stratify") && isnan(size) && !cli_has_word(args->command->takes, "cv"))
        cli_fail(CLI_USAGE, "--stratify needs --test-size");
    if (!has_file && cli_given(args, "test_labels"))
        cli_fail(CLI_USAGE, "--test-labels needs --test");
}

static void check_sgd_flags(const cli_args *args)
{
    const char *solver = cli_given(args, "solver"), *takes = args->command->takes;
    if (cli_has_word(takes, "race") || (solver && strcasecmp(solver, "sgd") == 0)) return;
    for (const cli_setting *given = args->settings; given->flag; given++) {
        const slg_option_info *option = given->flag->info;
        const bool deals_folds = cli_has_word(takes, "cv") && strcmp(option->name, "shuffle") == 0;
        if (strcmp(option->group, "sgd") == 0 && !deals_folds)
            cli_fail(CLI_USAGE, "%s needs --solver sgd", given->flag->spelling);
    }
}

void cli_check_flags(const cli_job *job)
{
    const cli_args *args = job->args;
    check_held_out_flags(args);
    check_sgd_flags(args);
    if (job->ranks && cli_given(args, "test_size"))
        cli_fail(CLI_USAGE, "--test-size does not work across ranks; give a file to --test");
    if (cli_given(args, "fold") && (cli_given(args, "folds") || cli_given(args, "fold_ids")))
        cli_fail(CLI_USAGE, "--fold takes the place of --folds and --fold-ids; give only one");
    (void)cli_positive(args, "top", CLI_MAX_LISTED_TERMS);
}

void cli_check_classes(const cli_args *args, const slg_report *report)
{
    const int64_t K = cli_length(cli_entry(report, "classes"));
    if (K > 2 && cli_given(args, "threshold"))
        cli_fail(CLI_USAGE, "--threshold needs two classes, and there are %lld", (long long)K);
}
