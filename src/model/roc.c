#include "model/roc.h"

#include "core/numbers.h"
#include "core/parallel.h"
#include "core/report.h"
#include "model/call.h"
#include "model/labels.h"
#include "model/response.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 6, RADIX = 1 << DIGIT_BITS, COST_OF_A_RANK = 200 /* flops */ };

typedef struct ranked {
    uint64_t key;  /* rises as the score falls */
    double weight; /* negative for a row of another class */
} ranked;

/* Turns the bits of a score into its key, and back. */
static inline uint64_t flip(uint64_t bits) { return bits >> 63 ? bits : bits ^ INT64_MAX; }

static inline uint64_t key_of(double score)
{
    uint64_t bits = 0;
    score += 0.0; /* -0 ties with 0 */
    memcpy(&bits, &score, sizeof bits);
    return flip(bits);
}

static inline double score_of(uint64_t key)
{
    double score = 0;
    key = flip(key);
    memcpy(&score, &key, sizeof score);
    return score;
}

/* A radix sort, since with qsort the ranking would take longer than the fit. */
static void sort(size_t count, ranked *from, ranked *to)
{
    _Static_assert(DIGITS % 2 == 0 && DIGITS * DIGIT_BITS >= 64, "the result must end in `from`");
    for (int shift = 0; shift < DIGITS * DIGIT_BITS; shift += DIGIT_BITS) {
        size_t places[RADIX + 1] = {0};
        for (size_t i = 0; i < count; i++) places[(from[i].key >> shift) % RADIX + 1]++;
        for (size_t digit = 1; digit < RADIX; digit++) places[digit] += places[digit - 1];
        for (size_t i = 0; i < count; i++) to[places[(from[i].key >> shift) % RADIX]++] = from[i];
        ranked *sorted = to;
        to = from;
        from = sorted;
    }
}

/* A row with a probability target is ranked once on each side, and sorting needs as much again. */
static size_t room_to_rank(const slg_ranking *ranking)
{
    return (size_t)ranking->scores.rows * (ranking->masses ? 4 : 2);
}

/* Ranks the rows that have weight by one column of scores, and counts them. */
static size_t rank(const slg_ranking *ranking, int64_t column, int32_t positive, ranked *rows)
{
    size_t count = 0;
    for (int64_t i = 0; i < ranking->scores.rows; i++) {
        const double s = ranking->weights ? ranking->weights[i] : 1;
        const uint64_t key = key_of(slg_at(ranking->scores, i, column));
        if (ranking->masses) {
            const double own = ranking->masses[i * ranking->scores.cols + positive];
            if (own > 0) rows[count++] = (ranked){key, own};
            if (own < s) rows[count++] = (ranked){key, own - s};
        } else {
            rows[count] = (ranked){key, ranking->labels[i] == positive ? s : -s};
            count += s > 0;
        }
    }
    sort(count, rows, rows + count);
    return count;
}

/* The weight at or above each threshold. */
typedef struct curve {
    double *negatives, *positives, *thresholds;
} curve;

/* Lowers the threshold past each distinct score, and returns the area by the trapezium rule. */
static double sweep(size_t count, const ranked *rows, const curve *points)
{
    double negatives = 0, positives = 0, area = 0;
    for (size_t i = 0, point = 1; i < count; point++) {
        const uint64_t key = rows[i].key;
        double across = 0, up = 0;
        for (; i < count && rows[i].key == key; i++) {
            const double size = fabs(rows[i].weight);
            across += (size - rows[i].weight) / 2;
            up += (size + rows[i].weight) / 2;
        }
        area += across * (positives + up / 2);
        negatives += across;
        positives += up;
        if (!points) continue;
        points->negatives[point] = negatives;
        points->positives[point] = positives;
        points->thresholds[point] = score_of(key);
    }
    return negatives > 0 && positives > 0 ? area / negatives / positives : NAN;
}

/* ---- The mean area ---- */

typedef struct areas {
    const slg_ranking *ranking;
    size_t first_class;
    ranked *rows; /* for each worker */
    double *values;
} areas;

