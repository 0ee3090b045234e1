#include "data/data.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Sparse indices and CBLAS sizes have 32 bits, and padding needs some room. */
static const int64_t MOST_COLUMNS = 2000000000;

slg_status slg_check_numbers(slg_array array, const char *what, slg_error *err)
{
    if ((unsigned)array.type >= SLG_TEXT)
        return slg_fail(err, SLG_EINVAL, "%s must hold numbers", what);
    if (array.rows < 0 || array.cols < 0)
        return slg_fail(err, SLG_EINVAL, "%s has the shape %" PRId64 " x %" PRId64, what,
                        array.rows, array.cols);
    if (!array.ptr && array.rows > 0 && array.cols > 0)
        return slg_fail(err, SLG_EINVAL, "%s is NULL", what);
    return SLG_OK;
}

static slg_status check_features(slg_array values, int64_t cols, slg_error *err)
{
    SLG_TRY(slg_check_numbers(values, "X", err));
    if (values.type != SLG_F64 && values.type != SLG_F32)
        return slg_fail(err, SLG_EINVAL, "X must be float64 or float32");
    if (cols > MOST_COLUMNS)
        return slg_fail(err, SLG_EINVAL, "X has %" PRId64 " columns; the limit is %" PRId64, cols,
                        MOST_COLUMNS);
    return SLG_OK;
}

/* Puts `data` on the heap, with room after it for a list of rows. */
static slg_status keep(const slg_data *data, size_t listed_rows, slg_data **out, slg_error *err)
{
    *out = calloc(1, sizeof *data + listed_rows * sizeof(int64_t));
    if (!*out) return slg_fail(err, SLG_ENOMEM, "out of memory for data");
    **out = *data;
    return SLG_OK;
}

static slg_status clear(slg_data **out, slg_error *err)
{
    if (!out) return slg_fail(err, SLG_EINVAL, "out must not be NULL");
    *out = NULL;
    return SLG_OK;
}

slg_status slg_data_init_dense(slg_data *data, slg_array X, slg_error *err)
{
    SLG_TRY(check_features(X, X.cols, err));
    /* The stride along a single row or column can be anything. */
    if (X.cols == 1) X.col_stride = X.row_stride == 1 ? X.rows : 1;
    if (X.rows == 1) X.row_stride = X.col_stride == 1 ? X.cols : 1;
    *data = (slg_data){.rows = X.rows, .cols = X.cols, .all_rows = X.rows, .X = X};
    return SLG_OK;
}

slg_status slg_data_dense(slg_array X, slg_data **out, slg_error *err)
{
    slg_data data;
    SLG_TRY(clear(out, err));
    SLG_TRY(slg_data_init_dense(&data, X, err));
    return keep(&data, 0, out, err);
}

static slg_status check_vector(slg_array vector, bool integers, const char *what, slg_error *err)
{
    SLG_TRY(slg_check_numbers(vector, what, err));
    if (vector.cols != 1 || (vector.rows > 1 && vector.row_stride != 1))
        return slg_fail(err, SLG_EINVAL, "%s must be a contiguous vector", what);
    if (integers && vector.type != SLG_I32 && vector.type != SLG_I64)
        return slg_fail(err, SLG_EINVAL, "%s must be 32- or 64-bit integers", what);
    return SLG_OK;
}

static slg_status check_starts(slg_array starts, int64_t lines, int64_t entries, const char *line,
                               slg_error *err)
{
    if (starts.rows != lines + 1)
        return slg_fail(err, SLG_EINVAL,
                        "starts has %" PRId64 " entries; %" PRId64 " %ss need one more than that",
                        starts.rows, lines, line);
    for (int64_t i = 0; i < lines; i++) {
        const double begin = slg_at(starts, i, 0), end = slg_at(starts, i + 1, 0);
        if (begin < 0 || end < begin || end > (double)entries)
            return slg_fail(err, SLG_EINVAL,
                            "%s %" PRId64 " runs from entry %.0f to %.0f, of %" PRId64, line, i,
                            begin, end, entries);
    }
    return SLG_OK;
}

slg_status slg_data_sparse(slg_orientation orientation, int64_t rows, int64_t cols,
                           slg_array starts, slg_array indices, slg_array values, slg_data **out,
                           slg_error *err)
{
    SLG_TRY(clear(out, err));
    if (rows < 0 || cols < 0 || rows > UINT32_MAX || (unsigned)orientation > SLG_CSC)
        return slg_fail(err, SLG_EINVAL,
                        "a sparse matrix must be CSR or CSC with 0 to %" PRIu32
                        " rows; this one is %" PRId64 " x %" PRId64,
                        UINT32_MAX, rows, cols);
    SLG_TRY(check_features(values, cols, err));
    SLG_TRY(check_vector(starts, true, "starts", err));
    SLG_TRY(check_vector(indices, true, "indices", err));
    SLG_TRY(check_vector(values, false, "values", err));
    if (indices.rows != values.rows)
        return slg_fail(err, SLG_EINVAL, "there are %" PRId64 " indices for %" PRId64 " values",
                        indices.rows, values.rows);
    const bool by_row = orientation == SLG_CSR;
    SLG_TRY(
        check_starts(starts, by_row ? rows : cols, values.rows, by_row ? "row" : "column", err));
    const slg_data data = {.rows = rows,
                           .cols = cols,
                           .all_rows = rows,
                           .sparse = true,
                           .X = values,
                           .orientation = orientation,
                           .starts = starts,
                           .indices = indices};
    return keep(&data, 0, out, err);
}

