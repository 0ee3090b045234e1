/* The names of a table's columns, and finding a column from what a user typed. */
#include "core/numbers.h"
#include "io/notes.h"
#include "io/number.h"
#include "io/table.h"

static const char *loose_key(const char *name, slg_buffer *key)
{
    (void)slg_normalize(name, true, key);
    for (size_t i = 0; i < key->size; i++)
        if (key->bytes[i] == ' ' || key->bytes[i] == '-') key->bytes[i] = '_';
    return slg_buffer_text(key);
}

/* A column with no name is called by its position. A repeated name gets a suffix, as in pandas. */
static slg_status add_name(slg_table *table, size_t j, slg_buffer *name, slg_error *err)
{
    slg_dictionary *header = &table->layout.header;
    const slg_span given = table->dialect.names ? table->dialect.names[j] : (slg_span){0};
    name->size = 0;
    if (given.length > 0) slg_buffer_add(name, given.text, given.length);
    else slg_buffer_print(name, "x%zu", j + 1);
    const size_t stem = name->size;
    for (size_t copy = 1;; copy = copy < 9 ? copy + 1 : copy + j) {
        SLG_TRY(slg_buffer_check(name, err));
        if (slg_dictionary_add(header, name->bytes, name->size, j) == j) break;
        SLG_TRY(slg_dictionary_check(header, err));
        name->size = stem;
        slg_buffer_print(name, ".%zu", copy);
    }
    if (name->size > stem && table->notes.count < 5)
        slg_note(&table->notes, "Column %zu repeats a name, and is called %s.", j + 1, name->bytes);
    return SLG_OK;
}

slg_status slg_make_columns(slg_table *table, slg_error *err)
{
    const size_t width = table->dialect.width;
    table->layout.named = table->dialect.header;
    table->columns = SLG_TAKE(&table->arena, slg_column, width);
    table->slots = SLG_TAKE(&table->arena, slg_column *, width);
    slg_status status = slg_arena_check(&table->arena, err);
    for (size_t j = 0; status == SLG_OK && j < width; j++)
        status = add_name(table, j, &table->scratch, err);
    for (size_t j = 0; status == SLG_OK && j < width; j++)
        table->columns[j] = (slg_column){slg_dictionary_text(&table->layout.header, j), j, SLG_NONE,
                                         .role = SLG_UNUSED};
    return status;
}

slg_column *slg_column_named(slg_table *table, const char *name)
{
    size_t j = slg_dictionary_get(&table->layout.header, name);
    if (j != SLG_NONE) return &table->columns[j];
    for (size_t k = table->loose_names.count ? SLG_NONE : 0; k < table->layout.header.count; k++) {
        const char *key = loose_key(table->columns[k].name, &table->scratch);
        j = slg_dictionary_get(&table->loose_names, key);
        if (j != SLG_NONE) table->columns[j].has_lookalike = true;
        else slg_dictionary_put(&table->loose_names, key, k);
    }
    j = slg_dictionary_get(&table->loose_names, loose_key(name, &table->scratch));
    return j == SLG_NONE || table->columns[j].has_lookalike ? NULL : &table->columns[j];
}

slg_advice slg_advise(const slg_dictionary *names, const char *typed)
{
    slg_advice advice = {""};
    size_t best = SIZE_MAX, length = 0;
    for (size_t i = 0; i < slg_min(names->count, 10000); i++) {
        const char *name = slg_dictionary_text(names, i);
        const size_t distance = slg_typing_distance(typed, name);
        if (distance >= best) continue;
        best = distance;
        (void)snprintf(advice.text, sizeof advice.text, "; did you mean '%s'?", name);
    }
    for (size_t i = 0; best == SIZE_MAX && i < names->count; i++) {
        const bool room = length < sizeof advice.text - 80;
        const slg_span name = slg_span_of(room ? slg_dictionary_text(names, i) : "...");
        length += snprintf(advice.text + length, sizeof advice.text - length, "%s%.*s",
                           i == 0 ? "; there are: " : ", ", SLG_QUOTE(name));
        if (!room) break;
    }
    return advice;
}

slg_status slg_find_column(slg_table *table, const char *setting, const char *name,
                           slg_column **column, slg_error *err)
{
    const size_t width = table->layout.header.count;
    double position = 0;
    const bool counts = strspn(name, "0123456789") == strlen(name) &&
                        slg_read_number(name, strlen(name), '.', &position);
    *column = slg_column_named(table, name);
    if (!*column && counts && position >= 1 && position <= (double)width)
        *column = &table->columns[(size_t)position - 1];
    if (*column) return SLG_OK;
    if (counts)
        return slg_fail(err, SLG_EOPTION, "--%s: %s has no column %.20s; they count from 1 to %zu",
                        setting, table->source.name, name, width);
    return slg_fail(err, SLG_EOPTION, "--%s: %s has no column '%.*s'%s", setting,
                    table->source.name, SLG_QUOTE(slg_span_of(name)),
                    slg_advise(&table->layout.header, name).text);
}
