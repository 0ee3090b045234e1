/* One pass over the cells, for the counts and means of every column. */
#include "core/parallel.h"
#include "io/table.h"

typedef struct pass {
    const slg_table *table;
    slg_array rows;
    size_t count, parts;
    size_t padded;   /* the length of a part's row in the next two: threads share no cache line */
    double *sums;    /* of the numbers, each divided by `count` so as not to overflow */
    double *numbers; /* how many */
} pass;

static const double *row_of(const pass *p, size_t i)
{
    return slg_row(p->table, p->rows.ptr ? (size_t)slg_at(p->rows, i, 0) : i);
}

static void sum_part(void *context, size_t part, int worker)
{
    (void)worker;
    const pass *p = context;
    const size_t stride = slg_stride(p->table);
    const slg_range range = slg_part(p->count, 1, part, p->parts);
    const double share = 1 / (double)p->count;
    double *restrict sums = p->sums + part * p->padded, *restrict numbers =
                                                            p->numbers + part * p->padded;
    for (size_t i = range.begin; i < range.end; i++) {
        const double *restrict row = row_of(p, i);
        for (size_t slot = 0; slot < stride; slot++) {
            const bool number = !isnan(row[slot]);
            sums[slot] += share * (number ? row[slot] : 0);
            numbers[slot] += number ? 1 : 0;
        }
    }
}

static void count_words(const pass *p, slg_tally *tallies)
{
    const size_t stride = slg_stride(p->table);
    for (size_t i = 0; i < p->count; i++) {
        const double *row = row_of(p, i);
        for (size_t slot = 0; slot < stride; slot++) {
            if (!isnan(row[slot]) || slg_is_missing(row[slot])) continue;
            tallies[slot].uses[slg_word_in(row[slot])]++;
            tallies[slot].missing--;
        }
    }
}

slg_status slg_tally_rows(const slg_table *table, slg_array rows, slg_arena *arena,
                          slg_tally **tallies, slg_error *err)
{
    const size_t stride = slg_stride(table);
    pass p = {table, rows, .count = rows.ptr ? (size_t)rows.rows : table->rows,
              .padded = stride + 8};
    p.parts = slg_parts_for(table, p.count);
    size_t words = 0;
    for (size_t slot = 0; slot < stride; slot++) words += table->slots[slot]->words.count;
    p.sums = SLG_TAKE(arena, double, p.parts *p.padded);
    p.numbers = SLG_TAKE(arena, double, p.parts *p.padded);
    size_t *uses = SLG_TAKE(arena, size_t, words);
    *tallies = SLG_TAKE(arena, slg_tally, stride);
    SLG_TRY(slg_arena_check(arena, err));

    slg_parallel(slg_thread_budget(table->reader->threads), p.parts, sum_part, &p);
    for (size_t slot = 0; slot < stride; slot++) {
        slg_tally *tally = *tallies + slot;
        for (size_t part = 0; part < p.parts; part++) {
            tally->mean += p.sums[part * p.padded + slot];
            tally->numbers += (size_t)p.numbers[part * p.padded + slot];
        }
        if (tally->numbers > 0) tally->mean *= (double)p.count / (double)tally->numbers;
        tally->missing = p.count - tally->numbers;
        tally->uses = uses;
        tally->words = table->slots[slot]->words.count;
        uses += tally->words;
    }
    if (words > 0) count_words(&p, *tallies);
    return SLG_OK;
}
