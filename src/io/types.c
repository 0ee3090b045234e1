/* What each column holds: numbers, levels, or nothing to learn from. No column changes its type
 * because of a stray cell: that is an error. */
#include "core/parallel.h"
#include "io/bounds.h"
#include "io/notes.h"
#include "io/number.h"
#include "io/quantity.h"
#include "io/table.h"

enum { FEW_VALUES = 20, ROWS_A_CLASS = 5, FEW_MARKS = 3, MOST_NOTES = 20 };

static slg_status refuse_word(const slg_table *table, const slg_column *column, size_t word,
                              const char *advice, slg_error *err)
{
    const slg_span text = slg_span_of(slg_dictionary_text(&column->words, word));
    double value = 0;
    const char other = table->dialect.decimal == ',' ? '.' : ',';
    const char *decimal = !slg_read_number(text.text, text.length, other, &value) ? ""
                          : other == ',' ? " (if the comma marks decimals, give --decimal comma)"
                                         : " (if the point marks decimals, give --decimal point)";
    return slg_fail_at(table, slg_dictionary_tag(&column->words, word), column, err,
                       "'%.*s' is not a finite number%s%s", SLG_QUOTE(text), decimal, advice);
}

static slg_status refuse_continuous(const slg_table *table, const slg_column *column,
                                    slg_error *err)
{
    return slg_fail_at(
        table, 0, column, err,
        "this target looks continuous, with over %d values and under %d rows each. "
        "Choose a column of classes with --target, or name this one in --categorical",
        FEW_VALUES, ROWS_A_CLASS);
}

/* The words of a column that are not numbers. */
typedef struct strays {
    size_t distinct, uses, first;
    size_t numbers, distinct_numbers; /* the other cells; the second is exact only while small */
} strays;

/* How many different numbers are among the cells, up to a few. */
static size_t count_values(const slg_table *table, const slg_column *column)
{
    double seen[FEW_VALUES + 1];
    size_t count = 0;
    for (size_t i = 0; i < table->rows && count <= FEW_VALUES; i++) {
        seen[count] = *slg_walk(table, i, column->slot);
        if (isnan(seen[count])) continue;
        size_t k = 0;
        while (k < count && seen[k] != seen[count]) k++;
        count += k == count;
    }
    return count;
}

static strays find_strays(const slg_table *table, const slg_column *column, const slg_tally *tally)
{
    strays found = {.first = SLG_NONE, .numbers = tally->numbers};
    if (tally->numbers > 0) found.distinct_numbers = count_values(table, column);
    for (size_t w = 0; w < column->words.count; w++) {
        const char *word = slg_dictionary_text(&column->words, w);
        double value = 0;
        if (slg_dialect_number(&table->dialect, slg_span_of(word), &value)) {
            found.numbers += tally->uses[w];
            found.distinct_numbers++;
        } else {
            if (found.distinct++ == 0) found.first = w;
            found.uses += tally->uses[w];
        }
    }
    return found;
}

/* Fails unless a column with words in it is plainly one of text. */
static slg_status check_words(slg_table *table, const slg_column *column, const slg_tally *tally,
                              slg_error *err)
{
    const strays s = find_strays(table, column, tally);
    if (s.distinct == 0) return SLG_OK;
    slg_quantities quantities;
    SLG_TRY(
        slg_find_quantities(&column->words, tally->uses, table->dialect.decimal, &quantities, err));
    if (quantities.uses > 0 &&
        (2 * quantities.uses > quantities.examined || 20 * quantities.uses >= 19 * s.uses))
        return refuse_word(table, column, quantities.first,
                           ". Write dates and amounts as plain numbers, or name the column in "
                           "--drop or --categorical",
                           err);
    const bool mostly_numbers = s.numbers >= 19 * s.uses || (s.uses == 1 && s.numbers > 3);
    const bool marks = s.distinct <= FEW_MARKS ||
                       (s.distinct <= FEW_VALUES && s.uses >= 2 * s.distinct && s.numbers > s.uses);
    if (mostly_numbers || (marks && s.distinct_numbers > FEW_VALUES))
        return refuse_word(table, column, s.first,
                           ", in a column of numbers. Correct it, list it in --na if it means "
                           "missing, or name the column in --drop or --categorical",
                           err);
    const bool used = !slg_is_free_text(s.distinct + s.distinct_numbers, s.uses + s.numbers);
    if (s.numbers > s.uses && used && table->notes.count < MOST_NOTES)
        slg_note(&table->notes,
                 "%s is mostly numbers, but is read as text for cells such as '%.60s' on line %zu; "
                 "--na lists those that mean missing.",
                 column->name, slg_dictionary_text(&column->words, s.first),
                 slg_dictionary_tag(&column->words, s.first));
    return SLG_OK;
}

