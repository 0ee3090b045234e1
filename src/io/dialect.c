#include "io/dialect.h"

#include "core/numbers.h"
#include "io/grid.h"
#include "io/number.h"
#include "io/pieces.h"

#include <math.h>

typedef struct survey {
    const slg_source *source;
    slg_hints hints;
    slg_grid grid;
    size_t width;
    bool *numeric; /* for each column: the rows hold more numbers than words */
} survey;

static const slg_record *end_of(const survey *s) { return s->grid.records + s->grid.count; }
static bool is_usual(const survey *s, const slg_record *r) { return r->count == s->grid.usual; }

static slg_span span_at(const survey *s, const slg_record *r, size_t j)
{
    return slg_grid_cell(&s->grid, r, j).span;
}

/* How many of the rows from `r` on have this content in column j. */
static size_t count_content(const survey *s, const slg_record *r, size_t j, slg_content content)
{
    size_t count = 0;
    for (; r < end_of(s); r++)
        count += is_usual(s, r) && slg_grid_content(&s->grid, r, j) == content;
    return count;
}

static bool recurs_below(const survey *s, const slg_record *r, size_t j)
{
    const slg_span cell = span_at(s, r, j);
    while (++r < end_of(s)) {
        const slg_span other = span_at(s, r, j);
        if (other.length == cell.length && memcmp(other.text, cell.text, cell.length) == 0)
            return true;
    }
    return false;
}

/* ---- The header ---- */

static bool holds_known_name(const survey *s, const slg_record *r)
{
    const slg_reader *reader = s->source->reader;
    const slg_dictionary *lists[] = {s->hints.names, &reader->columns[SLG_TARGET],
                                     &reader->columns[SLG_FEATURE], &reader->drop, &reader->keep};
    for (size_t j = 0; j < r->count; j++)
        for (size_t i = 0; i < sizeof lists / sizeof(const slg_dictionary *); i++)
            if (lists[i] && slg_grid_content(&s->grid, r, j) == SLG_WORD &&
                slg_dictionary_find(lists[i], span_at(s, r, j).text, span_at(s, r, j).length) !=
                    SLG_NONE)
                return true;
    return false;
}

/* pandas calls columns 0, 1, 2, ... Few columns must show that these are not values of theirs. */
static bool counts_the_columns(const survey *s, const slg_record *r)
{
    size_t counted = 0;
    bool foreign = false;
    for (size_t j = 0; j < r->count; j++) {
        if (slg_grid_content(&s->grid, r, j) != SLG_NUMBER) continue;
        if (!slg_span_is(span_at(s, r, j), slg_spell_number((double)counted++).text)) return false;
        foreign |= !s->numeric[slg_min(j, s->width - 1)];
    }
    const bool unnamed_first = slg_grid_content(&s->grid, r, 0) == SLG_EMPTY;
    for (size_t j = 0; counted >= 3 && r + 1 < end_of(s) && j < r->count; j++)
        foreign |= slg_grid_content(&s->grid, r, j) == SLG_NUMBER && !recurs_below(s, r, j) &&
                   memchr(span_at(s, r + 1, j).text, '.', span_at(s, r + 1, j).length) &&
                   counted == r->count - unnamed_first;
    return counted >= 5 || (counted >= 2 && foreign && r + 1 < end_of(s));
}

/* Whether `r` has a word of its own above every column of levels that repeat. */
static bool stands_apart(const survey *s, const slg_record *r)
{
    bool apart = false;
    for (size_t j = 0; end_of(s) - r > 20 && j < s->width; j++) {
        if (s->numeric[j] || slg_grid_content(&s->grid, r, j) != SLG_WORD) continue;
        if (recurs_below(s, r, j)) return false;
        apart |= recurs_below(s, r + 1, j);
    }
    return apart;
}

