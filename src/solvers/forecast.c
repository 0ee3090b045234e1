#include "solvers/forecast.h"

#include "core/numbers.h"
#include "solvers/quadratic.h"

/* Polynomials are no guide over longer strides, nor far beyond the points that they rest on. */
static const double LONGEST_STRIDE = 0.5, MOST_LENGTHENING = 2;

slg_status slg_forecast_record(slg_forecast *forecast, const slg_search *search, double position,
                               slg_error *err)
{
    const slg_objective *objective = search->objective;
    if (!slg_quadratic_of(search) || search->outcome != SLG_CONVERGED) {
        forecast->count = 0;
        return SLG_OK;
    }
    struct slg_waypoint point = forecast->points[SLG_FORECAST_POINTS - 1];
    if (!point.theta) {
        double **vectors[] = {&point.theta, &point.gradient, &forecast->theta, &forecast->gradient};
        for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
            if (!*vectors[i]) *vectors[i] = SLG_TAKE(&forecast->arena, double, objective->dim);
        SLG_TRY(slg_ranks_check(slg_objective_ranks(objective), &forecast->arena, err));
    }
    point.position = position;
    for (size_t j = 0, at = 0; j < objective->terms; j++)
        for (size_t k = 0; k < objective->q; k++, at++) {
            point.theta[at] = search->theta[at];
            point.gradient[at] =
                search->gradient[at] - objective->penalty.l2[j] * search->theta[at];
        }
    for (size_t i = SLG_FORECAST_POINTS - 1; i > 0; i--)
        forecast->points[i] = forecast->points[i - 1];
    forecast->points[0] = point;
    forecast->count = slg_min(forecast->count + 1, SLG_FORECAST_POINTS);
    return SLG_OK;
}

/* How many of the latest points lead up to this position. */
static size_t usable_points(const slg_forecast *forecast, double position)
{
    const double stride = position - forecast->points[0].position;
    if (forecast->count == 0 || !(fabs(stride) <= LONGEST_STRIDE)) return 0;
    size_t count = 1;
    for (; count < forecast->count; count++) {
        const double earlier =
            forecast->points[count - 1].position - forecast->points[count].position;
        if (!(stride / earlier > 0 && stride / earlier <= MOST_LENGTHENING)) break;
    }
    return count;
}

typedef struct blend {
    const slg_forecast *forecast;
    const slg_penalty *penalty;
    size_t count;
    double weights[SLG_FORECAST_POINTS];
} blend;

static double blend_terms(const void *context, slg_range terms)
{
    const blend *b = context;
    const size_t q = b->penalty->q;
    for (size_t j = terms.begin; j < terms.end; j++)
        for (size_t at = j * q; at < (j + 1) * q; at++) {
            double theta = 0, gradient = 0;
            for (size_t i = 0; i < b->count; i++) {
                theta += b->weights[i] * b->forecast->points[i].theta[at];
                gradient += b->weights[i] * b->forecast->points[i].gradient[at];
            }
            b->forecast->theta[at] = theta;
            b->forecast->gradient[at] = gradient + b->penalty->l2[j] * theta;
        }
    return 0;
}

slg_status slg_forecast_start(slg_forecast *forecast, slg_search *search, double position,
                              slg_error *err)
{
    const slg_objective *objective = search->objective;
    blend b = {forecast, &objective->penalty, usable_points(forecast, position), {0}};
    if (b.count == 0) return SLG_OK;
    const struct slg_waypoint *points = forecast->points;
    for (size_t i = 0; i < b.count; i++) { /* Lagrange's */
        b.weights[i] = 1;
        for (size_t l = 0; l < b.count; l++)
            if (l != i)
                b.weights[i] *=
                    (position - points[l].position) / (points[i].position - points[l].position);
    }
    slg_sum_chunks(objective->threads, objective->terms, objective->q, blend_terms, &b);
    return slg_quadratic_foresee(slg_quadratic_of(search), forecast->theta, forecast->gradient,
                                 err);
}
