/* Files in a scratch folder, and short ways to read them and to state what came out. */
#ifndef SLG_TESTS_FILES_H
#define SLG_TESTS_FILES_H

#include "io/buffer.h"
#include "support/check.h"

#include <softlogit_io.h>
#include <string.h>

/* Group fixtures: the tests run inside a new folder, which is then removed. */
int enter_folder(void **state);
int leave_folder(void **state);

/* These return `name`. */
const char *write_bytes(const char *name, const void *bytes, size_t count);
const char *write_text(const char *name, const char *text);
const char *write_gzip(const char *name, const char *text);
const char *write_npy(const char *name, const char *type, bool by_column, const char *shape,
                      const void *items, size_t bytes);
/* Valid until the next call. */
const slg_buffer *contents(const char *path);

/* From "name=value name=value ..."; a '~' in a value stands for a space. */
slg_reader *reader_from(const char *settings);

/* What the last of the calls below made. Each releases what the one before it made. */
extern struct last {
    slg_reader *reader;
    slg_table *table;
    slg_design *design;
} last;

slg_status read_like(const slg_model *model, const char *path, const char *settings);
static inline slg_status read_file(const char *path, const char *settings)
{
    return read_like(NULL, path, settings);
}
static inline slg_status read_text(const char *text, const char *settings)
{
    return read_file(write_text("data.csv", text), settings);
}

/* The rest give texts that are valid until the next call of any. */

/* Elements joined by '|', and the rows of a matrix by ';'. */
const char *shown(slg_array array);
/* An entry of the last design's report, or "". */
const char *entry(const char *name);
/* The terms of any data, found by predicting with one unit coefficient after another. */
const char *shown_data(const slg_data *data);
static inline const char *matrix(void) { return shown_data(slg_design_data(last.design)); }
static inline const char *field(slg_field which)
{
    return shown(slg_table_field(last.table, which));
}

/* A fit to the last design, which is attached to it. */
slg_model *fit_last(const char *settings);
slg_model *binary_model(slg_array coef);

void check_contains(const char *text, const char *words, const char *file, int line);
#define assert_contains(text, words) check_contains(text, words, __FILE__, __LINE__)

#endif
