/* Each lane holds a row, so that three classes fill a vector as well as a hundred. */
#include "kernels/loss.h"
#include "kernels/simd.h"

/* e^x below this is dropped, so that no product of two probabilities is subnormal, and slow. */
#define NEGLIGIBLE_EXPONENT BY_PRECISION(-300.0, -36.0F)

static inline vec exp_or_zero(vec x)
{
    return vwhere(~(x < NEGLIGIBLE_EXPONENT), vexp(vmax(vsplat(NEGLIGIBLE_EXPONENT), x)));
}

/* 0 in the padding. */
static inline vec weights_at(const slg_rows *rows, size_t i)
{
    return vwhere(vfirst(rows->count - i),
                  rows->weights ? vload_doubles(rows->weights + i) : vsplat(1));
}

/* A sum of terms s (x + log(1 + u)). A logarithm costs several exponentials, so with equal weights
 * we take one of a product of many 1 + u. Carrying that product less 1 keeps tiny terms exact. */
typedef struct loss_sum {
    vec total, product;
    int factors, most_factors;
    bool weighted;
} loss_sum;

static inline loss_sum start_sum(const slg_rows *rows, size_t classes)
{
    int bits = 1; /* 1 + u <= classes <= 2^bits, and the product must not overflow */
    while (((size_t)1 << bits) < classes) bits++;
    return (loss_sum){.most_factors = BY_PRECISION(1000, 120) / bits,
                      .weighted = rows->weights || rows->shares};
}

static inline void take_logarithm(loss_sum *sum)
{
    if (sum->factors > 0) sum->total += vlog1p(sum->product);
    sum->product = (vec){0};
    sum->factors = 0;
}

static inline void add_loss(loss_sum *sum, vec s, vec x, vec u)
{
    if (sum->weighted) {
        sum->total += s * (x + vlog1p(u));
        return;
    }
    sum->total += s * x;
    u *= s;
    sum->product += u + sum->product * u;
    if (++sum->factors == sum->most_factors) take_logarithm(sum);
}

/* With the data streaming in beside them, a miss on these would wait at the back of a long queue.
 */
static inline void prefetch_rows(const slg_rows *rows, size_t i)
{
    enum { AHEAD = 256 };
    __builtin_prefetch(rows->labels + i + AHEAD);
    FOR_UNROLLED (size_t lane = 0; lane < LANES; lane += 8) {
        __builtin_prefetch(rows->curvature + i + lane + AHEAD, 1);
        if (rows->weights) __builtin_prefetch(rows->weights + i + lane + AHEAD);
    }
}

/* For score k, which speaks for `label`. */
static inline void sigmoid_residuals(const slg_rows *rows, slg_panel scores, size_t k, whole label,
                                     loss_sum *sum)
{
    real *z = (real *)scores.values + k * scores.stride;
    for (size_t i = 0; i < rows->count; i += LANES) {
        prefetch_rows(rows, i);
        const mask positive = vload_ints(rows->labels + i) == label;
        const vec score = vload(z + i), against = vselect(positive, -score, score);
        const size_t at = slg_strip_at(i, k, scores.lines);
        const vec share = rows->shares ? vload_doubles(rows->shares + at) : vsplat(1);
        const vec e = exp_or_zero(-vabs(score)), likelier = 1 / (1 + e);
        const vec s = share * weights_at(rows, i);
        const vec p_wrong = vselect(against > 0, likelier, e * likelier);
        add_loss(sum, s, vmax((vec){0}, against), e);
        vstore(z + i, s * vselect(positive, -p_wrong, p_wrong));
        vstore_doubles(rows->curvature + at, share * e * likelier * likelier);
    }
}

static void softmax_residuals(const slg_rows *rows, slg_panel scores, loss_sum *sum)
{
    const size_t q = scores.lines, stride = scores.stride;
    for (size_t i = 0; i < rows->count; i += LANES) {
        real *z = (real *)scores.values + i;
        const mask label = vload_ints(rows->labels + i);
        vec top = vload(z), z_label = top;
        for (size_t k = 1; k < q; k++) {
            const vec z_k = vload(z + k * stride);
            top = vmax(top, z_k);
            z_label = vselect(label == (whole)k, z_k, z_label);
        }
        double *curvature = rows->curvature + slg_strip_at(i, 0, q);
        for (size_t k = 0; k < q; k++) {
            FOR_UNROLLED (size_t lane = 0; lane < LANES; lane += 8)
                __builtin_prefetch(curvature + (2 * q + k) * SLG_PAD + lane, 1);
            vstore(z + k * stride, exp_or_zero(vload(z + k * stride) - top));
        }

        /* Near separation 1 - p is tiny, and must be the sum of the other probabilities. */
        vec others = {0}, e_label = {0};
        for (size_t k = 0; k < q; k++) {
            const vec e = vload(z + k * stride);
            others += vwhere(label != (whole)k, e);
            e_label = vselect(label == (whole)k, e, e_label);
        }
        const vec share = 1 / (others + e_label), s = weights_at(rows, i);
        add_loss(sum, s, top - z_label, others + (e_label - 1));
        for (size_t k = 0; k < q; k++) {
            const vec p = vload(z + k * stride) * share;
            vstore_doubles(curvature + k * SLG_PAD, p);
            vstore(z + k * stride, s * vselect(label == (whole)k, -others * share, p));
        }
    }
}

