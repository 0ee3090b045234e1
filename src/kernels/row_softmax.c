/* A stochastic step has only one row at hand, so here the lanes hold classes. */
#include "kernels/simd.h"
#include "kernels/steps.h"

/* Smaller powers are dropped, before their products turn subnormal, and slow. */
#define LEAST_EXPONENT (-300.0)

static double exponentials(size_t q, double *z, double *top)
{
    const vec least = vsplat(LEAST_EXPONENT);
    vec largest = vsplat((real)z[0]), sum = {0};
    for (size_t k = 0; k < q; k += LANES)
        largest = vmax(largest, vselect(vfirst(q - k), vload_doubles(z + k), largest));
    const real shift = vlargest(largest);
    for (size_t k = 0; k < q; k += LANES) {
        const vec x = vwhere(vfirst(q - k), vload_doubles(z + k) - shift);
        const vec e = vwhere(vfirst(q - k) & ~(x < least), vexp(vmax(least, x)));
        vstore_doubles(z + k, e);
        sum += e;
    }
    *top = shift;
    return vsum(sum);
}

const slg_row_softmax_table SLG_TABLE(row_softmax) = {exponentials};
