/* Canonical copies of the user's sparse matrix. */
#include "core/numbers.h"
#include "core/parallel.h"
#include "data/data.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static inline int64_t integer_at(slg_array vector, size_t i)
{
    return vector.type == SLG_I32 ? ((const int32_t *)vector.ptr)[i]
                                  : ((const int64_t *)vector.ptr)[i];
}

static inline double value_at(slg_array vector, size_t i)
{
    return vector.type == SLG_F32 ? ((const float *)vector.ptr)[i]
                                  : ((const double *)vector.ptr)[i];
}

void slg_sparse_take_lines(slg_sparse *X, size_t lines, slg_arena *arena)
{
    X->lines = lines;
    X->begin = SLG_BLANK(arena, size_t, lines + 1);
    X->end = SLG_BLANK(arena, size_t, lines);
    if (X->begin) X->begin[0] = 0;
}

void slg_sparse_take_entries(slg_sparse *X, size_t entries, slg_arena *arena)
{
    X->index = slg_take_blank(arena, entries, sizeof *X->index);
    X->value = slg_take_blank(arena, entries, sizeof *X->value);
}

/* ---- Sharing lines out ---- */

int slg_sparse_threads(const slg_sparse *X, int threads)
{
    enum { COST_OF_AN_ENTRY = 50 }; /* in flops */
    return slg_threads_for(threads, COST_OF_AN_ENTRY * (double)X->begin[X->lines]);
}

static size_t first_line_of(const slg_sparse *X, size_t grain, size_t part, size_t parts)
{
    enum { LINE = 4 }; /* the time of a line itself, in entries */
    if (part == parts) return X->lines;
    const size_t share = (X->begin[X->lines] + LINE * X->lines) / parts * part;
    size_t low = 0, high = X->lines;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (X->begin[middle] + LINE * middle < share) low = middle + 1;
        else high = middle;
    }
    return low / grain * grain;
}

slg_range slg_sparse_part(const slg_sparse *X, size_t grain, size_t part, size_t parts)
{
    return (slg_range){first_line_of(X, grain, part, parts),
                       first_line_of(X, grain, part + 1, parts)};
}

/* ---- Adding up repeats ---- */

/* A bit for each index, by its remainder. It is cleared when a line first needs it. */
enum { SIEVE_WORDS = 1 << 12 };
typedef struct sieve {
    bool clear;
    uint64_t words[SIEVE_WORDS];
} sieve;

/* Text vectorisers leave their lines unsorted, and sorting them would take as long as a fit. */
static bool may_repeat(sieve *s, const uint32_t *index, size_t count)
{
    if (!s->clear) memset(s->words, 0, sizeof s->words);
    s->clear = true;
    uint64_t seen = 0;
    for (size_t e = 0; e < count; e++) {
        uint64_t *word = &s->words[index[e] / 64 % SIEVE_WORDS], bit = (uint64_t)1 << index[e] % 64;
        seen |= *word & bit;
        *word |= bit;
    }
    for (size_t e = 0; e < count; e++) s->words[index[e] / 64 % SIEVE_WORDS] = 0;
    return seen != 0;
}

static void swap_entries(uint32_t *index, double *value, size_t a, size_t b)
{
    const uint32_t index_a = index[a];
    const double value_a = value[a];
    index[a] = index[b], value[a] = value[b];
    index[b] = index_a, value[b] = value_a;
}

static void sift_down(uint32_t *index, double *value, size_t root, size_t count)
{
    for (size_t child = 2 * root + 1; child < count; root = child, child = 2 * root + 1) {
        child += child + 1 < count && index[child + 1] > index[child];
        if (index[root] >= index[child]) return;
        swap_entries(index, value, root, child);
    }
}

/* Heapsort, since qsort cannot move two arrays together. Returns the length after adding repeats.
 */
static size_t sort_and_merge(uint32_t *index, double *value, size_t count)
{
    for (size_t root = count / 2; root-- > 0;) sift_down(index, value, root, count);
    for (size_t end = count; end-- > 1;) {
        swap_entries(index, value, 0, end);
        sift_down(index, value, 0, end);
    }
    size_t kept = 0;
    for (size_t e = 0; e < count;) {
        index[kept] = index[e];
        for (value[kept] = value[e++]; e < count && index[e] == index[kept]; e++)
            value[kept] += value[e];
        kept += value[kept] != 0;
    }
    return kept;
}

/* ---- Copying lines ---- */

typedef struct copy {
    const slg_data *data;
    const int64_t *list; /* the source of each line, or NULL for its own number */
    size_t width, parts;
    slg_sparse *X;
    struct fault {
        bool found;
        size_t line, entry;
    } faults[SLG_MAX_THREADS];
} copy;

static void copy_part(void *context, size_t part, int worker)
{
    (void)worker;
    copy *c = context;
    const slg_array starts = c->data->starts, indices = c->data->indices, values = c->data->X;
    const slg_range lines = slg_sparse_part(c->X, 1, part, c->parts);
    const size_t width = c->width;
    sieve s;
    s.clear = false;
    for (size_t i = lines.begin; i < lines.end; i++) {
        const size_t source = c->list ? (size_t)c->list[i] : i,
                     end = integer_at(starts, source + 1);
        uint32_t *index = c->X->index + c->X->begin[i];
        double *value = c->X->value + c->X->begin[i];
        size_t count = 0;
        bool sorted = true;
        int64_t previous = -1;
        for (size_t e = integer_at(starts, source); e < end; e++) {
            const int64_t j = integer_at(indices, e);
            const double x = value_at(values, e);
            if ((size_t)j >= width || !(fabs(x) <= SLG_LARGEST_VALUE)) {
                c->faults[part] = (struct fault){true, source, e};
                return;
            }
            sorted &= j > previous;
            previous = j;
            index[count] = (uint32_t)j;
            value[count] = x;
            count += x != 0;
        }
        if (!sorted && may_repeat(&s, index, count)) count = sort_and_merge(index, value, count);
        c->X->end[i] = c->X->begin[i] + count;
        for (size_t e = c->X->end[i]; e < c->X->begin[i + 1]; e++)
            c->X->index[e] = 0; /* prefetches read indices some way on, between lines too */
    }
}