/* SLG_YES, SLG_NO, or SLG_AUTO where the user must say. */
static int is_header(const survey *s, const slg_record *r)
{
    if (s->source->reader->header != SLG_AUTO && r->count >= s->width)
        return s->source->reader->header;
    const size_t shift = r->count + 1 == s->width; /* R gives its row names no heading */
    size_t words = 0, numbers = 0, rising = 0;     /* above columns of numbers */
    double previous = -INFINITY, value = 0;
    for (size_t j = 0; j < r->count && j + shift < s->width; j++) {
        const slg_content content = slg_grid_content(&s->grid, r, j);
        words += s->numeric[j + shift] && content == SLG_WORD;
        if (!s->numeric[j + shift] || content != SLG_NUMBER) continue;
        numbers++;
        rising += slg_read_number(span_at(s, r, j).text, span_at(s, r, j).length, '.', &value) &&
                  value > previous;
        previous = value;
    }
    if (counts_the_columns(s, r)) return SLG_YES;
    if (words > 0) return words >= numbers || holds_known_name(s, r) ? SLG_YES : SLG_AUTO;
    if (numbers > 0 && (rising < numbers || !stands_apart(s, r))) return SLG_NO;
    if (holds_known_name(s, r)) return SLG_YES;
    if (numbers > 0) return SLG_AUTO; /* years, perhaps */
    if (s->hints.expect_no_header || r->numbers > 0) return SLG_NO;
    for (size_t j = 0; j < r->count; j++)
        if (slg_grid_content(&s->grid, r, j) == SLG_WORD && recurs_below(s, r, j)) return SLG_NO;
    return SLG_YES;
}

/* ---- Where the table starts ---- */

static bool is_full(const survey *s, const slg_record *r)
{
    const bool unnamed_first = s->width > 1 && slg_grid_content(&s->grid, r, 0) == SLG_EMPTY;
    return !r->comment && r->filled + unnamed_first >= s->width && r->reach <= s->grid.usual;
}

static bool is_title(const survey *s, const slg_record *r)
{
    if (r->comment) return r->reach != s->width || is_header(s, r) != SLG_YES;
    if (is_usual(s, r) && (r->numbers > 0 || slg_grid_content(&s->grid, r, 0) != SLG_WORD))
        return false;
    const slg_span first = span_at(s, r, 0);
    if (s->width == 2 && r->count == 1) return memchr(first.text, ' ', first.length);
    return 2 * r->filled <= s->width && r->numbers < r->filled;
}

/* From the first full record, back over rows with empty cells as far as a header or a title. */
static const slg_record *first_record(survey *s)
{
    const slg_record *top = s->grid.records, *r = top;
    while (r + 1 < end_of(s) && !is_full(s, r)) r++;
    const slg_record *body = r + 1 < end_of(s) ? r + 1 : r;
    for (size_t j = 0; j < s->width; j++)
        s->numeric[j] = count_content(s, body, j, SLG_NUMBER) > count_content(s, body, j, SLG_WORD);
    if (s->source->reader->skip >= 0) return top;
    /* A record that is not full may be the header, so only a clear one counts on the way up. */
    while (r > top && !is_title(s, r - 1) && (r->numbers > 0 || is_header(s, r) != SLG_YES)) r--;
    return r;
}

/* ---- The decimal mark ---- */

/* 1,234 and 12.500 could have a thousands separator; 0,123 and 1.25 could not. */
static bool could_be_thousands(slg_span number, const char *mark)
{
    const char *digits = number.text + (*number.text == '-' || *number.text == '+');
    return mark > digits && mark - digits <= 3 && *digits != '0' &&
           number.text + number.length - mark == 4 && slg_is_digit(mark[2]);
}

bool slg_dialect_number(const slg_dialect *dialect, slg_span cell, double *value)
{
    if (slg_read_number(cell.text, cell.length, dialect->decimal, value)) return true;
    const char *point = dialect->decimal_unseen ? memchr(cell.text, '.', cell.length) : NULL;
    double read = 0;
    if (!point || could_be_thousands(cell, point) ||
        !slg_read_number(cell.text, cell.length, '.', &read))
        return false;
    *value = read;
    return true;
}

