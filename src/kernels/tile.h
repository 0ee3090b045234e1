/* The pieces of data that kernels work on. Elements have the precision of the kernel's variant. */
#ifndef SLG_KERNELS_TILE_H
#define SLG_KERNELS_TILE_H

#include "kernels/isa.h"

/* Some rows of X. x_ij is values[i * stride + j], or values[j * stride + i] if by_column. */
typedef struct slg_tile {
    const void *values;
    size_t rows, cols, stride;
    bool by_column;
    size_t ahead; /* elements from each value to its like in the next tile, to prefetch; or 0 */
    /* By row only, or NULL: row i lies at row_list[i] * stride. `ahead` then counts entries of this
     * list. */
    const int64_t *row_list;
} slg_tile;

/* The same rows, with `cols` adjacent columns only. */
static inline slg_tile slg_tile_columns(slg_tile X, slg_type precision, size_t first, size_t cols)
{
    X.values =
        (const char *)X.values + first * (X.by_column ? X.stride : 1) * slg_real_size(precision);
    X.cols = cols;
    return X;
}

/* One line for each of q scores: entry (k, i) is values[k * stride + i]. Lines that a kernel writes
 * have room up to a multiple of SLG_PAD, and what it leaves there means nothing. */
typedef struct slg_panel {
    void *values;
    size_t lines, stride;
} slg_panel;

/* Compressed lines (rows, or columns): line i is entries begin[i]..end[i]-1, with no index twice.
 */
typedef struct slg_sparse {
    size_t lines;
    size_t *begin, *end;
    uint32_t *index;
    double *value;
} slg_sparse;

/* Arrays with q numbers a row are kept in strips of SLG_PAD rows, so that a kernel, which has a row
 * in each lane, walks through them in order. This is the place of number k of row i. */
static inline size_t slg_strip_at(size_t i, size_t k, size_t q)
{
    return (i / SLG_PAD * q + k) * SLG_PAD + i % SLG_PAD;
}

#endif
