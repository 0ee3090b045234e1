/* Directions along which a search escapes to infinity, because they separate the classes. Where one
 * is found, it is left in search->direction. */
#ifndef SLG_SOLVERS_ESCAPE_H
#define SLG_SOLVERS_ESCAPE_H

#include "solvers/search.h"

/* Whether the loss falls for ever along -`uphill`, once the penalised terms are taken out of it,
 * but for rows that resist with at most `slack` of what others gain. */
slg_status slg_find_separation(slg_search *search, const double *uphill, double slack, bool *found,
                               slg_error *err);
/* Whether theta itself is such a direction, with no slack. */
slg_status slg_find_complete_separation(slg_search *search, bool *found, slg_error *err);

/* For a Newton step. More is forgiven where no better step will follow. */
static inline double slg_separation_slack(bool last) { return last ? 1e-7 : 1e-12; }

#endif
