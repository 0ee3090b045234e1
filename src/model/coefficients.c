/* theta' x~ = w' x + b, so that w_j = theta_j scale_j and b = theta_intercept - w' centre. */
#include "model/problem.h"
#include "solvers/vectors.h"

#include <string.h>

/* The intercept of a class with no weight: far enough down that its probability is exactly 0. */
static const double ABSENT = -1e4;

static size_t line_of(const slg_problem *problem, size_t score)
{
    return problem->response.q == 1 ? 0 : problem->response.class_of_score[score];
}

typedef struct export_job {
    const slg_problem *problem;
    const double *theta;
    double *coef;
} export_job;

static double export_sources(const void *context, slg_range sources)
{
    const export_job *job = context;
    const slg_design *design = &job->problem->design;
    const size_t q = job->problem->response.q, n = design->data->cols;
    for (size_t s = sources.begin; s < sources.end; s++) {
        const slg_source source = slg_design_source(design, s);
        for (size_t k = 0; k < q; k++) {
            const double w =
                job->theta[source.feature * q + k] * design->scale[source.feature] * source.share;
            if (w != 0) job->coef[line_of(job->problem, k) * n + source.column] = w;
        }
    }
    return 0;
}

void slg_problem_export(const slg_problem *problem, const double *theta, double *coef,
                        double *intercept)
{
    const slg_design *design = &problem->design;
    const size_t q = problem->response.q;
    slg_sum_chunks(design->plan.threads, slg_design_source_count(design), q, export_sources,
                   &(export_job){problem, theta, coef});

    for (size_t line = 0; line < slg_problem_lines(problem); line++) intercept[line] = ABSENT;
    long double mean = 0;
    for (size_t k = 0; k < q; k++) {
        long double b = problem->objective.intercept ? theta[design->cols * q + k] : 0;
        for (size_t j = 0; design->off_centre > 0 && j < design->cols; j++)
            b -= (long double)(theta[j * q + k] * design->scale[j]) * design->centre[j];
        intercept[line_of(problem, k)] = (double)b;
        mean += b / q;
    }
    const bool softmax = slg_is_softmax(&problem->response.rows, q);
    for (size_t k = 0; softmax && k < q; k++) intercept[line_of(problem, k)] -= (double)mean;
}

void slg_problem_import(const slg_problem *problem, const double *coef, const double *intercept,
                        double *theta)
{
    const slg_design *design = &problem->design;
    const slg_objective *objective = &problem->objective;
    const size_t q = objective->q, n = design->data->cols;
    memset(theta, 0, objective->dim * sizeof *theta);
    for (size_t k = 0; k < q; k++) {
        const double *w = coef + line_of(problem, k) * n;
        long double b = intercept[line_of(problem, k)];
        for (size_t s = 0; s < slg_design_source_count(design); s++) {
            const slg_source source = slg_design_source(design, s);
            const size_t j = source.feature;
            if (design->scale[j] > 0)
                theta[j * q + k] += w[source.column] * source.share / design->scale[j];
            b += (long double)w[source.column] * source.share * design->centre[j];
        }
        if (objective->intercept) theta[design->cols * q + k] = (double)b;
    }
}
