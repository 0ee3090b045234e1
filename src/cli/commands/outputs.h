#ifndef CLI_OUTPUTS_H
#define CLI_OUTPUTS_H

#include "usage/args.h"

/* Fails if an output is an input or another output, by any name, or cannot be written. */
void cli_check_outputs(const cli_args *args);

#endif
