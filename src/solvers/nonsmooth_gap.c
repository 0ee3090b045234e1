#include "solvers/gap.h"

slg_status slg_nonsmooth_judge(slg_search *search, void **state, double tol, bool last,
                               slg_verdict *verdict, slg_error *err)
{
    (void)search, (void)state, (void)tol, (void)last, (void)verdict;
    return slg_fail(err, SLG_EOPTION, "the stopping rule for L1 and bounds is not built yet");
}
