#include "objective/gram.h"

#include "core/numbers.h"
#include "core/random.h"
#include "kernels/product.h"
#include "kernels/vector.h"

#include <string.h>

enum {
    BATCH = 256,       /* rows weighed, or multiplied, at a time */
    FLOAT_ROWS = 4096, /* rows after which float32 sums move into double */
    ROWS_AHEAD = 3,    /* sampled sparse rows lie too far apart for the hardware to fetch ahead */
    JOINT_ROWS = 64,
    JOINT_ORDER = 48
};

size_t slg_gram_order(const slg_objective *objective, const slg_gram *gram)
{
    return (gram->features ? gram->feature_count : objective->design->cols) + objective->intercept;
}

/* ---- Three ways, and their costs ---- */

static double flop_cost(const slg_gram *gram) { return gram->precision == SLG_F32 ? 0.6 : 1.2; }

/* One matrix at a time, each a rank-k update by its own rows. */
static double separate_cost(const slg_objective *objective, const slg_gram *gram, double rows)
{
    const slg_design *design = objective->design;
    const double order = (double)slg_gram_order(objective, gram);
    const double all = design->all_entries / design->all_rows;
    const double entries = 1 + all * order / (double)objective->terms;
    const double searched = gram->features ? all : 0;
    const double row = design->sparse ? 100 * (searched + entries * (entries / 2 + 1))
                                      : order * ((order + 24) * flop_cost(gram) + 30) + 200;
    return (double)gram->count *
           (rows * row + 150 * objective->sweep.all_visited + 100 * order * order);
}

/* Many small matrices as one GEMM: their weights times the products of all pairs of columns. */
static double joint_cost(const slg_objective *objective, const slg_gram *gram)
{
    const double order = (double)slg_gram_order(objective, gram), count = (double)gram->count;
    if (objective->design->sparse || order > JOINT_ORDER) return INFINITY;
    return objective->sweep.all_visited *
           ((order * order + order + 16) * (count + 12) * flop_cost(gram) + 30 * count +
            30 * order);
}

static double exact_cost(const slg_objective *objective, const slg_gram *gram)
{
    return fmin(joint_cost(objective, gram),
                separate_cost(objective, gram, objective->sweep.all_visited));
}

bool slg_gram_samples(const slg_objective *objective, const slg_gram *gram)
{
    return gram->sample > 0 &&
           1.5 * separate_cost(objective, gram, gram->sample) < exact_cost(objective, gram);
}

double slg_gram_cost(const slg_objective *objective, const slg_gram *gram)
{
    return slg_gram_samples(objective, gram) ? separate_cost(objective, gram, gram->sample)
                                             : exact_cost(objective, gram);
}

/* ---- The work ---- */

typedef struct job {
    const slg_objective *objective;
    const slg_gram *gram;
    size_t order, parts;
    bool sampled;
    double *totals; /* the sum of d, times any row sizes, for each task, and then for each matrix */
    double *out;    /* part 0 sums here */
    double *others; /* and the other parts here */

    size_t stride, sum_room, tile_room, panel_room, room; /* a worker's scratch, in doubles */
    double *scratch;
    double *centre, *scale; /* dense: of the chosen features */
    int32_t *place;         /* sparse: of each feature among the chosen, or -1 */
    const slg_gather_table *gather;
    const slg_vector_table *vector;
} job;

static double *sums_of(const job *j, size_t matrix, size_t part)
{
    const size_t size = j->order * j->order;
    return (part == 0 ? j->out : j->others + (part - 1) * j->gram->count * size) + matrix * size;
}

static slg_range rows_of(const job *j, size_t part)
{
    return slg_part(j->objective->sweep.visited, SLG_PAD, part, j->parts);
}

static slg_gather request_for(const job *j, size_t first, size_t rows)
{
    slg_gather request = slg_design_gather(j->objective->design, first, rows);
    request.ones = j->objective->intercept;
    if (j->gram->features) {
        request.cols = j->gram->feature_count;
        request.col_list = j->gram->features;
        request.centre = j->centre;
        request.scale = j->scale;
    }
    return request;
}

static void total_weights(void *context, size_t task, int worker)
{
    (void)worker;
    const job *j = context;
    const float *sizes = j->objective->design->row_sizes;
    double d[BATCH], total = 0;
    for (slg_range todo = rows_of(j, task % j->parts); todo.begin < todo.end;) {
        const slg_range rows = slg_sweep_next(&j->objective->sweep, &todo, BATCH);
        j->gram->weigh(j->gram->context, task / j->parts, rows, d);
#pragma omp simd reduction(+ : total)
        for (size_t i = 0; i < rows.end - rows.begin; i++)
            total += d[i] * (sizes ? sizes[rows.begin + i] : 1);
    }
    j->totals[task] = total;
}

