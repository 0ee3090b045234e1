#include "solvers/cholesky.h"

#include "core/random.h"
#include "kernels/vector.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

slg_cholesky *slg_cholesky_take(slg_arena *arena, size_t count, size_t order)
{
    double *matrices = SLG_TAKE(arena, double, count *order *order);
    double *units = SLG_TAKE(arena, double, count * 2 * order);
    slg_cholesky *all = SLG_TAKE(arena, slg_cholesky, count);
    for (size_t k = 0; all && k < count; k++)
        all[k] = (slg_cholesky){order, matrices + k * order * order, units + k * 2 * order, false};
    return all;
}

/* Both triangular solves walk along rows of the factor. BLAS's trsv would take a lock on each call.
 */
static void solve_unit(const slg_cholesky *c, double *x)
{
    const slg_vector_table *kernels = slg_vector_kernels(slg_best_isa(), SLG_F64);
    const size_t n = c->order;
    for (size_t i = 0; i < n; i++) {
        const double *row = c->matrix + i * n;
        x[i] /= row[i];
        kernels->add(n - i - 1, -x[i], row + i + 1, x + i + 1);
    }
    for (size_t i = n; i-- > 0;) {
        const double *row = c->matrix + i * n;
        x[i] = (x[i] - kernels->dot(n - i - 1, row + i + 1, x + i + 1)) / row[i];
    }
}

void slg_cholesky_solve(const slg_cholesky *c, double *x, size_t stride)
{
    double *y = c->unit + c->order;
    for (size_t i = 0; i < c->order; i++) y[i] = c->unit[i] * x[i * stride];
    solve_unit(c, y);
    for (size_t i = 0; i < c->order; i++) x[i * stride] = c->unit[i] * y[i];
}

void slg_cholesky_invert(const slg_cholesky *c, double *inverse)
{
    const size_t n = c->order;
    memcpy(inverse, c->matrix, n * n * sizeof *inverse);
    (void)LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'L', (lapack_int)n, inverse, (lapack_int)n);
    for (size_t i = 0; i < n; i++)
        for (size_t j = i; j < n; j++) inverse[i * n + j] *= c->unit[i] * c->unit[j];
}

/* The norm of the inverse, by two steps of inverse iteration. */
static double inverse_norm(const slg_cholesky *c)
{
    double *x = c->unit + c->order, norm = 1, growth = 0;
    for (size_t i = 0; i < c->order; i++) x[i] = slg_uniform(0, i) - 0.5;
    for (int step = 0; step < 2; step++) {
        solve_unit(c, x);
        double squares = 0;
        for (size_t i = 0; i < c->order; i++) squares += x[i] * x[i];
        growth = sqrt(squares) / norm;
        norm = sqrt(squares);
    }
    return growth;
}

/* Copies the upper triangle into the lower, or back, in squares that stay in cache. */
static void mirror(double *A, size_t n, bool save)
{
    enum { SIDE = 16 };
    for (size_t i0 = 0; i0 < n; i0 += SIDE)
        for (size_t j = i0 + 1; j < n; j++)
            for (size_t i = i0; i < i0 + SIDE && i < j; i++) {
                if (save) A[j * n + i] = A[i * n + j];
                else A[i * n + j] = A[j * n + i];
            }
}

static bool try_factor(double *A, size_t n, double jitter)
{
    for (size_t i = 0; i < n; i++) A[i * n + i] = 1 + jitter;
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', (lapack_int)n, A, (lapack_int)n) != 0)
        return false;
    return isfinite(A[n * n - 1]); /* LAPACK lets NaN through, and it all ends up here */
}

void slg_cholesky_factor(slg_cholesky *c, slg_type precision)
{
    const size_t n = c->order;
    double *A = c->matrix;
    if (n == 0) return;
    for (size_t i = 0; i < n; i++) c->unit[i] = A[i * n + i] > 1e-300 ? 1 / sqrt(A[i * n + i]) : 1;
    for (size_t i = 0; i < n; i++)
        for (size_t j = i + 1; j < n; j++) A[i * n + j] *= c->unit[i] * c->unit[j];
    mirror(A, n, true);

    double jitter = precision == SLG_F32 ? 1e-6 : 1e-14;
    while (!try_factor(A, n, jitter) && jitter < 1e12) {
        jitter *= 30;
        mirror(A, n, false);
    }
    c->blurred = !(jitter * inverse_norm(c) < 0.05);
}
