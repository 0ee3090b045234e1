/* A use of every public entry point of the core, for tests that put them all through one ordeal.
 * Nothing here asserts, so any thread may run it. */
#ifndef SLG_TESTS_HOST_CALLS_H
#define SLG_TESTS_HOST_CALLS_H

#include "host/rows.h"

typedef struct call_state call_state;

typedef struct call {
    const char *name;
    slg_status (*use)(call_state *state);
    const char *settings;
    int classes; /* 2 or 3 */
    storage kind;
} call;

extern const call calls[];
extern const size_t call_count;

/* The rows that the calls work on. */
void make_call_rows(int64_t count, int64_t cols);
void add_call_outliers(void);
void free_call_rows(void);

/* Makes the data and the options, runs the call, and frees all. `answer` depends on its results. A
 * message goes to this thread's `error`. */
slg_status run_call(const call *c, int threads, double *answer);

#endif
