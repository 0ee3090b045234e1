#include "kernels/link.h"
#include "kernels/simd.h"

#include <math.h>

static inline void store_first(size_t n, real *out, vec x) { memcpy(out, &x, n * sizeof(real)); }

static bool within(size_t n, const void *values, double low, double high)
{
    const real *x = values;
    mask good = ~(mask){0};
    size_t i = 0;
    for (; i + LANES <= n; i += LANES)
        good &= (vload(x + i) >= (real)low) & (vload(x + i) <= (real)high);
    bool all = true;
    for (; i < n; i++) all &= x[i] >= low && x[i] <= high;
    for (int lane = 0; lane < LANES; lane++) all &= good[lane] != 0;
    return all;
}

/* ---- One value at a time ---- */

static inline vec sigmoid(vec z)
{
    const vec e = vexp(-vabs(z));
    return vselect(z < 0, e, vsplat(1)) / (1 + e);
}

static inline vec log_sigmoid(vec z) { return vwhere(z < 0, z) - vlog1p(vexp(-vabs(z))); }

static inline vec odds(vec p) { return p / (1 - p); }

/* Near p = 1/2 the odds are near 1, and their logarithm would lose digits. */
static inline vec logit(vec p)
{
    const vec excess = (2 * p - 1) / (1 - p);
    return vselect(vabs(excess) < (real)0.5, vlog1p(excess), vlog(odds(p)));
}

/* The tail shares the formula, so a result never depends on its position. */
SPECIALISED void map(vec (*function)(vec), size_t n, const real *x, real *out)
{
    size_t i = 0;
    for (; i + LANES <= n; i += LANES) vstore(out + i, function(vload(x + i)));
    if (i < n) store_first(n - i, out + i, function(vload_first(n - i, x + i)));
}

static inline vec surprise(vec p, vec q, bool relative)
{
    if (!relative) return vwhere(p > 0, -p * vlog(q));
    const vec ratio = p / q; /* overflows only if q is subnormal or 0 */
    const mask plain = ratio < (real)INFINITY;
    const real shift = (real)0x1p100, log_shift = (real)(100 * M_LN2);
    const vec log_ratio = vlog(vselect(plain, ratio, p / (q * shift)));
    return vwhere(p > 0, p * (log_ratio + vwhere(~plain, vsplat(log_shift))));
}

static void surprises(size_t n, const void *p_values, const void *q_values, bool relative,
                      void *result)
{
    const real *p = p_values, *q = q_values;
    real *out = result;
    size_t i = 0;
    for (; i + LANES <= n; i += LANES)
        vstore(out + i, surprise(vload(p + i), vload(q + i), relative));
    if (i < n)
        store_first(n - i, out + i,
                    surprise(vload_first(n - i, p + i), vload_first(n - i, q + i), relative));
}

/* ---- Softmax. The exponentials run over a block of rows as one array, to fill every vector. ----
 */

enum { BLOCK_ROWS = 128 };

SPECIALISED real largest(size_t n, const real *x)
{
    if (n < LANES) {
        real top = x[0];
        for (size_t k = 1; k < n; k++) top = x[k] > top ? x[k] : top;
        return top;
    }
    vec top = vload(x + n - LANES);
    for (size_t k = 0; k + LANES < n; k += LANES) top = vmax(top, vload(x + k));
    return vlargest(top);
}

/* out <- x - top - more, where infinity less itself is 0. */
SPECIALISED void lower(size_t n, const real *x, real top, real more, real *out)
{
    if (n < LANES) {
        for (size_t k = 0; k < n; k++) out[k] = (x[k] < top ? x[k] - top : 0) - more;
        return;
    }
    const vec last = vload(x + n - LANES); /* overlaps the vector before it */
    for (size_t k = 0; k + LANES < n; k += LANES)
        vstore(out + k, vwhere(vload(x + k) < top, vload(x + k) - top) - more);
    vstore(out + n - LANES, vwhere(last < top, last - top) - more);
}

