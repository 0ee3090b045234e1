/* Each tile of rows goes from the model's lines of scores to a score for each class, and from there
 * to logits, whose softmax gives the probabilities of every kind of model. */
#include "model/predict.h"

#include "core/numbers.h"
#include "core/parallel.h"
#include "data/scores.h"
#include "kernels/link.h"
#include "kernels/loss.h"
#include "model/options.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum {
    TILE_VALUES = 32 << 10, /* of a row-major X, so that a tile is in cache for every line */
    TILE_SCORES = 8 << 10,
    MOST_TILE_ROWS = 256,
    STACK_ROOM = 6 << 10, /* doubles; a few rows need no allocation */
    COST_OF_A_SCORE = 60, /* in flops */
    PARTS_PER_THREAD = 4
};

typedef struct prediction {
    const slg_model *model;
    const slg_data *data;
    const slg_outputs *out;
    const slg_link_table *link;
    slg_scorer scorer;
    size_t K, tile_rows, stride, parts;
    double *scratch; /* `room` doubles for each worker */
    size_t room;
    size_t bad_row[SLG_MAX_THREADS]; /* each worker's first row with a score that is not finite */
} prediction;

/* One worker's tile. */
typedef struct tile {
    size_t first, rows;
    slg_panel z;
    double *by_class, *spare; /* rows x K, row-major */
    double *coupling;
} tile;

static inline double *line(const tile *t, size_t k)
{
    return (double *)t->z.values + k * t->z.stride;
}

/* ---- The model's lines ---- */

static void add_offsets(const prediction *p, const tile *t)
{
    const slg_array offsets = p->data->fields[SLG_OFFSETS];
    for (size_t i = 0; i < t->rows; i++) {
        const int64_t row = slg_data_row(p->data, t->first + i);
        size_t k = 0;
        for (int64_t a = 0; a < offsets.cols; a++) {
            const double offset = slg_at(offsets, row, a);
            if (p->model->kind != SLG_KIND_OVO) line(t, k++)[i] += offset;
            else
                for (int64_t b = a + 1; b < offsets.cols; b++)
                    line(t, k++)[i] += slg_at(offsets, row, b) - offset;
        }
    }
}

/* The first row of the tile with a score that is not finite, or its number of rows. */
static size_t score_lines(const prediction *p, const tile *t)
{
    slg_loss_kernels(slg_best_isa(), SLG_F64)->fill(t->rows, p->model->intercept, t->z);
    slg_scorer_add(&p->scorer, t->first, t->rows, t->z);
    if (p->data->fields[SLG_OFFSETS].ptr) add_offsets(p, t);
    size_t good = t->rows;
    for (size_t k = 0; k < t->z.lines; k++)
        while (!p->link->within(good, line(t, k), -DBL_MAX, DBL_MAX)) good--;
    return good;
}

/* ---- A score for each class ---- */

/* The last lines go to the last classes: a binary model's first class scores 0. */
static void transpose_lines(const tile *t, size_t lines, size_t K)
{
    for (size_t k = 0; k < K; k++) {
        const bool has_line = k + lines >= K;
        const double *z = line(t, has_line ? k + lines - K : 0);
        for (size_t i = 0; i < t->rows; i++) t->by_class[i * K + k] = has_line ? z[i] : 0;
    }
}

/* Votes, plus a confidence in (-1/3, 1/3) that only breaks ties. */
static void count_votes(const tile *t, size_t K)
{
    double *restrict votes = t->spare, *restrict confidence = t->spare + t->rows;
    for (size_t a = 0; a < K; a++) {
        for (size_t i = 0; i < 2 * t->rows; i++) t->spare[i] = 0;
        for (size_t b = 0; b < K; b++) {
            if (b == a) continue;
            const size_t low = slg_min(a, b), high = slg_max(a, b);
            const double *d = line(t, low * (2 * K - low - 1) / 2 + (high - low - 1));
            const double sign = a == high ? 1 : -1;
            for (size_t i = 0; i < t->rows; i++) {
                votes[i] += (a == low) + (d[i] > 0 ? sign : 0);
                confidence[i] += sign * d[i];
            }
        }
        for (size_t i = 0; i < t->rows; i++)
            t->by_class[i * K + a] = votes[i] + confidence[i] / (3 * (fabs(confidence[i]) + 1));
    }
}

static void write_scores(const prediction *p, const tile *t, double *out)
{
    const double *s = t->by_class;
    if (p->K == 2)
        for (size_t i = 0; i < t->rows; i++) out[t->first + i] = s[2 * i + 1] - s[2 * i];
    else
        for (size_t i = 0; i < t->rows * p->K; i++) out[t->first * p->K + i] = s[i];
}

