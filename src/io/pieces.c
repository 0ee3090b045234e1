#include "io/pieces.h"

#include "core/numbers.h"
#include "core/parallel.h"
#include "io/bounds.h"
#include "io/cells.h"

enum { PIECE = 128 << 10, PIECES_A_THREAD = 16, MOST_PIECES = 128 };
enum { SAMPLE = 64 << 10, SAMPLE_LINES = 32, LONG_SAMPLE = 4 << 20 };

static slg_status too_long(const slg_source *source, size_t line, slg_error *err)
{
    return slg_fail(
        err, SLG_EINVAL,
        "%s, line %zu: it is longer than the limit of %d MiB, or a quote is never closed",
        source->name, line, SLG_MAX_LINE >> 20);
}

static void end_last_line(slg_buffer *text)
{
    if (text->size > 0 && text->bytes[text->size - 1] != '\n') slg_buffer_add(text, "\n", 1);
}

/* Old Macintosh programs, and Excel there, end lines with a carriage return alone. */
static void notice_carriage_returns(slg_source *source)
{
    slg_buffer *text = &source->ahead;
    const char *first = memchr(text->bytes, '\r', text->size);
    if (!first || first + 2 >= text->bytes + text->size ||
        memchr(text->bytes, '\n', text->size - 1))
        return;
    source->carriage_returns = true;
    for (size_t i = 0; i < text->size; i++)
        if (text->bytes[i] == '\r') text->bytes[i] = '\n';
}

slg_status slg_sample_lines(slg_source *source, size_t first_line, slg_span *sample, slg_error *err)
{
    slg_buffer *text = &source->ahead;
    for (size_t size = SAMPLE;; size *= 2) {
        SLG_TRY(slg_source_peek(source, size, err));
        notice_carriage_returns(source);
        if (source->ended) end_last_line(text);
        const size_t lines = slg_count_byte(text->bytes, text->size, '\n');
        if (source->ended || lines >= (size < LONG_SAMPLE ? SAMPLE_LINES : 3)) break;
        if (size < SLG_MAX_LINE) continue;
        const size_t whole = slg_whole_records(text->bytes, text->size, 0);
        SLG_TRY(slg_source_peek(source, whole + SLG_MAX_LINE, err));
        if (source->ended) end_last_line(text);
        if (text->size == whole || memchr(text->bytes + whole, '\n', text->size - whole)) break;
        return too_long(source, first_line + lines, err);
    }
    *sample = (slg_span){text->bytes, slg_whole_records(text->bytes, text->size, 0)};
    return slg_buffer_check(text, err);
}

slg_status slg_check_text(const slg_source *source, slg_span text, size_t first_line,
                          slg_error *err)
{
    if (slg_is_ascii(text.text, text.length)) return SLG_OK;
    const char *bad = slg_find_bad_text(text.text, text.length);
    if (bad)
        return slg_fail(err, SLG_EINVAL,
                        "%s, line %zu: byte 0x%02X is not UTF-8 text; if the file is in another "
                        "encoding, name it, as in --encoding windows-1252 or --encoding utf-16",
                        source->name, first_line + slg_count_byte(text.text, bad - text.text, '\n'),
                        (unsigned char)*bad);
    bad = memmem(text.text, text.length, SLG_BYTE_ORDER_MARK, strlen(SLG_BYTE_ORDER_MARK));
    if (!bad) return SLG_OK;
    return slg_fail(err, SLG_EINVAL,
                    "%s, line %zu: a byte-order mark inside the file, as where two files were "
                    "joined; remove it",
                    source->name, first_line + slg_count_byte(text.text, bad - text.text, '\n'));
}

static slg_status load_piece(slg_pieces *pieces, slg_piece *piece, slg_error *err)
{
    slg_source *source = pieces->source;
    slg_buffer *text = &piece->text;
    text->size = 0;
    slg_buffer_add(text, source->ahead.bytes, source->ahead.size);
    size_t whole = 0;
    for (size_t size = PIECE; whole == 0; size *= 2) {
        if (size > SLG_MAX_LINE) return too_long(source, pieces->line, err);
        SLG_TRY(slg_source_fill(source, text, size, err));
        if (source->ended) end_last_line(text);
        whole = slg_whole_records(text->bytes, text->size, 0);
        piece->census = pieces->kernels->census(text->bytes, whole);
        if (source->ended) break;
        if (!piece->census.quoted || !pieces->separator) continue;
        const size_t lines_end = whole; /* which may lie inside a quoted cell */
        whole = slg_whole_records(text->bytes, text->size, pieces->separator);
        piece->census.newlines -= slg_count_byte(text->bytes + whole, lines_end - whole, '\n');
    }
    source->ahead.size = 0;
    slg_buffer_add(&source->ahead, text->bytes + whole, text->size - whole);
    text->size = whole;
    piece->first_line = pieces->line;
    pieces->line += piece->census.newlines;
    SLG_TRY(slg_buffer_check(text, err));
    return slg_buffer_check(&source->ahead, err);
}

