#include "solvers/walk.h"

#include "core/numbers.h"

#include <string.h>

/* Coefficients beyond this many times a column's reciprocal would overflow the objective. */
static const double OVERFLOWING = 1e100;

void slg_walk_create(slg_walk *walk, slg_search *search, size_t longest)
{
    const slg_objective *objective = search->objective;
    const bool sparse = objective->design->sparse;
    const size_t q = objective->q, padded = slg_round_up(objective->terms, SLG_PAD);
    const slg_isa isa = slg_best_isa();
    slg_arena *arena = &search->arena;
    *walk = (slg_walk){
        .search = search,
        .rows = objective->sweep.rows,
        .kernels = (sparse ? slg_lazy_steps_kernels : slg_dense_steps_kernels)(isa, SLG_F64),
        .softmax = slg_row_softmax_kernels(isa, SLG_F64),
        .walker = {.terms = objective->terms, .q = q, .theta = SLG_TAKE(arena, double, padded *q)},
        .room = padded * q,
        .metric = SLG_TAKE(arena, double, padded),
        .sizes = SLG_TAKE(arena, double, objective->design->rows),
        .z = SLG_TAKE(arena, double, slg_round_up(q, SLG_PAD)),
        .order = SLG_TAKE(arena, size_t, longest),
        .seed = slg_hash((uint64_t)search->settings.random_state, (uint64_t)search->steps)};
    slg_row_reader_create(&walk->reader, objective->design, objective->intercept, arena);
    slg_walker *w = &walk->walker;
    if (sparse) {
        w->lazy = SLG_TAKE(arena, slg_lazy_term, objective->terms);
    } else {
        w->rate = SLG_TAKE(arena, double, padded);
        w->shrink = SLG_TAKE(arena, double, padded);
        w->threshold = SLG_TAKE(arena, double, padded);
    }
}

/* ---- Scales ---- */

static double extent_of(const slg_design *design, size_t j)
{
    return j < design->cols ? design->extent[j] : 1;
}

static double mean_square(const slg_design *design, size_t j)
{
    if (j == design->cols) return 1;
    const double spread = design->deviation[j] * design->scale[j];
    const double mean = (design->mean[j] - design->centre[j]) * design->scale[j];
    return spread * spread + mean * mean;
}

/* 1 / D_j is the curvature that term j can count on: the penalty's, and the share `trust` of the
 * data's. L1 holds an ordinary coefficient, 1 / extent, as L2 of strength l1 extent would. */
void slg_walk_choose_metric(slg_walk *walk, double trust)
{
    const slg_settings *settings = &walk->search->settings;
    const slg_design *design = walk->search->objective->design;
    const slg_penalty *penalty = &walk->search->objective->penalty;
    const bool plain =
        settings->learning_rate > 0 || settings->preconditioner == SLG_PRECONDITION_NONE;
    for (size_t j = 0; j < penalty->terms; j++) {
        const double curvature =
            penalty->l2[j] + penalty->l1[j] * extent_of(design, j) + trust * mean_square(design, j);
        walk->metric[j] = plain || curvature == 0 ? 1 : trust / curvature;
    }
    walk->walker.l1 = !penalty->smooth;
}

double slg_walk_measure_rows(slg_walk *walk)
{
    const size_t rows = walk->rows.count;
    double sum = 0;
    for (size_t i = 0; i < rows; i++) {
        const double s = slg_walk_weight(walk, i);
        slg_row_prefetch(&walk->reader, slg_min(i + walk->reader.ahead, rows - 1));
        walk->sizes[i] =
            s > 0 ? s * walk->kernels->norm(slg_row_read(&walk->reader, i), walk->metric) : 0;
        sum += walk->sizes[i];
    }
    return sum > 0 ? sum / (double)rows : 1;
}

void slg_walk_set_rate(slg_walk *walk, size_t j, double rate)
{
    const slg_penalty *penalty = &walk->search->objective->penalty;
    slg_walker *w = &walk->walker;
    const double shrink = rate * penalty->l2[j], threshold = rate * penalty->l1[j];
    if (w->lazy) w->lazy[j] = (slg_lazy_term){rate, shrink, threshold, shrink, rate, {0, 0, 0}};
    else w->rate[j] = rate, w->shrink[j] = shrink, w->threshold[j] = threshold;
}

/* ---- The walker's copy of theta ---- */

static size_t place(const slg_walker *w, size_t j, size_t k)
{
    return w->lazy ? j * w->q + k : slg_strip_at(j, k, w->q);
}

void slg_walk_import(const slg_walk *walk, const double *theta, double *own)
{
    const slg_walker *w = &walk->walker;
    for (size_t j = 0; j < w->terms; j++)
        for (size_t k = 0; k < w->q; k++) own[place(w, j, k)] = theta[j * w->q + k];
}

