/* SAG (Schmidt, Le Roux and Bach 2017) and SAGA (Defazio, Bach and Lacoste-Julien 2014). Both
 * remember each row's last residual m_i, and G = mean_i x_i m_i. A visit to row i, which has the
 * chance p_i and now the residual r, steps along
 *
 *     G + own x_i (r - m_i),   own = 1 / n for SAG, and 1 / (n p_i) for SAGA,
 *
 * and then takes the proximal step of the penalty. The step size is inverse to the largest
 * L_i / (n p_i), where L_i is the Lipschitz constant of the row's gradient. So rows are drawn in
 * proportion to L_i, as it is at the start of the epoch: most rows end up far on their own side,
 * with little curvature, and the step can be many times the textbook's. Curvature changes during
 * an epoch, so each row is allowed a least one, which falls for as long as f does. */
#include "core/numbers.h"
#include "solvers/walk.h"

#include <string.h>

static const double FIRST_CAUTION = 0.25, LEAST_CAUTION = 1e-4;
/* The share of the chance that is spread evenly, so that no memory grows too old. */
static const double EVEN_SHARE = 0.4;
/* The memory is about an epoch old. Once an epoch's steps add up to this many times 1 / mu, longer
 * ones only swing theta further about the optimum. */
static const double MOST_TRAVEL = 30;
static const double INTERCEPT_SHARE = 0.05;

typedef struct sag {
    slg_walk walk;
    double *memory; /* q a row */
    double *rarity; /* 1 / (n p_i) */
    double mean_size, eta;
    double caution; /* the least curvature to allow for, as a share of the most there can be */
    double mu;      /* the curvature along the last epoch's move; 0 if unknown */
    double first_f;
} sag;

static slg_status create(slg_search *search, void **state, slg_error *err)
{
    const size_t rows = search->objective->design->rows;
    sag *s = *state = SLG_TAKE(&search->arena, sag, 1);
    SLG_TRY(slg_arena_check(&search->arena, err));
    slg_walk_create(&s->walk, search, rows);
    s->walk.walker.G = SLG_TAKE(&search->arena, double, s->walk.room);
    s->memory = SLG_TAKE(&search->arena, double, rows * search->objective->q);
    s->rarity = SLG_TAKE(&search->arena, double, rows);
    return slg_arena_check(&search->arena, err);
}

static bool is_unbiased(const sag *s) { return s->walk.search->solver == &slg_saga; }

/* ---- The plan of an epoch ---- */

/* At least the largest eigenvalue of the Hessian of row i's loss in its scores. */
static double curvature_of(const slg_walk *walk, size_t i)
{
    const size_t q = walk->walker.q;
    if (q == 1) return walk->rows.curvature[i];
    double p = 0;
    for (size_t k = 0; k < q; k++) {
        const double p_k = walk->rows.curvature[slg_strip_at(i, k, q)];
        p = p_k > p ? p_k : p;
    }
    return p < 0.5 ? p : 2 * p * (1 - p);
}

/* Independent draws, all rows alike. Returns the largest L_i that there can be. */
static double draw_uniformly(sag *s)
{
    slg_walk *walk = &s->walk;
    const size_t n = walk->length = walk->rows.count;
    double largest = s->mean_size;
    for (size_t i = 0; i < n; i++) {
        walk->order[i] = (size_t)(slg_walk_random(walk) * (double)n);
        s->rarity[i] = 1;
        largest = walk->sizes[i] > largest ? walk->sizes[i] : largest;
    }
    return largest * slg_walk_steepest(walk);
}

