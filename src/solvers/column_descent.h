/* Minimises the model of a working set by coordinate descent on the columns themselves, so that
 * time and memory are linear in their non-zeros. For one process only. */
#ifndef SLG_SOLVERS_COLUMN_DESCENT_H
#define SLG_SOLVERS_COLUMN_DESCENT_H

#include "solvers/columns.h"

/* Of one sweep over columns with this many entries in all, in the units of slg_pass_cost. */
double slg_column_sweep_cost(const slg_objective *objective, double entries);

/* With the Hessian at the objective's latest evaluation, where its value is f. It goes on until the
 * next Newton step would have more to correct than this one has left, or, if it gains well under
 * `enough`, until gain and doubt together do. `columns` then describes the step. */
slg_status slg_column_descend(slg_columns *columns, slg_objective *objective, slg_working_set *set,
                              double f, double enough, slg_error *err);

#endif
