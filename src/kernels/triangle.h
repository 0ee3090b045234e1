/* Solves with a Cholesky factor. BLAS's trsv would take a lock on each call. */
#ifndef SLG_KERNELS_TRIANGLE_H
#define SLG_KERNELS_TRIANGLE_H

#include "kernels/isa.h"

typedef struct slg_triangle_table {
    /* x <- (U' U)^-1 x, for the upper triangle U of a row-major n x n matrix. */
    void (*solve)(size_t n, const void *U, void *x);
} slg_triangle_table;

SLG_KERNEL_FAMILY(slg_triangle_table, triangle)

#endif