/* Returns the largest L_i / (n p_i). */
static double draw_by_importance(sag *s)
{
    slg_walk *walk = &s->walk;
    const size_t n = walk->rows.count;
    const double least = s->caution * slg_walk_steepest(walk);
    double *L = s->rarity, sum = 0, live = 0, largest = 0;
    for (size_t i = 0; i < n; i++) {
        const double curvature = curvature_of(walk, i);
        L[i] = walk->sizes[i] * (curvature > least ? curvature : least);
        sum += L[i];
        live += L[i] > 0;
    }
    walk->length = 0;
    if (sum == 0) return 1;

    /* In SAGA a row comes up its expected number of times, give or take one. Such regular visits
     * would make SAG unstable, so it gets the events of a Poisson process. */
    const double base = EVEN_SHARE * (double)n / live, slope = (1 - EVEN_SHARE) * (double)n / sum;
    const bool iid = !is_unbiased(s);
    double due = iid ? 1 + log(slg_walk_random(walk)) : slg_walk_random(walk);
    for (size_t i = 0; i < n; i++) {
        if (L[i] == 0) continue;
        const double visits = base + slope * L[i];
        largest = L[i] > largest ? L[i] : largest;
        s->rarity[i] = 1 / visits;
        for (due += visits; due >= 1 && walk->length < n;
             due -= iid ? -log(slg_walk_random(walk)) : 1)
            walk->order[walk->length++] = i;
    }
    slg_walk_shuffle(walk, walk->order, walk->length);
    return largest / (base + slope * largest);
}

/* The proximal step of L2 is a plain step at the rate h / (1 + h l2). */
static void set_rates(sag *s)
{
    slg_walk *walk = &s->walk;
    const double *l2 = walk->search->objective->penalty.l2;
    for (size_t j = 0; j < walk->walker.terms; j++) {
        const double h = s->eta * walk->metric[j];
        slg_walk_set_rate(walk, j, 1 / (1 / h + l2[j]));
        slg_lazy_term *term = walk->walker.lazy ? walk->walker.lazy + j : NULL;
        if (!term || term->shrink == 0) continue;
        term->fade = log1p(fmin(h * l2[j], 1e300));
        term->pull = term->fade / l2[j];
    }
    walk->walker.now.steps = 0;
}

static void plan_epoch(sag *s)
{
    const slg_settings *settings = &s->walk.search->settings;
    const bool uniform = settings->sampling == SLG_SAMPLING_UNIFORM;
    const double L = uniform ? draw_uniformly(s) : draw_by_importance(s);
    s->eta = (is_unbiased(s) ? 0.5 : 1) / L;
    if (!uniform) s->eta = fmin(s->eta, MOST_TRAVEL / ((double)s->walk.rows.count * s->mu));
    if (settings->learning_rate > 0) s->eta = settings->learning_rate;
    set_rates(s);
}

/* ---- The start ---- */

/* Far from the optimum, a memory of the start would soon mislead. Near it, an empty one would throw
 * the start away. It is near if following G for a whole epoch promises less than f has to give.
 * The textbook's start, 0, has the textbook's empty memory. */
static bool is_near(const sag *s)
{
    const slg_search *search = s->walk.search;
    const slg_objective *objective = search->objective;
    double fall = 0;
    bool zero = true;
    for (size_t at = 0; at < objective->dim; at++) {
        const size_t j = at / objective->q;
        const double g = slg_penalty_violation(&objective->penalty, j, at, search->theta[at],
                                               search->gradient[at]);
        fall += s->walk.metric[j] * g * g;
        zero = zero && search->theta[at] == 0;
    }
    return !zero && fall * s->eta * (double)s->walk.rows.count < search->f;
}

static void reset_memory(sag *s, bool fill)
{
    slg_walk *walk = &s->walk;
    const size_t n = walk->rows.count, q = walk->walker.q;
    double *G = walk->walker.G;
    memset(s->memory, 0, n * q * sizeof *s->memory);
    memset(G, 0, walk->room * sizeof *G);
    if (!fill) return;
    for (size_t i = 0; i < n; i++) {
        const double weight = slg_walk_weight(walk, i);
        if (weight == 0) continue;
        const slg_row x = slg_row_read(&walk->reader, i);
        double *m = s->memory + i * q;
        slg_walk_residual(walk, i, x, m, 0, NULL);
        for (size_t k = 0; k < q; k++) m[k] *= weight;
        walk->kernels->add_gradient(&walk->walker, x, m);
    }
    for (size_t at = 0; at < walk->room; at++) G[at] /= (double)n;
    walk->search->objective->passes += 1;
}

