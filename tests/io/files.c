#include "files.h"

#include <ftw.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

struct last last;
static char folder[4096];
static slg_buffer display, file_bytes;

static void release_last(void)
{
    slg_design_free(last.design);
    slg_table_free(last.table);
    slg_reader_free(last.reader);
    last = (struct last){0};
}

int enter_folder(void **state)
{
    const char *parent = getenv("TMPDIR");
    (void)snprintf(folder, sizeof folder, "%s/softlogit-XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_one(const char *path, const struct stat *about, int type, struct FTW *where)
{
    return remove(path);
}

int leave_folder(void **state)
{
    release_last();
    return nftw(folder, remove_one, 4, FTW_DEPTH | FTW_PHYS);
}

const char *write_bytes(const char *name, const void *bytes, size_t count)
{
    (void)remove(name); /* a table may still have it mapped */
    FILE *file = fopen(name, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, count, file), count);
    assert_int_equal(fclose(file), 0);
    return name;
}

const char *write_text(const char *name, const char *text)
{
    return write_bytes(name, text, strlen(text));
}

const char *write_gzip(const char *name, const char *text)
{
    gzFile file = gzopen(name, "wb");
    assert_int_equal(gzputs(file, text), strlen(text));
    assert_int_equal(gzclose(file), Z_OK);
    return name;
}

const char *write_npy(const char *name, const char *type, bool by_column, const char *shape,
                      const void *items, size_t bytes)
{
    slg_buffer file = {0};
    slg_buffer_add(&file, "\x93NUMPY\1\0\x76\0", 10);
    slg_buffer_print(&file, "{'descr': '%s', 'fortran_order': %s, 'shape': %s, }", type,
                     by_column ? "True" : "False", shape);
    slg_buffer_print(&file, "%*s", (int)(128 - file.size), "\n");
    slg_buffer_add(&file, items, bytes);
    write_bytes(name, file.bytes, file.size);
    slg_buffer_free(&file);
    return name;
}

const slg_buffer *contents(const char *path)
{
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    file_bytes.size = 0;
    for (char block[4096]; !feof(file);)
        slg_buffer_add(&file_bytes, block, fread(block, 1, sizeof block, file));
    assert_int_equal(fclose(file), 0);
    return &file_bytes;
}

slg_reader *reader_from(const char *settings)
{
    slg_reader *reader = NULL;
    assert_ok(slg_reader_create(&reader, &error));
    char name[64], value[4096];
    for (int used = 0; sscanf(settings, " %63[^=]=%4095s%n", name, value, &used) == 2;
         settings += used) {
        for (char *space = value; (space = strchr(space, '~'));) *space = ' ';
        if (strcmp(name, "threads") == 0)
            slg_reader_set_threads(reader, (int)strtol(value, NULL, 10));
        else assert_ok(slg_reader_set(reader, name, value, &error));
    }
    return reader;
}

slg_status read_like(const slg_model *model, const char *path, const char *settings)
{
    release_last();
    last.reader = reader_from(settings);
    SLG_TRY(slg_table_read(path, last.reader, slg_model_report(model), &last.table, &error));
    return slg_table_encode(last.table, (slg_array){0}, (slg_array){0}, &last.design, &error);
}

const char *shown(slg_array array)
{
    display.size = 0;
    for (int64_t i = 0; array.ptr && i < array.rows; i++)
        for (int64_t j = 0; j < array.cols; j++) {
            if (i + j > 0) slg_buffer_add(&display, j == 0 && array.cols > 1 ? ";" : "|", 1);
            if (array.type == SLG_TEXT)
                slg_buffer_print(&display, "%s",
                                 ((const char *const *)array.ptr)[i * array.row_stride + j]);
            else slg_buffer_print(&display, "%.12g", slg_at(array, i, j) + 0.0);
        }
    return slg_buffer_text(&display);
}

const char *entry(const char *name)
{
    slg_array value = {0};
    (void)slg_report_get(slg_design_report(last.design), name, &value, NULL);
    return shown(value);
}

slg_model *binary_model(slg_array coef)
{
    slg_report *parts = NULL;
    slg_model *model = NULL;
    assert_ok(slg_report_create(&parts, &error));
    assert_ok(
        slg_report_set(parts, "kind", slg_vector(&(const char *){"binary"}, SLG_TEXT, 1), &error));
    assert_ok(slg_report_set(parts, "classes", slg_vector((double[]){0, 1}, SLG_F64, 2), &error));
    assert_ok(slg_report_set(parts, "coef", coef, &error));
    assert_ok(slg_report_set(parts, "intercept", slg_vector(&(double){0}, SLG_F64, 1), &error));
    assert_ok(slg_model_create(parts, &model, &error));
    slg_report_free(parts);
    return model;
}

const char *shown_data(const slg_data *data)
{
    const int64_t rows = slg_data_rows(data), cols = slg_data_cols(data);
    double *unit = calloc(cols + rows * cols, sizeof *unit), *columns = unit + cols;
    for (int64_t j = 0; j < cols; j++) {
        unit[j] = 1;
        slg_model *model = binary_model(slg_row_major(unit, SLG_F64, 1, cols));
        assert_ok(slg_predict_data(model, data, NULL, SLG_SCORES, columns + j * rows, &error));
        slg_model_free(model);
        unit[j] = 0;
    }
    (void)shown(slg_col_major(columns, SLG_F64, rows, cols));
    free(unit);
    return slg_buffer_text(&display);
}

slg_model *fit_last(const char *settings)
{
    slg_options *options = options_from(settings);
    slg_model *model = NULL;
    assert_ok(slg_fit(slg_design_data(last.design), options, &model, &error));
    assert_ok(slg_design_attach(last.design, model, &error));
    slg_options_free(options);
    return model;
}

void check_contains(const char *text, const char *words, const char *file, int line)
{
    if (strstr(text, words)) return;
    print_error("\"%s\" does not contain \"%s\"\n", text, words);
    _fail(file, line);
}
