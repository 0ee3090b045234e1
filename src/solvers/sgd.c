/* Stochastic gradient descent: theta <- theta - eta_t D (the mean gradient of a batch of rows), in
 * a new order each epoch. With a given learning rate and uniform sampling it is scikit-learn's
 * method, step for step, except that L1's truncation starts afresh in each epoch. */
#include "core/numbers.h"
#include "solvers/holdout.h"
#include "solvers/vectors.h"

#include <string.h>

static const double ADAPTIVE_FALL = 5, ADAPTIVE_END = 1e-6;
/* The share of the data's curvature that a default step counts on. */
static const double TRUST = 0.02;
static const double LEAST_SCALE = 1e-50; /* far from where theta / scale could overflow */

/* Of a measure that should fall: the loss, or the held-out error. */
typedef struct record {
    double best;
    int64_t idle; /* epochs in a row that have failed to lower it by tol */
} record;

typedef struct sgd {
    slg_walk walk;
    size_t batch;
    double *residuals; /* q for each row of a batch */
    double *shares;    /* the weight of one visit to each row; NULL for the row's own */
    double *held;      /* NULL without early stopping */
    double *paid;

    double first_eta, adaptive_eta;
    double curvature;    /* that the optimal schedule counts on */
    double patience;     /* the steps after which a default step falls regardless */
    double least_shrink; /* of any penalised term: sparse rows fade by its clock */

    double *sum, *mean, averaged; /* the iterates in the mean, the present one included */

    size_t models; /* that stall each by itself: 1, or q under one-vs-rest */
    double *measures;
    record *records;
    bool used;
} sgd;

static slg_status create(slg_search *search, void **state, slg_error *err)
{
    const slg_settings *settings = &search->settings;
    const size_t rows = search->objective->design->rows;
    slg_arena *arena = &search->arena;
    sgd *s = *state = SLG_TAKE(arena, sgd, 1);
    SLG_TRY(slg_arena_check(arena, err));
    const bool splits = settings->sampling == SLG_SAMPLING_AUTO;
    slg_walk_create(&s->walk, search, splits ? rows + rows / 2 + 1 : rows);
    s->batch = slg_min((size_t)settings->batch_size, splits ? rows + rows / 2 + 1 : rows);
    s->residuals = SLG_TAKE(arena, double, s->batch * search->objective->q);
    s->paid = SLG_TAKE(arena, double, s->walk.room);
    s->models = s->walk.rows.one_vs_rest ? search->objective->q : 1;
    s->measures = SLG_TAKE(arena, double, s->models);
    s->records = SLG_TAKE(arena, record, s->models);
    if (splits) s->shares = SLG_TAKE(arena, double, rows);
    if (search->iterate) {
        s->sum = SLG_TAKE(arena, double, s->walk.room);
        s->mean = SLG_TAKE(arena, double, s->walk.room);
    }
    SLG_TRY(slg_arena_check(arena, err));
    return settings->early_stopping ? slg_holdout_draw(&s->walk, &s->held, err) : SLG_OK;
}

/* ---- The schedule ---- */

/* The size of the step that follows t others. */
static double eta_after(const sgd *s, double t)
{
    const slg_settings *settings = &s->walk.search->settings;
    switch (settings->schedule) {
    case SLG_SCHEDULE_CONSTANT: return s->first_eta;
    case SLG_SCHEDULE_INVSCALING: return s->first_eta / pow(1 + t, settings->power_t);
    case SLG_SCHEDULE_ADAPTIVE: return s->adaptive_eta;
    default: return s->first_eta / (sqrt(1 + t / s->patience) + s->first_eta * s->curvature * t);
    }
}

/* The best step is 1 / (mu t), for the curvature mu along the error. The penalty's can be far less,
 * so a default step goes by the curvature along the way that theta has lately come. Noise
 * overstates that, and too short a step costs far more than too long a one: hence the tenth. */
static slg_status learn_curvature(sgd *s, slg_error *err)
{
    slg_search *search = s->walk.search;
    SLG_TRY(slg_search_evaluate(search, err));
    const double mu = slg_walk_curvature(&s->walk) / 10;
    if (mu > 0)
        s->curvature = search->iteration > 0 && s->curvature > 0 ? sqrt(s->curvature * mu) : mu;
    return SLG_OK;
}

static void choose_steps(sgd *s, double largest_size)
{
    const slg_search *search = s->walk.search;
    const slg_penalty *penalty = &search->objective->penalty;
    const bool given = search->settings.learning_rate > 0;
    /* The longest step that is stable on every row is too noisy to keep for good. */
    const double share = search->settings.schedule == SLG_SCHEDULE_CONSTANT ? 0.1 : 1;
    const double stable = 2 / (slg_walk_steepest(&s->walk) * largest_size);
    s->adaptive_eta = s->first_eta =
        given ? search->settings.learning_rate * search->mean_weight : share * stable;
    s->patience = given ? INFINITY : 100 * (double)search->objective->dim;
    s->least_shrink = INFINITY;
    for (size_t j = 0; j < penalty->terms; j++) {
        /* A default step must not carry a term past 0 on its penalty alone. */
        double *D = s->walk.metric + j;
        if (!given) *D = 1 / (1 / *D + s->first_eta * penalty->l2[j]);
        const double shrink = *D * penalty->l2[j];
        if (penalty->l2[j] > 0 && shrink < s->least_shrink) s->least_shrink = shrink;
    }
    if (isinf(s->least_shrink)) s->least_shrink = 0;
    s->curvature = given ? search->alpha / search->mean_weight : s->least_shrink;
}