slg_status slg_data_subset(const slg_data *data, slg_array rows, slg_data **out, slg_error *err)
{
    SLG_TRY(clear(out, err));
    if (!data) return slg_fail(err, SLG_EINVAL, "data must not be NULL");
    SLG_TRY(slg_check_numbers(rows, "the list of rows", err));
    if (rows.cols != 1) return slg_fail(err, SLG_EINVAL, "the list of rows must have one column");
    for (int64_t i = 0; i < rows.rows; i++) {
        const double row = slg_at(rows, i, 0);
        if (!isfinite(row) || row < 0 || row >= (double)data->rows || row != floor(row))
            return slg_fail(err, SLG_EINVAL,
                            "entry %" PRId64 " of the list of rows is %g; there are %zu rows", i,
                            row, data->rows);
    }
    SLG_TRY(keep(data, rows.rows, out, err));
    slg_data *view = *out;
    view->rows = rows.rows;
    view->subset = (int64_t *)(view + 1);
    for (int64_t i = 0; i < rows.rows; i++)
        view->subset[i] = slg_data_row(data, (size_t)slg_at(rows, i, 0));
    return SLG_OK;
}

slg_status slg_data_set(slg_data *data, slg_field field, slg_array value, slg_error *err)
{
    static const char *const names[] = {"labels", "weights", "offsets", "targets", "classes"};
    if (!data || (unsigned)field >= SLG_FIELDS)
        return slg_fail(err, SLG_EINVAL, "slg_data_set needs data and a field");
    if (value.ptr) {
        const bool classes = field == SLG_CLASSES,
                   wide = field == SLG_OFFSETS || field == SLG_TARGETS;
        if (!classes || value.type != SLG_TEXT)
            SLG_TRY(slg_check_numbers(value, names[field], err));
        if (!classes && (size_t)value.rows != data->all_rows)
            return slg_fail(err, SLG_EINVAL, "there are %" PRId64 " %s for %zu rows", value.rows,
                            names[field], data->all_rows);
        if (value.cols < 1 || (value.cols > 1 && !wide))
            return slg_fail(err, SLG_EINVAL, "%s cannot have %" PRId64 " columns", names[field],
                            value.cols);
    }
    data->fields[field] = value;
    return SLG_OK;
}

int64_t slg_data_rows(const slg_data *data) { return data ? (int64_t)data->rows : 0; }
int64_t slg_data_cols(const slg_data *data) { return data ? (int64_t)data->cols : 0; }
void slg_data_free(slg_data *data) { free(data); }

/* ---- Dense tiles ---- */

bool slg_data_can_lend(const slg_data *data, slg_type precision, bool listed)
{
    const slg_array X = data->X;
    if (data->sparse || (data->subset && !listed) || X.type != precision) return false;
    return slg_lies_by_column(X) ? X.col_stride >= X.rows && !data->subset
                                 : X.col_stride == 1 && X.row_stride >= X.cols;
}

slg_tile slg_data_lend(const slg_data *data, size_t first, size_t rows)
{
    const slg_array X = data->X;
    if (data->subset) {
        const bool more = first + 2 * rows + SLG_PAD <= data->rows; /* prefetches go in blocks */
        return (slg_tile){
            X.ptr, rows, data->cols, X.row_stride, false, more ? rows : 0, data->subset + first};
    }
    const bool by_column = slg_lies_by_column(X);
    const char *values = (const char *)X.ptr + first * X.row_stride * slg_real_size(X.type);
    return (slg_tile){values,     rows,
                      data->cols, by_column ? X.col_stride : X.row_stride,
                      by_column,  rows * X.row_stride,
                      NULL};
}

slg_gather slg_data_gather(const slg_data *data, size_t first, size_t rows)
{
    return (slg_gather){.X = data->X,
                        .first_row = first,
                        .rows = rows,
                        .cols = data->cols,
                        .row_list = data->subset ? data->subset + first : NULL};
}

slg_status slg_refuse_value(double value, int64_t row, size_t column, slg_error *err)
{
    if (isfinite(value))
        return slg_fail(err, SLG_EINVAL,
                        "X holds %g at row %" PRId64
                        ", column %zu; the limit is %g, so rescale the column",
                        value, row, column, SLG_LARGEST_VALUE);
    return slg_fail(err, SLG_EINVAL, "X holds %s at row %" PRId64 ", column %zu",
                    isnan(value) ? "NaN" : "infinity", row, column);
}

slg_status slg_data_find_bad_value(const slg_data *data, double limit, slg_error *err)
{
    for (size_t i = 0; i < data->rows; i++)
        for (size_t j = 0; j < data->cols; j++) {
            const double x = slg_at(data->X, slg_data_row(data, i), (int64_t)j);
            if (!isfinite(x) || fabs(x) > limit)
                return slg_refuse_value(x, slg_data_row(data, i), j, err);
        }
    return SLG_OK;
}
