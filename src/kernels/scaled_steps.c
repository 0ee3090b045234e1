/* A feature's coefficient is scale theta, so a sparse step reads nothing of a term but theta. */
#include "kernels/simd.h"
#include "kernels/steps.h"

SPECIALISED void add_scores_as(size_t q, const slg_walker *w, slg_row x, double *restrict z)
{
    for (size_t e = 0; e < x.count; e++) {
        const double value = x.value[e] * (x.index[e] < w->features ? w->scale : 1);
        const double *theta = w->theta + x.index[e] * q;
        for (size_t k = 0; k < q; k++) z[k] += value * theta[k];
    }
}

static void add_scores(const slg_walker *w, slg_row x, double *z)
{
    if (w->q == 1) add_scores_as(1, w, x, z);
    else add_scores_as(w->q, w, x, z);
}

SPECIALISED void descend_as(size_t q, const slg_walker *w, slg_row x, const double *restrict d,
                            double eta)
{
    const double scaled_eta = eta / w->scale;
    for (size_t e = 0; e < x.count; e++) {
        const double kick = x.value[e] * (x.index[e] < w->features ? scaled_eta : eta);
        double *theta = w->theta + x.index[e] * q;
        for (size_t k = 0; k < q; k++) theta[k] -= kick * d[k];
    }
}

static void descend(const slg_walker *w, slg_row x, const double *d, double eta, bool first,
                    bool last)
{
    (void)first, (void)last;
    if (w->q == 1) descend_as(1, w, x, d, eta);
    else descend_as(w->q, w, x, d, eta);
}

static void settle(const slg_walker *w)
{
    const double scale = w->scale;
    for (size_t at = 0; at < w->features * w->q; at++) w->theta[at] *= scale;
}

const slg_steps_table SLG_TABLE(scaled_steps) = {
    .add_scores = add_scores, .descend = descend, .settle = settle};
