#include "solvers/escape.h"

#include "solvers/outliers.h"
#include "solvers/vectors.h"

slg_status slg_find_separation(slg_search *search, const double *uphill, double slack, bool *found,
                               slg_error *err)
{
    slg_objective *objective = search->objective;
    const slg_penalty *penalty = &objective->penalty;
    for (size_t at = 0; at < objective->dim; at++) {
        const double way = -uphill[at];
        const bool bounded =
            penalty->lower && isfinite(way > 0 ? penalty->upper[at] : penalty->lower[at]);
        search->direction[at] =
            slg_penalty_is_free(penalty, at / objective->q) && !bounded ? way : 0;
    }
    double resistance = 0;
    SLG_TRY(slg_objective_resistance(objective, search->direction, &resistance, err));
    /* Beside what the row of a huge value gains, the true resistance of all others looks slight. */
    double range = 1;
    if (resistance > 0 && resistance <= slack)
        SLG_TRY(slg_outliers_range(objective->design, &range, err));
    *found = resistance <= fmin(slack, 1e-3 / range);
    return SLG_OK;
}

/* Once the losses sum to less than one row's at p = 1/2, theta itself may separate the classes. */
slg_status slg_find_complete_separation(slg_search *search, bool *found, slg_error *err)
{
    const slg_objective *objective = search->objective;
    *found = false;
    if (!objective->penalty.has_free_feature || search->f * objective->design->all_rows > M_LN2)
        return SLG_OK;
    slg_blend(objective, -1, search->theta, 0, search->theta, search->direction);
    return slg_find_separation(search, search->direction, 0, found, err);
}
