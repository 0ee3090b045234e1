#include "model/classes.h"

#include "core/numbers.h"
#include "core/parallel.h"
#include "model/options.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Labels are nearly always small integers, from -1 up, and those are found through a table. */
enum { SMALL = 1024 };

static inline size_t small_slot(double label)
{
    const bool small = label >= -1 && label < SMALL - 1 && label == (int)label;
    return small ? (size_t)((int)label + 1) : SMALL;
}

typedef struct census {
    const slg_data *data;
    slg_classes *classes;
    size_t parts, room;
    double *values;                /* the distinct labels, increasing */
    size_t (*seen)[SMALL + 1];     /* for each part, the rows that have each small label */
    size_t slots[SLG_MAX_THREADS]; /* and how many slots it has reached */
    int32_t table[SMALL + 1];      /* the class of each small label, or -1 */
    size_t *counts;                /* parts x classes */
    size_t stray[SLG_MAX_THREADS]; /* 1 + the first row of each part that has no class, or 0 */
} census;

static inline double label_at(const slg_data *data, size_t i)
{
    return slg_at(data->fields[SLG_LABELS], slg_data_row(data, i), 0);
}

/* The first position whose value is at least `label`. */
static size_t position(const double *values, size_t count, double label)
{
    size_t low = 0;
    while (low < count) {
        const size_t middle = (low + count) / 2;
        if (values[middle] < label) low = middle + 1;
        else count = middle;
    }
    return low;
}

static slg_status insert(census *c, double label, slg_error *err)
{
    size_t *count = &c->classes->count;
    const size_t at = position(c->values, *count, label);
    if (at < *count && c->values[at] == label) return SLG_OK;
    if (*count == c->room)
        return slg_fail(err, SLG_EINVAL,
                        "the labels have more than %d distinct values, which is the limit; is the "
                        "target continuous?",
                        SLG_MAX_CLASSES);
    memmove(c->values + at + 1, c->values + at, (*count - at) * sizeof *c->values);
    c->values[at] = label + 0.0; /* -0 becomes 0 */
    ++*count;
    return SLG_OK;
}

/* Also gives each row the class that it has if the labels prove to count from 0. */
static void count_small_labels(void *context, size_t part, int worker)
{
    (void)worker;
    census *c = context;
    const slg_data data = *c->data;
    const slg_range rows = slg_part(data.rows, SLG_PAD, part, c->parts);
    const slg_array y = data.fields[SLG_LABELS];
    size_t *seen = c->seen[part], reached = 0;
    int32_t *of_row = c->classes->of_row;
    for (size_t i = rows.begin; i < rows.end; i++) {
        const int64_t at = slg_data_row(&data, i) * y.row_stride;
        const size_t slot = y.type == SLG_I64 ? slg_min(((const uint64_t *)y.ptr)[at] + 1, SMALL)
                            : y.type == SLG_I32
                                ? slg_min((size_t)((const int32_t *)y.ptr)[at] + 1, SMALL)
                                : small_slot(label_at(&data, i));
        seen[slot]++;
        reached |= slot;
        of_row[i] = (int32_t)slot - 1;
    }
    c->slots[part] = slg_min(reached + 1, SMALL + 1);
}

static slg_status discover_own(census *c, slg_error *err)
{
    slg_parallel((int)c->parts, c->parts, count_small_labels, c);
    for (size_t part = 1; part < c->parts; part++) {
        for (size_t slot = 0; slot < c->slots[part]; slot++)
            c->seen[0][slot] += c->seen[part][slot];
        c->slots[0] = slg_max(c->slots[0], c->slots[part]);
    }
    for (size_t slot = 0; slot < slg_min(c->slots[0], SMALL); slot++)
        if (c->seen[0][slot] > 0) SLG_TRY(insert(c, (double)slot - 1, err));
    for (size_t i = 0; c->seen[0][SMALL] && i < c->data->rows; i++) {
        const double label = label_at(c->data, i);
        const int64_t row = slg_data_row(c->data, i);
        if (!isfinite(label))
            return slg_fail(err, SLG_EINVAL, "the label at row %" PRId64 " is %s", row,
                            isnan(label) ? "NaN" : "infinity");
        if (c->data->fields[SLG_LABELS].type == SLG_I64 && fabs(label) >= 0x1p53)
            return slg_fail(err, SLG_EINVAL,
                            "the label at row %" PRId64
                            " is too large to tell from its neighbours; the limit is 2^53",
                            row);
        SLG_TRY(insert(c, label, err));
    }
    return SLG_OK;
}

