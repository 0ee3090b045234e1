/* Words, numbers and tables for people to read. Returned text is from cli_text. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include "output/process.h"

/* Whether `word` is one of the space-separated `words`. */
bool cli_has_word(const char *words, const char *word);
/* The members of a list, and a NULL after the last. */
const char **cli_split(const char *list, char separator, int *count);
/* "a, b, c", or "a, b and 7 more" past `most`. */
const char *cli_join(const char *const *items, int64_t count, int64_t most);

/* The fewest digits that read back as the same number. */
const char *cli_exact(double value);
/* "1 row", "2 rows". */
const char *cli_counted(double count, const char *noun);
/* "0.31 ms", "2.5 s". */
const char *cli_duration(double seconds);

/* A user's text on one line, with nothing in it that a terminal would obey. */
const char *cli_printable(const char *text);
/* Continues a line from `column`, breaks it between words, and starts new ones at `indent`. */
void cli_print_wrapped(const char *text, int column, int indent);

/* Cells are added row by row, headings first. The first `text_columns` align to the left. */
typedef struct cli_table {
    int columns, text_columns;
    bool ends_in_text; /* so does the last column */
    const char **cells;
    size_t count, capacity;
} cli_table;

void cli_cell(cli_table *table, const char *text);
/* A cell for each of the '|'-separated `headings`. */
void cli_headings(cli_table *table, const char *headings);
/* `format` takes one double. NaN shows as "-". */
void cli_number_cell(cli_table *table, const char *format, double value);
void cli_print_table(const cli_table *table);

#endif
