#include "model/basis.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

void slg_basis_init(slg_basis *basis, size_t order, slg_arena *arena)
{
    *basis = (slg_basis){.order = order,
                         .matrix = SLG_TAKE(arena, double, (order * order)),
                         .noise = SLG_TAKE(arena, double, order),
                         .vectors = SLG_TAKE(arena, double, (order * order)),
                         .dropped = SLG_TAKE(arena, bool, order)};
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

size_t slg_basis_build(slg_basis *basis, const bool *held)
{
    const size_t n = basis->order;
    if (n == 0) return 0;
    for (size_t a = 0; a < n; a++)
        basis->dropped[a] = held[a] || !(basis->matrix[a * n + a] > basis->noise[a]);
    for (int tries = 0; !is_sound(basis); tries++) drop_dependent(basis, pow(4, tries));

    size_t more = 0;
    for (size_t a = 0; a < n; a++) {
        if (!basis->dropped[a]) continue;
        double *v = slg_basis_vector(basis, a);
        (void)slg_basis_solve(basis, basis->matrix + a * n, v);
        cblas_dscal((int)n, -1, v, 1);
        v[a] = 1;
        more += !held[a];
    }
    return more;
}

double slg_basis_solve(const slg_basis *basis, const double *g, double *x)
{
    double product = 0;
    memset(x, 0, basis->order * sizeof *x);
    for (size_t a = 0; a < basis->order; a++) {
        if (basis->dropped[a]) continue;
        const double *v = slg_basis_vector(basis, a), along = cblas_ddot((int)a + 1, v, 1, g, 1);
        cblas_daxpy((int)a + 1, along, v, 1, x, 1);
        product += along * along;
    }
    return product;
}

void slg_basis_null_part(const slg_basis *basis, const double *x, double *part)
{
    memset(part, 0, basis->order * sizeof *part);
    for (size_t a = 0; a < basis->order; a++)
        if (basis->dropped[a])
            cblas_daxpy((int)basis->order, x[a], slg_basis_vector(basis, a), 1, part, 1);
}
