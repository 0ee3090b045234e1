/* Two small GEMMs that read the tile B where it lies. Which of them gives the scores and which the
 * gradient depends on the layout:
 *
 *     dots    C_ab += sum_t A_at B_bt     vectors run along t
 *     axpys   C_ab += sum_t A_at B_tb     vectors run along b
 *
 * Each keeps a block of C in registers, and prefetches the next tile as it goes. */
#include "kernels/product.h"
#include "kernels/simd.h"

enum {
    DOT_LINES = REGISTERS == 32 ? 6 : 3,
    DOT_WIDTH = 4,
    AXPY_LINES = REGISTERS == 32 ? 6 : 4,
    AXPY_WIDTH = REGISTERS == 32 ? 4 : 3, /* in vectors */
    PANEL_BYTES = 20 << 10                /* what we count on keeping in the first-level cache */
};

typedef struct gemm {
    const real *A, *B;
    real *C;
    size_t lines, width, depth; /* the ranges of a, b and t */
    size_t a_stride, t_stride;  /* of A; in dots t_stride is 1 */
    size_t b_stride, c_stride;
    size_t ahead;
} gemm;

static inline void prefetch(const real *p, size_t ahead) { __builtin_prefetch(p + ahead, 0, 2); }

/* The size of the next block when `left` is cut evenly into blocks of at most `most`. */
static inline size_t even_share(size_t left, size_t most)
{
    return left <= most ? left : left < 2 * most ? (left + 1) / 2 : most;
}

/* ---- dots ---- */

/* c[0..4) += the sums of the lanes of four vectors. */
SPECIALISED void add_lane_sums(real *c, const vec sum[DOT_WIDTH])
{
#if LANES == 2
    vstore(c, vload(c) + vfold(sum[0], sum[1]));
    vstore(c + 2, vload(c + 2) + vfold(sum[2], sum[3]));
#else
    typedef real quad __attribute__((vector_size(4 * sizeof(real)), aligned(sizeof(real))));
    const vec x = vfold(vfold(sum[0], sum[2]), vfold(sum[1], sum[3]));
    quad total = __builtin_shufflevector(x, x, 0, 1, 2, 3);
#if LANES >= 8
    total += __builtin_shufflevector(x, x, 4, 5, 6, 7);
#endif
#if LANES == 16
    total +=
        __builtin_shufflevector(x, x, 8, 9, 10, 11) + __builtin_shufflevector(x, x, 12, 13, 14, 15);
#endif
    *(quad *)c += total;
#endif
}

SPECIALISED void dot_step(int lines, vec sum[][DOT_WIDTH], const real *A, size_t a_stride,
                          const real *const B[], size_t t, size_t lanes)
{
    vec x[DOT_WIDTH];
    FOR_UNROLLED (int b = 0; b < DOT_WIDTH; b++)
        x[b] = lanes == LANES ? vload(B[b] + t) : vload_first(lanes, B[b] + t);
    FOR_UNROLLED (int a = 0; a < lines; a++) {
        const real *line = A + a * a_stride + t;
        const vec w = lanes == LANES ? vload(line) : vload_first(lanes, line);
        FOR_UNROLLED (int b = 0; b < DOT_WIDTH; b++) sum[a][b] += w * x[b];
    }
}

SPECIALISED void dot_block(int lines, const gemm *g, size_t a0, const real *const B[], real *C,
                           size_t ahead)
{
    const real *A = g->A + a0 * g->a_stride;
    const size_t depth = g->depth, a_stride = g->a_stride, c_stride = g->c_stride;
    vec sum[DOT_LINES][DOT_WIDTH];
    FOR_UNROLLED (int a = 0; a < lines; a++)
        FOR_UNROLLED (int b = 0; b < DOT_WIDTH; b++) sum[a][b] = (vec){0};

    size_t t = 0;
    for (; t + LANES <= depth; t += LANES) {
        if (ahead)
            FOR_UNROLLED (int b = 0; b < DOT_WIDTH; b++) prefetch(B[b] + t, ahead);
        dot_step(lines, sum, A, a_stride, B, t, LANES);
    }
    if (t < depth) {
        if (ahead)
            FOR_UNROLLED (int b = 0; b < DOT_WIDTH; b++) prefetch(B[b] + t, ahead);
        dot_step(lines, sum, A, a_stride, B, t, (depth - t) % LANES);
    }
    FOR_UNROLLED (int a = 0; a < lines; a++) add_lane_sums(C + (a0 + a) * c_stride, sum[a]);
}

static void dots_in_cache(const gemm *g)
{
    for (size_t b0 = 0; b0 < g->width; b0 += DOT_WIDTH) {
        const real *B[DOT_WIDTH]; /* past the end, repeat the last line into C's padding */
        FOR_UNROLLED (int b = 0; b < DOT_WIDTH; b++)
            B[b] = g->B + slg_min(b0 + b, g->width - 1) * g->b_stride;
        for (size_t a0 = 0, lines = 0; a0 < g->lines; a0 += lines) {
            const size_t ahead = a0 == 0 ? g->ahead : 0;
            lines = even_share(g->lines - a0, DOT_LINES);
            FOR_UNROLLED (int constant = 1; constant <= DOT_LINES; constant++)
                if (lines == (size_t)constant) dot_block(constant, g, a0, B, g->C + b0, ahead);
        }
    }
}

