#include "objective/sweep.h"

#include "core/numbers.h"
#include "objective/run.h"

#include <math.h>
#include <string.h>

enum {
    STRETCH = 512, /* rows that thinning takes or leaves together */
    SQUARED_COLUMNS = 2048,
};

/* Where no tile of whole rows would both fit in cache and be fetched well, it is faster to read the
 * data twice, in blocks of columns: for the scores, and then for the gradient. */
bool slg_goes_in_blocks(const slg_design *design)
{
    if (design->sparse) return false;
    if (slg_lies_by_column(design->data->X)) return design->cols > 1500;
    return design->cols > 8192 && design->cols > 8 * design->rows;
}

/* 0 for whole rows. */
static size_t block_columns(const slg_design *design, bool squared)
{
    if (!slg_goes_in_blocks(design)) return squared ? SQUARED_COLUMNS : 0;
    return slg_lies_by_column(design->data->X) ? SLG_GRAIN : 32 * SLG_GRAIN;
}

/* A tile and the next, which is being prefetched, share a cache: the first level where memory is
 * the limit, else the second. By column, each column's piece must be long enough to fetch well. */
static size_t tile_rows(const slg_sweep *sweep, slg_type precision)
{
    const slg_design *design = sweep->design;
    if (design->sparse) return sweep->q == 1 ? 256 : sweep->q <= 64 ? 64 : 32;
    if (slg_goes_in_blocks(design)) return slg_lies_by_column(design->data->X) ? 1024 : 64;
    const size_t row_bytes = (design->cols + sweep->q) * slg_real_size(precision);
    const bool by_column = slg_lies_by_column(design->data->X), few = sweep->q < 4;
    const size_t bytes = by_column ? 400 << 10 : few || row_bytes < 600 ? 22 << 10 : 256 << 10;
    const size_t least = design->cols >= 8192 ? SLG_PAD : by_column || !few ? 32 : SLG_PAD;
    const size_t most = by_column && few ? 512 : 256;
    return slg_max(least, slg_min(most, bytes / row_bytes / 32 * 32));
}

static size_t packed_rows(const slg_sweep *sweep)
{
    return sweep->q < 4 ? SLG_PAD : slg_min(64, tile_rows(sweep, SLG_F32));
}

slg_status slg_sweep_create(slg_sweep *sweep, slg_design *design, slg_rows rows, size_t q,
                            bool intercept, slg_error *err)
{
    *sweep = (slg_sweep){.design = design,
                         .rows = rows,
                         .q = q,
                         .intercept = intercept,
                         .thinning = 1,
                         .visited = design->rows,
                         .all_visited = design->all_rows};
    const size_t n = design->cols;
    const size_t tall = slg_max(tile_rows(sweep, SLG_F32), tile_rows(sweep, SLG_F64));
    const size_t entries = design->sparse ? design->by_row.begin[design->rows] : design->rows * n;
    const size_t threads = slg_threads_for(
        design->plan.threads, (double)(q + 4) * 4 * (double)(entries + 20 * design->rows));
    /* A part must have more to do than to hand in its sum. */
    const bool by_column = design->sparse && threads > 2 + entries / (4 * n + 1);
    sweep->parts = slg_min(threads, 1 + design->rows / SLG_PAD);
    if (design->sparse && !by_column) sweep->parts = slg_min(threads, 1 + entries / (n + 1));
    sweep->bands = 1;
    if (slg_goes_in_blocks(design)) sweep->parts = 1, sweep->bands = threads;
    sweep->line_stride = slg_round_up(n, SLG_PAD) | SLG_PAD;
    const size_t size =
        design->sparse ? n * (q == 1 ? 1 : slg_round_up(q, SLG_PAD)) : q * sweep->line_stride;

    slg_arena *arena = &sweep->arena;
    sweep->W = SLG_TAKE(arena, double, design->sparse &&q == 1 ? 0 : size);
    sweep->intercepts = SLG_TAKE(arena, double, q);
    if (slg_distributed(&design->plan.ranks))
        sweep->message =
            SLG_TAKE(arena, double, (n + 1) * q + 2 + 2 * (size_t)design->plan.ranks.size);
    if (by_column) sweep->kept = SLG_TAKE(arena, double, design->rows *q);
    const size_t owners = sweep->parts * sweep->bands, block = block_columns(design, false);
    const size_t tile_room = slg_tile_room(slg_min(tall, design->rows), block ? block : n);
    sweep->part = SLG_TAKE(arena, slg_sweep_part, owners);
    for (size_t p = 0; sweep->part && p < owners; p++) {
        slg_sweep_part *own = &sweep->part[p];
        own->z = SLG_TAKE(arena, double, q *slg_score_stride(tall));
        if (!design->sparse) own->tile = slg_take_blank(arena, tile_room, sizeof(double));
        if (p >= sweep->parts) continue;
        own->G = SLG_TAKE(arena, double, by_column ? 0 : size);
        own->intercept_sums = SLG_TAKE(arena, double, q);
        if (!design->sparse) own->total = SLG_TAKE(arena, double, size);
    }
    slg_status status = slg_arena_check(arena, err);
    if (status == SLG_OK && by_column) status = slg_design_transpose(design, err);
    return slg_ranks_agree(&design->plan.ranks, status, err);
}