static inline size_t first_largest(size_t K, const double *s)
{
    size_t best = 0;
    double top = s[0];
    for (size_t k = 1; k < K; k++) {
        best = s[k] > top ? k : best;
        top = s[k] > top ? s[k] : top;
    }
    return best;
}

static void write_predictions(const prediction *p, const tile *t)
{
    const slg_model *model = p->model;
    const bool binary = model->kind == SLG_KIND_BINARY;
    const double *labels = model->classes.type == SLG_F64 ? model->classes.ptr : NULL;
    double *out = p->out->values[SLG_PREDICTIONS];
    /* The threshold meets the very probability that the user would see. */
    if (binary) p->link->apply(SLG_SOFTMAX, t->rows, 2, t->by_class, t->spare);
    for (size_t i = 0; i < t->rows; i++) {
        const size_t k = binary ? t->spare[2 * i + 1] >= model->threshold
                                : first_largest(p->K, t->by_class + i * p->K);
        if (out) out[t->first + i] = labels ? labels[k] : (double)k;
        if (p->out->classes) p->out->classes[t->first + i] = (int32_t)k;
    }
}

/* ---- Probabilities ---- */

static void write_probabilities(const prediction *p, const tile *t)
{
    const size_t K = p->K;
    if (p->model->kind == SLG_KIND_OVR) { /* the sigmoids over their sum */
        p->link->apply(SLG_LOG_SIGMOID, t->rows, K, t->by_class, t->by_class);
    } else if (p->model->kind == SLG_KIND_OVO) {
        p->link->couple(t->rows, K, t->z, t->coupling);
        transpose_lines(t, K, K);
    }
    double *plain = p->out->values[SLG_PROBABILITIES];
    double *logarithms = p->out->values[SLG_LOG_PROBABILITIES];
    if (plain) p->link->apply(SLG_SOFTMAX, t->rows, K, t->by_class, plain + t->first * K);
    if (logarithms)
        p->link->apply(SLG_LOG_SOFTMAX, t->rows, K, t->by_class, logarithms + t->first * K);
}

/* ---- Tiles and threads ---- */

static bool wants_probabilities(const slg_outputs *out)
{
    return out->values[SLG_PROBABILITIES] || out->values[SLG_LOG_PROBABILITIES];
}

static void write_outputs(const prediction *p, const tile *t)
{
    double *scores = p->out->values[SLG_SCORES];
    const bool predictions = p->out->values[SLG_PREDICTIONS] || p->out->classes;
    if (p->model->kind != SLG_KIND_OVO) transpose_lines(t, t->z.lines, p->K);
    else if (scores || predictions) count_votes(t, p->K);
    if (scores) write_scores(p, t, scores);
    if (predictions) write_predictions(p, t);
    if (wants_probabilities(p->out)) write_probabilities(p, t);
}

static size_t panel_room(const prediction *p) { return slg_max(p->model->lines, p->K) * p->stride; }
static size_t class_room(const prediction *p) { return slg_round_up(p->tile_rows * p->K, SLG_PAD); }

static void predict_part(void *context, size_t part, int worker)
{
    prediction *p = context;
    double *scratch = p->scratch + worker * p->room;
    tile t = {.z = {scratch, p->model->lines, p->stride}, .by_class = scratch + panel_room(p)};
    t.spare = t.by_class + class_room(p);
    t.coupling = t.spare + class_room(p);

    const slg_range rows = slg_part(p->data->rows, p->tile_rows, part, p->parts);
    for (t.first = rows.begin; t.first < rows.end; t.first += t.rows) {
        t.rows = slg_min(p->tile_rows, rows.end - t.first);
        const size_t good = score_lines(p, &t);
        if (good < t.rows) {
            p->bad_row[worker] = slg_min(p->bad_row[worker], t.first + good);
            return;
        }
        write_outputs(p, &t);
    }
}

static void choose_tiles(prediction *p)
{
    const slg_data *data = p->data;
    size_t rows = slg_min(MOST_TILE_ROWS, TILE_SCORES / p->model->lines);
    if (!data->sparse && !slg_lies_by_column(data->X))
        rows = slg_min(rows, TILE_VALUES / (data->cols + 1));
    p->tile_rows = slg_min(slg_round_up(slg_max(rows, 1), SLG_PAD), data->rows);
    p->stride = slg_round_up(p->tile_rows, SLG_PAD);
    if (p->stride > SLG_PAD) p->stride += SLG_PAD / 2; /* lines must not share a few cache sets */
    p->room = panel_room(p) + 2 * class_room(p);
    if (p->model->kind == SLG_KIND_OVO && wants_probabilities(p->out))
        p->room += slg_coupling_room(p->K);
}

