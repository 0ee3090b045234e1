#include "io/matrix.h"

#include "core/parallel.h"

enum { FEWEST_SPARSE_TERMS = 64, SPARSE_GAIN = 4 };
static const size_t BASELINE = SLG_NONE - 1; /* as the term of a word; SLG_NONE is an unseen one */

typedef struct coder {
    const slg_feature *feature;
    size_t first_term, missing_term;
    size_t *term_of; /* each word of the column */
    slg_unseen *unseen;
} coder;

typedef struct builder {
    const slg_table *table;
    const slg_encoding *encoding;
    coder *coders;
    slg_arena *arena;
} builder;

static slg_status prepare_coder(const builder *b, coder *c, slg_buffer *scratch, slg_error *err)
{
    const slg_feature *feature = c->feature;
    const slg_dictionary *words = &b->table->slots[feature->slot]->words;
    c->missing_term =
        feature->marks_missing ? c->first_term + slg_feature_terms(feature) - 1 : SLG_NONE;
    if (!feature->categorical) return SLG_OK;
    c->term_of = SLG_TAKE(b->arena, size_t, words->count);
    if (!c->term_of) return slg_arena_check(b->arena, err);
    for (size_t w = 0; w < words->count; w++) {
        const char *word = slg_dictionary_text(words, w);
        /* The levels of a table to learn from are distinct, however much alike. */
        const size_t level =
            b->table->purpose == SLG_LEARN
                ? slg_dictionary_find(&feature->levels.names, word, strlen(word))
                : slg_levels_match(&feature->levels, word, b->table->layout.letter_case, scratch);
        if (level == SLG_NONE && !*c->unseen->example)
            memcpy(c->unseen->example, word, slg_quotable(slg_span_of(word)));
        c->term_of[w] = level == SLG_NONE ? SLG_NONE
                        : level == feature->baseline
                            ? BASELINE
                            : c->first_term + level - (level > feature->baseline);
    }
    return slg_buffer_check(scratch, err);
}

/* Writes the terms of a row that are not zero, in order, and returns how many: at most two a
 * feature. */
static size_t encode_row(const builder *b, const double *row, int32_t *terms, double *values)
{
    size_t count = 0;
    for (const coder *c = b->coders; c < b->coders + b->encoding->count; c++) {
        const double cell = row[c->feature->slot];
        const bool missing = slg_is_missing(cell);
        size_t one = missing ? c->missing_term : SLG_NONE;
        if (!c->feature->categorical) {
            terms[count] = (int32_t)c->first_term;
            values[count] = missing ? c->feature->mean : cell;
            count += values[count] != 0 && !isnan(values[count]);
        } else if (!missing) {
            one = c->term_of[slg_word_in(cell)];
            if (one == SLG_NONE) c->unseen->count++;
        }
        if (one >= BASELINE) continue;
        terms[count] = (int32_t)one;
        values[count++] = 1;
    }
    return count;
}

typedef struct filling {
    const builder *builder;
    size_t parts, room; /* each part has room for the terms and values of a row */
    int32_t *terms;
    double *values, *dense;
} filling;

static void fill_part(void *context, size_t part, int worker)
{
    (void)worker;
    const filling *f = context;
    const builder *b = f->builder;
    int32_t *terms = f->terms + part * f->room;
    double *values = f->values + part * f->room;
    const slg_range rows = slg_part(b->table->rows, 1, part, f->parts);
    for (size_t i = rows.begin; i < rows.end; i++) {
        const size_t count = encode_row(b, slg_row(b->table, i), terms, values);
        for (size_t k = 0; k < count; k++) f->dense[i * b->encoding->terms + terms[k]] = values[k];
    }
}

static slg_status build_dense(const builder *b, slg_matrix *matrix, slg_error *err)
{
    enum { APART = 32 }; /* elements: the parts share no cache line */
    const size_t rows = b->table->rows, width = b->encoding->terms;
    filling f = {b, slg_parts_for(b->table, rows), .room = 2 * b->encoding->count + APART};
    f.terms = SLG_TAKE(b->arena, int32_t, f.parts * f.room);
    f.values = SLG_TAKE(b->arena, double, f.parts *f.room);
    f.dense = slg_take(b->arena, rows, width * sizeof *f.dense);
    SLG_TRY(slg_arena_check(b->arena, err));
    slg_parallel(slg_thread_budget(b->table->reader->threads), f.parts, fill_part, &f);
    matrix->dense = slg_row_major(f.dense, SLG_F64, rows, width);
    return SLG_OK;
}

