/* Where a problem's search begins: at a model, or at the fit with no features. */
#include "core/numbers.h"
#include "model/problem.h"
#include "solvers/vectors.h"

#include <string.h>

static const double *entry_of(const slg_model *model, const char *name, size_t count)
{
    slg_array value;
    const bool found = slg_report_get(model->report, name, &value, NULL) == SLG_OK &&
                       value.type == SLG_F64 && (size_t)(value.rows * value.cols) == count;
    return found ? value.ptr : NULL;
}

static void resume_sgd(slg_problem *problem, const slg_model *model)
{
    slg_search *search = &problem->driver.search;
    search->steps = fmin(fmax(slg_report_number(model->report, "steps"), 0), 0x1p53);
    if (!search->iterate) return;
    const double *coef = entry_of(model, "last_coef", model->lines * model->features);
    const double *intercept = entry_of(model, "last_intercept", model->lines);
    slg_problem_import(problem, coef && intercept ? coef : model->coef,
                       coef && intercept ? intercept : model->intercept, search->iterate);
}

slg_status slg_check_start(const slg_model *start, size_t lines, size_t features, slg_error *err)
{
    if (!start || (start->lines == lines && start->features == features)) return SLG_OK;
    return slg_fail(err, SLG_EINVAL,
                    "the starting model has %zu x %zu coefficients, but this fit has %zu x %zu",
                    start->lines, start->features, lines, features);
}

static slg_status start_from_model(slg_problem *problem, const slg_model *model, slg_error *err)
{
    SLG_TRY(slg_check_start(model, slg_problem_lines(problem), problem->data->cols, err));
    slg_search *search = &problem->driver.search;
    slg_problem_import(problem, model->coef, model->intercept, search->theta);
    const slg_objective *objective = &problem->objective;
    if (slg_objective_is_balanced(objective) && search->settings.method != SLG_SGD)
        slg_balance(objective, search->theta);
    for (size_t at = 0; objective->penalty.lower && at < objective->dim; at++)
        search->theta[at] = slg_penalty_clamp(&objective->penalty, at, search->theta[at]);
    resume_sgd(problem, model);
    return SLG_OK;
}

/* The fit with no features, and then a subsample if even the rarest class has rows to spare. */
static void start_cold(slg_problem *problem)
{
    const slg_response *response = &problem->response;
    const slg_objective *objective = &problem->objective;
    double *b = problem->driver.search.theta + problem->design.cols * objective->q,
           rarest = response->all_rows;
    for (size_t k = 0; k < slg_max(objective->q, 2); k++) {
        const size_t class = objective->q == 1 ? k : response->class_of_score[k];
        if (response->totals[class] == 0) return;
        rarest = fmin(rarest, response->classes.rows[class]);
    }
    const bool softmax = slg_is_softmax(&response->rows, objective->q);
    for (size_t k = 0; objective->intercept && k < objective->q; k++) {
        double rest = 0;
        for (size_t other = 0; !softmax && other < response->classes.count; other++)
            rest += other == response->class_of_score[k] ? 0 : response->totals[other];
        b[k] = log(response->totals[response->class_of_score[k]]) - (softmax ? 0 : log(rest));
    }
    if (objective->intercept && softmax) slg_balance_term(objective->q, b);

    const double thinning =
        fmin(fmin(32, response->all_rows / 8192), rarest / (20 * (double)objective->terms));
    problem->driver.cold = true;
    problem->driver.thinning = thinning >= 4 ? (size_t)thinning : 1;
}

slg_status slg_problem_start(slg_problem *problem, const slg_model *model, slg_error *err)
{
    if (model)
        return slg_ranks_agree(&problem->options->ranks, start_from_model(problem, model, err),
                               err);
    slg_search *search = &problem->driver.search;
    if (search->evaluated || search->solver)
        memset(search->theta, 0, problem->objective.dim * sizeof *search->theta);
    search->evaluated = false;
    if (search->settings.init == SLG_INIT_AUTO) start_cold(problem);
    return SLG_OK;
}
