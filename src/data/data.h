/* The user's arrays, as given. Only this folder knows their layout, index width and row subset. */
#ifndef SLG_DATA_DATA_H
#define SLG_DATA_DATA_H

#include "core/arena.h"
#include "core/parallel.h"
#include "kernels/gather.h"

enum { SLG_FIELDS = SLG_CLASSES + 1 };

/* A plain struct copy is a view that borrows `subset`: change its fields, and do not free it. */
struct slg_data {
    size_t rows, cols; /* of this view */
    size_t all_rows;   /* of the whole matrix, and so of every field */
    int64_t *subset;   /* the rows of this view, or NULL for all */
    bool sparse;
    slg_array X; /* the dense matrix, or the values of a sparse one */
    slg_orientation orientation;
    slg_array starts, indices;
    slg_array fields[SLG_FIELDS]; /* ptr is NULL where not set */
};

/* The row of the whole matrix that is row i of this view: for fields, and for messages. */
static inline int64_t slg_data_row(const slg_data *data, size_t i)
{
    return data->subset ? data->subset[i] : (int64_t)i;
}

/* SLG_EINVAL, naming `what`, unless `array` is a usable array of numbers. */
slg_status slg_check_numbers(slg_array array, const char *what, slg_error *err);
/* Describes a dense matrix without allocating. */
slg_status slg_data_init_dense(slg_data *data, slg_array X, slg_error *err);

/* Whether tiles of dense data in this precision can be read where they lie, by a reader that
 * takes a tile's row_list if `listed`. */
bool slg_data_can_lend(const slg_data *data, slg_type precision, bool listed);
/* Such a tile. Its `ahead` leads to the next `rows` rows. */
slg_tile slg_data_lend(const slg_data *data, size_t first, size_t rows);
/* A request that gathers these rows of dense data as they are; add to it what you need. */
slg_gather slg_data_gather(const slg_data *data, size_t first, size_t rows);

/* A canonical copy of sparse data by row: repeats added up, zeros dropped, all finite. */
slg_status slg_data_sparse_rows(const slg_data *data, int threads, slg_arena *arena,
                                slg_sparse *rows, slg_error *err);
/* The same entries with lines and indices exchanged; `width` is the range of the indices. */
slg_status slg_sparse_transpose(const slg_sparse *X, size_t width, int threads, slg_arena *arena,
                                slg_sparse *transposed, slg_error *err);

/* Room for `begin` and `end`, and for `index` and `value`. Check the arena afterwards. */
void slg_sparse_take_lines(slg_sparse *X, size_t lines, slg_arena *arena);
void slg_sparse_take_entries(slg_sparse *X, size_t entries, slg_arena *arena);

/* Of `threads`, those worth using for a walk over the entries. */
int slg_sparse_threads(const slg_sparse *X, int threads);
/* As slg_part, for lines that take time in proportion to their entries. */
slg_range slg_sparse_part(const slg_sparse *X, size_t grain, size_t part, size_t parts);

/* For when a pass over dense data has met NaN or overflowed: SLG_EINVAL naming the first value
 * that is not finite or is beyond `limit`, or SLG_OK if there is none. */
slg_status slg_data_find_bad_value(const slg_data *data, double limit, slg_error *err);
/* The error for such a value. */
slg_status slg_refuse_value(double value, int64_t row, size_t column, slg_error *err);

/* Squares of larger values, summed over many rows, would overflow. */
#define SLG_LARGEST_VALUE 1e140

#endif
