/* The two operations of coordinate descent, on a dense float32 column x whose rows have scales s.
 */
#ifndef SLG_KERNELS_COLUMN_H
#define SLG_KERNELS_COLUMN_H

#include "kernels/isa.h"

typedef struct slg_column_table {
    /* sum_i s_i x_i r_i */
    double (*dot)(size_t n, const float *s, const float *x, const float *r);
    /* r_i += t s_i x_i */
    void (*add)(size_t n, float t, const float *s, const float *x, float *r);
} slg_column_table;

SLG_DOUBLE_FAMILY(slg_column_table, column)

#endif
