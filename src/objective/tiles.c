/* One part's share of a pass: scores, visit and gradient, tile by tile. */
#include "core/numbers.h"
#include "objective/run.h"

enum { FLOAT_ROWS = 2048 }; /* rows after which float32 sums move into double */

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

static slg_tile tile_of(const slg_run *r, slg_sweep_part *own, size_t first, size_t count)
{
    if (r->pass->packed) {
        const slg_packed *p = &r->sweep->design->packed;
        const bool more = first + 2 * count + SLG_PAD <= r->sweep->design->rows;
        return (slg_tile){p->values + first * p->stride, count, p->cols, p->stride,
                          .ahead = more ? count * p->stride : 0};
    }
    if (r->lent) return slg_data_lend(r->sweep->design->data, first, count);
    const slg_gather request = slg_design_gather(r->sweep->design, first, count);
    return r->gather->gather(&request, own->tile);
}

static inline void dense_tile(const slg_run *r, slg_sweep_part *own, const slg_rows *rows,
                              size_t first, slg_panel z, slg_tally *tally)
{
    const slg_sweep *sweep = r->sweep;
    const slg_tile X = tile_of(r, own, first, rows->count);
    if (r->pass->theta)
        r->products->scores(&X, (slg_panel){sweep->W, sweep->q, sweep->line_stride}, z);
    r->pass->visit(r->loss, rows, z, tally);
    if (r->pass->out)
        r->products->gradient(&X, z, (slg_panel){own->G, sweep->q, sweep->line_stride});
}

typedef struct blocked {
    const slg_run *run;
    slg_sweep_part *own; /* followed by the scratch space of the other bands */
    slg_range rows;
    slg_panel z;
} blocked;

static slg_tile block_of(const blocked *b, size_t band, size_t j, size_t cols)
{
    const slg_run *r = b->run;
    const slg_design *design = r->sweep->design;
    const size_t first = b->rows.begin, count = b->rows.end - first;
    if (r->lent) {
        slg_tile X = slg_data_lend(design->data, first, count);
        X.ahead = X.by_column ? cols * X.stride : 0;
        return slg_tile_columns(X, design->data->X.type, j, cols);
    }
    const slg_gather block = slg_gather_columns(slg_design_gather(design, first, count), j, cols);
    const slg_tile X = r->gather->gather(&block, b->own[band].tile);
    if (r->pass->squared) r->gather->square(&X, b->own[band].tile);
    return X;
}

static slg_panel from_column(const slg_run *r, void *lines, size_t j)
{
    return (slg_panel){(char *)lines + j * slg_real_size(r->pass->precision), r->sweep->q,
                       r->sweep->line_stride};
}

static bool is_idle(const slg_run *r, size_t j, size_t end)
{
    return slg_is_zero(r->pass->theta, r->sweep->q, j, slg_min(j + SLG_GRAIN, end));
}

static void band_scores(void *context, size_t band, int worker)
{
    (void)worker;
    const blocked *b = context;
    const slg_run *r = b->run;
    const slg_range all = slg_part(r->sweep->design->cols, SLG_GRAIN, band, r->sweep->bands);
    const slg_panel z = {b->own[band].z, b->z.lines, b->z.stride};
    if (band > 0) r->loss->fill(b->rows.end - b->rows.begin, NULL, z);
    for (size_t j = all.begin, cols = 0; j < all.end; j += slg_max(cols, SLG_GRAIN)) {
        for (cols = 0; cols < r->block_cols && !is_idle(r, j + cols, all.end);) cols += SLG_GRAIN;
        if (cols == 0) continue;
        const slg_tile X = block_of(b, band, j, slg_min(cols, all.end - j));
        r->products->scores(&X, from_column(r, r->sweep->W, j), z);
    }
}

static void band_gradient(void *context, size_t band, int worker)
{
    (void)worker;
    const blocked *b = context;
    const slg_run *r = b->run;
    const slg_range all = slg_part(r->sweep->design->cols, SLG_GRAIN, band, r->sweep->bands);
    for (size_t j = all.begin; j < all.end; j += r->block_cols) {
        const slg_tile X = block_of(b, band, j, slg_min(r->block_cols, all.end - j));
        r->products->gradient(&X, b->z, from_column(r, b->own->G, j));
    }
}

static void blocked_tile(blocked b, const slg_rows *rows, slg_tally *tally)
{
    const slg_run *r = b.run;
    const size_t bands = r->sweep->bands;
    if (r->pass->theta) slg_parallel((int)bands, bands, band_scores, &b);
    for (size_t band = 1; r->pass->theta && band < bands; band++)
        r->loss->add(rows->count, b.own[band].z, b.z);
    r->pass->visit(r->loss, rows, b.z, tally);
    if (r->pass->out) slg_parallel((int)bands, bands, band_gradient, &b);
}

static void sparse_tile(const slg_run *r, slg_sweep_part *own, const slg_rows *rows, size_t first,
                        slg_panel z, slg_tally *tally)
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

void slg_run_part(void *context, size_t index, int worker)
{
    (void)worker;
    const slg_run *r = context;
    const slg_sweep *sweep = r->sweep;
    slg_sweep_part *own = &sweep->part[index];
    const slg_panel z = {own->z, sweep->q, slg_score_stride(r->tile_rows)};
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