/* Replaces each number by the word that spells it; gives up after `limit` different ones. */
static slg_status spell_numbers(slg_table *table, slg_column *column, size_t limit, bool *done,
                                slg_error *err)
{
    enum { RECENT = 256 };
    struct {
        double value;
        size_t word;
    } recent[RECENT]; /* by hash; faster than the dictionary */
    for (size_t k = 0; k < RECENT; k++) recent[k].value = NAN;
    slg_dictionary values = {0};
    *done = true;
    for (size_t i = 0; *done && i < table->rows; i++) {
        double *cell = slg_walk(table, i, column->slot);
        if (isnan(*cell)) continue;
        uint64_t bits = 0;
        memcpy(&bits, cell, sizeof bits);
        const size_t place = (bits >> 32) * 0x9E3779B97F4A7C15U >> 56;
        if (recent[place].value == *cell) {
            *cell = slg_word_cell(recent[place].word);
            continue;
        }
        const size_t known = slg_dictionary_find(&values, cell, sizeof *cell);
        const size_t word = known != SLG_NONE
                                ? slg_dictionary_tag(&values, known)
                                : slg_dictionary_put(&column->words, slg_spell_number(*cell).text,
                                                     slg_line_of(table, i));
        if (known == SLG_NONE)
            *done =
                slg_dictionary_add(&values, cell, sizeof *cell, word) < limit && word != SLG_NONE;
        recent[place].value = *cell, recent[place].word = word;
        *cell = slg_word_cell(word);
    }
    const slg_status status = slg_dictionary_check(&values, err);
    slg_dictionary_free(&values);
    return status == SLG_OK ? slg_dictionary_check(&column->words, err) : status;
}

/* A slip of the hand is a level of its own, as nothing can prove it a slip; but it is pointed out.
 */
static void note_slips(slg_table *table, const slg_column *column, const size_t *uses)
{
    const slg_dictionary *words = &column->words;
    for (size_t rare = 0; words->count <= FEW_VALUES && rare < words->count; rare++)
        for (size_t common = 0; uses[rare] == 1 && common < words->count; common++) {
            const char *word = slg_dictionary_text(words, rare),
                       *like = slg_dictionary_text(words, common);
            const bool brief = strlen(word) + strlen(like) < 7; /* such as mar and may */
            if (uses[common] < 10 || brief || strpbrk(word, "0123456789") ||
                slg_typing_distance(word, like) != 1)
                continue;
            slg_note(&table->notes, "%s has '%s' once, on line %zu, as a level apart from '%s'.",
                     column->name, word, slg_dictionary_tag(words, rare), like);
        }
}

/* Turns the words of a column into its sorted levels. */
static slg_status make_levels(slg_table *table, slg_column *column, const slg_tally *tally,
                              slg_error *err)
{
    const size_t count = column->words.count;
    size_t *uses = SLG_TAKE(&table->batch_arena, size_t, count); /* 0 for spelled numbers */
    slg_spellings spellings = {&column->words, uses, table->layout.letter_case,
                               .level_of = SLG_TAKE(&table->batch_arena, size_t, count)};
    SLG_TRY(slg_arena_check(&table->batch_arena, err));
    memcpy(uses, tally->uses, tally->words * sizeof *uses);
    if (column->role == SLG_FEATURE) note_slips(table, column, uses);
    slg_dictionary levels = {0};
    slg_status status = slg_levels_gather(&spellings, &levels, err);
    if (status == SLG_OK && spellings.clash[0] != SLG_NONE)
        status =
            slg_fail_at(table, slg_dictionary_tag(&column->words, spellings.clash[1]), column, err,
                        "'%.60s' and '%.60s' differ only in case, which may carry meaning; give "
                        "--case fold to join such levels, or --case keep",
                        slg_dictionary_text(&column->words, spellings.clash[1]),
                        slg_dictionary_text(&column->words, spellings.clash[0]));
    slg_dictionary_free(&column->words);
    column->words = levels;
    column->level_of = spellings.level_of;
    return status;
}

