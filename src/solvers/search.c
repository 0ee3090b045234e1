#include "solvers/search.h"

#include "solvers/vectors.h"

#include <string.h>

slg_status slg_search_evaluate(slg_search *search, slg_error *err)
{
    if (search->evaluated) return SLG_OK;
    SLG_TRY(slg_objective_evaluate(search->objective, search->theta, &search->f, search->gradient,
                                   err));
    search->evaluated = true;
    return SLG_OK;
}

void slg_search_change_l2(slg_search *search, const double *l2)
{
    slg_penalty *penalty = &search->objective->penalty;
    double *old = memcpy(search->direction, penalty->l2, penalty->terms * sizeof *old);
    for (size_t j = 0; j < penalty->terms; j++) penalty->l2[j] = l2[j] - old[j];
    if (search->evaluated)
        search->f +=
            slg_penalty_add(penalty, search->objective->threads, search->theta, search->gradient);
    for (size_t j = 0; j < penalty->terms; j++) penalty->l2[j] = l2[j];
    slg_preconditioner_change_l2(&search->guide.M, old);
    search->guide.passes = -1;
}

double slg_search_noise(const slg_search *search)
{
    return search->f * (search->objective->precision == SLG_F32 ? 1e-6 : 1e-13);
}

slg_status slg_guide_consult(slg_guide *guide, const slg_search *search, slg_error *err)
{
    slg_preconditioner *M = &guide->M;
    if (M->builds == 0)
        SLG_TRY(slg_preconditioner_build(M, M->level, slg_search_evaluation(search), err));
    if (guide->passes == search->objective->passes && guide->builds == M->builds) return SLG_OK;
    const double before = guide->decrement, passes = search->objective->passes - guide->passes;
    guide->decrement = slg_preconditioner_apply(M, search->gradient, guide->z);
    const double pace = log(before / guide->decrement) / passes;
    if (guide->builds != M->builds || guide->passes < 0 || !isfinite(pace)) guide->pace = 0;
    else guide->pace = guide->pace == 0 ? pace : (guide->pace + pace) / 2;
    guide->passes = search->objective->passes;
    guide->builds = M->builds;
    return SLG_OK;
}

/* What a better M could save: about half the work that is left at the present pace. */
static double possible_saving(const slg_guide *guide, const slg_search *search)
{
    if (!(guide->pace > 0 && search->tol > 0) || guide != &search->guide) return INFINITY;
    const double aim = search->polish ? SLG_POLISHED : search->tol / 100; /* a proof has a margin */
    const double passes = log(guide->decrement / (2 * aim * search->f)) / guide->pace;
    return passes > 0 ? passes * slg_pass_cost(search->objective) / 2 : INFINITY;
}

slg_status slg_guide_refresh(slg_guide *guide, const slg_search *search, slg_error *err)
{
    SLG_TRY(slg_preconditioner_maintain(&guide->M, slg_search_evaluation(search),
                                        possible_saving(guide, search), err));
    return slg_guide_consult(guide, search, err);
}

/* ---- The line search ---- */

enum { MOST_TRIALS = 40 };
static const double SUFFICIENT_FALL = 1e-4, SUFFICIENT_FLATTENING = 0.9;

typedef struct trial {
    double t, f, slope;
} trial;

/* The secant of the slopes is exact for a parabola. Far out the loss is linear, and then the
 * meeting point of the tangents is the better guess, and the only one once a trial has fallen
 * short. */
static double between(trial low, trial high)
{
    const double width = high.t - low.t, bend = high.slope - low.slope;
    if (!isfinite(high.f) || !(bend > 0) || !isfinite(bend)) return low.t + width / 100;
    const double secant = -low.slope / bend;
    const double tangents = (high.slope - (high.f - low.f) / width) / bend;
    const double share = !(tangents > 0) ? secant : low.t > 0 ? tangents : fmin(secant, tangents);
    return low.t + width * fmin(fmax(share, low.t > 0 ? 0.1 : 1e-4), 0.7);
}

/* Where rounding hides the fall in f, the slope vouches for it (Hager and Zhang 2005). */
static bool falls(trial start, trial end, double noise)
{
    if (!isfinite(end.f) || !isfinite(end.slope)) return false;
    if (-end.t * start.slope > 1000 * noise)
        return end.f <= start.f + SUFFICIENT_FALL * end.t * start.slope;
    return end.slope <= -0.8 * start.slope && end.f <= start.f + 1000 * noise;
}

slg_status slg_line_search(slg_search *search, const double *uphill, double *t, slg_error *err)
{
    const double rise = slg_dot(search->objective, search->gradient, uphill);
    return slg_line_search_given(search, uphill, rise, t, err);
}

slg_status slg_line_search_given(slg_search *search, const double *uphill, double rise, double *t,
                                 slg_error *err)
{
    slg_objective *objective = search->objective;
    const trial start = {0, search->f, -rise};
    trial low = start, high = {INFINITY, 0, 0}, next = {*t, 0, 0};
    /* f cannot fall below 0, so a far longer step is no use. */
    if (start.slope < 0) next.t = fmin(next.t, -4 * start.f / start.slope);

    for (int trials = 1; start.slope < 0 && trials <= MOST_TRIALS; trials++) {
        slg_blend(objective, 1, search->theta, -next.t, uphill, search->last_theta);
        SLG_TRY(slg_objective_evaluate(objective, search->last_theta, &next.f,
                                       search->last_gradient, err));
        search->evaluated = false;
        next.slope = -slg_dot(objective, search->last_gradient, uphill);
        if (!falls(start, next, slg_search_noise(search))) {
            high = next;
            search->setbacks++;
        } else if (next.slope < SUFFICIENT_FLATTENING * start.slope && trials < MOST_TRIALS / 2) {
            low = next;
        } else {
            slg_swap(&search->theta, &search->last_theta);
            slg_swap(&search->gradient, &search->last_gradient);
            search->f = next.f;
            search->evaluated = true;
            *t = next.t;
            return SLG_OK;
        }
        if (-high.t * start.slope < slg_search_noise(search) && trials > 3) break;
        next.t = isfinite(high.t) ? between(low, high) : 5 * low.t;
    }
    search->outcome = SLG_STALLED;
    return SLG_OK;
}