/* ---- The rows of an epoch ---- */

/* A row of over twice the mean size is split into several visits, so that none of them is a leap.
 * That adds half an epoch at most. Returns the largest size of a visit. */
static double list_visits(sgd *s)
{
    slg_walk *walk = &s->walk;
    const size_t n = walk->rows.count;
    const bool sized = s->shares || walk->search->settings.learning_rate == 0;
    const double mean = sized ? slg_walk_measure_rows(walk) : 1;
    double largest = mean, training = 0;
    walk->length = 0;
    for (size_t i = 0; i < n; i++) {
        if (s->held && s->held[i] > 0) continue;
        const double weight = slg_walk_weight(walk, i), size = sized ? walk->sizes[i] : 0;
        const size_t visits = s->shares ? (weight > 0) + (size_t)(size / (2 * mean)) : 1;
        for (size_t v = 0; v < visits; v++) walk->order[walk->length++] = i;
        training += 1;
        if (visits == 0) continue;
        if (s->shares) s->shares[i] = weight / (double)visits;
        largest = size > largest * (double)visits ? size / (double)visits : largest;
    }
    /* The mean over the visits must be the mean over the rows. */
    const double stretch = (double)walk->length / training;
    for (size_t i = 0; s->shares && i < n; i++) s->shares[i] *= stretch;
    return largest * stretch;
}

/* ---- Averaging ---- */

static void resume_mean(sgd *s)
{
    slg_walk *walk = &s->walk;
    slg_search *search = walk->search;
    const double rows = search->steps - (double)search->settings.average + 1;
    s->averaged = ceil(fmax(rows, 0) / (double)s->batch);
    if (s->averaged == 0)
        memcpy(search->iterate, search->theta, search->objective->dim * sizeof *search->theta);
    slg_blend(search->objective, fmax(s->averaged, 1), search->theta, -1, search->iterate,
              search->direction);
    slg_walk_import(walk, search->direction, s->sum);
    walk->walker.sum = NULL;
}

static const double *mean_of_iterates(sgd *s)
{
    const double *theta = s->walk.walker.theta;
    if (s->averaged < 2) return theta;
    for (size_t at = 0; at < s->walk.room; at++)
        s->mean[at] = (s->sum[at] + theta[at]) / s->averaged;
    return s->mean;
}

/* ---- An epoch ---- */

static void begin(sgd *s)
{
    slg_walk *walk = &s->walk;
    slg_search *search = walk->search;
    if (s->used) search->steps = 0; /* a new penalty is a new problem */
    s->used = true;
    slg_walk_choose_metric(walk, TRUST);
    choose_steps(s, list_visits(s));
    slg_walk_try_scaling(walk);
    walk->walker.paid = walk->walker.l1 ? s->paid : NULL;
    if (search->iterate) resume_mean(s);
    slg_walk_import(walk, search->iterate ? search->iterate : search->theta, walk->walker.theta);
    for (size_t m = 0; m < s->models; m++) {
        s->records[m] = (record){INFINITY, 0};
        walk->finished[m] = false;
    }
}

/* Truncation restarts too: what early, long steps left unpaid would outweigh all later ones. */
static void restart_clocks(sgd *s)
{
    slg_walk *walk = &s->walk;
    if (walk->scaled) return;
    for (size_t j = 0; j < walk->walker.terms; j++) slg_walk_set_rate(walk, j, walk->metric[j]);
    walk->walker.now = (slg_clock){0, 0, 0};
    if (walk->walker.paid) memset(s->paid, 0, walk->room * sizeof *s->paid);
}

static void tick(sgd *s, double eta)
{
    slg_walker *w = &s->walk.walker;
    if (s->walk.scaled) {
        w->scale *= fmax(1 - eta * s->least_shrink, 0);
        if (w->scale < LEAST_SCALE) slg_walk_settle(&s->walk);
        return;
    }
    w->now.steps += 1;
    w->now.etas += eta;
    if (w->lazy && s->least_shrink > 0)
        w->now.fading -= log1p(-fmin(eta * s->least_shrink, 1 - 0x1p-53)) / s->least_shrink;
}

