/* Roles, types, levels, missing cells and targets. */
#include "files.h"

/* A column whose cells are `format` of 0, 1, 2, ..., beside a feature x and a target y. */
static slg_status read_column(const char *header, const char *format, int rows, const char *ending,
                              const char *settings)
{
    slg_buffer text = {0};
    slg_buffer_print(&text, "%s,x,y\n", header);
    for (int i = 0; i < rows; i++) {
        slg_buffer_print(&text, format, i);
        slg_buffer_print(&text, ",%d.5,%d\n", i % 7, i % 2);
    }
    slg_buffer_print(&text, "%s", ending);
    const slg_status status = read_text(text.bytes, settings);
    slg_buffer_free(&text);
    return status;
}

static void columns_go_by_name_or_position(void **state)
{
    const char *text = "y,\"a,b\",Petal Width,w,c\n0,1,2,3,9\n1,5,6,7,8\n";
    assert_ok(read_text(text, "target=1 features=petal_width,\"a,b\" weight=w offset=5"));
    assert_string_equal(entry("terms"), "Petal Width|a,b");
    assert_string_equal(shown(slg_design_matrix(last.design)), "2|1;6|5");
    assert_string_equal(field(SLG_WEIGHTS), "3|7");
    assert_string_equal(field(SLG_OFFSETS), "9|8");
    assert_ok(read_text(text, "drop=c drop=2"));
    assert_string_equal(entry("target"), "w");
    assert_string_equal(entry("target_assumed"), "1");

    assert_fails(read_text(text, "target=Petal~Widht"), SLG_EOPTION, "did you mean 'Petal Width'?");
    assert_fails(read_text(text, "target=6"), SLG_EOPTION, "from 1 to 5");
    assert_fails(read_text(text, "target=y weight=y"), SLG_EOPTION, "both --target and --weight");
    assert_fails(read_text(text, "features=c"), SLG_EOPTION, "--target");
    assert_ok(read_text("a,a,y\n1,5,0\n3,2,1\n", ""));
    assert_string_equal(entry("terms"), "a|a.1");
}

static void levels_have_a_term_each_or_all_but_a_baseline(void **state)
{
    const char *text = "c,r,y\nred,10,0\nblue,2.0,1\ngreen,2,1\n";
    assert_ok(read_text(text, "categorical=r"));
    assert_string_equal(entry("terms"), "c[blue]|c[green]|c[red]|r[2]|r[10]");
    assert_string_equal(matrix(), "0|0|1|0|1;1|0|0|1|0;0|1|0|1|0");
    assert_ok(read_text(text, "coding=treatment reference=c=GREEN,y=1 categorical=r"));
    assert_string_equal(entry("terms"), "c[blue]|c[red]|r[10]");
    assert_string_equal(matrix(), "0|1|1;1|0|0;0|0|0");
    assert_string_equal(entry("reference_class"), "1");
    assert_fails(read_text(text, "reference=c=gren"), SLG_EOPTION, "did you mean 'green'");
    assert_ok(read_text("c,y\n007,0\n9007199254740993,1\n9007199254740992,1\n", "categorical=c"));
    assert_string_equal(entry("terms"), "c[007]|c[9007199254740992]|c[9007199254740993]");
}

static void many_levels_are_kept_sparse(void **state)
{
    assert_ok(read_column("c", "v%03d", 70, "v001,,1\n", "features=c,x"));
    assert_null(slg_design_matrix(last.design).ptr);
    assert_int_equal(slg_data_cols(slg_design_data(last.design)), 72);
    assert_memory_equal(matrix(), "1|0|0|", 6);
    assert_contains(matrix(), "|0|0.5|0;0|1|0|");
    assert_contains(matrix(), "|0|3.5|1");
}

