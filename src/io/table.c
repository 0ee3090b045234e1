/* Reading a file into a table: the steps, in order. */
#include "io/table.h"

#include "core/numbers.h"
#include "core/parallel.h"
#include "io/bounds.h"
#include "io/number.h"

#include <stdlib.h>

enum { BATCH_CELLS = 1 << 19 };

/* ---- Opening ---- */

static slg_status recall_model(slg_table *table, const slg_report *like, slg_error *err)
{
    SLG_TRY(slg_encoding_read(like, &table->model, &table->encoding, err));
    table->terms = table->encoding.terms;
    if (table->layout.missing == SLG_MISSING_FILL) table->layout.missing = table->model.missing;
    table->layout.letter_case = table->model.letter_case;
    table->layout.first_index = table->model.first_index;
    if (table->purpose == SLG_PREDICT) return SLG_OK;

    slg_array classes = {0};
    SLG_TRY(slg_report_get(like, "classes", &classes, err));
    table->numeric_classes = classes.type != SLG_TEXT;
    for (int64_t k = 0; k < classes.rows * classes.cols; k++) {
        const slg_spelling number =
            slg_spell_number(table->numeric_classes ? ((const double *)classes.ptr)[k] : 0);
        SLG_TRY(slg_levels_add(&table->classes,
                               table->numeric_classes ? number.text : slg_text_at(classes, k),
                               table->layout.letter_case, err));
    }
    return SLG_OK;
}

/* A setting that cannot apply is refused, and not ignored. */
static slg_status check_settings(const slg_table *table, slg_error *err)
{
    const slg_reader *reader = table->reader;
    const char *name = table->source.name;
    if (table->only_labels) return SLG_OK;
    if (slg_setting(&reader->labels) && table->format != SLG_NPY)
        return slg_fail(err, SLG_EOPTION, "--labels goes with .npy features, and %s holds its own",
                        name);
    if (table->is_matrix && reader->columns[SLG_FEATURE].count + reader->drop.count > 0)
        return slg_fail(err, SLG_EOPTION,
                        "--features and --drop need columns, and %s is read as one matrix", name);
    if (table->is_matrix && table->purpose == SLG_PREDICT &&
        table->model.columns[SLG_OFFSET].count + reader->keep.count +
                reader->columns[SLG_OFFSET].count >
            0)
        return slg_fail(err, SLG_EOPTION,
                        "offsets and --keep need columns, and %s is read as one matrix", name);
    if (!slg_distributed(&reader->ranks) || table->purpose == SLG_PREDICT) return SLG_OK;
    if (table->is_matrix && slg_source_is_plain(&table->source)) return SLG_OK;
    return slg_fail(
        err, SLG_EINVAL,
        "ranks can share only an uncompressed LIBSVM file, or .npy with --labels; %s is neither",
        name);
}

static slg_status open_format(slg_table *table, slg_error *err)
{
    static slg_span label_column = {"label", sizeof "label" - 1};
    if (table->format == SLG_NPY) return slg_open_npy(table, err);
    if (table->format == SLG_LIBSVM) {
        table->is_matrix = true;
        table->dialect =
            (slg_dialect){.decimal = '.', .width = 1, .line = 1, .names = &label_column};
        return SLG_OK;
    }
    const slg_hints hints = {table->model.named ? &table->model.header : NULL,
                             table->encoding.features && !table->only_labels, table->only_labels};
    return slg_guess_dialect(&table->source, hints, &table->arena, &table->dialect, err);
}

static slg_status open_table(slg_table *table, const char *path, const slg_report *like,
                             slg_error *err)
{
    if (like) SLG_TRY(recall_model(table, like, err));
    SLG_TRY(slg_source_open(&table->source, path, table->reader, err));
    SLG_TRY(slg_guess_format(&table->source, &table->format, err));
    SLG_TRY(open_format(table, err));
    SLG_TRY(check_settings(table, err));
    if (table->is_matrix && table->format == SLG_NPY) return SLG_OK;

    if (like && !table->encoding.features && !table->is_matrix && !table->only_labels) {
        if (table->terms > table->dialect.width)
            return slg_fail(err, SLG_EINVAL, "%s has %zu columns, and the model has %zu terms",
                            table->source.name, table->dialect.width, table->terms);
        SLG_TRY(slg_encoding_name_terms(&table->model, &table->encoding, err));
    }
    SLG_TRY(slg_assign_roles(table, err));
    if (table->format == SLG_NPY) return SLG_OK;
    if (slg_is_shared_libsvm(table)) SLG_TRY(slg_source_share(&table->source, err));
    return slg_pieces_start(&table->pieces, &table->source, table->dialect.separator,
                            table->dialect.line, err);
}

