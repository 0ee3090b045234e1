/* Every setting of a reader, once: its name, default and help, and how it is set. */
#include "io/reader.h"

#include "io/cells.h"
#include "io/number.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

typedef enum kind { CHOICE, TEXT, LIST, SEPARATOR, COUNT } kind;

typedef struct setting {
    slg_option_info info;
    kind kind;
    size_t offset;
} setting;

// clang-format off
#define AT(field) offsetof(slg_reader, field)
#define CHOICE(group, name, field, initial, choices, help) \
    {{name, group, "choice", choices, initial, help}, CHOICE, AT(field)}
#define TEXT(group, name, field, help) {{name, group, "text", NULL, NULL, help}, TEXT, AT(field)}
#define LIST(group, name, field, help) {{name, group, "list", NULL, NULL, help}, LIST, AT(field)}

static const setting settings[] = {
    CHOICE("file", "format", format, "auto", "auto|text|libsvm|npy",
           "Delimited text, LIBSVM or NumPy; auto goes by the content."),
    TEXT("file", "encoding", encoding,
         "The character set, by any name that iconv knows, such as windows-1252. By default UTF-8."),
    {{"separator", "file", "text", NULL, NULL,
      "What separates cells: comma, semicolon, tab, bar, space or one character. By default it is guessed."},
     SEPARATOR, AT(separator)},
    CHOICE("file", "decimal", decimal, "auto", "auto|point|comma",
           "The decimal mark."),
    CHOICE("file", "header", header, "auto", "auto|yes|no",
           "Whether the first row names the columns."),
    {{"skip", "file", "integer", NULL, NULL,
      "Lines to pass over at the top. By default, any that look like titles."},
     COUNT, AT(skip)},
    LIST("file", "na", na,
         "More words or numbers that mark a missing cell."),
    CHOICE("file", "index_base", index_base, "auto", "auto|0|1",
           "The first feature index of a LIBSVM file; auto is the model's, or 1 unless a 0 occurs."),

    TEXT("target", "target", columns[SLG_TARGET],
         "The column of class labels. By default the last."),
    TEXT("target", "labels", labels,
         "The file that holds the target, and any weight or offset, for .npy features."),
    TEXT("target", "positive", positive,
         "Fit this label against all the others."),
    TEXT("target", "weight", columns[SLG_WEIGHT],
         "The column of row weights: a weight of 2 counts a row twice."),
    LIST("target", "offset", columns[SLG_OFFSET],
         "Columns added to the scores: one for two classes, else one a class."),
    TEXT("target", "trials", columns[SLG_TRIALS],
         "The column that counts trials; the target then counts successes."),
    LIST("target", "probabilities", columns[SLG_PROBABILITY],
         "In place of a target: a column of proportions, or one column of probabilities a class."),

    LIST("features", "features", columns[SLG_FEATURE],
         "The columns to learn from. By default all the others but identifiers."),
    LIST("features", "drop", drop,
         "Columns to leave out."),
    LIST("features", "categorical", categorical,
         "Columns whose values are levels, even if they look like numbers or dates."),
    LIST("features", "reference", reference,
         "COLUMN=LEVEL: the baseline level or class of an unpenalised fit. By default the first."),
    CHOICE("features", "coding", coding, "full", "full|treatment",
           "A term for every level, as suits a penalty, or for all but the baseline."),
    CHOICE("features", "case", letter_case, "auto", SLG_CASE_CHOICES,
           "Levels that differ in case: auto joins words, such as yes and YES, and stops at others."),
    CHOICE("features", "missing", missing, "fill", SLG_MISSING_CHOICES,
           "Fill a missing cell and mark it with a term, drop its row, or stop."),

    TEXT("folds", "fold", columns[SLG_FOLD],
         "The column that gives each row's fold, in place of dealt folds."),

    LIST("stream", "keep", keep,
         "Columns to copy to the output."),
};
// clang-format on

enum { SETTING_COUNT = sizeof settings / sizeof *settings };

static const slg_reader defaults = {.skip = -1};

const slg_reader *slg_reader_or_defaults(const slg_reader *reader)
{
    return reader ? reader : &defaults;
}

const slg_option_info *slg_reader_option_at(int64_t index)
{
    return index >= 0 && index < SETTING_COUNT ? &settings[index].info : NULL;
}

const char *slg_role_name(slg_role role)
{
    const setting *row = settings;
    while (row->offset != AT(columns) + role * sizeof(slg_dictionary)) row++;
    return row->info.name;
}

slg_span slg_choice_word(const char *choices, int number)
{
    for (; number > 0 && *choices; choices++) number -= *choices == '|';
    return (slg_span){choices, strcspn(choices, "|")};
}

int slg_choice_number(const char *choices, const char *word)
{
    for (int number = 0;; number++) {
        const slg_span choice = slg_choice_word(choices, number);
        if (choice.length == 0) return -1;
        if (strlen(word) == choice.length && strncasecmp(word, choice.text, choice.length) == 0)
            return number;
    }
}

bool slg_is_missing_word(const slg_reader *reader, slg_span cell)
{
    static const char words[][5] = {"?",   "NA",   "na",   "NaN",  "nan",  "NAN", "N/A",
                                    "n/a", "#N/A", "<NA>", "NULL", "null", "\\N"};
    if (cell.length == 0) return true;
    for (size_t i = 0; cell.length < sizeof *words && i < sizeof words / sizeof *words; i++)
        if (*cell.text == *words[i] && slg_span_is(cell, words[i])) return true;
    if (reader->na.count == 0) return false;
    if (slg_dictionary_find(&reader->na, cell.text, cell.length) != SLG_NONE) return true;
    double value = 0;
    return (slg_read_number(cell.text, cell.length, '.', &value) ||
            slg_read_number(cell.text, cell.length, ',', &value)) &&
           slg_is_missing_number(reader, value);
}

