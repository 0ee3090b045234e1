/* Batch gradient descent: theta <- theta - t M^-1 g, where M is built once, at the start, and so is
 * only a change of variables. The step t is the given learning rate, or else is searched for. */
#include "solvers/search.h"
#include "solvers/vectors.h"

typedef struct gd {
    double t, first_f;
} gd;

static slg_status create(slg_search *search, void **state, slg_error *err)
{
    *state = SLG_TAKE(&search->arena, gd, 1);
    return slg_ranks_check(slg_objective_ranks(search->objective), &search->arena, err);
}

static slg_status fixed_step(slg_search *search, const gd *state, slg_error *err)
{
    slg_blend(search->objective, 1, search->theta, -search->settings.learning_rate, search->guide.z,
              search->last_theta);
    double f = 0;
    SLG_TRY(slg_objective_evaluate(search->objective, search->last_theta, &f, search->last_gradient,
                                   err));
    search->evaluated = f < 1e6 * state->first_f;
    if (!search->evaluated) {
        search->outcome = SLG_DIVERGED;
        return SLG_OK;
    }
    slg_swap(&search->theta, &search->last_theta);
    slg_swap(&search->gradient, &search->last_gradient);
    search->f = f;
    return SLG_OK;
}

static slg_status step(slg_search *search, void *opaque, slg_error *err)
{
    gd *state = opaque;
    const slg_guide *guide = &search->guide;
    if (search->iteration == 0) *state = (gd){1, search->f};
    SLG_TRY(slg_guide_consult(&search->guide, search, err));
    if (search->settings.learning_rate > 0) return fixed_step(search, state, err);

    SLG_TRY(slg_line_search(search, guide->z, &state->t, err));
    if (search->outcome == SLG_STALLED) return SLG_OK;
    /* Next try the step that would have been best along this direction (Barzilai and Borwein). */
    const double flattening =
        guide->decrement - slg_dot(search->objective, search->gradient, guide->z);
    if (flattening > 0) state->t *= guide->decrement / flattening;
    return SLG_OK;
}

const slg_solver slg_gd = {
    .name = "gd", .max_iter = 10000, .takes_ranks = true, .create = create, .step = step};
