#include "solvers/working_set.h"

#include "core/numbers.h"
#include "solvers/vectors.h"

/* A coefficient whose slope is within this share of escaping may well escape during the step. */
static const double NEARLY = 0.1;
/* An L2 weight this large stands for "held at 0". */
static const double RIGID = 1e290;
enum { FIRST_DENSE = 200, FIRST_SPARSE = 1000 };

/* Most of the first violators are only echoes of a few, so the set grows by degrees. Sparse columns
 * echo less and cost less. */
static size_t ration_newcomers(const slg_objective *objective, slg_candidate *list, size_t count,
                               double *scratch)
{
    size_t newcomers = 0, kept = 0;
    for (size_t c = 0; c < count; c++)
        if (isfinite(list[c].excess)) scratch[newcomers++] = list[c].excess;
    const size_t rows = (size_t)objective->design->all_rows;
    const size_t members = count - newcomers;
    const size_t places = objective->design->sparse
                              ? slg_max(3 * members, slg_min(FIRST_SPARSE, 32 + rows))
                              : slg_max(members, slg_min(FIRST_DENSE, 32 + rows));
    if (newcomers <= places) return count;

    const double least = slg_select_largest(scratch, newcomers, places);
    for (size_t c = 0, ties = 0; c < count; c++)
        if (list[c].excess > least || (list[c].excess == least && ties++ < places))
            list[kept++] = list[c];
    return kept;
}

double slg_excess_at_zero(const slg_penalty *penalty, size_t j, size_t at, double slope)
{
    if (penalty->l2[j] >= RIGID) return -INFINITY;
    const bool may_rise = !penalty->upper || penalty->upper[at] > 0;
    const bool may_fall = !penalty->lower || penalty->lower[at] < 0;
    if (may_rise && may_fall && penalty->l1[j] == 0) return INFINITY;
    return fmax(may_rise ? -slope : -INFINITY, may_fall ? slope : -INFINITY) - penalty->l1[j];
}

size_t slg_find_candidates(const slg_objective *objective, const double *theta, const double *slope,
                           bool ration, slg_candidate *list, double *scratch)
{
    const slg_penalty *penalty = &objective->penalty;
    const size_t q = objective->q, terms = objective->terms;
    size_t count = 0;
    for (size_t j = 0; j < terms; j++) {
        const double l1 = penalty->l1[j];
        for (size_t at = j * q; at < (j + 1) * q; at++) {
            if (theta[at] == 0 && fabs(slope[at]) < (1 - NEARLY) * l1) continue;
            const double excess =
                theta[at] != 0 ? INFINITY : slg_excess_at_zero(penalty, j, at, slope[at]);
            if (excess >= -NEARLY * l1) list[count++] = (slg_candidate){at, excess};
        }
    }
    return ration ? ration_newcomers(objective, list, count, scratch) : count;
}

slg_status slg_working_set_reset(slg_working_set *set, const slg_objective *objective, size_t count,
                                 slg_error *err)
{
    set->count = 0;
    set->gain = set->doubt = 0;
    if (count <= set->room) return SLG_OK;
    slg_arena_free(&set->arena);
    set->room = slg_min(2 * count, objective->dim);
    set->coordinates = SLG_BLANK(&set->arena, slg_coordinate, set->room);
    set->x = SLG_BLANK(&set->arena, double, set->room);
    return slg_ranks_check(slg_objective_ranks(objective), &set->arena, err);
}

void slg_working_set_add(slg_working_set *set, const slg_penalty *penalty, size_t at,
                         const double *theta, const double *slope)
{
    const size_t j = slg_term_of(at, penalty->q);
    const double place = (double)(at + 1) / (double)(penalty->terms * penalty->q);
    const bool rigid = penalty->l2[j] >= RIGID && theta[at] == 0;
    set->x[set->count] = theta[at];
    set->coordinates[set->count++] =
        (slg_coordinate){.at = at,
                         .from = theta[at],
                         .slope = slope[at],
                         .l1 = penalty->l1[j] * (1 + set->tilt * sqrt(place)),
                         .l2 = penalty->l2[j],
                         .lower = rigid            ? 0
                                  : penalty->lower ? penalty->lower[at]
                                                   : -INFINITY,
                         .upper = rigid            ? 0
                                  : penalty->upper ? penalty->upper[at]
                                                   : INFINITY};
}

void slg_working_set_apply(const slg_working_set *set, const slg_penalty *penalty, double t,
                           double *theta)
{
    const size_t q = penalty->q;
    for (size_t c = 0; c < set->count; c++) {
        const size_t at = set->coordinates[c].at;
        const double from = set->coordinates[c].from;
        theta[at] = t == 1 ? set->x[c] : from + t * (set->x[c] - from);
        if (q > 1 && (at + 1) % q == 0 && slg_term_is_balanced(penalty, at / q))
            slg_balance_term(q, theta + at + 1 - q);
    }
}

double slg_linear_gain(const slg_working_set *set, const double *x)
{
    double gain = 0;
    for (size_t c = 0; c < set->count; c++) {
        const slg_coordinate *coordinate = &set->coordinates[c];
        gain += slg_coordinate_gain(coordinate, coordinate->from, x[c], coordinate->slope, 0);
    }
    return gain;
}