static slg_status refuse(const copy *c, struct fault fault, slg_error *err)
{
    const bool by_row = c->data->orientation == SLG_CSR;
    const int64_t index = integer_at(c->data->indices, fault.entry);
    if ((size_t)index >= c->width)
        return slg_fail(
            err, SLG_EINVAL, "%s %zu of X has the index %" PRId64 ", but there are %zu %s",
            by_row ? "row" : "column", fault.line, index, c->width, by_row ? "columns" : "rows");
    return slg_refuse_value(value_at(c->data->X, fault.entry), by_row ? (int64_t)fault.line : index,
                            by_row ? (size_t)index : fault.line, err);
}

static slg_status copy_lines(const slg_data *data, const int64_t *list, size_t lines, size_t width,
                             int threads, slg_arena *arena, slg_sparse *X, slg_error *err)
{
    slg_sparse_take_lines(X, lines, arena);
    SLG_TRY(slg_arena_check(arena, err));
    for (size_t i = 0; i < lines; i++) {
        const size_t source = list ? (size_t)list[i] : i;
        X->begin[i + 1] =
            X->begin[i] + (integer_at(data->starts, source + 1) - integer_at(data->starts, source));
    }
    slg_sparse_take_entries(X, X->begin[lines], arena);
    SLG_TRY(slg_arena_check(arena, err));

    threads = slg_sparse_threads(X, threads);
    copy c = {.data = data, .list = list, .width = width, .parts = threads, .X = X};
    slg_parallel(threads, c.parts, copy_part, &c);
    for (size_t part = 0; part < c.parts; part++)
        if (c.faults[part].found) return refuse(&c, c.faults[part], err);
    return SLG_OK;
}

/* ---- Lending lines that are canonical already ---- */

typedef struct loan {
    const slg_sparse *X;
    size_t width;
} loan;

static double count_faults(const void *context, slg_range lines)
{
    const loan *l = context;
    const slg_sparse X = *l->X;
    const uint32_t width = (uint32_t)l->width;
    size_t descents = 0;
    unsigned faults = 0;
    for (size_t e = X.begin[lines.begin]; e < X.begin[lines.end]; e++) {
        const double size = fabs(X.value[e]);
        faults |= (X.index[e] >= width) | (size == 0) | !(size <= SLG_LARGEST_VALUE);
    }
    for (size_t e = X.begin[lines.begin] + 1; e < X.begin[lines.end]; e++)
        descents += X.index[e] <= X.index[e - 1];
    for (size_t i = lines.begin; i < lines.end; i++) /* those between lines are no fault */
        if (X.begin[i] > X.begin[lines.begin] && X.begin[i] < X.end[i])
            descents -= X.index[X.begin[i]] <= X.index[X.begin[i] - 1];
    return faults + (double)descents;
}

/* The user's own columns if they will do, else a copy. */
static slg_status read_columns(const slg_data *data, int threads, slg_arena *arena, slg_sparse *X,
                               slg_error *err)
{
    if (data->indices.type == SLG_I32 && data->X.type == SLG_F64 && data->cols > 0 &&
        data->all_rows <= INT32_MAX) {
        slg_sparse_take_lines(X, data->cols, arena);
        SLG_TRY(slg_arena_check(arena, err));
        const size_t first = integer_at(data->starts, 0);
        for (size_t j = 0; j < data->cols; j++)
            X->begin[j + 1] = X->end[j] = integer_at(data->starts, j + 1) - first;
        X->index = (uint32_t *)data->indices.ptr + first;
        X->value = (double *)data->X.ptr + first;
        const loan l = {X, data->all_rows};
        if (slg_sum_chunks(threads, X->lines, 1 + X->begin[X->lines] / X->lines, count_faults,
                           &l) == 0)
            return SLG_OK;
    }
    return copy_lines(data, NULL, data->cols, data->all_rows, threads, arena, X, err);
}

static slg_status rows_from_columns(const slg_data *data, int threads, slg_arena *arena,
                                    slg_arena *scratch, slg_sparse *rows, slg_error *err)
{
    slg_sparse columns, all;
    SLG_TRY(read_columns(data, threads, scratch, &columns, err));
    if (!data->subset) return slg_sparse_transpose(&columns, data->rows, threads, arena, rows, err);

    SLG_TRY(slg_sparse_transpose(&columns, data->all_rows, threads, scratch, &all, err));
    const int64_t entries = (int64_t)all.begin[all.lines];
    const slg_data by_row = {.starts = slg_vector(all.begin, SLG_I64, (int64_t)all.lines + 1),
                             .indices = slg_vector(all.index, SLG_I32, entries),
                             .X = slg_vector(all.value, SLG_F64, entries)};
    return copy_lines(&by_row, data->subset, data->rows, data->cols, threads, arena, rows, err);
}

slg_status slg_data_sparse_rows(const slg_data *data, int threads, slg_arena *arena,
                                slg_sparse *rows, slg_error *err)
{
    if (data->orientation == SLG_CSR)
        return copy_lines(data, data->subset, data->rows, data->cols, threads, arena, rows, err);
    slg_arena scratch = {0};
    const slg_status status = rows_from_columns(data, threads, arena, &scratch, rows, err);
    slg_arena_free(&scratch);
    return status;
}