bool slg_is_missing_number(const slg_reader *reader, double value)
{
    for (size_t i = 0; i < reader->na.count; i++) {
        const char *word = slg_dictionary_text(&reader->na, i);
        double mark = 0;
        if (slg_read_number(word, strlen(word), '.', &mark) && mark == value) return true;
    }
    return false;
}

/* ---- One setter for each kind of value ---- */

static slg_status set_choice(const setting *row, int *field, const char *value, slg_error *err)
{
    int number = slg_choice_number(row->info.choices, value);
    if (number < 0 && row->offset == AT(decimal)) number = slg_choice_number("auto|.|,", value);
    if (number < 0 && row->offset == AT(header))
        number = slg_choice_number("auto|true|false", value);
    if (number < 0)
        return slg_fail(err, SLG_EOPTION, "%s is '%s'; it must be one of %s", row->info.name, value,
                        row->info.choices);
    *field = number;
    return SLG_OK;
}

static slg_status set_separator(char *field, const char *value, slg_error *err)
{
    const int named = slg_choice_number(SLG_SEPARATOR_NAMES, value);
    const bool mark = strlen(value) == 1 && slg_is_ascii(value, 1) && !slg_is_digit(*value) &&
                      !strchr("\"\r\n.+-eE", *value);
    if (named >= 0) *field = SLG_SEPARATORS[named];
    else if (strcmp(value, "\\t") == 0) *field = '\t';
    else if (mark) *field = *value;
    else
        return slg_fail(err, SLG_EOPTION,
                        "separator is '%s'; it must be one of " SLG_SEPARATOR_NAMES
                        ", or one character that is no part of a number",
                        value);
    return SLG_OK;
}

static slg_status set_count(const setting *row, int64_t *field, const char *value, slg_error *err)
{
    double count = 0;
    if (!slg_read_number(value, strlen(value), '.', &count) || count < 0 || count > 1e15 ||
        count != floor(count))
        return slg_fail(err, SLG_EOPTION, "%s is '%s'; it must be a whole number, 0 or more",
                        row->info.name, value);
    *field = (int64_t)count;
    return SLG_OK;
}

/* A list is one line of CSV. */
static slg_status add_to_list(const setting *row, slg_dictionary *list, const char *value,
                              slg_error *err)
{
    slg_buffer line = {0}, scratch = {0};
    slg_buffer_print(&line, "%s\n", value);
    slg_cursor cursor = {line.bytes, line.bytes + line.size, ',', 0};
    slg_status status = slg_buffer_check(&line, err);
    while (status == SLG_OK && cursor.at < cursor.end) {
        const slg_cell cell = slg_next_cell(&cursor);
        const slg_span member = slg_trim(slg_cell_text(cell, &scratch));
        if (cell.malformed)
            status =
                slg_fail(err, SLG_EOPTION, "%s has a misplaced quote: %s", row->info.name, value);
        else if (scratch.failed ||
                 (member.length > 0 &&
                  slg_dictionary_add(list, member.text, member.length, 0) == SLG_NONE))
            status = slg_out_of_memory(err);
    }
    slg_buffer_free(&line);
    slg_buffer_free(&scratch);
    return status;
}

slg_status slg_reader_set(slg_reader *reader, const char *name, const char *value, slg_error *err)
{
    if (!reader || !name || !value)
        return slg_fail(err, SLG_EINVAL, "reader, name and value must not be NULL");
    const setting *row = settings;
    while (strcmp(row->info.name, name) != 0)
        if (++row == settings + SETTING_COUNT)
            return slg_fail(err, SLG_EOPTION, "there is no reader setting '%s'", name);
    if (!*value) return slg_fail(err, SLG_EOPTION, "%s needs a value", name);
    void *field = (char *)reader + row->offset;
    switch (row->kind) {
    case CHOICE: return set_choice(row, field, value, err);
    case SEPARATOR: return set_separator(field, value, err);
    case COUNT: return set_count(row, field, value, err);
    case LIST: return add_to_list(row, field, value, err);
    default:
        slg_dictionary_free(field);
        slg_dictionary_put(field, value, 0);
        return slg_dictionary_check(field, err);
    }
}

slg_status slg_reader_create(slg_reader **out, slg_error *err)
{
    if (!out) return slg_fail(err, SLG_EINVAL, "out must not be NULL");
    *out = malloc(sizeof **out);
    if (!*out) return slg_out_of_memory(err);
    **out = defaults;
    return SLG_OK;
}

void slg_reader_free(slg_reader *reader)
{
    for (const setting *row = settings; reader && row < settings + SETTING_COUNT; row++)
        if (row->kind == TEXT || row->kind == LIST)
            slg_dictionary_free((void *)((char *)reader + row->offset));
    free(reader);
}

void slg_reader_set_threads(slg_reader *reader, int threads)
{
    if (reader) reader->threads = threads;
}

void slg_reader_set_progress(slg_reader *reader, slg_reading_fn progress, void *context)
{
    if (!reader) return;
    reader->progress = progress;
    reader->progress_context = context;
}

void slg_reader_set_ranks(slg_reader *reader, slg_sum_fn sum, void *context, int rank, int size)
{
    if (reader) reader->ranks = (slg_ranks){sum, context, rank, size};
}
