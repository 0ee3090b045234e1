/* Every flag: the command line's own, the reader's settings and the engine's options. */
#ifndef CLI_FLAGS_H
#define CLI_FLAGS_H

#include "usage/commands.h"

#include <softlogit.h>
#include <stdbool.h>

typedef enum cli_owner { CLI_OWN, CLI_READER, CLI_ENGINE } cli_owner;

typedef struct cli_flag {
    const slg_option_info *info; /* NULL ends a list of flags */
    cli_owner owner;
    const char *spelling; /* "--l1-ratio" */
} cli_flag;

/* The flags of a command, or of all for NULL, in the order of the tables. */
const cli_flag *cli_flags(const cli_command *command);
/* The names of the commands that take a flag, for a sentence. Unless `each_kind`, several kinds
 * of plot are just "plot". */
const char *cli_takers(const cli_flag *flag, bool each_kind);
/* Whether it takes no value. */
bool cli_is_switch(const cli_flag *flag);
/* Whether it takes a number for each term. */
bool cli_is_per_term(const cli_flag *flag);
/* The switch that turns it off: "--no-shuffle". */
const char *cli_negation(const cli_flag *flag);
/* The spelling that changes the default. */
const char *cli_usual_spelling(const cli_flag *flag);

/* For help: the heading that it stands under; "-o, --output FILE"; and what it does, with its
 * choices and default. */
const char *cli_flag_heading(const cli_flag *flag);
const char *cli_flag_synopsis(const cli_flag *flag);
const char *cli_flag_help(const cli_flag *flag, const cli_command *command);
/* A default of the command line that is not the table's, or NULL. */
const char *cli_command_default(const cli_command *command, const cli_flag *flag);

#endif
