/* What passes cost, and which cheaper kinds of pass pay. */
#include "core/numbers.h"
#include "objective/objective.h"

/* In flops: fetching a double from memory; an exponential with all around it; a sparse entry's
 * scattered reads and writes; and what a solver does to each coefficient between passes. */
enum { FETCH = 30, EXPONENTIAL = 150, SCATTER = 150, UPDATE = 400, OVERHEAD = 200000 };

double slg_pass_cost(const slg_objective *objective)
{
    const slg_design *design = objective->design;
    const double q = (double)objective->q, entries = design->all_entries / design->all_rows;
    const double products = entries * (design->sparse ? SCATTER + 10 * q : fmax(4 * q, FETCH));
    return objective->sweep.all_visited * (products + EXPONENTIAL * q) +
           UPDATE * (double)objective->dim + OVERHEAD;
}

/* As much as the data has, or as any machine can spare. */
double slg_spare_bytes(const slg_objective *objective)
{
    return fmax(sizeof(double) * objective->design->all_entries, 1 << 30);
}

bool slg_float_pays(const slg_objective *objective)
{
    if (!objective->float_steering || slg_pass_cost(objective) < 1e7) return false;
    const slg_design *design = objective->design; /* no rank may go by its own rows alone */
    return objective->q >= 6 || (design->holds_float && slg_design_is_near_zero(design, SLG_F32));
}

/* With few scores passes must wait on memory, and with many they would convert each tile anyway.
 * The copy must be a trifle to any machine. Beyond what the allocator keeps at hand it costs page
 * faults too, so it waits for the fit to prove long. */
bool slg_packing_pays(const slg_objective *objective)
{
    const slg_design *design = objective->design;
    const double bytes = sizeof(int16_t) * design->all_entries;
    const bool many = objective->q >= 6;
    if (!objective->float_steering || design->sparse || slg_goes_in_blocks(design) ||
        slg_distributed(&design->plan.ranks) || objective->q > 32 ||
        design->cols < (many ? 32 : 64))
        return false;
    const bool long_fit = objective->lasting || objective->passes >= 12 || design->packed.values;
    const double most = !long_fit ? 25e6 : many && !objective->lasting ? 60e6 : 250e6;
    return design->data->X.type == SLG_F64 && bytes > 1.5e6 && bytes < most;
}