static bool has_more(const slg_source *source) { return !source->ended || source->ahead.size > 0; }

static slg_status load_round(slg_pieces *pieces, slg_round *round, slg_error *err)
{
    size_t bytes = 0; /* long lines make fewer, larger pieces */
    for (round->count = 0; round->count < pieces->capacity && has_more(pieces->source);) {
        slg_piece *piece = &round->pieces[round->count];
        SLG_TRY(load_piece(pieces, piece, err));
        round->count += piece->text.size > 0;
        bytes += piece->text.size;
        if (bytes > MOST_PIECES * PIECE) break;
    }
    return SLG_OK;
}

slg_status slg_pieces_start(slg_pieces *pieces, slg_source *source, char separator,
                            size_t first_line, slg_error *err)
{
    *pieces = (slg_pieces){.source = source, .separator = separator, .line = first_line};
    pieces->kernels = slg_best_text_kernels();
    pieces->threads = slg_thread_budget(source->reader->threads);
    pieces->capacity = slg_min(PIECES_A_THREAD * pieces->threads, MOST_PIECES);
    pieces->now.pieces = SLG_TAKE(&pieces->arena, slg_piece, pieces->capacity);
    pieces->next.pieces = SLG_TAKE(&pieces->arena, slg_piece, pieces->capacity);
    SLG_TRY(slg_arena_check(&pieces->arena, err));
    return load_round(pieces, &pieces->now, err);
}

void slg_pieces_free(slg_pieces *pieces)
{
    for (size_t i = 0; pieces->next.pieces && i < pieces->capacity; i++) {
        slg_buffer_free(&pieces->now.pieces[i].text);
        slg_buffer_free(&pieces->next.pieces[i].text);
    }
    slg_arena_free(&pieces->arena);
    *pieces = (slg_pieces){0};
}

typedef struct job {
    slg_pieces *pieces;
    slg_parse_fn parse;
    void *context;
    bool overlaps; /* task 0 loads the next round */
    slg_status loaded;
    slg_error load_error;
} job;

static void run_task(void *context, size_t task, int worker)
{
    (void)worker;
    job *j = context;
    if (j->overlaps && task == 0) {
        j->loaded = load_round(j->pieces, &j->pieces->next, &j->load_error);
        return;
    }
    const size_t index = task - j->overlaps;
    slg_piece *piece = &j->pieces->now.pieces[index];
    piece->status = piece->census.ascii
                        ? SLG_OK
                        : slg_check_text(j->pieces->source, slg_span_in(&piece->text),
                                         piece->first_line, &piece->error);
    if (piece->status == SLG_OK) piece->status = j->parse(j->context, piece, index, &piece->error);
}

slg_status slg_pieces_parse(slg_pieces *pieces, slg_parse_fn parse, void *context, slg_error *err)
{
    /* A pipe is read on the caller's thread, where a signal can interrupt the wait. */
    job j = {pieces, parse, context,
             .overlaps = pieces->source->size > 0 && has_more(pieces->source)};
    const slg_round parsed = pieces->now;
    slg_parallel(pieces->threads, parsed.count + j.overlaps, run_task, &j);
    for (const slg_piece *piece = parsed.pieces; piece < parsed.pieces + parsed.count; piece++)
        if (piece->status != SLG_OK)
            return slg_fail(err, piece->status, "%s", piece->error.message);
    if (!j.overlaps) j.loaded = load_round(pieces, &pieces->next, &j.load_error);
    if (j.loaded != SLG_OK) return slg_fail(err, j.loaded, "%s", j.load_error.message);
    pieces->now = pieces->next;
    pieces->next = parsed;
    return slg_source_report(pieces->source, err);
}
