/* LIBSVM and .npy files, whole and shared among ranks. */
#include "files.h"

#include <pthread.h>

static void libsvm_is_read_in_every_spelling(void **state)
{
    const char *spellings[] = {
        "-1 1:2 3:1\n1\n1 2:7\n",
        "# comment: 9:9\n-1.0 qid:4\t3:1  1:2 # 5:5\r\n\r\n+1 qid:4\r\n1e0 2:2 2:5",
        "-1 0:2 2:1\n1\n1 1:7\n",
    };
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        assert_ok(read_text(spellings[i], ""));
        assert_string_equal(matrix(), "2|0|1;0|0|0;0|7|0");
        assert_string_equal(field(SLG_LABELS), "-1|1|1");
        assert_string_equal(entry("first_index"), i < 2 ? "1" : "0");
    }
    assert_ok(read_file(write_gzip("data.gz", spellings[0]), "index_base=0 positive=-1"));
    assert_string_equal(matrix(), "0|2|0|1;0|0|0|0;0|0|7|0");
    assert_string_equal(field(SLG_LABELS), "1|0|0");
}

static void a_bad_libsvm_line_is_named(void **state)
{
    const char *cases[][2] = {
        {"1,2 1:1", "line 3: '1,2' is a list of labels"},
        {"1:1", "line 3: the row has no label"},
        {"cat 1:1", "the label 'cat'"},
        {"1 1:", "'1:' is not index:value"},
        {"1 1:nan", "'1:nan'"},
        {"1 -1:1", "'-1:1'"},
        {"1 1:1x", "'1:1x'"},
        {"1 7", "'7'"},
        {"1 250000001:1", "past the limit"},
        {"1 99999999999999999999999:1", "past the limit"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[100];
        (void)snprintf(text, sizeof text, "0 1:1\n1 2:1\n%s\n", cases[i][0]);
        assert_fails(read_text(text, ""), SLG_EINVAL, cases[i][1]);
    }
    /* A fault in every row does not make the file delimited text. */
    const char *faults[] = {"1:nan", "1:1,5", "-1:1", "word:1", "1:2:1"};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        char text[100];
        (void)snprintf(text, sizeof text, "0 %s 2:1\n1 %s 3:1\n", faults[i], faults[i]);
        assert_fails(read_text(text, ""), SLG_EINVAL, faults[i]);
    }
    assert_fails(read_text("0 1:1\n1 2:1\n", "drop=1"), SLG_EOPTION, "one matrix");
}

static void a_model_remembers_the_first_index_and_the_width(void **state)
{
    assert_ok(read_text("0 0:1 2:1\n1 1:1\n", ""));
    slg_model *model = fit_last("");
    assert_ok(read_like(model, write_text("test", "1 1:5\n"), ""));
    assert_string_equal(matrix(), "0|5|0");
    assert_ok(read_like(model, write_text("test", "1 2:5 3:6 900:1\n"), ""));
    assert_string_equal(matrix(), "0|0|5");
    assert_contains(entry("notes"), "Ignored 2 values");

    slg_stream *stream = NULL;
    const slg_batch *batch = NULL;
    assert_ok(slg_stream_open(write_text("new", "1:4\n7 2:3\n"), NULL, slg_model_report(model),
                              &stream, &error));
    assert_ok(slg_stream_next(stream, &batch, &error));
    assert_string_equal(shown_data(batch->data), "0|4|0;0|0|3");
    slg_stream_free(stream);
    slg_model_free(model);

    assert_ok(read_text("0 1:1\n1 2:1\n", ""));
    model = fit_last("");
    assert_fails(read_like(model, write_text("test", "1 0:5\n"), ""), SLG_EINVAL, "--index-base 0");
    slg_model_free(model);
}

static const double SIX[] = {1, 2, 3, 4, -5, 6};

