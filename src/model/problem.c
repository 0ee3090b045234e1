#include "model/problem.h"

#include "core/numbers.h"
#include "model/separation_check.h"
#include "solvers/vectors.h"

#include <string.h>

/* Rows x coefficients up to which the last digits cost nothing. */
static const double SMALL_PROBLEM = 1e5;

/* A given learning rate is a step in the user's own columns, from the textbook's start. So is a
 * step on one batch of a stream, whose columns say little of the next batch's. */
static slg_settings settings_of(const slg_options *options, bool streaming)
{
    slg_settings settings = options->solver;
    const bool batch = streaming && settings.max_iter == 1;
    const bool textbook = batch || (settings.learning_rate > 0 && settings.method >= SLG_SAG);
    if (textbook && !slg_option_given(options, "preconditioner"))
        settings.preconditioner = SLG_PRECONDITION_NONE;
    if (textbook && !slg_option_given(options, "init")) settings.init = SLG_INIT_ZEROS;
    if (textbook && settings.learning_rate > 0 && !slg_option_given(options, "sampling"))
        settings.sampling = SLG_SAMPLING_UNIFORM;
    return settings;
}

static bool has_bounds(const slg_options *options)
{
    return options->lower.values || options->upper.values;
}

/* ---- The penalty ---- */

static double bound_at(const slg_problem *problem, slg_list list, size_t score, size_t column,
                       double none)
{
    const size_t n = problem->data->cols,
                 line = problem->response.q == 1 ? 0 : problem->response.class_of_score[score];
    if (!list.values) return none;
    return list.values[list.count == 1 ? 0 : list.count == n ? column : line * n + column];
}

static slg_status check_lists(const slg_problem *problem, slg_error *err)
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

static slg_status set_bounds(slg_problem *problem, slg_error *err)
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

/* ---- The start ---- */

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

/* ---- Life cycle ---- */

static slg_status create_objective(slg_problem *problem, slg_design_plan plan, slg_error *err)
{
    const slg_response *response = &problem->response;
    SLG_TRY(check_lists(problem, err));
    plan.weights = response->rows.weights;
    plan.ranks = problem->options->ranks;
    SLG_TRY(slg_design_create(&problem->design, problem->data, plan, err));
    if (problem->data->cols == 0 && !problem->options->fit_intercept)
        return slg_fail(err, SLG_EINVAL, "X has no columns, and there is no intercept to fit");
    return slg_objective_create(&problem->objective, &problem->design, response->rows, response->q,
                                problem->options->fit_intercept, err);
}

slg_status slg_problem_create_objective(slg_problem *problem, const slg_data *data,
                                        const slg_options *options, int threads, bool raw,
                                        slg_error *err)
{
    *problem = (slg_problem){.data = data, .options = options};
    SLG_TRY(slg_response_create(&problem->response, data, options, threads, true, err));
    return create_objective(problem,
                            (slg_design_plan){.centre = !raw && options->fit_intercept,
                                              .scale = !raw,
                                              .threads = threads},
                            err);
}

/* No residual exceeds 1, so the L1 penalty holds at 0 any column with a smaller sum_i s_i |x_ij|.
 */
static double least_mass(const slg_problem *problem, double C, double l1_ratio)
{
    const slg_options *options = problem->options;
    if (!options->weakest || options->standardize || options->penalty_factor.values ||
        options->solver.method == SLG_SGD)
        return 0;
    return l1_ratio * problem->response.all_rows / (C * problem->response.total_weight);
}

/* All but the start. `like` is the design of the rows that the driver last saw, or NULL. */
static slg_status set_up(slg_problem *problem, const slg_design *like, int threads, slg_error *err)
{
    const double started = slg_now();
    const slg_data *data = problem->data;
    const slg_options *options = problem->options;
    const size_t last_q = problem->objective.q;
    const bool sgd = options->solver.method == SLG_SGD,
               streaming = sgd && data->fields[SLG_CLASSES].ptr;
    const slg_settings settings = settings_of(options, streaming);
    SLG_TRY(slg_response_create(&problem->response, data, options, threads, streaming, err));
    double C = 0, l1_ratio = 0;
    SLG_TRY(slg_options_penalty(options, problem->response.all_rows, &C, &l1_ratio, err));

    const bool raw = settings.preconditioner == SLG_PRECONDITION_NONE;
    const bool uniform_l2 = isfinite(C) && l1_ratio == 0 && !options->standardize &&
                            !options->penalty_factor.values && !has_bounds(options);
    const slg_design_plan plan = {.centre = !raw && options->fit_intercept,
                                  .scale = !raw,
                                  .threads = threads,
                                  .like = like,
                                  .least_mass = least_mass(problem, C, l1_ratio),
                                  .fold = data->sparse && !raw && uniform_l2 && !sgd,
                                  .keep_empty = sgd && raw && options->start};
    SLG_TRY(create_objective(problem, plan, err));
    slg_objective *objective = &problem->objective;
    objective->float_steering = !raw;
    if (has_bounds(options)) SLG_TRY(set_bounds(problem, err));
    if (!problem->design.alike || objective->q != last_q || !slg_driver_renew(&problem->driver)) {
        slg_driver_free(&problem->driver);
        SLG_TRY(slg_driver_create(&problem->driver, objective, &settings, err));
    }
    SLG_TRY(slg_problem_set_penalty(problem, C, l1_ratio, err));
    if (sgd && settings.average > 0) {
        problem->driver.search.iterate = SLG_TAKE(&objective->arena, double, objective->dim);
        SLG_TRY(slg_ranks_check(&options->ranks, &objective->arena, err));
    }

    problem->driver.seconds = slg_now() - started;
    problem->driver.search.polish =
        !slg_option_given(options, "tol") &&
        problem->response.all_rows * (double)((data->cols + objective->intercept) * objective->q) <=
            SMALL_PROBLEM;
    return SLG_OK;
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

slg_status slg_problem_create(slg_problem *problem, const slg_data *data,
                              const slg_options *options, int threads, slg_error *err)
{
    *problem = (slg_problem){.data = data, .options = options};
    SLG_TRY(set_up(problem, NULL, threads, err));
    return slg_problem_start(problem, options->start, err);
}

slg_status slg_problem_renew(slg_problem *problem, const slg_data *data, int threads,
                             slg_error *err)
{
    slg_design last = problem->design;
    problem->design = (slg_design){0};
    problem->data = data;
    slg_objective_free(&problem->objective);
    slg_response_free(&problem->response);
    const slg_status status = set_up(problem, last.data ? &last : NULL, threads, err);
    slg_design_release(&last);
    return status;
}

void slg_problem_free(slg_problem *problem)
{
    slg_driver_free(&problem->driver);
    slg_objective_free(&problem->objective);
    slg_design_release(&problem->design);
    slg_response_free(&problem->response);
}

slg_status slg_problem_solve(slg_problem *problem, slg_error *err)
{
    slg_driver *driver = &problem->driver;
    driver->started =
        slg_now() - (driver->history_rows == 0 ? driver->seconds : 0); /* the set-up */
    SLG_TRY(slg_driver_solve(driver, err));
    return slg_check_separation(problem, err);
}