static slg_table *create(const slg_reader *reader, slg_purpose purpose)
{
    slg_table *table = calloc(1, sizeof *table);
    if (!table) return NULL;
    table->reader = reader = slg_reader_or_defaults(reader);
    table->purpose = purpose;
    table->format = reader->format;
    table->layout = (slg_layout){
        .missing = reader->missing, .letter_case = reader->letter_case, .first_index = 1};
    table->least_index = table->reference_class = SLG_NONE;
    return table;
}

slg_status slg_table_open(const char *path, const slg_reader *reader, const slg_report *like,
                          slg_purpose purpose, slg_table **out, slg_error *err)
{
    *out = create(reader, purpose);
    return *out ? open_table(*out, path, like, err) : slg_out_of_memory(err);
}

/* ---- Reading ---- */

static slg_status fill(slg_table *table, size_t npy_rows, slg_error *err)
{
    const size_t before = table->rows;
    if (table->format == SLG_NPY) {
        SLG_TRY(slg_fill_npy(table, npy_rows, err));
    } else {
        SLG_TRY((table->format == SLG_LIBSVM ? slg_fill_libsvm : slg_fill_delimited)(table, err));
        table->ended = table->pieces.now.count == 0;
    }
    table->rows_read += table->rows - before;
    const bool watched = table->purpose == SLG_LEARN && !table->ended;
    return watched ? slg_watch_limits(table, before, err) : SLG_OK;
}

static slg_status check_some_remain(const slg_table *table, slg_error *err)
{
    const char *name = table->source.name;
    if (table->rows > table->without_target + table->incomplete || slg_is_shared_libsvm(table))
        return SLG_OK;
    if (table->rows == 0) return slg_fail(err, SLG_EINVAL, "%s has no rows", name);
    if (table->incomplete > 0)
        return slg_fail(err, SLG_EINVAL, "every row of %s has a missing cell", name);
    return slg_fail_at(table, 0, table->slots[table->first_slot[SLG_TARGET]], err,
                       "this target is missing in every row; choose another with --target");
}

static slg_status settle(slg_table *table, slg_error *err)
{
    if (table->format == SLG_LIBSVM) SLG_TRY(slg_settle_libsvm(table, err));
    if (table->is_matrix && table->purpose == SLG_PREDICT) return SLG_OK;
    SLG_TRY(slg_settle_types(table, err));
    SLG_TRY(slg_choose_rows(table, err));
    if (table->purpose != SLG_PREDICT) {
        SLG_TRY(check_some_remain(table, err));
        SLG_TRY(slg_settle_target(table, err));
    }
    slg_pack_rows(table);
    return slg_dictionary_check(&table->notes, err);
}

slg_status slg_table_next_batch(slg_table *table, slg_error *err)
{
    table->rows = table->cells.size = table->lines.size = table->kept_text.size =
        table->usable.size = 0;
    table->starts.size = table->indices.size = table->values.size = 0;
    for (size_t slot = 0; slot < slg_stride(table); slot++)
        slg_dictionary_free(&table->slots[slot]->words);
    slg_arena_free(&table->batch_arena);
    table->sums = NULL;
    slg_npy_release(&table->npy);
    SLG_TRY(fill(table, BATCH_CELLS / slg_max(table->npy.cols, 8) + 1, err));
    if (table->format == SLG_NPY) SLG_TRY(slg_source_report(&table->source, err));
    return settle(table, err);
}

/* Growing step by step would leave the smaller blocks resident. */
static void expect_growth(slg_table *table, double factor)
{
    slg_buffer *buffers[] = {&table->cells, &table->starts, &table->indices, &table->values};
    for (size_t i = 0; i < sizeof buffers / sizeof(slg_buffer *); i++)
        slg_buffer_expect(buffers[i], 1.05 * factor * (double)buffers[i]->size);
}

static slg_status fill_all(slg_table *table, slg_error *err)
{
    for (bool first = true; !table->ended; first = false) {
        const double loaded = (double)(table->source.position - table->source.first);
        SLG_TRY(fill(table, SIZE_MAX, err));
        if (first)
            expect_growth(table, (double)(table->source.size - table->source.first) / loaded);
    }
    slg_pieces_free(&table->pieces);
    return SLG_OK;
}

