/* Fits along C, each from where the last ended. */
#ifndef SLG_MODEL_PATH_H
#define SLG_MODEL_PATH_H

#include "model/scheme.h"

/* A view of `options` with their l1_ratio and a finite C. `what` names the caller in messages. */
slg_status slg_path_options(const slg_options *options, const char *what, slg_options *own,
                            slg_error *err);

/* The option "Cs", or else "n_Cs" (by default `count`) values that suit the data at each of
 * `l1_ratios`. If one of those is above 0, so must be the ratio that the scheme was made with. */
slg_status slg_choose_Cs(slg_scheme *scheme, slg_list l1_ratios, size_t count, slg_arena *arena,
                         slg_list *Cs, slg_error *err);

/* slg_problem_solve, for which an interruption is an error. */
slg_status slg_path_solve(slg_problem *problem, slg_error *err);

/* How one problem's fit at one C ended. */
typedef struct slg_point {
    double objective, iterations, nonzeros;
    bool converged;
} slg_point;

/* The results of a path. The arrays are the caller's, and start as zeros. */
typedef struct slg_trail {
    slg_list Cs;
    double l1_ratio;
    double *coef, *intercept; /* Cs x lines x features, and Cs x lines */
    slg_point *points;        /* Cs x problems */
    /* For a scheme of one problem, or NULL: hears of each fit, and `coef` and `intercept` then hold
     * only that one. */
    slg_status (*reached)(void *context, size_t point, slg_error *err);
    void *context;
} slg_trail;

/* SLG_ESTOPPED if the progress callback says so. */
slg_status slg_follow_path(slg_scheme *scheme, const slg_trail *trail, slg_error *err);
/* Over the scheme's problems: the sums of objectives and non-zeros, and the most iterations. */
slg_point slg_trail_point(const slg_scheme *scheme, const slg_trail *trail, size_t point);

#endif
