/* Where in its file a cell stood, for messages. */
#include "io/table.h"

void slg_add_marks(slg_table *table, const slg_buffer *marks)
{
    const slg_line_mark *mark = SLG_ITEMS(*marks, slg_line_mark);
    for (size_t i = 0; i < SLG_COUNT(*marks, slg_line_mark); i++)
        slg_mark_line(&table->lines, table->rows + mark[i].row, mark[i].line);
    table->lines.failed |= marks->failed;
}

size_t slg_line_of(const slg_table *table, size_t row)
{
    const slg_line_mark *marks = SLG_ITEMS(table->lines, slg_line_mark);
    size_t low = 0, high = SLG_COUNT(table->lines, slg_line_mark);
    if (high == 0) return row + 1;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        *(marks[middle].row <= row ? &low : &high) = middle;
    }
    return marks[low].line + (row - marks[low].row);
}

void slg_explain_at(const slg_table *table, size_t line, const slg_column *column, slg_error *err,
                    const char *format, ...)
{
    char what[sizeof err->message], where[128] = "";
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    if (column && table->format != SLG_LIBSVM)
        (void)snprintf(where, sizeof where, ", column %zu (%.*s)", column->position + 1,
                       SLG_QUOTE(slg_span_of(column->name)));
    if (line == 0) slg_explain(err, "%s%s: %s", table->source.name, where, what);
    else
        slg_explain(err, "%s, %s %zu%s: %s", table->source.name,
                    table->format == SLG_NPY ? "row" : "line", line, where, what);
}