/* All the columns at once: a walk down each would bring every row from memory many times. The
 * target waits for its labels. */
typedef struct renumbering {
    const slg_table *table;
    const slg_column **columns;
    size_t count, parts;
} renumbering;

static void renumber_part(void *context, size_t part, int worker)
{
    (void)worker;
    const renumbering *r = context;
    const slg_range rows = slg_part(r->table->rows, 1, part, r->parts);
    for (size_t i = rows.begin; i < rows.end; i++)
        for (size_t k = 0; k < r->count; k++) {
            double *cell = slg_row(r->table, i) + r->columns[k]->slot;
            if (!slg_is_missing(*cell))
                *cell = slg_word_cell(r->columns[k]->level_of[slg_word_in(*cell)]);
        }
}

static slg_status renumber_cells(slg_table *table, slg_error *err)
{
    renumbering r = {table, SLG_TAKE(&table->batch_arena, const slg_column *, slg_stride(table)),
                     .parts = slg_parts_for(table, table->rows)};
    if (!r.columns) return slg_arena_check(&table->batch_arena, err);
    for (size_t slot = 0; slot < slg_stride(table); slot++)
        if (table->slots[slot]->level_of && table->slots[slot]->role != SLG_TARGET)
            r.columns[r.count++] = table->slots[slot];
    if (r.count > 0)
        slg_parallel(slg_thread_budget(table->reader->threads), r.parts, renumber_part, &r);
    return SLG_OK;
}

static slg_status refuse_classes(const slg_table *table, const slg_column *column, slg_error *err)
{
    return slg_fail_at(table, 0, column, err,
                       "this target has more than the limit of %d classes; is it continuous?",
                       SLG_MAX_CLASSES);
}

static slg_status settle_labels(slg_table *table, slg_column *column, const slg_tally *tally,
                                slg_error *err)
{
    const bool learning = table->purpose == SLG_LEARN;
    if (learning && !column->categorical && column->words.count > 0)
        SLG_TRY(check_words(table, column, tally, err));
    /* One rank's share says too little about the whole. */
    const bool doubted = learning && !column->categorical && !slg_is_shared_libsvm(table) &&
                         !slg_setting(&table->reader->positive);
    size_t limit = SLG_MAX_CLASSES;
    const size_t plausible = (table->rows - tally->missing) / ROWS_A_CLASS;
    if (doubted && plausible < limit) limit = plausible > FEW_VALUES ? plausible : FEW_VALUES;
    bool within = true;
    if (tally->numbers > 0) SLG_TRY(spell_numbers(table, column, limit, &within, err));
    if (within && learning && column->words.count <= SLG_MAX_LEVELS)
        SLG_TRY(make_levels(table, column, tally, err));
    if (within && column->words.count <= limit) return SLG_OK;
    return (limit < SLG_MAX_CLASSES ? refuse_continuous : refuse_classes)(table, column, err);
}

static slg_status refuse_levels(const slg_table *table, const slg_column *column, slg_error *err)
{
    return slg_fail_at(table, 0, column, err, "it has more than the limit of %d levels",
                       SLG_MAX_LEVELS);
}

static slg_status settle_levels(slg_table *table, slg_column *column, const slg_tally *tally,
                                slg_error *err)
{
    bool within = true;
    if (tally->numbers > 0) SLG_TRY(spell_numbers(table, column, SLG_MAX_LEVELS, &within, err));
    const size_t count = column->words.count;
    within &= count <= SLG_MAX_LEVELS;
    if (!column->chosen && (!within || slg_is_free_text(count, table->rows - tally->missing))) {
        column->left_out = SLG_FREE_TEXT;
        slg_dictionary_free(&column->words);
        return SLG_OK;
    }
    return within ? make_levels(table, column, tally, err) : refuse_levels(table, column, err);
}

