#include "output/text.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { LINE_WIDTH = 80 };

bool cli_has_word(const char *words, const char *word)
{
    for (size_t length = 0; *words; words += length + strspn(words + length, " ")) {
        length = strcspn(words, " ");
        if (length == strlen(word) && memcmp(words, word, length) == 0) return true;
    }
    return false;
}

const char **cli_split(const char *list, char separator, int *count)
{
    char *rest = cli_text("%s", list);
    const char **members = cli_alloc(strlen(list) + 2, sizeof *members);
    int found = 0;
    while (rest) members[found++] = strsep(&rest, (char[]){separator, '\0'});
    if (count) *count = found;
    return members;
}

const char *cli_join(const char *const *items, int64_t count, int64_t most)
{
    const char *text = "";
    for (int64_t i = 0; i < count && i < most; i++)
        text = cli_text("%s%s%s", text, i ? ", " : "", cli_printable(items[i]));
    return count > most ? cli_text("%s and %lld more", text, (long long)(count - most)) : text;
}

const char *cli_exact(double value)
{
    char text[32];
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value) break;
    }
    return cli_text("%s", text);
}

const char *cli_counted(double count, const char *noun)
{
    return cli_text("%.15g %s%s", count, noun, count == 1 ? "" : "s");
}

const char *cli_duration(double seconds)
{
    if (seconds < 0.9995) return cli_text("%.3g ms", 1e3 * seconds);
    return cli_text(seconds < 100 ? "%.3g s" : "%.0f s", seconds);
}

/* Steps over one character. A byte that is not UTF-8, as in a file's name, gives -1. */
static int32_t next_character(const char **text)
{
    int32_t character = 0;
    const utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)*text, -1, &character);
    *text += length > 0 ? length : 1;
    return character;
}

const char *cli_printable(const char *text)
{
    char *clean = cli_alloc(strlen(text) + 1, 1), *end = clean;
    while (*text) {
        const char *start = text;
        const int32_t character = next_character(&text);
        if (character < 0) *end++ = '?';
        else if (utf8proc_category(character) == UTF8PROC_CATEGORY_CC) *end++ = ' ';
        else end = mempcpy(end, start, text - start);
    }
    return clean;
}

static int display_width(const char *text)
{
    int width = 0;
    while (*text) width += utf8proc_charwidth(next_character(&text));
    return width;
}

void cli_print_wrapped(const char *text, int column, int indent)
{
    const char **words = cli_split(cli_printable(text), ' ', NULL);
    for (int i = 0; words[i]; i++) {
        const int width = display_width(words[i]);
        if (i > 0 && column + 1 + width > LINE_WIDTH) column = printf("\n%*s", indent, "") - 1;
        else if (i > 0) column += printf(" ");
        (void)fputs(words[i], stdout);
        column += width;
    }
    (void)putchar('\n');
}

void cli_cell(cli_table *table, const char *text)
{
    if (table->count == table->capacity) {
        table->capacity = 2 * table->capacity + 64;
        const char **cells = cli_alloc(table->capacity, sizeof *cells);
        for (size_t i = 0; i < table->count; i++) cells[i] = table->cells[i];
        table->cells = cells;
    }
    table->cells[table->count++] = cli_printable(text);
}

void cli_headings(cli_table *table, const char *headings)
{
    for (const char **heading = cli_split(headings, '|', NULL); *heading; heading++)
        cli_cell(table, *heading);
}

void cli_number_cell(cli_table *table, const char *format, double value)
{
    cli_cell(table, isnan(value) ? "-" : cli_text(format, value + 0.0)); /* -0 + 0 is 0 */
}

void cli_print_table(const cli_table *table)
{
    int *widths = cli_alloc(table->columns, sizeof *widths);
    for (size_t i = 0; i < table->count; i++) {
        const int width = display_width(table->cells[i]);
        if (width > widths[i % table->columns]) widths[i % table->columns] = width;
    }
    int owed = 0; /* spaces wait for a cell to follow them, so that no line ends in any */
    for (size_t i = 0; i < table->count; i++) {
        const int column = (int)(i % table->columns);
        const char *cell = table->cells[i];
        const int padding = widths[column] - display_width(cell);
        const bool left =
            column < table->text_columns || (table->ends_in_text && column + 1 == table->columns);
        owed += 2 + (left ? 0 : padding);
        if (*cell) printf("%*s%s", owed, "", cell);
        owed = (*cell ? 0 : owed) + (left ? padding : 0);
        if (column + 1 < table->columns) continue;
        (void)putchar('\n');
        owed = 0;
    }
}
