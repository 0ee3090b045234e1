/* The tables of commands and flags, printed for people, for man, for bash and for the docs. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "usage/flags.h"

#define CLI_TAGLINE "logistic and softmax regression"
#define CLI_EXIT_STATUSES                                                                          \
    "0 done; 1 bad data or I/O; 2 bad usage; 3 did not converge (the model and the report are "    \
    "still written)."

/* For NULL, the help of the whole program. */
void cli_print_help(const cli_command *command);
void cli_print_man_page(void);
void cli_print_completion(void);
void cli_print_options_page(void);

#endif
