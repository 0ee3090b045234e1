/* Starts from the fit to a smaller problem: fewer rows for tall data, fewer columns for wide. */
#include "solvers/discriminant.h"
#include "solvers/driver.h"
#include "solvers/row_space.h"
#include "solvers/vectors.h"

#include <string.h>

typedef struct slg_narrowing {
    slg_row_space space;
    slg_driver driver;
} slg_narrowing;

/* Fits a share of the rows only as closely as they can tell the answer: within dim / rows. */
static slg_status start_from_subsample(slg_driver *driver, slg_error *err)
{
    slg_search *search = &driver->search;
    slg_objective *objective = search->objective;
    SLG_TRY(slg_sweep_thin(&objective->sweep, driver->thinning, err));
    const double close = 0.2 * (double)objective->dim / objective->sweep.all_visited;
    SLG_TRY(slg_step_to_discriminant(search, err));
    for (; search->iteration < 12 && search->outcome == SLG_RUNNING; search->iteration++) {
        SLG_TRY(slg_search_evaluate(search, err));
        SLG_TRY(slg_guide_consult(&search->guide, search, err));
        if (search->guide.decrement < close) break;
        SLG_TRY(search->solver->step(search, search->state, err));
    }
    slg_preconditioner *M = &search->guide.M;
    if (search->evaluated && !slg_preconditioner_is_fresh(M))
        SLG_TRY(slg_preconditioner_build(M, M->level, slg_search_evaluation(search), err));
    SLG_TRY(slg_sweep_thin(&objective->sweep, 1, err));
    search->evaluated = false;
    search->outcome = SLG_RUNNING;
    search->iteration = 0;
    SLG_TRY(slg_search_evaluate(search, err));
    M->whole = false;
    M->built_f = search->f;
    M->built_work = objective->work;
    return SLG_OK;
}

static slg_status narrow(slg_driver *driver, slg_error *err)
{
    slg_search *search = &driver->search;
    const slg_objective *wide = search->objective;
    slg_narrowing *narrowing = driver->narrowing = SLG_TAKE(&search->arena, slg_narrowing, 1);
    SLG_TRY(slg_arena_check(&search->arena, err));
    SLG_TRY(slg_row_space_create(&narrowing->space, wide, err));
    slg_objective *objective = &narrowing->space.objective;
    if (objective->dim == 0) return SLG_OK;

    const slg_settings settings = {.max_iter = search->settings.max_iter,
                                   .random_state = search->settings.random_state};
    SLG_TRY(slg_driver_create(&narrowing->driver, objective, &settings, err));
    if (wide->intercept && search->iteration == 0)
        memcpy(narrowing->driver.search.theta + objective->dim - wide->q,
               search->theta + wide->dim - wide->q, wide->q * sizeof *search->theta);
    return SLG_OK;
}

/* The wide problem proves its gap from the penalty alone, which overstates it by up to the
 * condition number, so the narrow one is solved that much more closely. */
static slg_status start_from_row_space(slg_driver *driver, slg_error *err)
{
    slg_search *search = &driver->search;
    if (!driver->narrowing) SLG_TRY(narrow(driver, err));
    slg_row_space *space = &driver->narrowing->space;
    slg_driver *inner = &driver->narrowing->driver;
    if (space->objective.dim == 0) return SLG_OK;

    inner->search.settings.tol = search->tol / slg_row_space_follow(space);
    inner->search.polish = search->polish || inner->search.settings.tol < 1e-16;
    inner->search.evaluated = search->evaluated = false;
    SLG_TRY(slg_driver_solve(inner, err));
    slg_preconditioner *M = &search->guide.M; /* which should now have only to judge */
    if (M->builds == 0 && M->level < SLG_LEVEL_EXACT) M->level = SLG_LEVEL_DIAGONAL;
    return slg_row_space_lift(space, inner->search.theta, search->theta, err);
}

static double narrowing_cost(const slg_search *search)
{
    const bool automatic = search->settings.method == SLG_AUTO &&
                           search->settings.preconditioner == SLG_PRECONDITION_AUTO;
    return automatic && search->tol > 0 ? slg_row_space_cost(search->objective) : INFINITY;
}

slg_status slg_restart_if_slow(slg_driver *driver, bool *restarted, slg_error *err)
{
    slg_search *search = &driver->search;
    *restarted = !driver->narrowing && search->objective->work > 1.5 * narrowing_cost(search);
    if (!*restarted) return SLG_OK;
    const double before = search->f;
    memcpy(search->direction, search->theta, search->objective->dim * sizeof *search->theta);
    search->objective->precision = SLG_F64;
    search->evaluated = false;
    SLG_TRY(start_from_row_space(driver, err));
    SLG_TRY(slg_search_evaluate(search, err));
    if (search->f <= before) return SLG_OK;

    /* Beside a huge column, rounding loses the others from the rows' inner products. */
    slg_swap(&search->theta, &search->direction);
    search->evaluated = false;
    return SLG_OK;
}

slg_status slg_improve_start(slg_driver *driver, slg_error *err)
{
    slg_search *search = &driver->search;
    const bool cold = driver->cold;
    driver->cold = false;
    if (!search->solver->guided || search->solver == &slg_newton_far) return SLG_OK;
    if (cold && driver->thinning > 1) return start_from_subsample(driver, err);
    const double usual = SLG_USUAL_PASSES * slg_pass_cost(search->objective);
    if (narrowing_cost(search) < (driver->narrowing ? INFINITY : cold ? usual : 0))
        return start_from_row_space(driver, err);

    /* Float32 costs one more pass at the end, which a fit of two or three cannot repay. */
    if (search->tol > 0 && !search->evaluated && slg_float_pays(search->objective))
        search->objective->precision = SLG_F32;
    return cold ? slg_step_to_discriminant(search, err) : SLG_OK;
}

void slg_forget_start(slg_driver *driver)
{
    if (!driver->narrowing) return;
    slg_driver_free(&driver->narrowing->driver);
    slg_row_space_free(&driver->narrowing->space);
    driver->narrowing = NULL;
}
