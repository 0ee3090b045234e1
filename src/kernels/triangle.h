/* Small Cholesky factors, and solves with any. BLAS's trsv would take a lock on each call. */
#ifndef SLG_KERNELS_TRIANGLE_H
#define SLG_KERNELS_TRIANGLE_H

#include "kernels/isa.h"

enum { SLG_SMALL_TRIANGLE = 240 }; /* the largest order for `factor` */

typedef struct slg_triangle_table {
    /* x <- (U' U)^-1 x, for the upper triangle U of a row-major n x n matrix. */
    void (*solve)(size_t n, const void *U, void *x);
    /* Replaces the upper triangle of A by the U for which A = U' U, and changes nothing else. False
     * if A is not positive. Within the caches it beats LAPACK, whose blocks cost much to set up. */
    bool (*factor)(size_t n, void *A, size_t stride);
} slg_triangle_table;

SLG_DOUBLE_FAMILY(slg_triangle_table, triangle)

#endif
