/* An unpenalised fit, taken from where a solver ended to where its Hessian can be trusted.
 *
 * A softmax has one score too many, so that of the reference class is held at 0. What remain are
 * the `order` coefficients, by term with the intercept first: the order in which they are tested
 * for dependence. Like theta, they belong to the centred and scaled columns of the design. */
#ifndef SLG_MODEL_INFERENCE_H
#define SLG_MODEL_INFERENCE_H

#include "model/basis.h"
#include "model/problem.h"
#include "objective/gram.h"

typedef struct slg_inference {
    slg_problem *problem;
    slg_objective *objective;
    slg_search *search; /* has theta, f, the outcome and the count of iterations */

    size_t reference;    /* of a softmax: the score that is held at 0 */
    size_t lines, order; /* the other scores, and lines x terms */
    size_t *place;       /* of each coefficient in theta */
    bool *aliased;       /* its column depends on earlier ones */
    bool *held;          /* at 0: aliased, or dependent once separated rows are set aside */
    bool *diverging;     /* the user's coefficient has no finite estimate */

    double *hessian; /* indexed as theta is */
    slg_basis basis;
    bool weak;        /* the Hessian as a matrix has too few digits for these columns */
    bool careful;     /* so the basis is refined, at a pass or two for each vector */
    size_t lost;      /* coefficients that the basis dropped though they are not held */
    double *uphill;   /* minus the Newton step, indexed as theta is */
    double decrement; /* g' H^-1 g */
    double reach;     /* of that step: see slg_objective_multiply */
    double *product;  /* scratch, indexed as theta is */
    double *x, *y;    /* scratch: a number a coefficient */

    double firth_likelihood, firth_null_likelihood; /* penalised */
    slg_arena arena;
} slg_inference;

/* The memory that so many coefficients need. */
double slg_inference_bytes(double count);
/* Must be freed even if this fails. */
slg_status slg_inference_create(slg_inference *fit, slg_problem *problem, size_t reference,
                                slg_error *err);
void slg_inference_free(slg_inference *fit);

/* Sets `aliased`, `held` and `diverging`, and finds the Newton step for what remains. */
slg_status slg_find_estimable(slg_inference *fit, slg_error *err);
/* Maximum likelihood, or its limit under separation. It leaves the basis that of the Hessian. */
slg_status slg_maximise_likelihood(slg_inference *fit, slg_error *err);
/* The same with Firth's penalty, for one score (firth.c). */
slg_status slg_maximise_firth(slg_inference *fit, slg_error *err);

/* ---- Steps (inference.c) ---- */

/* x <- the coefficients out of a vector indexed as theta is, and back. */
void slg_inference_pick(const slg_inference *fit, const double *full, double *x);
void slg_inference_place(const slg_inference *fit, const double *x, double *full);
/* The same for the upper triangle in fit->hessian, into the matrix of the basis. */
void slg_inference_pick_matrix(slg_inference *fit);
/* Builds the basis from the Hessian at the latest evaluation. */
slg_status slg_inference_factor(slg_inference *fit, slg_error *err);
/* The same from a variant of the request for that Hessian. */
slg_status slg_inference_factor_gram(slg_inference *fit, const slg_gram *request, slg_error *err);
/* Evaluates, factors, and finds the Newton step. */
slg_status slg_inference_look(slg_inference *fit, slg_error *err);
/* Whether that step proves that an optimum exists (solvers/gap.c says why). */
static inline bool slg_inference_has_optimum(const slg_inference *fit)
{
    return fit->lost == 0 && fit->reach < 0.5;
}
/* In standard errors: 1e-8, or what rounding leaves of that on nearly collinear columns. */
double slg_inference_attainable(const slg_inference *fit);
/* Whether a step with this decrement is too small to matter, or to be told from rounding. */
bool slg_inference_is_close(const slg_inference *fit, double decrement);
/* Whether the user's max_iter, or else `most`, allows no step after `steps` of our own. */
bool slg_inference_is_spent(const slg_inference *fit, int steps, int most);
/* Counts an iteration and tells the progress callback, which may stop the work. */
slg_status slg_inference_report(slg_inference *fit, const char *method, slg_error *err);

/* ---- Numbers by row, q for each, in strips (rowwise.c) ---- */

double *slg_take_strips(slg_inference *fit);
/* out <- X~ theta, without the offsets. */
slg_status slg_row_scores(slg_inference *fit, const double *theta, double *out, slg_error *err);
/* out <- s (p - y) at the fit's theta. */
slg_status slg_row_residuals(slg_inference *fit, double *out, slg_error *err);
/* out <- mean_i r_i x~_i, indexed as theta is. */
slg_status slg_row_mean(slg_inference *fit, double *r, double *out, slg_error *err);

/* out <- H v, with no digits lost where v moves all the likely classes of a row alike. */
slg_status slg_row_curve(slg_inference *fit, const double *v, double *out, slg_error *err);
/* out <- mean_i g_i g_i' v, for the rows' gradients g_i = r_i x~_i. */
slg_status slg_row_spread(slg_inference *fit, double *r, const double *v, double *out,
                          slg_error *err);

/* ---- Terms with no estimate (separation.c) ---- */

/* Sets `aliased`, `held` and `careful`, and moves theta to where the aliased are 0. */
slg_status slg_find_aliased(slg_inference *fit, slg_error *err);
/* Gives probability 0 to every class that separation rules out in a row, sets `held` and
 * `diverging` for what remains, and moves theta likewise. */
slg_status slg_take_limit(slg_inference *fit, slg_error *err);

/* ---- In the user's columns (covariance.c). The first two use up the basis. ---- */

/* Marks the coefficients that move along a null direction, other than those of `ignored` ones. */
void slg_mark_undetermined(slg_inference *fit, const bool *ignored, bool *marks);
/* Leaves the covariance in the matrix of the basis, but for the scales of the columns. It is NaN
 * for coefficients that have none. */
slg_status slg_compute_covariance(slg_inference *fit, bool sandwich, slg_error *err);

#endif