/* Beside the long steps of rare columns, the intercept of a rare class would be the slowest of all.
 * Giving it a share of each row's size costs the others only that share. */
static void hasten_intercept(sag *s)
{
    slg_walk *walk = &s->walk;
    double *metric = &walk->metric[walk->walker.terms - 1];
    const double rise = fmax(INTERCEPT_SHARE * s->mean_size - *metric, 0);
    for (size_t i = 0; i < walk->rows.count; i++) walk->sizes[i] += rise * slg_walk_weight(walk, i);
    *metric += rise;
    s->mean_size += rise;
}

static void begin(sag *s)
{
    slg_walk *walk = &s->walk;
    const slg_objective *objective = walk->search->objective;
    /* The last digits lie in the flattest directions, where the data count for little. The few rows
     * of a sparse column give most classes no curvature at all. */
    const double crowding = (double)walk->walker.terms / (double)walk->rows.count;
    const double classes = objective->design->sparse ? (double)objective->q : 1;
    slg_walk_choose_metric(walk, 0.01 * fmin(crowding, 1) / classes);
    s->mean_size = slg_walk_measure_rows(walk);
    if (objective->intercept && objective->q > 1 && !slg_walk_is_plain(walk)) hasten_intercept(s);
    s->first_f = walk->search->f;
    s->caution = FIRST_CAUTION;
    /* Until there is a move to go by: a tenth of the most that the mean eigenvalue can be. */
    s->mu = 0.1 * slg_walk_steepest(walk) * s->mean_size / (double)walk->walker.terms;
}

/* ---- An epoch ---- */

static void visit_rows(sag *s, double *d)
{
    slg_walk *walk = &s->walk;
    const size_t q = walk->walker.q;
    const double keep = 1 / (double)walk->rows.count;
    const bool unbiased = is_unbiased(s);
    for (size_t t = 0; t < walk->length; t++) {
        const size_t i = walk->order[t], later = slg_walk_look_ahead(walk, t);
        for (size_t k = 0; k < q; k += 8) __builtin_prefetch(s->memory + later * q + k);
        if (unbiased) __builtin_prefetch(s->rarity + later);

        const slg_row x = slg_row_read(&walk->reader, i);
        const double weight = slg_walk_weight(walk, i);
        double *m = s->memory + i * q;
        slg_walk_residual(walk, i, x, d, 0, NULL);
        for (size_t k = 0; k < q; k++) {
            const double r = weight * d[k];
            d[k] = r - m[k];
            m[k] = r;
        }
        walk->walker.now.steps += 1;
        walk->kernels->remember(&walk->walker, x, d, unbiased ? s->rarity[i] : keep, keep);
    }
    slg_walk_settle(walk);
}

static slg_status step(slg_search *search, void *state, slg_error *err)
{
    sag *s = state;
    slg_walk *walk = &s->walk;
    if (search->iteration == 0) begin(s);
    slg_walk_import(walk, search->theta, walk->walker.theta);
    plan_epoch(s);
    if (search->iteration == 0) reset_memory(s, is_near(s));

    visit_rows(s, search->direction);
    slg_walk_arrive(walk, walk->walker.theta);
    const double before = search->f;
    SLG_TRY(slg_search_evaluate(search, err));
    s->mu = slg_walk_curvature(walk);
    const bool rose = search->f > before + slg_search_noise(search);
    s->caution = rose ? fmin(4 * s->caution, 1) : fmax(s->caution / 2, LEAST_CAUTION);
    if (search->settings.learning_rate > 0 && search->f > 1e6 * s->first_f)
        search->outcome = SLG_DIVERGED;
    return SLG_OK;
}

const slg_solver slg_sag = {
    .name = "sag", .max_iter = 10000, .stochastic = true, .create = create, .step = step};
const slg_solver slg_saga = {.name = "saga",
                             .max_iter = 10000,
                             .stochastic = true,
                             .takes_l1 = true,
                             .create = create,
                             .step = step};
