/* The one parallel loop, and what keeps a call from disturbing its host. */
#ifndef SLG_CORE_PARALLEL_H
#define SLG_CORE_PARALLEL_H

#include "core/numbers.h"

#include <fenv.h>
#include <stdbool.h>
#include <stddef.h>

enum { SLG_MAX_THREADS = 64 }; /* OpenBLAS has work buffers for this many callers at once */

/* `worker` is below the loop's thread count and picks scratch space. For results that are the same
 * on every run, keep sums by `task`, never by `worker`. */
typedef void (*slg_task)(void *context, size_t task, int worker);

/* Runs tasks 0..count-1, each once, on at most `threads` threads. Worker 0 is the caller. */
void slg_parallel(int threads, size_t count, slg_task body, void *context);

/* The threads to use when `requested` were asked for; 0 means all that the host allows. */
int slg_thread_budget(int requested);

/* How many of `threads` are worth waking for work of about this many flops. */
static inline int slg_threads_for(int threads, double flops)
{
    const double useful = flops * (1 / 2e5); /* waking one and merging its result costs as much */
    if (useful >= threads) return threads;
    return useful < 1 ? 1 : (int)useful;
}

typedef struct slg_range {
    size_t begin, end;
} slg_range;

/* Part `part` of 0..count-1 cut into `parts` even pieces, at multiples of `grain`. */
static inline slg_range slg_part(size_t count, size_t grain, size_t part, size_t parts)
{
    if (parts == 1) return (slg_range){0, count};
    const size_t grains = slg_ceil_div(count, grain);
    return (slg_range){slg_min(count, grains * part / parts * grain),
                       slg_min(count, grains * (part + 1) / parts * grain)};
}

/* Work on a long array goes in chunks that depend on its length alone, so that a sum over them has
 * the same bits on every rank, whatever its threads. */
enum { SLG_MAX_CHUNKS = 64 };
size_t slg_chunk_count(size_t elements);

/* The sum of `term` over the chunks of 0..count-1, where each index stands for `width` elements. */
typedef double (*slg_chunk_term)(const void *context, slg_range range);
double slg_sum_chunks(int threads, size_t count, size_t width, slg_chunk_term term,
                      const void *context);

/* Brackets a public call that does arithmetic: no traps, rounding to nearest, and subnormal
 * numbers, whatever the host has chosen. Afterwards even the host's flags are as they were. These
 * nest. */
void slg_hold_environment(fenv_t *host);
void slg_restore_environment(const fenv_t *host);

/* Brackets a public call that uses BLAS: holds the environment, makes BLAS single-threaded, and
 * puts both back. Scopes nest, also from inside tasks. */
typedef struct slg_scope {
    int threads; /* the budget for this call */
    int host_threads;
    bool outermost;
    fenv_t host_environment;
} slg_scope;

void slg_enter(slg_scope *scope, int requested_threads);
void slg_leave(const slg_scope *scope);

#endif
