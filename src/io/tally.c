/* One pass over the cells, for the counts and means of every column. */
#include "core/parallel.h"
#include "io/table.h"

typedef struct pass {
    const slg_table *table;
    slg_array rows;
    size_t count, parts;
    size_t room;  /* of a part in the next: threads share no cache line */
    double *sums; /* as those of the table */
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
    const slg_text_kernels *kernels = slg_best_text_kernels();
    double *sums = p->sums + part * p->room;
    for (size_t i = range.begin; i < range.end; i++)
        kernels->add_rows(row_of(p, i), 1, stride, sums, sums + stride);
}

static void count_words(const pass *p, const size_t *slots, size_t count, slg_tally *tallies)
{
    for (size_t i = 0; count > 0 && i < p->count; i++) {
        if (!p->rows.ptr) (void)slg_walk(p->table, i, slots[0]);
        const double *row = row_of(p, i);
        for (const size_t *slot = slots; slot < slots + count; slot++) {
            if (!isnan(row[*slot]) || slg_is_missing(row[*slot])) continue;
            tallies[*slot].uses[slg_word_in(row[*slot])]++;
            tallies[*slot].missing--;
        }
    }
}

static slg_status finish(const pass *p, slg_arena *arena, slg_tally **tallies, slg_error *err)
{
    const size_t stride = slg_stride(p->table);
    size_t words = 0, worded = 0;
    for (size_t slot = 0; slot < stride; slot++) words += p->table->slots[slot]->words.count;
    size_t *uses = SLG_TAKE(arena, size_t, words), *worded_slots = SLG_TAKE(arena, size_t, stride);
    *tallies = SLG_TAKE(arena, slg_tally, stride);
    SLG_TRY(slg_arena_check(arena, err));
    for (size_t slot = 0; slot < stride; slot++) {
        slg_tally *tally = *tallies + slot;
        for (size_t part = 0; part < p->parts; part++) {
            tally->mean += p->sums[part * p->room + slot];
            tally->numbers += (size_t)p->sums[part * p->room + stride + slot];
        }
        if (tally->numbers > 0) tally->mean /= SLG_SUM_SCALE * (double)tally->numbers;
        tally->missing = p->count - tally->numbers;
        tally->uses = uses;
        tally->words = p->table->slots[slot]->words.count;
        uses += tally->words;
        if (tally->words > 0) worded_slots[worded++] = slot;
    }
    count_words(p, worded_slots, worded, *tallies);
    return SLG_OK;
}

slg_status slg_tally_rows(const slg_table *table, slg_array rows, slg_arena *arena,
                          slg_tally **tallies, slg_error *err)
{
    pass p = {table, rows, .count = rows.ptr ? (size_t)rows.rows : table->rows,
              .room = slg_round_up(2 * slg_stride(table), 8)};
    p.parts = slg_parts_for(table, p.count);
    p.sums = SLG_TAKE(arena, double, p.parts *p.room);
    SLG_TRY(slg_arena_check(arena, err));
    slg_parallel(slg_thread_budget(table->reader->threads), p.parts, sum_part, &p);
    return finish(&p, arena, tallies, err);
}

slg_status slg_tally_as_read(const slg_table *table, slg_arena *arena, slg_tally **tallies,
                             slg_error *err)
{
    if (!table->sums) return slg_tally_rows(table, (slg_array){0}, arena, tallies, err);
    return finish(&(pass){table, .count = table->rows, .parts = 1, .sums = table->sums}, arena,
                  tallies, err);
}
