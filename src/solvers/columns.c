#include "solvers/columns.h"

#include "core/numbers.h"
#include "kernels/column.h"

#include <float.h>
#include <string.h>

enum { GATHERED_ROWS = 32, ENTRIES_AHEAD = 256 };
/* Added to 1 - p, so that rounding cannot make it less than the other probabilities. */
static const double ROUNDING = 1e-15;
/* Only a column with no curvature to speak of takes such a step, which float32 must survive. */
static const double LONGEST_STEP = 1e30;

void slg_columns_free(slg_columns *columns)
{
    slg_arena_free(&columns->row_arena);
    slg_arena_free(&columns->list_arena);
    slg_arena_free(&columns->store_arena);
}

double slg_column_dot(const slg_column *x, const float *root, const float *r)
{
    if (x->dense)
        return x->unit * slg_column_kernels(slg_best_isa())->dot(x->count, root, x->dense, r);
    const slg_entry *e = x->entries, *end = e + x->count;
    double sum = 0;
    for (; end - e >= 4; e += 4) {
        __builtin_prefetch(e + ENTRIES_AHEAD);
        sum += (e[0].value * r[e[0].row] + e[1].value * r[e[1].row]) +
               (e[2].value * r[e[2].row] + e[3].value * r[e[3].row]);
    }
    for (; e < end; e++) sum += e->value * r[e->row];
    return x->unit * sum;
}

void slg_column_add(const slg_column *x, const float *root, double t, float *r)
{
    const double wanted = t * x->unit;
    const float step =
        (float)(fabs(wanted) < LONGEST_STEP ? wanted : copysign(LONGEST_STEP, wanted));
    if (x->dense) {
        slg_column_kernels(slg_best_isa())->add(x->count, step, root, x->dense, r);
        return;
    }
#pragma GCC unroll 4
    for (const slg_entry *e = x->entries, *end = e + x->count; e < end; e++)
        r[e->row] += step * e->value;
}

double slg_columns_reach(const slg_columns *columns)
{
    const float *u = columns->u, *root = columns->root;
    float largest = 0;
#pragma omp simd reduction(max : largest)
    for (size_t i = 0; i < columns->q * columns->m; i++) {
        const float change = fabsf(u[i]) / (root[i] + FLT_MIN);
        largest = change > largest ? change : largest;
    }
    return columns->q > 1 ? 2 * largest : largest;
}

double slg_columns_response(const slg_columns *columns, const slg_design *design, size_t at)
{
    const slg_sparse X = design->by_column;
    const size_t j = slg_term_of(at, columns->q), first = slg_score_of(at, columns->q) * columns->m;
    double sum = 0;
    for (size_t e = X.begin[j]; e < X.end[j]; e++) {
        const size_t i = X.index[e];
        double r = columns->u[first + i];
        if (columns->q > 1)
            r -= columns->tie[first + i] * (columns->tied[i] - columns->tie[first + i] * r);
        sum += X.value[e] * columns->root[first + i] * r;
    }
    return sum;
}

typedef struct job {
    slg_columns *columns;
    const slg_objective *objective;
    const slg_working_set *set;
    size_t parts;
    double *centre, *scale, *tiles; /* for gathering dense columns */
} job;

static size_t feature_of(const job *j, size_t coordinate)
{
    return slg_term_of(j->set->coordinates[coordinate].at, j->columns->q);
}

/* What brings a column within 1, where float32 can hold it. */
static double unit_of(const slg_design *design, size_t feature)
{
    return design->extent[feature] > 0 ? design->extent[feature] : 1;
}

/* ---- Room ---- */

static slg_status make_room(slg_columns *c, size_t count, slg_error *err)
{
    if (!c->root) {
        c->first = SLG_TAKE(&c->row_arena, size_t, c->q + 2);
        c->total = SLG_TAKE(&c->row_arena, double, c->q);
        c->tie = SLG_TAKE(&c->row_arena, double, c->q > 1 ? c->q * c->m : 0);
        c->tied = SLG_TAKE(&c->row_arena, double, c->q > 1 ? c->m : 0);
        c->u = SLG_TAKE(&c->row_arena, float, c->q * c->m);
        c->root = SLG_TAKE(&c->row_arena, float, c->q * c->m);
    }
    SLG_TRY(slg_arena_check(&c->row_arena, err));
    if (!c->list || count > c->list_room) {
        slg_arena_free(&c->list_arena);
        c->list_room = 2 * count;
        c->feature_count = 0;
        c->features = SLG_BLANK(&c->list_arena, uint32_t, c->list_room);
        c->list = SLG_BLANK(&c->list_arena, slg_column, c->list_room);
    }
    return slg_arena_check(&c->list_arena, err);
}

