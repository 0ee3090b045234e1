/* Arithmetic between vectors of doubles and vectors in the variant's precision. */
#ifndef SLG_KERNELS_VECTOR_H
#define SLG_KERNELS_VECTOR_H

#include "kernels/isa.h"

typedef struct slg_vector_table {
    double (*dot)(size_t n, const void *x, const double *y);
    /* y += a x */
    void (*add)(size_t n, double a, const void *x, double *y);
    /* out <- a x + b y; out may be x or y */
    void (*blend)(size_t n, double a, const double *x, double b, const double *y, void *out);
    /* total += x, x <- 0 */
    void (*drain)(size_t n, void *x, double *total);
} slg_vector_table;

SLG_KERNEL_FAMILY(slg_vector_table, vector)

#endif