static slg_status explain_bad_row(const slg_data *data, size_t i, slg_error *err)
{
    int64_t row = slg_data_row(data, i);
    slg_data alone = *data;
    alone.subset = &row;
    alone.rows = 1;
    if (!data->sparse) SLG_TRY(slg_data_find_bad_value(&alone, DBL_MAX, err));
    const slg_array offsets = data->fields[SLG_OFFSETS];
    for (int64_t k = 0; offsets.ptr && k < offsets.cols; k++)
        if (!isfinite(slg_at(offsets, row, k)))
            return slg_fail(err, SLG_EINVAL,
                            "the offset at row %" PRId64 ", column %" PRId64 " is not finite", row,
                            k);
    return slg_fail(err, SLG_EINVAL, "row %" PRId64 " of X is so large that its score overflows",
                    row);
}

static slg_status predict_rows(prediction *p, int threads, slg_arena *arena, slg_error *err)
{
    _Alignas(64) double stack[STACK_ROOM];
    const slg_model *model = p->model;
    const size_t rows = p->data->rows;
    SLG_TRY(slg_scorer_init(&p->scorer, p->data, model->coef, model->lines, threads, arena, err));
    choose_tiles(p);
    threads = slg_threads_for((int)slg_min(threads, slg_ceil_div(rows, p->tile_rows)),
                              p->scorer.flops + COST_OF_A_SCORE * (double)(rows * model->lines));
    p->parts = threads > 1 ? (size_t)threads * PARTS_PER_THREAD : 1;
    double *heap =
        threads * p->room > STACK_ROOM ? SLG_TAKE(arena, double, threads * p->room) : NULL;
    SLG_TRY(slg_arena_check(arena, err));

    for (int worker = 0; worker < threads; worker++) p->bad_row[worker] = rows;
    p->scratch = heap ? heap : stack;
    slg_parallel(threads, p->parts, predict_part, p);
    p->scratch = NULL;
    size_t bad_row = rows;
    for (int worker = 0; worker < threads; worker++) bad_row = slg_min(bad_row, p->bad_row[worker]);
    return bad_row < rows ? explain_bad_row(p->data, bad_row, err) : SLG_OK;
}

static slg_status check_shapes(const slg_model *model, const slg_data *data, slg_error *err)
{
    if (data->cols != model->features)
        return slg_fail(err, SLG_EINVAL, "X has %zu columns, but the model has %zu features",
                        data->cols, model->features);
    const slg_array offsets = data->fields[SLG_OFFSETS];
    const int64_t wanted = model->kind == SLG_KIND_BINARY ? 1 : model->classes.rows;
    if (offsets.ptr && offsets.cols != wanted)
        return slg_fail(err, SLG_EINVAL,
                        "the offsets have %" PRId64 " columns, but the model needs %" PRId64,
                        offsets.cols, wanted);
    return SLG_OK;
}

slg_status slg_predict_outputs(const slg_model *model, const slg_data *data, int threads,
                               const slg_outputs *outputs, slg_error *err)
{
    SLG_TRY(check_shapes(model, data, err));
    if (data->rows == 0) return SLG_OK;
    prediction p = {.model = model,
                    .data = data,
                    .out = outputs,
                    .link = slg_link_kernels(slg_best_isa()),
                    .K = model->classes.rows};
    slg_arena arena = {0};
    fenv_t host_environment; /* not slg_enter: with no BLAS, callers need not share a lock */
    slg_hold_environment(&host_environment);
    const slg_status status = predict_rows(&p, slg_thread_budget(threads), &arena, err);
    slg_restore_environment(&host_environment);
    slg_arena_free(&arena);
    return status;
}

slg_status slg_predict_data(const slg_model *model, const slg_data *data,
                            const slg_options *options, slg_output output, double *out,
                            slg_error *err)
{
    if (!model || !data || (!out && data->rows > 0))
        return slg_fail(err, SLG_EINVAL, "model, data and out must not be NULL");
    if ((unsigned)output >= SLG_OUTPUTS)
        return slg_fail(err, SLG_EINVAL, "there is no output number %d", (int)output);
    slg_outputs outputs = {0};
    outputs.values[output] = out;
    return slg_predict_outputs(model, data, options ? (int)options->threads : 0, &outputs, err);
}

slg_status slg_predict(const slg_model *model, slg_array X, slg_output output, double *out,
                       slg_error *err)
{
    slg_data data;
    SLG_TRY(slg_data_init_dense(&data, X, err));
    return slg_predict_data(model, &data, NULL, output, out, err);
}
