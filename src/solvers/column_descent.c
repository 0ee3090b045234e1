/* The classes take turns, in the notation of columns.h. The intercept moves with every coordinate
 * so as to stay at its best, which centres the columns but keeps them sparse. A turn visits every
 * column, and then returns to those that gained the most for their cost: in text these are rare
 * words that come in pairs, and they would otherwise set the pace for all. Every few sweeps,
 * Anderson extrapolation (Bertrand and Massias 2021) leaps along slow directions. */
#include "solvers/column_descent.h"

#include "core/numbers.h"

#include <lapacke.h>
#include <string.h>

enum { MOST_SWEEPS = 200, WINDOW = 4 };
/* How far we allow that a column's own curvature overstates that of any blend of columns. */
static const double MARGIN = 1e4, WIDEST_MARGIN = 1e14;
/* What it costs to visit a column at all, in entries. */
static const double VISIT = 20;
/* A slope below this share of the L1 weight is a tie, as between as many positive as negative. */
static const double LEVEL = 1e-6;

typedef struct descent {
    const slg_columns *columns;
    slg_working_set *set;
    bool intercept;
    int threads;
    double f, enough;
    double *history; /* x after each of the last WINDOW + 1 sweeps */
    double *yield;   /* each column's latest gain for its cost */
    size_t *eager;   /* the columns to return to */
} descent;

double slg_column_sweep_cost(const slg_objective *objective, double entries)
{
    return (objective->design->sparse ? 100 : 25) * entries +
           (objective->q > 1 ? 200 : 50) * objective->design->all_rows * (double)objective->q;
}

/* ---- Sweeping ---- */

typedef struct turn {
    const descent *descent;
    size_t k;
    const float *root;
    float *r;
    double shift; /* of the intercept, which r does not hold yet */
    double gain, doubt;
    bool doubting; /* the gain is not yet enough to make the doubt moot */
} turn;

/* Turns u into r, and finds the intercept's best shift. */
static turn begin_turn(const descent *d, size_t k)
{
    const slg_columns *columns = d->columns;
    const size_t m = columns->m;
    turn t = {.descent = d, .k = k, .root = columns->root + k * m, .r = columns->u + k * m};
    float *restrict r = t.r;
    double *restrict tied = columns->tied;
    const double *tie = columns->tie + k * m;
    for (size_t i = 0; columns->q > 1 && i < m; i++) {
        tied[i] -= tie[i] * r[i];
        r[i] = (float)(r[i] - tie[i] * tied[i]);
    }
    if (!d->intercept) return t;
    double pull = d->set->coordinates[columns->count + k].slope;
#pragma omp simd reduction(+ : pull) simdlen(8)
    for (size_t i = 0; i < m; i++) pull += t.root[i] * r[i];
    t.shift = -pull / columns->total[k];
    t.gain = -pull * t.shift / 2;
    t.doubt = MARGIN * t.gain;
    return t;
}

/* Moves the intercept, and turns r back into u. */
static void end_turn(const turn *t)
{
    const descent *d = t->descent;
    const size_t m = d->columns->m, k = t->k;
    float *restrict r = t->r;
    double *restrict tied = d->columns->tied;
    const double *tie = d->columns->tie + k * m, shift = t->shift;
    if (d->intercept) d->set->x[d->columns->count + k] += shift;
    if (d->columns->q == 1)
        for (size_t i = 0; i < m; i++) r[i] += (float)(shift * t->root[i]);
    else
        for (size_t i = 0; i < m; i++) {
            r[i] = (float)(r[i] + shift * t->root[i] + tie[i] * tied[i]);
            tied[i] += tie[i] * r[i];
        }
}

/* What a coordinate with this unbalanced slope may yet gain together with others. Where columns
 * depend on each other there is no curvature, and only the penalty ends the gain: the dual point
 * must shrink by slope / l1, which costs about the square of that in f. */
static double doubt_of(const slg_coordinate *c, double x, double slope, double curvature, double f)
{
    const double dual = c->l1 > 0 ? fmin(f / (c->l1 * c->l1), WIDEST_MARGIN / curvature) : 0;
    const double doubt = slope * slope * fmax(MARGIN / (2 * curvature), dual) + fabs(slope * x);
    return c->l2 > 0 ? fmin(doubt, slope * slope / (2 * c->l2)) : doubt;
}

