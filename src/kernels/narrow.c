/* The products of a tile whose elements are half as wide as the kernels' own: float32 data in
 * double, or in float32 the 16-bit copy, which lies by row. */
#include "kernels/product.h"
#include "kernels/simd.h"

#if SLG_BITS == 64
typedef float stored;
#define MOST_LINES 3 /* with many scores, a tile is gathered instead */

SPECIALISED vec vload_some(bool all, size_t lanes, const stored *p)
{
    return all ? vload_floats(p) : vload_first_floats(lanes, p);
}
#else
typedef int16_t stored;

SPECIALISED vec vload_some(bool all, size_t lanes, const stored *p)
{
    (void)all, (void)lanes; /* rows are padded with zeros */
    return vload_shorts(p);
}
#endif

#include "kernels/gemm.h"

const slg_product_table SLG_TABLE(narrow) = {scores, gradient, NULL, true};