/* Cuts A into panels that stay in the first-level cache while B streams past. */
static void dots(gemm all)
{
    const size_t most_lines = 2 * DOT_LINES;
    gemm g = all;
    for (size_t a0 = 0; a0 < all.lines; a0 += g.lines) {
        g.lines = even_share(all.lines - a0, most_lines);
        const size_t most_depth = PANEL_BYTES / sizeof(real) / g.lines / LANES * LANES;
        const size_t step =
            all.depth <= most_depth
                ? most_depth
                : slg_round_up(slg_ceil_div(all.depth, slg_ceil_div(all.depth, most_depth)), LANES);
        for (size_t t0 = 0; t0 < all.depth; t0 += step) {
            g.depth = slg_min(step, all.depth - t0);
            g.A = all.A + a0 * all.a_stride + t0;
            g.B = all.B + t0;
            g.C = all.C + a0 * all.c_stride;
            dots_in_cache(&g);
        }
        g.ahead = 0;
    }
}

/* ---- axpys ---- */

SPECIALISED void axpy_block(int lines, int vectors, bool ragged, const gemm *g, size_t a0,
                            size_t b0, size_t ahead)
{
    const real *A = g->A + a0 * g->a_stride, *B = g->B + b0;
    real *C = g->C + a0 * g->c_stride + b0;
    const size_t a_stride = g->a_stride, t_stride = g->t_stride, b_stride = g->b_stride;
    const size_t c_stride = g->c_stride;
    const size_t last_lanes = slg_min(LANES, g->width - b0 - (vectors - 1) * (size_t)LANES);
    vec sum[AXPY_LINES][AXPY_WIDTH];
    FOR_UNROLLED (int a = 0; a < lines; a++)
        FOR_UNROLLED (int b = 0; b < vectors; b++) sum[a][b] = (vec){0};

    for (size_t t = g->depth; t > 0; t--, A += t_stride, B += b_stride) {
        vec x[AXPY_WIDTH];
        FOR_UNROLLED (int b = 0; b < vectors; b++)
            x[b] = ragged && b == vectors - 1 ? vload_first(last_lanes, B + b * LANES)
                                              : vload(B + b * LANES);
        if (ahead)
            FOR_UNROLLED (int b = 0; b < vectors; b += 64 / SLG_VEC_BYTES)
                prefetch(B + b * LANES, ahead);
        FOR_UNROLLED (int a = 0; a < lines; a++)
            FOR_UNROLLED (int b = 0; b < vectors; b++) sum[a][b] += A[a * a_stride] * x[b];
    }
    FOR_UNROLLED (int a = 0; a < lines; a++)
        FOR_UNROLLED (int b = 0; b < vectors; b++) {
            real *c = C + a * c_stride + b * LANES;
            vstore(c, vload(c) + sum[a][b]);
        }
}

SPECIALISED void axpy_column(int vectors, bool ragged, const gemm *g, size_t b0)
{
    for (size_t a0 = 0, lines = 0; a0 < g->lines; a0 += lines) {
        const size_t ahead = a0 == 0 ? g->ahead : 0;
        lines = even_share(g->lines - a0, AXPY_LINES);
        FOR_UNROLLED (int constant = 1; constant <= AXPY_LINES; constant++)
            if (lines == (size_t)constant) axpy_block(constant, vectors, ragged, g, a0, b0, ahead);
    }
}

static void axpys_in_cache(const gemm *g)
{
    const size_t block = (size_t)AXPY_WIDTH * LANES;
    size_t b0 = 0;
    for (; b0 + block <= g->width; b0 += block) axpy_column(AXPY_WIDTH, false, g, b0);
    const size_t vectors = slg_ceil_div(g->width - b0, LANES);
    FOR_UNROLLED (int constant = 1; constant <= AXPY_WIDTH; constant++)
        if (vectors == (size_t)constant) axpy_column(constant, true, g, b0);
}

/* Cuts the depth so that a column of blocks of B stays in the first-level cache for all of A. */
static void axpys(gemm all)
{
    const size_t most_depth = PANEL_BYTES / (AXPY_WIDTH * SLG_VEC_BYTES);
    gemm g = all;
    for (size_t t0 = 0; t0 < all.depth; t0 += g.depth) {
        g.depth = even_share(all.depth - t0, most_depth);
        g.A = all.A + t0 * all.t_stride;
        g.B = all.B + t0 * all.b_stride;
        axpys_in_cache(&g);
    }
}

/* ---- The products of a tile ---- */

static gemm on_tile(const slg_tile *X, slg_panel in, slg_panel out, size_t width, size_t depth)
{
    return (gemm){in.values, X->values, out.values, in.lines,   width,   depth,
                  in.stride, 1,         X->stride,  out.stride, X->ahead};
}

static void scores(const slg_tile *X, slg_panel W, slg_panel S)
{
    (X->by_column ? axpys : dots)(on_tile(X, W, S, X->rows, X->cols));
}

static void gradient(const slg_tile *X, slg_panel R, slg_panel G)
{
    (X->by_column ? dots : axpys)(on_tile(X, R, G, X->cols, X->rows));
}

/* The triangle as a staircase: each band of columns of G, down to the diagonal. */
static void gram(const slg_tile *X, slg_panel G)
{
    const real *x = X->values;
    const size_t band =
        X->by_column ? 2 * DOT_WIDTH : (X->cols > 8 * LANES ? AXPY_WIDTH : 2) * (size_t)LANES;
    const size_t col_stride = X->by_column ? X->stride : 1;
    for (size_t l0 = 0; l0 < X->cols; l0 += band) {
        const size_t width = slg_min(band, X->cols - l0);
        (X->by_column ? dots : axpys)((gemm){x, x + l0 * col_stride, (real *)G.values + l0,
                                             l0 + width, width, X->rows, col_stride,
                                             X->by_column ? 1 : X->stride, X->stride, G.stride, 0});
    }
}

const slg_product_table SLG_TABLE(product) = {scores, gradient, gram};
