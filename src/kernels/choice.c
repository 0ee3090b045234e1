/* Which shapes go to CBLAS. Compiled once. */
#include "kernels/product.h"

enum { BLAS_FROM_LINES = 128, BLAS_FROM_ORDER = 1200 };

static const slg_product_table *choose(slg_type precision, bool blas)
{
    const slg_isa isa = slg_best_isa();
    return blas ? slg_cblas_kernels(isa, precision) : slg_product_kernels(isa, precision);
}

const slg_product_table *slg_fastest_products(slg_type precision, size_t lines)
{
    return choose(precision, lines >= BLAS_FROM_LINES);
}

const slg_product_table *slg_fastest_gram(slg_type precision, size_t order)
{
    return choose(precision, order >= BLAS_FROM_ORDER);
}
