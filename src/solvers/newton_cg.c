/* Truncated Newton: conjugate gradients on H d = g, as far as the quadratic model deserves. */
#include "solvers/cg.h"

enum { MOST_PRODUCTS = 250 };

static slg_status create(slg_search *search, void **state, slg_error *err)
{
    slg_cg *cg = *state = SLG_TAKE(&search->arena, slg_cg, 1);
    SLG_TRY(slg_ranks_check(slg_objective_ranks(search->objective), &search->arena, err));
    return slg_cg_create(cg, search, err);
}

static slg_status step(slg_search *search, void *state, slg_error *err)
{
    slg_cg *cg = state;
    const slg_guide *guide = &search->guide;
    SLG_TRY(slg_guide_refresh(&search->guide, search, err));
    const bool single = slg_float_pays(search->objective) && guide->M.precision == SLG_F32;

    slg_cg_start(cg, search, guide);
    for (int products = 0; products < MOST_PRODUCTS && !cg->broke_down; products++) {
        SLG_TRY(slg_cg_step(cg, single ? SLG_F32 : SLG_F64, err));
        /* The nearer the optimum, the better the model, and the smaller the residual it merits. */
        const double forcing = fmax(fmin(0.1, sqrt(cg->decrement / search->f)), 1e-3);
        if (cg->rz <= forcing * guide->decrement) break;
    }
    double t = 1;
    return slg_line_search(search, cg->decrement > 0 ? cg->d : guide->z, &t, err);
}

const slg_solver slg_newton_cg = {.name = "newton-cg",
                                  .max_iter = 1000,
                                  .takes_ranks = true,
                                  .guided = true,
                                  .create = create,
                                  .step = step};
