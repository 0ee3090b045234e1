/* Between two rows that have it, a term only shrinks and drifts along a fixed G, and the sum of
 * those steps is a geometric series. L1 is charged for all of them at once, which differs from
 * charging each only where the coefficient meets 0 on the way, and has the same fixed point. */
#include "kernels/simd.h"
#include "kernels/steps.h"

#include <math.h>

#define EACH_SCORE(k) _Pragma("omp simd") for (size_t k = 0; (k) < q; (k)++)

/* The nearest point to x in [-below, above]. */
static inline double clamp(double x, double below, double above)
{
    x = x < -below ? -below : x;
    return x > above ? above : x;
}

/* (1 - e^-x) / x, the mean of e^-t on [0, x]. Mostly x is small enough for the series. */
static inline double mean_decay(double x)
{
    if (x > 0x1p-7) return (1 - exp(-x)) / x;
    return 1 - x * (1. / 2 - x * (1. / 6 - x * (1. / 24 - x * (1. / 120 - x * (1. / 720)))));
}

SPECIALISED void catch_up_remembering(size_t q, const slg_walker *w, size_t j)
{
    slg_lazy_term *term = w->lazy + j;
    double *theta = w->theta + j * q;
    const double *G = w->G + j * q;
    const double missed = w->now.steps - term->seen.steps, x = term->fade * missed;
    const double mean = mean_decay(x), decay = 1 - x * mean, pull = term->pull * missed * mean;
    EACH_SCORE(k) theta[k] = decay * theta[k] - pull * G[k];
    if (w->l1 && term->threshold > 0) {
        const double threshold = term->threshold / term->rate * pull;
        EACH_SCORE(k) theta[k] -= clamp(theta[k], threshold, threshold);
    }
    term->seen.steps = w->now.steps;
}

SPECIALISED void pay_l1(size_t q, const slg_walker *w, size_t j, double etas)
{
    double *theta = w->theta + j * q, *paid = w->paid + j * q;
    const double charged = w->lazy[j].threshold * etas;
    EACH_SCORE(k)
    {
        const double cut = clamp(theta[k], charged + paid[k], charged - paid[k]);
        theta[k] -= cut;
        paid[k] += cut;
    }
}

SPECIALISED void add_to_sum(size_t q, const slg_walker *w, size_t j, double times)
{
    EACH_SCORE(k) w->sum[j * q + k] += times * w->theta[j * q + k];
}

SPECIALISED void catch_up_descending(size_t q, const slg_walker *w, size_t j)
{
    slg_lazy_term *term = w->lazy + j;
    const double missed = w->now.steps - term->seen.steps;
    if (w->paid) pay_l1(q, w, j, term->seen.etas);
    if (missed == 0) return;
    const double x = term->fade * (w->now.fading - term->seen.fading), mean = mean_decay(x);
    if (w->sum) add_to_sum(q, w, j, missed * mean / mean_decay(x / missed));
    EACH_SCORE(k) w->theta[j * q + k] *= 1 - x * mean;
    if (w->paid) { /* the iterates in the sum had paid about half of this */
        if (w->sum) add_to_sum(q, w, j, -(missed - 1) / 2);
        pay_l1(q, w, j, w->now.etas);
        if (w->sum) add_to_sum(q, w, j, (missed - 1) / 2);
    }
    term->seen = w->now;
}

SPECIALISED void catch_up(size_t q, const slg_walker *w, size_t j)
{
    if (w->G) catch_up_remembering(q, w, j);
    else catch_up_descending(q, w, j);
}

SPECIALISED void add_scores_as(size_t q, const slg_walker *w, slg_row x, double *restrict z)
{
    for (size_t e = 0; e < x.count; e++) {
        catch_up(q, w, x.index[e]);
        const double *theta = w->theta + x.index[e] * q;
        EACH_SCORE(k) z[k] += x.value[e] * theta[k];
    }
}

static void add_scores(const slg_walker *w, slg_row x, double *z)
{
    if (w->q == 1) add_scores_as(1, w, x, z);
    else add_scores_as(w->q, w, x, z);
}

SPECIALISED void remember_as(size_t q, const slg_walker *w, slg_row x, const double *d, double own,
                             double keep)
{
    for (size_t e = 0; e < x.count; e++) {
        slg_lazy_term *term = w->lazy + x.index[e];
        double *theta = w->theta + x.index[e] * q, *G = w->G + x.index[e] * q;
        const double rate = term->rate, decay = 1 - term->shrink, threshold = term->threshold;
        const double kick = own * rate * x.value[e], kept = keep * x.value[e];
        EACH_SCORE(k)
        {
            const double t = (decay * theta[k] - rate * G[k]) - kick * d[k];
            theta[k] = t - clamp(t, threshold, threshold);
            G[k] += kept * d[k];
        }
        term->seen.steps = w->now.steps;
    }
}

static void remember(const slg_walker *w, slg_row x, const double *d, double own, double keep)
{
    if (w->q == 1) remember_as(1, w, x, d, own, keep);
    else remember_as(w->q, w, x, d, own, keep);
}

SPECIALISED void descend_as(size_t q, const slg_walker *w, slg_row x, const double *d, double eta)
{
    for (size_t e = 0; e < x.count; e++) {
        slg_lazy_term *term = w->lazy + x.index[e];
        double *theta = w->theta + x.index[e] * q;
        const bool first = term->seen.steps < w->now.steps;
        if (first && w->sum) add_to_sum(q, w, x.index[e], 1);
        const double decay = first ? 1 - clamp(eta * term->shrink, 0, 1) : 1;
        const double kick = eta * term->rate * x.value[e];
        EACH_SCORE(k) theta[k] = decay * theta[k] - kick * d[k];
        term->seen = w->now;
    }
}

/* Each term knows whether this is its first row in the batch, and truncation waits for a read. */
static void descend(const slg_walker *w, slg_row x, const double *d, double eta, bool first,
                    bool last)
{
    (void)first, (void)last;
    if (w->q == 1) descend_as(1, w, x, d, eta);
    else descend_as(w->q, w, x, d, eta);
}

static void settle(const slg_walker *w)
{
    for (size_t j = 0; j < w->terms; j++) catch_up(w->q, w, j);
}

static double norm(slg_row x, const double *metric)
{
    double sum = 0;
    for (size_t e = 0; e < x.count; e++) sum += metric[x.index[e]] * x.value[e] * x.value[e];
    return sum;
}

static void add_gradient(const slg_walker *w, slg_row x, const double *d)
{
    const size_t q = w->q;
    for (size_t e = 0; e < x.count; e++)
        EACH_SCORE(k) w->G[x.index[e] * q + k] += x.value[e] * d[k];
}

const slg_steps_table SLG_TABLE(lazy_steps) = {add_scores, remember, descend,
                                               settle,     norm,     add_gradient};
