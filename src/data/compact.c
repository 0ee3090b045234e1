/* Fewer columns for sparse data. Empty ones go, unless few. Under an L2 penalty, the columns that
 * occur in one row and no other have coefficients in proportion to their values there, so one
 * column that holds the norm of those values stands for them all. Under L1, those too light to
 * enter go as well.
 *
 * Where there is folding and many columns, the rest are numbered in the order of their first use.
 * That packs the common ones into few cache lines, and keeps the rare ones near their rows. */
#include "core/numbers.h"
#include "core/parallel.h"
#include "data/design.h"

#include <math.h>

static const uint32_t LONE = UINT32_MAX;
enum { MANY_COLUMNS = 1 << 17, NUMBERED = 3 };
enum { HEAVY = UINT8_MAX }; /* the plan's least mass, in the units that `uses` first counts in */

typedef struct compaction {
    slg_design *design;
    size_t parts;
    uint8_t *uses;     /* parts x the user's columns: 0, 1, or 2 for more */
    uint32_t *feature; /* of each of the user's columns, or LONE */
    uint32_t *met; /* or NULL; for each part from its first entry on, its columns by first use */
    size_t met_count[SLG_MAX_THREADS];
    struct {
        size_t entries, rows; /* that are or have lone columns; then where each part's go */
    } lone[SLG_MAX_THREADS];
} compaction;

static slg_range rows_of(const compaction *c, size_t part)
{
    return slg_part(c->design->rows, 1, part, c->parts);
}

static void count_uses(void *context, size_t part, int worker)
{
    (void)worker;
    compaction *c = context;
    const slg_sparse X = c->design->by_row;
    uint8_t *uses = c->uses + part * c->design->data->cols;
    uint32_t *met = c->met ? c->met + X.begin[rows_of(c, part).begin] : NULL;
    size_t count = 0;
    for (size_t i = rows_of(c, part).begin, last = rows_of(c, part).end; i < last; i++)
        for (size_t e = X.begin[i], end = X.end[i]; e < end; e++) {
            const uint32_t j = X.index[e], before = uses[j];
            uses[j] = (uint8_t)(before + (before < 2));
            if (met) met[count] = j;
            count += before == 0;
        }
    c->met_count[part] = count;
}

/* Rounds each entry's mass up, so that no heavy column can seem light. */
static void weigh_uses(void *context, size_t part, int worker)
{
    (void)worker;
    const compaction *c = context;
    const slg_sparse X = c->design->by_row;
    const slg_design_plan *plan = &c->design->plan;
    uint8_t *uses = c->uses + part * c->design->data->cols;
    for (size_t i = rows_of(c, part).begin, last = rows_of(c, part).end; i < last; i++) {
        const double units = (plan->weights ? plan->weights[i] : 1) * HEAVY / plan->least_mass;
        for (size_t e = X.begin[i], end = X.end[i]; e < end; e++) {
            const double mass = units * fabs(X.value[e]);
            const size_t sum = uses[X.index[e]] + 1 + (int)(mass < HEAVY ? mass : HEAVY);
            uses[X.index[e]] = (uint8_t)slg_min(sum, HEAVY);
        }
    }
}

static void renumber_heavy(void *context, size_t part, int worker)
{
    (void)worker;
    const compaction *c = context;
    const slg_sparse X = c->design->by_row;
    const uint8_t *uses = c->uses;
    for (size_t i = rows_of(c, part).begin, last = rows_of(c, part).end; i < last; i++) {
        size_t kept = X.begin[i];
        for (size_t e = X.begin[i], end = X.end[i]; e < end; e++) {
            const uint32_t j = X.index[e];
            X.index[kept] = c->feature[j];
            X.value[kept] = X.value[e];
            kept += uses[j] > 0;
        }
        X.end[i] = kept;
    }
}

