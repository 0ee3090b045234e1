/* All that kernels know of precision and vector width. The build defines SLG_BITS (32 or 64),
 * SLG_VEC_BYTES (16, 32 or 64) and SLG_VARIANT (such as f32_avx2). */
#ifndef SLG_KERNELS_SIMD_H
#define SLG_KERNELS_SIMD_H

#include "core/numbers.h"
#include "kernels/isa.h"

#include <sleef.h>
#include <string.h>
#if SLG_VEC_BYTES > 16
#include <immintrin.h>
#endif

#define SLG_JOIN_(a, b, c) a##b##c
#define SLG_JOIN(a, b, c) SLG_JOIN_(a, b, c)
/* The name of this variant's table: SLG_TABLE(loss) is slg_loss_f32_avx2. */
#define SLG_TABLE(family) SLG_JOIN(slg_##family, _, SLG_VARIANT)

/* For bodies whose loop bounds become constants where they are called. */
#define SPECIALISED static inline __attribute__((always_inline))
#ifndef FOR_UNROLLED /* plain `for` under the sanitizers, where clang would take minutes */
#define FOR_UNROLLED(...) _Pragma("GCC unroll 32") for (__VA_ARGS__)
#endif

#if SLG_BITS == 64
typedef double real;
typedef int64_t whole;
#define BY_PRECISION(f64, f32) f64
#else
typedef float real;
typedef int32_t whole;
#define BY_PRECISION(f64, f32) f32
#endif

#define LANES (SLG_VEC_BYTES * 8 / SLG_BITS)
#define REGISTERS (SLG_VEC_BYTES == 64 ? 32 : 16)
typedef real vec __attribute__((vector_size(SLG_VEC_BYTES)));
typedef whole mask __attribute__((vector_size(SLG_VEC_BYTES))); /* a lane is -1 (true) or 0 */

// clang-format off
#if LANES == 2
#define EACH_LANE 0, 1
#define ZIP_LOW 0, 2
#define ZIP_HIGH 1, 3
#elif LANES == 4
#define EACH_LANE 0, 1, 2, 3
#define ZIP_LOW 0, 4, 1, 5
#define ZIP_HIGH 2, 6, 3, 7
#elif LANES == 8
#define EACH_LANE 0, 1, 2, 3, 4, 5, 6, 7
#define ZIP_LOW 0, 8, 1, 9, 2, 10, 3, 11
#define ZIP_HIGH 4, 12, 5, 13, 6, 14, 7, 15
#else
#define EACH_LANE 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define ZIP_LOW 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define ZIP_HIGH 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#endif
// clang-format on

/* ---- Lanes ---- */

static inline vec vsplat(real x) { return x - (vec){0}; }
static inline vec vwhere(mask keep, vec x) { return (vec)(keep & (mask)x); }
static inline vec vselect(mask m, vec a, vec b) { return (vec)((m & (mask)a) | (~m & (mask)b)); }
static inline vec vabs(vec x) { return vwhere(~(mask)vsplat((real)-0.0), x); }
static inline mask vfirst(size_t n) { return (mask){EACH_LANE} < (whole)slg_min(n, LANES); }
static inline vec vzip_low(vec a, vec b) { return __builtin_shufflevector(a, b, ZIP_LOW); }
static inline vec vzip_high(vec a, vec b) { return __builtin_shufflevector(a, b, ZIP_HIGH); }

/* b where either is NaN. */
static inline vec vmax(vec a, vec b)
{
#if SLG_VEC_BYTES == 64
    return BY_PRECISION(_mm512_max_pd, _mm512_max_ps)(a, b);
#elif SLG_VEC_BYTES == 32
    return BY_PRECISION(_mm256_max_pd, _mm256_max_ps)(a, b);
#else
    return vselect(a > b, a, b);
#endif
}

/* Halves a and b by adding lanes, and interleaves the two. */
static inline vec vfold(vec a, vec b) { return vzip_low(a, b) + vzip_high(a, b); }

static inline real vsum(vec x)
{
    FOR_UNROLLED (int width = LANES; width > 1; width /= 2) x = vfold(x, x);
    return x[0];
}

/* Lane i < count is the sum of the lanes of x[i], for a count of 4 or 8, or LANES if that is less.
 */
SPECIALISED vec vsums(int count, const vec *x)
{
    vec sums = vfold(x[0], x[count / 2]);
    if (count == 4) sums = vfold(sums, vfold(x[1], x[3]));
    if (count == 8)
        sums = vfold(vfold(sums, vfold(x[2], x[6])), vfold(vfold(x[1], x[5]), vfold(x[3], x[7])));
#if LANES == 16
    if (count <= 8)
        sums += __builtin_shufflevector(sums, sums, 8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5,
                                        6, 7);
    if (count == 4)
        sums += __builtin_shufflevector(sums, sums, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3);
#elif LANES == 8
    if (count == 4) sums += __builtin_shufflevector(sums, sums, 4, 5, 6, 7, 0, 1, 2, 3);
#endif
    return sums;
}

static inline real vlargest(vec x)
{
    FOR_UNROLLED (int width = LANES; width > 1; width /= 2)
        x = vmax(vzip_low(x, x), vzip_high(x, x));
    return x[0];
}

SPECIALISED void vtranspose(vec rows[LANES])
{
    FOR_UNROLLED (int width = LANES; width > 1; width /= 2) {
        vec zipped[LANES];
        FOR_UNROLLED (int i = 0; i < LANES / 2; i++) {
            zipped[2 * i] = vzip_low(rows[i], rows[i + LANES / 2]);
            zipped[2 * i + 1] = vzip_high(rows[i], rows[i + LANES / 2]);
        }
        FOR_UNROLLED (int i = 0; i < LANES; i++) rows[i] = zipped[i];
    }
}

