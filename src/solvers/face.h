/* The Cholesky factor R' R of a symmetric matrix on some of its coordinates, the face, which may
 * join and leave at a cost of O(n^2) each (Gill, Golub, Murray and Saunders 1974). */
#ifndef SLG_SOLVERS_FACE_H
#define SLG_SOLVERS_FACE_H

#include "core/arena.h"

#include <stdbool.h>

#define SLG_NO_SLOT SIZE_MAX

typedef struct slg_face {
    const double *matrix; /* order x order, both triangles */
    size_t order;
    size_t slots;   /* in use, counting those that leavers have left empty */
    size_t *member; /* of each slot, or SLG_NO_SLOT */
    size_t *slot;   /* of each coordinate, or SLG_NO_SLOT */
    double *R;      /* upper triangular, row-major; an empty slot has a row and column of I */
    double *work;
} slg_face;

/* With room for matrices of up to this order. */
void slg_face_create(slg_face *face, const double *matrix, size_t room, slg_arena *arena);
/* Empties it, as is needed whenever the matrix changes. */
void slg_face_clear(slg_face *face, size_t order);
/* Makes the face those coordinates that are `wanted`. False if the matrix is not positive there. */
bool slg_face_match(slg_face *face, const bool *wanted);
void slg_face_remove(slg_face *face, size_t coordinate);
/* x <- (R' R)^-1 x, for x by slot. */
void slg_face_solve(const slg_face *face, double *x);
/* The least share of a member's curvature that the members before it do not explain. */
double slg_face_least_pivot(const slg_face *face);

#endif
