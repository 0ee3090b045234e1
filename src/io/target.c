/* What is known of each row: labels become classes, successes proportions, and all is checked. */
#include "core/parallel.h"
#include "io/notes.h"
#include "io/number.h"
#include "io/table.h"

/* ---- Numbers ---- */

static slg_status check_cell(const slg_table *table, size_t row, size_t slot, slg_error *err)
{
    const slg_column *column = table->slots[slot];
    const double *cells = slg_row(table, row), x = cells[slot];
    const char *rule = NULL;
    if (column->role == SLG_PROBABILITY && (x < 0 || x > 1)) rule = "a probability is from 0 to 1";
    if (column->role == SLG_WEIGHT && x < 0) rule = "a weight cannot be negative";
    if (column->role == SLG_TRIALS && x < 0) rule = "a number of trials cannot be negative";
    if (column->role == SLG_TARGET && (x < 0 || x > cells[table->first_slot[SLG_TRIALS]]))
        rule = "successes are from 0 to the number of trials";
    if (!rule) return SLG_OK;
    return slg_fail_at(table, slg_line_of(table, row), column, err, "the value is %s, but %s",
                       slg_spell_number(x).text, rule);
}

static slg_status settle_numbers(slg_table *table, slg_error *err)
{
    const size_t *first = table->first_slot;
    const bool has_trials = slg_role_count(table, SLG_TRIALS) > 0;
    const size_t begin = first[has_trials ? SLG_TARGET : SLG_PROBABILITY], end = first[SLG_OFFSET];
    for (size_t i = 0; begin < end && i < table->rows; i++) {
        if (!slg_is_usable(table, i)) continue;
        for (size_t slot = end; slot-- > begin;) SLG_TRY(check_cell(table, i, slot, err));
        if (!has_trials) continue;
        double *row = slg_row(table, i), *trials = &row[first[SLG_TRIALS]];
        if (slg_role_count(table, SLG_TARGET) > 0 && *trials > 0) row[first[SLG_TARGET]] /= *trials;
        if (slg_role_count(table, SLG_WEIGHT) > 0) *trials *= row[first[SLG_WEIGHT]];
    }
    return SLG_OK;
}

/* ---- Classes ---- */

enum { FILLED = 10 }; /* rows of a class, beyond which they need no counting */

static size_t word_at(const slg_table *table, size_t row, const slg_column *column)
{
    const size_t as_read = slg_word_in(*slg_walk(table, row, column->slot));
    return column->level_of ? column->level_of[as_read] : as_read;
}

static slg_status add_class(slg_table *table, const char *name, slg_error *err)
{
    return slg_levels_add(&table->classes, name, table->layout.letter_case, err);
}

static slg_status match_class(slg_table *table, const slg_levels *classes, const char *word,
                              size_t *class_index, slg_error *err)
{
    *class_index = slg_levels_match(classes, word, table->layout.letter_case, &table->scratch);
    return slg_buffer_check(&table->scratch, err);
}

static slg_status refuse_class(const slg_table *table, const char *setting, const char *label,
                               slg_error *err)
{
    return slg_fail(err, SLG_EOPTION, "--%s: %s has no class '%.60s'%s", setting,
                    table->source.name, label, slg_advise(&table->classes.names, label).text);
}

static slg_status classes_of_proportions(slg_table *table, slg_error *err)
{
    const size_t count = slg_role_count(table, SLG_PROBABILITY);
    if (slg_setting(&table->reader->positive))
        return slg_fail(err, SLG_EOPTION, "--positive needs labels, and not proportions or counts");
    table->numeric_classes = count < 2;
    for (size_t k = 0; k < (count < 2 ? 2 : count); k++)
        SLG_TRY(add_class(table,
                          count < 2 ? slg_spell_number((double)k).text
                                    : table->slots[table->first_slot[SLG_PROBABILITY] + k]->name,
                          err));
    return SLG_OK;
}

