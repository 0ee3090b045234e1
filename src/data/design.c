#include "data/design.h"

#include "core/numbers.h"
#include "core/parallel.h"

#include <math.h>
#include <string.h>

static slg_status count_rows(slg_design *design, slg_error *err)
{
    const double entries = design->sparse ? (double)design->by_row.begin[design->rows]
                                          : (double)design->rows * (double)design->cols;
    const double own[] = {(double)design->rows, entries,
                          design->rows == 0 || slg_data_can_lend(design->data, SLG_F32, true)};
    slg_gathered all;
    SLG_TRY(slg_ranks_gather(&design->plan.ranks, own, 3, &design->arena, &all, err));
    design->holds_float = true;
    for (size_t i = 0; i < all.count; i += 3) {
        if (i == all.before) design->first_row = (size_t)design->all_rows;
        design->all_rows += all.values[i];
        design->all_entries += all.values[i + 1];
        design->holds_float = design->holds_float && all.values[i + 2] > 0;
    }
    return SLG_OK;
}

/* A power of two within a factor of two of 1 / size. */
static double inverse_power_of_two(double size)
{
    union {
        double value;
        uint64_t bits;
    } x = {fmax(size * M_SQRT2, 0x1p-1000)};
    x.bits = (2046 - (x.bits >> 52)) << 52;
    return x.value;
}

/* On entry centre_j is non-zero where column j may be centred. */
static double choose_frame(const void *context, slg_range columns)
{
    const slg_design *design = context;
    for (size_t j = columns.begin; j < columns.end; j++) {
        const double mean = design->mean[j], deviation = design->deviation[j];
        /* A mean that a few outliers have made would move all the other rows off centre. One that
         * a huge code has made, even in most rows, would round them away. */
        const double least = deviation < 1e4 ? deviation / 4 : 8 * deviation;
        const bool centred = design->plan.centre && design->centre[j] != 0 && fabs(mean) > least;
        const double centre = centred ? mean : 0, size = fmax(deviation, fabs(mean - centre));
        design->centre[j] = centre;
        design->scale[j] = !design->plan.scale ? 1 : size > 0 ? inverse_power_of_two(size) : 0;
        design->extent[j] = (design->extent[j] + fabs(mean - centre)) * design->scale[j];
    }
    return 0;
}

static bool suits(const slg_design *like, const slg_design *design)
{
    if (!like || like->cols != design->cols || like->source_count != design->source_count ||
        like->sparse != design->sparse)
        return false;
    for (size_t s = 0; s < design->source_count; s++)
        if (like->sources[s].column != design->sources[s].column ||
            like->sources[s].feature != design->sources[s].feature)
            return false;
    for (size_t j = 0; j < design->cols; j++) {
        const double old = like->scale[j], scale = design->scale[j];
        const bool lost_centre = design->sparse && like->centre[j] != 0 && design->centre[j] == 0;
        if (old > 4 * scale || scale > 4 * old || lost_centre ||
            fabs(like->centre[j] - design->centre[j]) * scale > 1)
            return false;
    }
    return true;
}

static void take_frame(const slg_design *like, slg_design *design)
{
    for (size_t j = 0; j < design->cols; j++) {
        if (design->scale[j] == 0) continue;
        const double shift = fabs(like->centre[j] - design->centre[j]);
        design->extent[j] = (design->extent[j] / design->scale[j] + shift) * like->scale[j];
        design->centre[j] = like->centre[j];
        design->scale[j] = like->scale[j];
    }
}

static double apply_frame(const void *context, slg_range rows)
{
    const slg_design *design = context;
    const slg_sparse X = design->by_row;
    const bool centred = design->off_centre > 0;
    for (size_t i = rows.begin; i < rows.end; i++)
        for (size_t e = X.begin[i]; e < X.end[i]; e++) {
            const size_t j = X.index[e];
            X.value[e] = (X.value[e] - (centred ? design->centre[j] : 0)) * design->scale[j];
        }
    return 0;
}

slg_status slg_design_create(slg_design *design, const slg_data *data, slg_design_plan plan,
                             slg_error *err)
{
    *design = (slg_design){
        .data = data, .plan = plan, .rows = data->rows, .cols = data->cols, .sparse = data->sparse};
    slg_arena *arena = &design->arena;
    if (design->sparse) {
        const slg_status status =
            slg_data_sparse_rows(data, plan.threads, arena, &design->by_row, err);
        SLG_TRY(slg_ranks_agree(&plan.ranks, status, err));
        SLG_TRY(slg_design_compact(design, err));
    }
    SLG_TRY(count_rows(design, err));

    const size_t room = slg_round_up(design->cols, SLG_PAD);
    design->centre = SLG_TAKE(arena, double, room);
    design->scale = SLG_TAKE(arena, double, room);
    design->mean = SLG_TAKE(arena, double, room);
    design->deviation = SLG_TAKE(arena, double, room);
    design->extent = SLG_TAKE(arena, double, room);
    SLG_TRY(slg_ranks_check(&plan.ranks, arena, err));
    SLG_TRY(slg_design_measure(design, err));

    slg_sum_chunks(plan.threads, design->cols, 4, choose_frame, design);
    design->alike = suits(plan.like, design);
    if (design->alike) take_frame(plan.like, design);
    for (size_t j = 0; j < design->cols; j++)
        if (design->centre[j] != 0)
            design->off_centre =
                fmax(design->off_centre, fabs(design->centre[j]) * design->scale[j]);
    if (design->sparse && plan.scale)
        slg_sum_chunks(plan.threads, design->rows,
                       1 + (size_t)(design->all_entries / design->all_rows), apply_frame, design);
    return SLG_OK;
}

void slg_design_release(slg_design *design) { slg_arena_free(&design->arena); }

slg_status slg_design_transpose(slg_design *design, slg_error *err)
{
    if (!design->sparse || design->by_column.index) return SLG_OK;
    return slg_sparse_transpose(&design->by_row, design->cols, design->plan.threads, &design->arena,
                                &design->by_column, err);
}

bool slg_design_lends(const slg_design *design, slg_type precision, bool listed)
{
    return slg_data_can_lend(design->data, precision, listed) &&
           slg_design_is_near_zero(design, precision);
}

slg_gather slg_design_gather(const slg_design *design, size_t first, size_t rows)
{
    slg_gather request = slg_data_gather(design->data, first, rows);
    request.centre = design->centre;
    request.scale = design->scale;
    return request;
}

slg_tile slg_design_column_block(const slg_design *design, slg_range columns, const double *factors,
                                 double *buffer)
{
    const size_t first = columns.begin, cols = columns.end - first;
    if (design->sparse) {
        const slg_sparse X = design->by_column;
        const size_t stride = slg_round_up(design->rows, SLG_PAD);
        memset(buffer, 0, cols * stride * sizeof *buffer);
        for (size_t j = first; j < columns.end; j++)
            for (size_t e = X.begin[j]; e < X.end[j]; e++)
                buffer[(j - first) * stride + X.index[e]] = factors[j] * X.value[e];
        return (slg_tile){buffer, design->rows, cols, stride, true, 0, NULL};
    }
    slg_gather request =
        slg_gather_columns(slg_design_gather(design, 0, design->rows), first, cols);
    for (size_t j = 0; j < cols; j++) buffer[j] = request.scale[j] * factors[first + j];
    request.scale = buffer;
    return slg_gather_kernels(slg_best_isa(), SLG_F64)
        ->gather(&request, buffer + slg_round_up(cols, SLG_PAD));
}