static slg_status guess_decimal(const survey *s, const slg_record *r, slg_dialect *dialect,
                                slg_error *err)
{
    const int given = s->source->reader->decimal;
    dialect->decimal = given == SLG_COMMA ? ',' : '.';
    size_t points = 0, commas = 0, doubtful_line = 0;
    slg_span doubtful = {0};
    bool any_comma = false;
    for (; given == SLG_AUTO && r < end_of(s); r++)
        for (size_t j = 0; j < r->count; j++) {
            if (slg_grid_content(&s->grid, r, j) != SLG_NUMBER) continue;
            const slg_span cell = span_at(s, r, j);
            const char *point = memchr(cell.text, '.', cell.length);
            const char *comma = memchr(cell.text, ',', cell.length);
            points += point && !could_be_thousands(cell, point);
            commas += comma && !could_be_thousands(cell, comma);
            any_comma |= comma != NULL;
            if (!point || doubtful.text) continue;
            doubtful = cell;
            doubtful_line = r->line;
        }
    /* Semicolons mostly come from places where a point groups the thousands. */
    dialect->decimal_unseen = given == SLG_AUTO && points + commas == 0 && s->grid.separator == ';';
    if (commas > points || (dialect->decimal_unseen && !any_comma)) dialect->decimal = ',';
    if (!dialect->decimal_unseen || !doubtful.text) return SLG_OK;
    return slg_fail(err, SLG_EINVAL,
                    "%s, line %zu: the point in '%.*s' could mark decimals or thousands; if "
                    "decimals, give --decimal point",
                    s->source->name, doubtful_line, SLG_QUOTE(doubtful));
}

/* ---- All together ---- */

static slg_status read_names(const survey *s, const slg_record *r, slg_arena *arena,
                             slg_dialect *dialect, slg_error *err)
{
    if (r->malformed)
        return slg_fail(err, SLG_EINVAL, "%s, line %zu: a quote in the header is out of place",
                        s->source->name, r->line);
    dialect->row_names = r->count + 1 == s->width && r + 1 < end_of(s);
    for (const slg_record *row = r + 1; dialect->row_names && row < end_of(s); row++) {
        const slg_span name = span_at(s, row, 0);
        dialect->row_names =
            !recurs_below(s, row, 0) && !(s->numeric[0] && memchr(name.text, '.', name.length));
    }
    if (r->count + dialect->row_names < s->width || r->reach > s->grid.usual)
        return slg_fail(err, SLG_EINVAL,
                        "%s, line %zu: the header has %zu cells, but the rows have %zu; if that "
                        "line is a title, pass over it with --skip",
                        s->source->name, r->line, r->count, s->grid.usual);
    dialect->width = slg_max(s->width, r->reach);
    slg_buffer scratch = {0};
    for (size_t j = dialect->row_names; j < dialect->width; j++) {
        const slg_cell cell = slg_grid_cell(&s->grid, r, j - dialect->row_names);
        const slg_span name = slg_trim(slg_cell_text(cell, &scratch));
        dialect->names[j] = (slg_span){slg_copy_text(arena, name), name.length};
    }
    const slg_status status = slg_buffer_check(&scratch, err);
    slg_buffer_free(&scratch);
    return status == SLG_OK ? slg_arena_check(arena, err) : status;
}

/* Names the first word above numbers or, if there is none, the first word. */
static slg_status refuse_doubtful_header(const survey *s, const slg_record *r, slg_error *err)
{
    size_t odd = SLG_NONE;
    for (size_t j = slg_min(r->count, s->width); j-- > 0;)
        if (slg_grid_content(&s->grid, r, j) == SLG_WORD &&
            (odd == SLG_NONE || s->numeric[j] || !s->numeric[odd]))
            odd = j;
    if (odd == SLG_NONE) odd = 0;
    return slg_fail(
        err, SLG_EINVAL,
        "%s, line %zu, column %zu: with '%.*s' among numbers, the line could be a header "
        "or a row with a stray word; give --header yes or --header no",
        s->source->name, r->line, odd + 1, SLG_QUOTE(span_at(s, r, odd)));
}