/* Beside well-filled classes, one with a single row is mostly a slip or a row of totals. */
static void note_lone_classes(slg_table *table, const slg_column *column, const size_t *uses)
{
    enum { MOST_LONE = 3 };
    const slg_dictionary *words = &column->words;
    size_t lone = 0, filled = 0;
    for (size_t w = 0; w < words->count; w++) {
        lone += uses[w] == 1;
        filled += uses[w] >= FILLED;
    }
    for (size_t w = 0; lone <= MOST_LONE && lone < filled && w < words->count; w++)
        if (uses[w] == 1)
            slg_note(&table->notes, "%s has '%.60s' once, on line %zu, as a class of its own.",
                     column->name, slg_dictionary_text(words, w), slg_dictionary_tag(words, w));
}

static slg_status classes_of_labels(slg_table *table, const slg_column *column, slg_error *err)
{
    size_t *uses = SLG_TAKE(&table->batch_arena, size_t, column->words.count);
    if (!uses) return slg_arena_check(&table->batch_arena, err);
    for (size_t i = 0, filled = 0; i < table->rows && filled < column->words.count; i++)
        if (slg_is_usable(table, i)) filled += ++uses[word_at(table, i, column)] == FILLED;
    if (!slg_is_shared_libsvm(table) && !slg_setting(&table->reader->positive))
        note_lone_classes(table, column, uses);
    table->numeric_classes = true;
    for (size_t w = 0; w < column->words.count; w++) {
        const char *word = slg_dictionary_text(&column->words, w);
        double value = 0;
        table->numeric_classes &= slg_level_number(word, &value);
        if (uses[w] > 0) SLG_TRY(add_class(table, word, err));
    }
    return SLG_OK;
}

/* Makes the classes "not X" and "X"; or, if there are only two, puts X second. */
static slg_status single_out(slg_table *table, const char *label, slg_error *err)
{
    double value = 0;
    const bool shared = slg_is_shared_libsvm(table) && slg_level_number(label, &value);
    if (shared) SLG_TRY(add_class(table, slg_spell_number(value).text, err));
    size_t k = 0;
    SLG_TRY(match_class(table, &table->classes, label, &k, err));
    if (k == SLG_NONE) return refuse_class(table, "positive", label, err);
    const size_t count = shared ? SIZE_MAX : table->classes.names.count;
    if (count == 1 || (count == 2 && k == 1)) return SLG_OK;

    slg_levels all = table->classes;
    const char *positive = slg_dictionary_text(&all.names, k);
    slg_buffer rest = {0};
    slg_buffer_print(&rest, count == 2 ? "%s" : "not %s",
                     count == 2 ? slg_dictionary_text(&all.names, 1) : positive);
    if (count > 2) slg_dictionary_put(&table->layout.positive, positive, 0);
    table->classes = (slg_levels){0};
    table->numeric_classes = false;
    slg_status status = slg_buffer_check(&rest, err);
    if (status == SLG_OK) status = add_class(table, rest.bytes, err);
    if (status == SLG_OK) status = add_class(table, positive, err);
    slg_buffer_free(&rest);
    slg_levels_free(&all);
    return status;
}

static slg_status learn_classes(slg_table *table, const slg_column *column, slg_error *err)
{
    if (!column) return classes_of_proportions(table, err);
    SLG_TRY(classes_of_labels(table, column, err));
    const char *positive = slg_setting(&table->reader->positive);
    if (positive) SLG_TRY(single_out(table, positive, err));
    if (table->classes.names.count == 1 && !slg_is_shared_libsvm(table))
        return slg_fail_at(table, 0, column, err,
                           "only one class was found, '%.60s', and a fit needs two",
                           slg_dictionary_text(&table->classes.names, 0));
    if (!column->reference) return SLG_OK;
    SLG_TRY(match_class(table, &table->classes, column->reference, &table->reference_class, err));
    return table->reference_class == SLG_NONE
               ? refuse_class(table, "reference", column->reference, err)
               : SLG_OK;
}

/* The model's own positive label, unless the settings give one. */
static slg_status recall_positive(slg_table *table, slg_error *err)
{
    const char *label = slg_setting(&table->reader->positive);
    if (!label) label = slg_setting(&table->model.positive);
    if (!label) return SLG_OK;
    size_t k = 0;
    SLG_TRY(match_class(table, &table->classes, label, &k, err));
    if (k == 0 || table->classes.names.count != 2)
        return slg_fail(err, SLG_EOPTION,
                        "--positive: the model was not fitted for '%.60s' against the rest", label);
    slg_dictionary_put(&table->layout.positive, label, 0);
    return SLG_OK;
}