/* Of the smooth part of the model. */
static double slope_of(const turn *t, const slg_column *x)
{
    const descent *d = t->descent;
    const slg_coordinate *c = &d->set->coordinates[x->coordinate];
    return c->slope + c->l2 * (d->set->x[x->coordinate] - c->from) +
           slg_column_dot(x, t->root, t->r) + t->shift * x->mean * d->columns->total[t->k];
}

/* Moves one coordinate to its best value, and returns the gain. */
static double visit(turn *t, size_t column)
{
    const descent *d = t->descent;
    const slg_column *x = &d->columns->list[column];
    const slg_coordinate *c = &d->set->coordinates[x->coordinate];
    const double now = d->set->x[x->coordinate], slope = slope_of(t, x);
    const double best = slg_coordinate_best(c, now, slope, x->curvature);
    d->yield[column] = 0;
    if (best == now) return 0;
    if (t->doubting) t->doubt += doubt_of(c, best, (best - now) * x->curvature, x->curvature, d->f);
    t->shift -= (best - now) * x->mean;
    d->set->x[x->coordinate] = best;
    slg_column_add(x, t->root, best - now, t->r);
    const double gain = slg_coordinate_gain(c, now, best, slope, x->curvature);
    d->yield[column] = gain / ((double)x->count + VISIT);
    return gain;
}

/* The eager columns lie scattered, and a short one is over sooner than a miss. */
static void prefetch_eager(const descent *d, size_t e, size_t count)
{
    enum { AHEAD = 4 };
    if (e + 2 * (size_t)AHEAD >= count) return;
    const slg_column *later = &d->columns->list[d->eager[e + 2 * (size_t)AHEAD]];
    const slg_column *soon = &d->columns->list[d->eager[e + AHEAD]];
    __builtin_prefetch(later);
    __builtin_prefetch(&later->curvature);
    __builtin_prefetch(&d->set->coordinates[soon->coordinate]);
    __builtin_prefetch(&d->set->coordinates[soon->coordinate].upper);
    __builtin_prefetch(&d->set->x[soon->coordinate]);
    __builtin_prefetch(soon->entries);
}

/* For as long as they yield well over `usual`, which another visit to all would, and in order. */
static double return_to_eager(turn *t, slg_range all, double usual, double budget)
{
    const descent *d = t->descent;
    size_t count = 0;
    double total = 0;
    const double least = 6 * usual, stop = 2 * usual;
    for (size_t column = all.begin; column < all.end; column++)
        if (d->yield[column] > least) d->eager[count++] = column;
    while (count > 1 && budget > 0) {
        size_t kept = 0;
        for (size_t e = 0; e < count; e++) {
            const size_t column = d->eager[e];
            prefetch_eager(d, e, count);
            total += visit(t, column);
            budget -= (double)d->columns->list[column].count + VISIT;
            if (d->yield[column] > stop) d->eager[kept++] = column;
        }
        count = kept;
    }
    return total;
}

/* Returns the gain of the first visits, and adds to the set's gain and doubt. */
static double take_turn(const descent *d, size_t k)
{
    const slg_columns *columns = d->columns;
    slg_working_set *set = d->set;
    turn t = begin_turn(d, k);
    double gain = t.gain, cost = 1;
    const slg_range all = {columns->first[k], columns->first[k + 1]};
    for (size_t column = all.begin; column < all.end; column++) {
        t.doubting = set->gain + gain < d->enough;
        gain += visit(&t, column);
        cost += (double)columns->list[column].count + VISIT;
    }
    set->doubt += t.doubt;
    t.doubting = false;
    set->gain += gain + return_to_eager(&t, all, gain / cost, cost);
    end_turn(&t);
    return gain;
}

/* ---- Auditing ---- */

/* The part of a slope that the penalty and the bounds do not hold at x. */
static double unbalanced(const slg_coordinate *c, double x, double slope)
{
    const double up = x < c->upper ? -slope - (x < 0 ? -c->l1 : c->l1) : 0;
    const double down = x > c->lower ? slope + (x > 0 ? c->l1 : -c->l1) : 0;
    return fmax(fmax(up, down), 0);
}

