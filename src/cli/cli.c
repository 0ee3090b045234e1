#include "cli.h"

#include "commands/job.h"
#include "usage/help.h"

static int run(const cli_args *args, const cli_ranks *ranks)
{
    const cli_command *command = args->command;
    if (ranks && !cli_has_word("fit info help", command->name))
        cli_fail(CLI_USAGE, "only fit runs across ranks; use softlogit for %s", command->name);
    cli_job job;
    cli_job_start(&job, args, ranks);
    const int status = command->run(&job);
    cli_job_end(&job);
    return status;
}

int cli_main(int argc, char **argv, const cli_ranks *ranks)
{
    cli_process_start(!ranks || ranks->rank == 0);
    const cli_args args = cli_parse(argc, argv);
    int status = CLI_DONE;
    if (args.version) printf("softlogit %s\n", SLG_VERSION);
    else if (args.help) cli_print_help(args.command);
    else status = run(&args, ranks);
    cli_process_end();
    return status;
}