static slg_status set_class_field(slg_table *table, slg_error *err)
{
    const slg_dictionary *names = &table->classes.names;
    double *values = SLG_TAKE(&table->arena, double, names->count);
    table->fields[SLG_CLASSES] = table->numeric_classes
                                     ? slg_vector(values, SLG_F64, names->count)
                                     : slg_dictionary_array(names, &table->arena);
    SLG_TRY(slg_arena_check(&table->arena, err));
    for (size_t k = 0; table->numeric_classes && k < names->count; k++)
        (void)slg_level_number(slg_dictionary_text(names, k), &values[k]);
    return SLG_OK;
}

/* The label that each word stands for; NaN if it is no class. */
static slg_status label_words(slg_table *table, const slg_dictionary *words, double *labels,
                              slg_error *err)
{
    const char *label = slg_setting(&table->layout.positive);
    slg_levels positive = {0};
    slg_status status = slg_dictionary_check(&table->layout.positive, err);
    if (status == SLG_OK && label)
        status = slg_levels_add(&positive, label, table->layout.letter_case, err);
    for (size_t w = 0, k = 0; status == SLG_OK && w < words->count; w++) {
        const char *word = slg_dictionary_text(words, w);
        status = match_class(table, label ? &positive : &table->classes, word, &k, err);
        /* The levels of a table to learn from are distinct, however much alike. */
        if (label) k = k == 0 && (table->purpose != SLG_LEARN || strcmp(word, label) == 0);
        labels[w] = k == SLG_NONE            ? NAN
                    : table->numeric_classes ? slg_at(table->fields[SLG_CLASSES], k, 0)
                                             : (double)k;
    }
    slg_levels_free(&positive);
    return status;
}

typedef struct labelling {
    const slg_table *table;
    const slg_column *column;
    const double *labels;
} labelling;

/* Returns how many rows it left as they were, because their word is no class. */
static double label_rows(const void *context, slg_range rows)
{
    const labelling *l = context;
    size_t unknown = 0;
    for (size_t i = rows.begin; i < rows.end; i++) {
        if (!slg_is_usable(l->table, i)) continue;
        const double label = l->labels[word_at(l->table, i, l->column)];
        if (isnan(label)) unknown++;
        else slg_row(l->table, i)[l->column->slot] = label;
    }
    return (double)unknown;
}

static slg_status write_labels(slg_table *table, slg_column *column, slg_error *err)
{
    double *labels = SLG_TAKE(&table->batch_arena, double, column->words.count);
    if (!labels) return slg_arena_check(&table->batch_arena, err);
    SLG_TRY(label_words(table, &column->words, labels, err));
    const double unknown = slg_sum_chunks(slg_thread_budget(table->reader->threads), table->rows, 1,
                                          label_rows, &(labelling){table, column, labels});
    for (size_t i = 0; unknown > 0 && i < table->rows; i++) {
        if (!slg_is_usable(table, i) || !isnan(slg_row(table, i)[column->slot])) continue;
        const char *word = slg_dictionary_text(&column->words, word_at(table, i, column));
        return slg_fail_at(table, slg_line_of(table, i), column, err,
                           "'%.60s' is not a class of the model%s", word,
                           slg_advise(&table->classes.names, word).text);
    }
    slg_dictionary_free(&column->words);
    return SLG_OK;
}

slg_status slg_settle_target(slg_table *table, slg_error *err)
{
    slg_column *column = table->slots[table->first_slot[SLG_TARGET]];
    if (!slg_holds_labels(table, column)) column = NULL;
    SLG_TRY(settle_numbers(table, err));
    SLG_TRY(table->purpose == SLG_LEARN ? learn_classes(table, column, err)
                                        : recall_positive(table, err));
    SLG_TRY(set_class_field(table, err));
    if (column) SLG_TRY(write_labels(table, column, err));
    /* The fit gathers the classes of all the ranks. */
    if (table->purpose == SLG_LEARN && slg_is_shared_libsvm(table) && table->numeric_classes)
        table->fields[SLG_CLASSES] = (slg_array){0};
    return SLG_OK;
}