static void count_lone(void *context, size_t part, int worker)
{
    (void)worker;
    compaction *c = context;
    const slg_sparse X = c->design->by_row;
    size_t entries = 0, rows = 0;
    for (size_t i = rows_of(c, part).begin, last = rows_of(c, part).end; i < last; i++) {
        const size_t before = entries;
        for (size_t e = X.begin[i]; e < X.end[i]; e++) entries += c->uses[X.index[e]] == 1;
        rows += entries > before;
    }
    c->lone[part].entries = entries;
    c->lone[part].rows = rows;
}

/* Turns the values in `share` into shares of their norm, which it returns. */
static double fold(slg_source *sources, size_t count, uint32_t feature)
{
    double largest = 0, squares = 0;
    for (size_t s = 0; s < count; s++)
        largest = fabs(sources[s].share) > largest ? fabs(sources[s].share) : largest;
    for (size_t s = 0; s < count; s++)
        squares += (sources[s].share / largest) * (sources[s].share / largest);
    const double norm = largest * sqrt(squares);
    for (size_t s = 0; s < count; s++) {
        sources[s].feature = feature;
        sources[s].share /= norm;
    }
    return norm;
}

static void renumber(void *context, size_t part, int worker)
{
    (void)worker;
    const compaction *c = context;
    const slg_sparse X = c->design->by_row;
    slg_source *sources = c->design->sources + c->lone[part].entries;
    uint32_t next_feature = (uint32_t)c->lone[part].rows;
    for (size_t i = rows_of(c, part).begin, last = rows_of(c, part).end; i < last; i++) {
        size_t kept = X.begin[i], lone = 0;
        for (size_t e = X.begin[i], end = X.end[i]; e < end; e++) {
            const uint32_t feature = c->feature[X.index[e]];
            if (feature == LONE) {
                sources[lone++] = (slg_source){X.index[e], 0, X.value[e]};
            } else {
                X.index[kept] = feature;
                X.value[kept++] = X.value[e];
            }
        }
        if (lone > 0) {
            X.value[kept] = fold(sources, lone, next_feature);
            X.index[kept++] = next_feature++;
            sources += lone;
        }
        X.end[i] = kept;
    }
}

static double add_up_uses(const void *context, slg_range columns)
{
    const compaction *c = context;
    uint8_t *restrict uses = c->uses;
    for (size_t part = 1; part < c->parts; part++) {
        const uint8_t *restrict more = c->uses + part * c->design->data->cols;
        for (size_t j = columns.begin; j < columns.end; j++)
            uses[j] = (uint8_t)(uses[j] + more[j] < HEAVY ? uses[j] + more[j] : HEAVY);
    }
    return 0;
}

static slg_status merge_uses(compaction *c, slg_arena *scratch, slg_error *err)
{
    const size_t n = c->design->data->cols;
    uint8_t *uses = c->uses;
    slg_sum_chunks(c->design->plan.threads, n, 1 + c->parts / 8, add_up_uses, c);
    const slg_ranks *ranks = &c->design->plan.ranks;
    if (!slg_distributed(ranks)) return SLG_OK;

    double *sums = SLG_TAKE(scratch, double, n);
    SLG_TRY(slg_ranks_check(ranks, scratch, err));
    for (size_t j = 0; j < n; j++) sums[j] = uses[j];
    SLG_TRY(slg_ranks_sum(ranks, sums, n, err));
    for (size_t j = 0; j < n; j++)
        uses[j] = (uint8_t)fmin(sums[j] + (sums[j] == 1), HEAVY); /* so nothing is folded */
    return SLG_OK;
}

static void number(const compaction *c, size_t j)
{
    const uint32_t feature = c->feature[j] = (uint32_t)c->design->cols++;
    c->design->sources[feature] = (slg_source){(uint32_t)j, feature, 1};
}