static void find_area(void *context, size_t task, int worker)
{
    const areas *a = context;
    const int32_t k = (int32_t)(a->first_class + task);
    ranked *rows = a->rows + room_to_rank(a->ranking) * worker;
    a->values[task] = sweep(rank(a->ranking, k, k, rows), rows, NULL);
}

slg_status slg_mean_auc(const slg_ranking *ranking, int threads, double *auc, slg_error *err)
{
    const size_t rows = ranking->scores.rows, K = ranking->scores.cols, count = K == 2 ? 1 : K;
    threads =
        slg_threads_for((int)slg_min(threads, count), COST_OF_A_RANK * (double)(rows * count));
    slg_arena arena = {0};
    areas a = {ranking, K - count, NULL, NULL};
    a.rows = SLG_TAKE(&arena, ranked, threads * room_to_rank(ranking));
    a.values = SLG_TAKE(&arena, double, count);
    const slg_status status = slg_arena_check(&arena, err);
    if (status == SLG_OK) {
        slg_parallel(threads, count, find_area, &a);
        double sum = 0, defined = 0;
        for (size_t task = 0; task < count; task++)
            if (!isnan(a.values[task])) sum += a.values[task], defined++;
        *auc = defined > 0 ? sum / defined : NAN;
    }
    slg_arena_free(&arena);
    return status;
}

/* ---- The curve ---- */

static slg_status read_ranking(slg_ranking *ranking, slg_array labels, slg_array scores,
                               slg_array weights, slg_arena *arena, slg_error *err)
{
    static const double two[] = {0, 1};
    slg_data data;
    SLG_TRY(slg_data_of_labels(&data, labels, weights, slg_vector(two, SLG_F64, 2), err));
    SLG_TRY(slg_check_numbers(scores, "scores", err));
    if (scores.rows != labels.rows || scores.cols != 1)
        return slg_fail(err, SLG_EINVAL,
                        "there are %" PRId64 " x %" PRId64 " scores for %" PRId64 " labels",
                        scores.rows, scores.cols, labels.rows);
    for (int64_t i = 0; i < scores.rows; i++)
        if (isnan(slg_at(scores, i, 0)))
            return slg_fail(err, SLG_EINVAL, "the score at row %" PRId64 " is NaN", i);
    slg_classes classes;
    double *checked = NULL;
    SLG_TRY(slg_classes_find(&classes, &data, 1, &(slg_ranks){0}, arena, err));
    SLG_TRY(slg_read_weights(&data, arena, &checked, err));
    *ranking = (slg_ranking){classes.of_row, checked, scores, NULL};
    return SLG_OK;
}

static slg_status trace(const slg_ranking *ranking, slg_report *report, slg_arena *arena,
                        slg_error *err)
{
    ranked *rows = SLG_TAKE(arena, ranked, room_to_rank(ranking));
    SLG_TRY(slg_arena_check(arena, err));
    const size_t count = rank(ranking, 0, 1, rows);
    size_t length = 1;
    for (size_t i = 0; i < count; i++) length += i == 0 || rows[i].key != rows[i - 1].key;

    curve points;
    points.negatives = slg_report_reserve(report, "false_positive_rate", length, 1);
    points.positives = slg_report_reserve(report, "true_positive_rate", length, 1);
    points.thresholds = slg_report_reserve(report, "thresholds", length, 1);
    SLG_TRY(slg_report_check(report, err));
    points.thresholds[0] = INFINITY;
    slg_report_put_number(report, "roc_auc", sweep(count, rows, &points));
    for (size_t i = 0; i < length; i++) {
        points.negatives[i] /= points.negatives[length - 1];
        points.positives[i] /= points.positives[length - 1];
    }
    return slg_report_check(report, err);
}

slg_status slg_roc_curve(slg_array labels, slg_array scores, slg_array weights, slg_report **out,
                         slg_error *err)
{
    slg_call call;
    slg_ranking ranking;
    slg_status status = slg_call_begin(&call, 1, out, err);
    if (status == SLG_OK)
        status = read_ranking(&ranking, labels, scores, weights, &call.arena, err);
    if (status == SLG_OK) status = trace(&ranking, *out, &call.arena, err);
    return slg_call_end(&call, status);
}
