/* Delimited text as people save it. */
#include "files.h"

#include <unistd.h>

static const char CLEAN[] = "a,b,y\n1.5,2,no\n-0.25,7,yes\n3,4,no\n";

static void assert_clean_table(const char *terms)
{
    assert_string_equal(entry("terms"), terms);
    assert_string_equal(matrix(), "1.5|2;-0.25|7;3|4");
    assert_string_equal(entry("classes"), "no|yes");
    assert_string_equal(field(SLG_LABELS), "0|1|0");
}

static void every_ordinary_spelling_gives_the_same_table(void **state)
{
    const char *spellings[] = {
        CLEAN,
        "a;b;y\n1,5;2;no\n-0,25;7;yes\n3;4;no",
        "a\tb\ty\r\n1.5\t2\tno\r\n-.25\t+7\tyes\r\n3e0\t4.\tno\r\n",
        "a|b|y\r1.5|2|no\r-0.25|7|yes\r3|4|no\r",
        "  a    b y\n 1.5 \t 2 no\n-0.25 7 \"yes\"  \n3 4 no\n",
        "a b y\n1,5 2 no\n-0,25 7 yes\n3 4 no\n",
        "\xEF\xBB\xBF\"a\",\"b\",\"y\"\n\"1,5\",\"2\",\"no\"\n\"-0,25\",\"7\",\"yes\"\n3,4,no\n",
        "\n\n a , b , y \n\n 1.5 , 2\xC2\xA0, no \n   \n-0.25, 7, \"yes\" \n3, 4, no\n\n",
        "'a'\t'b'\t'y'\n1.5\t2\t'no'\n-0.25\t7\t'yes'\n3\t4\t'no'\n",
        "Survey of 2024\nRows,3\n\na,b,y\n1.5,2,no\n-0.25,7,yes\n3,4,no\n",
        "Survey,,,\n,,,\na,b,y,\n1.5,2,no,\n-0.25,7,yes,\n3,4,no,\n,,,\n",
        "a,b,y\n1.5,2,no,\n-0.25,7,yes,\n3,4,no,\n",
        "sep=;\na;b;y\n1.5;2;no\n-0.25;7;yes\n3;4;no\n",
        "# a b y\n1.5 2 no\n-0.25 7 yes\n3 4 no\n",
        "# one, two, three\na,b,y\n1.5,2,no\n-0.25,7,yes\n3,4,no\n",
        ",a,b,y\n0,1.5,2,no\n5,-0.25,7,yes\n5,3,4,no\n",
        "\"a\" \"b\" \"y\"\n\"1\" 1.5 2 \"no\"\n\"2\" -0.25 7 \"yes\"\n\"3\" 3 4 \"no\"\n",
    };
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        assert_ok(read_text(spellings[i], ""));
        assert_clean_table("a|b");
    }
}

static void a_header_is_told_from_a_row(void **state)
{
    assert_ok(read_text(CLEAN + 6, ""));
    assert_clean_table("x1|x2");
    assert_ok(read_text("0,1,2\n1.5,2,no\n-0.25,7,yes\n3,4,no\n", "")); /* from pandas */
    assert_clean_table("0|1");
    assert_ok(read_text("0,1\n0,0\n1,1\n", ""));
    assert_int_equal(slg_table_rows(last.table), 3);
    assert_ok(read_text("colour,y\nred,no\nred,yes\n", ""));
    assert_string_equal(entry("terms"), "colour[red]");
    assert_ok(read_text("red,no\nblue,no\nred,yes\n", ""));
    assert_string_equal(entry("terms"), "x1[blue]|x1[red]");
    assert_ok(read_text(",,no\n1,5,yes\n7,2,no\n", ""));
    assert_int_equal(slg_table_rows(last.table), 3);

    const char *years = "2019,2020,y\n1.5,2,0\n-0.25,7,1\n";
    assert_fails(read_text(years, ""), SLG_EINVAL, "--header");
    assert_ok(read_text(years, "target=y"));
    assert_string_equal(entry("terms"), "2019|2020");
}

static void settings_override_each_guess(void **state)
{
    assert_ok(read_text("1,2,3\n4:5:6\na:b:y\n1,5:2:no\n-0,25:7:yes\n3:4:no\n",
                        "skip=2 separator=: decimal=comma header=yes format=text"));
    assert_clean_table("a|b");
    assert_ok(read_text("a,y\nb,n\nc,y\n", "header=no"));
    assert_int_equal(slg_table_rows(last.table), 3);
}

