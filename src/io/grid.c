#include "io/grid.h"

#include "io/bounds.h"
#include "io/number.h"

enum { ENOUGH_CELLS = 100000, ENOUGH_RECORDS = 8 };

static slg_content content_of(const slg_reader *reader, slg_span span)
{
    double value = 0;
    if (span.length == 0) return SLG_EMPTY;
    if (slg_is_missing_word(reader, span)) return SLG_MISSING;
    const bool number = slg_read_number(span.text, span.length, '.', &value) ||
                        slg_read_number(span.text, span.length, ',', &value);
    return number ? SLG_NUMBER : SLG_WORD;
}

static slg_record cut_record(slg_grid *grid, slg_cursor *cursor, const slg_reader *reader)
{
    slg_record record = {.start = cursor->at, .line = cursor->line, .first = grid->contents.size};
    record.comment = cursor->at[0] == '#' && cursor->at[1] == ' ';
    cursor->at += record.comment;
    for (slg_cell cell = {0}; !cell.last && record.count <= SLG_MAX_COLUMNS;) {
        cell = slg_next_cell(cursor);
        if (!cell.escaped) cell.span = slg_trim(cell.span);
        const char content = content_of(reader, cell.span);
        slg_buffer_add(&grid->cells, &cell, sizeof cell);
        slg_buffer_add(&grid->contents, &content, 1);
        record.count++;
        if (content != SLG_EMPTY) record.reach = record.count;
        record.filled += content != SLG_EMPTY;
        record.numbers += content == SLG_NUMBER;
        record.malformed |= cell.malformed;
    }
    record.end = cursor->at;
    record.end_line = cursor->line;
    return record;
}

static void find_usual_count(slg_grid *grid)
{
    grid->usual = grid->agreeing = 0;
    const slg_record *end = grid->records + grid->count;
    for (const slg_record *r = grid->records; r < end; r++) {
        if (r->count == grid->usual) continue;
        size_t agreeing = 0;
        for (const slg_record *other = grid->records; other < end; other++)
            agreeing += other->count == r->count && !other->malformed;
        if (agreeing < grid->agreeing || (agreeing == grid->agreeing && r->count < grid->usual))
            continue;
        grid->usual = r->count;
        grid->agreeing = agreeing;
    }
}

static slg_status cut_by(char separator, slg_grid *grid, const slg_source *source, slg_span sample,
                         size_t line, slg_error *err)
{
    slg_cursor cursor = {sample.text, sample.text + sample.length, separator, line};
    grid->separator = separator;
    grid->count = grid->cells.size = grid->contents.size = 0;
    size_t numbers = 0, cells = 0;
    while (cursor.at < cursor.end && grid->count < SLG_GRID_RECORDS &&
           (cells < ENOUGH_CELLS || grid->count < ENOUGH_RECORDS)) {
        const slg_record record = cut_record(grid, &cursor, source->reader);
        if (record.count > SLG_MAX_COLUMNS)
            return slg_fail(err, SLG_EINVAL, "%s, line %zu: more than the limit of %d columns",
                            source->name, record.line, SLG_MAX_COLUMNS);
        SLG_TRY(slg_buffer_check(&grid->cells, err));
        SLG_TRY(slg_buffer_check(&grid->contents, err));
        if (record.filled == 0) {
            grid->contents.size = record.first;
            grid->cells.size = record.first * sizeof(slg_cell);
            continue;
        }
        grid->records[grid->count++] = record;
        numbers += record.numbers;
        cells += record.count;
    }
    grid->numeric_share = cells > 0 ? (double)numbers / (double)cells : 0;
    find_usual_count(grid);
    return SLG_OK;
}

slg_status slg_grid_cut(slg_grid *grid, const slg_source *source, slg_span sample, size_t line,
                        bool allow_spaces, slg_error *err)
{
    char best = source->reader->separator;
    double best_score = 0;
    for (const char *s = SLG_SEPARATORS; !source->reader->separator && *s; s++) {
        if (!memchr(sample.text, *s, sample.length) || (*s == ' ' && !allow_spaces)) continue;
        SLG_TRY(cut_by(*s, grid, source, sample, line, err));
        if (grid->usual < 2) continue;
        /* Rows of one length decide. Between equals, the right separator leaves numbers whole. */
        const double score = (double)grid->agreeing / (double)grid->count +
                             grid->numeric_share / (2 * SLG_GRID_RECORDS);
        if (score <= best_score) continue;
        best = *s;
        best_score = score;
    }
    if (!best) best = ',';
    return best == grid->separator ? SLG_OK : cut_by(best, grid, source, sample, line, err);
}

void slg_grid_free(slg_grid *grid)
{
    slg_buffer_free(&grid->cells);
    slg_buffer_free(&grid->contents);
}