void slg_walk_export(const slg_walk *walk, const double *own, double *theta)
{
    const slg_walker *w = &walk->walker;
    for (size_t j = 0; j < w->terms; j++)
        for (size_t k = 0; k < w->q; k++) theta[j * w->q + k] = own[place(w, j, k)];
}

void slg_walk_settle(slg_walk *walk)
{
    if (walk->kernels->settle) walk->kernels->settle(&walk->walker);
}

void slg_walk_arrive(slg_walk *walk, const double *own)
{
    slg_search *search = walk->search;
    const slg_walker *w = &walk->walker;
    search->objective->passes += (double)walk->length / (double)walk->rows.count;
    search->objective->work += slg_pass_cost(search->objective);
    for (size_t j = 0; j < w->terms; j++) {
        const double limit = OVERFLOWING / fmax(extent_of(search->objective->design, j), 1);
        for (size_t k = 0; k < w->q; k++)
            if (!(fabs(own[place(w, j, k)]) <= limit)) search->outcome = SLG_DIVERGED;
    }
    if (search->outcome == SLG_DIVERGED) return;
    const size_t bytes = search->objective->dim * sizeof *search->theta;
    memcpy(search->last_theta, search->theta, bytes);
    memcpy(search->last_gradient, search->gradient, bytes);
    slg_walk_export(walk, own, search->theta);
    search->evaluated = false;
}

double slg_walk_curvature(const slg_walk *walk)
{
    const slg_search *search = walk->search;
    const size_t q = walk->walker.q;
    double bend = 0, length = 0;
    for (size_t j = 0; j < walk->walker.terms; j++) {
        double squares = 0;
        for (size_t at = j * q; at < (j + 1) * q; at++) {
            const double move = search->theta[at] - search->last_theta[at];
            bend += move * (search->gradient[at] - search->last_gradient[at]);
            squares += move * move;
        }
        length += squares / walk->metric[j];
    }
    return bend > 0 && length > 0 ? bend / length : 0;
}

/* ---- Visits ---- */

void slg_walk_shuffle(slg_walk *walk, size_t *items, size_t count)
{
    for (size_t left = count; left > 1; left--) {
        const size_t chosen = (size_t)(int64_t)(slg_walk_random(walk) * (double)(int64_t)left);
        const size_t item = items[chosen];
        items[chosen] = items[left - 1];
        items[left - 1] = item;
    }
}

size_t slg_walk_look_ahead(const slg_walk *walk, size_t t)
{
    const size_t i = walk->order[slg_min(t + walk->reader.ahead, walk->length - 1)];
    slg_row_prefetch(&walk->reader, i);
    __builtin_prefetch(walk->rows.labels + i);
    if (walk->rows.weights) __builtin_prefetch(walk->rows.weights + i);
    return i;
}

/* Each returns the loss if it is wanted. */
static double sigmoid_residual(double z, int32_t label, double *r, bool wanted)
{
    const double sign = 1 - 2 * label, against = sign * z;
    const double odds = exp(against < -300 ? 300 : -against); /* that the label is right */
    r[0] = sign / (1 + odds);
    return !wanted ? 0 : against > 40 ? against : log1p(1 / odds);
}

static double softmax_residual(const slg_walk *walk, int32_t label, double *r, bool wanted)
{
    const size_t q = walk->walker.q;
    double top = 0, *z = walk->z;
    const double z_label = z[label], sum = walk->softmax->exponentials(q, z, &top), share = 1 / sum;
    for (size_t k = 0; k < q; k++) r[k] = z[k] * share;
    r[label] -= 1;
    return wanted ? top - z_label + log(sum) : 0;
}

void slg_walk_residual(slg_walk *walk, size_t i, slg_row x, double *r, double weight, double *loss)
{
    const size_t q = walk->walker.q;
    const double *offsets = walk->rows.offsets, *softening = walk->rows.softening;
    double *z = walk->z, value = 0;
    if (q == 1) z[0] = 0;
    else memset(z, 0, q * sizeof *z);
    for (size_t k = 0; offsets && k < q; k++) z[k] = offsets[slg_strip_at(i, k, q)];
    walk->kernels->add_scores(&walk->walker, x, z);

    for (size_t k = 0; softening && k < q; k++) value += softening[slg_strip_at(i, k, q)] * z[k];
    value += q == 1 ? sigmoid_residual(z[0], walk->rows.labels[i], r, loss)
                    : softmax_residual(walk, walk->rows.labels[i], r, loss);
    for (size_t k = 0; softening && k < q; k++) r[k] += softening[slg_strip_at(i, k, q)];
    if (loss) *loss += weight * value;
}
