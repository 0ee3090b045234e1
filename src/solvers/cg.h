/* Preconditioned conjugate gradients (Hestenes and Stiefel 1952) on H d = g, at the search's point.
 */
#ifndef SLG_SOLVERS_CG_H
#define SLG_SOLVERS_CG_H

#include "solvers/search.h"

typedef struct slg_cg {
    slg_objective *objective;
    const slg_preconditioner *M;
    double *d, *r, *p, *Hp; /* the solution so far, which points uphill; g - H d; the direction */
    double rz;              /* r' M^-1 r */
    double decrement;       /* g' d, which rises to g' H^-1 g */
    double longest;         /* the largest step: M overstates the curvature by at least this */
    double reach;           /* a bound on the reach of d (slg_objective_multiply) */
    bool broke_down;        /* it met a direction with no curvature */
} slg_cg;

/* It works in the search's `direction`, `last_theta` and `last_gradient`. */
slg_status slg_cg_create(slg_cg *cg, slg_search *search, slg_error *err);
/* From d = 0, with a guide that is up to date. */
void slg_cg_start(slg_cg *cg, const slg_search *search, const slg_guide *guide);
slg_status slg_cg_step(slg_cg *cg, slg_type precision, slg_error *err);

#endif
