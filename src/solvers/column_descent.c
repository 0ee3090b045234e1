/* The classes take turns. For class k, with v the changes of score so far, the model's slope along
 * column x has changed by sum_i x_i w_i z_i, where
 *
 *     w_i = s_i p_ik (1 - p_ik) / rows,    z_i = v_ik - sum_{l != k} p_il v_il / (1 - p_ik),
 *
 * so that each class is a weighted least-squares problem; a sigmoid has z = v. The intercept moves
 * with every coordinate so as to stay at its best, which centres the columns but keeps them sparse.
 * Every few sweeps, Anderson extrapolation (Bertrand and Massias 2021) leaps along slow directions.
 */
#include "solvers/column_descent.h"

#include "core/numbers.h"
#include "objective/gram.h"

#include <lapacke.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SWEEPS = 200, WINDOW = 4, GATHERED_ROWS = 64 };
/* How far we allow that a column's own curvature overstates that of any blend of columns. */
static const double MARGIN = 1e4;

typedef struct row {
    double w, z;
} row;

typedef struct column {
    size_t coordinate, count;
    const uint32_t *index;
    const double *value;
    double mean, curvature; /* under w; the mean is 0 without an intercept */
} column;

typedef struct descent {
    slg_objective *objective;
    slg_working_set *set;
    size_t m, q;
    column *columns;       /* by class, without the intercepts */
    size_t *first;         /* of each class, and the end */
    row *rows;             /* q x m; between turns, z holds v */
    double *total;         /* of w, for each class */
    double *mean, *others; /* softmax: sum_l p_il v_il, and v_ik - z_i during a turn */
    double *history;       /* x after each of the last WINDOW + 1 sweeps */
    double entries;
    slg_arena arena;
} descent;

double slg_column_sweep_cost(const slg_objective *objective, double entries)
{
    return 150 * entries +
           (objective->q > 1 ? 400 : 50) * objective->design->all_rows * (double)objective->q;
}

/* ---- Setting up ---- */

static size_t feature_coordinates(const descent *d)
{
    return d->set->count - (d->objective->intercept ? d->q : 0);
}

/* Copies columns of dense data, one after the other. */
static const double *gather_columns(descent *d, const uint32_t *features, size_t count)
{
    const slg_design *design = d->objective->design;
    double *values = slg_take(&d->arena, count, d->m * sizeof *values);
    double *buffer = SLG_TAKE(&d->arena, double, slg_tile_room(GATHERED_ROWS, count));
    for (size_t first = 0; buffer && first < d->m; first += GATHERED_ROWS) {
        slg_gather request =
            slg_data_gather(design->data, first, slg_min(GATHERED_ROWS, d->m - first));
        request.cols = count;
        request.col_list = features;
        const slg_tile X = slg_gather_kernels(slg_best_isa(), SLG_F64)->gather(&request, buffer);
        for (size_t t = 0; t < count; t++)
            for (size_t i = 0; i < X.rows; i++)
                values[t * d->m + first + i] =
                    (buffer[X.by_column ? t * X.stride + i : i * X.stride + t] -
                     design->centre[features[t]]) *
                    design->scale[features[t]];
    }
    return values;
}

static void find_dense_columns(descent *d, column *columns)
{
    const size_t count = feature_coordinates(d);
    uint32_t *features = SLG_TAKE(&d->arena, uint32_t, count);
    uint32_t *every_row = SLG_TAKE(&d->arena, uint32_t, d->m);
    if (!every_row) return;
    for (size_t i = 0; i < d->m; i++) every_row[i] = (uint32_t)i;
    size_t distinct = 0;
    for (size_t c = 0; c < count; c++) {
        const uint32_t j = (uint32_t)(d->set->coordinates[c].at / d->q);
        if (distinct == 0 || features[distinct - 1] != j) features[distinct++] = j;
    }
    const double *values = gather_columns(d, features, distinct);
    for (size_t c = 0, t = 0; values && c < count; c++) {
        t += features[t] != d->set->coordinates[c].at / d->q;
        columns[c] = (column){c, d->m, every_row, values + t * d->m, 0, 0};
    }
}

static void find_sparse_columns(const descent *d, column *columns)
{
    const slg_sparse X = d->objective->design->by_column;
    for (size_t c = 0; c < feature_coordinates(d); c++) {
        const size_t j = d->set->coordinates[c].at / d->q, begin = X.begin[j];
        columns[c] = (column){c, X.end[j] - begin, X.index + begin, X.value + begin, 0, 0};
    }
}

static void sort_by_class(descent *d, const column *columns)
{
    const size_t count = feature_coordinates(d);
    for (size_t c = 0; c < count; c++) d->first[d->set->coordinates[c].at % d->q + 2]++;
    for (size_t k = 0; k < d->q; k++) d->first[k + 2] += d->first[k + 1];
    for (size_t c = 0; c < count; c++) {
        d->columns[d->first[d->set->coordinates[c].at % d->q + 1]++] = columns[c];
        d->entries += (double)columns[c].count;
    }
}

