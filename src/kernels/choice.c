/* Which shapes go to CBLAS. Compiled once. */
#include "kernels/product.h"

#include <stdlib.h>

const slg_product_table *slg_fastest_products(slg_type precision, size_t lines)
{
    const slg_isa isa = slg_best_isa();
    const size_t from = getenv("BLAS_FROM") ? (size_t)atoi(getenv("BLAS_FROM")) : 128;
    return lines >= from ? slg_cblas_kernels(isa, precision) : slg_product_kernels(isa, precision);
}