/* Which columns are new is anyone's guess, so they are sifted without a branch. */
static void number_by_first_use(const compaction *c)
{
    enum { AHEAD = 16 };
    uint8_t *restrict uses = c->uses;
    uint32_t *restrict feature = c->feature;
    for (size_t j = 0, n = c->design->data->cols; j < n; j++)
        feature[j] = LONE, uses[j] = uses[j] < 2 ? uses[j] : 2;
    for (size_t part = 0; part < c->parts; part++) {
        uint32_t *met = c->met + c->design->by_row.begin[rows_of(c, part).begin];
        size_t fresh = 0;
        for (size_t at = 0, count = c->met_count[part]; at < count; at++) {
            const uint32_t j = met[fresh] = met[at];
            fresh += uses[j] == 2;
        }
        for (size_t at = 0; at < fresh; at++) {
            __builtin_prefetch(feature + met[slg_min(at + AHEAD, fresh - 1)], 1);
            number(c, met[at]);
            uses[met[at]] = NUMBERED;
        }
    }
}

static void number_in_order(const compaction *c)
{
    for (size_t j = 0; j < c->design->data->cols; j++) {
        if (c->design->plan.fold && c->uses[j] == 1) c->feature[j] = LONE;
        else if (c->uses[j] > 0) number(c, j);
    }
}

/* Renumbering takes two passes, which a few columns less would not repay. */
static bool is_worthwhile(const compaction *c)
{
    const size_t n = c->design->data->cols;
    const uint8_t kept_from = c->design->plan.fold ? 2 : 1;
    size_t spare = 0;
    for (size_t j = 0; j < n; j++) spare += c->uses[j] < kept_from;
    return c->met || spare > n / 8 || (spare > 0 && !c->design->plan.fold);
}

static slg_status compact(slg_design *design, slg_arena *scratch, slg_error *err)
{
    const size_t n = design->data->cols, entries = design->by_row.begin[design->rows];
    const int threads = slg_sparse_threads(&design->by_row, design->plan.threads);
    compaction c = {.design = design, .parts = slg_min(threads, 1 + 8 * entries / (n + 1))};
    c.uses = SLG_TAKE(scratch, uint8_t, c.parts * n);
    c.feature = SLG_TAKE(scratch, uint32_t, n);
    if (design->plan.fold && n >= MANY_COLUMNS && !slg_distributed(&design->plan.ranks))
        c.met = slg_take_blank(scratch, entries, sizeof *c.met);
    SLG_TRY(slg_ranks_check(&design->plan.ranks, scratch, err));
    const bool weigh = design->plan.least_mass > 0;
    slg_parallel(threads, c.parts, weigh ? weigh_uses : count_uses, &c);
    SLG_TRY(merge_uses(&c, scratch, err));
    for (size_t j = 0; weigh && j < n; j++) c.uses[j] = c.uses[j] == HEAVY ? 2 : 0;
    for (size_t j = 0; design->plan.keep_empty && j < n; j++) c.uses[j] = 2;
    if (!weigh && !is_worthwhile(&c)) return SLG_OK;

    for (size_t j = 0; j < n; j++) design->source_count += c.uses[j] > 0;
    design->sources = SLG_TAKE(&design->arena, slg_source, design->source_count);
    SLG_TRY(slg_ranks_check(&design->plan.ranks, &design->arena, err));
    design->cols = 0;
    (c.met ? number_by_first_use : number_in_order)(&c);

    size_t sources = design->cols;
    if (sources < design->source_count) slg_parallel(threads, c.parts, count_lone, &c);
    for (size_t part = 0; part < c.parts; part++) {
        const size_t part_entries = c.lone[part].entries, part_rows = c.lone[part].rows;
        c.lone[part].entries = sources;
        c.lone[part].rows = design->cols;
        sources += part_entries;
        design->cols += part_rows;
    }
    slg_parallel(threads, c.parts, weigh ? renumber_heavy : renumber, &c);
    return SLG_OK;
}

slg_status slg_design_compact(slg_design *design, slg_error *err)
{
    slg_arena scratch = {0};
    const slg_status status = compact(design, &scratch, err);
    slg_arena_free(&scratch);
    return status;
}
