/* From the basis of the Hessian to the covariance of the user's coefficients. With the kept vectors
 * as the rows of V, the inverse Hessian is V' V, and the sandwich is V' (V M V') V for the mean
 * square M of the rows' gradients. */
#include "model/inference.h"

#include "core/numbers.h"

#include <cblas.h>
#include <string.h>

/* The user's intercept is the score at x = 0, not at the centre. */
static void uncentre(const slg_inference *fit, double *v)
{
    const slg_design *design = fit->objective->design;
    for (size_t a = fit->lines; fit->objective->intercept && a < fit->order; a++) {
        const size_t j = fit->place[a] / fit->objective->q;
        v[a % fit->lines] -= v[a] * design->scale[j] * design->centre[j];
    }
}

/* A coefficient moves along the null directions if they would make up most of its variance even
 * with all the curvature that rounding could hide. */
void slg_mark_undetermined(slg_inference *fit, const bool *ignored, bool *marks)
{
    const slg_basis *basis = &fit->basis;
    double *excess = memset(fit->x, 0, fit->order * sizeof *excess);
    for (size_t a = 0; a < fit->order; a++) {
        if (ignored[a]) continue;
        const double weight = basis->dropped[a] ? 1 / slg_basis_noise(basis, a) : -1;
        double *v = slg_basis_vector(basis, a);
        uncentre(fit, v);
        for (size_t b = 0; b < fit->order; b++) excess[b] += weight * v[b] * v[b];
    }
    for (size_t a = 0; a < fit->order; a++) marks[a] = excess[a] > 0;
}

/* ---- The sandwich ---- */

typedef struct meat {
    double *r; /* by row, such that M = mean_i (r_i x~_i) (r_i x~_i)' */
    size_t q;
    double sign;
} meat;

/* A weight repeats a labelled row; but the trials behind a proportion are seen only together, so
 * that such a row is one observation. */
static slg_status find_residuals(slg_inference *fit, meat *m, slg_error *err)
{
    const slg_response *response = &fit->problem->response;
    const bool grouped = fit->problem->data->fields[SLG_TARGETS].ptr;
    const double *s = response->rows.weights;
    *m = (meat){slg_take_strips(fit), response->q, 1};
    SLG_TRY(slg_ranks_check(slg_objective_ranks(fit->objective), &fit->arena, err));
    SLG_TRY(slg_row_residuals(fit, m->r, err));
    for (size_t i = 0; (grouped || s) && i < response->rows.count; i++) {
        const double copies = grouped ? response->all_rows / response->total_weight : s[i];
        for (size_t k = 0; copies > 0 && k < m->q; k++)
            m->r[slg_strip_at(i, k, m->q)] /= sqrt(copies);
    }
    return SLG_OK;
}

/* Residuals sum to 0, so r r' = sum_{k > l} -r_k r_l (e_k - e_l) (e_k - e_l)', which has the form
 * of the Hessian. Gram matrices take no negative weights, so each sign has a turn. */
static void weigh_residuals(const void *context, size_t pair, slg_range rows, double *d)
{
    const meat *m = context;
    size_t k = m->q > 1, l = pair;
    while (m->q > 1 && l >= k) l -= k++;
    for (size_t i = rows.begin; i < rows.end; i++) {
        const double product =
            m->sign * m->r[slg_strip_at(i, k, m->q)] * m->r[slg_strip_at(i, l, m->q)];
        d[i - rows.begin] = product > 0 ? product : 0;
    }
}

static slg_status multiply_by_matrix(slg_inference *fit, meat *m, double *VM, slg_error *err)
{
    slg_objective *objective = fit->objective;
    slg_gram request = slg_hessian_request(objective, SLG_F64);
    request.weigh = weigh_residuals;
    request.context = m;
    SLG_TRY(slg_hessian_compute(objective, &request, fit->hessian, err));
    if (objective->q > 1) {
        double *negative = VM;
        m->sign = -1;
        SLG_TRY(slg_hessian_compute(objective, &request, negative, err));
        for (size_t at = 0; at < objective->dim * objective->dim; at++)
            fit->hessian[at] = negative[at] - fit->hessian[at];
    }
    slg_inference_pick_matrix(fit);
    const int n = (int)fit->order;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, fit->basis.vectors, n,
                fit->basis.matrix, n, 0, VM, n);
    return SLG_OK;
}

/* Where H as a matrix has too few digits, so has M. */
static slg_status multiply_by_rows(slg_inference *fit, const meat *m, double *VM, slg_error *err)
{
    for (size_t a = 0; a < fit->order; a++) {
        slg_inference_place(fit, slg_basis_vector(&fit->basis, a), fit->uphill);
        SLG_TRY(slg_row_spread(fit, m->r, fit->uphill, fit->product, err));
        slg_inference_pick(fit, fit->product, VM + a * fit->order);
    }
    return SLG_OK;
}

/* Leaves V M V' in fit->hessian. */
static slg_status whiten_meat(slg_inference *fit, double *spare, slg_error *err)
{
    meat m;
    SLG_TRY(find_residuals(fit, &m, err));
    SLG_TRY(fit->weak ? multiply_by_rows(fit, &m, spare, err)
                      : multiply_by_matrix(fit, &m, spare, err));
    const int n = (int)fit->order;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, n, n, n, 1, spare, n, fit->basis.vectors,
                n, 0, fit->hessian, n);
    return SLG_OK;
}

/* ---- The covariance ---- */

slg_status slg_compute_covariance(slg_inference *fit, bool sandwich, slg_error *err)
{
    const size_t order = fit->order, dim = fit->objective->dim;
    if (order == 0) return SLG_OK;
    bool *undetermined = SLG_TAKE(&fit->arena, bool, order);
    double *spare = sandwich ? SLG_TAKE(&fit->arena, double, (dim * dim)) : NULL;
    SLG_TRY(slg_ranks_check(slg_objective_ranks(fit->objective), &fit->arena, err));
    if (sandwich) SLG_TRY(whiten_meat(fit, spare, err));
    slg_mark_undetermined(fit, fit->held, undetermined);

    const int n = (int)order;
    double *V = fit->basis.vectors, *C = fit->basis.matrix;
    for (size_t a = 0; a < order; a++)
        if (fit->basis.dropped[a]) memset(V + a * order, 0, order * sizeof *V);
    if (sandwich)
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, fit->hessian, n, V, n, 0,
                    spare, n);
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, n, n, n,
                1 / fit->problem->response.total_weight, V, n, sandwich ? spare : V, n, 0, C, n);

    for (size_t a = 0; a < order; a++) undetermined[a] |= fit->held[a] || fit->diverging[a];
    for (size_t a = 0; a < order; a++)
        for (size_t b = 0; b <= a; b++)
            C[b * order + a] = C[a * order + b] =
                undetermined[a] || undetermined[b] ? NAN : C[a * order + b];
    return SLG_OK;
}