/* (sum of e) - 1, where the largest e is exactly 1. Leaving it out keeps a tiny rest exact. */
SPECIALISED real sum_of_rest(size_t n, const real *e)
{
    if (n < LANES) {
        real rest = 0, top = e[0];
        for (size_t k = 1; k < n; k++) {
            rest += e[k] < top ? e[k] : top;
            top = e[k] > top ? e[k] : top;
        }
        return rest;
    }
    vec rest = {0}, ones = {0};
    for (size_t k = 0; k < n; k += LANES) {
        const vec x = k + LANES <= n ? vload(e + k) : vload_first(n - k, e + k);
        rest += vwhere(x < 1, x);
        ones += vwhere(x >= 1, x);
    }
    return vsum(rest) + (vsum(ones) - 1);
}

SPECIALISED void scale(size_t n, real factor, real *x)
{
    if (n < LANES) {
        for (size_t k = 0; k < n; k++) x[k] *= factor;
        return;
    }
    const vec last = vload(x + n - LANES);
    for (size_t k = 0; k + LANES < n; k += LANES) vstore(x + k, factor * vload(x + k));
    vstore(x + n - LANES, factor * last);
}

SPECIALISED void softmax_block(bool logarithm, size_t rows, size_t K, const real *x, real *out)
{
    real top[BLOCK_ROWS], rest[BLOCK_ROWS];
    for (size_t i = 0; i < rows; i++) {
        top[i] = largest(K, x + i * K);
        lower(K, x + i * K, top[i], 0, out + i * K);
    }
    map(vexp, rows * K, out, out);
    for (size_t i = 0; i < rows; i++) rest[i] = sum_of_rest(K, out + i * K);
    if (logarithm) {
        map(vlog1p, rows, rest, rest);
        for (size_t i = 0; i < rows; i++) lower(K, x + i * K, top[i], rest[i], out + i * K);
    } else {
        for (size_t i = 0; i < rows; i++) scale(K, 1 / (1 + rest[i]), out + i * K);
    }
}

static void softmax(bool logarithm, size_t rows, size_t K, const real *x, real *out)
{
    for (size_t i = 0; i < rows; i += BLOCK_ROWS) {
        const size_t count = slg_min(BLOCK_ROWS, rows - i);
        if (K == 2) softmax_block(logarithm, count, 2, x + i * K, out + i * K);
        else if (K == 3) softmax_block(logarithm, count, 3, x + i * K, out + i * K);
        else softmax_block(logarithm, count, K, x + i * K, out + i * K);
    }
}

static void apply(slg_function function, size_t rows, size_t cols, const void *x, void *out)
{
    switch (function) {
    case SLG_SIGMOID: map(sigmoid, rows * cols, x, out); break;
    case SLG_LOG_SIGMOID: map(log_sigmoid, rows * cols, x, out); break;
    case SLG_LOGIT: map(logit, rows * cols, x, out); break;
    case SLG_ODDS: map(odds, rows * cols, x, out); break;
    default: softmax(function == SLG_LOG_SOFTMAX, rows, cols, x, out);
    }
}

/* ---- Pairwise coupling, a row in each lane ----
 *
 * With r_ij the probability that class i beats j, the second method of Wu, Lin and Weng (2004)
 * minimises p'Qp = sum_{i<j} (r_ji p_i - r_ij p_j)^2 over sum p = 1, so that Q p is constant.
 * Q is singular when the pairs agree. So pin the class t with the most wins, let A be the rest of
 * Q, and solve A u = -Q_t and A v = 1, with u_t = 1 and v_t = 0. Then p is proportional to
 * u + (u'Qu / sum u) v. A is an M-matrix: these are sums of positive terms, and small p survive.
 *
 * Where the pairs disagree, the method gives some probability even to a class that is sure to lose,
 * such as one that had no weight. A 0 in place of its 1 leaves it out. */

/* Pair scores are capped here, so that no product of two probabilities underflows. */
#define DECISIVE 340.0
#define HOPELESS 1e-140 /* above any sum of e^-DECISIVE */

