#include "kernels/vector.h"
#include "kernels/simd.h"

static double dot(size_t n, const void *reals, const double *y)
{
    const real *x = reals;
    enum { STEP = SLG_VEC_BYTES / 2 }; /* four vectors of sums hide the latency of adding */
    double sums[STEP] = {0}, sum = 0;
    size_t i = 0;
    for (; i + STEP <= n; i += STEP)
        for (size_t lane = 0; lane < STEP; lane++) sums[lane] += x[i + lane] * y[i + lane];
    for (; i < n; i++) sum += x[i] * y[i];
    for (size_t lane = 0; n >= STEP && lane < STEP; lane++) sum += sums[lane];
    return sum;
}

static void add(size_t n, double a, const void *reals, double *y)
{
    const real *x = reals;
    for (size_t i = 0; i < n; i++) y[i] += a * x[i];
}

static void blend(size_t n, double a, const double *x, double b, const double *y, void *reals)
{
    real *out = reals;
#pragma omp simd
    for (size_t i = 0; i < n; i++) out[i] = (real)(a * x[i] + b * y[i]);
}

static void drain(size_t n, void *reals, double *total)
{
    real *x = reals;
    for (size_t i = 0; i < n; i++) {
        total[i] += x[i];
        x[i] = 0;
    }
}

const slg_vector_table SLG_TABLE(vector) = {dot, add, blend, drain};
