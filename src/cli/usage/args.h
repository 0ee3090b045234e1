/* A command line, taken apart. */
#ifndef CLI_ARGS_H
#define CLI_ARGS_H

#include "usage/flags.h"

typedef struct cli_setting {
    const cli_flag *flag;
    const char *value; /* "true" or "false" for a switch */
} cli_setting;

typedef struct cli_args {
    const cli_command *command; /* NULL only with `help` or `version` */
    bool help, version;
    const char **operands;
    int operand_count;
    cli_setting *settings; /* in the order given, then one whose flag is NULL */
    int setting_count;
} cli_args;

/* Fails with advice on an unknown command or flag, or a wrong number of operands. */
cli_args cli_parse(int argc, char **argv);
/* The command that `word` names below `parent`, which is NULL at the top. Fails likewise. */
const cli_command *cli_parse_command(const cli_command *parent, const char *word);

/* The last value given for the option of that name, or NULL. */
const char *cli_given(const cli_args *args, const char *name);
/* Whether the user turned a switch on, or off. */
bool cli_on(const cli_args *args, const char *name);
bool cli_off(const cli_args *args, const char *name);
/* The value given, or else the table's default, or else NaN. Fails unless it is in (0, most]. */
double cli_positive(const cli_args *args, const char *name, double most);

#endif
