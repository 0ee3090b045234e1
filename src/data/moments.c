/* Column statistics in one pass, which is also the check for NaN. Sums are of the distances from
 * one row of the data, the origin, so that a large mean does not cancel the variance away. */
#include "core/numbers.h"
#include "core/parallel.h"
#include "data/design.h"

#include <math.h>

enum { WIDE = 2048 }; /* columns */
enum { ENTRIES_AHEAD = 24 };

typedef struct survey {
    slg_design *design;
    size_t parts, band; /* of the rows; and the columns that a task takes */
    size_t room, tile_rows;
    double *origin;
    /* For each part: sum, squares and extent, `room` of each. Sparse data, whose entries go to
     * scattered columns, has a column's three together. */
    double *sums;
    size_t between_sums, between_columns;
    double *tiles;
} survey;

static double weight_of(const slg_design *design, size_t i)
{
    return design->plan.weights ? design->plan.weights[i] : 1;
}

static inline slg_moments moments_of(const survey *s, size_t part, size_t column)
{
    double *sum = s->sums + 3 * s->room * part + column * s->between_columns;
    return (slg_moments){s->origin ? s->origin + column : NULL, sum, sum + s->between_sums,
                         sum + 2 * s->between_sums};
}

/* Wide data is shared out by bands of columns, which need no sums of their own. */
static void survey_dense(void *context, size_t task, int worker)
{
    const survey *s = context;
    const slg_data *data = s->design->data;
    const slg_gather_table *kernels = slg_gather_kernels(slg_best_isa(), SLG_F64);
    const slg_range rows = slg_part(data->rows, SLG_PAD, task % s->parts, s->parts);
    const size_t j = task / s->parts * s->band, cols = slg_min(s->band, data->cols - j);
    const slg_moments moments = moments_of(s, task % s->parts, j);
    const double *weights = s->design->plan.weights;
    for (size_t i = rows.begin; i < rows.end; i += s->tile_rows) {
        const size_t count = slg_min(s->tile_rows, rows.end - i);
        const slg_gather request = slg_gather_columns(slg_data_gather(data, i, count), j, cols);
        const slg_tile tile =
            s->tiles ? kernels->gather(&request,
                                       s->tiles + worker * slg_tile_room(s->tile_rows, s->band))
                     : slg_tile_columns(slg_data_lend(data, i, count), SLG_F64, j, cols);
        kernels->add_moments(&tile, weights ? weights + i : NULL, &moments);
    }
}

/* The origin is 0 in any column that has zeros, so they add nothing. */
static void survey_sparse(void *context, size_t part, int worker)
{
    (void)worker;
    const survey *s = context;
    const slg_sparse X = s->design->by_row;
    double *restrict sums = moments_of(s, part, 0).sum;
    const double *origin = s->origin;
    const size_t last = X.begin[X.lines] - 1;
    const slg_range rows = slg_sparse_part(&X, 1, part, s->parts);
    for (size_t i = rows.begin; i < rows.end; i++) {
        const double weight = weight_of(s->design, i);
        for (size_t e = X.begin[i], end = weight > 0 ? X.end[i] : 0; e < end; e++) {
            __builtin_prefetch(sums + 3 * (size_t)X.index[slg_min(e + ENTRIES_AHEAD, last)], 1);
            const size_t j = X.index[e];
            const double d = X.value[e] - (origin ? origin[j] : 0);
            sums[3 * j] += weight * d;
            sums[3 * j + 1] += weight * d * d;
            sums[3 * j + 2] = fabs(d) > sums[3 * j + 2] ? fabs(d) : sums[3 * j + 2];
        }
    }
}

/* The first row with any weight, on the lowest rank that has one. */
static slg_status choose_origin(survey *s, slg_arena *scratch, slg_error *err)
{
    const slg_design *design = s->design;
    size_t i = 0;
    while (i < design->rows && weight_of(design, i) == 0) i++;
    const double has_row = 1;
    slg_gathered all;
    SLG_TRY(slg_ranks_gather(&design->plan.ranks, &has_row, i < design->rows, scratch, &all, err));
    if (i < design->rows && all.before == 0) {
        const slg_sparse X = design->by_row;
        for (size_t j = 0; !design->sparse && j < design->cols; j++)
            s->origin[j] = slg_at(design->data->X, slg_data_row(design->data, i), (int64_t)j);
        for (size_t e = design->sparse ? X.begin[i] : 0; design->sparse && e < X.end[i]; e++)
            s->origin[X.index[e]] = X.value[e];
    }
    return slg_ranks_sum(&design->plan.ranks, s->origin, design->cols, err);
}

/* Marks the columns of the origin that some row lacks. Usually a few rows settle it. */
static void find_gaps(const survey *s, double *gaps)
{
    const slg_design *design = s->design;
    const slg_sparse X = design->by_row;
    double *streak = gaps, rows = 0;
    for (size_t i = 0, unbroken = 1; i < design->rows && unbroken > 0; i++) {
        if (weight_of(design, i) == 0) continue;
        unbroken = 0;
        for (size_t e = X.begin[i]; e < X.end[i]; e++)
            if (s->origin[X.index[e]] != 0 && streak[X.index[e]] == rows)
                streak[X.index[e]]++, unbroken++;
        rows++;
    }
    for (size_t j = 0; j < design->cols; j++)
        if (s->origin[j] != 0) gaps[j] = streak[j] < rows;
}

