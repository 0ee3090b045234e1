/* Runs any solver: the start, the stopping rule, progress, history, and the changes of precision
 * and method on the way. */
#ifndef SLG_SOLVERS_DRIVER_H
#define SLG_SOLVERS_DRIVER_H

#include "solvers/search.h"

enum { SLG_HISTORY_OBJECTIVE = 4, SLG_HISTORY_COLUMNS = 6 };

typedef struct slg_driver {
    slg_search search;
    bool cold;       /* theta is the fit with no features, which the next solve may improve on */
    size_t thinning; /* and, if this is above 1, from a fit to one row in this many */
    struct slg_narrowing *narrowing; /* wide data's problem in its row space, once it is made */
    double started;                  /* the clock when the caller began, set-up included */
    double seconds;                  /* since then, less the time spent on watching */
    double passes,
        products; /* the objective's counts when this solve began, and those of watching */
    double *history;
    size_t history_rows, history_room;
} slg_driver;

const slg_solver *slg_solver_of(slg_method method);
const char *slg_outcome_name(slg_outcome outcome);

/* With theta = 0. Must be freed even if this fails. */
slg_status slg_driver_create(slg_driver *driver, slg_objective *objective,
                             const slg_settings *settings, slg_error *err);
void slg_driver_free(slg_driver *driver);
/* For an objective that was created anew in the same place, with the same coordinates: keeps the
 * solver and the preconditioner. False if nothing is worth keeping. */
bool slg_driver_renew(slg_driver *driver);

/* Minimises from theta, under the objective's present penalty. It leaves theta evaluated in double.
 */
slg_status slg_driver_solve(slg_driver *driver, slg_error *err);

/* ---- Between the driver's files ---- */

/* Moves theta to a better start where that pays, and chooses the first precision (start.c). */
slg_status slg_improve_start(slg_driver *driver, slg_error *err);
/* Turns to the row space after all, once the passes so far have cost more than that would. */
slg_status slg_restart_if_slow(slg_driver *driver, bool *restarted, slg_error *err);
void slg_forget_start(slg_driver *driver);
/* Records the iteration and tells the caller, off the clock (progress.c). */
slg_status slg_report_progress(slg_driver *driver, slg_error *err);

#endif