static void npy_is_read_in_both_orders_and_every_number_type(void **state)
{
    const struct {
        const char *type;
        const void *items;
        size_t size;
    } cases[] = {
        {"<f8", SIX, 8},
        {"<f4", (float[]){1, 2, 3, 4, -5, 6}, 4},
        {"<f2", (uint16_t[]){0x3C00, 0x4000, 0x4200, 0x4400, 0xC500, 0x4600}, 2},
        {"<i8", (int64_t[]){1, 2, 3, 4, -5, 6}, 8},
        {"<i4", (int32_t[]){1, 2, 3, 4, -5, 6}, 4},
        {">i2", "\0\1\0\2\0\3\0\4\xFF\xFB\0\6", 2},
        {"|i1", (int8_t[]){1, 2, 3, 4, -5, 6}, 1},
    };
    write_npy("y.npy", "|b1", false, "(3,)", "\1\0\1", 3);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        for (int by_column = 0; by_column < 2; by_column++) {
            assert_ok(read_file(write_npy("X.npy", cases[i].type, by_column, "(3, 2)",
                                          cases[i].items, 6 * cases[i].size),
                                "labels=y.npy"));
            assert_string_equal(matrix(), by_column ? "1|4;2|-5;3|6" : "1|2;3|4;-5|6");
            assert_string_equal(field(SLG_LABELS), "1|0|1");
        }
    assert_ok(read_file(write_npy("X.npy", "|u1", false, "(3,)", "\xFF\0\7", 3), "labels=y.npy"));
    assert_string_equal(matrix(), "255|0|7");
}

static void npy_labels_come_from_text_strings_or_a_column(void **state)
{
    write_npy("X.npy", "<f8", false, "(3, 2)", SIX, sizeof SIX);
    write_text("y.csv", "not enrolled\nenrolled\nnot enrolled\n");
    assert_ok(read_file("X.npy", "labels=y.csv"));
    assert_string_equal(entry("classes"), "enrolled|not enrolled");
    write_text("y.csv", "w,y\n2,a\n3,\n4,b\n");
    assert_ok(read_file("X.npy", "labels=y.csv weight=w"));
    assert_string_equal(matrix(), "1|2;-5|6");
    assert_string_equal(field(SLG_WEIGHTS), "2|4");
    write_npy("y.npy", "<U2", false, "(3,)",
              U"né"
              U"a\0"
              U"né",
              24);
    assert_ok(read_file("X.npy", "labels=y.npy"));
    assert_string_equal(entry("classes"), "a|né");

    slg_model *model = fit_last("");
    assert_ok(read_like(model, "X.npy", "labels=y.npy"));
    assert_string_equal(field(SLG_LABELS), "1|0|1");
    slg_stream *stream = NULL;
    const slg_batch *batch = NULL;
    assert_ok(slg_stream_open("X.npy", NULL, slg_model_report(model), &stream, &error));
    assert_ok(slg_stream_next(stream, &batch, &error));
    assert_string_equal(shown_data(batch->data), "1|2;3|4;-5|6");
    assert_ok(slg_stream_next(stream, &batch, &error));
    assert_int_equal(batch->rows, 0);
    slg_stream_free(stream);
    slg_model_free(model);

    assert_ok(read_file("X.npy", "target=1"));
    assert_string_equal(matrix(), "2|4|6");
    assert_string_equal(field(SLG_LABELS), "1|3|-5");
}

static void a_bad_npy_file_is_refused_with_the_reason(void **state)
{
    const char *cases[][3] = {
        {"<f8", "(4, 2)", "truncated"},
        {"<f8", "(99999999999999999999, 99999999999)", "truncated"},
        {"<f8", "(1, 2, 3)", "3 dimensions"},
        {"<f8", "(0, 2)", "empty"},
        {"<c16", "(3,)", "'<c16'"},
        {"|O", "(3,)", "'|O'"},
        {"<f8", "3", "corrupt"},
        {"<f8", "(2, 3)", "has 2 rows, but y.csv has 3 labels"},
    };
    write_text("y.csv", "0\n1\n1\n");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(read_file(write_npy("X.npy", cases[i][0], false, cases[i][1], SIX, sizeof SIX),
                               "labels=y.csv"),
                     SLG_EINVAL, cases[i][2]);
    assert_fails(read_file("X.npy", ""), SLG_EOPTION, "--labels");
}