static void the_case_of_a_word_does_not_matter_but_that_of_a_code_may(void **state)
{
    assert_ok(read_text(
        "c,y\nyes,No\n YES,no\nYes,NO\nyes,OUI\nÉté,no\nE\xCC\x81TE\xCC\x81,oui\nÉté,oui\n", ""));
    assert_string_equal(entry("terms"), "c[yes]|c[Été]");
    assert_string_equal(entry("classes"), "no|oui");

    const char *genes = "gene,y\nAA,0\nAa,1\naa,1\nBB,0\n";
    assert_fails(read_text(genes, ""), SLG_EINVAL,
                 "line 3, column 1 (gene): 'Aa' and 'AA' differ only in case");
    assert_ok(read_text(genes, "case=keep"));
    assert_string_equal(entry("terms"), "gene[AA]|gene[Aa]|gene[BB]|gene[aa]");
    assert_ok(read_text(genes, "case=fold"));
    assert_string_equal(entry("terms"), "gene[AA]|gene[BB]");
    assert_fails(read_text("gene,y\nAaBb,0\naabb,1\n", ""), SLG_EINVAL, "--case");
    assert_ok(read_column("c", "male", 12, "male.,1,1\n", ""));
    assert_contains(entry("notes"), "'male.' once, on line 14");
}

static void identifiers_and_free_text_are_left_out_unless_chosen(void **state)
{
    const char *left_out[][2] = {{"c", "%d"},       {"c", "1%03d"},     {"c", "name %d"},
                                 {"UserId", "%d7"}, {"case_id", "%d7"}, {"c", ""}};
    for (size_t i = 0; i < sizeof left_out / sizeof *left_out; i++) {
        assert_ok(read_column(left_out[i][0], left_out[i][1], 30, "", ""));
        assert_string_equal(entry("terms"), "x");
        assert_string_equal(entry("left_out"), left_out[i][0]);
        assert_memory_equal(matrix(), "0.5|1.5|2.5|", 12);
    }
    const char *kept[][4] = {{"c", "%d7", "", ""},
                             {"grid", "%d7", "", ""},
                             {"id", "%d", "4,1,1\n", ""},
                             {"c", "%d", "", "features=c,x"}};
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++) {
        assert_ok(read_column(kept[i][0], kept[i][1], 30, kept[i][2], kept[i][3]));
        assert_int_equal(slg_data_cols(slg_design_data(last.design)), 2);
    }
    assert_ok(read_column("c", "name %d", 20, "", ""));
    assert_int_equal(slg_data_cols(slg_design_data(last.design)), 21);
    assert_ok(read_text("dose,y\n1,0\n2,1\n3,0\n4,1\n", ""));
    assert_string_equal(entry("terms"), "dose");
}

static void missing_cells_are_filled_dropped_or_refused(void **state)
{
    const char *text = "a,c,y\n1,p,0\nNA,q,1\n5,?,1\n100,r,\n,NaN,0\n6,q,1\n";
    assert_ok(read_text(text, ""));
    assert_string_equal(entry("terms"), "a|a[NA]|c[p]|c[q]|c[NA]");
    assert_string_equal(matrix(), "1|0|1|0|0;4|1|0|1|0;5|0|0|0|1;4|1|0|0|1;6|0|0|1|0");
    assert_contains(entry("notes"), "Skipped 1 row with no target");
    assert_string_equal(entry("missing_cells"), "2|2");
    assert_string_equal(entry("rows_read"), "6");

    assert_ok(read_text(text, "missing=drop"));
    assert_string_equal(matrix(), "1|1|0;6|0|1");
    assert_contains(entry("notes"), "Dropped 3 rows with a missing cell: a 2, c 2");
    assert_ok(read_text(text, "missing=drop features=a"));
    assert_string_equal(matrix(), "1|5|6");
    assert_fails(read_text(text, "missing=error"), SLG_EINVAL,
                 "line 3, column 1 (a): the cell is missing");
    assert_fails(read_text(text, "weight=a"), SLG_EINVAL, "only a feature can be filled");
    assert_ok(read_text("a,y\n-999,0\n2,1\n4,1\n", "na=-999"));
    assert_string_equal(matrix(), "3|1;2|0;4|0");
    assert_ok(read_text("a,y\n-999.00,0\n2,1\n4,1\n", "na=-999"));
    assert_string_equal(matrix(), "3|1;2|0;4|0");
    assert_ok(
        read_file(write_npy("a.npy", "|u1", false, "(3, 2)", "\11\0\2\1\4\1", 6), "target=2 na=9"));
    assert_string_equal(matrix(), "3|1;2|0;4|0");
}

