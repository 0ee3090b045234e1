/* The objective and its derivatives in the user's own coordinates, for those who drive an optimiser
 * themselves. */
#include "core/numbers.h"
#include "model/accord.h"
#include "model/problem.h"

#include <inttypes.h>

typedef struct request {
    slg_array theta, v; /* v.ptr is NULL for the gradient */
    double *cost, *out;
} request;

static slg_status check_shape(const slg_problem *problem, slg_array array, const char *name,
                              slg_error *err)
{
    const int64_t q = (int64_t)problem->objective.q,
                  width = (int64_t)(problem->data->cols + problem->objective.intercept);
    SLG_TRY(slg_check_numbers(array, name, err));
    if (array.rows != q || array.cols != width)
        return slg_fail(err, SLG_EINVAL,
                        "%s is %" PRId64 " x %" PRId64 "; this data needs %" PRId64 " x %" PRId64,
                        name, array.rows, array.cols, q, width);
    for (int64_t k = 0; k < q; k++)
        for (int64_t j = 0; j < width; j++)
            if (!isfinite(slg_at(array, k, j)))
                return slg_fail(err, SLG_EINVAL,
                                "%s is not finite at row %" PRId64 ", column %" PRId64, name, k, j);
    return SLG_OK;
}

static int64_t column_of(const slg_problem *problem, size_t term)
{
    const slg_design *design = &problem->design;
    return (int64_t)(term < design->cols ? slg_design_source(design, term).column
                                         : problem->data->cols);
}

static void by_term(const slg_problem *problem, slg_array by_class, double *x)
{
    const size_t q = problem->objective.q;
    for (size_t at = 0; at < problem->objective.dim; at++)
        x[at] = slg_at(by_class, (int64_t)(at % q), column_of(problem, at / q));
}

/* The penalty is added here and not by the objective, which knows nothing of empty sparse columns.
 */
static slg_status differentiate(slg_problem *problem, const request *r, slg_error *err)
{
    slg_objective *objective = &problem->objective;
    const slg_options *options = problem->options;
    double C = 0, l1_ratio = 0, cost = 0;
    SLG_TRY(slg_options_penalty(options, problem->response.all_rows, &C, &l1_ratio, err));
    if (l1_ratio > 0 || options->standardize || options->penalty_factor.values)
        return slg_fail(err, SLG_EOPTION, "the cost takes only a plain L2 penalty");
    const bool penalised = slg_option_given(options, "C") || slg_option_given(options, "alpha");
    const double lambda = penalised ? 1 / (C * problem->response.total_weight) : 0;
    SLG_TRY(slg_ranks_agree(&options->ranks, check_shape(problem, r->theta, "theta", err), err));
    if (r->v.ptr)
        SLG_TRY(slg_ranks_agree(&options->ranks, check_shape(problem, r->v, "v", err), err));
    double *x = SLG_TAKE(&objective->arena, double, objective->dim),
           *y = SLG_TAKE(&objective->arena, double, objective->dim);
    SLG_TRY(slg_ranks_check(&options->ranks, &objective->arena, err));

    by_term(problem, r->theta, x);
    SLG_TRY(slg_objective_evaluate(objective, x, &cost, y, err));
    if (r->v.ptr) {
        by_term(problem, r->v, x);
        SLG_TRY(slg_objective_multiply(objective, SLG_F64, x, y, NULL, err));
    }
    const slg_array point = r->v.ptr ? r->v : r->theta;
    for (int64_t k = 0; k < point.rows; k++)
        for (int64_t j = 0; j < point.cols; j++) {
            const double w = (size_t)j < problem->data->cols ? slg_at(point, k, j) : 0;
            cost += lambda * w * w / 2;
            if (r->out) r->out[k * point.cols + j] = lambda * w;
        }
    for (size_t at = 0; r->out && at < objective->dim; at++)
        r->out[(int64_t)(at % objective->q) * point.cols + column_of(problem, at / objective->q)] +=
            y[at];
    if (r->cost) *r->cost = cost;
    return SLG_OK;
}

static slg_status serve(const slg_data *data, const slg_options *options, const request *r,
                        slg_error *err)
{
    slg_scope scope;
    slg_enter(&scope, (int)options->threads);
    slg_problem problem;
    slg_status status =
        slg_problem_create_objective(&problem, data, options, scope.threads, true, err);
    if (status == SLG_OK) status = differentiate(&problem, r, err);
    slg_problem_free(&problem);
    slg_leave(&scope);
    return status;
}

slg_status slg_cost_and_gradient(const slg_data *data, const slg_options *options, slg_array theta,
                                 double *cost, double *gradient, slg_error *err)
{
    options = slg_options_or_defaults(options);
    SLG_TRY(slg_check_accord(cost ? data : NULL, options, err));
    if (!data || !cost) return slg_fail(err, SLG_EINVAL, "data and cost must not be NULL");
    return serve(data, options, &(request){.theta = theta, .cost = cost, .out = gradient}, err);
}

slg_status slg_hessian_product(const slg_data *data, const slg_options *options, slg_array theta,
                               slg_array v, double *product, slg_error *err)
{
    options = slg_options_or_defaults(options);
    SLG_TRY(slg_check_accord(v.ptr && product ? data : NULL, options, err));
    if (!data || !v.ptr || !product)
        return slg_fail(err, SLG_EINVAL, "data, v and product must not be NULL");
    return serve(data, options, &(request){.theta = theta, .v = v, .out = product}, err);
}
