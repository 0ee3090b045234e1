/* With several scores, vectors run over a feature's classes. Panels have a row in each lane, so
 * squares of LANES rows by LANES classes are transposed on the way. */
#include "kernels/sparse.h"
#include "kernels/simd.h"

enum { MOST_VECTORS = 6, ENTRIES_AHEAD = 12, STREAM_AHEAD = 256 };

static size_t width(size_t q) { return q == 1 ? 1 : slg_round_up(q, LANES); }

SPECIALISED double power(bool squared, double x) { return squared ? x * x : x; }

static void one_score(const slg_sparse_tile *tile, const real *w, real *z)
{
    const uint32_t *index = tile->X->index;
    const double *value = tile->X->value;
    const size_t *begin = tile->X->begin + tile->first, *end = tile->X->end + tile->first;
    for (size_t i = 0; i < tile->rows; i++) {
        double even = 0, odd = 0;
        size_t e = begin[i];
        for (; e + 4 <= end[i]; e += 4) {
            __builtin_prefetch(value + e + STREAM_AHEAD);
            __builtin_prefetch(index + e + STREAM_AHEAD);
            even += value[e] * w[index[e]] + value[e + 2] * w[index[e + 2]];
            odd += value[e + 1] * w[index[e + 1]] + value[e + 3] * w[index[e + 3]];
        }
        for (; e < end[i]; e++) even += value[e] * w[index[e]];
        z[i] += (real)(even + odd);
    }
}

SPECIALISED void one_gradient(const slg_sparse_tile *tile, bool squared, const real *r, real *g)
{
    const uint32_t *index = tile->X->index;
    const double *value = tile->X->value;
    for (size_t i = 0; i < tile->rows; i++) {
        const double r_i = r[i];
        const size_t end = tile->X->end[tile->first + i];
        size_t e = tile->X->begin[tile->first + i];
        for (; e + 4 <= end; e += 4) { /* no index comes twice, so the loads may go first */
            double sum[4];
            FOR_UNROLLED (size_t a = 0; a < 4; a++)
                sum[a] = g[index[e + a]] + r_i * power(squared, value[e + a]);
            FOR_UNROLLED (size_t a = 0; a < 4; a++) g[index[e + a]] = (real)sum[a];
        }
        for (; e < end; e++) g[index[e]] += (real)(r_i * power(squared, value[e]));
    }
}

/* Up to LANES rows by `vectors` vectors of classes, from class k0. */
typedef struct block {
    const slg_sparse *X;
    size_t first, rows, last_entry, k0, width;
    real *panel; /* at the first of these rows */
    size_t q, stride;
} block;

SPECIALISED void prefetch_feature(int vectors, const block *b, const real *W, size_t e)
{
    const real *w = W + b->X->index[slg_min(e + ENTRIES_AHEAD, b->last_entry)] * b->width;
    FOR_UNROLLED (int v = 0; v < vectors; v += 64 / SLG_VEC_BYTES)
        __builtin_prefetch(w + v * LANES);
}

SPECIALISED void block_scores(int vectors, const block *b, const real *W)
{
    vec squares[MOST_VECTORS][LANES];
    for (size_t i = 0; i < LANES; i++) {
        vec sum[MOST_VECTORS] = {{0}};
        if (i < b->rows)
            for (size_t e = b->X->begin[b->first + i]; e < b->X->end[b->first + i]; e++) {
                const real *w = W + b->X->index[e] * b->width, x = (real)b->X->value[e];
                prefetch_feature(vectors, b, W, e);
                FOR_UNROLLED (int v = 0; v < vectors; v++) sum[v] += x * vload(w + v * LANES);
            }
        FOR_UNROLLED (int v = 0; v < vectors; v++) squares[v][i] = sum[v];
    }
    for (size_t v = 0, k = b->k0; v < (size_t)vectors; v++) {
        vtranspose(squares[v]);
        for (size_t lane = 0; lane < LANES && k < b->q; lane++, k++)
            vstore(b->panel + k * b->stride, vload(b->panel + k * b->stride) + squares[v][lane]);
    }
}

