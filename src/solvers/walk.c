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
    slg_arena *arena = &search->arena;
    *walk = (slg_walk){
        .search = search,
        .rows = objective->sweep.rows,
        .softmax = slg_row_softmax_kernels(slg_best_isa()),
        .walker = {.terms = objective->terms, .q = q, .theta = SLG_TAKE(arena, double, padded *q)},
        .room = padded * q,
        .metric = SLG_TAKE(arena, double, padded),
        .sizes = SLG_TAKE(arena, double, objective->design->rows),
        .z = SLG_TAKE(arena, double, slg_round_up(q, SLG_PAD)),
        .finished = SLG_TAKE(arena, bool, q),
        .overlap = q > 1 && search->settings.batch_size == 1,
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

bool slg_walk_is_plain(const slg_walk *walk)
{
    const slg_settings *settings = &walk->search->settings;
    return settings->learning_rate > 0 || settings->preconditioner == SLG_PRECONDITION_NONE;
}

/* 1 / D_j is the curvature that term j can count on: the penalty's, and the share `trust` of the
 * data's. L1 holds an ordinary coefficient, 1 / extent, as L2 of strength l1 extent would. */
void slg_walk_choose_metric(slg_walk *walk, double trust)
{
    const slg_design *design = walk->search->objective->design;
    const slg_penalty *penalty = &walk->search->objective->penalty;
    const bool plain = slg_walk_is_plain(walk);
    for (size_t j = 0; j < penalty->terms; j++) {
        const double curvature = penalty->l2[j] + penalty->l1[j] * slg_design_extent(design, j) +
                                 trust * slg_design_mean_square(design, j);
        walk->metric[j] = plain || curvature == 0 ? 1 : trust / curvature;
    }
    walk->walker.l1 = !penalty->smooth;
    walk->scaled = false;
    walk->kernels =
        (design->sparse ? slg_lazy_steps_kernels : slg_dense_steps_kernels)(slg_best_isa());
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

void slg_walk_try_scaling(slg_walk *walk)
{
    const slg_objective *objective = walk->search->objective;
    const double *l2 = objective->penalty.l2;
    slg_walker *w = &walk->walker;
    w->features = objective->design->cols;
    w->scale = 1;
    if (!w->lazy || w->l1 || walk->search->iterate) return;
    for (size_t j = 0; j < w->terms; j++)
        if (walk->metric[j] != 1 || (j < w->features && l2[j] != l2[0])) return;
    walk->scaled = true;
    walk->kernels = slg_scaled_steps_kernels(slg_best_isa());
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
        for (size_t k = 0; k < w->q; k++)
            if (!walk->finished[k]) theta[j * w->q + k] = own[place(w, j, k)];
}

void slg_walk_settle(slg_walk *walk)
{
    if (walk->kernels->settle) walk->kernels->settle(&walk->walker);
    walk->walker.scale = 1;
}

void slg_walk_arrive(slg_walk *walk, const double *own)
{
    slg_search *search = walk->search;
    const slg_walker *w = &walk->walker;
    search->objective->passes += (double)walk->length / (double)walk->rows.count;
    search->objective->work += slg_pass_cost(search->objective);
    for (size_t j = 0; j < w->terms; j++) {
        const double extent = slg_design_extent(search->objective->design, j);
        const double limit = extent > 1 ? OVERFLOWING / extent : OVERFLOWING;
        for (size_t k = 0; k < w->q; k++)
            if (!(fabs(own[place(w, j, k)]) <= limit) && !walk->finished[k])
                search->outcome = SLG_DIVERGED;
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

static size_t row_of_visit(const slg_walk *walk, size_t t)
{
    return walk->order[slg_min(t, walk->length - 1)];
}

static void prefetch_terms(const slg_walk *walk, slg_row x)
{
    const slg_walker *w = &walk->walker;
    for (size_t e = 0; e < x.count; e++) {
        if (!walk->scaled) __builtin_prefetch(w->lazy + x.index[e]);
        for (size_t at = x.index[e] * w->q; at < (x.index[e] + (size_t)1) * w->q; at += 8) {
            __builtin_prefetch(w->theta + at);
            if (w->G) __builtin_prefetch(w->G + at);
            if (w->paid) __builtin_prefetch(w->paid + at);
        }
    }
}

size_t slg_walk_look_ahead(slg_walk *walk, size_t t)
{
    slg_walker *w = &walk->walker;
    const size_t i = row_of_visit(walk, t + walk->reader.ahead);
    if (walk->overlap) w->upcoming = slg_row_locate(&walk->reader, i);
    if (!w->upcoming.start) slg_row_prefetch(&walk->reader, i);
    if (w->lazy) {
        slg_row_prefetch_bounds(&walk->reader, row_of_visit(walk, t + 2 * walk->reader.ahead));
        prefetch_terms(walk, slg_row_terms(&walk->reader, row_of_visit(walk, t + 1)));
    }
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

    if (walk->rows.one_vs_rest) {
        for (size_t k = 0; k < q; k++) {
            value = sigmoid_residual(z[k], (size_t)walk->rows.labels[i] == k, r + k, loss);
            if (loss) loss[k] += weight * value;
        }
        return;
    }
    for (size_t k = 0; softening && k < q; k++) value += softening[slg_strip_at(i, k, q)] * z[k];
    value += q == 1 ? sigmoid_residual(z[0], walk->rows.labels[i], r, loss)
                    : softmax_residual(walk, walk->rows.labels[i], r, loss);
    for (size_t k = 0; softening && k < q; k++) r[k] += softening[slg_strip_at(i, k, q)];
    if (loss) *loss += weight * value;
}
