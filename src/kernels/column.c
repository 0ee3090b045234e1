#include "kernels/column.h"
#include "kernels/simd.h"

static double dot(size_t n, const float *s, const float *x, const float *r)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(SLG_VEC_BYTES)
    for (size_t i = 0; i < n; i++) sum += (s[i] * x[i]) * r[i];
    return sum;
}

static void add(size_t n, float t, const float *s, const float *x, float *r)
{
#pragma omp simd
    for (size_t i = 0; i < n; i++) r[i] += t * (s[i] * x[i]);
}

const slg_column_table SLG_TABLE(column) = {dot, add};