static double doubt_columns(const void *context, slg_range range)
{
    const turn *t = context;
    const descent *d = t->descent;
    const slg_column *list = d->columns->list + d->columns->first[t->k];
    double doubt = 0;
    for (const slg_column *x = list + range.begin; x < list + range.end; x++) {
        const slg_coordinate *c = &d->set->coordinates[x->coordinate];
        const double now = d->set->x[x->coordinate];
        doubt += doubt_of(c, now, unbalanced(c, now, slope_of(t, x)), x->curvature, d->f);
    }
    return doubt;
}

/* The doubt from the slopes at one point. Those that a sweep meets can be far smaller, since each
 * move also serves the columns that are like it. */
static double audit(const descent *d)
{
    const slg_columns *columns = d->columns;
    const size_t width = 1 + (size_t)columns->entries / (columns->count + 1);
    double doubt = 0;
    for (size_t k = 0; k < columns->q; k++) {
        turn t = begin_turn(d, k);
        doubt += t.doubt + slg_sum_chunks(d->threads, columns->first[k + 1] - columns->first[k],
                                          width, doubt_columns, &t);
        t.shift = 0;
        end_turn(&t);
    }
    return doubt;
}

/* ---- Sliding ---- */

/* Moves all q coefficients of a term together, which the loss does not feel, as far as the penalty
 * falls or to the first kink. One at a time, they would creep there. Returns the gain. */
static double slide(const slg_coordinate *c, double *x, size_t q, double way)
{
    double slope = 0, length = INFINITY;
    for (size_t k = 0; k < q; k++) {
        const bool inward = way * x[k] < 0;
        slope += way * (c[k].slope + c[k].l2 * (x[k] - c[k].from)) + (inward ? -1 : 1) * c[k].l1;
        length = fmin(length, way > 0 ? c[k].upper - x[k] : x[k] - c[k].lower);
        if (inward) length = fmin(length, fabs(x[k]));
    }
    if (!(slope < -LEVEL * c->l1) || c->l1 == 0) return 0;
    const double curvature = (double)q * c->l2;
    if (curvature > 0) length = fmin(length, -slope / curvature);
    for (size_t k = 0; k < q; k++) x[k] = fmin(fmax(x[k] + way * length, c[k].lower), c[k].upper);
    return -(slope + curvature * length / 2) * length;
}

static double slide_terms(const descent *d)
{
    const size_t q = d->columns->q;
    double gain = 0;
    for (size_t first = 0; q > 1 && first + q <= d->columns->count; first++) {
        const slg_coordinate *c = d->set->coordinates + first;
        if (c[q - 1].at != c->at + q - 1 || c->at % q != 0) continue;
        gain += slide(c, d->set->x + first, q, 1);
        gain += slide(c, d->set->x + first, q, -1);
    }
    d->set->gain += gain;
    return gain;
}

/* ---- Extrapolating ---- */

/* sum_k u_k' r_k */
static double curvature_so_far(const descent *d)
{
    const slg_columns *columns = d->columns;
    const size_t m = columns->m;
    double curved = 0;
    if (columns->q == 1) {
#pragma omp simd reduction(+ : curved) simdlen(8)
        for (size_t i = 0; i < m; i++) curved += (double)columns->u[i] * columns->u[i];
        return curved;
    }
    memset(columns->tied, 0, m * sizeof *columns->tied);
    for (size_t k = 0; k < columns->q; k++) {
        const float *u = columns->u + k * m;
        const double *tie = columns->tie + k * m;
#pragma omp simd reduction(+ : curved)
        for (size_t i = 0; i < m; i++) { /* each pair of classes counts twice, at the later one */
            curved += u[i] * (u[i] - 2 * tie[i] * columns->tied[i]);
            columns->tied[i] += tie[i] * u[i];
        }
    }
    return curved;
}

/* Moves to x, which it exchanges for the present point. Returns the gain from the start. */
static double jump(const descent *d, double *x)
{
    const slg_columns *columns = d->columns;
    slg_working_set *set = d->set;
    for (size_t k = 0; k < columns->q; k++) {
        const float *root = columns->root + k * columns->m;
        float *u = columns->u + k * columns->m;
        for (size_t column = columns->first[k]; column < columns->first[k + 1]; column++) {
            const size_t c = columns->list[column].coordinate;
            if (x[c] != set->x[c])
                slg_column_add(&columns->list[column], root, x[c] - set->x[c], u);
        }
        const double shift = d->intercept ? x[columns->count + k] - set->x[columns->count + k] : 0;
        for (size_t i = 0; i < columns->m; i++) u[i] += (float)(shift * root[i]);
    }
    double curved = curvature_so_far(d);
    for (size_t c = 0; c < set->count; c++) {
        const double to = x[c], change = to - set->coordinates[c].from;
        curved += set->coordinates[c].l2 * change * change;
        x[c] = set->x[c];
        set->x[c] = to;
    }
    return slg_linear_gain(set, set->x) - curved / 2;
}

