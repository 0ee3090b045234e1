/* Which shapes go to CBLAS. Compiled once. */
#include "kernels/product.h"

enum { BLAS_FROM = 128 }; /* lines */

const slg_product_table *slg_fastest_products(slg_type precision, size_t lines)
{
    const slg_isa isa = slg_best_isa();
    return lines >= BLAS_FROM ? slg_cblas_kernels(isa, precision)
                              : slg_product_kernels(isa, precision);
}
