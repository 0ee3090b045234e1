/* The quadratic model of the objective around the search's point, with the penalty as it is. It
 * chooses the working set, whether to hold that set's Hessian as a matrix, from how many rows and
 * in which precision, and when that matrix has grown stale. All these choices go by cost. */
#ifndef SLG_SOLVERS_QUADRATIC_H
#define SLG_SOLVERS_QUADRATIC_H

#include "solvers/columns.h"
#include "solvers/gram_descent.h"
#include "solvers/search.h"

typedef struct slg_quadratic {
    slg_search *search;
    slg_candidate *candidates;
    size_t candidate_count;
    double *scratch; /* a number a coefficient */

    slg_gram_descent gram;
    slg_gram request;    /* that the matrix was built from; its count is 0 if there is none */
    uint32_t *features;  /* that the request points to */
    double *curvature;   /* of the rows, back then */
    double built_passes; /* and the objective's count */
    int uses;            /* steps that it has served under this penalty */
    double effort;       /* rows to sample for each term */
    bool needs_double;

    slg_columns columns;
    double column_work; /* spent on columns under this penalty */

    slg_working_set step; /* the proximal Newton step */
    double step_passes;   /* the objective's count when that was found, or -1 */
    slg_arena arena;
} slg_quadratic;

/* `model` must be freed even if this fails. */
slg_status slg_quadratic_create(slg_quadratic *model, slg_search *search, slg_error *err);
void slg_quadratic_free(slg_quadratic *model);

/* Brings `step` up to date with the search's point, which must be evaluated. A gain below `enough`
 * would end the search, so it is then found with more care. */
slg_status slg_quadratic_propose(slg_quadratic *model, double enough, slg_error *err);
/* From the end of a step, where the true expansion has this slope, on to the model's minimum over
 * all coefficients. What the expansion could gain is then at most the gain plus the doubt. */
slg_status slg_quadratic_correct(slg_quadratic *model, const double *theta, const double *slope,
                                 double enough, slg_working_set *correction, slg_error *err);
/* The share of what is allowed that a step may gain, for its correction to be likely to pass. */
double slg_quadratic_trust(const slg_quadratic *model);
/* After a step that had to be cut short, or `failed` altogether: makes the next model a truer one.
 * False if it was as true as can be. */
bool slg_quadratic_sharpen(slg_quadratic *model, bool failed);

/* The model of newton-cd, or NULL if the search has another solver. */
static inline slg_quadratic *slg_quadratic_of(const slg_search *search)
{
    return search->solver == &slg_newton_cd ? search->state : NULL;
}

#endif
