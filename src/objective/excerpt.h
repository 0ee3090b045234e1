/* A few rows of a dense objective, copied out as an objective in the same coordinates. */
#ifndef SLG_OBJECTIVE_EXCERPT_H
#define SLG_OBJECTIVE_EXCERPT_H

#include "objective/objective.h"

typedef struct slg_excerpt {
    slg_objective *whole;
    const size_t *rows; /* this rank's */
    slg_objective objective;
    double share;  /* the whole is this times the excerpt, plus the loss of the other rows */
    double *aside; /* the whole's curvature in these rows, while it is hidden */
    slg_data data;
    slg_design design;
    slg_arena arena;
} slg_excerpt;

/* Keeps `rows`. The excerpt must start as {0}, and be freed even if this fails. */
slg_status slg_excerpt_create(slg_excerpt *excerpt, slg_objective *whole, const size_t *rows,
                              size_t count, slg_error *err);
void slg_excerpt_free(slg_excerpt *excerpt);
/* Takes on all of the whole's L2 penalty, as it is now. */
void slg_excerpt_take_penalty(slg_excerpt *excerpt);
/* The upper triangle of the Hessian of the other rows' loss, at the whole's latest evaluation. */
slg_status slg_excerpt_others_hessian(slg_excerpt *excerpt, slg_type precision, double *H,
                                      slg_error *err);

#endif
