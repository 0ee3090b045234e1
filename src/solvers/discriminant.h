/* A first step for a cold fit, which goes much further than Newton's. */
#ifndef SLG_SOLVERS_DISCRIMINANT_H
#define SLG_SOLVERS_DISCRIMINANT_H

#include "solvers/search.h"

/* Moves a guided search from the fit with no features towards Fisher's linear discriminant, if its
 * preconditioner can tell the way. */
slg_status slg_step_to_discriminant(slg_search *search, slg_error *err);

#endif
