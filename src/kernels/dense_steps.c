/* Lanes hold terms, and a strip of terms has all its classes together, so a step walks through
 * theta in order. */
#include "kernels/simd.h"
#include "kernels/steps.h"

enum { MOST_SCORES = 12, VECTORS = SLG_PAD / LANES };

/* The nearest point to x in [-below, above]. */
static inline vec vclamp(vec x, vec below, vec above) { return -vmax(-above, -vmax(-below, x)); }

/* A strip's worth of a later row, so that its fetch is spread over this step. */
static inline void prefetch_strip(slg_upcoming row, size_t j)
{
    if (!row.start) return;
    __builtin_prefetch(row.start + j * row.element, 0, 2);
    __builtin_prefetch(row.start + (j + SLG_PAD / 2) * row.element, 0, 2);
}

SPECIALISED void add_some_scores(int count, const double *theta, size_t q, slg_row x, double *z)
{
    vec sum[MOST_SCORES] = {{0}};
    for (size_t j = 0; j < x.count; j += LANES) {
        const vec x_j = vload(x.value + j);
        const double *theta_j = theta + slg_strip_at(j, 0, q);
        FOR_UNROLLED (int k = 0; k < count; k++) sum[k] += x_j * vload(theta_j + k * SLG_PAD);
    }
    FOR_UNROLLED (int k = 0; k < count; k++) z[k] += vsum(sum[k]);
}

static void add_scores(const slg_walker *w, slg_row x, double *z)
{
    for (size_t k = 0; k < w->q; k += MOST_SCORES) {
        const size_t count = slg_min(MOST_SCORES, w->q - k);
        FOR_UNROLLED (int constant = 1; constant <= MOST_SCORES; constant++)
            if (count == (size_t)constant)
                add_some_scores(constant, w->theta + k * SLG_PAD, w->q, x, z + k);
    }
}

SPECIALISED void remember_as(size_t q, bool l1, const slg_walker *w, slg_row x,
                             const double *restrict d, double own, double keep)
{
    double *restrict theta = w->theta, *restrict G = w->G;
    const double *rates = w->rate, *shrinks = w->shrink, *thresholds = w->threshold;
    const slg_upcoming upcoming = w->upcoming;
    for (size_t strip = 0; strip < x.count; strip += SLG_PAD) {
        prefetch_strip(upcoming, strip);
        vec rate[VECTORS], decay[VECTORS], threshold[VECTORS], kick[VECTORS], kept[VECTORS];
        FOR_UNROLLED (size_t v = 0; v < VECTORS; v++) {
            const size_t j = strip + v * LANES;
            rate[v] = vload(rates + j);
            decay[v] = 1 - vload(shrinks + j);
            threshold[v] = l1 ? vload(thresholds + j) : (vec){0};
            kick[v] = own * rate[v] * vload(x.value + j);
            kept[v] = keep * vload(x.value + j);
        }
        for (size_t k = 0; k < q; k++)
            FOR_UNROLLED (size_t v = 0; v < VECTORS; v++) {
                const size_t at = slg_strip_at(strip, k, q) + v * LANES;
                const vec g = vload(G + at);
                const vec t = (decay[v] * vload(theta + at) - rate[v] * g) - kick[v] * d[k];
                vstore(theta + at, l1 ? t - vclamp(t, threshold[v], threshold[v]) : t);
                vstore(G + at, g + kept[v] * d[k]);
            }
    }
}

static void remember(const slg_walker *w, slg_row x, const double *d, double own, double keep)
{
    if (w->l1) remember_as(w->q, true, w, x, d, own, keep);
    else if (w->q == 1) remember_as(1, false, w, x, d, own, keep);
    else remember_as(w->q, false, w, x, d, own, keep);
}

SPECIALISED void descend_as(size_t q, const slg_walker *w, slg_row x, const double *restrict d,
                            double eta, double shrinking, double *restrict sum,
                            double *restrict paid)
{
    double *restrict theta = w->theta;
    const double *rates = w->rate, *shrinks = w->shrink, *thresholds = w->threshold;
    const double etas = w->now.etas;
    const slg_upcoming upcoming = w->upcoming;
    for (size_t strip = 0; strip < x.count; strip += SLG_PAD) {
        prefetch_strip(upcoming, strip);
        vec decay[VECTORS], kick[VECTORS], charged[VECTORS];
        FOR_UNROLLED (size_t v = 0; v < VECTORS; v++) {
            const size_t j = strip + v * LANES;
            decay[v] = vmax((vec){0}, 1 - shrinking * vload(shrinks + j));
            kick[v] = eta * vload(rates + j) * vload(x.value + j);
            charged[v] = paid ? etas * vload(thresholds + j) : (vec){0};
        }
        for (size_t k = 0; k < q; k++)
            FOR_UNROLLED (size_t v = 0; v < VECTORS; v++) {
                const size_t at = slg_strip_at(strip, k, q) + v * LANES;
                if (sum) vstore(sum + at, vload(sum + at) + vload(theta + at));
                vec t = decay[v] * vload(theta + at) - kick[v] * d[k];
                if (paid) {
                    const vec before = vload(paid + at);
                    const vec cut = vclamp(t, charged[v] + before, charged[v] - before);
                    vstore(paid + at, before + cut);
                    t -= cut;
                }
                vstore(theta + at, t);
            }
    }
}

static void descend(const slg_walker *w, slg_row x, const double *d, double eta, bool first,
                    bool last)
{
    double *sum = first ? w->sum : NULL, *paid = last ? w->paid : NULL;
    const double shrinking = first ? eta : 0;
    if (sum || paid) descend_as(w->q, w, x, d, eta, shrinking, sum, paid);
    else if (w->q == 1) descend_as(1, w, x, d, eta, shrinking, NULL, NULL);
    else descend_as(w->q, w, x, d, eta, shrinking, NULL, NULL);
}

static double norm(slg_row x, const double *metric)
{
    vec sum = {0};
    for (size_t j = 0; j < x.count; j += LANES)
        sum += vload(metric + j) * vload(x.value + j) * vload(x.value + j);
    return vsum(sum);
}

static void add_gradient(const slg_walker *w, slg_row x, const double *d)
{
    for (size_t j = 0; j < x.count; j += LANES)
        for (size_t k = 0; k < w->q; k++) {
            double *g = w->G + slg_strip_at(j, k, w->q);
            vstore(g, vload(g) + vload(x.value + j) * d[k]);
        }
}

const slg_steps_table SLG_TABLE(dense_steps) = {add_scores, remember, descend,
                                                NULL,       norm,     add_gradient};
