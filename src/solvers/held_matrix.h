/* The Hessian of a working set, held as a matrix: on which columns, from which rows and in which
 * precision it is built, and when it has grown stale. All these choices go by cost. */
#ifndef SLG_SOLVERS_HELD_MATRIX_H
#define SLG_SOLVERS_HELD_MATRIX_H

#include "solvers/gram_descent.h"
#include "solvers/search.h"

/* In the units of slg_pass_cost: a cost that is not worth saving. */
#define SLG_TRIFLING_COST 2e7

typedef struct slg_held_matrix {
    slg_search *search;
    slg_gram_descent gram;
    slg_gram request;    /* that it was built from; its count is 0 if there is none */
    uint32_t *features;  /* that the request points to, and then room for a plan's */
    double *curvature;   /* of the rows, back then */
    double built_passes; /* and the objective's count */
    /* If above 0, the matrix has exactly the rows whose s p (1 - p) was at least this, and so is a
     * lower bound on the Hessian of back then. */
    double floor;
    int uses;      /* steps that it has served under this penalty */
    double effort; /* rows to sample for each term */
    bool needs_double, needs_all_rows;
    bool settled; /* the steps have become short, so that a better matrix would last */
    bool on_path; /* and would serve the next penalties too */
} slg_held_matrix;

void slg_held_matrix_create(slg_held_matrix *matrix, slg_search *search, slg_arena *arena);

/* The entries of column j; an estimate where the columns are spread over ranks. */
double slg_column_entries(const slg_design *design, size_t j);
/* Of building and factoring. */
double slg_matrix_cost(const slg_objective *objective, const slg_gram *request);

/* The matrix that these candidates call for. It is valid until the next plan. */
slg_gram slg_held_matrix_plan(const slg_held_matrix *matrix, const slg_candidate *candidates,
                              size_t count);
/* Whether it has every candidate that is not optimal at 0. */
bool slg_held_matrix_covers(const slg_held_matrix *matrix, const slg_candidate *candidates,
                            size_t count);
/* Whether it is true enough to stand in for `plan`, to step by or to judge by. */
slg_status slg_held_matrix_will_do(slg_held_matrix *matrix, const slg_gram *plan, bool judging,
                                   bool *will, slg_error *err);
slg_status slg_held_matrix_build(slg_held_matrix *matrix, const slg_gram *plan, slg_error *err);

/* Whether it is the Hessian at the latest evaluation, but for rounding. */
bool slg_held_matrix_is_exact(const slg_held_matrix *matrix);
/* Whether it can overstate the Hessian only by its fading: no row stands in it for others. */
bool slg_held_matrix_can_vouch(const slg_held_matrix *matrix);
/* With a floor: the largest factor, at least 1, by which any of its rows has lost curvature. */
slg_status slg_held_matrix_fading(const slg_held_matrix *matrix, double *fading, slg_error *err);
/* Drops it, and makes all later ones of all the rows and in double. */
void slg_held_matrix_demand_exact(slg_held_matrix *matrix);
/* Drops it, and makes the next a truer one. False if it was as true as can be. */
bool slg_held_matrix_sharpen(slg_held_matrix *matrix, bool failed);

#endif