/* Rows waiting to be multiplied. */
typedef struct batch {
    size_t count, undrained;
    int64_t rows[2 * BATCH];
    double weights[2 * BATCH];
} batch;

/* Takes each row with probability pi and weight d / pi, which leaves the sum unbiased. */
static void draw(const job *j, size_t matrix, slg_range rows, batch *b)
{
    const slg_gram *gram = j->gram;
    double d[BATCH];
    gram->weigh(gram->context, matrix, rows, d);
    size_t count = b->count;
    if (!j->sampled) {
        for (size_t i = 0; i < rows.end - rows.begin; i++) {
            b->rows[count] = (int64_t)(rows.begin + i);
            b->weights[count] = d[i];
            count += d[i] > 0 ? 1 : 0;
        }
        b->count = count;
        return;
    }
    const double share = gram->sample / j->objective->sweep.all_visited;
    const double typical = j->totals[matrix] / gram->sample;
    const float *sizes = j->objective->design->row_sizes;
    const size_t first = j->objective->design->first_row + rows.begin;
    for (size_t i = 0; i < rows.end - rows.begin; i++) {
        const double least = gram->uniform ? d[i] / share /* d / pi, where pi < 1 */
                             : sizes       ? typical / sizes[rows.begin + i]
                                           : typical;
        b->rows[count] = (int64_t)(rows.begin + i);
        b->weights[count] = d[i] > least ? d[i] : least;
        count += d[i] > least * slg_uniform(gram->seed, first + i) ? 1 : 0;
    }
    b->count = count;
}

static void add_sparse_rows(const job *j, const batch *b, double *scratch, double *G)
{
    const slg_sparse X = j->objective->design->by_row;
    double *x = scratch;
    uint32_t *at = (uint32_t *)(x + j->order);
    for (size_t r = 0; r < b->count; r++) {
        const size_t ahead = X.begin[b->rows[slg_min(r + ROWS_AHEAD, b->count - 1)]];
        __builtin_prefetch(X.index + ahead);
        __builtin_prefetch(X.value + ahead);
        __builtin_prefetch(X.value + ahead + 8);
        size_t count = 0;
        for (size_t e = X.begin[b->rows[r]]; e < X.end[b->rows[r]]; e++) {
            const int64_t place = j->place ? j->place[X.index[e]] : (int64_t)X.index[e];
            if (place < 0) continue;
            size_t to = count++; /* in order, so that the products fall in the upper triangle */
            for (; to > 0 && at[to - 1] > place; to--) at[to] = at[to - 1], x[to] = x[to - 1];
            at[to] = (uint32_t)place, x[to] = X.value[e];
        }
        if (j->objective->intercept) at[count] = (uint32_t)j->order - 1, x[count++] = 1;
        for (size_t a = 0; a < count; a++) {
            double *line = G + at[a] * j->order;
            const double weighted = b->weights[r] * x[a];
            for (size_t c = a; c < count; c++) line[at[c]] += weighted * x[c];
        }
    }
}

static void add_dense_rows(const job *j, batch *b, double *scratch)
{
    const slg_data *data = j->objective->design->data;
    const bool adjacent = (size_t)(b->rows[b->count - 1] - b->rows[0]) + 1 == b->count;
    slg_gather request = request_for(j, b->rows[0], b->count);
    for (size_t r = 0; r < b->count; r++) b->weights[r] = sqrt(b->weights[r]);
    for (size_t r = 0; !adjacent && r < b->count; r++) b->rows[r] = slg_data_row(data, b->rows[r]);
    if (!adjacent) request.row_list = b->rows;
    request.row_scale = b->weights;
    const slg_tile X = j->gather->gather(&request, scratch + j->sum_room);
    slg_fastest_gram(j->gram->precision, j->order)
        ->gram(&X, (slg_panel){scratch, j->order, j->stride});
}