/* ---- Threads as ranks ---- */

enum { RANKS = 3 };
static pthread_barrier_t barrier;
static double *buffers[RANKS];

typedef struct rank {
    int number;
    const char *path;
    slg_reader *reader;
    slg_table *table;
    slg_status status;
    slg_error error;
} rank;

static int sum(void *context, double *buffer, size_t count)
{
    const int number = ((const rank *)context)->number;
    buffers[number] = buffer;
    (void)pthread_barrier_wait(&barrier);
    for (size_t i = 0; number == 0 && i < count; i++)
        buffers[0][i] = buffers[1][i] = buffers[2][i] =
            buffers[0][i] + buffers[1][i] + buffers[2][i];
    (void)pthread_barrier_wait(&barrier);
    return 0;
}

static void *read_share(void *context)
{
    rank *r = context;
    slg_reader_set_ranks(r->reader, sum, r, r->number, RANKS);
    r->status = slg_table_read(r->path, r->reader, NULL, &r->table, &r->error);
    return NULL;
}

/* Each rank's labels and terms, or its message, in brackets. */
static void assert_shares(const char *path, const char *settings, const char *expected)
{
    rank ranks[RANKS];
    pthread_t threads[RANKS];
    slg_buffer text = {0};
    assert_int_equal(pthread_barrier_init(&barrier, NULL, RANKS), 0);
    for (int i = 0; i < RANKS; i++) {
        ranks[i] = (rank){i, path, .reader = reader_from(settings)};
        assert_int_equal(pthread_create(&threads[i], NULL, read_share, &ranks[i]), 0);
    }
    for (rank *r = ranks; r < ranks + RANKS; r++) {
        assert_int_equal(pthread_join(threads[r->number], NULL), 0);
        slg_design *design = NULL;
        if (r->table)
            assert_ok(slg_table_encode(r->table, (slg_array){0}, (slg_array){0}, &design, &error));
        slg_buffer_print(&text, "[%s ", shown(slg_table_field(r->table, SLG_LABELS)));
        slg_buffer_print(&text, "%.40s]",
                         design ? shown_data(slg_design_data(design)) : r->error.message);
        slg_design_free(design);
        slg_table_free(r->table);
        slg_reader_free(r->reader);
    }
    assert_int_equal(pthread_barrier_destroy(&barrier), 0);
    assert_contains(text.bytes, expected);
    slg_buffer_free(&text);
}

static void ranks_share_the_rows_and_agree_on_the_columns(void **state)
{
    assert_shares(write_text("data", "5 1:1.0\n6 0:2\n7 2:3\n"), "", "[5 0|1|0][6 2|0|0][7 0|0|3]");
    assert_shares("data", "positive=6", "[0 0|1|0][1 2|0|0][0 0|0|3]");
    assert_shares(write_text("data", "5 1:1\n6 2:2\n"), "", "[5 1|0][6 0|2][ ]");
    assert_shares(write_text("data", "5 1:1.0\n6 0:2\n7 2:x\n"), "",
                  "[ rank 2: data after byte 14, line 1: '2:x][ rank 2:");
    write_text("y.csv", "y\nb\na\nb\n");
    assert_shares(write_npy("X.npy", "<f8", true, "(3, 2)", SIX, sizeof SIX), "labels=y.csv",
                  "[1 1|4][0 2|-5][1 3|6]");
    assert_shares(write_text("data", "a,y\n1,0\n2,1\n"), "", "ranks can share only");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(libsvm_is_read_in_every_spelling),
        cmocka_unit_test(a_bad_libsvm_line_is_named),
        cmocka_unit_test(a_model_remembers_the_first_index_and_the_width),
        cmocka_unit_test(npy_is_read_in_both_orders_and_every_number_type),
        cmocka_unit_test(npy_labels_come_from_text_strings_or_a_column),
        cmocka_unit_test(a_bad_npy_file_is_refused_with_the_reason),
        cmocka_unit_test(ranks_share_the_rows_and_agree_on_the_columns),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
