/* The state of a minimisation, and what a solver is: create, step, free. The driver (driver.h) owns
 * stopping, progress and history, so a solver only has to improve theta. */
#ifndef SLG_SOLVERS_SEARCH_H
#define SLG_SOLVERS_SEARCH_H

#include "solvers/preconditioner.h"

typedef enum slg_outcome {
    SLG_RUNNING,
    SLG_CONVERGED,
    SLG_ITERATION_LIMIT,
    SLG_SEPARATION,
    SLG_INTERRUPTED,
    SLG_STALLED,
    SLG_DIVERGED
} slg_outcome;

/* A preconditioner, with what it makes of the gradient. */
typedef struct slg_guide {
    slg_preconditioner M;
    double *z;        /* M^-1 g, which points uphill */
    double decrement; /* g' z: twice the gap, were f quadratic with Hessian M */
    double passes;    /* the objective's count when z was computed */
    int64_t builds;   /* and M's */
    double pace;      /* of late, the fall in the decrement's logarithm for each pass */
} slg_guide;

/* The relative gap at which coefficients have 9 digits. */
#define SLG_POLISHED 1e-21

typedef struct slg_search slg_search;

typedef struct slg_solver {
    const char *name;
    int64_t max_iter; /* its default */
    bool takes_l1, takes_bounds, takes_ranks;
    bool stochastic; /* so not expected to reach the last digits */
    bool guided;     /* steps by search->guide, which the driver then keeps for it */

    /* Memory may come from search->arena. The state outlives changes of the penalty. */
    slg_status (*create)(slg_search *search, void **state, slg_error *err);
    /* One iteration, or one epoch, from theta. It leaves f and the gradient current or clears
     * `evaluated`; it may set `outcome`. `iteration` is 0 in the first step of each solve. */
    slg_status (*step)(slg_search *search, void *state, slg_error *err);
    void (*free)(void *state); /* or NULL */
} slg_solver;

extern const slg_solver slg_lbfgs, slg_newton_cg, slg_newton_cholesky, slg_newton_cd, slg_sag,
    slg_saga, slg_sgd, slg_gd;
/* What `auto` turns to if outliers keep cutting its steps short, and whether that time has come. */
extern const slg_solver slg_newton_far;
bool slg_newton_far_pays(const slg_search *search);

struct slg_search {
    slg_objective *objective;
    slg_settings settings;
    const slg_solver *solver;
    void *state;

    double *theta, *gradient, f; /* the gradient leaves out the L1 term */
    bool evaluated;              /* f, the gradient and the objective's curvature are theta's */
    double *last_theta,
        *last_gradient; /* before the last line search, which uses them as scratch */
    double *direction;  /* for any use; after separation, the way to infinity */

    slg_guide guide;
    struct slg_gap *gap;
    double tol;  /* the promise; 0 if there is none to keep */
    bool polish; /* go on past tol, to the last digits */

    slg_outcome outcome;
    int64_t iteration;
    int setbacks;    /* trial steps in this solve that were too long */
    bool was_far;    /* this solve has turned to slg_newton_far */
    bool was_packed; /* and to the design's 16-bit copy */

    /* For sgd, whose steps are in the units of the mean over rows of the user's weighted loss. */
    double steps;              /* rows that it has seen, earlier fits included */
    double alpha, mean_weight; /* 1 / (C rows), and what the weights were divided by */
    double *iterate;           /* where it is while theta is the mean; NULL unless it averages */

    slg_arena arena;
};

static inline slg_evaluation slg_search_evaluation(const slg_search *search)
{
    return (slg_evaluation){search->f, search->gradient};
}

/* Evaluates at theta unless that is done. */
slg_status slg_search_evaluate(slg_search *search, slg_error *err);
/* Gives a smooth objective these L2 strengths, and corrects f and the gradient without a pass. */
void slg_search_change_l2(slg_search *search, const double *l2);
/* The size of the rounding errors in f. */
double slg_search_noise(const slg_search *search);

/* Brings z up to date, building M first if it never has been. */
slg_status slg_guide_consult(slg_guide *guide, const slg_search *search, slg_error *err);
/* The same, after rebuilding M if that is due. */
slg_status slg_guide_refresh(slg_guide *guide, const slg_search *search, slg_error *err);

/* For a smooth objective: moves to theta - t `uphill`, for a t that meets the Wolfe conditions,
 * trying *t first. If there is no progress to be had, it stays, and the outcome is SLG_STALLED. */
slg_status slg_line_search(slg_search *search, const double *uphill, double *t, slg_error *err);
/* The same, for a caller that knows `rise`, the gradient times `uphill`. */
slg_status slg_line_search_given(slg_search *search, const double *uphill, double rise, double *t,
                                 slg_error *err);

#endif
