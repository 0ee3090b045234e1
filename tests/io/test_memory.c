/* Each allocation fails in turn: the result is an error or the right answer, and never a leak. */
#include "files.h"

#include <stdlib.h>

static long countdown = -1;

static bool fails(void) { return countdown-- == 0; }

/* The linker sends the library's calls here. */
// NOLINTBEGIN(bugprone-reserved-identifier)
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
char *__real_strndup(const char *text, size_t length);
int __real_vasprintf(char **text, const char *format, va_list arguments);

void *__wrap_malloc(size_t size) { return fails() ? NULL : __real_malloc(size); }
void *__wrap_calloc(size_t count, size_t size)
{
    return fails() ? NULL : __real_calloc(count, size);
}
void *__wrap_realloc(void *block, size_t size)
{
    return fails() ? NULL : __real_realloc(block, size);
}
char *__wrap_strndup(const char *text, size_t length)
{
    return fails() ? NULL : __real_strndup(text, length);
}
int __wrap_vasprintf(char **text, const char *format, va_list arguments)
{
    return fails() ? -1 : __real_vasprintf(text, format, arguments);
}
// NOLINTEND(bugprone-reserved-identifier)

static slg_status save_and_stream(const char *path, const slg_reader *reader,
                                  const slg_model *model, int64_t *rows)
{
    slg_model *loaded = NULL;
    slg_stream *stream = NULL;
    const slg_batch *batch = NULL;
    slg_status status = slg_model_save(model, "/dev/null", &error);
    if (status == SLG_OK) status = slg_model_load("model.json", &loaded, &error);
    if (status == SLG_OK)
        status = slg_stream_open(path, reader, slg_model_report(loaded), &stream, &error);
    while (status == SLG_OK && (status = slg_stream_next(stream, &batch, &error)) == SLG_OK &&
           batch->rows > 0)
        *rows += batch->rows;
    slg_stream_free(stream);
    slg_model_free(loaded);
    return status;
}

static slg_status read_again(const char *path, const slg_model *model, bool like)
{
    slg_table *table = NULL;
    slg_design *design = NULL;
    slg_status status =
        slg_table_read(path, last.reader, like ? slg_model_report(model) : NULL, &table, &error);
    if (status == SLG_OK)
        status = slg_table_encode(table, (slg_array){0}, (slg_array){0}, &design, &error);
    if (status == SLG_OK)
        assert_string_equal(slg_report_text(slg_design_report(design), "encoding"),
                            slg_report_text(slg_model_report(model), "encoding"));
    slg_design_free(design);
    slg_table_free(table);
    return status;
}

static void fail_each_allocation(const char *path, const char *settings)
{
    assert_ok(read_file(path, settings));
    slg_model *model = fit_last("");
    assert_ok(slg_model_save(model, "model.json", &error));
    long failures = 0;
    for (int step = 0; step < 3; step++)
        for (long turn = 0, reached = 1; reached; turn++) {
            int64_t rows = 0;
            countdown = turn;
            const slg_status status = step < 2 ? read_again(path, model, step)
                                               : save_and_stream(path, last.reader, model, &rows);
            reached = countdown < 0;
            countdown = -1;
            if (status != SLG_OK) assert_fails(status, SLG_ENOMEM, "memory");
            else if (step == 2) assert_int_equal(rows, 3);
            failures += status != SLG_OK;
        }
    assert_true(failures > 50);
    slg_model_free(model);
}

static void delimited_text_survives_every_failure(void **state)
{
    fail_each_allocation(
        write_text("data",
                   "Title\nid,a,c,r,y\n1,1.5,Été,1,ant\n2,,\"a\"\"b\",2,bee\n3,2,ÉTÉ,2,cat\n"),
        "target=Y positive=bee reference=r=2 coding=treatment keep=c");
}

static void libsvm_and_npy_survive_every_failure(void **state)
{
    fail_each_allocation(write_text("data", "0 1:1 40:2\n1 2:1\n1\n"), "");
    write_text("y.csv", "y\na\nb\na\n");
    fail_each_allocation(write_npy("X.npy", "|u1", false, "(3,)", "\1\2\3", 3), "labels=y.csv");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(delimited_text_survives_every_failure),
        cmocka_unit_test(libsvm_and_npy_survive_every_failure),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
