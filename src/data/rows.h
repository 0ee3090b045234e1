/* Rows of any numeric array, as plain doubles. */
#ifndef SLG_DATA_ROWS_H
#define SLG_DATA_ROWS_H

#include <softlogit.h>
#include <stdbool.h>

/* Whether the elements follow each other in memory, row by row. */
static inline bool slg_is_packed(slg_array x)
{
    return (x.cols == 1 || x.col_stride == 1) && (x.rows == 1 || x.row_stride == x.cols);
}

/* Copies `count` rows from `first` into `out`, row by row. */
void slg_copy_rows(slg_array x, size_t first, size_t count, double *out);

/* The same rows, where they lie if that is possible and otherwise in `buffer`. */
static inline const double *slg_read_rows(slg_array x, size_t first, size_t count, double *buffer)
{
    if (x.type == SLG_F64 && slg_is_packed(x)) return (const double *)x.ptr + first * x.cols;
    slg_copy_rows(x, first, count, buffer);
    return buffer;
}

#endif
