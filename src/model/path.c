#include "model/path.h"

#include "model/accord.h"
#include "model/call.h"
#include "solvers/forecast.h"

#include <string.h>

enum { DEFAULT_POINTS = 100 };

slg_status slg_path_solve(slg_problem *problem, slg_error *err)
{
    SLG_TRY(slg_problem_solve(problem, err));
    if (problem->driver.search.outcome != SLG_INTERRUPTED) return SLG_OK;
    return slg_fail(err, SLG_ESTOPPED, "the progress callback stopped the fit at C = %g",
                    problem->C);
}

/* ---- Following ---- */

typedef struct journey {
    const slg_scheme *scheme;
    const slg_trail *trail;
} journey;

static slg_status advance(slg_problem *problem, slg_forecast *forecast, double C, double l1_ratio,
                          slg_error *err)
{
    slg_search *search = &problem->driver.search;
    /* A fit that was on its way to infinity is no place to start. */
    if (search->outcome == SLG_SEPARATION || search->outcome == SLG_DIVERGED)
        SLG_TRY(slg_problem_start(problem, NULL, err));
    SLG_TRY(slg_problem_set_penalty(problem, C, l1_ratio, err));
    SLG_TRY(slg_forecast_start(forecast, search, log(C), err));
    SLG_TRY(slg_path_solve(problem, err));
    return slg_forecast_record(forecast, search, log(C), err);
}

/* Of the user's coefficients. */
static double count_nonzeros(const slg_problem *problem)
{
    const slg_design *design = &problem->design;
    const size_t q = problem->objective.q;
    size_t count = 0;
    for (size_t s = 0; s < slg_design_source_count(design); s++) {
        const size_t j = slg_design_source(design, s).feature;
        for (size_t at = j * q; at < (j + 1) * q; at++)
            count += problem->driver.search.theta[at] != 0 && design->scale[j] != 0;
    }
    return (double)count;
}

static slg_status follow(const slg_scheme *scheme, const slg_trail *trail, const slg_member *member,
                         slg_forecast *forecast, slg_error *err)
{
    const size_t n = scheme->data->cols;
    slg_problem *problem = member->problem;
    for (size_t i = 0; i < trail->Cs.count; i++) {
        const size_t line = trail->reached ? 0 : i * scheme->lines + member->line;
        slg_point *point = &trail->points[i * slg_scheme_problems(scheme) + member->line];
        if (!problem) {
            trail->intercept[line] = member->intercept;
            point->converged = true;
            continue;
        }
        const slg_search *search = &problem->driver.search;
        SLG_TRY(advance(problem, forecast, trail->Cs.values[i], trail->l1_ratio, err));
        *point = (slg_point){.objective = search->f,
                             .iterations = (double)search->iteration,
                             .nonzeros = count_nonzeros(problem),
                             .converged = search->outcome == SLG_CONVERGED};
        if (trail->reached) memset(trail->coef, 0, scheme->lines * n * sizeof *trail->coef);
        slg_problem_export(problem, search->theta, trail->coef + line * n, trail->intercept + line);
        if (trail->reached) SLG_TRY(trail->reached(trail->context, i, err));
    }
    return SLG_OK;
}

static slg_status follow_member(void *context, const slg_member *member, slg_error *err)
{
    const journey *j = context;
    slg_forecast forecast = {0};
    const slg_status status = follow(j->scheme, j->trail, member, &forecast, err);
    slg_arena_free(&forecast.arena);
    return status;
}

slg_status slg_follow_path(slg_scheme *scheme, const slg_trail *trail, slg_error *err)
{
    return slg_scheme_visit(scheme, follow_member, &(journey){scheme, trail}, err);
}

slg_point slg_trail_point(const slg_scheme *scheme, const slg_trail *trail, size_t point)
{
    const size_t problems = slg_scheme_problems(scheme);
    slg_point all = {.converged = true};
    for (const slg_point *p = trail->points + point * problems;
         p < trail->points + (point + 1) * problems; p++)
        all = (slg_point){all.objective + p->objective, fmax(all.iterations, p->iterations),
                          all.nonzeros + p->nonzeros, all.converged && p->converged};
    return all;
}

/* ---- slg_path ---- */

