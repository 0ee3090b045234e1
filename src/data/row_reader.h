/* The design one row at a time and in any order, for the stochastic solvers. */
#ifndef SLG_DATA_ROW_READER_H
#define SLG_DATA_ROW_READER_H

#include "data/design.h"
#include "kernels/steps.h"

typedef struct slg_row_reader {
    const slg_design *design;
    const slg_gather_table *kernels;
    slg_gather request;
    bool intercept;
    size_t ahead; /* how many rows early to prefetch */
    double *values;
    uint32_t *index;
} slg_row_reader;

/* The caller checks the arena. */
void slg_row_reader_create(slg_row_reader *reader, const slg_design *design, bool intercept,
                           slg_arena *arena);
/* Row i of x~, with a last 1 for the intercept. Valid until the next call. */
slg_row slg_row_read(slg_row_reader *reader, size_t i);
void slg_row_prefetch(const slg_row_reader *reader, size_t i);
/* Prefetches what slg_row_prefetch will need to find sparse row i. */
void slg_row_prefetch_bounds(const slg_row_reader *reader, size_t i);
/* Where dense row i lies, if it is long and in one piece. */
slg_upcoming slg_row_locate(const slg_row_reader *reader, size_t i);
/* Only the count and indices of sparse row i, without the intercept. */
slg_row slg_row_terms(const slg_row_reader *reader, size_t i);

#endif
