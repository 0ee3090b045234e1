/* The tokenizer of delimited text. A quote is special only at the start of a cell. */
#ifndef SLG_IO_CELLS_H
#define SLG_IO_CELLS_H

#include "io/text.h"

/* The separators that are guessed, the likeliest first where two fit a file equally well. */
#define SLG_SEPARATORS "\t;|, "
#define SLG_SEPARATOR_NAMES "tab|semicolon|bar|comma|space"

typedef struct slg_cursor {
    const char *at, *end; /* the text ends with a newline */
    char separator;       /* ' ' stands for any run of spaces and tabs */
    size_t line;
} slg_cursor;

typedef struct slg_cell {
    slg_span span;  /* without its padding and quotes */
    bool escaped;   /* it holds doubled quotes */
    bool malformed; /* its quote is never closed, or text follows the closing one */
    bool last;      /* of its record */
} slg_cell;

static inline bool slg_is_padding(char c, char separator)
{
    return c == ' ' || c == '\r' || (c == '\t' && separator != '\t');
}

static inline const char *slg_skip_padding(const char *at, char separator)
{
    while (slg_is_padding(*at, separator)) at++;
    return at;
}

/* If a cell can end at `at`, moves to the next one and says whether that starts a new record. */
static inline bool slg_end_cell(slg_cursor *cursor, const char *at, bool *last)
{
    const char separator = cursor->separator;
    const char *next = *at == separator && separator != ' ' ? at : slg_skip_padding(at, separator);
    *last = *next == '\n';
    cursor->line += *last;
    if (*last || *next == separator) cursor->at = next + 1;
    else if (separator == ' ' && next > at) cursor->at = next;
    else return false;
    return true;
}

slg_cell slg_next_cell(slg_cursor *cursor);
/* The cell's text, in `scratch` if it is escaped. */
slg_span slg_cell_text(slg_cell cell, slg_buffer *scratch);

/* The length of the whole records at the start of text[0..length). With a separator of 0, quotes
 * mean nothing. */
size_t slg_whole_records(const char *text, size_t length, char separator);

#endif
