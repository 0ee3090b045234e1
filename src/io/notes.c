#include "io/notes.h"

#include "io/cells.h"

#include <stdlib.h>

enum { MOST_LISTED = 20 };

void slg_note(slg_dictionary *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    notes->texts.failed |= length < 0;
    if (length < 0) return;
    slg_dictionary_add(notes, text, length, 0);
    free(text);
}

typedef struct account {
    const slg_table *table, *targets;
    const slg_encoding *encoding;
    slg_dictionary notes, left_out, missing; /* the last is tagged with counts */
    slg_buffer format, list;
    size_t listed;
    slg_arena arena;
} account;

static const char *plural(size_t count) { return count == 1 ? "" : "s"; }

/* Starts another item of the list; false once it is long enough. */
static bool next_item(account *a)
{
    if (a->listed++ >= MOST_LISTED) return false;
    if (a->listed > 1) slg_buffer_add(&a->list, ", ", 2);
    return true;
}

static void end_list(account *a, const char *lead)
{
    if (a->listed > MOST_LISTED)
        slg_buffer_print(&a->list, " and %zu more", a->listed - MOST_LISTED);
    if (a->listed > 0) slg_note(&a->notes, "%s: %s.", lead, slg_buffer_text(&a->list));
    a->listed = a->list.size = 0;
}

static void describe_format(account *a)
{
    const slg_table *table = a->table;
    const slg_dialect *dialect = &table->dialect;
    static const char separators[] = SLG_SEPARATORS;
    const char *known = strchr(separators, dialect->separator);
    const slg_span separator = known
                                   ? slg_choice_word(SLG_SEPARATOR_NAMES, (int)(known - separators))
                                   : (slg_span){&dialect->separator, 1};
    if (table->source.gzip) slg_buffer_print(&a->format, "gzipped ");
    if (table->format == SLG_NPY) slg_buffer_print(&a->format, "NumPy array");
    else if (table->format == SLG_LIBSVM)
        slg_buffer_print(&a->format, "LIBSVM text with indices from %d", table->layout.first_index);
    else
        slg_buffer_print(
            &a->format, "%.*s-separated text with%s%s", (int)separator.length, separator.text,
            dialect->decimal == ',' && !dialect->decimal_unseen ? " decimal commas and" : "",
            dialect->header ? " a header" : " no header");
    const size_t titles = a->targets->dialect.titles;
    if (titles > 0)
        slg_note(&a->notes, "Passed over %zu line%s above the table.", titles, plural(titles));
    for (size_t i = 0; i < a->targets->notes.count; i++)
        slg_dictionary_put(&a->notes, slg_dictionary_text(&a->targets->notes, i), 0);
}

static int compare_slots(const void *slot, const void *feature)
{
    const size_t wanted = *(const size_t *)slot, found = ((const slg_feature *)feature)->slot;
    return (wanted > found) - (wanted < found);
}

static bool is_unfit(const account *a, const slg_column *column)
{
    if (column->left_out || column->role != SLG_FEATURE) return false;
    return a->encoding->count < slg_role_count(a->table, SLG_FEATURE) &&
           !bsearch(&column->slot, a->encoding->features, a->encoding->count, sizeof(slg_feature),
                    compare_slots);
}

static void describe_columns(account *a)
{
    static const char *const leads[] = {
        [SLG_ROW_NAMES] = "Left out, as row names",
        [SLG_IDENTIFIER] = "Left out, as identifiers (--features keeps them)",
        [SLG_FREE_TEXT] = "Left out, as identifiers or free text (--features keeps them)",
        [SLG_NO_VALUES] = "Left out, with no values",
        [SLG_UNFIT] = "Left out, as empty or mostly distinct in the training rows"};
    const slg_table *table = a->table;
    if (table->is_matrix || table->purpose != SLG_LEARN) return;
    const slg_column *end = table->columns + table->dialect.width;
    for (enum slg_reason reason = SLG_ROW_NAMES; reason <= SLG_UNFIT; reason++) {
        for (const slg_column *column = table->columns; column < end; column++) {
            if (reason == SLG_UNFIT ? !is_unfit(a, column) : column->left_out != reason) continue;
            slg_dictionary_put(&a->left_out, column->name, 0);
            if (next_item(a))
                slg_buffer_print(&a->list, "%s",
                                 reason == SLG_ROW_NAMES && !table->dialect.names->length
                                     ? "the first column"
                                     : column->name);
        }
        end_list(a, leads[reason]);
    }
    for (const slg_feature *f = a->encoding->features;
         f < a->encoding->features + a->encoding->count; f++) {
        if (!f->categorical) continue;
        if (f->baseline == SLG_NONE && table->slots[f->slot]->reference)
            slg_note(&a->notes,
                     "--reference has no effect on %s: under a penalty every level has a term.",
                     f->name);
        if (!next_item(a)) continue;
        slg_buffer_print(&a->list, "%s (%zu", f->name, f->levels.names.count);
        if (f->baseline != SLG_NONE)
            slg_buffer_print(&a->list, ", baseline %s",
                             slg_dictionary_text(&f->levels.names, f->baseline));
        slg_buffer_add(&a->list, ")", 1);
    }
    end_list(a, "Read as levels");
}