static void a_word_that_starts_like_a_number_hides_no_missing_cell(void **state)
{
    assert_ok(read_text("x,y\n1,1st\n2,\n3,2nd\n", ""));
    assert_string_equal(field(SLG_LABELS), "0|1");
    assert_contains(entry("notes"), "Skipped 1 row with no target");
}

static void no_column_is_silently_retyped(void **state)
{
    assert_fails(read_column("c", "%d.5", 40, "abc,1,1\nxyz,1,1\n", ""), SLG_EINVAL,
                 "line 42, column 1 (c): 'abc'");
    assert_fails(read_column("c", "%d.5", 25, "-,1,1\n-,1,1\n-,1,1\n-,1,1\n", ""), SLG_EINVAL,
                 "--na");
    assert_fails(read_column("c", "%d.5", 30, "1,1,one\n", ""), SLG_EINVAL, "column 3 (y): 'one'");
    const char *quantities[] = {"2024-01-1%d",
                                "%d/12/2024",
                                "1%d.02.24 10:30",
                                "%d Jan 2024",
                                "\"March %d, 2024\"",
                                "1%d:30",
                                "$%d.50",
                                "%d €",
                                "%d%%",
                                "\"1,23%d.50\"",
                                "1 00%d",
                                "(%d.5)",
                                "%d.5-",
                                "\xE2\x88\x92%d",
                                "%d.5D+00",
                                "%d.5 kg"};
    for (size_t i = 0; i < sizeof quantities / sizeof *quantities; i++) {
        assert_fails(read_column("c", quantities[i], 6, "", ""), SLG_EINVAL,
                     "line 2, column 1 (c)");
        assert_ok(read_column("c", quantities[i], 6, "", "categorical=c"));
        assert_ok(read_column("c", quantities[i], 6, "", "drop=c"));
    }
    const char *levels[] = {"%d0-99", "%d+", "<%d", "Q%d", "%d years", "%dst"};
    for (size_t i = 0; i < sizeof levels / sizeof *levels; i++)
        assert_ok(read_column("c", levels[i], 6, "", ""));
    assert_ok(read_text("c,y\n0,0\n1,1\n2,0\n3+,1\n3+,0\n", ""));
    assert_string_equal(entry("terms"), "c[0]|c[1]|c[2]|c[3+]");
    assert_contains(entry("notes"),
                    "c is mostly numbers, but is read as text for cells such as '3+'");

    const char *marks = "p,1,1\nq,1,1\nr,1,1\ns,1,1\np,1,1\nq,1,1\nr,1,1\ns,1,1\n";
    assert_fails(read_column("c", "%d.5", 30, marks, ""), SLG_EINVAL, "line 32, column 1 (c): 'p'");
    assert_fails(read_column("c", "%d.5", 30, "<1,1,1\n<2,1,1\n<3,1,1\n>99,1,1\n", ""), SLG_EINVAL,
                 "line 32, column 1 (c): '<1'");
    assert_ok(read_column("c", "row%d", 30, "Total,100,15\n", ""));
    assert_contains(entry("notes"), "y has '15' once, on line 32, as a class of its own");
}

static void classes_sort_as_numbers_or_by_code_point(void **state)
{
    assert_ok(read_text("x,y\n1,10\n1,+2\n1,2.0\n1,-1\n", ""));
    assert_int_equal(slg_table_field(last.table, SLG_CLASSES).type, SLG_F64);
    assert_string_equal(entry("classes"), "-1|2|10");
    assert_string_equal(field(SLG_LABELS), "10|2|2|-1");
    assert_ok(read_text("x,y\n1,b\n1,10\n1,Z\n1,9\n", ""));
    assert_string_equal(entry("classes"), "10|9|Z|b");
    assert_fails(read_text("x,y\n1,yes\n2,YES\n", ""), SLG_EINVAL,
                 "only one class was found, 'YES'");
    assert_fails(read_column("c", "%d.5", 21, "", "target=c"), SLG_EINVAL, "looks continuous");
    assert_fails(read_column("c", "name %d", 21, "", "target=c"), SLG_EINVAL, "looks continuous");
    assert_ok(read_column("c", "%d.5", 20, "", "target=c"));
    assert_ok(read_column("c", "%d.5", 21, "", "target=c categorical=c"));
    assert_fails(read_column("c", "%d", 100001, "", "target=c categorical=c"), SLG_EINVAL,
                 "limit of 65536 classes");
}

