/* Refits: one problem that moves from one set of rows to the next. */
#include "core/numbers.h"
#include "model/accord.h"
#include "model/multiclass.h"
#include "model/problem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct slg_fitter {
    slg_options *options; /* its `start` is the caller's, and goes with the first success */
    slg_problem problem;
    slg_model *model;
};

slg_status slg_fitter_create(const slg_options *options, slg_fitter **out, slg_error *err)
{
    if (!out) return slg_fail(err, SLG_EINVAL, "out must not be NULL");
    *out = NULL;
    slg_fitter *fitter = calloc(1, sizeof *fitter);
    if (!fitter) return slg_fail(err, SLG_ENOMEM, "out of memory for a fitter");
    const slg_status status = slg_options_copy(options, &fitter->options, err);
    fitter->problem.options = fitter->options;
    if (status == SLG_OK) *out = fitter;
    else free(fitter);
    return status;
}

void slg_fitter_free(slg_fitter *fitter)
{
    if (!fitter) return;
    slg_problem_free(&fitter->problem);
    slg_model_free(fitter->model);
    slg_options_free(fitter->options);
    free(fitter);
}

const slg_model *slg_fitter_model(const slg_fitter *fitter)
{
    return fitter ? fitter->model : NULL;
}

/* The last model, unless it has another shape or was on its way to infinity. */
static const slg_model *start_for(const slg_fitter *fitter, const slg_data *data, size_t classes)
{
    const slg_model *last = fitter->model;
    if (!last) return fitter->options->start;
    const char *status = slg_report_text(last->report, "status");
    const bool finite = strcmp(status, slg_outcome_name(SLG_SEPARATION)) != 0 &&
                        strcmp(status, slg_outcome_name(SLG_DIVERGED)) != 0;
    const bool fits = last->features == data->cols && (size_t)last->classes.rows == classes;
    return finite && fits ? last : NULL;
}

/* The loss of the fit with no features. */
static double entropy(const slg_response *response)
{
    double sum = 0;
    for (size_t k = 0; k < response->classes.count; k++) {
        const double p = response->totals[k] / response->total_weight;
        if (p > 0) sum -= p * log(p);
    }
    return sum;
}

/* After an abrupt change the last model can be far worse than none. The solver needs this
 * evaluation anyway. */
static slg_status drop_bad_start(slg_problem *problem, slg_error *err)
{
    slg_driver *driver = &problem->driver;
    const double started = slg_now();
    SLG_TRY(slg_search_evaluate(&driver->search, err));
    driver->seconds += slg_now() - started;
    if (driver->search.f <= 1.5 * entropy(&problem->response)) return SLG_OK;
    driver->search.guide.M.builds = 0;
    return slg_problem_start(problem, NULL, err);
}

static slg_status refit_one(slg_fitter *fitter, const slg_data *data, int threads, slg_model **out,
                            slg_error *err)
{
    slg_problem *problem = &fitter->problem;
    SLG_TRY(slg_problem_renew(problem, data, threads, err));
    const slg_model *start = start_for(fitter, data, problem->response.classes.count);
    SLG_TRY(slg_problem_start(problem, start, err));
    if (start && fitter->options->solver.method != SLG_SGD) SLG_TRY(drop_bad_start(problem, err));
    SLG_TRY(slg_problem_solve(problem, err));
    return slg_ranks_agree(&fitter->options->ranks, slg_problem_model(problem, out, err), err);
}

/* One-vs-rest and one-vs-one keep the coefficients alone. */
static slg_status refit_several(const slg_fitter *fitter, const slg_data *data, int threads,
                                slg_model **out, slg_error *err)
{
    slg_options options = *fitter->options;
    slg_arena arena = {0};
    slg_classes classes;
    const slg_status status =
        slg_classes_find(&classes, data, threads, &options.ranks, &arena, err);
    slg_arena_free(&arena);
    SLG_TRY(status);
    options.start = start_for(fitter, data, classes.count);
    return slg_fit_multiclass(data, &options, threads, out, err);
}

/* Ranks whose fitters have different pasts would not stay in step. */
static slg_status check_accord(const slg_fitter *fitter, const slg_data *data, slg_error *err)
{
    slg_options options = *fitter->options;
    if (fitter->model) options.start = fitter->model;
    return slg_check_accord(data, &options, err);
}

slg_status slg_fitter_fit(slg_fitter *fitter, const slg_data *data, slg_error *err)
{
    if (fitter) SLG_TRY(check_accord(fitter, data, err));
    if (!fitter || !data) return slg_fail(err, SLG_EINVAL, "fitter and data must not be NULL");
    slg_model *model = NULL;
    slg_scope scope;
    slg_enter(&scope, (int)fitter->options->threads);
    const slg_status status = fitter->options->multi_class == SLG_MULTINOMIAL
                                  ? refit_one(fitter, data, scope.threads, &model, err)
                                  : refit_several(fitter, data, scope.threads, &model, err);
    slg_leave(&scope);

    if (status == SLG_OK) {
        slg_model_free(fitter->model);
        fitter->model = model;
        fitter->options->start = NULL;
    } else {
        slg_model_free(model);
        slg_problem_free(&fitter->problem);
        fitter->problem = (slg_problem){.options = fitter->options};
    }
    return status;
}
