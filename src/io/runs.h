/* Runs of plain decimal numbers in delimited text, read with AVX2. This is where a large numeric
 * file spends its time; any cell that it declines goes to the general tokenizer. */
#ifndef SLG_IO_RUNS_H
#define SLG_IO_RUNS_H

#include "io/cells.h"

enum { SLG_RUN_WINDOW = 4096 };

/* Where the cells end in a window of the text. Knowing that first lets the processor work on
 * several cells at once. */
typedef struct slg_runs {
    const char *text; /* the start of all of it */
    char decimal;
    const char *window;
    size_t next, count;
    uint16_t ends[SLG_RUN_WINDOW + 64];
} slg_runs;

/* Whether the engine, and so this processor, uses AVX2. */
bool slg_runs_available(void);

/* Reads up to `count` cells of one record, each with a sign, digits, a decimal mark and an exponent
 * such as e-05 at most, and returns how many. Sets `last` if the record ended. The separator must
 * not be a space. */
size_t slg_read_run(slg_runs *runs, slg_cursor *cursor, double *values, size_t count, bool *last);

#endif
