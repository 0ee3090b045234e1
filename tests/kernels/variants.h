/* Runs a test on every kernel variant that this processor can, with buffers of its precision. */
#ifndef SLG_TESTS_VARIANTS_H
#define SLG_TESTS_VARIANTS_H

#include "core/numbers.h"
#include "kernels/tile.h"
#include "support/check.h"
#include "support/synthetic.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

typedef struct variant {
    slg_isa isa;
    slg_type type;
} variant;

#define FOR_EACH_VARIANT(v)                                                                        \
    for (variant v = {SLG_ISA_BASELINE, SLG_F64}; (v).isa <= slg_best_isa();                       \
         (v) =                                                                                     \
             (variant){(v).isa + ((v).type == SLG_F32), (v).type == SLG_F32 ? SLG_F64 : SLG_F32})

#define COUNT(array) (sizeof(array) / sizeof *(array))

static inline double epsilon(variant v) { return v.type == SLG_F32 ? FLT_EPSILON : DBL_EPSILON; }

static inline long double get(variant v, const void *x, size_t i)
{
    return v.type == SLG_F32 ? ((const float *)x)[i] : ((const double *)x)[i];
}

static inline void set(variant v, void *x, size_t i, double value)
{
    if (v.type == SLG_F32) ((float *)x)[i] = (float)value;
    else ((double *)x)[i] = value;
}

/* Exactly `count` numbers between -size and size, so that a sanitizer sees any overrun. */
static inline void *random_reals(variant v, generator *g, size_t count, double size)
{
    void *x = malloc(count * slg_real_size(v.type));
    for (size_t i = 0; i < count; i++) set(v, x, i, size * (2 * draw_uniform(g) - 1));
    return x;
}

static inline slg_panel random_panel(variant v, generator *g, size_t lines, size_t length,
                                     double size)
{
    const size_t stride = slg_round_up(length, SLG_PAD);
    return (slg_panel){random_reals(v, g, lines * stride, size), lines, stride};
}

static inline long double entry(variant v, slg_panel panel, size_t k, size_t i)
{
    return get(v, panel.values, k * panel.stride + i);
}

static inline long double element(variant v, const slg_tile *X, size_t i, size_t j)
{
    if (X->row_list) i = (size_t)X->row_list[i];
    return get(v, X->values, X->by_column ? j * X->stride + i : i * X->stride + j);
}

#endif
