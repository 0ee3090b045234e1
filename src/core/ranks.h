/* The seam across ranks: all that the library knows of other machines is how to add up numbers. */
#ifndef SLG_CORE_RANKS_H
#define SLG_CORE_RANKS_H

#include "core/arena.h"

#include <stdbool.h>

typedef struct slg_ranks { /* {0} is a single process */
    slg_sum_fn sum;
    void *context;
    int rank, size;
} slg_ranks;

static inline bool slg_distributed(const slg_ranks *ranks) { return ranks->sum && ranks->size > 1; }

/* Sums buffer[0..count) in place over the ranks. */
slg_status slg_ranks_sum(const slg_ranks *ranks, double *buffer, size_t count, slg_error *err);

/* Gives every rank the status and message of the lowest rank that failed. Call it after anything
 * that can fail on one rank alone and before the next sum, or the others would wait forever. */
slg_status slg_ranks_agree(const slg_ranks *ranks, slg_status status, slg_error *err);

/* Every rank's `count` numbers, in rank order; `before` is how many come from lower ranks. */
typedef struct slg_gathered {
    double *values;
    size_t count, before;
} slg_gathered;

slg_status slg_ranks_gather(const slg_ranks *ranks, const double *values, size_t count,
                            slg_arena *arena, slg_gathered *all, slg_error *err);

/* slg_arena_check, agreed between the ranks. */
static inline slg_status slg_ranks_check(const slg_ranks *ranks, const slg_arena *arena,
                                         slg_error *err)
{
    const slg_status status = slg_arena_check(arena, err);
    const slg_status agreed = slg_ranks_agree(ranks, status, err);
    return agreed != SLG_OK ? agreed : status;
}

#endif