static slg_status sparse_data(size_t rows, size_t width, const int64_t *starts,
                              const int32_t *terms, const double *values, slg_data **data,
                              slg_error *err)
{
    return slg_data_sparse(SLG_CSR, rows, width, slg_vector(starts, SLG_I64, rows + 1),
                           slg_vector(terms, SLG_I32, starts[rows]),
                           slg_vector(values, SLG_F64, starts[rows]), data, err);
}

static slg_status build_sparse(const builder *b, slg_matrix *matrix, slg_error *err)
{
    const size_t rows = b->table->rows;
    size_t most = rows * b->encoding->count + 1;
    for (const coder *c = b->coders; c < b->coders + b->encoding->count; c++)
        if (c->feature->marks_missing && !c->feature->categorical) most += rows;
    int64_t *starts = SLG_TAKE(b->arena, int64_t, rows + 1);
    int32_t *terms = SLG_TAKE(b->arena, int32_t, most);
    double *values = SLG_TAKE(b->arena, double, most);
    SLG_TRY(slg_arena_check(b->arena, err));
    for (size_t i = 0; i < rows; i++)
        starts[i + 1] =
            starts[i] + encode_row(b, slg_row(b->table, i), terms + starts[i], values + starts[i]);
    return sparse_data(rows, b->encoding->terms, starts, terms, values, &matrix->data, err);
}

static bool cells_are_terms(const slg_table *table, const slg_encoding *encoding)
{
    /* A stream keeps its incomplete rows, and a table does not. */
    const bool dropped = table->layout.missing == SLG_MISSING_DROP && table->purpose != SLG_PREDICT;
    for (size_t f = 0; f < encoding->count; f++) {
        const slg_feature *feature = &encoding->features[f];
        if (feature->categorical || feature->marks_missing || feature->slot != f ||
            (table->slots[f]->missing > 0 && !dropped))
            return false;
    }
    return true;
}

static slg_status encode_cells(slg_matrix *matrix, const slg_table *table,
                               const slg_encoding *encoding, slg_unseen *unseen, slg_error *err)
{
    if (cells_are_terms(table, encoding)) {
        matrix->dense = (slg_array){slg_row(table, 0), SLG_F64,           table->rows,
                                    encoding->count,   slg_stride(table), 1};
        return SLG_OK;
    }
    if (encoding->terms > INT32_MAX)
        return slg_fail(err, SLG_EINVAL, "there are more than 2^31 terms");
    const builder b = {table, encoding, SLG_TAKE(&matrix->arena, coder, encoding->count),
                       &matrix->arena};
    if (!b.coders) return slg_arena_check(b.arena, err);
    slg_status status = SLG_OK;
    slg_buffer scratch = {0};
    for (size_t f = 0, term = 0; status == SLG_OK && f < encoding->count; f++) {
        b.coders[f] = (coder){&encoding->features[f], term, .unseen = &unseen[f]};
        status = prepare_coder(&b, &b.coders[f], &scratch, err);
        term += slg_feature_terms(&encoding->features[f]);
    }
    slg_buffer_free(&scratch);
    SLG_TRY(status);
    const bool sparse =
        encoding->terms >= FEWEST_SPARSE_TERMS && encoding->terms > SPARSE_GAIN * encoding->count;
    return (sparse ? build_sparse : build_dense)(&b, matrix, err);
}

slg_status slg_matrix_build(slg_matrix *matrix, const slg_table *table,
                            const slg_encoding *encoding, slg_unseen *unseen, slg_error *err)
{
    if (table->format == SLG_LIBSVM)
        SLG_TRY(sparse_data(table->rows, table->terms, SLG_ITEMS(table->starts, int64_t),
                            SLG_ITEMS(table->indices, int32_t), SLG_ITEMS(table->values, double),
                            &matrix->data, err));
    else if (table->is_matrix) matrix->dense = table->dense;
    else SLG_TRY(encode_cells(matrix, table, encoding, unseen, err));
    if (!matrix->data) SLG_TRY(slg_data_dense(matrix->dense, &matrix->data, err));
    for (slg_field field = SLG_LABELS; field <= SLG_CLASSES; field++)
        if (table->fields[field].ptr)
            SLG_TRY(slg_data_set(matrix->data, field, table->fields[field], err));
    return SLG_OK;
}

void slg_matrix_free(slg_matrix *matrix)
{
    slg_data_free(matrix->data);
    slg_arena_free(&matrix->arena);
    *matrix = (slg_matrix){0};
}