static void a_mark_that_could_group_thousands_is_not_guessed(void **state)
{
    assert_fails(read_text("a;y\n1.500;0\n900;1\n", ""), SLG_EINVAL,
                 "line 2: the point in '1.500'");
    assert_fails(read_text("a\ty\n1,500\t0\n900\t1\n", ""), SLG_EINVAL, "--decimal comma");
    assert_ok(read_text("a\ty\n1,500\t0\n900\t1\n", "decimal=comma"));
    assert_string_equal(matrix(), "1.5|900");
}

static slg_status read_repeated(const char *start, const char *lines, const char *ending)
{
    slg_buffer text = {0};
    slg_buffer_print(&text, "%s", start);
    for (int i = 0; i < 10000; i++) slg_buffer_print(&text, "%s", lines);
    slg_buffer_print(&text, "%s", ending);
    const slg_status status = read_text(text.bytes, "");
    slg_buffer_free(&text);
    return status;
}

static void a_decimal_mark_may_first_show_deep_in_a_file(void **state)
{
    const char *endings[] = {"1,5;1\n", "1.5;1\n"}, *rows = "7;0\n9;1\n";
    for (size_t i = 0; i < 2; i++) {
        assert_ok(read_repeated("a;y\n", rows, endings[i]));
        assert_true(slg_at(slg_design_matrix(last.design), 20000, 0) == 1.5);
    }
    assert_fails(read_repeated("a;y\n", rows, "1.500;1\n"), SLG_EINVAL,
                 "line 20002, column 1 (a): '1.500'");
}

static void comments_may_outnumber_the_rows(void **state)
{
    assert_ok(read_repeated("", "# a note, in prose\n#\n", CLEAN));
    assert_clean_table("a|b");
    assert_contains(entry("notes"), "20000 lines above");
    assert_fails(read_repeated("", "## note\n", "a,y\n1,0\n2,1\n3\n"), SLG_EINVAL, "line 10004");
}

static void quotes_hold_separators_newlines_and_quotes(void **state)
{
    assert_ok(read_text("\"a \"\"1\"\"\",y\n\"x,\ny\",0\n\"5\"\" disk\",1\n5\" disk,1\n", ""));
    assert_string_equal(entry("terms"), "a \"1\"[5\" disk]|a \"1\"[x,\ny]");
    assert_string_equal(matrix(), "0|1;1|0;1|0");
}

static void a_broken_row_is_named_with_its_line(void **state)
{
    assert_fails(read_text("a,b,y\n1,\"two\nlines\",0\n\n3,4\n5,x,1\n", ""), SLG_EINVAL,
                 "data.csv, line 5, column 3 (y): the row ends");
    assert_fails(read_text("a,b,y\n1,2,0\n3,4,1,9\n5,6,1\n", ""), SLG_EINVAL,
                 "line 3: the row has 4 cells");
    assert_fails(read_text("a,b,y\n1,2,0\n3,4,1,\n5,6,1\n", ""), SLG_EINVAL,
                 "line 3: the row has 4 cells");
    assert_fails(read_text("1,2\n3,4,1\n5,6,1\n7,9,0\n", ""), SLG_EINVAL, "line 1");
    assert_fails(read_text("a,y\n1.5,2,0\n2.5,4,1\n", ""), SLG_EINVAL,
                 "line 1: the header has 2 cells");
    assert_fails(read_text("a,y\n1,0\n2,1\n\"3,1\n", ""), SLG_EINVAL,
                 "line 4, column 1 (a): the quote");
    assert_fails(read_text("a,y\n1,0\n\xEF\xBB\xBF"
                           "2,1\n",
                           ""),
                 SLG_EINVAL, "line 3: a byte-order mark");
    assert_fails(read_text("", ""), SLG_EINVAL, "is empty");
    assert_fails(read_text("a,y\n", "header=yes"), SLG_EINVAL, "has no rows");
    assert_fails(read_text("PK\3\4", ""), SLG_EINVAL, "zip archive");
    assert_fails(read_text("{\"a\": 1, \"y\": 0}\n", ""), SLG_EINVAL, "is JSON");
    assert_fails(read_text("<!DOCTYPE html>\n<p>Not found\n", ""), SLG_EINVAL, "a web page");
    assert_fails(read_file("absent.csv", ""), SLG_EIO, "cannot open absent.csv: No such file");
    assert_fails(read_file(".", ""), SLG_EIO, "directory");
}