/* ---- Memory, at any alignment ---- */

typedef real loose_reals __attribute__((vector_size(SLG_VEC_BYTES), aligned(sizeof(real))));
typedef double loose_doubles __attribute__((vector_size(LANES * 8), aligned(8)));
typedef float loose_floats __attribute__((vector_size(LANES * 4), aligned(4)));
typedef int16_t loose_shorts __attribute__((vector_size(LANES * 2), aligned(2)));
typedef int32_t loose_ints __attribute__((vector_size(LANES * 4), aligned(4)));

static inline vec vload(const real *p) { return *(const loose_reals *)p; }
static inline void vstore(real *p, vec x) { *(loose_reals *)p = x; }

static inline vec vload_doubles(const double *p)
{
    return __builtin_convertvector(*(const loose_doubles *)p, vec);
}

static inline vec vload_floats(const float *p)
{
#if SLG_BITS == 64 && LANES == 8 /* gcc would widen each half on its own */
    return _mm512_cvtps_pd(_mm256_loadu_ps(p));
#elif SLG_BITS == 64 && LANES == 4
    return _mm256_cvtps_pd(_mm_loadu_ps(p));
#else
    return __builtin_convertvector(*(const loose_floats *)p, vec);
#endif
}

static inline mask vload_ints(const int32_t *p)
{
    return __builtin_convertvector(*(const loose_ints *)p, mask);
}

static inline vec vload_shorts(const int16_t *p)
{
#if LANES == 16 /* likewise */
    return _mm512_cvtepi32_ps(_mm512_cvtepi16_epi32(_mm256_loadu_si256((const void *)p)));
#elif LANES == 8 && SLG_BITS == 32
    return _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(_mm_loadu_si128((const void *)p)));
#else
    return __builtin_convertvector(__builtin_convertvector(*(const loose_shorts *)p, mask), vec);
#endif
}

/* The nearest whole numbers within INT16_MAX of 0. */
static inline void vstore_shorts(int16_t *p, vec x)
{
    const vec most = vsplat(INT16_MAX), clipped = -vmax(-vmax(x, -most), -most);
    const mask nearest = __builtin_convertvector(clipped + (most + (real)0.5), mask) - INT16_MAX;
    *(loose_shorts *)p = __builtin_convertvector(nearest, loose_shorts);
}

static inline void vstore_doubles(double *p, vec x)
{
    *(loose_doubles *)p = __builtin_convertvector(x, loose_doubles);
}

/* The first n <= LANES elements, then zeros. Touches no memory past them. */
static inline vec vload_first(size_t n, const real *p)
{
#if SLG_VEC_BYTES == 64
    return BY_PRECISION(_mm512_maskz_loadu_pd, _mm512_maskz_loadu_ps)((1U << n) - 1, p);
#elif SLG_VEC_BYTES == 32
    return BY_PRECISION(_mm256_maskload_pd, _mm256_maskload_ps)(p, (__m256i)vfirst(n));
#else
    vec x = {0};
    FOR_UNROLLED (size_t i = 0; i < LANES; i++) x[i] = i < n ? p[i] : 0;
    return x;
#endif
}

/* Likewise. */
static inline void vstore_first(size_t n, real *p, vec x)
{
#if SLG_VEC_BYTES == 64
    BY_PRECISION(_mm512_mask_storeu_pd, _mm512_mask_storeu_ps)(p, (1U << n) - 1, x);
#else /* AVX2's masked stores are very slow on AMD's cores */
    FOR_UNROLLED (size_t i = 0; i < LANES; i++)
        if (i < n) p[i] = x[i];
#endif
}

static inline vec vload_first_floats(size_t n, const float *p)
{
#if SLG_BITS == 64 && LANES == 8
    return _mm512_cvtps_pd(_mm256_maskz_loadu_ps((1U << n) - 1, p));
#elif SLG_BITS == 64 && LANES == 4
    const __m128i wanted = _mm_cmpgt_epi32(_mm_set1_epi32((int)n), _mm_setr_epi32(0, 1, 2, 3));
    return _mm256_cvtps_pd(_mm_maskload_ps(p, wanted));
#else
    vec x = {0};
    FOR_UNROLLED (size_t i = 0; i < LANES; i++) x[i] = i < n ? p[i] : 0;
    return x;
#endif
}

/* ---- SLEEF's functions, accurate to one unit in the last place ---- */

#if SLG_VEC_BYTES == 64
#define SLEEF(name, x) SLG_JOIN(Sleef_##name, BY_PRECISION(d8, f16), _u10avx512f)(x)
#elif SLG_VEC_BYTES == 32
#define SLEEF(name, x) SLG_JOIN(Sleef_##name, BY_PRECISION(d4, f8), _u10avx2)(x)
#elif defined(__SSE2__)
#define SLEEF(name, x) SLG_JOIN(Sleef_##name, BY_PRECISION(d2, f4), _u10sse2)(x)
#else
static inline vec vmap(real (*function)(real), vec x)
{
    for (int i = 0; i < LANES; i++) x[i] = function(x[i]);
    return x;
}
#define SLEEF(name, x) vmap(SLG_JOIN(Sleef_##name, BY_PRECISION(, f), _u10), x)
#endif

static inline vec vexp(vec x) { return SLEEF(exp, x); }
static inline vec vlog(vec x) { return SLEEF(log, x); }
static inline vec vlog1p(vec x) { return SLEEF(log1p, x); }

#endif
