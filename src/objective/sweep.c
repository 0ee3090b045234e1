#include "objective/sweep.h"

#include "core/numbers.h"
#include "kernels/product.h"
#include "kernels/sparse.h"
#include "kernels/vector.h"

#include <math.h>
#include <string.h>

enum {
    STRETCH = 512,     /* rows that thinning takes or leaves together */
    FLOAT_ROWS = 2048, /* rows after which float32 sums move into double */
    SQUARED_COLUMNS = 2048,
    GRAIN = 32, /* columns whose coefficients, if all 0, are passed over together */
    COLUMN_TASKS = 8, /* a part; common columns are faster an entry than rare ones */
};

/* Buffers are sized for double, and serve both precisions. Sums are 0 between passes. */
typedef struct slg_sweep_part {
    double *z, *tile;
    double *G;     /* the kernels' sum: by score if dense, by feature if sparse */
    double *total; /* dense: G, in double */
    double *intercept_sums;
    slg_tally tally;
} part;

typedef struct run {
    slg_sweep *sweep;
    const slg_pass *pass;
    const void *W; /* for sparse scores; NULL if they need none */
    bool lent;
    size_t tile_rows, width;
    size_t block_cols; /* or 0, for whole rows */
    const slg_loss_table *loss;
    const slg_product_table *products;
    const slg_gather_table *gather;
    const slg_sparse_table *sparse;
    const slg_vector_table *vector;
} run;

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
    return slg_lies_by_column(design->data->X) ? GRAIN : 32 * GRAIN;
}

/* A tile and the next, which is being prefetched, share a cache: the first level where memory is
 * the limit, else the second. By column, each column's piece must be long enough to fetch well. */
static size_t tile_rows(const slg_sweep *sweep, slg_type precision)
{
    const slg_design *design = sweep->design;
    if (design->sparse) return sweep->q == 1 ? 256 : 32;
    if (slg_goes_in_blocks(design)) return slg_lies_by_column(design->data->X) ? 1024 : 64;
    const size_t row_bytes = (design->cols + sweep->q) * slg_real_size(precision);
    const bool by_column = slg_lies_by_column(design->data->X), few = sweep->q < 4;
    const size_t bytes = by_column ? 400 << 10 : few || row_bytes < 600 ? 22 << 10 : 256 << 10;
    const size_t least = design->cols >= 8192 ? SLG_PAD : by_column || !few ? 32 : SLG_PAD;
    const size_t most = by_column && few ? 512 : 256;
    return slg_max(least, slg_min(most, bytes / row_bytes / 32 * 32));
}

