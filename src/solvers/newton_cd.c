/* Proximal Newton (Lee, Sun and Saunders 2014): minimise the quadratic model, with the L1 penalty
 * and the bounds as they are, and search along the way there. */
#include "solvers/quadratic.h"

enum { MOST_TRIALS = 40 };
static const double SUFFICIENT_FALL = 1e-4;

static slg_status create(slg_search *search, void **state, slg_error *err)
{
    *state = SLG_TAKE(&search->arena, slg_quadratic, 1);
    SLG_TRY(slg_ranks_check(slg_objective_ranks(search->objective), &search->arena, err));
    return slg_quadratic_create(*state, search, err);
}

static void release(void *state)
{
    if (state) slg_quadratic_free(state);
}

static void go(slg_search *search, const slg_working_set *step, double t)
{
    slg_working_set_apply(step, &search->objective->penalty, t, search->theta);
    search->evaluated = false;
}

/* How much the slope of the smooth part along the step has risen since its start. */
static double bend(const slg_search *search, const slg_working_set *step)
{
    double rise = 0;
    for (size_t c = 0; c < step->count; c++) {
        const slg_coordinate *coordinate = &step->coordinates[c];
        rise += (search->gradient[coordinate->at] - coordinate->slope) *
                (step->x[c] - coordinate->from);
    }
    return rise;
}

/* Backtracks until f falls enough, and gives the length taken: 0 if there is none. */
static slg_status search_line(slg_search *search, const slg_working_set *step, double *length,
                              slg_error *err)
{
    const double f = search->f, noise = 1000 * slg_search_noise(search);
    const double descent = slg_linear_gain(step, step->x);
    double t = fmin(1, 4 * f / descent); /* f cannot fall below 0 */
    *length = 0;
    if (!(descent > 0)) return SLG_OK;
    for (int trials = 0; trials < MOST_TRIALS; trials++) {
        go(search, step, t);
        SLG_TRY(slg_search_evaluate(search, err));
        /* Where rounding hides the fall in f, the slope vouches for it. */
        const double rise = bend(search, step);
        const bool visible = t * descent > noise;
        if (visible ? search->f <= f - SUFFICIENT_FALL * t * descent
                    : search->f <= f + noise && rise < 1.8 * descent) {
            *length = t;
            return SLG_OK;
        }
        if (descent < 1e-8 * noise && trials > 0) break;
        t *= fmin(fmax(descent / rise, 0.1), 0.5);
    }
    go(search, step, 0);
    return slg_search_evaluate(search, err);
}

static slg_status step(slg_search *search, void *state, slg_error *err)
{
    slg_quadratic *model = state;
    SLG_TRY(slg_search_evaluate(search, err));
    const double f = search->f;
    for (double length = 0; length == 0;) {
        SLG_TRY(slg_quadratic_propose(model, 0, err));
        SLG_TRY(search_line(search, &model->step, &length, err));
        if (length == 1) {
            slg_quadratic_review(model, f - search->f);
            break;
        }
        if (slg_quadratic_sharpen(model, length == 0) || length > 0) continue;
        search->outcome = SLG_STALLED;
        break;
    }
    return SLG_OK;
}

const slg_solver slg_newton_cd = {.name = "newton-cd",
                                  .max_iter = 1000,
                                  .takes_l1 = true,
                                  .takes_bounds = true,
                                  .takes_ranks = true,
                                  .create = create,
                                  .step = step,
                                  .free = release};
