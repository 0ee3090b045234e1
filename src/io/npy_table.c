/* A .npy file as a table: a matrix of terms whose labels are in another file or, where it holds
 * its own target, columns like those of delimited text. */
#include "core/numbers.h"
#include "core/parallel.h"
#include "io/bounds.h"
#include "io/number.h"
#include "io/table.h"

slg_status slg_open_npy(slg_table *table, slg_error *err)
{
    const slg_reader *reader = table->reader;
    const slg_npy *npy = &table->npy;
    SLG_TRY(slg_npy_open(&table->npy, &table->source, err));
    const bool holds_target =
        reader->columns[SLG_TARGET].count + reader->columns[SLG_PROBABILITY].count > 0;
    const bool model_has_columns =
        table->encoding.features && table->model.header.count > table->encoding.terms;
    if (table->only_labels ||
        (!slg_setting(&reader->labels) && (holds_target || model_has_columns))) {
        table->dialect = (slg_dialect){.decimal = '.', .width = npy->cols};
        if (npy->cols <= SLG_MAX_COLUMNS) return SLG_OK;
        return slg_fail(err, SLG_EINVAL, "%s has more than the limit of %d columns",
                        table->source.name, SLG_MAX_COLUMNS);
    }
    table->is_matrix = true;
    table->terms = npy->cols;
    if (slg_npy_is_text(npy))
        return slg_fail(err, SLG_EINVAL, "%s holds strings, and features must be numbers",
                        table->source.name);
    if (table->purpose != SLG_LEARN && npy->cols != table->encoding.terms)
        return slg_fail(err, SLG_EINVAL, "%s has %zu columns, and the model has %zu terms",
                        table->source.name, npy->cols, table->encoding.terms);
    if (table->purpose == SLG_PREDICT || slg_setting(&reader->labels)) return SLG_OK;
    return slg_fail(
        err, SLG_EOPTION,
        "%s is a .npy array: give its labels with --labels FILE, or their column with --target",
        table->source.name);
}

static slg_status read_cell(slg_table *table, size_t row, slg_column *column, double *cell,
                            slg_error *err)
{
    slg_span word = {0};
    if (slg_npy_is_text(&table->npy)) {
        slg_npy_text(&table->npy, row, column->position, &table->scratch);
        SLG_TRY(slg_buffer_check(&table->scratch, err));
        word = slg_trim(slg_span_in(&table->scratch));
        if (slg_find_bad_text(word.text, word.length))
            return slg_fail_at(table, row + 1, column, err, "the string is not UTF-8 text");
        if (!column->spelled && slg_read_number(word.text, word.length, '.', cell) &&
            !slg_is_missing_number(table->reader, *cell))
            return SLG_OK;
    } else {
        *cell = slg_npy_number(&table->npy, row, column->position);
        if (isfinite(*cell) && !slg_is_missing_number(table->reader, *cell)) return SLG_OK;
        word = slg_span_of(isinf(*cell) ? "inf" : "");
    }
    const bool missing = slg_is_missing_word(table->reader, word);
    *cell = slg_word_cell(
        missing ? SLG_NONE : slg_dictionary_add(&column->words, word.text, word.length, row + 1));
    return slg_dictionary_check(&column->words, err);
}

slg_status slg_fill_npy(slg_table *table, size_t count, slg_error *err)
{
    const size_t first = table->rows_read, stride = slg_stride(table);
    table->rows = count = slg_min(count, table->npy.rows - first);
    table->ended = first + count == table->npy.rows;
    if (table->is_matrix)
        return slg_npy_matrix(&table->npy, first, count, NULL, &table->values, &table->dense, err);
    slg_mark_line(&table->lines, 0, first + 1);
    double *cell = slg_buffer_room(&table->cells, count * stride * sizeof *cell);
    if (!cell || table->lines.failed) return slg_out_of_memory(err);
    for (size_t row = first; row < first + count; row++)
        for (size_t slot = 0; slot < stride; slot++)
            SLG_TRY(read_cell(table, row, table->slots[slot], cell++, err));
    return SLG_OK;
}

static size_t usable_before(const slg_table *labels, size_t row)
{
    return labels->usable.size ? slg_count_byte(labels->usable.bytes, row, 1) : row;
}

static slg_array some_rows(slg_array cells, size_t first, size_t count)
{
    if (!cells.ptr) return cells;
    cells.ptr = (const double *)cells.ptr + first * cells.row_stride;
    cells.rows = count;
    return cells;
}

slg_status slg_join_labels(slg_table *table, slg_error *err)
{
    const slg_table *labels = table->labels;
    if (labels->rows_read != table->npy.rows)
        return slg_fail(err, SLG_EINVAL, "%s has %zu rows, but %s has %zu labels%s",
                        table->source.name, table->npy.rows, labels->source.name, labels->rows_read,
                        labels->format != SLG_DELIMITED ? ""
                        : labels->dialect.header
                            ? " below its header; --header no reads that as a label"
                            : "; --header yes passes over a header");
    const slg_ranks *ranks = &table->reader->ranks;
    const slg_range share = slg_distributed(ranks)
                                ? slg_part(table->npy.rows, 1, ranks->rank, ranks->size)
                                : (slg_range){0, table->npy.rows};
    SLG_TRY(slg_npy_matrix(&table->npy, share.begin, share.end - share.begin,
                           labels->usable.size ? labels->usable.bytes : NULL, &table->values,
                           &table->dense, err));
    table->rows = table->dense.rows;
    table->rows_read = share.end - share.begin;
    table->fields[SLG_CLASSES] = labels->fields[SLG_CLASSES];
    const size_t first = usable_before(labels, share.begin);
    for (slg_field field = SLG_LABELS; field < SLG_CLASSES; field++)
        table->fields[field] = some_rows(labels->fields[field], first, table->rows);
    table->folds = some_rows(labels->folds, first, table->rows);
    return SLG_OK;
}
