/* Delimited text into cells. Each piece writes its rows straight into the table; only words that
 * the table has not met wait for the serial merge, which keeps their numbering deterministic. */
#include "core/numbers.h"
#include "io/cells.h"
#include "io/number.h"
#include "io/runs.h"
#include "io/table.h"

enum { SHORTEST_RUN = 4, MOST_DECLINED = 3, RETRY = 64 };

typedef struct new_word {
    slg_cell cell;
    slg_column *column;
    double *destination;
    size_t line;
} new_word;

typedef struct part { /* what one piece gives */
    double *cells;
    double *sums; /* as those of the table */
    size_t rows;
    slg_buffer new_words, marks, kept_text, scratch;
} part;

typedef struct parser {
    const slg_table *table;
    part *parts;
    size_t *number_slots; /* for each column: its slot if plain numbers need no closer look */
    size_t
        *run_lengths; /* for each column: how many such columns, with slots in a row, start there */
} parser;

/* A cell that is not simply a number. */
static void read_cell(const slg_table *table, part *out, slg_column *column, slg_cell cell,
                      double *row, size_t line)
{
    if (column->kept) {
        const slg_span text = slg_cell_text(cell, &out->scratch);
        slg_buffer_add(&out->kept_text, text.text, text.length);
        slg_buffer_add(&out->kept_text, "", 1);
    }
    if (column->role == SLG_UNUSED) return;
    double *destination = &row[column->slot];
    size_t word = SLG_NONE;
    *destination = slg_word_cell(word);
    if (column->left_out) return;
    if (!cell.escaped) {
        const slg_span text = slg_trim(cell.span);
        word = slg_dictionary_find(&column->words, text.text, text.length);
        *destination = slg_word_cell(word);
        if (word != SLG_NONE || slg_is_missing_word(table->reader, text)) return;
        double number = 0; /* a word that starts like a number changes this too */
        if (!column->spelled && slg_dialect_number(&table->dialect, text, &number)) {
            *destination = number;
            return;
        }
    }
    const new_word waiting = {cell, column, destination, line};
    slg_buffer_add(&out->new_words, &waiting, sizeof waiting);
}

static slg_status refuse_quote(const slg_table *table, slg_cell cell, size_t j, size_t line,
                               slg_error *err)
{
    return slg_fail_at(table, line, j < table->dialect.width ? &table->columns[j] : NULL, err,
                       "the quote in '%.*s' is never closed, or text follows it; a quote inside a "
                       "quoted cell is written twice",
                       SLG_QUOTE(cell.span));
}

static slg_status refuse_ragged(const slg_table *table, slg_span record, size_t count, size_t line,
                                slg_error *err)
{
    const size_t width = table->dialect.width;
    record = slg_trim(record);
    if (count < width)
        return slg_fail_at(table, line, &table->columns[count], err,
                           "the row ends before this column, with %zu cell%s of %zu: '%.*s'", count,
                           count == 1 ? "" : "s", width, SLG_QUOTE(record));
    return slg_fail_at(table, line, NULL, err,
                       "the row has %zu cells where %zu are expected, from column %zu on: '%.*s'",
                       count, width, width + 1, SLG_QUOTE(record));
}

static bool is_blank(const char *at, const char *end, char separator)
{
    while (at < end && (*at == separator || *at == '\n' || slg_is_padding(*at, separator))) at++;
    return at == end;
}

static slg_status read_record(const parser *p, part *out, slg_runs *runs, slg_cursor *cursor,
                              slg_error *err)
{
    const slg_table *table = p->table;
    const size_t width = table->dialect.width, line = cursor->line, kept_size = out->kept_text.size;
    const char *start = cursor->at, *surplus = NULL, decimal = table->dialect.decimal;
    double *row = out->cells + out->rows * slg_stride(table);
    size_t j = 0,
           declined = 0; /* where runs do not suit a record, they are tried only now and then */

    for (bool last = false; !last; j++) {
        if (j < width && p->run_lengths[j] >= SHORTEST_RUN &&
            (declined < MOST_DECLINED || j % RETRY == 0)) {
            const size_t run =
                slg_read_run(runs, cursor, &row[p->number_slots[j]], p->run_lengths[j], &last);
            declined = run >= SHORTEST_RUN ? 0 : declined + 1;
            if (run > 0) {
                j += run - 1;
                continue;
            }
        }
        if (j < width && p->number_slots[j] != SLG_NONE) {
            const char *at = slg_skip_padding(cursor->at, cursor->separator);
            at = slg_scan_number(at, cursor->end, decimal, &row[p->number_slots[j]]);
            if (at && slg_end_cell(cursor, at, &last)) continue;
        }
        const slg_cell cell = slg_next_cell(cursor);
        last = cell.last;
        if (cell.malformed) return refuse_quote(table, cell, j, line, err);
        if (j < width) read_cell(table, out, &table->columns[j], cell, row, line);
        else if (!surplus && cell.span.length > 0) surplus = cell.span.text;
    }
    const bool ragged = j < width || j > table->dialect.padded || surplus;
    if ((ragged || j == 1) && is_blank(start, cursor->at, cursor->separator)) {
        out->kept_text.size = kept_size;
        return SLG_OK;
    }
    if (surplus) start = surplus;
    if (ragged) return refuse_ragged(table, (slg_span){start, cursor->at - start}, j, line, err);
    slg_mark_line(&out->marks, out->rows++, line);
    return SLG_OK;
}

