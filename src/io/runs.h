/* Runs of plain decimal numbers in delimited text. A kernel converts a window of cells at a time,
 * whatever their records; any cell that it declines goes to the general tokenizer. */
#ifndef SLG_IO_RUNS_H
#define SLG_IO_RUNS_H

#include "io/cells.h"
#include "io/kernels/kernels.h"

typedef struct slg_runs {
    const slg_text_kernels *kernels; /* which must have `read_window` */
    const char *text;                /* the start of all of it */
    char decimal;
    size_t next; /* the first cell of the window that may lie ahead */
    slg_window window;
} slg_runs;

void slg_runs_start(slg_runs *runs, const slg_text_kernels *kernels, const char *text,
                    char decimal);

/* Reads up to `count` cells of one record, each with a sign, digits, a decimal mark and an exponent
 * such as e-05 at most, and returns how many. Sets `last` if the record ended. The separator must
 * not be a space. */
size_t slg_read_run(slg_runs *runs, slg_cursor *cursor, double *values, size_t count, bool *last);

#endif
