#include "solvers/cg.h"

#include "solvers/vectors.h"

slg_status slg_cg_create(slg_cg *cg, slg_search *search, slg_error *err)
{
    *cg = (slg_cg){.objective = search->objective};
    cg->p = SLG_BLANK(&search->arena, double, search->objective->dim);
    return slg_ranks_check(slg_objective_ranks(search->objective), &search->arena, err);
}

void slg_cg_start(slg_cg *cg, const slg_search *search, const slg_guide *guide)
{
    *cg = (slg_cg){.objective = cg->objective,
                   .M = &guide->M,
                   .d = search->direction,
                   .p = cg->p,
                   .r = search->last_theta,
                   .Hp = search->last_gradient,
                   .rz = guide->decrement};
    slg_blend(cg->objective, 0, search->gradient, 0, search->gradient, cg->d);
    slg_blend(cg->objective, 1, search->gradient, 0, search->gradient, cg->r);
    slg_blend(cg->objective, 1, guide->z, 0, guide->z, cg->p);
}

slg_status slg_cg_step(slg_cg *cg, slg_type precision, slg_error *err)
{
    slg_objective *objective = cg->objective;
    double reach = 0;
    SLG_TRY(slg_objective_multiply(objective, precision, cg->p, cg->Hp, &reach, err));
    const double pHp = slg_dot(objective, cg->p, cg->Hp), alpha = cg->rz / pHp;
    cg->broke_down = !(pHp > 0) || !isfinite(alpha);
    if (cg->broke_down) return SLG_OK;

    cg->decrement += alpha * cg->rz;
    cg->longest = fmax(cg->longest, alpha);
    cg->reach += alpha * reach;
    slg_blend(objective, 1, cg->d, alpha, cg->p, cg->d);
    slg_blend(objective, 1, cg->r, -alpha, cg->Hp, cg->r);
    double *z = cg->Hp;
    const double rz = slg_preconditioner_apply(cg->M, cg->r, z);
    slg_blend(objective, 1, z, rz / cg->rz, cg->p, cg->p);
    cg->rz = rz;
    return SLG_OK;
}
