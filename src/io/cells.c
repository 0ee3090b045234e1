#include "io/cells.h"

/* The quote that closes the one at `open`, or NULL. */
static const char *closing_quote(const char *open, const char *end, bool *escaped)
{
    for (const char *at = open + 1; at < end; at++) {
        if (*at != '"') continue;
        if (at + 1 == end || at[1] != '"') return at;
        *escaped = true;
        at++;
    }
    return NULL;
}

static bool separates(char c, char separator)
{
    return c == separator || c == '\n' || (separator == ' ' && c == '\t');
}

slg_cell slg_next_cell(slg_cursor *cursor)
{
    slg_cell cell = {0};
    const char separator = cursor->separator;
    const char *start = slg_skip_padding(cursor->at, separator), *at = start;
    if (*start == '"') {
        const char *close = closing_quote(start, cursor->end, &cell.escaped);
        if (close) {
            cell.span = (slg_span){start + 1, close - start - 1};
            cursor->line += slg_count_byte(cell.span.text, cell.span.length, '\n');
            if (slg_end_cell(cursor, close + 1, &cell.last)) return cell;
            at = close;
        }
        cell = (slg_cell){.malformed = true};
    }
    while (!separates(*at, separator)) at++;
    (void)slg_end_cell(cursor, at, &cell.last);
    while (at > start && slg_is_padding(at[-1], separator)) at--;
    cell.span = (slg_span){start, at - start};
    return cell;
}

slg_span slg_cell_text(slg_cell cell, slg_buffer *scratch)
{
    if (!cell.escaped) return cell.span;
    char *text = slg_buffer_room(scratch, cell.span.length);
    size_t length = 0;
    for (size_t i = 0; text && i < cell.span.length; i += 1 + (cell.span.text[i] == '"'))
        text[length++] = cell.span.text[i];
    return (slg_span){text ? text : "", length};
}

static bool opens_a_cell(const char *text, const char *quote, char separator)
{
    for (const char *at = quote; at > text; at--) {
        if (separates(at[-1], separator)) return true;
        if (!slg_is_padding(at[-1], separator)) return false;
    }
    return true;
}

size_t slg_whole_records(const char *text, size_t length, char separator)
{
    const char *whole = text, *end = text + length;
    for (const char *at = text; at && at < end;) {
        const char *quote = separator ? memchr(at, '"', end - at) : NULL;
        const char *newline = memrchr(at, '\n', (quote ? quote : end) - at);
        if (newline) whole = newline + 1;
        bool escaped = false;
        if (quote && opens_a_cell(text, quote, separator))
            quote = closing_quote(quote, end, &escaped);
        at = quote ? quote + 1 : NULL;
    }
    return whole - text;
}
