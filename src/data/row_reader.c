#include "data/row_reader.h"

#include "core/numbers.h"

enum { CACHE_LINE = 64, ENTRIES_IN_FLIGHT = 400, MOST_AHEAD = 16 };

void slg_row_reader_create(slg_row_reader *reader, const slg_design *design, bool intercept,
                           slg_arena *arena)
{
    const size_t entries = 1 + (size_t)(design->all_entries / design->all_rows);
    *reader = (slg_row_reader){
        .design = design,
        .intercept = intercept,
        .ahead = slg_min(slg_ceil_div(ENTRIES_IN_FLIGHT, entries), MOST_AHEAD),
        .values = SLG_TAKE(arena, double, slg_round_up(design->cols + 1, SLG_PAD))};
    if (design->sparse) {
        reader->index = SLG_TAKE(arena, uint32_t, design->cols + 1);
        return;
    }
    /* Each row is gathered as a matrix of its own, which lies by row whatever X does. */
    reader->kernels = slg_gather_kernels(slg_best_isa(), SLG_F64);
    reader->request = slg_design_gather(design, 0, 1);
    reader->request.row_list = NULL;
    reader->request.X.row_stride = 0;
    if (!design->plan.centre && !design->plan.scale)
        reader->request.centre = reader->request.scale = NULL;
    if (reader->values) reader->values[design->cols] = intercept;
}

static const char *dense_row(const slg_data *data, size_t i)
{
    return (const char *)data->X.ptr +
           slg_data_row(data, i) * data->X.row_stride * (int64_t)slg_real_size(data->X.type);
}

slg_row slg_row_read(slg_row_reader *reader, size_t i)
{
    const slg_design *design = reader->design;
    if (!design->sparse) {
        reader->request.X.ptr = dense_row(design->data, i);
        (void)reader->kernels->gather(&reader->request, reader->values);
        return (slg_row){design->cols + reader->intercept, reader->values, NULL};
    }
    const slg_sparse *X = &design->by_row;
    size_t count = 0;
    for (size_t e = X->begin[i]; e < X->end[i]; e++, count++) {
        reader->values[count] = X->value[e];
        reader->index[count] = X->index[e];
    }
    reader->values[count] = 1;
    reader->index[count] = (uint32_t)design->cols;
    return (slg_row){count + reader->intercept, reader->values, reader->index};
}

static void prefetch_bytes(const void *start, size_t bytes)
{
    for (size_t at = 0; at < bytes + CACHE_LINE - 1; at += CACHE_LINE)
        __builtin_prefetch((const char *)start + at, 0, 2);
}

void slg_row_prefetch(const slg_row_reader *reader, size_t i)
{
    const slg_design *design = reader->design;
    const slg_array X = design->data->X;
    if (design->sparse) {
        const size_t begin = design->by_row.begin[i], count = design->by_row.end[i] - begin;
        prefetch_bytes(design->by_row.value + begin, count * sizeof(double));
        prefetch_bytes(design->by_row.index + begin, count * sizeof(uint32_t));
        return;
    }
    const char *row = dense_row(design->data, i);
    const int64_t size = (int64_t)slg_real_size(X.type);
    if (X.col_stride == 1) prefetch_bytes(row, design->cols * size);
    else
        for (int64_t j = 0; j < X.cols; j++)
            __builtin_prefetch(row + j * X.col_stride * size, 0, 2);
}

void slg_row_prefetch_bounds(const slg_row_reader *reader, size_t i)
{
    __builtin_prefetch(reader->design->by_row.begin + i);
    __builtin_prefetch(reader->design->by_row.end + i);
}

slg_upcoming slg_row_locate(const slg_row_reader *reader, size_t i)
{
    const slg_data *data = reader->design->data;
    if (reader->design->sparse || reader->ahead > 1 || data->X.col_stride != 1)
        return (slg_upcoming){NULL, 0};
    return (slg_upcoming){dense_row(data, i), slg_real_size(data->X.type)};
}

slg_row slg_row_terms(const slg_row_reader *reader, size_t i)
{
    const slg_sparse *X = &reader->design->by_row;
    return (slg_row){X->end[i] - X->begin[i], NULL, X->index + X->begin[i]};
}