static slg_status read_piece(void *context, const slg_piece *piece, size_t index, slg_error *err)
{
    const parser *p = context;
    slg_cursor cursor = {piece->text.bytes, piece->text.bytes + piece->text.size,
                         p->table->dialect.separator, piece->first_line};
    part out = p->parts[index]; /* a copy, so that neighbours share no cache line */
    const slg_text_kernels *kernels = p->table->pieces.kernels;
    slg_runs runs;
    slg_runs_start(&runs, kernels, cursor.at, p->table->dialect.decimal);
    slg_status status = SLG_OK;
    while (status == SLG_OK && cursor.at < cursor.end)
        status = read_record(p, &out, &runs, &cursor, err);
    const size_t stride = slg_stride(p->table);
    kernels->add_rows(out.cells, out.rows, stride, out.sums, out.sums + stride);
    p->parts[index] = out;
    return status;
}

static slg_status merge(slg_table *table, part *in, slg_error *err)
{
    const new_word *waiting = SLG_ITEMS(in->new_words, new_word);
    for (size_t i = 0; i < SLG_COUNT(in->new_words, new_word); i++, waiting++) {
        const slg_span text = slg_trim(slg_cell_text(waiting->cell, &in->scratch));
        slg_dictionary *words = &waiting->column->words;
        *waiting->destination =
            slg_word_cell(slg_dictionary_add(words, text.text, text.length, waiting->line));
        SLG_TRY(slg_dictionary_check(words, err));
    }
    /* A blank line, or a cell of several lines, leaves a gap after the piece before. */
    const size_t bytes = in->rows * slg_stride(table) * sizeof(double);
    if (in->cells != slg_row(table, table->rows))
        memmove(slg_row(table, table->rows), in->cells, bytes);
    slg_add_marks(table, &in->marks);
    slg_buffer_add(&table->kept_text, in->kept_text.bytes, in->kept_text.size);
    for (size_t at = 0; at < 2 * slg_stride(table); at++) table->sums[at] += in->sums[at];
    table->cells.size += bytes;
    table->rows += in->rows;
    const bool failed = in->new_words.failed || in->kept_text.failed || in->scratch.failed ||
                        table->kept_text.failed || table->lines.failed;
    return failed ? slg_out_of_memory(err) : SLG_OK;
}

/* A row takes a line, and at least a byte for each cell. */
static size_t most_rows(const slg_table *table, const slg_piece *piece)
{
    return slg_min(piece->census.newlines, piece->text.size / table->dialect.width + 1);
}

static slg_status prepare(slg_table *table, parser *p, slg_arena *arena, slg_error *err)
{
    const slg_round round = table->pieces.now;
    size_t rows = 0;
    for (size_t i = 0; i < round.count; i++) rows += most_rows(table, &round.pieces[i]);
    double *cells = slg_buffer_shared_room(&table->cells, rows * slg_stride(table) * sizeof *cells,
                                           table->pieces.threads);
    if (!cells) return slg_out_of_memory(err);
    p->parts = SLG_TAKE(arena, part, round.count);
    p->number_slots = SLG_TAKE(arena, size_t, table->dialect.width + 1);
    p->run_lengths = SLG_TAKE(arena, size_t, table->dialect.width + 1);
    const size_t room = slg_round_up(2 * slg_stride(table), 8); /* whole cache lines */
    double *sums = SLG_TAKE(arena, double, round.count *room);
    if (!table->sums) table->sums = SLG_TAKE(&table->batch_arena, double, room);
    SLG_TRY(slg_arena_check(arena, err));
    SLG_TRY(slg_arena_check(&table->batch_arena, err));
    for (size_t i = 0; i < round.count; i++) {
        p->parts[i].sums = sums + i * room;
        p->parts[i].cells = cells;
        cells += most_rows(table, &round.pieces[i]) * slg_stride(table);
    }
    /* Otherwise a number could be a mark for a missing cell, or run on into the next cell. */
    const bool plain =
        table->reader->na.count == 0 && table->dialect.decimal != table->dialect.separator;
    const bool use_runs = table->dialect.separator != ' ' && table->pieces.kernels->read_window;
    for (size_t j = table->dialect.width; j-- > 0;) {
        const slg_column *column = &table->columns[j];
        p->number_slots[j] = plain && !column->spelled && !column->kept ? column->slot : SLG_NONE;
        if (use_runs && p->number_slots[j] != SLG_NONE)
            p->run_lengths[j] =
                1 + (p->number_slots[j + 1] == column->slot + 1 ? p->run_lengths[j + 1] : 0);
    }
    return SLG_OK;
}

slg_status slg_fill_delimited(slg_table *table, slg_error *err)
{
    const size_t count = table->pieces.now.count;
    parser p = {.table = table};
    slg_arena arena = {0};
    slg_status status = prepare(table, &p, &arena, err);
    if (status == SLG_OK) status = slg_pieces_parse(&table->pieces, read_piece, &p, err);
    for (size_t i = 0; p.parts && i < count; i++) {
        if (status == SLG_OK) status = merge(table, &p.parts[i], err);
        slg_buffer_free(&p.parts[i].new_words);
        slg_buffer_free(&p.parts[i].marks);
        slg_buffer_free(&p.parts[i].kept_text);
        slg_buffer_free(&p.parts[i].scratch);
    }
    slg_arena_free(&arena);
    return status;
}
