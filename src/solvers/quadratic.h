/* The quadratic model of the objective around the search's point, with the penalty as it is. It
 * chooses the working set, and by cost whether to minimise over it by columns or by a matrix. */
#ifndef SLG_SOLVERS_QUADRATIC_H
#define SLG_SOLVERS_QUADRATIC_H

#include "solvers/columns.h"
#include "solvers/held_matrix.h"

typedef struct slg_quadratic {
    slg_search *search;
    slg_candidate *candidates;
    size_t candidate_count;
    double *scratch; /* a number a coefficient */

    slg_held_matrix matrix;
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
/* Sets the search's theta to the minimum of the model around a point with this slope. */
slg_status slg_quadratic_foresee(slg_quadratic *model, const double *theta, const double *slope,
                                 slg_error *err);
/* The share of what is allowed that a step may gain, for its correction to be likely to pass. */
double slg_quadratic_trust(const slg_quadratic *model);
/* After a whole step that lowered f by `fall`: drops an old matrix that foresaw it badly. */
void slg_quadratic_review(slg_quadratic *model, double fall);
/* After a step that had to be cut short, or `failed` altogether: makes the next model a truer one.
 * False if it was as true as can be. */
bool slg_quadratic_sharpen(slg_quadratic *model, bool failed);

/* Whether the latest minimum was found by columns, and so with the true Hessian. */
static inline bool slg_quadratic_has_columns(const slg_quadratic *model)
{
    return model->matrix.request.count == 0;
}

/* The model of newton-cd, or NULL if the search has another solver. */
static inline slg_quadratic *slg_quadratic_of(const slg_search *search)
{
    return search->solver == &slg_newton_cd ? search->state : NULL;
}

#endif