static slg_status discover(census *c, const slg_ranks *ranks, slg_arena *arena, slg_error *err)
{
    c->room = slg_distributed(ranks) ? SLG_MAX_CLASSES : slg_min(c->data->rows, SLG_MAX_CLASSES);
    c->values = SLG_BLANK(arena, double, c->room);
    c->seen = slg_take(arena, c->parts, sizeof *c->seen);
    SLG_TRY(slg_ranks_check(ranks, arena, err));
    SLG_TRY(slg_ranks_agree(ranks, discover_own(c, err), err));
    slg_gathered all;
    SLG_TRY(slg_ranks_gather(ranks, c->values, c->classes->count, arena, &all, err));
    for (size_t i = 0; i < all.count; i++) SLG_TRY(insert(c, all.values[i], err));
    c->classes->list = slg_vector(c->values, SLG_F64, (int64_t)c->classes->count);
    return SLG_OK;
}

/* The given list, or 0..count-1 if there is none. Texts are labelled by their index. */
static slg_status adopt(census *c, slg_array given, size_t count, slg_arena *arena, slg_error *err)
{
    if (count > SLG_MAX_CLASSES)
        return slg_fail(err, SLG_EINVAL, "there are %zu classes; the limit is %d", count,
                        SLG_MAX_CLASSES);
    c->values = SLG_TAKE(arena, double, count);
    SLG_TRY(slg_arena_check(arena, err));
    const bool numbers = given.ptr && given.type != SLG_TEXT;
    for (size_t k = 0; k < count; k++) {
        c->values[k] = numbers ? slg_at(given, (int64_t)k, 0) : (double)k;
        if (!isfinite(c->values[k]) || (k > 0 && c->values[k] <= c->values[k - 1]))
            return slg_fail(err, SLG_EINVAL,
                            "the classes must be finite and increasing, and entry %zu is not", k);
    }
    c->classes->count = count;
    c->classes->list =
        given.ptr && !numbers ? given : slg_vector(c->values, SLG_F64, (int64_t)count);
    return SLG_OK;
}

static void assign_part(void *context, size_t part, int worker)
{
    (void)worker;
    census *c = context;
    const slg_data data = *c->data;
    const size_t K = c->classes->count;
    const slg_range rows = slg_part(data.rows, SLG_PAD, part, c->parts);
    size_t *counts = c->counts + part * (K + SLG_PAD);
    int32_t *of_row = c->classes->of_row;
    for (size_t i = rows.begin; i < rows.end; i++) {
        const double label = label_at(&data, i);
        size_t k = (size_t)c->table[small_slot(label)];
        if (k >= K) {
            k = position(c->values, K, label);
            if (k == K || c->values[k] != label) {
                c->stray[part] = 1 + i;
                return;
            }
        }
        of_row[i] = (int32_t)k;
        counts[k]++;
    }
}

static bool labels_are_classes(const census *c)
{
    bool same = c->seen && c->classes->count < SMALL;
    for (size_t k = 0; same && k < c->classes->count; k++) same = c->values[k] == (double)k;
    return same;
}

static slg_status assign_labels(census *c, slg_error *err)
{
    const size_t K = c->classes->count;
    if (labels_are_classes(c)) {
        for (size_t k = 0; k < K; k++) c->classes->rows[k] = (double)c->seen[0][k + 1];
        return SLG_OK;
    }
    memset(c->table, -1, sizeof c->table);
    for (size_t k = 0; k < K; k++) c->table[small_slot(c->values[k])] = (int32_t)k;
    c->table[SMALL] = -1;
    slg_parallel((int)c->parts, c->parts, assign_part, c);
    for (size_t part = 0; part < c->parts; part++) {
        const size_t i = c->stray[part] - 1;
        if (c->stray[part])
            return slg_fail(err, SLG_EINVAL,
                            "the label at row %" PRId64
                            " is %.15g, which is not among the %zu classes",
                            slg_data_row(c->data, i), label_at(c->data, i), K);
        for (size_t k = 0; k < K; k++)
            c->classes->rows[k] += (double)c->counts[part * (K + SLG_PAD) + k];
    }
    return SLG_OK;
}

double slg_target_at(const slg_data *data, size_t i, size_t k)
{
    const slg_array targets = data->fields[SLG_TARGETS];
    const double y = slg_at(targets, slg_data_row(data, i), targets.cols == 1 ? 0 : (int64_t)k);
    return targets.cols == 1 && k == 0 ? 1 - y : y;
}

