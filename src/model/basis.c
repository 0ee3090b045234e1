#include "model/basis.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

static const double WEAK = 1e-5; /* the noise overstates the errors: such a vector has 8 digits */
enum { MOST_PROJECTIONS = 4 };

void slg_basis_init(slg_basis *basis, size_t order, slg_arena *arena)
{
    *basis = (slg_basis){.order = order,
                         .matrix = SLG_TAKE(arena, double, (order * order)),
                         .noise = SLG_TAKE(arena, double, order),
                         .vectors = SLG_TAKE(arena, double, (order * order)),
                         .dropped = SLG_TAKE(arena, bool, order),
                         .scratch = SLG_TAKE(arena, double, 2 * order)};
}

double slg_basis_noise(const slg_basis *basis, size_t a)
{
    const double *v = slg_basis_vector(basis, a);
    double sum = 0;
    for (size_t b = 0; b < basis->order; b++) sum += basis->noise[b] * v[b] * v[b];
    return sum;
}

/* The vectors of the kept coefficients under G + ridge diag(noise): the inverse of its Cholesky
 * factor. Dropped ones get unit vectors. */
static bool orthonormalise(slg_basis *basis, double ridge)
{
    const size_t n = basis->order;
    memset(basis->vectors, 0, n * n * sizeof *basis->vectors);
    for (size_t a = 0; a < n; a++) {
        double *v = slg_basis_vector(basis, a);
        for (size_t b = 0; !basis->dropped[a] && b <= a; b++)
            if (!basis->dropped[b]) v[b] = basis->matrix[a * n + b];
        v[a] += basis->dropped[a] ? 1 : ridge * basis->noise[a];
    }
    const lapack_int size = (lapack_int)n;
    return LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', size, basis->vectors, size) == 0 &&
           LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', size, basis->vectors, size) == 0;
}

/* Whether the ridge, or else the noise, makes up most of the length of kept vector a. */
static bool is_lost(const slg_basis *basis, size_t a, double ridge)
{
    return !basis->dropped[a] && !(fmax(ridge, 1) * slg_basis_noise(basis, a) < 0.5);
}

static bool is_sound(slg_basis *basis)
{
    bool sound = orthonormalise(basis, 0);
    for (size_t a = 0; sound && a < basis->order; a++) sound = !is_lost(basis, a, 0);
    return sound;
}

/* A ridge carries the factorisation past dependent coefficients, so that one run finds them all. */
static void drop_dependent(slg_basis *basis, double ridge)
{
    const bool factored = orthonormalise(basis, ridge);
    for (size_t a = 0; a < basis->order; a++)
        if (factored ? is_lost(basis, a, ridge) : ridge > 1e20) basis->dropped[a] = true;
}

/* x <- G^-1 g among the kept ones of the first `count` coefficients. Returns g' x. */
static double solve_leading(const slg_basis *basis, size_t count, const double *g, double *x)
{
    double product = 0;
    memset(x, 0, basis->order * sizeof *x);
    for (size_t a = 0; a < count; a++) {
        if (basis->dropped[a]) continue;
        const double *v = slg_basis_vector(basis, a), along = cblas_ddot((int)a + 1, v, 1, g, 1);
        cblas_daxpy((int)a + 1, along, v, 1, x, 1);
        product += along * along;
    }
    return product;
}

double slg_basis_solve(const slg_basis *basis, const double *g, double *x)
{
    return solve_leading(basis, basis->order, g, x);
}

/* Vector a <- coefficient a less what the first `count` explain of it. */
static void set_remainder(slg_basis *basis, size_t a, size_t count)
{
    double *v = slg_basis_vector(basis, a);
    (void)solve_leading(basis, count, basis->matrix + a * basis->order, v);
    cblas_dscal((int)basis->order, -1, v, 1);
    v[a] = 1;
}

void slg_basis_build(slg_basis *basis, const bool *held)
{
    const size_t n = basis->order;
    if (n == 0) return;
    for (size_t a = 0; a < n; a++)
        basis->dropped[a] = held[a] || !(basis->matrix[a * n + a] > basis->noise[a]);
    for (int tries = 0; !is_sound(basis); tries++) drop_dependent(basis, pow(4, tries));
    for (size_t a = 0; a < n; a++)
        if (basis->dropped[a]) set_remainder(basis, a, n);
}

size_t slg_basis_first_weak(const slg_basis *basis)
{
    size_t a = 0;
    while (a < basis->order && (basis->dropped[a] || slg_basis_noise(basis, a) < WEAK)) a++;
    return a;
}

/* Projects the earlier vectors out of vector a until that no longer takes most of it away, and
 * leaves v' G v in `length`, or 0 if it is only noise. */
static slg_status project(slg_basis *basis, size_t a, slg_basis_product product, double *length,
                          slg_error *err)
{
    const int n = (int)basis->order;
    double *v = slg_basis_vector(basis, a), *Gv = basis->scratch, *explained = Gv + n;
    for (int projections = 0; projections < MOST_PROJECTIONS; projections++) {
        SLG_TRY(product.apply(product.context, v, Gv, err));
        const double before = cblas_ddot(n, v, 1, Gv, 1);
        *length = before - solve_leading(basis, a, Gv, explained);
        cblas_daxpy(n, -1, explained, 1, v, 1);
        if (!(before > 2 * slg_basis_noise(basis, a))) break;
        if (*length > before / 2) return SLG_OK;
    }
    *length = 0;
    return SLG_OK;
}

slg_status slg_basis_refine(slg_basis *basis, const bool *held, slg_basis_product product,
                            size_t *first_weak, slg_error *err)
{
    const size_t n = basis->order;
    for (size_t a = 0; a < n; a++) {
        if (a < *first_weak && !basis->dropped[a]) continue;
        double length = 0;
        set_remainder(basis, a, a);
        if (basis->matrix[a * n + a] > 0) SLG_TRY(project(basis, a, product, &length, err));
        basis->dropped[a] = held[a] || length == 0;
        if (basis->dropped[a]) continue;
        cblas_dscal((int)n, 1 / sqrt(length), slg_basis_vector(basis, a), 1);
        if (a < *first_weak) *first_weak = a;
    }
    return SLG_OK;
}

void slg_basis_null_part(const slg_basis *basis, const double *x, double *part)
{
    memset(part, 0, basis->order * sizeof *part);
    for (size_t a = 0; a < basis->order; a++)
        if (basis->dropped[a])
            cblas_daxpy((int)basis->order, x[a], slg_basis_vector(basis, a), 1, part, 1);
}