static slg_status settle_feature(slg_table *table, slg_column *column, const slg_tally *tally,
                                 slg_error *err)
{
    const size_t cells = table->rows - tally->missing;
    bool yes = false;
    if (cells == 0) column->left_out = SLG_NO_VALUES;
    if (cells == 0) return SLG_OK;
    if (!column->categorical && column->words.count == 0) {
        if (!column->chosen) SLG_TRY(slg_is_identifier(table, column, &yes, err));
        if (yes) column->left_out = SLG_IDENTIFIER;
        return SLG_OK;
    }
    if (!column->categorical) SLG_TRY(check_words(table, column, tally, err));
    column->categorical = true;
    return settle_levels(table, column, tally, err);
}

static slg_status settle_column(slg_table *table, slg_column *column, const slg_tally *tally,
                                slg_error *err)
{
    if (column->left_out) return SLG_OK;
    if (column->role == SLG_FOLD) return settle_levels(table, column, tally, err);
    if (slg_holds_labels(table, column)) return settle_labels(table, column, tally, err);
    if (column->role == SLG_FEATURE && table->purpose == SLG_LEARN)
        return settle_feature(table, column, tally, err);
    bool done = true;
    if (column->role == SLG_FEATURE && column->categorical)
        return tally->numbers > 0 ? spell_numbers(table, column, SLG_NONE, &done, err) : SLG_OK;
    if (column->words.count == 0) return SLG_OK;
    return refuse_word(table, column, 0,
                       column->role == SLG_FEATURE
                           ? ", as the model needs here; list it in --na if it means missing"
                           : "",
                       err);
}

slg_status slg_settle_types(slg_table *table, slg_error *err)
{
    SLG_TRY(slg_tally_as_read(table, &table->batch_arena, &table->tallies, err));
    for (size_t slot = 0; slot < slg_stride(table); slot++)
        SLG_TRY(settle_column(table, table->slots[slot], &table->tallies[slot], err));
    return renumber_cells(table, err);
}

/* ---- The limits, watched while a file is read so that it is refused early ---- */

static slg_status watch_labels(slg_table *table, const slg_column *column, size_t first_row,
                               slg_error *err)
{
    enum { USUAL = 1000 }; /* whole numbers up to this need no counting: there are too few */
    slg_dictionary *seen = &table->label_values;
    enum { GLANCE = 64 }; /* rows from one look to the next, until there is something to count */
    for (size_t i = first_row; i < table->rows && seen->count <= SLG_MAX_CLASSES;
         i += seen->count > 0 ? 1 : GLANCE) {
        const double x = slg_row(table, i)[column->slot];
        if (!isnan(x) && (fabs(x) > USUAL || x != (int)x))
            slg_dictionary_add(seen, &x, sizeof x, 0);
    }
    SLG_TRY(slg_dictionary_check(seen, err));
    if (seen->count <= SLG_MAX_CLASSES && column->words.count <= SLG_MAX_CLASSES) return SLG_OK;
    return refuse_classes(table, column, err);
}

/* The rows so far are enough to refuse the column, or to leave it out and read no more of it. */
static slg_status give_up_column(slg_table *table, slg_column *column, slg_error *err)
{
    if (column->chosen && (column->categorical || column->role == SLG_FOLD))
        return refuse_levels(table, column, err);
    slg_arena arena = {0};
    slg_tally *tallies = NULL;
    slg_status status = slg_tally_as_read(table, &arena, &tallies, err);
    if (status == SLG_OK) status = settle_column(table, column, &tallies[column->slot], err);
    slg_arena_free(&arena);
    for (size_t i = 0; i < table->rows; i++)
        *slg_walk(table, i, column->slot) = slg_word_cell(SLG_NONE);
    return status;
}

slg_status slg_watch_limits(slg_table *table, size_t first_row, slg_error *err)
{
    for (size_t slot = 0; slot < slg_stride(table); slot++) {
        slg_column *column = table->slots[slot];
        if (slg_holds_labels(table, column)) SLG_TRY(watch_labels(table, column, first_row, err));
        else if (column->words.count > SLG_MAX_LEVELS) SLG_TRY(give_up_column(table, column, err));
    }
    return SLG_OK;
}