/* Only a sparse column without zeros can be centred in place; any other has a mean of at most
 * sqrt(rows) deviations, which does no harm. */
static slg_status keep_full_columns(survey *s, slg_error *err)
{
    slg_design *design = s->design;
    double *gaps = design->centre;
    find_gaps(s, gaps);
    SLG_TRY(slg_ranks_sum(&design->plan.ranks, gaps, design->cols, err));
    bool any = false;
    for (size_t j = 0; j < design->cols; j++) {
        if (s->origin[j] == 0) continue;
        if (gaps[j] > 0) s->origin[j] = 0;
        design->centre[j] = s->origin[j];
        any = any || s->origin[j] != 0;
    }
    if (!any) s->origin = NULL;
    return SLG_OK;
}

static double merge_parts(const void *context, slg_range columns)
{
    const survey *s = context;
    double total = 0;
    for (size_t j = columns.begin; j < columns.end; j++) {
        const slg_moments all = moments_of(s, 0, j);
        double *sum = all.sum, *squares = all.squares, *extent = all.extent;
        for (size_t part = 3 * s->room; part < 3 * s->room * s->parts; part += 3 * s->room) {
            *sum += sum[part];
            *squares += squares[part];
            *extent = extent[part] > *extent ? extent[part] : *extent;
        }
        total += !isfinite(*squares) ||
                 *extent + (s->origin ? fabs(s->origin[j]) : 0) > SLG_LARGEST_VALUE;
    }
    return total;
}

static double conclude(const void *context, slg_range columns)
{
    const survey *s = context;
    const slg_design *design = s->design;
    for (size_t j = columns.begin; j < columns.end; j++) {
        const slg_moments all = moments_of(s, 0, j);
        const double *sum = all.sum, *squares = all.squares, *extent = all.extent;
        const double shift = *sum / design->all_rows;
        const double variance = *squares / design->all_rows - shift * shift;
        design->mean[j] = (s->origin ? s->origin[j] : 0) + shift;
        design->deviation[j] = variance > 1e-290 ? sqrt(variance) : *extent / 2; /* underflow */
        design->extent[j] = *extent + fabs(shift);
        if (!design->sparse) design->centre[j] = 1;
    }
    return 0;
}

static slg_status measure(slg_design *design, slg_arena *scratch, slg_error *err)
{
    const slg_ranks *ranks = &design->plan.ranks;
    const size_t n = design->cols;
    const double entries =
        design->sparse ? (double)design->by_row.begin[design->rows] : (double)(design->rows * n);
    const int threads = slg_threads_for(design->plan.threads, 20 * entries);
    survey s = {.design = design, .room = slg_round_up(n, SLG_PAD)};
    s.between_sums = design->sparse ? 1 : s.room;
    s.between_columns = design->sparse ? 3 : 1;
    const bool by_column = slg_lies_by_column(design->data->X), wide = !design->sparse && n > WIDE;
    s.band = !wide ? n : by_column ? SLG_PAD * 4 : WIDE / 2;
    const size_t bands = wide ? slg_ceil_div(n, s.band) : 1;
    s.parts = slg_min(slg_ceil_div(threads, bands), 1 + (size_t)(entries / (4.0 * (double)n + 1)));
    s.tile_rows = by_column ? 256 : SLG_PAD;
    const int workers = (int)slg_min(threads, s.parts * bands);
    s.origin = SLG_TAKE(scratch, double, s.room);
    s.sums = SLG_TAKE(scratch, double, 3 * s.room * s.parts);
    if (!design->sparse && !slg_data_can_lend(design->data, SLG_F64, false))
        s.tiles = SLG_TAKE(scratch, double, workers *slg_tile_room(s.tile_rows, s.band));
    SLG_TRY(slg_ranks_check(ranks, scratch, err));

    SLG_TRY(choose_origin(&s, scratch, err));
    if (design->sparse) SLG_TRY(keep_full_columns(&s, err));
    slg_parallel(workers, s.parts * bands, design->sparse ? survey_sparse : survey_dense, &s);
    const bool suspect = slg_sum_chunks(threads, n, 3, merge_parts, &s) > 0 && !design->sparse;
    SLG_TRY(slg_ranks_agree(
        ranks, suspect ? slg_data_find_bad_value(design->data, SLG_LARGEST_VALUE, err) : SLG_OK,
        err));
    SLG_TRY(slg_ranks_sum(ranks, s.sums, 3 * s.room, err)); /* a sum of extents is a bound too */
    slg_sum_chunks(threads, n, 6, conclude, &s);
    return SLG_OK;
}

slg_status slg_design_measure(slg_design *design, slg_error *err)
{
    slg_arena scratch = {0};
    const slg_status status = measure(design, &scratch, err);
    slg_arena_free(&scratch);
    return status;
}
