/* Two small GEMMs that read the tile B where it lies. Which of them gives the scores and which the
 * gradient depends on the layout:
 *
 *     dots    C_ab += sum_t A_at B_bt     vectors run along t
 *     axpys   C_ab += sum_t A_at B_tb     vectors run along b
 *
 * Each keeps a block of C in registers, and prefetches half of the next tile as it goes, so that
 * memory is busy throughout.
 *
 * A file that includes this first defines the type `stored` of B's elements, and `vload_some`,
 * which reads a whole vector of them or else at least its first lanes. */
#ifndef SLG_KERNELS_GEMM_H
#define SLG_KERNELS_GEMM_H

#include "kernels/simd.h"
#include "kernels/tile.h"

#ifndef MOST_LINES /* of A in a block; fewer compile sooner */
#define MOST_LINES 6
#endif

enum {
    DOT_LINES = MOST_LINES > 3 ? 3 * REGISTERS / 16 : MOST_LINES,
    DOT_WIDTH = 4,
    WIDEST_DOT = 8,
    STREAMS = 8,
    MASKS_ARE_FREE = SLG_VEC_BYTES == 64,
    AXPY_LINES = REGISTERS == 32 || MOST_LINES < 4 ? MOST_LINES : 4,
    AXPY_WIDTH = REGISTERS == 32 ? 4 : 3, /* in vectors */
    PANEL_BYTES = 20 << 10                /* what we count on keeping in the first-level cache */
};

/* Lines that are evenly spaced, or picked by a list from some that are. */
typedef struct series {
    const stored *base;
    const int64_t *list;
} series;

static inline const stored *line_at(series s, size_t i, size_t stride)
{
    return s.base + (s.list ? (size_t)s.list[i] : i) * stride;
}

/* Without its first `lines` lines, and the first `elements` of each. No series stays none. */
static inline series skip(series s, size_t lines, size_t stride, size_t elements)
{
    if (!s.base) return s;
    return s.list ? (series){s.base + elements, s.list + lines}
                  : (series){s.base + lines * stride + elements, NULL};
}

typedef struct gemm {
    const real *A;
    series B;
    real *C;
    size_t lines, width, depth; /* the ranges of a, b and t */
    size_t a_stride, t_stride;  /* of A; in dots t_stride is 1 */
    size_t b_stride, c_stride;
    series next; /* lines like those of B to prefetch, one for every two of B's; or none */
} gemm;

static inline void prefetch(const stored *p) { __builtin_prefetch(p, 0, 2); }

/* The size of the next block when `left` is cut evenly into blocks of at most `most`. */
static inline size_t even_share(size_t left, size_t most)
{
    return left <= most ? left : left < 2 * most ? (left + 1) / 2 : most;
}

/* ---- dots ---- */

/* c[0..count) += the sums of the lanes of `count` vectors. */
SPECIALISED void add_lane_sums(int count, real *c, const vec *sum)
{
    FOR_UNROLLED (int first = 0; first < count; first += LANES) {
        const int lanes = count < LANES ? count : LANES;
        const vec sums = vsums(lanes, sum + first);
        if (lanes == LANES) vstore(c + first, vload(c + first) + sums);
#if LANES >= 8
        typedef real four __attribute__((vector_size(4 * sizeof(real)), aligned(sizeof(real))));
        if (lanes == 4) *(four *)c += __builtin_shufflevector(sums, sums, 0, 1, 2, 3);
#endif
#if LANES == 16
        typedef real eight __attribute__((vector_size(8 * sizeof(real)), aligned(sizeof(real))));
        if (lanes == 8) *(eight *)c += __builtin_shufflevector(sums, sums, 0, 1, 2, 3, 4, 5, 6, 7);
#endif
    }
}

/* The sum for line a of A and line b of B is sum[a * DOT_WIDTH + b]. */
SPECIALISED void dot_step(int lines, vec *sum, const real *A, size_t a_stride,
                          const stored *const *B, size_t t, size_t lanes)
{
    vec x[DOT_WIDTH];
    FOR_UNROLLED (int b = 0; b < DOT_WIDTH; b++) x[b] = vload_some(lanes == LANES, lanes, B[b] + t);
    FOR_UNROLLED (int a = 0; a < lines; a++) {
        const vec w =
            lanes == LANES ? vload(A + a * a_stride) : vload_first(lanes, A + a * a_stride);
        FOR_UNROLLED (int b = 0; b < DOT_WIDTH; b++) sum[a * DOT_WIDTH + b] += w * x[b];
    }
}

