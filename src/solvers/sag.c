#include "solvers/search.h"

static slg_status create(slg_search *search, void **state, slg_error *err)
{
    *state = NULL;
    return slg_fail(err, SLG_EOPTION, "the solver %s is not built yet", search->solver->name);
}

const slg_solver slg_sag = {.name = "sag", .max_iter = 10000, .stochastic = true, .create = create};
const slg_solver slg_saga = {
    .name = "saga", .max_iter = 10000, .stochastic = true, .takes_l1 = true, .create = create};
