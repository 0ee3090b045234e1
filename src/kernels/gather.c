#include "kernels/gather.h"
#include "kernels/simd.h"

enum { ROWS_AHEAD = 4 };

/* An odd number of cache lines, so that the lines of a tile do not crowd into a few cache sets. */
static size_t stride_for(size_t length)
{
    const size_t line = 64 / sizeof(real);
    return (slg_ceil_div(length, line) | (length > 4 * line)) * line;
}

static inline int64_t source_row(const slg_gather *g, size_t i)
{
    return g->row_list ? g->row_list[i] : (int64_t)(g->first_row + i);
}

/* Centring is in double, before any rounding: that is what lets float32 see 1000 + 0.01 x. */
SPECIALISED double element(bool floats, const void *x, int64_t at)
{
    return floats ? ((const float *)x)[at] : ((const double *)x)[at];
}

SPECIALISED const void *address(bool floats, const void *x, int64_t at)
{
    return (const char *)x + at * (floats ? 4 : 8);
}

SPECIALISED void gather_row(bool floats, const slg_gather *g, const void *x, const void *later,
                            double factor, real *restrict out)
{
    const double *centre = g->centre, *scale = g->scale;
    const size_t cols = g->cols;
    if (g->col_list || g->X.col_stride != 1) {
        for (size_t j = 0; j < cols; j++) {
            const int64_t at = (int64_t)(g->col_list ? g->col_list[j] : j) * g->X.col_stride;
            const double value = element(floats, x, at);
            __builtin_prefetch(address(floats, later, at));
            out[j] = (real)(factor * (centre ? (value - centre[j]) * scale[j] : value));
        }
        return;
    }
    typedef double wide __attribute__((vector_size(SLG_VEC_BYTES), aligned(8)));
    enum { STEP = SLG_VEC_BYTES / 8 };
    typedef float narrow __attribute__((vector_size(STEP * 4), aligned(4)));
    typedef real result __attribute__((vector_size(STEP * sizeof(real)), aligned(sizeof(real))));
    if (cols < STEP) {
        for (size_t j = 0; j < cols; j++) {
            const double value = element(floats, x, (int64_t)j);
            out[j] = (real)(factor * (centre ? (value - centre[j]) * scale[j] : value));
        }
        return;
    }
    for (size_t next = 0; next < cols; next += STEP) {
        const size_t j = slg_min(next, cols - STEP); /* the last vector overlaps the one before */
        __builtin_prefetch(address(floats, later, (int64_t)j));
        wide value = floats ? __builtin_convertvector(*(const narrow *)((const float *)x + j), wide)
                            : *(const wide *)((const double *)x + j);
        if (centre) value = (value - *(const wide *)(centre + j)) * *(const wide *)(scale + j);
        *(result *)(out + j) = __builtin_convertvector(factor * value, result);
    }
}

SPECIALISED void gather_by_row(bool floats, const slg_gather *g, real *out, size_t stride)
{
    for (size_t i = 0; i < g->rows; i++, out += stride) {
        const size_t later = g->row_list ? slg_min(i + ROWS_AHEAD, g->rows - 1) : i + ROWS_AHEAD;
        const double factor = g->row_scale ? g->row_scale[i] : 1;
        gather_row(floats, g, address(floats, g->X.ptr, source_row(g, i) * g->X.row_stride),
                   address(floats, g->X.ptr, source_row(g, later) * g->X.row_stride), factor, out);
        if (g->ones) out[g->cols] = (real)factor;
    }
}

SPECIALISED void gather_by_column(bool floats, const slg_gather *g, real *restrict out,
                                  size_t stride)
{
    const size_t rows = g->rows;
    const double *row_scale = g->row_scale;
    const int64_t *list = g->row_list;
    for (size_t j = 0; j < g->cols; j++, out += stride) {
        const int64_t column = (int64_t)(g->col_list ? g->col_list[j] : j) * g->X.col_stride;
        const void *x = address(floats, g->X.ptr, column + (list ? 0 : (int64_t)g->first_row));
        const double centre = g->centre ? g->centre[j] : 0, scale = g->centre ? g->scale[j] : 1;
        for (size_t i = 0; i < rows; i += 8)
            __builtin_prefetch(
                address(floats, x, ROWS_AHEAD * g->X.col_stride + (list ? list[i] : (int64_t)i)));
        for (size_t i = 0; i < rows; i++) {
            const double value = (element(floats, x, list ? list[i] : (int64_t)i) - centre) * scale;
            out[i] = (real)(row_scale ? row_scale[i] * value : value);
        }
    }
    for (size_t i = 0; g->ones && i < rows; i++) out[i] = row_scale ? (real)row_scale[i] : 1;
}

static slg_tile gather(const slg_gather *request, void *buffer)
{
    const slg_gather g = *request; /* a copy cannot alias the buffer */
    const bool by_column = slg_lies_by_column(g.X), floats = g.X.type == SLG_F32;
    const size_t cols = g.cols + g.ones, stride = stride_for(by_column ? g.rows : cols);
    if (by_column && floats) gather_by_column(true, &g, buffer, stride);
    else if (by_column) gather_by_column(false, &g, buffer, stride);
    else if (floats) gather_by_row(true, &g, buffer, stride);
    else gather_by_row(false, &g, buffer, stride);
    return (slg_tile){buffer, g.rows, cols, stride, by_column, 0, NULL};
}