/* z += addend, an array in strips, times the weights if `weighted`. */
static void add_strips(const slg_rows *rows, const double *addend, bool weighted, slg_panel z)
{
    for (size_t i = 0; i < rows->count; i += LANES) {
        const vec s = weighted ? weights_at(rows, i) : vsplat(1);
        for (size_t k = 0; k < z.lines; k++) {
            real *z_k = (real *)z.values + k * z.stride + i;
            vstore(z_k, vload(z_k) + s * vload_doubles(addend + slg_strip_at(i, k, z.lines)));
        }
    }
}

static vec softening_loss(const slg_rows *rows, slg_panel z)
{
    vec total = {0};
    for (size_t i = 0; i < rows->count; i += LANES)
        for (size_t k = 0; k < z.lines; k++)
            total += weights_at(rows, i) * vload((real *)z.values + k * z.stride + i) *
                     vload_doubles(rows->softening + slg_strip_at(i, k, z.lines));
    return total;
}

static double residuals(const slg_rows *rows, slg_panel z)
{
    loss_sum sum = start_sum(rows, z.lines);
    if (rows->offsets) add_strips(rows, rows->offsets, false, z);
    if (rows->softening) sum.total = softening_loss(rows, z);
    if (z.lines == 1) sigmoid_residuals(rows, z, 0, 1, &sum);
    else if (slg_is_softmax(rows, z.lines)) softmax_residuals(rows, z, &sum);
    else
        for (size_t k = 0; k < z.lines; k++)
            sigmoid_residuals(rows, z, k, rows->one_vs_rest ? (whole)k : 1, &sum);
    if (rows->softening) add_strips(rows, rows->softening, true, z);
    take_logarithm(&sum);
    return vsum(sum.total);
}

static vec sigmoid_curve(const slg_rows *rows, size_t i, real *v, size_t q, size_t stride)
{
    vec reach = {0};
    for (size_t k = 0; k < q; k++, v += stride) {
        const vec d = weights_at(rows, i) * vload_doubles(rows->curvature + slg_strip_at(i, k, q));
        const vec change = vload(v);
        vstore(v, d * change);
        reach = vmax(reach, vwhere(d > 0, vabs(change)));
    }
    return reach;
}

static vec softmax_curve(const slg_rows *rows, size_t i, real *v, size_t q, size_t stride)
{
    const double *p = rows->curvature + slg_strip_at(i, 0, q);
    const vec s = weights_at(rows, i);
    vec mean = {0}, excess = {0}, reach = {0};
    for (size_t k = 0; k < q; k++) mean += vload_doubles(p + k * SLG_PAD) * vload(v + k * stride);
    /* Where one p is nearly 1, v - mean cancels; what the changes fail to sum to is the error. */
    for (size_t k = 0; k < q; k++)
        excess += vload_doubles(p + k * SLG_PAD) * (vload(v + k * stride) - mean);
    for (size_t k = 0; k < q; k++) {
        const vec weight = s * vload_doubles(p + k * SLG_PAD);
        const vec change = (vload(v + k * stride) - mean) - excess;
        vstore(v + k * stride, weight * change);
        reach = vmax(reach, vwhere(weight > 0, change));
    }
    return reach;
}

static double curve(const slg_rows *rows, slg_panel v)
{
    vec reach = {0};
    for (size_t i = 0; i < rows->count; i += LANES) {
        real *v_i = (real *)v.values + i;
        reach = vmax(reach, slg_is_softmax(rows, v.lines)
                                ? softmax_curve(rows, i, v_i, v.lines, v.stride)
                                : sigmoid_curve(rows, i, v_i, v.lines, v.stride));
    }
    return vlargest(reach);
}

static void variances(const slg_rows *rows, slg_panel out)
{
    for (size_t i = 0; i < rows->count; i += LANES) {
        const vec s = weights_at(rows, i);
        for (size_t k = 0; k < out.lines; k++) {
            const vec c = vload_doubles(rows->curvature + slg_strip_at(i, k, out.lines));
            vstore((real *)out.values + k * out.stride + i,
                   s * (slg_is_softmax(rows, out.lines) ? c * (1 - c) : c));
        }
    }
}

static void keep(const slg_rows *rows, slg_panel z)
{
    for (size_t k = 0; k < z.lines; k++) {
        real *line = (real *)z.values + k * z.stride;
        for (size_t i = 0; i < rows->count; i++) {
            rows->curvature[i * z.lines + k] = line[i];
            if (rows->weights) line[i] *= (real)rows->weights[i];
        }
        for (size_t i = rows->count; i % LANES; i++) line[i] = 0;
    }
}

static void fill(size_t rows, const double *intercept, slg_panel z)
{
    for (size_t k = 0; k < z.lines; k++) {
        const vec b = vsplat(intercept ? (real)intercept[k] : 0);
        for (size_t i = 0; i < rows; i += LANES) vstore((real *)z.values + k * z.stride + i, b);
    }
}

static void add(size_t rows, const void *addend, slg_panel z)
{
    for (size_t k = 0; k < z.lines; k++)
        for (size_t at = k * z.stride; at < k * z.stride + rows; at += LANES)
            vstore((real *)z.values + at,
                   vload((real *)z.values + at) + vload((const real *)addend + at));
}

static void add_sums(size_t rows, slg_panel r, double *sums)
{
    for (size_t k = 0; k < r.lines; k++) {
        vec sum = {0};
        for (size_t i = 0; i < rows; i += LANES) sum += vload((real *)r.values + k * r.stride + i);
        sums[k] += vsum(sum);
    }
}

const slg_loss_table SLG_TABLE(loss) = {residuals, curve, variances, keep, fill, add, add_sums};
