/* The history of a solve, and the caller's view of it as it goes. */
#include "core/numbers.h"
#include "solvers/driver.h"

#include <string.h>

/* In the user's units, where the coefficient of x_j is theta_j scale_j. */
static double gradient_norm_chunk(const slg_search *search, slg_range terms)
{
    const slg_objective *objective = search->objective;
    const slg_design *design = objective->design;
    const size_t q = objective->q;
    const double *g = search->gradient, *g_intercept = g + design->cols * q;
    double largest = 0;
    if (q == 1 && !objective->penalty.lower) { /* the same, in vectors */
        const size_t end = slg_min(terms.end, design->cols);
        const double *l1 = objective->penalty.l1, *theta = search->theta, *scale = design->scale;
        const double g_b = design->off_centre > 0 ? *g_intercept : 0;
#pragma omp simd reduction(max : largest)
        for (size_t j = terms.begin; j < end; j++) {
            const double slope = g[j] + design->centre[j] * scale[j] * g_b;
            const double kink = theta[j] == 0 ? l1[j] : 0, pull = copysign(l1[j] - kink, theta[j]);
            const double size = (fabs(slope + pull) - kink) / (scale[j] > 0 ? scale[j] : INFINITY);
            largest = size > largest ? size : largest;
        }
        terms.begin = slg_max(terms.begin, end);
    }
    for (size_t j = terms.begin; j < terms.end; j++) {
        const double scale = j < design->cols ? design->scale[j] : 1;
        const double shift =
            j < design->cols && design->off_centre > 0 ? design->centre[j] * scale : 0;
        double most = 0;
        if (objective->penalty.smooth && shift == 0) {
#pragma omp simd reduction(max : most)
            for (size_t at = j * q; at < (j + 1) * q; at++)
                most = fabs(g[at]) > most ? fabs(g[at]) : most;
        } else {
            for (size_t k = 0, at = j * q; k < q; k++, at++) {
                double slope = shift != 0 ? g[at] + shift * g_intercept[k] : g[at];
                if (!objective->penalty.smooth)
                    slope =
                        slg_penalty_violation(&objective->penalty, j, at, search->theta[at], slope);
                most = fabs(slope) > most ? fabs(slope) : most;
            }
        }
        if (most > largest * scale && scale > 0) largest = most / scale;
    }
    return largest;
}

typedef struct norm_job {
    const slg_search *search;
    size_t parts;
    double largest[SLG_MAX_THREADS];
} norm_job;

static void gradient_norm_part(void *context, size_t part, int worker)
{
    (void)worker;
    norm_job *job = context;
    job->largest[part] = gradient_norm_chunk(
        job->search, slg_part(job->search->objective->terms, 1, part, job->parts));
}

static double gradient_norm(const slg_search *search)
{
    norm_job job = {
        search,
        slg_threads_for(search->objective->threads, 20 * (double)search->objective->dim),
        {0}};
    slg_parallel((int)job.parts, job.parts, gradient_norm_part, &job);
    for (size_t part = 1; part < job.parts; part++)
        job.largest[0] = fmax(job.largest[0], job.largest[part]);
    return job.largest[0];
}

static slg_status make_history_room(slg_driver *driver, slg_error *err)
{
    if (driver->history_rows < driver->history_room) return SLG_OK;
    const size_t room = slg_max(64, 2 * driver->history_room);
    double *history =
        slg_take_blank(&driver->search.arena, room, SLG_HISTORY_COLUMNS * sizeof *history);
    SLG_TRY(
        slg_ranks_check(slg_objective_ranks(driver->search.objective), &driver->search.arena, err));
    for (size_t i = 0; i < driver->history_rows * SLG_HISTORY_COLUMNS; i++)
        history[i] = driver->history[i];
    driver->history = history;
    driver->history_room = room;
    return SLG_OK;
}

/* An evaluation that only the record needs is off the clock too. */
slg_status slg_report_progress(slg_driver *driver, slg_error *err)
{
    slg_search *search = &driver->search;
    slg_objective *objective = search->objective;
    const bool needed = search->tol > 0 || !search->solver->stochastic;
    if (needed) SLG_TRY(slg_search_evaluate(search, err));
    const double paused = slg_now(), passes = objective->passes;
    SLG_TRY(slg_search_evaluate(search, err));
    driver->passes += objective->passes - passes;

    const slg_progress now = {search->iteration,
                              paused - driver->started,
                              objective->passes - driver->passes,
                              objective->products - driver->products,
                              search->f,
                              gradient_norm(search),
                              search->solver->name};
    const double row[] = {(double)now.iteration, now.seconds,   now.passes,
                          now.hessian_products,  now.objective, now.gradient_norm};
    SLG_TRY(make_history_room(driver, err));
    memcpy(driver->history + SLG_HISTORY_COLUMNS * driver->history_rows++, row, sizeof row);

    const slg_settings *settings = &search->settings;
    if (settings->progress && settings->progress(settings->progress_context, &now))
        objective->sweep.stop = true;
    driver->started += slg_now() - paused;
    return SLG_OK;
}