static void weigh_rows(void *context, size_t k, int worker)
{
    (void)worker;
    enum { BATCH = 256 };
    const descent *d = context;
    double w[BATCH], total = 0;
    const double share = 1 / (double)d->m;
    for (size_t first = 0; first < d->m; first += BATCH) {
        const size_t count = slg_min(BATCH, d->m - first);
        slg_weigh_classes(d->objective, k, (slg_range){first, first + count}, w);
        for (size_t i = 0; i < count; i++) {
            d->rows[k * d->m + first + i] = (row){w[i] * share, 0};
            total += w[i] * share;
        }
    }
    d->total[k] = total + SLG_LEAST_CURVATURE;
}

static double measure_columns(const void *context, slg_range range)
{
    const descent *d = context;
    for (column *x = d->columns + range.begin; x < d->columns + range.end; x++) {
        const slg_coordinate *coordinate = &d->set->coordinates[x->coordinate];
        const size_t k = coordinate->at % d->q;
        const row *rows = d->rows + k * d->m;
        double sum = 0, squares = 0;
        for (size_t e = 0; e < x->count; e++) {
            const double weighted = rows[x->index[e]].w * x->value[e];
            sum += weighted;
            squares += weighted * x->value[e];
        }
        x->mean = d->objective->intercept ? sum / d->total[k] : 0;
        x->curvature =
            fmax(squares - x->mean * sum, 1e-12 * squares) + coordinate->l2 + SLG_LEAST_CURVATURE;
    }
    return 0;
}

static slg_status set_up(descent *d, slg_error *err)
{
    const size_t count = feature_coordinates(d);
    column *columns = SLG_TAKE(&d->arena, column, count);
    d->columns = SLG_TAKE(&d->arena, column, count);
    d->first = SLG_TAKE(&d->arena, size_t, d->q + 2);
    d->rows = SLG_TAKE(&d->arena, row, d->q * d->m);
    d->total = SLG_TAKE(&d->arena, double, d->q);
    d->mean = SLG_TAKE(&d->arena, double, d->q > 1 ? d->m : 0);
    d->others = SLG_TAKE(&d->arena, double, d->q > 1 ? d->m : 0);
    d->history = SLG_TAKE(&d->arena, double, (WINDOW + 1) * d->set->count);
    SLG_TRY(slg_arena_check(&d->arena, err));
    if (d->objective->design->sparse) find_sparse_columns(d, columns);
    else find_dense_columns(d, columns);
    SLG_TRY(slg_arena_check(&d->arena, err));

    sort_by_class(d, columns);
    const int threads = slg_threads_for(d->objective->threads, 20 * d->entries);
    slg_parallel(threads, d->q, weigh_rows, d);
    slg_sum_chunks(threads, count, 1 + (size_t)d->entries / (count + 1), measure_columns, d);
    return SLG_OK;
}

/* ---- Sweeping ---- */

static double weighted_dot(const column *x, const row *rows)
{
    double sums[4] = {0};
    size_t e = 0;
    for (; e + 4 <= x->count; e += 4)
        for (size_t lane = 0; lane < 4; lane++) {
            const row r = rows[x->index[e + lane]];
            sums[lane] += x->value[e + lane] * r.w * r.z;
        }
    for (; e < x->count; e++) sums[0] += x->value[e] * rows[x->index[e]].w * rows[x->index[e]].z;
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static void add_column(const column *x, double step, row *rows)
{
    const uint32_t *index = x->index;
    const double *value = x->value;
#pragma GCC unroll 4
    for (size_t e = 0, count = x->count; e < count; e++) rows[index[e]].z += step * value[e];
}

static double probability(const descent *d, size_t i, size_t k)
{
    return d->objective->sweep.rows.curvature[slg_strip_at(i, k, d->q)];
}

/* Turns v into z, and returns sum_i w_i z_i. */
static double begin_turn(const descent *d, size_t k)
{
    row *rows = d->rows + k * d->m;
    for (size_t i = 0; d->q > 1 && i < d->m; i++) {
        const double p = probability(d, i, k);
        d->mean[i] -= p * rows[i].z;
        d->others[i] = p < 1 ? d->mean[i] / (1 - p) : 0;
        rows[i].z -= d->others[i];
    }
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < d->m; i++) sum += rows[i].w * rows[i].z;
    return sum;
}

/* Turns z back into v, after moving the intercept by `shift`. */
static void end_turn(const descent *d, size_t k, double shift)
{
    row *rows = d->rows + k * d->m;
    if (d->objective->intercept) d->set->x[feature_coordinates(d) + k] += shift;
    for (size_t i = 0; i < d->m; i++) rows[i].z += shift;
    for (size_t i = 0; d->q > 1 && i < d->m; i++) {
        rows[i].z += d->others[i];
        d->mean[i] += probability(d, i, k) * rows[i].z;
    }
}

