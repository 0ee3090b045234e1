/* From the fit with no features, with class shares p_k and centred class means m_k, Newton's step
 * is B_k = S^-1 m_k for the covariance S of all the rows. Were the classes normal, the optimum
 * would have the covariance within classes in its place, and by Woodbury's identity be
 *
 *     F = B (I - R)^-1,    R_lk = p_l m_l' B_k,    with each intercept lower by m_k' F_k / 2.
 *
 * The gradient holds -p_k m_k, so this needs no pass. Real classes are less cleanly apart than
 * normal ones, so we take only the first terms of I + R + R^2 + ..., which stay bounded. */
#include "solvers/discriminant.h"

#include "solvers/vectors.h"

#include <cblas.h>
#include <string.h>

enum { POWERS = 2 };
/* Among more classes, on real data, the step overshoots for some and costs more than it saves. */
enum { MOST_SCORES = 3 };

typedef struct discriminant {
    const slg_objective *objective;
    bool softmax;
    const double *gradient;
    double *p, *R; /* q, and q x q */
    double *B, *F; /* as theta; like z, they point uphill */
} discriminant;

static void find_shares(const discriminant *d, const double *theta)
{
    const slg_objective *objective = d->objective;
    const size_t q = objective->q;
    double total = 0;
    for (size_t k = 0; k < q; k++)
        total += d->p[k] = objective->intercept ? exp(theta[objective->dim - q + k]) : 1;
    for (size_t k = 0; k < q; k++) d->p[k] /= d->softmax ? total : 1 + d->p[k];
}

/* A softmax's z has lost the offset that makes sum_k p_k B_k = 0. */
static void find_newton_step(const discriminant *d, const double *z)
{
    const size_t q = d->objective->q;
    for (size_t at = 0; at < d->objective->dim; at += q) {
        double offset = 0;
        for (size_t k = 0; d->softmax && k < q; k++) offset += d->p[k] * z[at + k];
        for (size_t k = 0; k < q; k++) d->B[at + k] = z[at + k] - offset;
    }
}

/* R <- gradient' F */
static void correlate(const discriminant *d)
{
    const int q = (int)d->objective->q;
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, q, q, (int)d->objective->terms, 1,
                d->gradient, q, d->F, q, 0, d->R, q);
}

/* The penalty's part of the curvature does not fade as the classes draw apart. */
static double share_of_loss(const discriminant *d, const slg_guide *guide)
{
    double penalty = 0;
    for (size_t at = 0; at < d->objective->dim; at++)
        penalty += d->objective->penalty.l2[at / d->objective->q] * guide->z[at] * guide->z[at];
    return fmax(1 - penalty / guide->decrement, 0);
}

static void sum_powers(const discriminant *d, double share)
{
    const slg_objective *objective = d->objective;
    const int q = (int)objective->q;
    for (int power = 0; power <= POWERS; power++) {
        memcpy(d->F, d->B, objective->dim * sizeof *d->F);
        if (power > 0)
            cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)objective->terms, q, q,
                        share, d->B, q, d->R, q, 1, d->F, q);
        correlate(d);
    }
}

/* A sigmoid's other class has a mean too, on the far side. */
static void lower_intercepts(const discriminant *d)
{
    const size_t q = d->objective->q;
    double *b = d->F + d->objective->dim - q;
    for (size_t k = 0; k < q; k++)
        b[k] += d->R[k * (q + 1)] * (1 / d->p[k] - (d->softmax ? 0 : 1 / (1 - d->p[k]))) / 2;
}

slg_status slg_step_to_discriminant(slg_search *search, slg_error *err)
{
    const slg_objective *objective = search->objective;
    const size_t q = objective->q;
    slg_guide *guide = &search->guide;
    if (guide->M.level < SLG_LEVEL_EXACT || q > MOST_SCORES) return SLG_OK;
    SLG_TRY(slg_search_evaluate(search, err));
    SLG_TRY(slg_guide_consult(guide, search, err));
    if (!(guide->decrement > 1000 * slg_search_noise(search))) return SLG_OK;

    const discriminant d = {objective,
                            slg_is_softmax(&objective->sweep.rows, q),
                            search->gradient,
                            SLG_BLANK(&search->arena, double, q),
                            SLG_BLANK(&search->arena, double, q *q),
                            search->last_theta,
                            search->direction};
    SLG_TRY(slg_ranks_check(slg_objective_ranks(objective), &search->arena, err));
    find_shares(&d, search->theta);
    find_newton_step(&d, guide->z);
    sum_powers(&d, share_of_loss(&d, guide));
    if (objective->intercept) lower_intercepts(&d);
    if (slg_objective_is_balanced(objective)) slg_balance(objective, d.F);

    double t = 1;
    SLG_TRY(slg_line_search(search, d.F, &t, err));
    search->outcome = SLG_RUNNING; /* the solver may get further */
    return SLG_OK;
}
