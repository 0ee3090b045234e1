/* What this machine can do, measured; and seeded data to time things on. */
#ifndef SLG_BENCH_MACHINE_H
#define SLG_BENCH_MACHINE_H

#include <softlogit.h>
#include <stdbool.h>

typedef struct machine {
    double bytes, flops, exponentials; /* a second */
} machine;

/* A streaming read, a large dgemm on each thread, and SLEEF's exp. Call it inside slg_enter. */
machine measure_machine(int threads);

/* The first of these alone, on memory of the caller's. On a shared host it changes by the second.
 */
double measure_bandwidth(int threads, const void *memory, size_t bytes);

/* Overlapping classes, in correlated columns with non-zero means. */
typedef struct sample {
    slg_array X, labels;
    slg_data *data;
} sample;

sample make_sample(size_t rows, size_t cols, size_t classes, slg_type type, bool by_column);
void free_sample(sample *s);

/* Ends the program with the message unless `status` is SLG_OK. */
void require(slg_status status, const slg_error *err);

#endif
