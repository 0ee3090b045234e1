/* The man page, and the page of options in the docs. */
#include "usage/help.h"

#include "output/text.h"

#include <string.h>

static const char *replaced(const char *text, char character, const char *replacement)
{
    const char **pieces = cli_split(text, character, NULL);
    text = *pieces;
    while (*++pieces) text = cli_text("%s%s%s", text, replacement, *pieces);
    return text;
}

/* Calls `heading` at each new one, and `entry` for each flag. */
static void for_each_flag(void (*heading)(const char *), void (*entry)(const cli_flag *))
{
    const char *current = "";
    for (const cli_flag *flag = cli_flags(NULL); flag->info; flag++) {
        if (strcmp(current, cli_flag_heading(flag)) != 0) {
            current = cli_flag_heading(flag);
            heading(flag->owner == CLI_OWN ? "Output and other flags of the command line"
                                           : current);
        }
        entry(flag);
    }
}

/* ---- roff ---- */

/* \& keeps a leading dot or apostrophe from starting a request. */
static const char *roff(const char *text)
{
    return cli_text("\\&%s", replaced(replaced(text, '\\', "\\e"), '-', "\\-"));
}

static void man_heading(const char *heading) { printf(".SS %s\n", heading); }

static void man_entry(const cli_flag *flag)
{
    if (!*cli_takers(flag, false)) return;
    printf(".TP\n.B %s\n%s\nFor %s.\n", roff(cli_flag_synopsis(flag)),
           roff(cli_flag_help(flag, NULL)), cli_takers(flag, false));
}

static void man_command(const cli_command *command)
{
    printf(".TP\n\\fB%s\\fR %s\n%s.\n%s\n.IP\n.EX\n", command->name, command->operands,
           roff(command->summary), roff(command->details));
    for (const char **example = cli_split(command->examples, '\n', NULL); *example; example++)
        printf("softlogit %s %s\n", command->name, roff(*example));
    printf(".EE\n");
}

void cli_print_man_page(void)
{
    printf(".TH SOFTLOGIT 1 \"\" \"softlogit " SLG_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
           ".SH NAME\nsoftlogit \\- " CLI_TAGLINE "\n"
           ".SH SYNOPSIS\n.B softlogit\n.IR COMMAND \" ... [\" OPTIONS ]\n"
           ".SH DESCRIPTION\nFits, judges, explains and draws logistic and softmax models of the "
           "data in a file.\nResults go to standard output; progress and notices go to standard "
           "error.\nColumns go by name, or by position from 1, and lists are comma\\-separated.\n"
           ".SH COMMANDS\n");
    for (const cli_command *command = cli_commands; command->name; command++) man_command(command);
    printf(".SH OPTIONS\n");
    for_each_flag(man_heading, man_entry);
    printf(".SH EXIT STATUS\n" CLI_EXIT_STATUSES "\n.SH SEE ALSO\n.BR gnuplot (1)\n");
}

/* ---- Markdown ---- */

static void markdown_heading(const char *heading)
{
    printf("\n## %s\n\n| Flag | Name | Meaning | Commands |\n|---|---|---|---|\n", heading);
}

static void markdown_entry(const cli_flag *flag)
{
    const char *takers = cli_takers(flag, false);
    printf("| %s | %s | %s | %s |\n", *takers ? cli_text("`%s`", cli_flag_synopsis(flag)) : "",
           flag->owner == CLI_OWN ? "" : cli_text("`%s`", flag->info->name),
           replaced(cli_flag_help(flag, NULL), '|', "\\|"), takers);
}

void cli_print_options_page(void)
{
    printf("# Options\n\n"
           "<!-- Generated from the option tables: softlogit help options > docs/options.md -->\n\n"
           "The flag is for the [command line](cli.md). The name is for C: `slg_reader_set` takes "
           "those under\nreading, the target, the features and copying; `slg_options_set` takes "
           "the rest.\n");
    for_each_flag(markdown_heading, markdown_entry);
}