SPECIALISED void dot_block(int lines, const gemm *g, size_t a0, size_t b0, const stored *const *B)
{
    const real *A = g->A + a0 * g->a_stride;
    const stored *next[DOT_WIDTH / 2] = {NULL};
    FOR_UNROLLED (int b = 0; b < DOT_WIDTH / 2; b++)
        if (g->next.base && a0 == 0) next[b] = line_at(g->next, b0 / 2 + b, g->b_stride);
    const size_t depth = g->depth, a_stride = g->a_stride;
    vec sum[DOT_LINES * DOT_WIDTH];
    FOR_UNROLLED (int i = 0; i < lines * DOT_WIDTH; i++) sum[i] = (vec){0};

    size_t t = 0;
    for (; t + LANES <= depth; t += LANES) {
        if (next[0])
            FOR_UNROLLED (int b = 0; b < DOT_WIDTH / 2; b++) prefetch(next[b] + t);
        dot_step(lines, sum, A + t, a_stride, B, t, LANES);
    }
    if (t < depth) {
        if (next[0])
            FOR_UNROLLED (int b = 0; b < DOT_WIDTH / 2; b++) prefetch(next[b] + t);
        dot_step(lines, sum, A + t, a_stride, B, t, (depth - t) % LANES);
    }
    FOR_UNROLLED (int a = 0; a < lines; a++)
        add_lane_sums(DOT_WIDTH, g->C + (a0 + a) * g->c_stride + b0, sum + a * DOT_WIDTH);
}

/* One line of A, as for a sigmoid: there are registers to spare for a wider block, which short
 * lines of B need to bear the cost of summing lanes. Returns how many lines of B it has done. */
SPECIALISED size_t dots_of_one_line(bool listed, const gemm *g)
{
    const real *A = g->A;
    series B = {g->B.base, listed ? g->B.list : NULL},
           next = {g->next.base, listed ? g->next.list : NULL};
    const size_t stride = g->b_stride, depth = g->depth, blocks = g->width / WIDEST_DOT;
    real *C = g->C;
    for (size_t block = 0; block < blocks; block++, C += WIDEST_DOT) {
        vec sum[WIDEST_DOT] = {{0}};
        for (size_t t = 0; t < depth; t += LANES) {
            const size_t lanes =
                MASKS_ARE_FREE || t + LANES > depth ? slg_min(LANES, depth - t) : 0;
            const vec w = lanes ? vload_first(lanes, A + t) : vload(A + t);
            if (next.base)
                FOR_UNROLLED (int b = 0; b < WIDEST_DOT / 2; b++)
                    prefetch(line_at(next, b, stride) + t);
            FOR_UNROLLED (int b = 0; b < WIDEST_DOT; b++)
                sum[b] += w * vload_some(!lanes, lanes, line_at(B, b, stride) + t);
        }
        B = skip(B, WIDEST_DOT, stride, 0);
        next = skip(next, WIDEST_DOT / 2, stride, 0);
        add_lane_sums(WIDEST_DOT, C, sum);
    }
    return blocks * WIDEST_DOT;
}

static void dots_in_cache(const gemm *g)
{
    size_t b0 = 0;
    if (g->lines == 1) b0 = g->B.list ? dots_of_one_line(true, g) : dots_of_one_line(false, g);
    for (; b0 < g->width; b0 += DOT_WIDTH) {
        const stored *B[DOT_WIDTH]; /* past the end, the last line is repeated into C's padding */
        FOR_UNROLLED (int b = 0; b < DOT_WIDTH; b++)
            B[b] = line_at(g->B, slg_min(b0 + b, g->width - 1), g->b_stride);
        for (size_t a0 = 0, lines = 0; a0 < g->lines; a0 += lines) {
            lines = even_share(g->lines - a0, DOT_LINES);
            FOR_UNROLLED (int constant = 1; constant <= DOT_LINES; constant++)
                if (lines == (size_t)constant) dot_block(constant, g, a0, b0, B);
        }
    }
}

/* Cuts A into panels that stay in the first-level cache while B streams past. */
SPECIALISED void dots(gemm all)
{
    gemm g = all;
    for (size_t a0 = 0; a0 < all.lines; a0 += g.lines) {
        g.lines = even_share(all.lines - a0, 2 * (size_t)DOT_LINES);
        size_t step = all.depth;
        while (step * g.lines * sizeof(real) > PANEL_BYTES)
            step = slg_round_up((step + 1) / 2, LANES);
        for (size_t t0 = 0; t0 < all.depth; t0 += step) {
            g.depth = slg_min(step, all.depth - t0);
            g.A = all.A + a0 * all.a_stride + t0;
            g.B = skip(all.B, 0, 0, t0);
            g.C = all.C + a0 * all.c_stride;
            g.next = a0 == 0 ? skip(all.next, 0, 0, t0) : (series){0};
            dots_in_cache(&g);
        }
    }
}

/* ---- axpys ---- */

