#include "model/problem.h"

#include "core/numbers.h"
#include "model/separation_check.h"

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

static slg_status create_objective(slg_problem *problem, slg_design_plan plan, slg_error *err)
{
    const slg_response *response = &problem->response;
    SLG_TRY(slg_problem_check_lists(problem, err));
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
    if (has_bounds(options)) SLG_TRY(slg_problem_set_bounds(problem, err));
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
