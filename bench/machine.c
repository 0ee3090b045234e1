/* Built for this very processor. */
#include "machine.h"

#define SLG_BITS 64
#if defined(__AVX512DQ__)
#define SLG_VEC_BYTES 64
#elif defined(__AVX2__)
#define SLG_VEC_BYTES 32
#else
#define SLG_VEC_BYTES 16
#endif
#include "kernels/simd.h"

#include "core/arena.h"
#include "core/parallel.h"
#include "core/random.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { READ_DOUBLES = 48 << 20, STREAMS = 4, GEMM_SIDE = 1024, EXP_CALLS = 1 << 20, REPEATS = 5 };

typedef struct probe {
    double *memory;
    size_t share; /* doubles for each thread */
    double results[SLG_MAX_THREADS];
} probe;

static void read_memory(void *context, size_t part, int worker)
{
    probe *p = context;
    const size_t length = p->share / STREAMS;
    const double *x = p->memory + part * p->share;
    vec sums[STREAMS] = {{0}};
    for (size_t i = 0; i + LANES <= length; i += LANES)
        for (size_t s = 0; s < STREAMS; s++) sums[s] += vload(x + s * length + i);
    p->results[worker] = vsum(sums[0] + sums[1] + sums[2] + sums[3]);
}

static void multiply(void *context, size_t part, int worker)
{
    (void)worker;
    const probe *p = context;
    const int n = GEMM_SIDE;
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, p->memory, n, p->memory, n,
                0, p->memory + (part + 1) * n * n, n);
}

static void exponentiate(void *context, size_t part, int worker)
{
    vec x = vsplat(-(double)part), sum = {0};
    for (size_t i = 0; i < EXP_CALLS; i++, x -= 1e-5) sum += vexp(x);
    ((probe *)context)->results[worker] = vsum(sum);
}

static double best_time(int threads, slg_task task, probe *p)
{
    double best = INFINITY;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        const double start = slg_now();
        slg_parallel(threads, threads, task, p);
        best = fmin(best, slg_now() - start);
    }
    return best;
}

double measure_bandwidth(int threads, const void *memory, size_t bytes)
{
    probe p = {(double *)memory, bytes / sizeof(double) / threads, {0}};
    return (double)bytes / best_time(threads, read_memory, &p);
}

machine measure_machine(int threads)
{
    slg_arena arena = {0};
    slg_error err;
    const size_t doubles = slg_max(READ_DOUBLES, (size_t)(threads + 1) * GEMM_SIDE * GEMM_SIDE);
    probe p = {SLG_TAKE(&arena, double, doubles), doubles / threads, {0}};
    require(slg_arena_check(&arena, &err), &err);
    for (size_t i = 0; i < doubles; i++) p.memory[i] = 1;
    const machine m = {measure_bandwidth(threads, p.memory, doubles * sizeof(double)),
                       2.0 * threads * pow(GEMM_SIDE, 3) / best_time(threads, multiply, &p),
                       1.0 * threads * EXP_CALLS * (SLG_VEC_BYTES / 8.0) /
                           best_time(threads, exponentiate, &p)};
    slg_arena_free(&arena);
    return m;
}

void require(slg_status status, const slg_error *err)
{
    if (status == SLG_OK) return;
    (void)fprintf(stderr, "%s\n", err->message);
    exit(1);
}

/* On huge pages, as NumPy's large arrays are. */
static void *allocate(size_t bytes)
{
    enum { HUGE_PAGE = 2 << 20 };
    void *memory = aligned_alloc(HUGE_PAGE, slg_round_up(bytes, HUGE_PAGE));
    if (!memory) require(SLG_ENOMEM, &(slg_error){"out of memory for the sample"});
    (void)madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

sample make_sample(size_t rows, size_t cols, size_t classes, slg_type type, bool by_column)
{
    void *values = allocate(rows * cols * slg_real_size(type));
    int32_t *labels = allocate(rows * sizeof *labels);
    sample s = {
        (by_column ? slg_col_major : slg_row_major)(values, type, (int64_t)rows, (int64_t)cols),
        slg_vector(labels, SLG_I32, (int64_t)rows), NULL};
    for (size_t i = 0; i < rows; i++) labels[i] = (int32_t)(slg_hash(1, i) % classes);
    const double signal = 5 / sqrt((double)cols);
#pragma omp parallel for
    for (size_t first = 0; first < rows; first += SLG_PAD)
        for (size_t j = 0; j < cols; j++)
            for (size_t i = first; i < slg_min(rows, first + SLG_PAD); i++) {
                const double shared = slg_uniform(2, i * cols + j / 4),
                             own = slg_uniform(3, i * cols + j);
                const double x =
                    2 * shared + own + signal * slg_uniform(4, labels[i] * cols + j) / 2;
                const size_t at = i * s.X.row_stride + j * s.X.col_stride;
                if (type == SLG_F32) ((float *)values)[at] = (float)x;
                else ((double *)values)[at] = x;
            }
    slg_error err;
    require(slg_data_dense(s.X, &s.data, &err), &err);
    require(slg_data_set(s.data, SLG_LABELS, s.labels, &err), &err);
    return s;
}

void free_sample(sample *s)
{
    slg_data_free(s->data);
    free((void *)s->X.ptr);
    free((void *)s->labels.ptr);
}
