/* All of these walk along the rows of U a few at a time, which share their loads, and the waits
 * between one unknown and the next. */
#include "kernels/triangle.h"
#include "kernels/simd.h"

#include <math.h>

enum { ROWS = 4 };

/* ---- Solving ---- */

/* Here U and x start at the diagonal, and the rows have `length` elements from there. */
SPECIALISED void forward(size_t rows, size_t length, size_t n, const real *U, real *restrict x)
{
    real known[ROWS];
    FOR_UNROLLED (size_t a = 0; a < rows; a++) {
        real rest = x[a];
        FOR_UNROLLED (size_t b = 0; b < a; b++) rest -= known[b] * U[b * n + a];
        x[a] = known[a] = rest * (1 / U[a * n + a]);
    }
    size_t j = rows;
    for (; j + LANES <= length; j += LANES) {
        vec rest = vload(x + j);
        FOR_UNROLLED (size_t a = 0; a < rows; a++) rest -= known[a] * vload(U + a * n + j);
        vstore(x + j, rest);
    }
    for (; j < length; j++)
        FOR_UNROLLED (size_t a = 0; a < rows; a++) x[j] -= known[a] * U[a * n + j];
}

SPECIALISED void backward(size_t rows, size_t length, size_t n, const real *U, real *restrict x)
{
    vec sums[ROWS] = {{0}};
    size_t j = length; /* the newest unknowns come last */
    for (; j >= rows + ROWS + LANES; j -= LANES)
        FOR_UNROLLED (size_t a = 0; a < rows; a++)
            sums[a] += vload(U + a * n + j - LANES) * vload(x + j - LANES);
    real rest[ROWS];
    FOR_UNROLLED (size_t a = 0; a < rows; a++) rest[a] = x[a] - vsum(sums[a]);
    while (j-- > rows)
        FOR_UNROLLED (size_t a = 0; a < rows; a++) rest[a] -= U[a * n + j] * x[j];
    FOR_UNROLLED (size_t done = 0; done < rows; done++) {
        const size_t a = rows - 1 - done;
        x[a] = rest[a] * (1 / U[a * n + a]);
        FOR_UNROLLED (size_t b = 0; b < a; b++) rest[b] -= U[b * n + a] * x[a];
    }
}

static void solve(size_t n, const void *triangle, void *unknowns)
{
    const real *U = triangle;
    real *x = unknowns;
    size_t i = 0;
    for (; i + ROWS <= n; i += ROWS) forward(ROWS, n - i, n, U + i * (n + 1), x + i);
    for (; i < n; i++) forward(1, n - i, n, U + i * (n + 1), x + i);
    while (i % ROWS != 0) i--, backward(1, n - i, n, U + i * (n + 1), x + i);
    while (i > 0) i -= ROWS, backward(ROWS, n - i, n, U + i * (n + 1), x + i);
}

/* ---- Factoring ---- */

/* Rows of U from row i on, and their corner on the diagonal, which holds the pivots' inverses. */
typedef struct strip {
    real *U;
    size_t stride, i;
    real corner[ROWS][ROWS];
} strip;

/* `vectors` vectors of the strip from column j, less what the rows above account for. */
SPECIALISED void reduce(size_t rows, size_t vectors, size_t lanes, const strip *s, size_t j,
                        vec rest[][2])
{
    const size_t stride = s->stride, i = s->i;
    FOR_UNROLLED (size_t a = 0; a < rows; a++)
        FOR_UNROLLED (size_t v = 0; v < vectors; v++)
            rest[a][v] = vload_first(lanes, s->U + (i + a) * stride + j + v * LANES);
    for (const real *u = s->U; u < s->U + i * stride; u += stride)
        FOR_UNROLLED (size_t v = 0; v < vectors; v++) {
            const vec above = vectors > 1 ? vload(u + j + v * LANES) : vload_first(lanes, u + j);
            FOR_UNROLLED (size_t a = 0; a < rows; a++) rest[a][v] -= u[i + a] * above;
        }
}

SPECIALISED bool factor_corner(size_t rows, strip *s)
{
    FOR_UNROLLED (size_t first = 0; first < rows; first += LANES) {
        const size_t lanes = slg_min(LANES, rows - first);
        vec rest[ROWS][2];
        reduce(rows, 1, lanes, s, s->i + first, rest);
        FOR_UNROLLED (size_t a = 0; a < rows; a++)
            FOR_UNROLLED (size_t b = 0; b < lanes; b++) s->corner[a][first + b] = rest[a][0][b];
    }
    FOR_UNROLLED (size_t a = 0; a < rows; a++) {
        real *row = s->corner[a], *out = s->U + (s->i + a) * s->stride + s->i;
        if (!(row[a] > 0)) return false;
        out[a] = sqrt(row[a]);
        row[a] = 1 / out[a];
        FOR_UNROLLED (size_t b = a + 1; b < rows; b++) out[b] = row[b] *= row[a];
        FOR_UNROLLED (size_t b = a + 1; b < rows; b++)
            FOR_UNROLLED (size_t c = b; c < rows; c++) s->corner[b][c] -= row[b] * row[c];
    }
    return true;
}

SPECIALISED void factor_columns(size_t rows, size_t vectors, size_t lanes, const strip *s, size_t j)
{
    vec rest[ROWS][2];
    reduce(rows, vectors, lanes, s, j, rest);
    FOR_UNROLLED (size_t a = 0; a < rows; a++)
        FOR_UNROLLED (size_t v = 0; v < vectors; v++) {
            real *out = s->U + (s->i + a) * s->stride + j + v * LANES;
            FOR_UNROLLED (size_t b = 0; b < a; b++) rest[a][v] -= s->corner[b][a] * rest[b][v];
            rest[a][v] *= s->corner[a][a];
            if (lanes == LANES) vstore(out, rest[a][v]);
            else vstore_first(lanes, out, rest[a][v]);
        }
}

SPECIALISED bool factor_strip(size_t rows, size_t n, strip *s)
{
    if (!factor_corner(rows, s)) return false;
    size_t j = s->i + rows;
    for (; j + 2 * (size_t)LANES <= n; j += 2 * (size_t)LANES) factor_columns(rows, 2, LANES, s, j);
    for (; j < n; j += LANES) factor_columns(rows, 1, slg_min(LANES, n - j), s, j);
    s->i += rows;
    return true;
}

static bool factor(size_t n, void *matrix, size_t stride)
{
    strip s = {.U = matrix, .stride = stride};
    bool positive = true;
    while (positive && s.i < n % ROWS) positive = factor_strip(1, n, &s);
    while (positive && s.i < n) positive = factor_strip(ROWS, n, &s);
    return positive;
}

const slg_triangle_table SLG_TABLE(triangle) = {solve, factor};