static slg_status make_store(slg_columns *c, size_t bytes, slg_error *err)
{
    if (!c->store || bytes > c->store_bytes) {
        slg_arena_free(&c->store_arena);
        c->store_bytes = 2 * bytes;
        c->store =
            slg_take_blank(&c->store_arena, c->store_bytes + ENTRIES_AHEAD * sizeof(slg_entry), 1);
    }
    return slg_arena_check(&c->store_arena, err);
}

/* ---- Dense columns, which the classes share ---- */

static void gather_part(void *context, size_t part, int worker)
{
    (void)worker;
    const job *j = context;
    const slg_columns *c = j->columns;
    const size_t n = c->feature_count;
    double *tile = j->tiles + part * slg_tile_room(GATHERED_ROWS, n);
    const slg_range rows = slg_part(c->m, GATHERED_ROWS, part, j->parts);
    for (size_t first = rows.begin; first < rows.end; first += GATHERED_ROWS) {
        slg_gather request = slg_data_gather(j->objective->design->data, first,
                                             slg_min(GATHERED_ROWS, rows.end - first));
        request.cols = n;
        request.col_list = c->features;
        request.centre = j->centre;
        request.scale = j->scale;
        const slg_tile X = slg_gather_kernels(slg_best_isa(), SLG_F64)->gather(&request, tile);
        const size_t down = X.by_column ? 1 : X.stride, across = X.by_column ? X.stride : 1;
        for (size_t t = 0; t < n; t++)
            for (size_t i = 0; i < X.rows; i++) { /* only a row with no weight can be beyond 1 */
                const double x = tile[i * down + t * across];
                ((float *)c->store)[t * c->m + first + i] = (float)(fabs(x) < 2 ? x : 0);
            }
    }
}

static bool holds_features(const job *j)
{
    const slg_columns *c = j->columns;
    for (size_t at = 0, t = 0; at < c->count; at++) {
        while (t < c->feature_count && c->features[t] < feature_of(j, at)) t++;
        if (t == c->feature_count || c->features[t] != feature_of(j, at)) return false;
    }
    return true;
}

static slg_status gather_dense(job *j, slg_arena *scratch, slg_error *err)
{
    slg_columns *c = j->columns;
    const slg_design *design = j->objective->design;
    size_t n = 0;
    for (size_t at = 0; at < c->count; at++)
        if (n == 0 || c->features[n - 1] != feature_of(j, at))
            c->features[n++] = (uint32_t)feature_of(j, at);
    c->feature_count = n;
    j->parts = slg_threads_for(j->objective->threads, 50 * (double)n * (double)c->m);
    j->centre = SLG_TAKE(scratch, double, n);
    j->scale = SLG_TAKE(scratch, double, n);
    j->tiles = SLG_TAKE(scratch, double, j->parts *slg_tile_room(GATHERED_ROWS, n));
    SLG_TRY(slg_arena_check(scratch, err));
    SLG_TRY(make_store(c, n * c->m * sizeof(float), err));
    for (size_t t = 0; t < n; t++) {
        j->centre[t] = design->centre[c->features[t]];
        j->scale[t] = design->scale[c->features[t]] / unit_of(design, c->features[t]);
    }
    slg_parallel((int)j->parts, j->parts, gather_part, j);
    return SLG_OK;
}

static slg_status find_values(job *j, slg_error *err)
{
    const slg_design *design = j->objective->design;
    if (design->sparse) {
        size_t entries = 0;
        for (size_t at = 0; at < j->columns->count; at++)
            entries += design->by_column.end[feature_of(j, at)] -
                       design->by_column.begin[feature_of(j, at)];
        return make_store(j->columns, entries * sizeof(slg_entry), err);
    }
    if (holds_features(j)) return SLG_OK;
    slg_arena scratch = {0};
    const slg_status status = gather_dense(j, &scratch, err);
    slg_arena_free(&scratch);
    return status;
}

/* ---- Listing and weighing ---- */

static void list_by_class(const job *j)
{
    slg_columns *c = j->columns;
    const slg_design *design = j->objective->design;
    const slg_sparse X = design->by_column;
    memset(c->first, 0, (c->q + 2) * sizeof *c->first);
    for (size_t at = 0; at < c->count; at++)
        c->first[slg_score_of(j->set->coordinates[at].at, c->q) + 2]++;
    for (size_t k = 0; k < c->q; k++) c->first[k + 2] += c->first[k + 1];
    size_t entries = 0;
    for (size_t at = 0, t = 0; at < c->count; at++) {
        const size_t feature = feature_of(j, at);
        slg_column x = {.coordinate = at, .count = c->m, .unit = unit_of(design, feature)};
        if (design->sparse) {
            x.count = X.end[feature] - X.begin[feature];
            x.entries = (slg_entry *)c->store + entries;
        } else {
            while (c->features[t] != feature) t++;
            x.dense = (const float *)c->store + t * c->m;
        }
        entries += x.count;
        c->list[c->first[slg_score_of(j->set->coordinates[at].at, c->q) + 1]++] = x;
    }
    c->entries = (double)entries;
}

