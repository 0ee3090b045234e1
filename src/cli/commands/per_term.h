/* Options with a value for each term, given by name: --penalty-factor age=0,sex=0.5. */
#ifndef CLI_PER_TERM_H
#define CLI_PER_TERM_H

#include "commands/job.h"

/* Whether the value of this flag names terms, and so must wait until the data has been read. */
bool cli_names_terms(const cli_flag *flag, const char *value);
/* Sets each such option for the terms of the job's data. */
void cli_set_per_term(const cli_job *job, slg_options *options);

#endif
