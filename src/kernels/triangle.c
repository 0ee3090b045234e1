/* Both solves walk along the rows of U, a few at a time, so that they share the trips through x and
 * the waits between one unknown and the next. */
#include "kernels/triangle.h"
#include "kernels/simd.h"

enum { ROWS = 4 };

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

static void solve(size_t n, const void *factor, void *unknowns)
{
    const real *U = factor;
    real *x = unknowns;
    size_t i = 0;
    for (; i + ROWS <= n; i += ROWS) forward(ROWS, n - i, n, U + i * (n + 1), x + i);
    for (; i < n; i++) forward(1, n - i, n, U + i * (n + 1), x + i);
    while (i % ROWS != 0) i--, backward(1, n - i, n, U + i * (n + 1), x + i);
    while (i > 0) i -= ROWS, backward(ROWS, n - i, n, U + i * (n + 1), x + i);
}

const slg_triangle_table SLG_TABLE(triangle) = {solve};