static double weigh_rows(const void *context, slg_range strips)
{
    const job *j = context;
    const slg_columns *c = j->columns;
    const slg_rows *rows = &j->objective->sweep.rows;
    const double share = 1 / (double)c->m;
    for (size_t first = strips.begin * SLG_PAD; first < strips.end * SLG_PAD; first += SLG_PAD) {
        const size_t lanes = slg_min(SLG_PAD, c->m - first);
        for (size_t k = 0, at = first; k < c->q; k++, at += c->m) {
            double d[SLG_PAD];
            memcpy(d, rows->curvature + slg_strip_at(first, k, c->q), sizeof d);
            for (size_t i = 0; c->q > 1 && i < lanes; i++) {
                const double rest = 1 - d[i] + ROUNDING;
                c->tie[at + i] = sqrt(d[i] / rest);
                d[i] *= rest;
            }
            for (size_t i = 0; rows->weights && i < lanes; i++) d[i] *= rows->weights[first + i];
            for (size_t i = 0; i < lanes; i++) c->root[at + i] = sqrtf((float)(share * d[i]));
        }
    }
    return 0;
}

static void add_up_class(void *context, size_t k, int worker)
{
    (void)worker;
    const slg_columns *c = ((const job *)context)->columns;
    const float *root = c->root + k * c->m;
    double total = 0;
#pragma omp simd reduction(+ : total) simdlen(8)
    for (size_t i = 0; i < c->m; i++) total += (double)root[i] * root[i];
    c->total[k] = total + SLG_LEAST_CURVATURE;
    memset(c->u + k * c->m, 0, c->m * sizeof *c->u);
}

static void measure_columns(void *context, size_t part, int worker)
{
    (void)worker;
    const job *j = context;
    const slg_columns *c = j->columns;
    const slg_range range = slg_part(c->count, 1, part, j->parts);
    const slg_sparse X = j->objective->design->by_column;
    for (slg_column *x = c->list + range.begin; x < c->list + range.end; x++) {
        const slg_coordinate *coordinate = &j->set->coordinates[x->coordinate];
        const size_t k = slg_score_of(coordinate->at, c->q);
        const float *root = c->root + k * c->m;
        double sum = 0, squares = 0;
        if (x->entries) {
            const size_t begin = X.begin[slg_term_of(coordinate->at, c->q)];
            const double shrink = 1 / x->unit;
            for (size_t e = 0; e < x->count; e++) {
                const uint32_t row = X.index[begin + e];
                const double s = root[row];
                const float a = (float)(s * shrink * X.value[begin + e]);
                x->entries[e] = (slg_entry){row, a};
                sum += s * a, squares += (double)a * a;
            }
        } else {
#pragma omp simd reduction(+ : sum, squares) simdlen(8)
            for (size_t i = 0; i < x->count; i++) {
                const double a = root[i] * x->dense[i];
                sum += root[i] * a, squares += a * a;
            }
        }
        sum *= x->unit, squares *= x->unit * x->unit;
        x->mean = j->objective->intercept ? sum / c->total[k] : 0;
        x->curvature =
            fmax(squares - x->mean * sum, 1e-12 * squares) + coordinate->l2 + SLG_LEAST_CURVATURE;
    }
}

slg_status slg_columns_build(slg_columns *columns, const slg_objective *objective,
                             const slg_working_set *set, slg_error *err)
{
    job j = {.columns = columns, .objective = objective, .set = set};
    columns->m = objective->design->rows;
    columns->q = objective->q;
    columns->count = set->count - (objective->intercept ? objective->q : 0);
    SLG_TRY(make_room(columns, columns->count, err));
    SLG_TRY(find_values(&j, err));
    list_by_class(&j);
    if (columns->q > 1) memset(columns->tied, 0, columns->m * sizeof *columns->tied);
    const int threads = slg_threads_for(objective->threads, 20 * columns->entries);
    slg_sum_chunks(threads, slg_ceil_div(columns->m, SLG_PAD), SLG_PAD * columns->q, weigh_rows,
                   &j);
    slg_parallel(threads, columns->q, add_up_class, &j);
    j.parts = threads > 1 ? 16 * (size_t)threads : 1; /* a few columns hold most of the entries */
    slg_parallel(threads, j.parts, measure_columns, &j);
    return SLG_OK;
}