static slg_status survey_grid(survey *s, slg_arena *arena, slg_dialect *dialect, size_t *consumed,
                              slg_error *err)
{
    if (s->grid.count == 0) return slg_fail(err, SLG_EINVAL, "%s is empty", s->source->name);
    for (const slg_record *r = s->grid.records; r < end_of(s); r++)
        if (is_usual(s, r)) s->width = slg_max(s->width, r->reach);
    s->numeric = SLG_TAKE(arena, bool, s->grid.usual);
    dialect->names = SLG_TAKE(arena, slg_span, s->grid.usual);
    dialect->has_words = SLG_TAKE(arena, bool, s->grid.usual);
    SLG_TRY(slg_arena_check(arena, err));

    const slg_record *r = first_record(s);
    const int given = s->source->reader->header, header = given ? given : is_header(s, r);
    if (header == SLG_AUTO) return refuse_doubtful_header(s, r, err);
    dialect->separator = s->grid.separator;
    dialect->header = header == SLG_YES;
    dialect->width = s->width;
    dialect->padded = s->grid.usual;
    dialect->titles += r->line - s->grid.records->line;
    if (dialect->header) SLG_TRY(read_names(s, r, arena, dialect, err));
    for (size_t j = 0; j < s->width; j++)
        dialect->has_words[j] = count_content(s, r + dialect->header, j, SLG_WORD) > 0;
    if (dialect->header || dialect->titles) {
        dialect->line = dialect->header ? r->end_line : r->line;
        *consumed = (dialect->header ? r->end : r->start) - s->source->ahead.bytes;
    }
    return guess_decimal(s, r + dialect->header, dialect, err);
}

static slg_status skip_lines(slg_source *source, size_t *line, slg_error *err)
{
    for (slg_span sample = {"", 1}; (int64_t)*line <= source->reader->skip && sample.length > 0;) {
        SLG_TRY(slg_sample_lines(source, *line, &sample, err));
        size_t taken = 0;
        for (; taken < sample.length && (int64_t)*line <= source->reader->skip; taken++)
            *line += sample.text[taken] == '\n';
        slg_buffer_consume(&source->ahead, taken);
    }
    return SLG_OK;
}

static bool is_comment(const char *line) { return line[0] == '#' && strchr(" #\r\n", line[1]); }

/* Comments at the top could outnumber the rows that are sampled. The last may be the header. */
static slg_status skip_comments(slg_source *source, slg_dialect *dialect, slg_error *err)
{
    for (size_t taken = 1; taken > 0; slg_buffer_consume(&source->ahead, taken)) {
        slg_span sample = {0};
        SLG_TRY(slg_sample_lines(source, dialect->line, &sample, err));
        for (taken = 0; taken < sample.length && is_comment(sample.text + taken);) {
            const char *next = (char *)memchr(sample.text + taken, '\n', sample.length - taken) + 1;
            if (next == sample.text + sample.length || !is_comment(next)) break;
            taken = next - sample.text;
            dialect->line++;
            dialect->titles++;
        }
    }
    return SLG_OK;
}

slg_status slg_guess_dialect(slg_source *source, slg_hints hints, slg_arena *arena,
                             slg_dialect *dialect, slg_error *err)
{
    *dialect = (slg_dialect){.line = 1};
    slg_span sample = {0};
    SLG_TRY(source->reader->skip < 0 ? skip_comments(source, dialect, err)
                                     : skip_lines(source, &dialect->line, err));
    SLG_TRY(slg_sample_lines(source, dialect->line, &sample, err));
    SLG_TRY(slg_check_text(source, sample, dialect->line, err));
    survey *s = SLG_TAKE(arena, survey, 1);
    if (!s) return slg_arena_check(arena, err);
    s->source = source;
    s->hints = hints;
    size_t consumed = 0;
    slg_status status = slg_grid_cut(&s->grid, source, sample, dialect->line, !hints.labels, err);
    if (status == SLG_OK) status = survey_grid(s, arena, dialect, &consumed, err);
    slg_buffer_consume(&source->ahead, consumed);
    slg_grid_free(&s->grid);
    return status;
}