static void separate_task(void *context, size_t task, int worker)
{
    const job *j = context;
    const size_t matrix = task / j->parts, size = slg_real_size(j->gram->precision);
    const bool sparse = j->objective->design->sparse;
    double *scratch = j->scratch + worker * j->room, *G = sums_of(j, matrix, task % j->parts);
    memset(G, 0, j->order * j->order * sizeof *G);
    if (!sparse) memset(scratch, 0, j->sum_room * sizeof *scratch);
    batch b;
    b.count = b.undrained = 0;
    for (slg_range todo = rows_of(j, task % j->parts); todo.begin < todo.end;) {
        draw(j, matrix, slg_sweep_next(&j->objective->sweep, &todo, b.count ? BATCH / 4 : BATCH),
             &b);
        const bool last = todo.begin == todo.end;
        if (b.count < BATCH && !last) continue;
        if (sparse) add_sparse_rows(j, &b, scratch, G);
        else if (b.count > 0) add_dense_rows(j, &b, scratch);
        b.undrained += b.count;
        b.count = 0;
        if (sparse || (b.undrained < FLOAT_ROWS && !last)) continue;
        for (size_t a = 0; a < j->order; a++)
            j->vector->drain(j->order - a, (char *)scratch + (a * j->stride + a) * size,
                             G + a * j->order + a);
        b.undrained = 0;
    }
}

static void drain_joint(const job *j, size_t part, char *sums)
{
    const size_t size = slg_real_size(j->gram->precision);
    for (size_t matrix = 0; matrix < j->gram->count; matrix++)
        for (size_t a = 0, at = matrix * j->stride; a < j->order; at += j->order - a, a++)
            j->vector->drain(j->order - a, sums + at * size,
                             sums_of(j, matrix, part) + a * j->order + a);
}

static void joint_task(void *context, size_t part, int worker)
{
    const job *j = context;
    const slg_gram *gram = j->gram;
    const size_t size = slg_real_size(gram->precision);
    double *sums = j->scratch + worker * j->room, *tile = sums + j->sum_room;
    const slg_panel D = {tile + j->tile_room, gram->count, JOINT_ROWS + SLG_PAD};
    double *pairs = tile + j->tile_room + j->panel_room, d[JOINT_ROWS];
    memset(sums_of(j, 0, part), 0, gram->count * j->order * j->order * sizeof(double));
    memset(sums, 0, j->sum_room * sizeof *sums);
    size_t undrained = 0;
    for (slg_range todo = rows_of(j, part); todo.begin < todo.end;) {
        const slg_range rows = slg_sweep_next(&j->objective->sweep, &todo, JOINT_ROWS);
        const slg_gather request = request_for(j, rows.begin, rows.end - rows.begin);
        const slg_tile X = j->gather->gather(&request, tile),
                       Z = j->gather->column_products(&X, pairs);
        for (size_t matrix = 0; matrix < gram->count; matrix++) {
            gram->weigh(gram->context, matrix, rows, d);
            j->vector->blend(X.rows, 1, d, 0, d, (char *)D.values + matrix * D.stride * size);
        }
        slg_product_kernels(slg_best_isa(), gram->precision)
            ->gradient(&Z, D, (slg_panel){sums, gram->count, j->stride});
        undrained += X.rows;
        if (undrained < FLOAT_ROWS && todo.begin < todo.end) continue;
        drain_joint(j, part, (char *)sums);
        undrained = 0;
    }
}

static double add_parts(const void *context, slg_range range)
{
    const job *j = context;
    const double mean = 1 / j->objective->sweep.all_visited;
    for (size_t part = 1; part < j->parts; part++) {
        const double *other = sums_of(j, 0, part);
        for (size_t i = range.begin; i < range.end; i++) j->out[i] += other[i];
    }
    for (size_t i = range.begin; i < range.end; i++) j->out[i] *= mean;
    return 0;
}

/* ---- Setting up ---- */

static void choose_features(job *j, slg_arena *arena)
{
    const slg_design *design = j->objective->design;
    const slg_gram *gram = j->gram;
    if (design->sparse) {
        j->place = SLG_TAKE(arena, int32_t, design->cols);
        if (!j->place) return;
        memset(j->place, -1, design->cols * sizeof *j->place);
        for (size_t a = 0; a < gram->feature_count; a++) j->place[gram->features[a]] = (int32_t)a;
        return;
    }
    j->centre = SLG_TAKE(arena, double, gram->feature_count);
    j->scale = SLG_TAKE(arena, double, gram->feature_count);
    for (size_t a = 0; j->scale && a < gram->feature_count; a++) {
        j->centre[a] = design->centre[gram->features[a]];
        j->scale[a] = design->scale[gram->features[a]];
    }
}

