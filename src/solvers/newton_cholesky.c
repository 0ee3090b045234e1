/* Newton's method: the whole Hessian at every iteration, and a line search. */
#include "solvers/search.h"

static slg_status create(slg_search *search, void **state, slg_error *err)
{
    *state = NULL;
    const double bytes = slg_exact_bytes(search->objective);
    slg_status status = SLG_OK;
    if (bytes > slg_memory_size())
        status = slg_fail(err, SLG_ENOMEM,
                          "newton-cholesky needs %.0f GB for the Hessian of %zu coefficients; use "
                          "auto, lbfgs or newton-cg",
                          bytes / 1e9, search->objective->dim);
    search->guide.M.level = search->guide.M.top = SLG_LEVEL_EXACT;
    return slg_ranks_agree(slg_objective_ranks(search->objective), status, err);
}

static slg_status step(slg_search *search, void *state, slg_error *err)
{
    (void)state;
    slg_guide *guide = &search->guide;
    const bool first_of_refit = guide->M.inherited && search->iteration == 0;
    if (!slg_preconditioner_is_fresh(&guide->M) && !first_of_refit)
        SLG_TRY(slg_preconditioner_build(&guide->M, SLG_LEVEL_EXACT, slg_search_evaluation(search),
                                         err));
    SLG_TRY(slg_guide_consult(guide, search, err));
    double t = 1;
    return slg_line_search(search, guide->z, &t, err);
}

const slg_solver slg_newton_cholesky = {.name = "newton-cholesky",
                                        .max_iter = 1000,
                                        .takes_ranks = true,
                                        .guided = true,
                                        .create = create,
                                        .step = step};
