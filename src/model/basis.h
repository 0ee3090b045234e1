/* Gram-Schmidt on the coefficients, in their order, under a positive semidefinite matrix G. Vector
 * a is coefficient a less what the kept coefficients explain of it. If anything is left, it is
 * scaled to v' G v = 1, so that the sum of v v' over the kept vectors is the inverse of their part
 * of G. If not, the coefficient is dropped, and its vector is a null direction of G with v_a = 1.
 */
#ifndef SLG_MODEL_BASIS_H
#define SLG_MODEL_BASIS_H

#include "core/arena.h"

#include <stdbool.h>

typedef struct slg_basis {
    size_t order;
    double *matrix;  /* G, both triangles */
    double *noise;   /* v' G v cannot be told from 0 below the sum of noise_a v_a^2 */
    double *vectors; /* one after the other */
    bool *dropped;
} slg_basis;

/* The caller checks the arena. */
void slg_basis_init(slg_basis *basis, size_t order, slg_arena *arena);

static inline double *slg_basis_vector(const slg_basis *basis, size_t a)
{
    return basis->vectors + a * basis->order;
}

/* From `matrix` and `noise`. It drops the `held` coefficients, and returns how many more. */
size_t slg_basis_build(slg_basis *basis, const bool *held);
/* x <- G^-1 g among the kept coefficients, and 0 elsewhere. Returns g' x. */
double slg_basis_solve(const slg_basis *basis, const double *g, double *x);
/* The null direction that agrees with x on the dropped coefficients. */
void slg_basis_null_part(const slg_basis *basis, const double *x, double *part);
/* The least v' G v that could be told from 0, for vector a. */
double slg_basis_noise(const slg_basis *basis, size_t a);

#endif
