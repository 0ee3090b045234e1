/* The products of a tile in the kernels' own precision. */
#include "kernels/product.h"
#include "kernels/simd.h"

typedef real stored;

SPECIALISED vec vload_some(bool all, size_t lanes, const stored *p)
{
    return all ? vload(p) : vload_first(lanes, p);
}

#include "kernels/gemm.h"

/* The triangle as a staircase: each band of columns of G, down to the diagonal. */
static void gram(const slg_tile *X, slg_panel G)
{
    const real *x = X->values;
    const size_t band =
        X->by_column ? 2 * DOT_WIDTH : (X->cols > 8 * LANES ? AXPY_WIDTH : 2) * (size_t)LANES;
    const size_t col_stride = X->by_column ? X->stride : 1;
    for (size_t l0 = 0; l0 < X->cols; l0 += band) {
        const size_t width = slg_min(band, X->cols - l0);
        const gemm g = {x,
                        {x + l0 * col_stride, NULL},
                        (real *)G.values + l0,
                        l0 + width,
                        width,
                        X->rows,
                        col_stride,
                        X->by_column ? 1 : X->stride,
                        X->stride,
                        G.stride,
                        {0}};
        if (X->by_column) dots(g);
        else axpys(g);
    }
}

const slg_product_table SLG_TABLE(product) = {scores, gradient, gram, true};
