/* The products of a tile of 16-bit integers that lies by row. They only steer, so float32 does. */
#include "kernels/product.h"
#include "kernels/simd.h"

#if SLG_BITS == 64
const slg_product_table SLG_TABLE(packed) = {0};
#else
typedef int16_t stored;

SPECIALISED vec vload_some(bool all, size_t lanes, const stored *p)
{
    (void)all, (void)lanes; /* rows are padded with zeros */
    return vload_shorts(p);
}

#include "kernels/gemm.h"

const slg_product_table SLG_TABLE(packed) = {scores, gradient, NULL, false};
#endif
