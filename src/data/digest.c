/* What a long fit of dense data can afford one more pass for: the size of each row, which is a
 * guide to its leverage, and a 16-bit copy, which passes that only steer read four times as fast.
 */
#include "core/numbers.h"
#include "data/design.h"
#include "kernels/product.h"

#include <math.h>

typedef struct job {
    const slg_design *design;
    size_t parts, tile_rows;
    float *ones, *tiles, *sizes;
    slg_packed packed;
} job;

static void digest_part(void *context, size_t part, int worker)
{
    (void)worker;
    const job *j = context;
    const slg_design *design = j->design;
    const slg_gather_table *gather = slg_gather_kernels(slg_best_isa(), SLG_F32);
    float *tile = j->tiles + part * slg_tile_room(j->tile_rows, design->cols);
    const slg_range rows = slg_part(design->rows, j->tile_rows, part, j->parts);
    for (size_t i = rows.begin; i < rows.end; i += j->tile_rows) {
        const slg_gather request =
            slg_design_gather(design, i, slg_min(j->tile_rows, rows.end - i));
        const slg_tile X = gather->gather(&request, tile);
        if (j->packed.values) gather->pack(&X, &j->packed, i);
        gather->square(&X, tile);
        slg_fastest_products(SLG_F32, 1)
            ->scores(&X, (slg_panel){j->ones, 1, 0}, (slg_panel){j->sizes + i, 1, 0});
    }
    for (size_t i = rows.begin; i < rows.end; i++) /* only a row with no weight can overflow */
        j->sizes[i] = j->sizes[i] < 1e30F ? 0.1F + j->sizes[i] / (float)design->cols : 1;
}

slg_status slg_design_digest(slg_design *design, bool pack, slg_error *err)
{
    if (pack ? design->packed.values != NULL : design->row_sizes != NULL) return SLG_OK;
    const size_t n = design->cols, padded = slg_round_up(n, SLG_PAD);
    job j = {design, slg_threads_for(design->plan.threads, 20 * (double)(design->rows * n)),
             .tile_rows = slg_lies_by_column(design->data->X) ? 128 : SLG_PAD};
    slg_arena *arena = &design->arena;
    j.ones = SLG_TAKE(arena, float, padded);
    j.tiles = SLG_TAKE(arena, float, j.parts *slg_tile_room(j.tile_rows, n));
    j.sizes = SLG_TAKE(arena, float, slg_round_up(design->rows, SLG_PAD));
    j.packed = (slg_packed){NULL, n, padded, SLG_TAKE(arena, float, padded)};
    SLG_TRY(slg_ranks_check(&design->plan.ranks, arena, err));
    if (pack) j.packed.values = slg_take_if_spare(arena, design->rows * padded, sizeof(int16_t));
    for (size_t column = 0; column < n; column++) {
        j.ones[column] = 1;
        j.packed.step[column] = (float)(fmax(design->extent[column], 1e-9) / INT16_MAX);
    }
    slg_parallel((int)j.parts, j.parts, digest_part, &j);
    design->row_sizes = j.sizes;
    design->packed = j.packed;
    return SLG_OK;
}
