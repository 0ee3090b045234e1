/* Between the solvers' vectors and the layout and precision of the kernels. */
#include "core/numbers.h"
#include "objective/run.h"

#include <string.h>

enum { COLUMN_TASKS = 8 }; /* a part; common columns are faster an entry than rare ones */

/* ---- From theta to the kernels' coefficients ---- */

static inline void put(const slg_run *r, size_t at, double value)
{
    if (r->pass->precision == SLG_F32) ((float *)r->sweep->W)[at] = (float)value;
    else ((double *)r->sweep->W)[at] = value;
}

static double spread_sparse(const void *context, slg_range features)
{
    const slg_run *r = context;
    const size_t q = r->sweep->q, size = slg_real_size(r->pass->precision);
    for (size_t j = features.begin; j < features.end; j++) {
        const double *theta = r->pass->theta + j * q;
        r->vector->blend(q, 1, theta, 0, theta, (char *)r->sweep->W + j * r->width * size);
        for (size_t k = q; k < r->width; k++) put(r, j * r->width + k, 0);
    }
    return 0;
}

/* What a step of 1 in column j of a tile is in x~. */
static inline double unit_of(const slg_run *r, size_t j)
{
    const slg_design *design = r->sweep->design;
    return r->lent ? design->scale[j] : r->pass->packed ? design->packed.step[j] : 1;
}

/* A lent tile holds x, not x~, so its coefficients take the scale and its intercept the centre. */
static void spread_dense(void *context, size_t k, int worker)
{
    (void)worker;
    const slg_run *r = context;
    const slg_sweep *sweep = r->sweep;
    const slg_design *design = sweep->design;
    const bool single = r->pass->precision == SLG_F32;
    double shift = 0;
    for (size_t j = 0; j < design->cols; j++) {
        const double w = r->pass->theta[j * sweep->q + k] * unit_of(r, j);
        put(r, k * sweep->line_stride + j, w);
        if (r->lent) shift += (single ? (float)w : w) * design->centre[j];
    }
    sweep->intercepts[k] -= shift;
}

void slg_run_spread(slg_run *r)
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

/* ---- From the parts' sums to `out` ---- */

static double collect_dense(const void *context, slg_range features)
{
    const slg_run *r = context;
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
            if (r->lent) sum -= design->centre[j] * sweep->intercepts[k];
            r->pass->out[j * sweep->q + k] = mean * (sum * unit_of(r, j));
        }
    return 0;
}

static double collect_sparse(const void *context, slg_range features)
{
    const slg_run *r = context;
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
    const slg_run *r = context;
    const slg_sweep *sweep = r->sweep;
    const slg_range columns =
        slg_sparse_part(&sweep->design->by_column, 1, index, COLUMN_TASKS * sweep->parts);
    const slg_sparse_tile X = {&sweep->design->by_column, columns.begin,
                               columns.end - columns.begin};
    r->sparse->column_sums(&X, r->pass->squared, sweep->q, sweep->kept, 1 / sweep->all_visited,
                           r->pass->out);
}

void slg_run_collect(slg_run *r)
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
