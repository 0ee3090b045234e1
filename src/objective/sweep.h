/* One pass over the rows. For each cache-sized tile in turn:
 *
 *     z <- X~ theta,   r <- visit(z),   out += X~' r
 *
 * so that X crosses the memory bus once. Each part of the rows has its own sum; the sums are added
 * in a fixed order, and then over the ranks in one message. Where those sums would outweigh sparse
 * data, r is kept instead, and the parts then share out the columns. */
#ifndef SLG_OBJECTIVE_SWEEP_H
#define SLG_OBJECTIVE_SWEEP_H

#include "core/parallel.h"
#include "data/design.h"
#include "kernels/loss.h"

/* What visits add up: a sum, and two maxima. */
typedef struct slg_tally {
    double sum, largest[2];
} slg_tally;

typedef struct slg_pass {
    slg_type precision;
    const double *theta; /* or NULL, to leave z to the visit */
    void (*visit)(const slg_loss_table *kernels, const slg_rows *rows, slg_panel z,
                  slg_tally *tally);
    double *out;  /* or NULL */
    bool squared; /* use x~^2 for `out` */
    bool packed;  /* read the design's 16-bit copy */
} slg_pass;

typedef struct slg_sweep {
    const slg_design *design;
    slg_rows rows; /* all of this rank's */
    size_t q;
    bool intercept;

    size_t thinning;     /* passes visit one stretch of rows in this many */
    size_t visited;      /* the rows that leaves on this rank */
    double all_visited;  /* and on all of them: `sum` and `out` are means over these */
    bool stop, any_stop; /* each pass tells every rank whether any has set `stop` */

    size_t parts, bands; /* threads share out either the rows or, in each tile, the columns */
    size_t line_stride;
    struct slg_sweep_part *part;
    void *W, *kept; /* `kept` is NULL unless the columns are shared out */
    double *intercepts, *message;
    slg_arena arena;
} slg_sweep;

/* `sweep` must be freed even if this fails. */
slg_status slg_sweep_create(slg_sweep *sweep, slg_design *design, slg_rows rows, size_t q,
                            bool intercept, slg_error *err);
void slg_sweep_free(slg_sweep *sweep);
slg_status slg_sweep_thin(slg_sweep *sweep, size_t thinning, slg_error *err);
slg_status slg_sweep_run(slg_sweep *sweep, const slg_pass *pass, slg_tally *tally, slg_error *err);

/* Whether passes read this design in blocks of columns. */
bool slg_goes_in_blocks(const slg_design *design);
/* Whether all of theta's coefficients but the intercepts are 0, as at a cold start. */
bool slg_sweep_ignores_features(const slg_sweep *sweep, const double *theta);

/* The next at most `most` rows out of visited rows `todo`, which it advances. */
slg_range slg_sweep_next(const slg_sweep *sweep, slg_range *todo, size_t most);

#endif
