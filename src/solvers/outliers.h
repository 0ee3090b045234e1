/* A row with huge values can have far more curvature than all the others together. That curvature
 * comes and goes with the row's probability, and ties classes together, so no margin makes up for a
 * preconditioner that is old or that takes the classes one at a time. */
#ifndef SLG_SOLVERS_OUTLIERS_H
#define SLG_SOLVERS_OUTLIERS_H

#include "objective/objective.h"

/* Whether there may be such a row, in the columns that the penalty leaves loose at theta. It reads
 * only a few rows. */
slg_status slg_outliers_dominate(const slg_objective *objective, const double *theta, bool *found,
                                 slg_error *err);
/* Over the columns, the largest ratio of the farthest value to the spread of the ordinary ones. */
slg_status slg_outliers_range(const slg_design *design, double *range, slg_error *err);
/* Whether, at the latest evaluation, a huge value holds some classes of a softmax level. Their
 * coefficients must then agree to nearly all of a double's digits, and no test can see the rest of
 * that column. */
slg_status slg_outliers_tie_classes(slg_objective *objective, bool *found, slg_error *err);

#endif
