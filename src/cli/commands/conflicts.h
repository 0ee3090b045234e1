/* Flags that contradict each other, or that could only be ignored. */
#ifndef CLI_CONFLICTS_H
#define CLI_CONFLICTS_H

#include "commands/job.h"

/* Fails on those that the command line alone shows up. */
void cli_check_flags(const cli_job *job);
/* Fails on those that do not suit the "classes" of a model's or a design's report. */
void cli_check_classes(const cli_args *args, const slg_report *report);

#endif