static void one_label_can_stand_against_the_rest(void **state)
{
    assert_ok(read_text("x,y\n1,ant\n2,bee\n3,cat\n", "positive=Bee"));
    assert_string_equal(entry("classes"), "not bee|bee");
    assert_string_equal(field(SLG_LABELS), "0|1|0");
    assert_ok(read_text("x,y\n1,0\n2,1\n3,1\n", "positive=0.0"));
    assert_string_equal(entry("classes"), "1|0");
    assert_string_equal(field(SLG_LABELS), "1|0|0");
    assert_fails(read_text("x,y\n1,ant\n2,bee\n", "positive=dog"), SLG_EOPTION,
                 "there are: ant, bee");
}

static void a_target_may_be_counts_or_probabilities(void **state)
{
    const char *text = "x,n,s,p,q,w\n0,4,1,0.25,0.75,2\n1,4,3,0.75,0.25,1\n1,0,0,1,0,1\n";
    assert_ok(read_text(text, "features=x target=s trials=n weight=w"));
    assert_string_equal(field(SLG_TARGETS), "0.25|0.75|0");
    assert_string_equal(field(SLG_WEIGHTS), "8|4|0");
    slg_model *model = fit_last("penalty=none");
    assert_near(slg_report_number(slg_model_report(model), "coef"), 2.1972245773,
                1e-6); /* 2 ln 3 */
    slg_model_free(model);
    assert_ok(read_text(text, "features=x probabilities=q,p"));
    assert_string_equal(entry("classes"), "q|p");
    assert_string_equal(field(SLG_TARGETS), "0.75|0.25;0.25|0.75;0|1");
    assert_fails(read_text(text, "features=x target=n trials=s"), SLG_EINVAL,
                 "line 2, column 2 (n): the value is 4");
    assert_fails(read_text(text, "features=x probabilities=s"), SLG_EINVAL, "line 3, column 3 (s)");
    assert_fails(read_text("x,w,y\n1,1,0\n2,-1,1\n", "weight=w"), SLG_EINVAL,
                 "line 3, column 2 (w)");
}

static void splits_and_folds_learn_from_their_training_rows_alone(void **state)
{
    assert_ok(read_text("a,c,y\n1000,new,0\n1,p,0\n,q,1\n3,p,1\n,p,0\n", ""));
    slg_design *split = NULL;
    assert_ok(slg_table_encode(last.table, slg_vector((int64_t[]){3, 2, 1}, SLG_I64, 3),
                               slg_vector((int64_t[]){0, 4}, SLG_I64, 2), &split, &error));
    assert_string_equal(shown_data(slg_design_data(split)), "3|0|1|0;2|1|0|1;1|0|1|0");
    assert_string_equal(shown_data(slg_design_test_data(split)), "1000|0|0|0;2|1|1|0");

    const slg_folds *folds = slg_design_folds(split);
    const slg_data *train = NULL, *test = NULL;
    void *fold = NULL;
    assert_ok(folds->make(folds->context, slg_vector((int64_t[]){0, 1}, SLG_I64, 2),
                          slg_vector((int64_t[]){2}, SLG_I64, 1), &train, &test, &fold, &error));
    assert_string_equal(shown_data(train), "3|0|1|0;3|1|0|1");
    assert_string_equal(shown_data(test), "1|0|1|0");
    folds->release(folds->context, fold);
    /* A fold keeps the terms that its training rows lack. */
    assert_ok(folds->make(folds->context, slg_vector((int64_t[]){2}, SLG_I64, 1),
                          slg_vector((int64_t[]){1}, SLG_I64, 1), &train, &test, &fold, &error));
    assert_string_equal(shown_data(train), "1|0|1|0");
    assert_string_equal(shown_data(test), "1|1|0|1");
    folds->release(folds->context, fold);
    slg_design_free(split);

    assert_fails(slg_table_encode(last.table, slg_vector((int64_t[]){5}, SLG_I64, 1),
                                  (slg_array){0}, &split, &error),
                 SLG_EINVAL, "no row 5");
    assert_ok(read_text("a,c,y\n1,p,0\n3,,1\n", ""));
    assert_null(slg_design_folds(last.design));
}

