/* A pass while it runs. Private to sweep.c, which plans it, to tiles.c, which makes it, and to
 * exchange.c, which translates between the solvers' vectors and the kernels' layout. */
#ifndef SLG_OBJECTIVE_RUN_H
#define SLG_OBJECTIVE_RUN_H

#include "kernels/product.h"
#include "kernels/sparse.h"
#include "kernels/vector.h"
#include "objective/sweep.h"

enum { SLG_GRAIN = 32 }; /* columns whose coefficients, if all 0, are passed over together */

/* Buffers are sized for double, and serve both precisions. Sums are 0 between passes. */
typedef struct slg_sweep_part {
    double *z, *tile;
    double *G;     /* the kernels' sum: by score if dense, by feature if sparse */
    double *total; /* dense: G, in double */
    double *intercept_sums;
    slg_tally tally;
} slg_sweep_part;

typedef struct slg_run {
    slg_sweep *sweep;
    const slg_pass *pass;
    const void *W; /* for sparse scores; NULL if they need none */
    bool lent;
    size_t tile_rows, width;
    size_t block_cols; /* or 0, for whole rows */
    const slg_loss_table *loss;
    const slg_product_table *products;
    const slg_gather_table *gather;
    const slg_sparse_table *sparse;
    const slg_vector_table *vector;
} slg_run;

static inline size_t slg_score_stride(size_t rows) { return rows + SLG_PAD; }

static inline bool slg_is_zero(const double *theta, size_t q, size_t first, size_t end)
{
    for (size_t at = first * q; at < end * q; at++)
        if (theta[at] != 0) return false;
    return true;
}

void slg_run_spread(slg_run *r);                            /* theta into sweep->W */
void slg_run_part(void *context, size_t index, int worker); /* a task of the parallel loop */
void slg_run_collect(slg_run *r);                           /* the parts' sums into `out` */

#endif
