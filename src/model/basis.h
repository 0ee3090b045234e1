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
    double *scratch; /* two vectors */
} slg_basis;

/* The caller checks the arena. */
void slg_basis_init(slg_basis *basis, size_t order, slg_arena *arena);

static inline double *slg_basis_vector(const slg_basis *basis, size_t a)
{
    return basis->vectors + a * basis->order;
}

/* From `matrix` and `noise`. It drops the `held` coefficients, and any that depend on earlier ones.
 */
void slg_basis_build(slg_basis *basis, const bool *held);
/* The first kept vector of whose digits the noise may have spoilt too many, or else `order`. */
size_t slg_basis_first_weak(const slg_basis *basis);

/* Gv <- G v, from the rows rather than from the matrix. */
typedef struct slg_basis_product {
    slg_status (*apply)(void *context, const double *v, double *Gv, slg_error *err);
    void *context;
} slg_basis_product;

/* Summing G squares the condition number of the columns, and a product does not. This builds the
 * dropped vectors anew from products, and all from `*first_weak` on, which it moves to any earlier
 * one that it finds it can keep. `noise` must now be that of the products. */
slg_status slg_basis_refine(slg_basis *basis, const bool *held, slg_basis_product product,
                            size_t *first_weak, slg_error *err);

/* x <- G^-1 g among the kept coefficients, and 0 elsewhere. Returns g' x. */
double slg_basis_solve(const slg_basis *basis, const double *g, double *x);
/* The null direction that agrees with x on the dropped coefficients. */
void slg_basis_null_part(const slg_basis *basis, const double *x, double *part);
/* The least v' G v that could be told from 0, for vector a. */
double slg_basis_noise(const slg_basis *basis, size_t a);

#endif
