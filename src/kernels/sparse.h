/* The matrix products on sparse rows. */
#ifndef SLG_KERNELS_SPARSE_H
#define SLG_KERNELS_SPARSE_H

#include "kernels/tile.h"

/* Rows first..first+rows-1 of X. */
typedef struct slg_sparse_tile {
    const slg_sparse *X;
    size_t first, rows;
} slg_sparse_tile;

/* Coefficients and gradients go by feature: (j, k) is at j * width + k, and the rest is 0. */
typedef struct slg_sparse_table {
    size_t (*width)(size_t q);
    /* S_ki += sum_j x_ij W_jk */
    void (*scores)(const slg_sparse_tile *tile, const void *W, slg_panel S);
    /* G_jk += sum_i x_ij R_ki, or with x_ij^2 */
    void (*gradient)(const slg_sparse_tile *tile, bool squared, slg_panel R, void *G);

    /* The gradient in two steps, for threads that share out the columns. The first copies a tile's
     * R into `kept`, which has q numbers a row. */
    void (*keep)(const slg_sparse_tile *tile, slg_panel R, void *kept);
    /* For a tile of columns: out_jk <- factor sum_i x_ij kept_ik, or with x_ij^2. */
    void (*column_sums)(const slg_sparse_tile *tile, bool squared, size_t q, const void *kept,
                        double factor, double *out);
} slg_sparse_table;

SLG_KERNEL_FAMILY(slg_sparse_table, sparse)

#endif