/* What a coordinate with this unbalanced slope may yet gain together with others. Where columns
 * depend on each other there is no curvature, and only reaching 0 ends the gain. */
static double doubt_of(const slg_coordinate *c, double x, double slope, double curvature)
{
    const double doubt = MARGIN * slope * slope / (2 * curvature) + (c->l1 > 0) * fabs(slope * x);
    return c->l2 > 0 ? fmin(doubt, slope * slope / (2 * c->l2)) : doubt;
}

/* Returns the gain, and adds to the set's doubt. */
static double take_turn(const descent *d, size_t k)
{
    slg_working_set *set = d->set;
    row *rows = d->rows + k * d->m;
    const double moved = begin_turn(d, k), total = d->total[k];
    const double pull =
        d->objective->intercept ? set->coordinates[feature_coordinates(d) + k].slope + moved : 0;
    double shift = -pull / total, gain = pull * pull / (2 * total);
    set->doubt += MARGIN * gain;
    for (const column *x = d->columns + d->first[k]; x < d->columns + d->first[k + 1]; x++) {
        const slg_coordinate *c = &set->coordinates[x->coordinate];
        const double now = set->x[x->coordinate];
        const double slope =
            c->slope + c->l2 * (now - c->from) + weighted_dot(x, rows) + shift * x->mean * total;
        const double best = slg_coordinate_best(c, now, slope, x->curvature);
        if (best == now) continue;
        gain += slg_coordinate_gain(c, now, best, slope, x->curvature);
        set->doubt += doubt_of(c, best, (best - now) * x->curvature, x->curvature);
        set->x[x->coordinate] = best;
        shift -= (best - now) * x->mean;
        add_column(x, best - now, rows);
    }
    end_turn(d, k, shift);
    return gain;
}

/* ---- Extrapolating ---- */

/* Moves to x, which it exchanges for the present point. Returns the gain from the start. */
static double jump(const descent *d, double *x)
{
    slg_working_set *set = d->set;
    double curved = 0;
    for (size_t k = 0; k < d->q; k++) {
        const size_t intercept = feature_coordinates(d) + k;
        row *rows = d->rows + k * d->m;
        for (const column *c = d->columns + d->first[k]; c < d->columns + d->first[k + 1]; c++)
            if (x[c->coordinate] != set->x[c->coordinate])
                add_column(c, x[c->coordinate] - set->x[c->coordinate], rows);
        const double shift = d->objective->intercept ? x[intercept] - set->x[intercept] : 0;
        for (size_t i = 0; i < d->m; i++) rows[i].z += shift;
        for (size_t i = 0; d->q > 1 && i < d->m; i++)
            d->mean[i] = (k > 0 ? d->mean[i] : 0) + probability(d, i, k) * rows[i].z;
    }
    const double *weights = d->objective->sweep.rows.weights;
    for (size_t k = 0; k < d->q; k++)
        for (size_t i = 0; i < d->m; i++) {
            const row r = d->rows[k * d->m + i];
            if (d->q == 1) curved += r.w * r.z * r.z;
            else
                curved += (weights ? weights[i] : 1) * probability(d, i, k) * (r.z - d->mean[i]) *
                          (r.z - d->mean[i]) / (double)d->m;
        }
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
    for (const column *x = d->columns; x < d->columns + d->first[d->q]; x++) {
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

static void descend(const descent *d, double f, double enough)
{
    slg_working_set *set = d->set;
    int sweeps = 0;
    while (sweeps < MOST_SWEEPS) {
        if (sweeps > 0 && sweeps % (WINDOW + 1) == 0) extrapolate(d);
        double gain = set->doubt = 0;
        for (size_t k = 0; k < d->q; k++) gain += take_turn(d, k);
        set->gain += gain;
        memcpy(d->history + sweeps++ % (WINDOW + 1) * set->count, set->x, set->count * sizeof gain);
        const double share = fmin(fmax(0.1 * set->gain / f, 1e-5), 0.01);
        if (set->gain < enough ? set->doubt < enough : gain <= share * set->gain) break;
    }
    if (getenv("TRACE"))
        fprintf(stderr, "    columns %zu entries %.0f sweeps %d doubt/f %.1e\n", set->count,
                d->entries, sweeps, set->doubt / f);
    d->objective->work += sweeps * slg_column_sweep_cost(d->objective, d->entries);
}

slg_status slg_column_descend(slg_objective *objective, slg_working_set *set, double f,
                              double enough, slg_error *err)
{
    descent d = {
        .objective = objective, .set = set, .m = objective->design->rows, .q = objective->q};
    const slg_status status = set_up(&d, err);
    if (status == SLG_OK) descend(&d, f, enough);
    slg_arena_free(&d.arena);
    return status;
}