static size_t score_stride(size_t rows) { return rows + SLG_PAD; }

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
    sweep->part = SLG_TAKE(arena, part, owners);
    for (size_t p = 0; sweep->part && p < owners; p++) {
        part *own = &sweep->part[p];
        own->z = SLG_TAKE(arena, double, q *score_stride(tall));
        if (!design->sparse) own->tile = SLG_TAKE(arena, double, tile_room);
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

static bool is_zero(const double *theta, size_t q, size_t first, size_t end)
{
    for (size_t at = first * q; at < end * q; at++)
        if (theta[at] != 0) return false;
    return true;
}

bool slg_sweep_ignores_features(const slg_sweep *sweep, const double *theta)
{
    return is_zero(theta, sweep->q, 0, sweep->design->cols);
}

/* ---- From theta to the kernels' coefficients ---- */

static inline void put(const run *r, size_t at, double value)
{
    if (r->pass->precision == SLG_F32) ((float *)r->sweep->W)[at] = (float)value;
    else ((double *)r->sweep->W)[at] = value;
}

static double spread_sparse(const void *context, slg_range features)
{
    const run *r = context;
    const size_t q = r->sweep->q, size = slg_real_size(r->pass->precision);
    for (size_t j = features.begin; j < features.end; j++) {
        const double *theta = r->pass->theta + j * q;
        r->vector->blend(q, 1, theta, 0, theta, (char *)r->sweep->W + j * r->width * size);
        for (size_t k = q; k < r->width; k++) put(r, j * r->width + k, 0);
    }
    return 0;
}

/* A lent tile holds x, not x~, so its coefficients take the scale and its intercept the centre. */
static void spread_dense(void *context, size_t k, int worker)
{
    (void)worker;
    const run *r = context;
    const slg_sweep *sweep = r->sweep;
    const slg_design *design = sweep->design;
    const bool single = r->pass->precision == SLG_F32;
    double shift = 0;
    for (size_t j = 0; j < design->cols; j++) {
        const double w = r->pass->theta[j * sweep->q + k] * (r->lent ? design->scale[j] : 1);
        put(r, k * sweep->line_stride + j, w);
        if (r->lent) shift += (single ? (float)w : w) * design->centre[j];
    }
    sweep->intercepts[k] -= shift;
}

static void spread(run *r)
{
    slg_sweep *sweep = r->sweep;
    const size_t n = sweep->design->cols, q = sweep->q;
    const int threads = slg_threads_for(sweep->design->plan.threads, 20 * (double)(n * q));
    for (size_t k = 0; k < q; k++)
        sweep->intercepts[k] = sweep->intercept ? r->pass->theta[n * q + k] : 0;
    if (!sweep->design->sparse) slg_parallel(threads, q, spread_dense, r);
    else if (slg_sweep_ignores_features(sweep, r->pass->theta)) return;
    else if (q > 1) slg_sum_chunks(threads, n, q, spread_sparse, r);
    r->W = q > 1 ? sweep->W : r->pass->theta;
}

/* ---- The tiles ---- */

static slg_rows rows_of(const slg_sweep *sweep, slg_range range)
{
    const slg_rows all = sweep->rows;
    const size_t i = range.begin, strip = i * sweep->q;
    return (slg_rows){range.end - i,
                      all.labels + i,
                      all.weights ? all.weights + i : NULL,
                      all.offsets ? all.offsets + strip : NULL,
                      all.softening ? all.softening + strip : NULL,
                      all.curvature + strip,
                      all.one_vs_rest,
                      all.shares ? all.shares + strip : NULL};
}

static slg_tile gathered_tile(const run *r, part *own, size_t first, size_t count)
{
    if (r->pass->packed) return r->gather->unpack(&r->sweep->design->packed, first, count, own->tile);
    const slg_gather request = slg_design_gather(r->sweep->design, first, count);
    return r->gather->gather(&request, own->tile);
}

static inline void dense_tile(const run *r, part *own, const slg_rows *rows, size_t first,
                              slg_panel z, slg_tally *tally)
{
    const slg_sweep *sweep = r->sweep;
    const slg_tile X = r->lent ? slg_data_lend(sweep->design->data, first, rows->count)
                               : gathered_tile(r, own, first, rows->count);
    if (r->pass->theta)
        r->products->scores(&X, (slg_panel){sweep->W, sweep->q, sweep->line_stride}, z);
    r->pass->visit(r->loss, rows, z, tally);
    if (r->pass->out)
        r->products->gradient(&X, z, (slg_panel){own->G, sweep->q, sweep->line_stride});
}

typedef struct blocked {
    const run *run;
    part *own; /* followed by the scratch space of the other bands */
    slg_range rows;
    slg_panel z;
} blocked;

static slg_tile block_of(const blocked *b, size_t band, size_t j, size_t cols)
{
    const run *r = b->run;
    const slg_design *design = r->sweep->design;
    const size_t first = b->rows.begin, count = b->rows.end - first;
    if (r->lent) {
        slg_tile X = slg_data_lend(design->data, first, count);
        X.ahead = X.by_column ? cols * X.stride : 0;
        return slg_tile_columns(X, r->pass->precision, j, cols);
    }
    const slg_gather block = slg_gather_columns(slg_design_gather(design, first, count), j, cols);
    const slg_tile X = r->gather->gather(&block, b->own[band].tile);
    if (r->pass->squared) r->gather->square(&X, b->own[band].tile);
    return X;
}

static slg_panel from_column(const run *r, void *lines, size_t j)
{
    return (slg_panel){(char *)lines + j * slg_real_size(r->pass->precision), r->sweep->q,
                       r->sweep->line_stride};
}

static bool is_idle(const run *r, size_t j, size_t end)
{
    return is_zero(r->pass->theta, r->sweep->q, j, slg_min(j + GRAIN, end));
}

static void band_scores(void *context, size_t band, int worker)
{
    (void)worker;
    const blocked *b = context;
    const run *r = b->run;
    const slg_range all = slg_part(r->sweep->design->cols, GRAIN, band, r->sweep->bands);
    const slg_panel z = {b->own[band].z, b->z.lines, b->z.stride};
    if (band > 0) r->loss->fill(b->rows.end - b->rows.begin, NULL, z);
    for (size_t j = all.begin, cols = 0; j < all.end; j += slg_max(cols, GRAIN)) {
        for (cols = 0; cols < r->block_cols && !is_idle(r, j + cols, all.end);) cols += GRAIN;
        if (cols == 0) continue;
        const slg_tile X = block_of(b, band, j, slg_min(cols, all.end - j));
        r->products->scores(&X, from_column(r, r->sweep->W, j), z);
    }
}

static void band_gradient(void *context, size_t band, int worker)
{
    (void)worker;
    const blocked *b = context;
    const run *r = b->run;
    const slg_range all = slg_part(r->sweep->design->cols, GRAIN, band, r->sweep->bands);
    for (size_t j = all.begin; j < all.end; j += r->block_cols) {
        const slg_tile X = block_of(b, band, j, slg_min(r->block_cols, all.end - j));
        r->products->gradient(&X, b->z, from_column(r, b->own->G, j));
    }
}

static void blocked_tile(blocked b, const slg_rows *rows, slg_tally *tally)
{
    const run *r = b.run;
    const size_t bands = r->sweep->bands;
    if (r->pass->theta) slg_parallel((int)bands, bands, band_scores, &b);
    for (size_t band = 1; r->pass->theta && band < bands; band++)
        r->loss->add(rows->count, b.own[band].z, b.z);
    r->pass->visit(r->loss, rows, b.z, tally);
    if (r->pass->out) slg_parallel((int)bands, bands, band_gradient, &b);
}

static void sparse_tile(const run *r, part *own, const slg_rows *rows, size_t first, slg_panel z,
                        slg_tally *tally)
{
    const slg_sparse_tile X = {&r->sweep->design->by_row, first, rows->count};
    if (r->W) r->sparse->scores(&X, r->W, z);
    r->pass->visit(r->loss, rows, z, tally);
    if (r->pass->out && r->sweep->kept) r->sparse->keep(&X, z, r->sweep->kept);
    else if (r->pass->out) r->sparse->gradient(&X, r->pass->squared, z, own->G);
}

static slg_range visited_by(const slg_sweep *sweep, size_t index)
{
    return sweep->design->sparse && sweep->thinning == 1
               ? slg_sparse_part(&sweep->design->by_row, SLG_PAD, index, sweep->parts)
               : slg_part(sweep->visited, SLG_PAD, index, sweep->parts);
}

static void run_part(void *context, size_t index, int worker)
{
    (void)worker;
    const run *r = context;
    const slg_sweep *sweep = r->sweep;
    part *own = &sweep->part[index];
    const slg_panel z = {own->z, sweep->q, score_stride(r->tile_rows)};
    slg_tally tally = {0};
    size_t undrained = 0;
    for (slg_range todo = visited_by(sweep, index); todo.begin < todo.end;) {
        const slg_range range = slg_sweep_next(sweep, &todo, r->tile_rows);
        const slg_rows rows = rows_of(sweep, range);
        if (r->pass->theta) r->loss->fill(rows.count, sweep->intercepts, z);
        if (sweep->design->sparse) sparse_tile(r, own, &rows, range.begin, z, &tally);
        else if (r->block_cols > 0) blocked_tile((blocked){r, own, range, z}, &rows, &tally);
        else dense_tile(r, own, &rows, range.begin, z, &tally);
        if (!r->pass->out) continue;
        r->loss->add_sums(rows.count, z, own->intercept_sums);
        undrained += rows.count;
        if (own->total && (undrained >= FLOAT_ROWS || todo.begin == todo.end)) {
            r->vector->drain(sweep->q * sweep->line_stride, own->G, own->total);
            undrained = 0;
        }
    }
    own->tally = tally;
}

/* ---- From the parts' sums to `out` ---- */

static double collect_dense(const void *context, slg_range features)
{
    const run *r = context;
    const slg_sweep *sweep = r->sweep;
    const slg_design *design = sweep->design;
    const double mean = 1 / sweep->all_visited;
    for (size_t k = 0; k < sweep->q; k++)
        for (size_t j = features.begin; j < features.end; j++) {
            double sum = 0;
            for (size_t p = 0; p < sweep->parts; p++) {
                sum += sweep->part[p].total[k * sweep->line_stride + j];
                sweep->part[p].total[k * sweep->line_stride + j] = 0;
            }
            if (r->lent) sum = (sum - design->centre[j] * sweep->intercepts[k]) * design->scale[j];
            r->pass->out[j * sweep->q + k] = mean * sum;
        }
    return 0;
}

static double collect_sparse(const void *context, slg_range features)
{
    const run *r = context;
    const slg_sweep *sweep = r->sweep;
    const size_t size = slg_real_size(r->pass->precision), q = sweep->q;
    const size_t step = q == r->width ? 1 + 512 / q : 1; /* features that lie together in both */
    for (size_t j = features.begin; j < features.end; j += step) {
        const size_t count = slg_min(step, features.end - j) * q;
        double *out = memset(r->pass->out + j * q, 0, count * sizeof *out);
        for (size_t p = 0; p < sweep->parts; p++)
            r->vector->drain(count, (char *)sweep->part[p].G + j * r->width * size, out);
        slg_vector_kernels(slg_best_isa(), SLG_F64)
            ->blend(count, 1 / sweep->all_visited, out, 0, out, out);
    }
    return 0;
}

static void collect_columns(void *context, size_t index, int worker)
{
    (void)worker;
    const run *r = context;
    const slg_sweep *sweep = r->sweep;
    const slg_range columns =
        slg_sparse_part(&sweep->design->by_column, 1, index, COLUMN_TASKS * sweep->parts);
    const slg_sparse_tile X = {&sweep->design->by_column, columns.begin,
                               columns.end - columns.begin};
    r->sparse->column_sums(&X, r->pass->squared, sweep->q, sweep->kept, 1 / sweep->all_visited,
                           r->pass->out);
}

static void collect(run *r)
{
    slg_sweep *sweep = r->sweep;
    const size_t n = sweep->design->cols, q = sweep->q;
    for (size_t k = 0; k < q; k++) {
        sweep->intercepts[k] = 0;
        for (size_t p = 0; p < sweep->parts; p++) {
            sweep->intercepts[k] += sweep->part[p].intercept_sums[k];
            sweep->part[p].intercept_sums[k] = 0;
        }
        if (sweep->intercept) r->pass->out[n * q + k] = sweep->intercepts[k] / sweep->all_visited;
    }
    if (sweep->kept)
        slg_parallel((int)sweep->parts, COLUMN_TASKS * sweep->parts, collect_columns, r);
    else
        slg_sum_chunks(sweep->design->plan.threads, n, q * sweep->parts,
                       sweep->design->sparse ? collect_sparse : collect_dense, r);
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

slg_status slg_sweep_run(slg_sweep *sweep, const slg_pass *pass, slg_tally *tally, slg_error *err)
{
    const slg_isa isa = slg_best_isa();
    slg_pass own = *pass;
    if (sweep->design->sparse && sweep->q == 1) own.precision = SLG_F64; /* no vectors to widen */
    if (sweep->kept && sweep->thinning > 1) own.precision = SLG_F64; /* so skipped rows stay 0 */
    run r = {.sweep = sweep,
             .pass = &own,
             .tile_rows = own.packed ? SLG_PAD : tile_rows(sweep, own.precision),
             .loss = slg_loss_kernels(isa, own.precision),
             .products = slg_fastest_products(own.precision, sweep->q),
             .gather = slg_gather_kernels(isa, own.precision),
             .sparse = slg_sparse_kernels(isa, own.precision),
             .vector = slg_vector_kernels(isa, own.precision)};
    r.lent =
        !own.squared && !own.packed && slg_design_lends(sweep->design, own.precision, r.products->takes_lists);
    r.width = r.sparse->width(sweep->q);
    r.block_cols = block_columns(sweep->design, own.squared);

    if (own.theta) spread(&r);
    slg_parallel((int)sweep->parts, sweep->parts, run_part, &r);
    if (own.out) collect(&r);
    *tally = (slg_tally){0};
    for (size_t p = 0; p < sweep->parts; p++) {
        tally->sum += sweep->part[p].tally.sum / sweep->all_visited;
        for (size_t i = 0; i < 2; i++)
            tally->largest[i] = larger(tally->largest[i], sweep->part[p].tally.largest[i]);
    }
    return sweep->message ? sum_over_ranks(sweep, own.out, tally, err) : SLG_OK;
}
