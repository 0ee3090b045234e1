/* One binary or multinomial fit, from the user's data and options down to a solver and back. It can
 * be solved again and again under different penalties, each time from where it ended. All of it
 * runs between slg_enter and slg_leave. */
#ifndef SLG_MODEL_PROBLEM_H
#define SLG_MODEL_PROBLEM_H

#include "model/model.h"
#include "model/response.h"
#include "solvers/driver.h"

typedef struct slg_problem { /* its parts point to each other, so it must not be moved */
    const slg_data *data;
    const slg_options *options;
    slg_response response;
    slg_design design;
    slg_objective objective;
    slg_driver driver;
    double C, l1_ratio;
    bool *diverging; /* after separation, for each term of the design; NULL if only guessed */
} slg_problem;

/* Checks the data, and takes the penalty and the starting point from the options, which it borrows.
 * `problem` must be freed even if this fails. */
slg_status slg_problem_create(slg_problem *problem, const slg_data *data,
                              const slg_options *options, int threads, slg_error *err);
/* Only the response, the design and an objective with no penalty, for callers that will not solve.
 * With `raw` the columns are neither centred nor scaled. */
slg_status slg_problem_create_objective(slg_problem *problem, const slg_data *data,
                                        const slg_options *options, int threads, bool raw,
                                        slg_error *err);
/* Moves a problem, or one that is zeros but for its options, to other rows. The old ones may be
 * gone. If the columns are alike, the solver and its preconditioner stay. slg_problem_start must
 * follow; after a failure, only slg_problem_free. */
slg_status slg_problem_renew(slg_problem *problem, const slg_data *data, int threads,
                             slg_error *err);
void slg_problem_free(slg_problem *problem);

/* The outcome, objective and iteration count are then in problem->driver.search. */
slg_status slg_problem_solve(slg_problem *problem, slg_error *err);
/* The model as it stands, with the report of the last solve. */
slg_status slg_problem_model(const slg_problem *problem, slg_model **out, slg_error *err);

/* ---- The penalty (problem_penalty.c) ---- */

/* Whether the options' factors and bounds have lengths that suit the data. */
slg_status slg_problem_check_lists(const slg_problem *problem, slg_error *err);
slg_status slg_problem_set_bounds(slg_problem *problem, slg_error *err);
/* A problem that was created with a pure L2 penalty must keep to such. */
slg_status slg_problem_set_penalty(slg_problem *problem, double C, double l1_ratio, slg_error *err);

/* ---- The start (problem_start.c) ---- */

/* SLG_EINVAL unless `start` is NULL or has this shape. */
slg_status slg_check_start(const slg_model *start, size_t lines, size_t features, slg_error *err);
/* From the coefficients of `model`, or cold if it is NULL. */
slg_status slg_problem_start(slg_problem *problem, const slg_model *model, slg_error *err);

/* ---- Between theta and the user's coefficients (coefficients.c) ----
 * `coef` is lines x the user's columns, and `intercept` has `lines` entries. */

/* 1 for two classes, else the number of classes. */
static inline size_t slg_problem_lines(const slg_problem *problem)
{
    return problem->response.q == 1 ? 1 : problem->response.classes.count;
}

static inline slg_kind slg_problem_kind(const slg_problem *problem)
{
    if (problem->response.q == 1) return SLG_KIND_BINARY;
    return problem->response.rows.one_vs_rest ? SLG_KIND_OVR : SLG_KIND_MULTINOMIAL;
}

/* `coef` must start as zeros. */
void slg_problem_export(const slg_problem *problem, const double *theta, double *coef,
                        double *intercept);
void slg_problem_import(const slg_problem *problem, const double *coef, const double *intercept,
                        double *theta);

#endif