static void pack(const slg_tile *X, const slg_packed *packed, size_t first)
{
    const slg_packed p = *packed;
    const real *x = X->values;
    for (size_t j = 0; j < p.cols; j += LANES) {
        const size_t lanes = slg_min(LANES, p.cols - j);
        const vec inverse = 1 / vselect(vfirst(lanes), vload_floats(p.step + j), vsplat(1));
        for (size_t i = 0; i < X->rows; i++) {
            real across[LANES] = {0};
            for (size_t lane = 0; X->by_column && lane < lanes; lane++)
                across[lane] = x[(j + lane) * X->stride + i];
            const vec row = vload_first(lanes, X->by_column ? across : x + i * X->stride + j);
            vstore_shorts(p.values + (first + i) * p.stride + j, row * inverse);
        }
    }
}

/* A vector of a line that has `left` elements to go. What lies beyond them may be subnormal, and
 * Intel's cores would take a hundred times as long to multiply that. */
static inline vec vload_line(size_t left, const real *x)
{
    return left >= LANES ? vload(x) : vwhere(vfirst(left), vload(x));
}

static void square(const slg_tile *X, void *buffer)
{
    const size_t lines = X->by_column ? X->cols : X->rows,
                 length = X->by_column ? X->rows : X->cols;
    real *x = buffer;
    for (size_t line = 0; line < lines; line++, x += X->stride)
        for (size_t i = 0; i < length; i += LANES) {
            const vec value = vload_line(length - i, x + i);
            vstore(x + i, value * value);
        }
}

static slg_tile column_products(const slg_tile *X, void *buffer)
{
    const size_t n = X->cols, pairs = n * (n + 1) / 2, rows = X->rows, from = X->stride;
    const size_t stride = stride_for(X->by_column ? rows : pairs + LANES - 1);
    const real *x = X->values;
    real *out = buffer;
    if (X->by_column) {
        for (size_t j = 0; j < n; j++)
            for (size_t l = j; l < n; l++, out += stride)
                for (size_t i = 0; i < rows; i += LANES)
                    vstore(out + i, vload_line(rows - i, x + j * from + i) *
                                        vload_line(rows - i, x + l * from + i));
    } else { /* each run of products spills over the start of the next, which then replaces it */
        for (size_t j = 0; j < n; out += n - j, j++)
            for (size_t l = j; l < n; l += LANES) {
                const mask valid = vfirst(n - l);
                for (size_t i = 0; i < rows; i++)
                    vstore(out + i * stride + l - j,
                           x[i * from + j] * vwhere(valid, vload(x + i * from + l)));
            }
    }
    return (slg_tile){buffer, rows, pairs, stride, X->by_column, 0, NULL};
}

typedef struct running_moments {
    vec sum, squares, extent;
} running_moments;

static inline void observe(running_moments *m, vec s, vec d)
{
    m->sum += s * d;
    m->squares += s * d * d;
    m->extent = vmax(vwhere(s > 0, vabs(d)), m->extent);
}

static void add_moments_by_row(const slg_tile *X, const double *weights, const slg_moments *out)
{
    for (size_t j = 0; j < X->cols; j += LANES) {
        real *sum = (real *)out->sum + j, *squares = (real *)out->squares + j;
        real *extent = (real *)out->extent + j;
        const real *x = (const real *)X->values + j;
        const vec origin = vload((const real *)out->origin + j);
        const size_t lanes = slg_min(LANES, X->cols - j);
        running_moments m = {.extent = vload(extent)};
        for (size_t i = 0; i < X->rows; i++, x += X->stride) {
            __builtin_prefetch(x + X->ahead, 0, 2);
            observe(&m, vsplat(weights ? (real)weights[i] : 1), vload_first(lanes, x) - origin);
        }
        vstore(sum, vload(sum) + m.sum);
        vstore(squares, vload(squares) + m.squares);
        vstore(extent, m.extent);
    }
}

static void add_moments_by_column(const slg_tile *X, const double *weights, const slg_moments *out)
{
    for (size_t j = 0; j < X->cols; j++) {
        const real *x = (const real *)X->values + j * X->stride,
                   origin = ((const real *)out->origin)[j];
        real *extent = (real *)out->extent + j;
        running_moments m = {.extent = vsplat(*extent)};
        for (size_t i = 0; i < X->rows; i += LANES) {
            const size_t lanes = slg_min(LANES, X->rows - i);
            __builtin_prefetch(x + i + X->ahead, 0, 2);
            observe(&m, weights ? vload_doubles(weights + i) : vsplat(1),
                    vwhere(vfirst(lanes), vload_first(lanes, x + i) - origin));
        }
        ((real *)out->sum)[j] += vsum(m.sum);
        ((real *)out->squares)[j] += vsum(m.squares);
        *extent = vlargest(m.extent);
    }
}

static void add_moments(const slg_tile *X, const double *weights, const slg_moments *moments)
{
    (X->by_column ? add_moments_by_column : add_moments_by_row)(X, weights, moments);
}

const slg_gather_table SLG_TABLE(gather) = {gather, pack, square, column_products, add_moments};
