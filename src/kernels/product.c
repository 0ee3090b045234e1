/* The products of a tile in the kernels' own precision. */
#include "kernels/product.h"
#include "kernels/simd.h"

typedef real stored;

SPECIALISED vec vload_some(bool all, size_t lanes, const stored *p)
{
    return all ? vload(p) : vload_first(lanes, p);
}

#include "kernels/gemm.h"

/* The triangle as a staircase. Either way, the short side of a step is what stays in cache: a band
 * of rows of G from the diagonal on, or a band of columns down to it. */
static void gram(const slg_tile *X, slg_panel G)
{
    const real *x = X->values;
    const size_t n = X->cols, stride = X->stride;
    const size_t band =
        X->by_column ? 3 * DOT_WIDTH : (n > 8 * LANES ? AXPY_WIDTH : 2) * (size_t)LANES;
    for (size_t l0 = 0; l0 < n; l0 += band) {
        const size_t size = slg_min(band, n - l0);
        gemm g = {.depth = X->rows, .b_stride = stride, .c_stride = G.stride};
        if (X->by_column) {
            g.A = g.B.base = x + l0 * stride, g.C = (real *)G.values + l0 * (G.stride + 1);
            g.lines = size, g.width = n - l0, g.a_stride = stride, g.t_stride = 1;
            dots(g);
        } else {
            g.A = x, g.B.base = x + l0, g.C = (real *)G.values + l0;
            g.lines = l0 + size, g.width = size, g.a_stride = 1, g.t_stride = stride;
            axpys(g);
        }
    }
}

const slg_product_table SLG_TABLE(product) = {scores, gradient, gram, true};