static void text_is_utf8_unless_an_encoding_is_named(void **state)
{
    const char *latin = "gr\xF6\xDF"
                        "e,y\n1,0\n3,1\n";
    assert_fails(read_text(latin, ""), SLG_EINVAL, "line 1: byte 0xF6 is not UTF-8");
    assert_ok(read_text(latin, "encoding=windows-1252"));
    assert_string_equal(entry("terms"), "größe");
    assert_fails(read_text(latin, "encoding=ascii"), SLG_EINVAL, "not ascii text");
    assert_fails(read_text("a,y\n1,0\n\x81,1\n", "encoding=cp1252"), SLG_EINVAL, "0x81 on line 3");
    assert_fails(read_text(latin, "encoding=klingon"), SLG_EOPTION, "unknown");

    char wide[2 * sizeof CLEAN] = "\xFF\xFE";
    for (size_t i = 0; CLEAN[i]; i++) wide[2 * i + 2] = CLEAN[i];
    assert_fails(read_file(write_bytes("wide.csv", wide, sizeof wide), ""), SLG_EINVAL,
                 "--encoding");
    assert_ok(read_file("wide.csv", "encoding=utf-16"));
    assert_clean_table("a|b");
}

static void gzip_is_read_and_any_damage_to_it_is_an_error(void **state)
{
    slg_buffer both = {0};
    const slg_buffer *member = contents(write_gzip("data.gz", "a,b,y\n1.5,2,no\n-0.2"));
    slg_buffer_add(&both, member->bytes, member->size);
    const size_t first = both.size;
    member = contents(write_gzip("data.gz", "5,7,yes\n3,4,no\n"));
    slg_buffer_add(&both, member->bytes, member->size);
    assert_ok(read_file(write_bytes("data.gz", both.bytes, both.size), ""));
    assert_clean_table("a|b");

    for (size_t size = 2; size < both.size; size++)
        if (size != first)
            assert_fails(read_file(write_bytes("data.gz", both.bytes, size), ""), SLG_EIO,
                         "truncated");
    both.bytes[both.size - 6] ^= 1; /* in the CRC */
    assert_fails(read_file(write_bytes("data.gz", both.bytes, both.size), ""), SLG_EIO, "corrupt");
    slg_buffer_free(&both);
}

static void a_dash_reads_a_pipe(void **state)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], CLEAN, strlen(CLEAN)), strlen(CLEAN));
    assert_int_equal(close(ends[1]), 0);
    assert_int_equal(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
    assert_ok(read_file("-", ""));
    assert_clean_table("a|b");
}

static void a_line_or_a_width_past_the_limit_is_refused(void **state)
{
    slg_buffer text = {0};
    slg_buffer_print(&text, "a,y\n1,0\n2,1\n");
    const size_t size = 33 << 20;
    memset(slg_buffer_room(&text, size), 'x', size);
    assert_fails(read_file(write_bytes("long.csv", text.bytes, size), ""), SLG_EINVAL,
                 "line 4: it is longer than the limit");
    memset(text.bytes, ',', 1000000);
    assert_fails(read_file(write_bytes("wide.csv", text.bytes, 1000001), ""), SLG_EINVAL,
                 "limit of 1000000 columns");
    slg_buffer_free(&text);
}

static void a_bad_setting_is_named(void **state)
{
    slg_reader *reader = reader_from("");
    for (int64_t i = 0; slg_reader_option_at(i); i++) {
        const slg_option_info *info = slg_reader_option_at(i);
        if (info->initial) assert_ok(slg_reader_set(reader, info->name, info->initial, &error));
        for (int64_t k = 0; slg_option_at(k); k++)
            assert_string_not_equal(info->name, slg_option_at(k)->name);
    }
    assert_fails(slg_reader_set(reader, "missing", "zero", &error), SLG_EOPTION, "fill|drop|error");
    assert_fails(slg_reader_set(reader, "separator", "::", &error), SLG_EOPTION,
                 "separator is '::'");
    assert_fails(slg_reader_set(reader, "skip", "-1", &error), SLG_EOPTION, "whole number");
    assert_fails(slg_reader_set(reader, "drop", "\"a,b", &error), SLG_EOPTION, "quote");
    assert_fails(slg_reader_set(reader, "colour", "red", &error), SLG_EOPTION, "colour");
    slg_reader_free(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_ordinary_spelling_gives_the_same_table),
        cmocka_unit_test(a_header_is_told_from_a_row),
        cmocka_unit_test(settings_override_each_guess),
        cmocka_unit_test(a_mark_that_could_group_thousands_is_not_guessed),
        cmocka_unit_test(a_decimal_mark_may_first_show_deep_in_a_file),
        cmocka_unit_test(comments_may_outnumber_the_rows),
        cmocka_unit_test(quotes_hold_separators_newlines_and_quotes),
        cmocka_unit_test(a_broken_row_is_named_with_its_line),
        cmocka_unit_test(text_is_utf8_unless_an_encoding_is_named),
        cmocka_unit_test(gzip_is_read_and_any_damage_to_it_is_an_error),
        cmocka_unit_test(a_dash_reads_a_pipe),
        cmocka_unit_test(a_line_or_a_width_past_the_limit_is_refused),
        cmocka_unit_test(a_bad_setting_is_named),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