/* Under L1, sparse data sheds most of its columns once the largest C is known. That repays setting
 * it up twice. */
static slg_status set_up(slg_scheme *scheme, const slg_data *data, slg_options options,
                         slg_call *call, slg_list *Cs, slg_error *err)
{
    *Cs = options.Cs;
    if (!Cs->values) {
        SLG_TRY(slg_scheme_create(scheme, data, &options, call->scope.threads, err));
        SLG_TRY(slg_choose_Cs(scheme, (slg_list){&options.l1_ratio, 1}, DEFAULT_POINTS,
                              &call->arena, Cs, err));
        if (!data->sparse || options.l1_ratio == 0) return SLG_OK;
        slg_scheme_free(scheme);
    }
    double largest = 0;
    for (size_t i = 0; i < Cs->count; i++) largest = fmax(largest, Cs->values[i]);
    options.weakest = options.l1_ratio > 0 && isfinite(largest);
    if (options.weakest) slg_options_force_penalty(&options, largest, options.l1_ratio);
    return slg_scheme_create(scheme, data, &options, call->scope.threads, err);
}

static slg_status report_path(slg_scheme *scheme, slg_list Cs, slg_arena *arena, slg_report *report,
                              slg_error *err)
{
    slg_trail trail = {.Cs = Cs, .l1_ratio = scheme->options.l1_ratio};
    const size_t count = trail.Cs.count, width = scheme->lines * scheme->data->cols;
    slg_report_put(report, "classes", scheme->whole.response.classes.list);
    slg_report_put(report, "Cs", slg_vector(trail.Cs.values, SLG_F64, (int64_t)count));
    trail.coef = slg_report_reserve(report, "coef", count, width);
    trail.intercept = slg_report_reserve(report, "intercept", count, scheme->lines);
    double *nonzeros = slg_report_reserve(report, "nonzeros", count, 1);
    double *objective = slg_report_reserve(report, "objective", count, 1);
    double *iterations = slg_report_reserve(report, "iterations", count, 1);
    double *converged = slg_report_reserve(report, "converged", count, 1);
    trail.points = SLG_TAKE(arena, slg_point, count * slg_scheme_problems(scheme));
    SLG_TRY(slg_ranks_agree(&scheme->options.ranks, slg_report_check(report, err), err));
    SLG_TRY(slg_ranks_check(&scheme->options.ranks, arena, err));
    SLG_TRY(slg_follow_path(scheme, &trail, err));

    for (size_t i = 0; i < count; i++) {
        const slg_point point = slg_trail_point(scheme, &trail, i);
        nonzeros[i] = point.nonzeros;
        objective[i] = point.objective;
        iterations[i] = point.iterations;
        converged[i] = point.converged;
    }
    return SLG_OK;
}

slg_status slg_path_options(const slg_options *options, const char *what, slg_options *own,
                            slg_error *err)
{
    if (slg_option_given(options, "penalty") && options->penalty == SLG_PENALTY_NONE)
        return slg_fail(err, SLG_EOPTION, "%s varies the penalty, so that cannot be none", what);
    double C = 0, l1_ratio = 0;
    SLG_TRY(slg_options_penalty(options, 1, &C, &l1_ratio, err));
    *own = *options;
    slg_options_force_penalty(own, 1, l1_ratio);
    return SLG_OK;
}

slg_status slg_path(const slg_data *data, const slg_options *options, slg_report **out,
                    slg_error *err)
{
    if (out) *out = NULL;
    options = slg_options_or_defaults(options);
    SLG_TRY(slg_check_accord(out ? data : NULL, options, err));
    if (!data || !out) return slg_fail(err, SLG_EINVAL, "data and out must not be NULL");
    slg_options own;
    SLG_TRY(slg_path_options(options, "a path", &own, err));
    slg_call call;
    slg_scheme scheme = {0};
    slg_status status =
        slg_ranks_agree(&own.ranks, slg_call_begin(&call, own.threads, out, err), err);
    slg_list Cs = {0};
    if (status == SLG_OK) status = set_up(&scheme, data, own, &call, &Cs, err);
    if (status == SLG_OK) status = report_path(&scheme, Cs, &call.arena, *out, err);
    slg_scheme_free(&scheme);
    return slg_call_end(&call, status);
}
