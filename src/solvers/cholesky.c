#include "solvers/cholesky.h"

#include "core/numbers.h"
#include "core/parallel.h"
#include "core/random.h"
#include "kernels/triangle.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

slg_cholesky *slg_cholesky_take(slg_arena *arena, size_t count, size_t order)
{
    double *matrices = SLG_BLANK(arena, double, count *order *order);
    double *units = SLG_TAKE(arena, double, count * 2 * order);
    slg_cholesky *all = SLG_TAKE(arena, slg_cholesky, count);
    for (size_t k = 0; all && k < count; k++)
        all[k] = (slg_cholesky){order, matrices + k * order * order, units + k * 2 * order, false,
                                false};
    return all;
}

void slg_cholesky_borrow(slg_cholesky *c, const slg_cholesky *owner)
{
    c->matrix = owner->matrix;
    memcpy(c->unit, owner->unit, c->order * sizeof *c->unit);
}

static void solve_unit(const slg_cholesky *c, double *x)
{
    slg_triangle_kernels(slg_best_isa())->solve(c->order, c->matrix, x);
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

/* With a unit diagonal, the other eigenvalues multiply to less than e, so the least is above the
 * determinant over e. That settles small matrices with no solve. */
static bool is_blurred(const slg_cholesky *c, double jitter)
{
    const double least_allowed = 20 * jitter;
    double least = 1 / M_E;
    for (size_t i = 0; i < c->order && least > least_allowed; i++)
        least *= c->matrix[i * (c->order + 1)] * c->matrix[i * (c->order + 1)];
    return !(least > least_allowed || inverse_norm(c) * least_allowed < 1);
}

/* ---- Factoring, in bands of rows that threads share ---- */

enum { BAND = 96 };

typedef struct factoring {
    const slg_cholesky *c;
    size_t done; /* the rows of the band that was last factored start here */
    double jitter;
    bool again;
} factoring;

static slg_range band_of(const factoring *f, size_t first, size_t task)
{
    const size_t begin = first + task * BAND;
    return (slg_range){begin, slg_min(begin + BAND, f->c->order)};
}

/* Scales the upper triangle and keeps a copy in the lower, or fetches it back for another try. It
 * goes in squares that stay in cache. */
static void prepare_band(void *context, size_t task, int worker)
{
    (void)worker;
    enum { SIDE = 16 };
    const factoring *f = context;
    const size_t n = f->c->order;
    const slg_range rows = band_of(f, 0, task);
    double *A = f->c->matrix;
    const double *unit = f->c->unit;
    for (size_t i0 = rows.begin; i0 < rows.end; i0 += SIDE)
        for (size_t j = i0 + 1; j < n; j++)
            for (size_t i = i0; i < i0 + SIDE && i < j; i++) {
                if (!f->again) A[j * n + i] = A[i * n + j] * (unit[i] * unit[j]);
                A[i * n + j] = A[j * n + i];
            }
    for (size_t i = rows.begin; i < rows.end; i++) A[i * n + i] = 1 + f->jitter;
}

/* With the band's diagonal block U_11 factored: U_12 = U_11^-T A_12, a block of columns a task. */
static void solve_band(void *context, size_t task, int worker)
{
    (void)worker;
    const factoring *f = context;
    const size_t n = f->c->order;
    const slg_range cols = band_of(f, f->done + BAND, task);
    double *band = f->c->matrix + f->done * n;
    cblas_dtrsm(CblasRowMajor, CblasLeft, CblasUpper, CblasTrans, CblasNonUnit, BAND,
                (int)(cols.end - cols.begin), 1, band + f->done, (int)n, band + cols.begin, (int)n);
}

/* A_22 -= U_12' U_12, a band of rows a task. */
static void update_band(void *context, size_t task, int worker)
{
    (void)worker;
    const factoring *f = context;
    const size_t n = f->c->order;
    const slg_range rows = band_of(f, f->done + BAND, task);
    const double *U = f->c->matrix + f->done * n;
    double *A = f->c->matrix + rows.begin * n;
    const int height = (int)(rows.end - rows.begin);
    cblas_dsyrk(CblasRowMajor, CblasUpper, CblasTrans, height, BAND, -1, U + rows.begin, (int)n, 1,
                A + rows.begin, (int)n);
    if (rows.end < n)
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, height, (int)(n - rows.end), BAND, -1,
                    U + rows.begin, (int)n, U + rows.end, (int)n, 1, A + rows.end, (int)n);
}

/* The bands depend on the order alone, so the bits are the same for any number of threads. */
static bool try_factor(factoring *f, int threads)
{
    const size_t n = f->c->order;
    double *A = f->c->matrix;
    slg_parallel(threads, slg_ceil_div(n, BAND), prepare_band, f);
    for (f->done = 0; f->done < n; f->done += BAND) {
        const size_t left = n - f->done, size = left <= SLG_SMALL_TRIANGLE ? left : BAND;
        if (!slg_triangle_kernels(slg_best_isa())->factor(size, A + f->done * (n + 1), n))
            return false;
        if (size == left) break;
        slg_parallel(threads, slg_ceil_div(left - BAND, BAND), solve_band, f);
        slg_parallel(threads, slg_ceil_div(left - BAND, BAND), update_band, f);
    }
    return true;
}

void slg_cholesky_factor(slg_cholesky *c, slg_type precision, int threads)
{
    const size_t n = c->order;
    const double *A = c->matrix;
    if (n == 0) return;
    c->hollow = false;
    for (size_t i = 0; i < n; i++) {
        const bool empty = !(A[i * n + i] > 1e-300);
        c->unit[i] = empty ? 1 : 1 / sqrt(A[i * n + i]);
        c->hollow |= empty;
    }
    factoring f = {.c = c, .jitter = slg_least_jitter(precision)};
    while (!try_factor(&f, n > SLG_SMALL_TRIANGLE ? threads : 1) && f.jitter < 1e12) {
        f.jitter *= 30;
        f.again = true;
    }
    c->blurred = is_blurred(c, f.jitter);
}

void slg_cholesky_undo(slg_cholesky *c)
{
    const size_t n = c->order;
    double *root = c->unit + n;
    for (size_t task = 0; task * BAND < n; task++)
        prepare_band(&(factoring){.c = c, .again = true}, task, 0);
    for (size_t i = 0; i < n; i++) root[i] = 1 / c->unit[i];
    for (size_t i = 0; i < n; i++)
        for (size_t j = i; j < n; j++) c->matrix[i * n + j] *= root[i] * root[j];
}
