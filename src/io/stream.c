/* A file to predict, a batch at a time. */
#include "core/parallel.h"
#include "io/notes.h"

#include <stdlib.h>

struct slg_stream {
    slg_table *table;
    slg_unseen *unseen;
    size_t *kept_order; /* for each kept column in the order of the file, its place in a row */
    slg_matrix matrix;
    slg_batch batch;
    slg_report *report;
    bool failed;
};

static slg_status start(slg_stream *stream, slg_error *err)
{
    slg_table *table = stream->table;
    stream->unseen = SLG_TAKE(&table->arena, slg_unseen, table->encoding.count);
    stream->kept_order = SLG_TAKE(&table->arena, size_t, table->kept.count);
    const slg_array kept = slg_dictionary_array(&table->kept, &table->arena);
    SLG_TRY(slg_arena_check(&table->arena, err));
    for (size_t j = 0, k = 0; k < table->kept.count; j++) {
        const slg_column *column = &table->columns[j];
        if (column->kept)
            stream->kept_order[k++] =
                slg_dictionary_find(&table->kept, column->name, strlen(column->name));
    }
    SLG_TRY(slg_report_create(&stream->report, err));
    return kept.rows > 0 ? slg_report_set(stream->report, "kept", kept, err) : SLG_OK;
}

slg_status slg_stream_open(const char *path, const slg_reader *reader, const slg_report *like,
                           slg_stream **out, slg_error *err)
{
    if (out) *out = NULL;
    if (!path || !like || !out)
        return slg_fail(err, SLG_EINVAL, "path, like and out must not be NULL");
    slg_stream *stream = calloc(1, sizeof *stream);
    if (!stream) return slg_out_of_memory(err);
    fenv_t host;
    slg_hold_environment(&host);
    slg_status status = slg_table_open(path, reader, like, SLG_PREDICT, &stream->table, err);
    slg_restore_environment(&host);
    if (status == SLG_OK) status = start(stream, err);
    if (status == SLG_OK) *out = stream;
    else slg_stream_free(stream);
    return status;
}

static slg_status make_batch(slg_stream *stream, slg_error *err)
{
    slg_table *table = stream->table;
    const size_t rows = table->rows, count = table->kept.count;
    const char **kept = SLG_TAKE(&table->batch_arena, const char *, rows *count),
               *text = table->kept_text.bytes;
    unsigned char *incomplete =
        table->usable.size ? SLG_TAKE(&table->batch_arena, unsigned char, rows) : NULL;
    SLG_TRY(slg_arena_check(&table->batch_arena, err));
    for (size_t i = 0; i < rows * count; i++, text += strlen(text) + 1)
        kept[i - i % count + stream->kept_order[i % count]] = text;
    for (size_t i = 0; incomplete && i < rows; i++) incomplete[i] = !slg_is_usable(table, i);
    /* The engine refuses NaN, even where nobody will read the result. */
    for (size_t i = 0; incomplete && i < rows; i++)
        for (size_t slot = table->first_slot[SLG_OFFSET]; incomplete[i] && slot < slg_stride(table);
             slot++)
            slg_row(table, i)[slot] = 0;
    SLG_TRY(slg_matrix_build(&stream->matrix, table, &table->encoding, stream->unseen, err));
    stream->batch = (slg_batch){rows, stream->matrix.data,
                                slg_row_major(kept, SLG_TEXT, rows, count), incomplete};
    return SLG_OK;
}

static slg_status advance(slg_stream *stream, slg_error *err)
{
    slg_table *table = stream->table;
    while (!table->ended) {
        SLG_TRY(slg_table_next_batch(table, err));
        if (table->rows > 0) return make_batch(stream, err);
    }
    return slg_describe_reading(table, &table->encoding, stream->unseen, stream->report, err);
}

slg_status slg_stream_next(slg_stream *stream, const slg_batch **batch, slg_error *err)
{
    if (batch) *batch = NULL;
    if (!stream || !batch) return slg_fail(err, SLG_EINVAL, "stream and batch must not be NULL");
    if (stream->failed) return slg_fail(err, SLG_EINVAL, "the stream has failed before");
    slg_matrix_free(&stream->matrix);
    stream->batch = (slg_batch){0};
    fenv_t host;
    slg_hold_environment(&host);
    const slg_status status = advance(stream, err);
    slg_restore_environment(&host);
    stream->failed = status != SLG_OK;
    if (status == SLG_OK) *batch = &stream->batch;
    return status;
}

const slg_report *slg_stream_report(const slg_stream *stream)
{
    return stream ? stream->report : NULL;
}

void slg_stream_free(slg_stream *stream)
{
    if (!stream) return;
    slg_matrix_free(&stream->matrix);
    slg_report_free(stream->report);
    slg_table_free(stream->table);
    free(stream);
}
