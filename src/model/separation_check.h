/* The check that ends an ordinary fit with no penalty. A solver finds at most one way to infinity,
 * which may leave some diverging terms out; and it finds none once the probabilities that would
 * show the way have rounded to 0. */
#ifndef SLG_MODEL_SEPARATION_CHECK_H
#define SLG_MODEL_SEPARATION_CHECK_H

#include "model/problem.h"

/* If it proves separation, it sets the outcome and problem->diverging. Theta stays as it is. */
slg_status slg_check_separation(slg_problem *problem, slg_error *err);

/* Marks the columns of the design along which alone some class separates (separation_columns.c). */
slg_status slg_mark_separating_columns(const slg_objective *objective, bool *marks, slg_error *err);

#endif
