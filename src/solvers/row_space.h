/* With more columns than rows and an L2 penalty on each, the optimum lies in the span of the rows.
 * For Z = X~ diag(l2)^-1/2 and Z Z' = F F', the problem with the features F and the penalty
 * |beta|^2 / 2 has the same scores and the same optimum, and no more columns than rows. */
#ifndef SLG_SOLVERS_ROW_SPACE_H
#define SLG_SOLVERS_ROW_SPACE_H

#include "objective/objective.h"

typedef struct slg_row_space { /* its parts point to each other, so it must not be moved */
    const slg_objective *wide;
    slg_objective objective; /* over beta; without features if Z Z' overflows or is 0 */
    slg_design design;
    slg_data data;

    double *root;    /* diag(l2)^-1/2 when F was made */
    double trace;    /* of Z Z' / rows */
    double *U;       /* F' with its columns in the order of the pivots, which makes it triangular */
    size_t stride;   /* of U */
    int32_t *pivots; /* from 1 */
    slg_arena arena;
} slg_row_space;

enum { SLG_USUAL_PASSES = 50 }; /* that a fit to wide data takes */

/* Of making and solving that problem; infinity if there is none. */
double slg_row_space_cost(const slg_objective *wide);
/* `space` must be freed even if this fails. */
slg_status slg_row_space_create(slg_row_space *space, const slg_objective *wide, slg_error *err);
void slg_row_space_free(slg_row_space *space);

/* Follows a change in the strength of the wide objective's penalty, and returns a bound on the
 * condition number that the features then give the Hessian. */
double slg_row_space_follow(slg_row_space *space);
/* The coefficients of the wide objective that give the scores of beta. */
slg_status slg_row_space_lift(const slg_row_space *space, const double *beta, double *theta,
                              slg_error *err);

#endif
