/* Files of many pieces: every number is the one that strtod gives, on any number of threads. */
#include "files.h"

#include "io/number.h"

#include <math.h>
#include <stdlib.h>

enum { ROWS = 3000, COLS = 70 };

static void add_digits(slg_buffer *text, long count)
{
    while (count-- > 0) slg_buffer_add(text, &"0123456789"[lrand48() % 10], 1);
}

static void add_number(slg_buffer *text)
{
    static const char *const awkward[] = {"9007199254740993",
                                          "9007199254740992.5",
                                          "-0",
                                          "-0.000",
                                          "1.",
                                          "4503599627370497.5",
                                          "1.00000000000000011102230246251565404236316680908203125",
                                          "4.9e-324",
                                          "99999999999999999999999",
                                          "0.000000000000000000001",
                                          "1.7976931348623157e308",
                                          "1e-999",
                                          "+.5"};
    const long kind = lrand48() % 100;
    if (kind < 2)
        slg_buffer_print(text, "%s", awkward[lrand48() % (sizeof awkward / sizeof *awkward)]);
    else if (kind < 4) /* halfway between two doubles, and to either side */
        slg_buffer_print(text, "%ld.%s", (1L << 52) + lrand48(),
                         (const char *[]){"5", "49999", "500001"}[lrand48() % 3]);
    else if (kind < 20)
        slg_buffer_print(text, kind % 2 ? "%.*e" : "%.*E", (int)(lrand48() % 22),
                         ldexp(drand48() - 0.5, (int)(lrand48() % 160) - 80));
    else if (kind < 40) slg_buffer_print(text, "%.17g", drand48() * 200 - 100);
    else {
        slg_buffer_add(text, "-", kind % 2);
        add_digits(text, 1 + lrand48() % 11);
        slg_buffer_add(text, ".", kind % 7 > 0);
        add_digits(text, lrand48() % 13);
    }
}

/* A stretch of short cells is converted by a cheaper way, so each width gets a file of its own. */
static void check_rounding(size_t widest)
{
    static double expected[ROWS][COLS];
    slg_buffer text = {0};
    srand48(1);
    for (size_t i = 0; i < ROWS; i++) {
        slg_buffer_print(&text, "%zu", i % 2);
        for (size_t j = 0; j < COLS; j++) {
            slg_buffer_add(&text, ";", 1);
            const size_t start = text.size;
            do {
                text.size = start;
                add_number(&text);
            } while (text.size - start > widest);
            expected[i][j] = strtod(text.bytes + start, NULL);
        }
        slg_buffer_print(&text, i % 3 ? "\n" : i % 100 ? "\r\n" : "\n\n");
    }
    for (int commas = 0; commas < 2; commas++) {
        assert_ok(read_text(text.bytes, commas ? "target=1 threads=3" : "target=1 threads=1"));
        const slg_array X = slg_design_matrix(last.design);
        assert_int_equal(X.rows, ROWS);
        for (size_t i = 0; i < ROWS; i++)
            assert_memory_equal((const double *)X.ptr + i * X.row_stride, expected[i],
                                sizeof *expected);
        for (char *point = text.bytes; (point = strchr(point, '.'));) *point = ',';
    }
    slg_buffer_free(&text);
}

static void numbers_are_correctly_rounded(void **state)
{
    const size_t widths[] = {8, 9, 15, 16, 99};
    for (size_t k = 0; k < sizeof widths / sizeof *widths; k++) check_rounding(widths[k]);
}

static void what_only_resembles_a_number_is_refused_deep_in_a_file(void **state)
{
    const char *cells[] = {"1e+0x", "1e*01", "-e+01", "1.5ee01", "1.2.3", "-",  ".",  "--1", "1-",
                           "+-1",   "1e",    "0x10",  "1e999",   "inf",   "1:", "1/", "1 2"};
    const char *neighbours[] = {"0.5", "0.1234567891", "0.12345678912345678"};
    for (size_t i = 0; i < 3 * (sizeof cells / sizeof *cells); i++) {
        slg_buffer text = {0}, message = {0};
        for (int line = 1; line < 400; line++)
            slg_buffer_print(&text, "%s,%s,2.5,%d\n", neighbours[i % 3],
                             line == 300 ? cells[i / 3] : "1.5", line % 2);
        slg_buffer_print(&message, "line 300, column 2 (x2): '%s'", cells[i / 3]);
        assert_fails(read_text(text.bytes, ""), SLG_EINVAL, message.bytes);
        slg_buffer_free(&text);
        slg_buffer_free(&message);
    }
}

/* Long cells with newlines and quotes in them fall across the ends of pieces. */
static void write_long_file(const char *ending)
{
    slg_buffer text = {0};
    slg_buffer_print(&text, "x,note,late,y\n");
    for (int i = 0; i < 20000; i++)
        slg_buffer_print(&text, "%d.5,\"kind %d\n%*s\"\",\n.\",%s,%d\n", i, i % 3, 100, "",
                         i < 5000 ? "1.50"
                         : i % 2  ? "low"
                                  : "high",
                         i % 2);
    slg_buffer_print(&text, "%s", ending);
    write_text("long.csv", text.bytes);
    slg_buffer_free(&text);
}

static void pieces_end_between_records(void **state)
{
    write_long_file("");
    assert_ok(read_file("long.csv", "threads=1"));
    const slg_array X = slg_design_matrix(last.design);
    assert_contains(entry("terms"), "late[1.5]|late[high]|late[low]");
    assert_int_equal(X.rows, 20000);
    for (int i = 0; i < X.rows; i++) {
        assert_true(slg_at(X, i, 0) == i + 0.5);
        assert_true(slg_at(X, i, 1 + i % 3) == 1);
        assert_true(slg_at(X, i, i < 5000 ? 4 : 5 + i % 2) == 1);
    }
    write_long_file("1,2\n");
    assert_fails(read_file("long.csv", "threads=4"), SLG_EINVAL, "line 60002,");
    write_long_file(",a,low,1\n");
    assert_fails(read_file("long.csv", "missing=error"), SLG_EINVAL, "line 60002, column 1 (x)");
}

static int stop(void *seen, int64_t bytes, int64_t total)
{
    *(bool *)seen = bytes > 0 && bytes <= total;
    return 1;
}

static void the_progress_function_can_stop_the_reading(void **state)
{
    write_long_file("");
    bool seen = false;
    slg_reader *reader = reader_from("");
    slg_reader_set_progress(reader, stop, &seen);
    slg_table *table = NULL;
    assert_fails(slg_table_read("long.csv", reader, NULL, &table, &error), SLG_ESTOPPED, "stopped");
    assert_true(seen);
    assert_null(table);
    slg_reader_free(reader);
}

static void a_number_is_spelled_with_the_digits_that_it_needs(void **state)
{
    assert_string_equal(slg_spell_number(0.1).text, "0.1");
    assert_string_equal(slg_spell_number(0.1 + 0.2).text, "0.30000000000000004");
    assert_string_equal(slg_spell_number(-0.0).text, "0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_correctly_rounded),
        cmocka_unit_test(what_only_resembles_a_number_is_refused_deep_in_a_file),
        cmocka_unit_test(pieces_end_between_records),
        cmocka_unit_test(the_progress_function_can_stop_the_reading),
        cmocka_unit_test(a_number_is_spelled_with_the_digits_that_it_needs),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