static slg_status assign_targets(const census *c, slg_error *err)
{
    for (size_t i = 0; i < c->data->rows; i++) {
        double sum = 0, largest = -1;
        bool valid = true;
        for (size_t k = 0; k < c->classes->count; k++) {
            const double y = slg_target_at(c->data, i, k);
            valid = valid && y >= 0;
            sum += y;
            if (y > largest) largest = y, c->classes->of_row[i] = (int32_t)k;
        }
        if (!valid || !(fabs(sum - 1) <= 1e-4))
            return slg_fail(err, SLG_EINVAL,
                            "the targets at row %" PRId64
                            " are not probabilities: each must be from 0 to 1, and a row of "
                            "several must sum to 1",
                            slg_data_row(c->data, i));
        c->classes->rows[c->classes->of_row[i]]++;
    }
    return SLG_OK;
}

static slg_status list_classes(census *c, const slg_ranks *ranks, slg_arena *arena, slg_error *err)
{
    const slg_array given = c->data->fields[SLG_CLASSES], targets = c->data->fields[SLG_TARGETS];
    const bool labelled = c->data->fields[SLG_LABELS].ptr;
    const size_t columns = slg_max(2, targets.cols);
    slg_status status = SLG_OK;
    if (labelled == (targets.ptr != NULL) && c->data->rows > 0)
        status = slg_fail(err, SLG_EINVAL, "the data must have labels or targets, and not both");
    else if (targets.ptr && given.ptr && (size_t)given.rows != columns)
        status =
            slg_fail(err, SLG_EINVAL, "the targets are for %zu classes, but %" PRId64 " are listed",
                     columns, given.rows);
    else if (targets.ptr || given.ptr)
        status = adopt(c, given, given.ptr ? (size_t)given.rows : columns, arena, err);
    SLG_TRY(slg_ranks_agree(ranks, status, err));
    return c->values ? SLG_OK : discover(c, ranks, arena, err);
}

slg_status slg_classes_find(slg_classes *classes, const slg_data *data, int threads,
                            const slg_ranks *ranks, slg_arena *arena, slg_error *err)
{
    *classes = (slg_classes){0};
    census c = {.data = data,
                .classes = classes,
                .parts = slg_threads_for(threads, 30 * (double)data->rows)};
    const size_t padded = slg_round_up(data->rows, SLG_PAD);
    classes->of_row = SLG_BLANK(arena, int32_t, padded);
    SLG_TRY(slg_ranks_check(ranks, arena, err));
    for (size_t i = data->rows; i < padded; i++) classes->of_row[i] = 0;
    SLG_TRY(list_classes(&c, ranks, arena, err));
    classes->rows = SLG_TAKE(arena, double, classes->count);
    c.counts = SLG_TAKE(arena, size_t, c.parts * (classes->count + SLG_PAD));
    SLG_TRY(slg_ranks_check(ranks, arena, err));
    SLG_TRY(slg_ranks_agree(
        ranks, data->fields[SLG_TARGETS].ptr ? assign_targets(&c, err) : assign_labels(&c, err),
        err));
    return slg_ranks_sum(ranks, classes->rows, classes->count, err);
}

static const char *text_of(const slg_classes *classes, size_t k)
{
    const char *text =
        ((const char *const *)classes->list.ptr)[(int64_t)k * classes->list.row_stride];
    return text ? text : "";
}

slg_class_name slg_classes_name(const slg_classes *classes, size_t k)
{
    slg_class_name name;
    if (classes->list.type == SLG_TEXT)
        (void)snprintf(name.text, sizeof name.text, "%s", text_of(classes, k));
    else (void)snprintf(name.text, sizeof name.text, "%.15g", slg_at(classes->list, (int64_t)k, 0));
    return name;
}

int64_t slg_classes_look_up(const slg_classes *classes, const char *text, size_t length)
{
    double number = 0;
    const bool numeric = classes->list.type != SLG_TEXT;
    if (numeric && !slg_parse_number(text, length, &number)) return -1;
    for (size_t k = 0; k < classes->count; k++)
        if (numeric ? slg_at(classes->list, (int64_t)k, 0) == number
                    : strlen(text_of(classes, k)) == length &&
                          memcmp(text_of(classes, k), text, length) == 0)
            return (int64_t)k;
    return -1;
}
