/* The line that a terminal shows during long work. Anywhere else these calls do nothing. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "output/process.h"

/* Starts a stage of work, such as "Fitting". Returns whether anyone can see it. */
bool cli_progress_begin(const char *stage);
CLI_PRINTF(1) void cli_progress_detail(const char *format, ...);
/* Takes the line away, before anything else is printed. */
void cli_progress_end(void);
/* The same for a signal handler that is about to end the process. */
void cli_progress_erase(void);

#endif