static void describe_missing(account *a)
{
    const slg_table *table = a->targets;
    if (table->without_target > 0)
        slg_note(&a->notes, "Skipped %zu row%s with no target.", table->without_target,
                 plural(table->without_target));
    size_t cells = 0;
    for (size_t slot = 0; slot < slg_stride(table); slot++) {
        const slg_column *column = table->slots[slot];
        if (column->missing == 0) continue;
        cells += column->missing;
        slg_dictionary_put(&a->missing, column->name, column->missing);
        if (next_item(a)) slg_buffer_print(&a->list, "%s %zu", column->name, column->missing);
    }
    char lead[160];
    if (table->layout.missing == SLG_MISSING_DROP)
        (void)snprintf(lead, sizeof lead, "%s %zu row%s with a missing cell",
                       table->purpose == SLG_PREDICT ? "No prediction for" : "Dropped",
                       table->incomplete, plural(table->incomplete));
    else
        (void)snprintf(lead, sizeof lead, "%zu missing cell%s (a number gets the training mean%s)",
                       cells, plural(cells),
                       table->purpose == SLG_LEARN ? ", and the term [NA] marks each" : "");
    end_list(a, lead);
}

static void describe_unseen(account *a, const slg_unseen *unseen)
{
    for (size_t f = 0; !a->table->is_matrix && f < a->encoding->count; f++)
        if (unseen[f].count > 0 && next_item(a))
            slg_buffer_print(&a->list, "%s %zu (such as '%s')", a->encoding->features[f].name,
                             unseen[f].count, unseen[f].example);
    end_list(a, "Cells with a level unseen in training, which adds nothing to the score");
    const size_t ignored = a->table->ignored_values;
    if (ignored > 0)
        slg_note(&a->notes, "Ignored %zu value%s past the model's %zu features.", ignored,
                 plural(ignored), a->table->terms);
}

static slg_status set_texts(account *a, slg_report *report, const char *name,
                            const slg_dictionary *texts, slg_error *err)
{
    SLG_TRY(slg_dictionary_check(texts, err));
    if (texts->count == 0) return SLG_OK;
    const slg_array array = slg_dictionary_array(texts, &a->arena);
    return array.ptr ? slg_report_set(report, name, array, err) : slg_out_of_memory(err);
}

static slg_status set_count(slg_report *report, const char *name, size_t count, slg_error *err)
{
    return slg_report_set(report, name, slg_vector(&(double){(double)count}, SLG_F64, 1), err);
}

static slg_status set_entries(account *a, slg_report *report, slg_error *err)
{
    const slg_table *table = a->table, *targets = a->targets;
    double *cells = SLG_TAKE(&a->arena, double, a->missing.count);
    if (!cells || a->format.failed || a->list.failed) return slg_out_of_memory(err);
    for (size_t i = 0; i < a->missing.count; i++)
        cells[i] = (double)slg_dictionary_tag(&a->missing, i);
    SLG_TRY(slg_report_set(report, "format", slg_vector(&a->format.bytes, SLG_TEXT, 1), err));
    SLG_TRY(set_count(report, "rows_read", table->rows_read, err));
    SLG_TRY(set_texts(a, report, "target", &targets->layout.columns[SLG_TARGET], err));
    if (targets->target_assumed) SLG_TRY(set_count(report, "target_assumed", 1, err));
    if (table->fields[SLG_CLASSES].ptr)
        SLG_TRY(slg_report_set(report, "classes", table->fields[SLG_CLASSES], err));
    if (targets->reference_class != SLG_NONE)
        SLG_TRY(set_count(report, "reference_class", targets->reference_class, err));
    if (table->is_matrix) SLG_TRY(set_count(report, "first_index", table->layout.first_index, err));
    SLG_TRY(set_texts(a, report, "left_out", &a->left_out, err));
    SLG_TRY(set_texts(a, report, "missing_columns", &a->missing, err));
    if (a->missing.count > 0)
        SLG_TRY(slg_report_set(report, "missing_cells",
                               slg_vector(cells, SLG_F64, a->missing.count), err));
    return set_texts(a, report, "notes", &a->notes, err);
}

slg_status slg_describe_reading(const slg_table *table, const slg_encoding *encoding,
                                const slg_unseen *unseen, slg_report *report, slg_error *err)
{
    account a = {table, slg_targets(table), .encoding = encoding};
    describe_format(&a);
    describe_columns(&a);
    describe_missing(&a);
    describe_unseen(&a, unseen);
    const slg_status status = set_entries(&a, report, err);
    slg_dictionary_free(&a.notes);
    slg_dictionary_free(&a.left_out);
    slg_dictionary_free(&a.missing);
    slg_buffer_free(&a.format);
    slg_buffer_free(&a.list);
    slg_arena_free(&a.arena);
    return status;
}