static void a_column_can_give_the_folds(void **state)
{
    const char *text = "x,site,k,y\n1,Oslo,10,0\n2,Bern,2,1\n3,Rome,2,\n9,oslo,7,1\n4,Lima,2,0\n";
    assert_ok(read_text(text, "fold=site"));
    assert_string_equal(entry("terms"), "x|k");
    assert_string_equal(entry("fold_ids"), "2|0|2|1");
    slg_model *model = fit_last("");
    assert_ok(read_like(model, write_text("new.csv", "x,k,y\n1,2,0\n"), "fold=site"));
    slg_model_free(model);

    assert_ok(read_text(text, "fold=k"));
    slg_design *split = NULL;
    assert_ok(slg_table_encode(last.table, slg_vector((int64_t[]){3, 0}, SLG_I64, 2),
                               (slg_array){0}, &split, &error));
    slg_array ids;
    assert_ok(slg_report_get(slg_design_report(split), "fold_ids", &ids, &error));
    assert_string_equal(shown(ids), "0|1");
    slg_design_free(split);

    write_text("y.csv", "f,y\nb,0\nb,\na,1\n");
    assert_ok(
        read_file(write_npy("X.npy", "|u1", false, "(3,)", "\1\2\3", 3), "labels=y.csv fold=f"));
    assert_string_equal(entry("fold_ids"), "1|0");
    assert_fails(read_text("x,f,y\n1,1,0\n2,,1\n", "fold=f"), SLG_EINVAL, "line 3, column 2 (f)");
}

/* The file ends in a ragged row, which a reading that stops at the limit never sees. */
static void levels_and_classes_are_refused_as_they_pass_the_limit(void **state)
{
    FILE *file = fopen("many.csv", "w");
    assert_non_null(file);
    (void)fputs("code,x,y\n", file);
    for (int i = 0; i < 600000; i++) (void)fprintf(file, "q%x,%d.5,%d\n", i, i, i % 2);
    assert_int_equal(fflush(file), 0);
    assert_ok(read_file("many.csv", ""));
    assert_string_equal(entry("left_out"), "code");
    assert_string_equal(entry("terms"), "x");
    assert_int_equal(slg_table_rows(last.table), 600000);

    for (int i = 0; i < 120000; i++) (void)fprintf(file, "%70s\n", "q,1,1");
    (void)fputs("ragged\n", file);
    assert_int_equal(fclose(file), 0);
    assert_fails(read_file("many.csv", "features=code threads=2"), SLG_EINVAL,
                 "limit of 500000 levels");
    assert_fails(read_file("many.csv", "target=x drop=code threads=2"), SLG_EINVAL,
                 "limit of 65536 classes");
    assert_fails(read_file("many.csv", "target=code threads=2"), SLG_EINVAL,
                 "limit of 65536 classes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_go_by_name_or_position),
        cmocka_unit_test(levels_have_a_term_each_or_all_but_a_baseline),
        cmocka_unit_test(many_levels_are_kept_sparse),
        cmocka_unit_test(the_case_of_a_word_does_not_matter_but_that_of_a_code_may),
        cmocka_unit_test(identifiers_and_free_text_are_left_out_unless_chosen),
        cmocka_unit_test(missing_cells_are_filled_dropped_or_refused),
        cmocka_unit_test(a_word_that_starts_like_a_number_hides_no_missing_cell),
        cmocka_unit_test(no_column_is_silently_retyped),
        cmocka_unit_test(classes_sort_as_numbers_or_by_code_point),
        cmocka_unit_test(one_label_can_stand_against_the_rest),
        cmocka_unit_test(a_target_may_be_counts_or_probabilities),
        cmocka_unit_test(splits_and_folds_learn_from_their_training_rows_alone),
        cmocka_unit_test(a_column_can_give_the_folds),
        cmocka_unit_test(levels_and_classes_are_refused_as_they_pass_the_limit),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
