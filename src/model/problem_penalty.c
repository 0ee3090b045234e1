/* From C, the factors and the bounds that the user gives, to the penalty on theta. */
#include "model/problem.h"

static double bound_at(const slg_problem *problem, slg_list list, size_t score, size_t column,
                       double none)
{
    const size_t n = problem->data->cols,
                 line = problem->response.q == 1 ? 0 : problem->response.class_of_score[score];
    if (!list.values) return none;
    return list.values[list.count == 1 ? 0 : list.count == n ? column : line * n + column];
}

slg_status slg_problem_check_lists(const slg_problem *problem, slg_error *err)
{
    const slg_options *options = problem->options;
    const size_t n = problem->data->cols, all = n * slg_problem_lines(problem);
    if (options->penalty_factor.values && options->penalty_factor.count != n)
        return slg_fail(err, SLG_EOPTION, "penalty_factor has %zu values for %zu features",
                        options->penalty_factor.count, n);
    const slg_list bounds[] = {options->lower, options->upper};
    for (size_t side = 0; side < 2; side++) {
        if (!bounds[side].values) continue;
        const size_t count = bounds[side].count;
        const char *name = side ? "upper" : "lower";
        if (count != 1 && count != n && count != all)
            return slg_fail(
                err, SLG_EOPTION,
                "%s has %zu values; it needs 1, one a feature (%zu) or one a coefficient (%zu)",
                name, count, n, all);
        for (size_t i = 0; i < count; i++)
            if (side ? bounds[side].values[i] < 0 : bounds[side].values[i] > 0)
                return slg_fail(err, SLG_EOPTION,
                                "%s holds %g at position %zu; the bounds must allow 0", name,
                                bounds[side].values[i], i);
    }
    return SLG_OK;
}

slg_status slg_problem_set_bounds(slg_problem *problem, slg_error *err)
{
    slg_objective *objective = &problem->objective;
    slg_penalty *penalty = &objective->penalty;
    const slg_design *design = &problem->design;
    penalty->lower = SLG_TAKE(&objective->arena, double, objective->dim);
    penalty->upper = SLG_TAKE(&objective->arena, double, objective->dim);
    SLG_TRY(slg_ranks_check(&design->plan.ranks, &objective->arena, err));
    for (size_t at = 0; at < objective->dim; at++) {
        const size_t j = at / objective->q, k = at % objective->q;
        penalty->lower[at] = -INFINITY, penalty->upper[at] = INFINITY;
        if (j == design->cols || design->scale[j] == 0) continue;
        const size_t column = slg_design_source(design, j).column;
        penalty->lower[at] =
            bound_at(problem, problem->options->lower, k, column, -INFINITY) / design->scale[j];
        penalty->upper[at] =
            bound_at(problem, problem->options->upper, k, column, INFINITY) / design->scale[j];
    }
    return SLG_OK;
}

/* Returns how many of these features are free. */
static double penalise(const void *context, slg_range features)
{
    const slg_problem *problem = context;
    const slg_options *options = problem->options;
    const slg_design *design = &problem->design;
    const slg_penalty *penalty = &problem->objective.penalty;
    const double lambda = 1 / (problem->C * problem->response.total_weight);
    double free_features = 0;
    for (size_t j = features.begin; j < features.end; j++) {
        const double *factors = options->penalty_factor.values;
        const double strength =
            lambda * (factors ? factors[slg_design_source(design, j).column] : 1);
        /* The penalty is on theta_j unit: the user's coefficient, or that of a standardised column.
         */
        const double unit = design->scale[j] * (options->standardize ? design->deviation[j] : 1);
        const double l2 = strength * (1 - problem->l1_ratio) * unit * unit;
        penalty->l1[j] = problem->l1_ratio > 0 ? strength * problem->l1_ratio * unit : 0;
        penalty->l2[j] = l2 < 1e290 ? l2 : 1e290;
        /* An idle column, or a constant one under `standardize`, is held at 0. */
        if (unit == 0) penalty->l2[j] = design->scale[j] == 0 ? 1 : 1e290;
        free_features += slg_penalty_is_free(penalty, j);
    }
    return free_features;
}

slg_status slg_problem_set_penalty(slg_problem *problem, double C, double l1_ratio, slg_error *err)
{
    if (!isfinite(C)) l1_ratio = 0;
    if (problem->design.plan.fold && l1_ratio > 0)
        return slg_fail(err, SLG_EINVAL, "a problem set up for L2 cannot take L1");
    slg_penalty *penalty = &problem->objective.penalty;
    problem->C = C;
    problem->l1_ratio = l1_ratio;
    penalty->has_free_feature =
        slg_sum_chunks(problem->objective.threads, problem->design.cols, 4, penalise, problem) > 0;
    penalty->ridge = (1 - l1_ratio) / (C * problem->response.total_weight);
    penalty->smooth = l1_ratio == 0 && !penalty->lower;
    slg_search *search = &problem->driver.search;
    search->evaluated = false;
    search->alpha = 1 / (C * problem->response.all_rows);
    search->mean_weight = problem->response.total_weight / problem->response.all_rows;
    return SLG_OK;
}