typedef struct coupling {
    size_t K;
    vec *r, *A; /* K x K; of A only the upper triangle */
    vec *u, *v;
} coupling;

/* Sets r, and returns t. */
static mask compare_pairs(const coupling *c, const real *z, size_t stride)
{
    const size_t K = c->K;
    for (size_t i = 0; i < K; i++)
        for (size_t j = i + 1; j < K; j++, z += stride) {
            const vec d = vload(z), e = vexp(vmax(-vabs(d), vsplat(-DECISIVE)));
            const vec likelier = 1 / (1 + e);
            c->r[i * K + j] = vselect(d > 0, e * likelier, likelier);
            c->r[j * K + i] = vselect(d > 0, likelier, e * likelier);
        }
    mask t = {0};
    vec most = {0};
    for (size_t i = 0; i < K; i++) {
        vec wins = c->r[i * K + i] = (vec){0};
        for (size_t j = 0; j < K; j++) wins += c->r[i * K + j];
        t += (wins > most) & ((whole)i - t);
        most = vmax(most, wins);
    }
    return t;
}

/* A, with the identity in row and column t, and the two right-hand sides. */
static void pin_class(const coupling *c, mask t)
{
    const size_t K = c->K;
    for (size_t i = 0; i < K; i++) {
        const mask pinned = t == (whole)i;
        vec diagonal = {0}, pull = {0}, hope = {0};
        for (size_t j = 0; j < K; j++) {
            const vec both = c->r[i * K + j] * c->r[j * K + i];
            diagonal += c->r[j * K + i] * c->r[j * K + i];
            hope +=
                vwhere(c->r[i * K + j] != (real)0.5, c->r[i * K + j]); /* two such classes tie */
            pull += vwhere(t == (whole)j, both);
            c->A[i * K + j] = vwhere(~pinned & (t != (whole)j), -both);
        }
        c->A[i * K + i] = vselect(pinned, vsplat(1), diagonal);
        c->u[i] = vselect(pinned, vsplat(1), pull);
        c->v[i] = vwhere(~pinned & (hope > HOPELESS), vsplat(1));
    }
}

/* Gaussian elimination. LAPACK would solve one row's small system at a time. */
static void solve(const coupling *c)
{
    const size_t K = c->K;
    vec *A = c->A, *u = c->u, *v = c->v;
    for (size_t k = 0; k < K; k++) {
        A[k * K + k] = 1 / A[k * K + k];
        for (size_t i = k + 1; i < K; i++) {
            const vec factor = A[k * K + i] * A[k * K + k];
            for (size_t j = i; j < K; j++) A[i * K + j] -= factor * A[k * K + j];
            u[i] -= factor * u[k];
            v[i] -= factor * v[k];
        }
    }
    for (size_t k = K; k-- > 0;) {
        vec u_k = u[k], v_k = v[k];
        for (size_t j = k + 1; j < K; j++) {
            u_k -= A[k * K + j] * u[j];
            v_k -= A[k * K + j] * v[j];
        }
        u[k] = u_k * A[k * K + k];
        v[k] = v_k * A[k * K + k];
    }
}

static void couple(size_t rows, size_t K, slg_panel scores, void *scratch)
{
    vec *room = scratch;
    const coupling c = {K, room, room + K * K, room + 2 * K * K, room + 2 * K * K + K};
    for (size_t row = 0; row < rows; row += LANES) {
        real *z = (real *)scores.values + row;
        pin_class(&c, compare_pairs(&c, z, scores.stride));
        solve(&c);
        vec disagreement = {0}, total = {0};
        for (size_t i = 0; i < K; i++) {
            total += c.u[i];
            for (size_t j = i + 1; j < K; j++) {
                const vec gap = c.r[j * K + i] * c.u[i] - c.r[i * K + j] * c.u[j];
                disagreement += gap * gap;
            }
        }
        for (size_t k = 0; k < K; k++)
            vstore(z + k * scores.stride, vlog(c.u[k] + disagreement / total * c.v[k]));
    }
}

const slg_link_table SLG_TABLE(link) = {within, apply, surprises, couple};
