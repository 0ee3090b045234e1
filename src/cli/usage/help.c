#include "usage/help.h"

#include "output/text.h"

#include <string.h>

enum { HELP_COLUMN = 26 };

static void print_entry(const char *name, const char *help)
{
    const int width = printf("  %s", name);
    if (width + 2 > HELP_COLUMN) printf("\n%*s", HELP_COLUMN, "");
    else printf("%*s", HELP_COLUMN - width, "");
    cli_print_wrapped(help, HELP_COLUMN, HELP_COLUMN);
}

static void print_subcommands(const cli_command *parent)
{
    printf("\n%s:\n", parent ? "Kinds" : "Commands");
    for (const cli_command *command = cli_commands; command->name; command++) {
        const char *name = cli_subcommand_name(parent, command);
        if (name) print_entry(cli_text("%s %s", name, command->operands), command->summary);
    }
}

static void print_flags(const cli_command *command)
{
    const char *heading = "";
    for (const cli_flag *flag = cli_flags(command); flag->info; flag++) {
        if (strcmp(heading, cli_flag_heading(flag)) != 0) {
            heading = cli_flag_heading(flag);
            printf("\n%s:\n", heading);
        }
        print_entry(cli_flag_synopsis(flag), cli_flag_help(flag, command));
    }
}

static void print_overview(void)
{
    printf("softlogit: " CLI_TAGLINE "\n\nUsage: softlogit COMMAND ... [OPTIONS]\n");
    print_subcommands(NULL);
    printf("\nExamples:\n"
           "  softlogit fit data.csv --target outcome -o model.json\n"
           "  softlogit predict model.json new.csv --proba\n"
           "  softlogit fit --help\n\n");
    cli_print_wrapped("Exit status: " CLI_EXIT_STATUSES, 0, 0);
}

void cli_print_help(const cli_command *command)
{
    if (!command) {
        print_overview();
        return;
    }
    printf("Usage: softlogit %s%s%s [OPTIONS]\n\n", command->name, *command->operands ? " " : "",
           command->operands);
    cli_print_wrapped(cli_text("%s. %s", command->summary, command->details), 0, 0);
    printf("\nExamples:\n");
    for (const char **example = cli_split(command->examples, '\n', NULL); *example; example++)
        printf("  softlogit %s %s\n", command->name, *example);
    if (command->run) print_flags(command);
    else print_subcommands(command);
}
