/* LIBSVM text into compressed rows: "label qid:3 index:value index:value # comment". A piece's
 * colons and lines bound what it holds, so each writes straight into the table's arrays. */
#include "core/numbers.h"
#include "io/bounds.h"
#include "io/number.h"
#include "io/table.h"

typedef struct part { /* what one piece gives */
    double *labels, *values;
    int64_t *ends;
    int32_t *indices;
    size_t rows, count, least_index, most_index, ignored;
    slg_buffer marks;
} part;

typedef struct parser {
    const slg_table *table;
    part *parts;
    size_t first_index; /* taken from each index; while it is unknown 1, and put right at the end */
    size_t lowest, end; /* an index below `lowest` is an error, and one from `end` on is ignored */
} parser;

static bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r'; }
static bool ends_line(char c) { return c == '\n' || c == '#'; }
static bool ends_token(char c) { return is_space(c) || ends_line(c); }

static const char *skip_spaces(const char *at)
{
    while (is_space(*at)) at++;
    return at;
}

static slg_span token_at(const char *at) { return (slg_span){at, strcspn(at, " \t\r\n#")}; }

static slg_status read_label(const parser *p, const char **at, size_t line, double *label,
                             slg_error *err)
{
    const slg_span token = token_at(*at);
    const bool absent = memchr(token.text, ':', token.length);
    if (!absent) *at += token.length;
    if (p->table->purpose == SLG_PREDICT || slg_read_number(token.text, token.length, '.', label))
        return SLG_OK;
    if (absent) return slg_fail_at(p->table, line, NULL, err, "the row has no label");
    if (memchr(token.text, ',', token.length))
        return slg_fail_at(
            p->table, line, NULL, err,
            "'%.*s' is a list of labels; multilabel data needs one fit for each label",
            SLG_QUOTE(token));
    return slg_fail_at(p->table, line, NULL, err, "the label '%.*s' is not a number",
                       SLG_QUOTE(token));
}

static slg_status refuse_pair(const parser *p, const char *at, size_t index, size_t line,
                              slg_error *err)
{
    const slg_span token = token_at(at);
    if (index > SLG_MAX_FEATURE_INDEX)
        return slg_fail_at(p->table, line, NULL, err, "the index in '%.*s' is past the limit of %d",
                           SLG_QUOTE(token), SLG_MAX_FEATURE_INDEX);
    if (index < p->lowest && slg_starts_with(token, "0:"))
        return slg_fail_at(
            p->table, line, NULL, err,
            "'%.*s' has index 0, but indices were taken to start at 1; --index-base 0 "
            "is for a file, to fit or to predict, whose indices start at 0",
            SLG_QUOTE(token));
    return slg_fail_at(p->table, line, NULL, err, "'%.*s' is not index:value with a finite value",
                       SLG_QUOTE(token));
}

static slg_status read_pairs(const parser *p, part *out, const char **cursor, const char *end,
                             size_t line, slg_error *err)
{
    const char *at = skip_spaces(*cursor);
    if (*at == 'q' && strncmp(at, "qid:", 4) == 0) at = skip_spaces(at + token_at(at).length);
    for (; !ends_line(*at); at = skip_spaces(at)) {
        const char *start = at;
        size_t index = 0;
        for (; slg_is_digit(*at) && index <= SLG_MAX_FEATURE_INDEX; at++)
            index = 10 * index + (*at - '0');
        double value = 1;
        if (at == start || *at != ':') at = NULL;
        else if (at[1] == '1' && at[2] == ' ') at += 2; /* most values of most files */
        else at = slg_scan_number(at + 1, end, '.', &value);
        if (!at || !ends_token(*at) || index < p->lowest || index > SLG_MAX_FEATURE_INDEX)
            return refuse_pair(p, start, index, line, err);
        if (index >= p->end) {
            out->ignored++;
            continue;
        }
        out->least_index = slg_min(out->least_index, index);
        out->most_index = slg_max(out->most_index, index);
        out->indices[out->count] = (int32_t)index - (int32_t)p->first_index;
        out->values[out->count++] = value;
    }
    *cursor = at;
    return SLG_OK;
}

static slg_status read_piece(void *context, const slg_piece *piece, size_t index, slg_error *err)
{
    const parser *p = context;
    part out = p->parts[index]; /* a copy, so that neighbours share no cache line */
    const char *at = piece->text.bytes, *end = at + piece->text.size;
    slg_status status = SLG_OK;
    for (size_t line = piece->first_line; status == SLG_OK && at < end; line++) {
        at = skip_spaces(at);
        if (!ends_line(*at)) {
            status = read_label(p, &at, line, &out.labels[out.rows], err);
            if (status == SLG_OK) status = read_pairs(p, &out, &at, end, line, err);
            out.ends[out.rows] = (int64_t)out.count;
            slg_mark_line(&out.marks, out.rows++, line);
        }
        at = (*at == '\n' ? at : (const char *)memchr(at, '\n', end - at)) + 1;
    }
    p->parts[index] = out;
    return status;
}

