/* The stopping rule of every solver: is f - f* within tol f*, or is there no optimum at all? */
#ifndef SLG_SOLVERS_GAP_H
#define SLG_SOLVERS_GAP_H

#include "solvers/search.h"

/* A step of less reach than this predicts no negative probability, with some room to spare. */
#define SLG_SAFE_REACH 0.9

typedef struct slg_verdict {
    slg_outcome outcome; /* running, converged or separation */
    double estimate; /* of (f - f*) / f, with no margin; it shows progress and promises nothing */
} slg_verdict;

/* Takes its memory from the search. */
slg_status slg_gap_create(slg_search *search, slg_error *err);
void slg_gap_free(struct slg_gap *gap);
/* Forgets what it has seen, for a new solve. */
void slg_gap_reset(struct slg_gap *gap);

/* Judges theta, which must be evaluated. It is cheap until the end seems near, and says
 * "converged" only in double. A `tol` of 0 asks for the estimate alone. `last` means that no step
 * will follow, so that it is worth more effort. */
slg_status slg_gap_judge(slg_search *search, double tol, bool last, slg_verdict *verdict,
                         slg_error *err);

/* The same with L1 or bounds (nonsmooth_gap.c). It keeps what it needs in `state`, from the
 * search's arena. */
slg_status slg_nonsmooth_judge(slg_search *search, void **state, double tol, bool last,
                               slg_verdict *verdict, slg_error *err);

#endif