static void plan_scratch(job *j, bool joint)
{
    const size_t width = joint ? j->order * (j->order + 1) / 2 : j->order;
    const size_t per_double = sizeof(double) / slg_real_size(j->gram->precision);
    j->stride = slg_round_up(width, SLG_PAD) | SLG_PAD;
    j->sum_room = (joint ? j->gram->count : j->order) * j->stride / per_double;
    const size_t rows = slg_min(joint ? JOINT_ROWS : BATCH + BATCH / 4, j->objective->design->rows);
    j->tile_room = slg_round_up(slg_tile_room(rows, j->order) / per_double, SLG_PAD);
    j->panel_room = j->gram->count * (JOINT_ROWS + SLG_PAD);
    j->room = j->sum_room + j->tile_room + (joint ? j->panel_room + slg_tile_room(rows, width) : 0);
    if (j->objective->design->sparse) j->room = 2 * j->order;
    j->room = slg_round_up(j->room, SLG_PAD);
}

/* Enough parts of the rows to give every thread an equal share of the tasks, while their sums stay
 * small beside the data. */
static size_t part_count(const job *j, size_t threads, bool joint)
{
    const size_t count = joint ? 1 : j->gram->count;
    size_t parts = 1;
    while (count * parts < 4 * threads && count * parts % threads != 0) parts++;
    const double sums = (double)(j->gram->count * j->order * j->order);
    const double rows = j->sampled ? j->gram->sample : (double)j->objective->sweep.visited;
    const double affordable = (j->objective->design->all_entries / 8 + 4e6) / (sums + 1);
    return slg_min(parts, 1 + (rows >= BATCH) + (size_t)fmin(affordable, rows / (2 * BATCH)));
}

static slg_status draw_rates(job *j, int threads, slg_error *err)
{
    const size_t tasks = j->gram->count * j->parts;
    slg_parallel(threads, tasks, total_weights, j);
    double *totals = j->totals + tasks;
    for (size_t task = 0; task < tasks; task++) totals[task / j->parts] += j->totals[task];
    j->totals = totals;
    return slg_ranks_sum(slg_objective_ranks(j->objective), totals, j->gram->count, err);
}

/* Only the upper triangles travel, packed in place. */
static slg_status sum_over_ranks(const job *j, slg_error *err)
{
    const slg_ranks *ranks = slg_objective_ranks(j->objective);
    if (!slg_distributed(ranks)) return SLG_OK;
    const size_t n = j->order, lines = j->gram->count * n;
    size_t packed = 0;
    for (size_t line = 0; line < lines; packed += n - line % n, line++)
        memmove(j->out + packed, j->out + line * n + line % n, (n - line % n) * sizeof *j->out);
    SLG_TRY(slg_ranks_sum(ranks, j->out, packed, err));
    for (size_t line = lines; line-- > 0;) {
        packed -= n - line % n;
        memmove(j->out + line * n + line % n, j->out + packed, (n - line % n) * sizeof *j->out);
        memset(j->out + line * n, 0, line % n * sizeof *j->out);
    }
    return SLG_OK;
}

static slg_status compute(job *j, slg_arena *arena, slg_error *err)
{
    const slg_objective *objective = j->objective;
    const slg_gram *gram = j->gram;
    const bool joint = !j->sampled && joint_cost(objective, gram) <= exact_cost(objective, gram);
    const size_t size = gram->count * j->order * j->order;
    int threads = slg_threads_for(objective->threads, slg_gram_cost(objective, gram) / 4);
    j->parts = part_count(j, threads, joint);
    const size_t tasks = (joint ? 1 : gram->count) * j->parts;
    threads = (int)slg_min(threads, tasks);

    plan_scratch(j, joint);
    j->scratch = slg_take_blank(arena, threads * j->room, sizeof(double));
    j->others = slg_take_blank(arena, (j->parts - 1) * size, sizeof(double));
    j->totals = SLG_TAKE(arena, double, tasks + gram->count);
    if (gram->features) choose_features(j, arena);
    SLG_TRY(slg_ranks_check(slg_objective_ranks(objective), arena, err));

    if (j->sampled) SLG_TRY(draw_rates(j, threads, err));
    slg_parallel(threads, tasks, joint ? joint_task : separate_task, j);
    slg_sum_chunks(objective->threads, size, j->parts, add_parts, j);
    return sum_over_ranks(j, err);
}

slg_status slg_gram_compute(slg_objective *objective, const slg_gram *gram, double *out,
                            slg_error *err)
{
    job j = {.objective = objective,
             .gram = gram,
             .order = slg_gram_order(objective, gram),
             .sampled = slg_gram_samples(objective, gram),
             .out = out,
             .gather = slg_gather_kernels(slg_best_isa(), gram->precision),
             .vector = slg_vector_kernels(slg_best_isa(), gram->precision)};
    slg_arena arena = {0};
    const slg_status status = compute(&j, &arena, err);
    slg_arena_free(&arena);
    return status;
}
