/* The bash completion script. Where it offers nothing, bash completes file names. */
#include "usage/help.h"

#include "output/text.h"

/* A `case` branch that offers the commands one level below `parent`. */
static void offer_subcommands(const char *pattern, const cli_command *parent)
{
    printf("    %s) words='", pattern);
    for (const cli_command *command = cli_commands; command->name; command++)
        if (cli_subcommand_name(parent, command))
            printf("%s ", cli_subcommand_name(parent, command));
    printf("' ;;\n");
}

static void offer_flags(const cli_command *command)
{
    printf("    *:'%s '*:-*) words='", command->name);
    for (const cli_flag *flag = cli_flags(command); flag->info; flag++)
        printf("%s ", cli_usual_spelling(flag));
    printf("--help' ;;\n");
}

static void offer_choices(const cli_flag *flag)
{
    printf("    *' %s :'*) words='", flag->spelling);
    for (const char **choice = cli_split(flag->info->choices, '|', NULL); *choice; choice++)
        printf("%s ", *choice);
    printf("' ;;\n");
}

void cli_print_completion(void)
{
    printf("# bash completion for softlogit, written by: softlogit help completion\n"
           "_softlogit() {\n"
           "    local current=${COMP_WORDS[COMP_CWORD]} words=\n"
           "    case \"$COMP_CWORD:${COMP_WORDS[*]:1:COMP_CWORD-1} :$current\" in\n");
    offer_subcommands("1:* | '2:help :'*", NULL);
    for (const cli_command *command = cli_commands; command->name; command++)
        if (!command->run) offer_subcommands(cli_text("'2:%s :'*", command->name), command);
    for (const cli_flag *flag = cli_flags(NULL); flag->info; flag++)
        if (flag->info->choices) offer_choices(flag);
    for (const cli_command *command = cli_commands; command->name; command++)
        if (command->run) offer_flags(command);
    printf("    esac\n"
           "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
           "}\n"
           "complete -o default -F _softlogit softlogit\n");
}