/* Comments and blank lines leave a gap after the piece before. */
static void close_gap(slg_buffer *buffer, const void *items, size_t bytes)
{
    if (items != buffer->bytes + buffer->size) memmove(buffer->bytes + buffer->size, items, bytes);
    buffer->size += bytes;
}

static void merge(slg_table *table, part *in)
{
    for (size_t i = 0; i < in->rows; i++) in->ends[i] += (int64_t)SLG_COUNT(table->values, double);
    close_gap(&table->cells, in->labels, in->rows * sizeof *in->labels);
    close_gap(&table->starts, in->ends, in->rows * sizeof *in->ends);
    close_gap(&table->indices, in->indices, in->count * sizeof *in->indices);
    close_gap(&table->values, in->values, in->count * sizeof *in->values);
    slg_add_marks(table, &in->marks);
    table->rows += in->rows;
    table->least_index = slg_min(table->least_index, in->least_index);
    table->most_index = slg_max(table->most_index, in->most_index);
    table->ignored_values += in->ignored;
}

static slg_status make_room(slg_table *table, part *parts, slg_error *err)
{
    const slg_round round = table->pieces.now;
    const int threads = table->pieces.threads;
    size_t lines = 0, colons = 0;
    for (size_t i = 0; i < round.count; i++) {
        lines += round.pieces[i].census.newlines;
        colons += round.pieces[i].census.colons;
    }
    if (table->starts.size == 0) slg_buffer_add(&table->starts, &(int64_t){0}, sizeof(int64_t));
    part next = {.labels = slg_buffer_room(&table->cells, lines * sizeof(double)),
                 .values = slg_buffer_shared_room(&table->values, colons * sizeof(double), threads),
                 .ends = slg_buffer_room(&table->starts, lines * sizeof(int64_t)),
                 .indices =
                     slg_buffer_shared_room(&table->indices, colons * sizeof(int32_t), threads),
                 .least_index = SLG_NONE};
    if (!next.labels || !next.values || !next.ends || !next.indices) return slg_out_of_memory(err);
    for (size_t i = 0; i < round.count; i++) {
        parts[i] = next;
        next.labels += round.pieces[i].census.newlines;
        next.ends += round.pieces[i].census.newlines;
        next.values += round.pieces[i].census.colons;
        next.indices += round.pieces[i].census.colons;
    }
    return SLG_OK;
}

/* 0 or 1; or -1 if the file must show it. */
static int known_first_index(const slg_table *table)
{
    if (table->reader->index_base != SLG_AUTO) return table->reader->index_base - SLG_FROM_0;
    if (table->purpose == SLG_LEARN) return -1;
    return table->model.first_index;
}

slg_status slg_fill_libsvm(slg_table *table, slg_error *err)
{
    const int first = known_first_index(table);
    const size_t count = table->pieces.now.count;
    slg_arena arena = {0};
    parser p = {table, SLG_TAKE(&arena, part, count), first != 0, first == 1, SLG_NONE};
    if (table->purpose != SLG_LEARN) p.end = table->encoding.terms + p.first_index;
    slg_status status = p.parts ? make_room(table, p.parts, err) : slg_arena_check(&arena, err);
    if (status == SLG_OK) status = slg_pieces_parse(&table->pieces, read_piece, &p, err);
    for (size_t i = 0; p.parts && i < count; i++) {
        if (status == SLG_OK) merge(table, &p.parts[i]);
        slg_buffer_free(&p.parts[i].marks);
    }
    slg_arena_free(&arena);
    return status == SLG_OK ? slg_buffer_check(&table->lines, err) : status;
}

slg_status slg_settle_libsvm(slg_table *table, slg_error *err)
{
    const int known = known_first_index(table);
    table->layout.first_index = known >= 0 ? known : table->least_index > 0;
    int32_t *indices = SLG_ITEMS(table->indices, int32_t);
    if (known < 0 && table->layout.first_index == 0)
        for (size_t k = 0; k < SLG_COUNT(table->indices, int32_t); k++) indices[k]++;
    if (table->purpose != SLG_LEARN) return SLG_OK;
    if (table->least_index > table->most_index)
        return slg_fail(err, SLG_EINVAL, "%s has no features", table->source.name);
    table->terms = table->most_index + 1 - table->layout.first_index;
    return SLG_OK;
}
