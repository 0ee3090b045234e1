/* Making tiles: out of the user's matrix, and out of other tiles. */
#ifndef SLG_KERNELS_GATHER_H
#define SLG_KERNELS_GATHER_H

#include "kernels/tile.h"

/* Element (i, j) of the tile is row_scale_i (x_rc - centre_j) scale_j, for r = row(i), c = col(j).
 */
typedef struct slg_gather {
    slg_array X;
    size_t first_row, rows, cols;
    const int64_t *row_list;      /* row(i), or NULL for first_row + i */
    const uint32_t *col_list;     /* col(j), or NULL for j */
    const double *centre, *scale; /* both, or neither for 0 and 1 */
    const double *row_scale;      /* or NULL for 1 */
    bool ones;                    /* append a column that is 1 before row_scale */
} slg_gather;

/* The same request for `cols` adjacent columns only. It must have no col_list. */
static inline slg_gather slg_gather_columns(slg_gather request, size_t first, size_t cols)
{
    request.X.ptr = (const char *)request.X.ptr +
                    (int64_t)(first * slg_real_size(request.X.type)) * request.X.col_stride;
    request.cols = cols;
    if (request.centre) request.centre += first, request.scale += first;
    return request;
}

/* Whether X has its columns, and not its rows, close in memory. Gathered tiles keep that layout. */
static inline bool slg_lies_by_column(slg_array X)
{
    return X.cols > 1 ? X.row_stride == 1 && X.col_stride != 1 : X.row_stride == 1;
}

/* Elements in a buffer for a gathered tile of at most this shape. */
static inline size_t slg_tile_room(size_t rows, size_t cols)
{
    return (rows + 2 * (size_t)SLG_PAD) * (cols + 2 * (size_t)SLG_PAD);
}

/* Per column, with d = x - origin: sum_i s_i d, sum_i s_i d^2, and the largest |d| where s_i > 0.
 * All are padded to a multiple of SLG_PAD. */
typedef struct slg_moments {
    const void *origin;
    void *sum, *squares, *extent;
} slg_moments;

/* A matrix in 16 bits: x_ij is about values[i * stride + j] step_j. Rows and steps are padded. */
typedef struct slg_packed {
    int16_t *values;
    size_t cols, stride;
    float *step;
} slg_packed;

typedef struct slg_gather_table {
    slg_tile (*gather)(const slg_gather *request, void *buffer);
    /* Stores a tile as the rows from `first` on, clipped to what 16 bits hold. */
    void (*pack)(const slg_tile *X, const slg_packed *packed, size_t first);
    /* Squares each element of a gathered tile. */
    void (*square)(const slg_tile *X, void *buffer);
    /* The tile with a column x_j x_l for each j <= l of a gathered tile, in that order. */
    slg_tile (*column_products)(const slg_tile *X, void *buffer);
    /* `weights` is padded, or NULL for 1. */
    void (*add_moments)(const slg_tile *X, const double *weights, const slg_moments *moments);
} slg_gather_table;

SLG_KERNEL_FAMILY(slg_gather_table, gather)

#endif