/* The weights, summing to 1, of the blend of the last sweeps' changes that is shortest. */
static bool find_blend(const descent *d, double blend[WINDOW])
{
    const size_t n = d->set->count;
    double products[WINDOW][WINDOW] = {{0}}, sum = 0;
    for (const slg_column *x = d->columns->list; x < d->columns->list + d->columns->count; x++) {
        const double *h = d->history + x->coordinate;
        for (size_t a = 0; a < WINDOW; a++)
            for (size_t b = a; b < WINDOW; b++)
                products[a][b] +=
                    x->curvature * (h[(a + 1) * n] - h[a * n]) * (h[(b + 1) * n] - h[b * n]);
    }
    for (size_t a = 0; a < WINDOW; a++) products[a][a] *= 1 + 1e-12, blend[a] = 1;
    if (LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', WINDOW, 1, products[0], WINDOW, blend, WINDOW))
        return false;
    for (size_t a = 0; a < WINDOW; a++) sum += blend[a];
    for (size_t a = 0; a < WINDOW; a++) blend[a] /= sum;
    return isfinite(sum) && sum > 0;
}

static void extrapolate(const descent *d)
{
    slg_working_set *set = d->set;
    double blend[WINDOW], *x = d->history;
    if (!find_blend(d, blend)) return;
    for (size_t c = 0; c < set->count; c++) {
        const slg_coordinate *coordinate = &set->coordinates[c];
        const double now = set->x[c];
        double to = now;
        for (size_t a = 0; a < WINDOW; a++) to += blend[a] * (x[(a + 1) * set->count + c] - now);
        x[c] = slg_coordinate_is_loose(coordinate, now)
                   ? slg_coordinate_confine(coordinate, now, to)
                   : now;
    }
    const double gain = jump(d, x);
    set->gain = gain >= set->gain ? gain : jump(d, x);
}

/* Returns the number of sweeps. */
static int descend(const descent *d)
{
    slg_working_set *set = d->set;
    const double enough = d->enough;
    int sweeps = 0;
    double understating = 1; /* of the doubt, by a sweep */
    while (sweeps < MOST_SWEEPS) {
        if (sweeps > 0 && sweeps % (WINDOW + 1) == 0) extrapolate(d);
        double gain = slide_terms(d);
        set->doubt = 0;
        for (size_t k = 0; k < d->columns->q; k++) gain += take_turn(d, k);
        memcpy(d->history + sweeps++ % (WINDOW + 1) * set->count, set->x, set->count * sizeof gain);
        if (set->gain >= 0.6 * enough) {
            if (gain <= fmin(fmax(0.1 * set->gain / d->f, 1e-3), 0.01) * set->gain) break;
        } else if (set->gain + understating * set->doubt < enough) {
            const double seen = set->doubt;
            set->doubt = audit(d);
            if (set->gain + set->doubt < enough) return sweeps;
            if (seen == 0) break; /* nothing can move */
            understating = set->doubt / seen;
        }
    }
    set->doubt = INFINITY;
    return sweeps;
}

slg_status slg_column_descend(slg_columns *columns, slg_objective *objective, slg_working_set *set,
                              double f, double enough, slg_error *err)
{
    SLG_TRY(slg_columns_build(columns, objective, set, err));
    slg_arena arena = {0};
    descent d = {.columns = columns,
                 .set = set,
                 .intercept = objective->intercept,
                 .threads = objective->threads,
                 .f = f,
                 .enough = enough};
    d.history = SLG_BLANK(&arena, double, (WINDOW + 1) * set->count);
    d.yield = SLG_BLANK(&arena, double, columns->count);
    d.eager = SLG_BLANK(&arena, size_t, columns->count);
    const slg_status status = slg_arena_check(&arena, err);
    if (status == SLG_OK)
        objective->work += descend(&d) * slg_column_sweep_cost(objective, columns->entries);
    slg_arena_free(&arena);
    return status;
}