void slg_sweep_free(slg_sweep *sweep) { slg_arena_free(&sweep->arena); }

slg_status slg_sweep_thin(slg_sweep *sweep, size_t thinning, slg_error *err)
{
    const size_t rows = sweep->design->rows, period = STRETCH * thinning;
    sweep->thinning = thinning;
    if (sweep->kept && thinning > 1) memset(sweep->kept, 0, rows * sweep->q * sizeof(double));
    sweep->visited = rows / period * STRETCH + slg_min(STRETCH, rows % period);
    sweep->all_visited = (double)sweep->visited;
    return slg_ranks_sum(&sweep->design->plan.ranks, &sweep->all_visited, 1, err);
}

slg_range slg_sweep_next(const slg_sweep *sweep, slg_range *todo, size_t most)
{
    size_t first = todo->begin, count = slg_min(most, todo->end - todo->begin);
    if (sweep->thinning > 1) {
        count = slg_min(count, STRETCH - first % STRETCH);
        first = first / STRETCH * STRETCH * sweep->thinning + first % STRETCH;
    }
    todo->begin += count;
    return (slg_range){first, first + count};
}

bool slg_sweep_ignores_features(const slg_sweep *sweep, const double *theta)
{
    return slg_is_zero(theta, sweep->q, 0, sweep->design->cols);
}

/* NaN wins, unlike in fmax. */
static double larger(double a, double b) { return a > b || isnan(a) ? a : b; }

/* Maxima travel in a slot for each rank, since the seam can only add. */
static slg_status sum_over_ranks(slg_sweep *sweep, double *out, slg_tally *tally, slg_error *err)
{
    const slg_ranks *ranks = &sweep->design->plan.ranks;
    const size_t dim = out ? (sweep->design->cols + sweep->intercept) * sweep->q : 0;
    const size_t slots = 2 * (size_t)ranks->size;
    double *message = sweep->message, *maxima = message + dim + 2;
    if (out) memcpy(message, out, dim * sizeof *out);
    message[dim] = tally->sum;
    message[dim + 1] = sweep->stop;
    memset(maxima, 0, slots * sizeof *maxima);
    memcpy(maxima + 2 * (size_t)ranks->rank, tally->largest, sizeof tally->largest);
    SLG_TRY(slg_ranks_sum(ranks, message, dim + 2 + slots, err));
    if (out) memcpy(out, message, dim * sizeof *out);
    tally->sum = message[dim];
    sweep->any_stop = message[dim + 1] > 0;
    for (size_t slot = 0; slot < slots; slot++)
        tally->largest[slot % 2] = larger(tally->largest[slot % 2], maxima[slot]);
    return SLG_OK;
}

static void choose_products(slg_run *r)
{
    const slg_design *design = r->sweep->design;
    const slg_type precision = r->pass->precision;
    const bool as_it_is = !r->pass->squared && !r->pass->packed;
    const bool widened = precision == SLG_F64 && slg_widening_pays(r->sweep->q) && as_it_is &&
                         slg_data_can_lend(design->data, SLG_F32, true) &&
                         slg_design_is_near_zero(design, precision);
    r->products = widened || r->pass->packed ? slg_narrow_kernels(slg_best_isa(), precision)
                                             : slg_fastest_products(precision, r->sweep->q);
    r->lent =
        widened || (as_it_is && slg_design_lends(design, precision, r->products->takes_lists));
}

slg_status slg_sweep_run(slg_sweep *sweep, const slg_pass *pass, slg_tally *tally, slg_error *err)
{
    const slg_isa isa = slg_best_isa();
    slg_pass own = *pass;
    if (sweep->design->sparse && sweep->q == 1) own.precision = SLG_F64; /* no vectors to widen */
    if (sweep->kept && sweep->thinning > 1) own.precision = SLG_F64; /* so skipped rows stay 0 */
    slg_run r = {.sweep = sweep,
                 .pass = &own,
                 .tile_rows = own.packed ? packed_rows(sweep) : tile_rows(sweep, own.precision),
                 .loss = slg_loss_kernels(isa, own.precision),
                 .gather = slg_gather_kernels(isa, own.precision),
                 .sparse = slg_sparse_kernels(isa, own.precision),
                 .vector = slg_vector_kernels(isa, own.precision)};
    choose_products(&r);
    r.width = r.sparse->width(sweep->q);
    r.block_cols = block_columns(sweep->design, own.squared);

    if (own.theta) slg_run_spread(&r);
    slg_parallel((int)sweep->parts, sweep->parts, slg_run_part, &r);
    if (own.out) slg_run_collect(&r);
    *tally = (slg_tally){0};
    for (size_t p = 0; p < sweep->parts; p++) {
        tally->sum += sweep->part[p].tally.sum / sweep->all_visited;
        for (size_t i = 0; i < 2; i++)
            tally->largest[i] = larger(tally->largest[i], sweep->part[p].tally.largest[i]);
    }
    return sweep->message ? sum_over_ranks(sweep, own.out, tally, err) : SLG_OK;
}