SPECIALISED void block_gradient(int vectors, const block *b, bool squared, real *G)
{
    vec squares[MOST_VECTORS][LANES];
    for (size_t v = 0, k = b->k0; v < (size_t)vectors; v++) {
        for (size_t lane = 0; lane < LANES; lane++, k++)
            squares[v][lane] = k < b->q ? vload(b->panel + k * b->stride) : (vec){0};
        vtranspose(squares[v]);
    }
    for (size_t i = 0; i < b->rows; i++) {
        vec r[MOST_VECTORS];
        FOR_UNROLLED (int v = 0; v < vectors; v++) r[v] = squares[v][i];
        for (size_t e = b->X->begin[b->first + i]; e < b->X->end[b->first + i]; e++) {
            real *g = G + b->X->index[e] * b->width;
            const real x = (real)power(squared, b->X->value[e]);
            prefetch_feature(vectors, b, G, e);
            FOR_UNROLLED (int v = 0; v < vectors; v++)
                vstore(g + v * LANES, vload(g + v * LANES) + x * r[v]);
        }
    }
}

/* Scores if W is given, else the gradient. */
static void each_block(const slg_sparse_tile *tile, slg_panel panel, const real *W, bool squared,
                       real *G)
{
    const size_t end = tile->X->end[tile->first + tile->rows - 1];
    block b = {.X = tile->X,
               .last_entry = end - (end > 0),
               .width = width(panel.lines),
               .q = panel.lines,
               .stride = panel.stride};
    for (size_t i = 0; i < tile->rows; i += LANES) {
        b.first = tile->first + i;
        b.rows = slg_min(LANES, tile->rows - i);
        b.panel = (real *)panel.values + i;
        for (b.k0 = 0; b.k0 < b.width; b.k0 += (size_t)MOST_VECTORS * LANES) {
            const size_t vectors = slg_min(MOST_VECTORS, (b.width - b.k0) / LANES);
            FOR_UNROLLED (int constant = 1; constant <= MOST_VECTORS; constant++) {
                if (vectors != (size_t)constant) continue;
                if (W) block_scores(constant, &b, W + b.k0);
                else block_gradient(constant, &b, squared, G + b.k0);
            }
        }
    }
}

static void scores(const slg_sparse_tile *tile, const void *W, slg_panel S)
{
    if (S.lines == 1) one_score(tile, W, S.values);
    else each_block(tile, S, W, false, NULL);
}

static void gradient(const slg_sparse_tile *tile, bool squared, slg_panel R, void *G)
{
    if (R.lines > 1) each_block(tile, R, NULL, squared, G);
    else if (squared) one_gradient(tile, true, R.values, G);
    else one_gradient(tile, false, R.values, G);
}

static void keep(const slg_sparse_tile *tile, slg_panel R, void *kept)
{
    real *out = (real *)kept + tile->first * R.lines;
    for (size_t k = 0; k < R.lines; k++)
        for (size_t i = 0; i < tile->rows; i++)
            out[i * R.lines + k] = ((const real *)R.values)[k * R.stride + i];
}

SPECIALISED void sum_columns(const slg_sparse_tile *tile, bool squared, size_t q, const real *R,
                             double factor, double *restrict out)
{
    const slg_sparse X = *tile->X;
    for (size_t j = tile->first; j < tile->first + tile->rows; j++) {
        double *restrict sums = out + j * q;
        for (size_t k = 0; k < q; k++) sums[k] = 0;
        for (size_t e = X.begin[j]; e < X.end[j]; e++) {
            const double x = factor * power(squared, X.value[e]);
            for (size_t k = 0; k < q; k++) sums[k] += x * R[X.index[e] * q + k];
        }
    }
}

static void column_sums(const slg_sparse_tile *tile, bool squared, size_t q, const void *kept,
                        double factor, double *out)
{
    if (q == 1) sum_columns(tile, squared, 1, kept, factor, out);
    else sum_columns(tile, squared, q, kept, factor, out);
}

const slg_sparse_table SLG_TABLE(sparse) = {width, scores, gradient, keep, column_sums};
