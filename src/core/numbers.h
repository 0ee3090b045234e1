/* Small arithmetic on sizes, and the clock. */
#ifndef SLG_CORE_NUMBERS_H
#define SLG_CORE_NUMBERS_H

#include <stddef.h>
#include <time.h>

static inline size_t slg_min(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t slg_max(size_t a, size_t b) { return a > b ? a : b; }
static inline size_t slg_ceil_div(size_t a, size_t b) { return (a + b - 1) / b; }
static inline size_t slg_round_up(size_t a, size_t b) { return slg_ceil_div(a, b) * b; }

/* In seconds. No result may depend on it. */
static inline double slg_now(void)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
