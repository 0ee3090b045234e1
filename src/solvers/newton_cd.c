#include "solvers/search.h"

static slg_status create(slg_search *search, void **state, slg_error *err)
{
    *state = NULL;
    return slg_fail(err, SLG_EOPTION, "the solver %s is not built yet", search->solver->name);
}

const slg_solver slg_newton_cd = {.name = "newton-cd",
                                  .max_iter = 1000,
                                  .takes_l1 = true,
                                  .takes_bounds = true,
                                  .takes_ranks = true,
                                  .create = create};