SPECIALISED void axpy_block(int lines, int vectors, bool ragged, const gemm *g, size_t a0,
                            size_t b0)
{
    const real *A = g->A + a0 * g->a_stride;
    const series rows = skip(g->B, 0, 0, b0),
                 next = a0 == 0 ? skip(g->next, 0, 0, b0) : (series){0};
    real *C = g->C + a0 * g->c_stride + b0;
    const size_t a_stride = g->a_stride, t_stride = g->t_stride, b_stride = g->b_stride;
    const size_t c_stride = g->c_stride;
    const size_t last_lanes = slg_min(LANES, g->width - b0 - (vectors - 1) * (size_t)LANES);
    /* A few sums would wait for their last additions, so each takes turns with another. */
    const bool in_turns = lines * vectors <= 3;
    vec sum[AXPY_LINES][AXPY_WIDTH], other[AXPY_LINES][AXPY_WIDTH];
    FOR_UNROLLED (int a = 0; a < lines; a++)
        FOR_UNROLLED (int b = 0; b < vectors; b++) sum[a][b] = other[a][b] = (vec){0};

    for (size_t t = 0, depth = g->depth; t < depth; t++, A += t_stride) {
        const stored *B = line_at(rows, t, b_stride);
        vec x[AXPY_WIDTH];
        FOR_UNROLLED (int b = 0; b < vectors; b++)
            x[b] = vload_some(!ragged || b < vectors - 1, last_lanes, B + b * LANES);
        if (next.base && t % 2 == 0)
            FOR_UNROLLED (int b = 0; b < vectors; b += 64 / (LANES * sizeof(stored)))
                prefetch(line_at(next, t / 2, b_stride) + b * LANES);
        FOR_UNROLLED (int a = 0; a < lines; a++)
            FOR_UNROLLED (int b = 0; b < vectors; b++) {
                const vec added = sum[a][b] + A[a * a_stride] * x[b];
                sum[a][b] = in_turns ? other[a][b] : added;
                if (in_turns) other[a][b] = added;
            }
    }
    FOR_UNROLLED (int a = 0; a < lines; a++)
        FOR_UNROLLED (int b = 0; b < vectors; b++) {
            real *c = C + a * c_stride + b * LANES;
            vstore(c, vload(c) + (in_turns ? sum[a][b] + other[a][b] : sum[a][b]));
        }
}

SPECIALISED void axpy_column(int vectors, bool ragged, const gemm *g, size_t b0)
{
    for (size_t a0 = 0, lines = 0; a0 < g->lines; a0 += lines) {
        lines = even_share(g->lines - a0, AXPY_LINES);
        FOR_UNROLLED (int constant = 1; constant <= AXPY_LINES; constant++)
            if (lines == (size_t)constant) axpy_block(constant, vectors, ragged, g, a0, b0);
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

/* Cuts the depth so that a column of blocks of B stays in the first-level cache for all of A. With
 * a single block of A, memory is the limit instead, and it serves a few long lines best. */
SPECIALISED void axpys(gemm all)
{
    size_t most_depth = PANEL_BYTES / (AXPY_WIDTH * SLG_VEC_BYTES);
    if (all.lines <= AXPY_LINES)
        most_depth = all.width * sizeof(stored) >= 2048 ? STREAMS : all.depth;
    gemm g = all;
    for (size_t t0 = 0; t0 < all.depth; t0 += g.depth) {
        g.depth = even_share(all.depth - t0, most_depth);
        g.A = all.A + t0 * all.t_stride;
        g.B = skip(all.B, t0, all.b_stride, 0);
        g.next = skip(all.next, t0 / 2, all.b_stride, 0);
        axpys_in_cache(&g);
    }
}

/* ---- The products of a tile ---- */

SPECIALISED gemm on_tile(const slg_tile *X, slg_panel in, slg_panel out, size_t width, size_t depth,
                         size_t half)
{
    const series x = {X->values, X->row_list};
    const size_t lines = X->by_column ? X->cols : X->rows;
    const series next = x.list ? skip(x, X->ahead, 0, 0) : skip(x, 0, 0, X->ahead);
    return (gemm){in.values,
                  x,
                  out.values,
                  in.lines,
                  width,
                  depth,
                  in.stride,
                  1,
                  X->stride,
                  out.stride,
                  X->ahead ? skip(next, half * (lines / 2), X->stride, 0) : (series){0}};
}

static void scores(const slg_tile *X, slg_panel W, slg_panel S)
{
    const gemm g = on_tile(X, W, S, X->rows, X->cols, 0);
    if (X->by_column) axpys(g);
    else dots(g);
}

static void gradient(const slg_tile *X, slg_panel R, slg_panel G)
{
    const gemm g = on_tile(X, R, G, X->cols, X->rows, 1);
    if (X->by_column) dots(g);
    else axpys(g);
}

#endif
