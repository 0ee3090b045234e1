/* Independent fits that share one budget of threads, one progress callback and one error. */
#ifndef SLG_MODEL_BATCH_H
#define SLG_MODEL_BATCH_H

#include "model/options.h"

/* What one fit of a batch works with. */
typedef struct slg_turn {
    size_t index;
    int worker, threads; /* `worker` is below the batch's threads, and picks scratch space */
    slg_options options; /* a view, to change at will, that is safe on this thread */
} slg_turn;

typedef slg_status (*slg_turn_fn)(void *context, slg_turn *turn, slg_error *err);

/* Runs `count` fits, whose passes take about `flops` each, and returns the first failure. */
slg_status slg_run_batch(const slg_options *options, int threads, size_t count, double flops,
                         slg_turn_fn body, void *context, slg_error *err);

#endif
