/* Other files, read as a model's own was. */
#include "files.h"

static const char TRAINING[] = "id,a,c,y\n1,1,red,no\n2,5,blue,yes\n3,,red,yes\n4,3,blue,no\n";

static slg_buffer terms, kept, notes;
static size_t batches;

/* Streams a text; the three buffers then show its first batch and its notes. */
static slg_status stream_text(const slg_model *model, const char *text, const char *settings)
{
    slg_reader *reader = reader_from(settings);
    slg_stream *stream = NULL;
    const slg_batch *batch = NULL;
    terms.size = kept.size = notes.size = batches = 0;
    slg_status status = slg_stream_open(write_text("new.csv", text), reader,
                                        slg_model_report(model), &stream, &error);
    while (status == SLG_OK && (status = slg_stream_next(stream, &batch, &error)) == SLG_OK &&
           batch->rows > 0) {
        batches++;
        slg_buffer_print(&terms, "%s%s", batches > 1 ? ";" : "", shown_data(batch->data));
        slg_buffer_print(&kept, "%s", batch->kept.cols ? shown(batch->kept) : "");
        for (int64_t i = 0; batch->incomplete && i < batch->rows; i++)
            slg_buffer_print(&kept, "%d", batch->incomplete[i]);
    }
    slg_array value = {0};
    if (status == SLG_OK) (void)slg_report_get(slg_stream_report(stream), "notes", &value, NULL);
    slg_buffer_print(&notes, "%s", shown(value));
    slg_stream_free(stream);
    slg_reader_free(reader);
    return status;
}

/* By way of its file, which must carry the encoding. */
static slg_model *model_of(const char *text, const char *settings)
{
    assert_ok(read_text(text, settings));
    slg_model *model = fit_last("");
    assert_ok(slg_model_save(model, "model.json", &error));
    slg_model_free(model);
    assert_ok(slg_model_load("model.json", &model, &error));
    return model;
}

static void columns_are_matched_by_name_in_any_order(void **state)
{
    slg_model *model = model_of(TRAINING, "");
    assert_ok(stream_text(model, "C;note;a\nRED;\"x \"\"1\"\"\";2,5\ngreen;007;\n;NA;1\n",
                          "keep=a,note"));
    assert_string_equal(terms.bytes, "2.5|0|0|1;3|1|0|0;1|0|0|0");
    assert_string_equal(kept.bytes, "2,5|x \"1\";|007;1|NA");
    assert_contains(notes.bytes, "C 1");
    assert_contains(notes.bytes, "c 1 (such as 'green')");
    assert_ok(stream_text(model, "a,c\n", ""));
    assert_int_equal(batches, 0);

    assert_fails(stream_text(model, "a,d\n1,red\n", ""), SLG_EINVAL,
                 "no column 'c', which the model needs");
    assert_fails(stream_text(model, "a,c\n1,red\nten,red\n", ""), SLG_EINVAL,
                 "line 3, column 1 (a): 'ten'");
    assert_fails(stream_text(model, "a,c\n1,red\n", "keep=id"), SLG_EOPTION, "--keep");
    slg_model_free(model);
}

static void without_a_header_columns_go_by_position(void **state)
{
    slg_model *model = model_of(TRAINING, "");
    const char *files[] = {"9,2,blue,no\n", "9,2,blue\n", "2,blue\n"};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        assert_ok(stream_text(model, files[i], ""));
        assert_string_equal(terms.bytes, "2|0|1|0");
        assert_contains(notes.bytes, "by position");
    }
    assert_fails(stream_text(model, "1,2,3,4,5\n", ""), SLG_EINVAL, "has 5 columns");
    slg_model_free(model);

    model = model_of("1,5,2\n0,3,8\n", "target=1");
    assert_ok(stream_text(model, "7,9\n", ""));
    assert_string_equal(terms.bytes, "7|9");
    slg_model_free(model);
}

