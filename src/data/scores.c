#include "data/scores.h"

#include "core/numbers.h"
#include "kernels/product.h"
#include "kernels/sparse.h"

/* Data that cannot be read in place is gathered on the stack, in blocks of this shape. */
enum { ALONG_MEMORY = 96, ACROSS_MEMORY = 32 };
enum { COST_OF_A_FETCH = 8 }; /* in flops */

static slg_status transpose_coefficients(slg_scorer *scorer, slg_arena *arena, slg_error *err)
{
    const size_t n = scorer->data->cols;
    const size_t width = slg_sparse_kernels(slg_best_isa(), SLG_F64)->width(scorer->lines);
    double *by_feature = slg_take(arena, n, width * sizeof(double));
    SLG_TRY(slg_arena_check(arena, err));
    for (size_t j = 0; j < n; j++)
        for (size_t k = 0; k < scorer->lines; k++)
            by_feature[j * width + k] = scorer->coef[k * n + j];
    scorer->by_feature = by_feature;
    return SLG_OK;
}

slg_status slg_scorer_init(slg_scorer *scorer, const slg_data *data, const double *coef,
                           size_t lines, int threads, slg_arena *arena, slg_error *err)
{
    *scorer = (slg_scorer){.data = data, .coef = coef, .lines = lines};
    if (data->sparse) SLG_TRY(slg_data_sparse_rows(data, threads, arena, &scorer->rows, err));
    const size_t entries = data->sparse ? scorer->rows.begin[data->rows] : data->rows * data->cols;
    scorer->flops = (double)entries * (double)(2 * lines + COST_OF_A_FETCH);
    if (data->sparse && lines > 1 && entries > 2 * data->cols)
        return transpose_coefficients(scorer, arena, err);
    return SLG_OK;
}

static void add_sparse(const slg_scorer *scorer, size_t first, size_t rows, slg_panel z)
{
    const slg_sparse_table *kernels = slg_sparse_kernels(slg_best_isa(), SLG_F64);
    const slg_sparse_tile tile = {&scorer->rows, first, rows};
    if (scorer->by_feature) {
        kernels->scores(&tile, scorer->by_feature, z);
        return;
    }
    for (size_t k = 0; k < z.lines; k++)
        kernels->scores(&tile, scorer->coef + k * scorer->data->cols,
                        (slg_panel){(double *)z.values + k * z.stride, 1, z.stride});
}

static void add_tile(const slg_scorer *scorer, const slg_tile *tile, slg_type type,
                     size_t first_col, slg_panel z)
{
    const slg_panel W = {(void *)(scorer->coef + first_col), scorer->lines, scorer->data->cols};
    (type == SLG_F64 ? slg_product_kernels : slg_narrow_kernels)(slg_best_isa(), SLG_F64)
        ->scores(tile, W, z);
}

static void add_gathered(const slg_scorer *scorer, size_t first, size_t rows, slg_panel z)
{
    _Alignas(64) double buffer[(ALONG_MEMORY + SLG_PAD) * ACROSS_MEMORY];
    const slg_data *data = scorer->data;
    const bool by_column = slg_lies_by_column(data->X);
    const size_t most_rows = by_column ? ALONG_MEMORY : ACROSS_MEMORY;
    const size_t most_cols = by_column ? ACROSS_MEMORY : ALONG_MEMORY;
    const int64_t col_bytes = data->X.col_stride * (int64_t)slg_real_size(data->X.type);
    for (size_t i = 0; i < rows; i += most_rows)
        for (size_t j = 0; j < data->cols; j += most_cols) {
            slg_gather request = slg_data_gather(data, first + i, slg_min(most_rows, rows - i));
            request.X.ptr = (const char *)request.X.ptr + (int64_t)j * col_bytes;
            request.cols = slg_min(most_cols, data->cols - j);
            const slg_tile tile =
                slg_gather_kernels(slg_best_isa(), SLG_F64)->gather(&request, buffer);
            add_tile(scorer, &tile, SLG_F64, j,
                     (slg_panel){(double *)z.values + i, z.lines, z.stride});
        }
}

void slg_scorer_add(const slg_scorer *scorer, size_t first, size_t rows, slg_panel z)
{
    const slg_type type = slg_widening_pays(z.lines) ? scorer->data->X.type : SLG_F64;
    if (scorer->data->sparse) {
        add_sparse(scorer, first, rows, z);
    } else if (slg_data_can_lend(scorer->data, type, true)) {
        const slg_tile tile = slg_data_lend(scorer->data, first, rows);
        add_tile(scorer, &tile, type, 0, z);
    } else {
        add_gathered(scorer, first, rows, z);
    }
}