static slg_status read_labels(slg_table *table, const slg_report *like, slg_error *err)
{
    slg_table *labels = table->labels = create(table->reader, table->purpose);
    if (!labels) return slg_out_of_memory(err);
    labels->only_labels = true;
    labels->format = SLG_ANY_FORMAT;
    SLG_TRY(open_table(labels, slg_setting(&table->reader->labels), like, err));
    if (labels->format == SLG_LIBSVM)
        return slg_fail(err, SLG_EINVAL, "%s is a LIBSVM file, and not a list of labels",
                        labels->source.name);
    SLG_TRY(fill_all(labels, err));
    SLG_TRY(settle(labels, err));
    return slg_join_labels(table, err);
}

/* The least and the greatest LIBSVM index of all ranks, from a sum in which each fills one place.
 */
static slg_status agree_on_indices(slg_table *table, double *all, slg_error *err)
{
    const slg_ranks *ranks = &table->reader->ranks;
    all[2 * ranks->rank] = (double)slg_min(table->least_index, SLG_MAX_FEATURE_INDEX + 1);
    all[2 * ranks->rank + 1] = (double)table->most_index;
    SLG_TRY(slg_ranks_sum(ranks, all, 2 * (size_t)ranks->size, err));
    for (int rank = 0; rank < ranks->size; rank++) {
        table->least_index = slg_min(table->least_index, (size_t)all[2 * rank]);
        table->most_index = slg_max(table->most_index, (size_t)all[2 * rank + 1]);
    }
    return SLG_OK;
}

static bool needs_labels(const slg_table *table)
{
    return table->is_matrix && table->format == SLG_NPY;
}

/* What a rank does alone, before the first sum. */
static slg_status load(const char *path, const slg_reader *reader, const slg_report *like,
                       slg_table **table, double **sums, slg_error *err)
{
    SLG_TRY(slg_table_open(path, reader, like, like ? SLG_TEST : SLG_LEARN, table, err));
    SLG_TRY(needs_labels(*table) ? read_labels(*table, like, err) : fill_all(*table, err));
    if (slg_is_shared_libsvm(*table))
        *sums = SLG_TAKE(&(*table)->arena, double, 2 * (size_t)reader->ranks.size);
    return slg_arena_check(&(*table)->arena, err);
}

slg_status slg_table_read(const char *path, const slg_reader *reader, const slg_report *like,
                          slg_table **out, slg_error *err)
{
    if (out) *out = NULL;
    if (!path || !out) return slg_fail(err, SLG_EINVAL, "path and out must not be NULL");
    reader = slg_reader_or_defaults(reader);
    slg_table *table = NULL;
    double *sums = NULL;
    fenv_t host;
    slg_hold_environment(&host);
    slg_status status =
        slg_ranks_agree(&reader->ranks, load(path, reader, like, &table, &sums, err), err);
    if (status == SLG_OK && sums) status = agree_on_indices(table, sums, err);
    if (status == SLG_OK && table && !needs_labels(table))
        status = slg_ranks_agree(&reader->ranks, settle(table, err), err);
    slg_restore_environment(&host);
    if (status == SLG_OK) *out = table;
    else slg_table_free(table);
    return status;
}

static void release(slg_table *table)
{
    if (!table) return;
    for (size_t j = 0; table->columns && j < table->dialect.width; j++)
        slg_dictionary_free(&table->columns[j].words);
    slg_buffer *buffers[] = {&table->cells,  &table->lines,   &table->kept_text, &table->usable,
                             &table->starts, &table->indices, &table->values,    &table->scratch};
    for (size_t i = 0; i < sizeof buffers / sizeof(slg_buffer *); i++) slg_buffer_free(buffers[i]);
    slg_dictionary_free(&table->kept);
    slg_dictionary_free(&table->label_values);
    slg_dictionary_free(&table->loose_names);
    slg_dictionary_free(&table->notes);
    slg_layout_free(&table->model);
    slg_layout_free(&table->layout);
    slg_encoding_free(&table->encoding);
    slg_levels_free(&table->classes);
    slg_pieces_free(&table->pieces);
    slg_npy_close(&table->npy);
    slg_source_close(&table->source);
    slg_arena_free(&table->arena);
    slg_arena_free(&table->batch_arena);
    free(table);
}

void slg_table_free(slg_table *table)
{
    if (table) release(table->labels);
    release(table);
}

int64_t slg_table_rows(const slg_table *table) { return table ? (int64_t)table->rows : 0; }

slg_array slg_table_field(const slg_table *table, slg_field field)
{
    return table && (unsigned)field <= SLG_CLASSES ? table->fields[field] : (slg_array){0};
}
