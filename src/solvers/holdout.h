/* The rows that early stopping keeps from sgd, to judge its epochs by. */
#ifndef SLG_SOLVERS_HOLDOUT_H
#define SLG_SOLVERS_HOLDOUT_H

#include "solvers/walk.h"

/* Draws `validation_fraction` of each class. `held` gets the weight of each drawn row, else 0. */
slg_status slg_holdout_draw(slg_walk *walk, double **held, slg_error *err);
/* The weighted share of those rows that the search's theta classifies rightly. */
slg_status slg_holdout_accuracy(slg_search *search, const double *held, double *accuracy,
                                slg_error *err);

#endif