static void take_step(sgd *s, size_t first, size_t count, double eta, double *loss)
{
    slg_walk *walk = &s->walk;
    const size_t q = walk->walker.q;
    slg_row x = {0};
    for (size_t b = 0; b < count; b++) {
        const size_t i = walk->order[first + b], later = slg_walk_look_ahead(walk, first + b);
        if (s->shares) __builtin_prefetch(s->shares + later);
        const double weight = s->shares ? s->shares[i] : slg_walk_weight(walk, i);
        const double share = weight / (double)count;
        double *r = s->residuals + b * q;
        x = slg_row_read(&walk->reader, i);
        slg_walk_residual(walk, i, x, r, weight, loss);
        for (size_t k = 0; k < q; k++) r[k] *= share;
    }
    tick(s, eta);
    for (size_t b = 0; b < count; b++) {
        if (count > 1) x = slg_row_read(&walk->reader, walk->order[first + b]);
        walk->kernels->descend(&walk->walker, x, s->residuals + b * q, eta, b == 0, b + 1 == count);
    }
}

static void visit_rows(sgd *s, double *loss)
{
    slg_walk *walk = &s->walk;
    slg_search *search = walk->search;
    double settled = 0;
    for (size_t first = 0; first < walk->length; first += s->batch) {
        /* A lazy term sums the iterates that it missed as if the steps between them were equal,
         * which they nearly are over so short a stretch. */
        if (s->averaged > 0 && search->steps > 1.125 * settled) {
            slg_walk_settle(walk);
            walk->walker.sum = s->sum;
            settled = search->steps;
        }
        const size_t count = slg_min(s->batch, walk->length - first);
        take_step(s, first, count, eta_after(s, search->steps / (double)s->batch), loss);
        search->steps += (double)count;
        if (s->sum && search->steps >= (double)search->settings.average) s->averaged += 1;
    }
    slg_walk_settle(walk);
}

/* ---- Stalls ---- */

/* From the sums of the epoch's losses, unless rows are held out. */
static slg_status take_measures(sgd *s, slg_error *err)
{
    slg_search *search = s->walk.search;
    if (s->held) {
        double accuracy = 0;
        SLG_TRY(slg_holdout_accuracy(search, s->held, &accuracy, err));
        s->measures[0] = -accuracy;
        return SLG_OK;
    }
    const double *theta = search->iterate ? search->iterate : search->theta;
    for (size_t m = 0; m < s->models; m++) s->measures[m] /= (double)s->walk.length;
    for (size_t k = 0; k < search->objective->q; k++)
        s->measures[s->models > 1 ? k : 0] +=
            slg_penalty_of_score(&search->objective->penalty, theta, k);
    return SLG_OK;
}

static bool has_stalled(sgd *s, record *r, double measure)
{
    const slg_search *search = s->walk.search;
    const slg_settings *settings = &search->settings;
    r->idle = measure > r->best - settings->tol ? r->idle + 1 : 0;
    r->best = fmin(r->best, measure);
    if (r->idle < settings->n_iter_no_change) return false;
    const double unit = settings->learning_rate > 0 ? search->mean_weight : s->first_eta;
    if (settings->schedule != SLG_SCHEDULE_ADAPTIVE || s->adaptive_eta <= ADAPTIVE_END * unit)
        return true;
    s->adaptive_eta /= ADAPTIVE_FALL;
    r->idle = 0;
    return false;
}

static void watch_for_stalls(sgd *s)
{
    slg_search *search = s->walk.search;
    bool *finished = s->walk.finished, all = true;
    for (size_t m = 0; m < s->models; m++) {
        const bool stalled = finished[m] || has_stalled(s, s->records + m, s->measures[m]);
        finished[m] = stalled && s->models > 1; /* the driver may send a lone model on */
        all = all && stalled;
    }
    if (all) search->outcome = search->tol > 0 ? SLG_STALLED : SLG_CONVERGED;
}

static slg_status step(slg_search *search, void *state, slg_error *err)
{
    sgd *s = state;
    slg_walk *walk = &s->walk;
    const slg_settings *settings = &search->settings;
    if (search->iteration == 0) begin(s);

    const bool watching =
        settings->tol > 0 && (search->tol == 0 || settings->schedule == SLG_SCHEDULE_ADAPTIVE);
    memset(s->measures, 0, s->models * sizeof *s->measures);
    if (settings->shuffle) slg_walk_shuffle(walk, walk->order, walk->length);
    restart_clocks(s);
    visit_rows(s, watching && !s->held ? s->measures : NULL);
    slg_walk_arrive(walk, mean_of_iterates(s));
    if (search->outcome == SLG_DIVERGED) return SLG_OK;
    if (search->iterate) slg_walk_export(walk, walk->walker.theta, search->iterate);
    else if (settings->learning_rate == 0) SLG_TRY(learn_curvature(s, err));
    if (!watching) return SLG_OK;
    SLG_TRY(take_measures(s, err));
    watch_for_stalls(s);
    return SLG_OK;
}

const slg_solver slg_sgd = {.name = "sgd",
                            .max_iter = 1000,
                            .stochastic = true,
                            .takes_l1 = true,
                            .create = create,
                            .step = step};