static void a_model_without_an_encoding_takes_its_terms_for_columns(void **state)
{
    slg_model *model = binary_model(slg_row_major((double[]){1, 1}, SLG_F64, 1, 2));
    assert_ok(stream_text(model, ",p,q,label\n0,3,4,1\n", ""));
    assert_string_equal(terms.bytes, "3|4");
    assert_ok(read_like(model, write_text("test.csv", "1,3,4\n0,5,6\n"), "target=1"));
    assert_string_equal(matrix(), "3|4;5|6");
    assert_fails(stream_text(model, "3,4\n5,NA\n", ""), SLG_EINVAL, "no mean");

    assert_ok(
        slg_model_set(model, "terms", slg_vector((const char *[]){"q", "p"}, SLG_TEXT, 2), &error));
    assert_ok(read_like(model, write_text("test.csv", "p,q,label\n3,4,1.0\n"), ""));
    assert_string_equal(matrix(), "4|3");
    assert_string_equal(field(SLG_LABELS), "1");
    slg_model_free(model);
}

static void an_incomplete_row_keeps_its_place(void **state)
{
    slg_model *model = model_of(TRAINING, "missing=drop offset=id");
    assert_ok(stream_text(model, "a,c,id\n1,red,0\n,red,0\n2,blue,\n4,blue,10\n", ""));
    assert_string_equal(kept.bytes, "0110");
    assert_contains(terms.bytes, ";14|11|10");
    slg_model_free(model);
}

static void a_long_file_comes_in_batches(void **state)
{
    slg_model *model = model_of("a,y\n1,0\n3,1\n", "");
    slg_buffer text = {0}, expected = {0};
    slg_buffer_print(&text, "a,note\n");
    for (int i = 0; i < 5000; i++) {
        slg_buffer_print(&text, "%d,%1000s\n", i, "x");
        slg_buffer_print(&expected, "%s%d", i ? "|" : "", i);
    }
    assert_ok(stream_text(model, text.bytes, "threads=1"));
    assert_true(batches > 2);
    for (char *end = terms.bytes; (end = strchr(end, ';'));) *end = '|';
    assert_string_equal(terms.bytes, expected.bytes);
    slg_buffer_free(&text);
    slg_buffer_free(&expected);
    slg_model_free(model);
}

static void a_test_file_has_the_classes_of_the_model(void **state)
{
    slg_model *model = model_of(TRAINING, "");
    assert_ok(read_like(model, write_text("test.csv", "y,c,a\nYES,blue,\n,red,1\n"), ""));
    assert_string_equal(matrix(), "3|1|1|0");
    assert_string_equal(field(SLG_LABELS), "1");
    assert_fails(read_like(model, write_text("test.csv", "y,c,a\nmaybe,red,1\n"), ""), SLG_EINVAL,
                 "line 2, column 1 (y): 'maybe' is not a class");
    assert_fails(read_like(model, write_text("test.csv", "c,a\nred,1\n"), ""), SLG_EINVAL,
                 "the model's target");
    slg_model_free(model);

    model = model_of("x,y\n1,ant\n2,bee\n3,cat\n", "positive=bee");
    assert_ok(read_like(model, write_text("test.csv", "x,y\n1,dog\n2,BEE\n"), ""));
    assert_string_equal(field(SLG_LABELS), "0|1");
    slg_model_free(model);
}

static void an_encoding_that_does_not_fit_its_model_is_refused(void **state)
{
    slg_model *model = binary_model(slg_row_major((double[]){1, 1}, SLG_F64, 1, 2));
    assert_ok(read_text(TRAINING, ""));
    assert_fails(slg_design_attach(last.design, model, &error), SLG_EINVAL, "2 terms");
    const char *encodings[] = {entry("encoding"), "{", "{}"};
    for (size_t i = 0; i < 3; i++) {
        assert_ok(slg_model_set(model, "encoding", slg_vector(&encodings[i], SLG_TEXT, 1), &error));
        assert_fails(stream_text(model, TRAINING, ""), SLG_EINVAL, "encoding is corrupt");
    }
    slg_model_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_are_matched_by_name_in_any_order),
        cmocka_unit_test(without_a_header_columns_go_by_position),
        cmocka_unit_test(a_model_without_an_encoding_takes_its_terms_for_columns),
        cmocka_unit_test(an_incomplete_row_keeps_its_place),
        cmocka_unit_test(a_long_file_comes_in_batches),
        cmocka_unit_test(a_test_file_has_the_classes_of_the_model),
        cmocka_unit_test(an_encoding_that_does_not_fit_its_model_is_refused),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
