/* Small fits with known answers, under each solver that reaches the last digits. */
#include "support/check.h"
#include "support/fits.h"
#include "support/synthetic.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const SOLVERS[] = {"auto", "lbfgs", "newton-cg", "newton-cholesky", "gd"};
enum { SOLVER_COUNT = sizeof SOLVERS / sizeof *SOLVERS };

/* Two groups of four with one and three positives: intercept -ln 3, slope 2 ln 3. */
static const double X8[] = {0, 0, 0, 0, 1, 1, 1, 1}, Y8[] = {0, 0, 0, 1, 0, 1, 1, 1};
#define LN3 1.0986122886681098

static slg_data *labelled(slg_array X, const double *y)
{
    slg_data *data = NULL;
    assert_ok(slg_data_dense(X, &data, &error));
    assert_ok(slg_data_set(data, SLG_LABELS, slg_vector(y, SLG_F64, X.rows), &error));
    return data;
}

static slg_data *eight_rows(const double *x, const double *y)
{
    return labelled(slg_vector(x, SLG_F64, 8), y);
}

static slg_status try_fit(const slg_data *data, const char *solver, const char *settings,
                          slg_model **model)
{
    slg_options *options = options_from(settings);
    assert_ok(slg_options_set(options, "solver", solver, &error));
    const slg_status status = slg_fit(data, options, model, &error);
    slg_options_free(options);
    return status;
}

static slg_model *fit(const slg_data *data, const char *solver, const char *settings)
{
    slg_model *model = NULL;
    assert_ok(try_fit(data, solver, settings, &model));
    assert_string_equal(slg_report_text(slg_model_report(model), "status"), "converged");
    return model;
}

/* Frees the data. */
static void assert_line(slg_data *data, const char *settings, double slope, double intercept,
                        double relative)
{
    for (size_t s = 0; s < SOLVER_COUNT; s++) {
        slg_model *model = fit(data, SOLVERS[s], settings);
        assert_near(numbers_of(model, "coef")[0] / slope, 1, relative);
        assert_near(numbers_of(model, "intercept")[0] / intercept, 1, relative);
        slg_model_free(model);
    }
    slg_data_free(data);
}

static void assert_refused(slg_data *data, const char *settings, slg_status status,
                           const char *words)
{
    slg_model *model = NULL;
    assert_fails(try_fit(data, "auto", settings, &model), status, words);
    assert_null(model);
    slg_data_free(data);
}

static void the_units_and_origin_of_a_column_do_not_matter(void **state)
{
    static const double frames[][2] = {{0, 1},       {0, 1e6},   {0, 1e-6},
                                       {1000, 0.01}, {0, 1e120}, {0, 1e-200}};
    for (size_t f = 0; f < sizeof frames / sizeof *frames; f++) {
        double x[8];
        for (size_t i = 0; i < 8; i++) x[i] = frames[f][0] + frames[f][1] * X8[i];
        const double slope = 2 * LN3 / (x[7] - x[0]);
        assert_line(eight_rows(x, Y8), "penalty=none", slope, -LN3 - slope * x[0], 1e-9);
    }
    assert_line(eight_rows(X8, Y8), "", 0.668720, -0.334360, 2e-6);
    const float single[] = {0, 0, 0, 0, 1, 1, 1, 1};
    assert_line(labelled(slg_vector(single, SLG_F32, 8), Y8), "C=inf", 2 * LN3, -LN3, 1e-9);
}

static void any_two_labels_give_the_same_fit_with_the_second_positive(void **state)
{
    static const double pairs[][2] = {{1, 2}, {-1, 1}, {-7.5, 1e9}};
    for (size_t p = 0; p < sizeof pairs / sizeof *pairs; p++) {
        double y[8];
        for (size_t i = 0; i < 8; i++) y[i] = pairs[p][(size_t)Y8[i]];
        slg_data *data = eight_rows(X8, y);
        slg_model *model = fit(data, "auto", "multi_class=multinomial");
        assert_near(numbers_of(model, "classes")[1], pairs[p][1], 0);
        slg_model_free(model);
        assert_line(data, "C=inf multi_class=multinomial", 2 * LN3, -LN3, 1e-9);
    }
}

static slg_data *no_and_yes(const double *y)
{
    static const char *const names[] = {"no", "yes"};
    slg_data *data = eight_rows(X8, y);
    assert_ok(slg_data_set(data, SLG_CLASSES, slg_vector(names, SLG_TEXT, 2), &error));
    return data;
}

static void class_weights_go_by_name(void **state)
{
    assert_line(no_and_yes(Y8), "C=inf class_weight=yes=2", 2 * LN3, log(2.0 / 3), 1e-9);
    assert_line(eight_rows(X8, Y8), "C=inf class_weight=0=3,1.0=6", 2 * LN3, log(2.0 / 3), 1e-9);
    assert_refused(no_and_yes(Y8), "class_weight=maybe=2", SLG_EOPTION,
                   "'maybe', which is not a class");
}

static void offsets_and_proportions_shift_and_stand_for_rows(void **state)
{
    slg_data *data = eight_rows(X8, Y8);
    assert_ok(slg_data_set(data, SLG_OFFSETS, slg_vector(X8, SLG_F64, 8), &error));
    assert_line(data, "C=inf", 2 * LN3 - 1, -LN3, 1e-9);

    const double x[] = {0, 1}, share[] = {0.25, 0.75}, trials[] = {4, 4};
    data = labelled(slg_vector(x, SLG_F64, 2), NULL);
    assert_ok(slg_data_set(data, SLG_TARGETS, slg_vector(share, SLG_F64, 2), &error));
    assert_ok(slg_data_set(data, SLG_WEIGHTS, slg_vector(trials, SLG_F64, 2), &error));
    assert_line(data, "", 0.668720, -0.334360, 2e-6);
}

static void a_subset_fits_as_its_rows_would(void **state)
{
    const double x[] = {0, 1, 0, 1, NAN}, y[] = {0, 1, 1, 0, 9};
    const int32_t rows[] = {0, 0, 0, 2, 3, 1, 1, 1};
    slg_data *all = labelled(slg_vector(x, SLG_F64, 5), y), *view = NULL;
    assert_ok(slg_data_subset(all, slg_vector(rows, SLG_I32, 8), &view, &error));
    slg_data_free(all);
    assert_line(view, "C=inf", 2 * LN3, -LN3, 1e-9);
}

static void bad_data_is_refused_with_its_place(void **state)
{
    const double ones[] = {1, 1, 1, 1, 1, 1, 1, 1}, values[] = {NAN, INFINITY, 1e200};
    static const char *const words[] = {"NaN at row 2, column 1", "infinity at row 2, column 1",
                                        "1e+200 at row 2, column 1"};
    for (size_t v = 0; v < 3; v++) {
        double x[8] = {0};
        x[5] = values[v];
        assert_refused(labelled(slg_row_major(x, SLG_F64, 4, 2), Y8), "", SLG_EINVAL, words[v]);
        x[5] = 0, x[6] = values[v];
        assert_refused(labelled(slg_col_major(x, SLG_F64, 4, 2), Y8), "", SLG_EINVAL, words[v]);
    }
    assert_refused(no_and_yes(ones), "", SLG_EINVAL,
                   "only one class was found with any weight: yes");
    assert_refused(eight_rows(X8, ones), "", SLG_EINVAL, "only one class was found: 1");
    assert_refused(labelled(slg_vector(X8, SLG_F64, 0), Y8), "", SLG_EINVAL, "no rows");
    assert_refused(eight_rows(X8, (const double[8]){0, 1, NAN}), "", SLG_EINVAL,
                   "label at row 2 is NaN");

    slg_data *data = eight_rows(X8, Y8);
    assert_fails(slg_data_set(data, SLG_WEIGHTS, slg_vector(ones, SLG_F64, 7), &error), SLG_EINVAL,
                 "7 weights for 8 rows");
    const double negative[8] = {1, 1, 1, -2};
    assert_ok(slg_data_set(data, SLG_WEIGHTS, slg_vector(negative, SLG_F64, 8), &error));
    assert_refused(data, "", SLG_EINVAL, "weight at row 3 is -2");
}

static void sparse_entries_may_be_unsorted_or_repeated_but_not_out_of_range(void **state)
{
    const int32_t starts[] = {0, 0, 2, 2, 2, 3, 5, 8, 9};
    int64_t indices[] = {1, 1, 0, 0, 0, 2, 0, 2, 0};
    const double values[] = {4, -4, 1, 0.25, 0.75, 3, 1, -3, 1};
    for (int round = 0; round < 2; round++, indices[4] = 3) {
        slg_data *data = NULL;
        assert_ok(slg_data_sparse(SLG_CSR, 8, 3, slg_vector(starts, SLG_I32, 9),
                                  slg_vector(indices, SLG_I64, 9), slg_vector(values, SLG_F64, 9),
                                  &data, &error));
        assert_ok(slg_data_set(data, SLG_LABELS, slg_vector(Y8, SLG_F64, 8), &error));
        if (round == 0) assert_line(data, "C=inf", 2 * LN3, -LN3, 1e-9);
        else assert_refused(data, "", SLG_EINVAL, "row 5 of X has the index 3");
    }
}

/* Wisconsin breast cancer: 30 raw columns, from 1e-3 to 1e3. */
static void raw_measurements_reach_the_published_optimum(void **state)
{
    enum { ROWS = 569, COLS = 30 };
    static double X[ROWS * COLS], y[ROWS], predictions[ROWS];
    FILE *file = fopen(shared_file("wdbc.data"), "r");
    char line[1024];
    for (size_t i = 0; i < ROWS; i++) {
        assert_non_null(fgets(line, sizeof line, file));
        char *cell = strchr(line, ',') + 2;
        y[i] = cell[-1] == 'M';
        for (size_t j = 0; j < COLS; j++) X[i * COLS + j] = strtod(cell + 1, &cell);
    }
    (void)fclose(file);
    slg_data *data = labelled(slg_row_major(X, SLG_F64, ROWS, COLS), y);
    for (size_t s = 0; s < SOLVER_COUNT; s++) {
        slg_model *model = fit(data, SOLVERS[s], "");
        assert_near(ROWS * numbers_of(model, "objective")[0], 53.794611, 1e-6);
        assert_near(numbers_of(model, "intercept")[0], -28.0890, 1e-4);
        assert_ok(slg_predict_data(model, data, NULL, SLG_PREDICTIONS, predictions, &error));
        int right = 0;
        for (size_t i = 0; i < ROWS; i++) right += predictions[i] == y[i];
        assert_int_equal(right, 545);
        slg_model_free(model);
    }
    slg_data_free(data);
}

static int stop_at_two(void *calls, const slg_progress *progress)
{
    assert_int_equal(progress->iteration, (*(int *)calls)++);
    return progress->iteration == 2;
}

static void a_stopped_fit_resumes_and_a_finished_one_stays(void **state)
{
    generator g = {1, 0};
    toy t = make_toy(&g, 150, 4, 3, 4);
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    slg_options *options = options_from("");
    slg_model *stopped = NULL, *resumed = NULL, *again = NULL;
    int calls = 0;
    slg_options_set_progress(options, stop_at_two, &calls);
    assert_ok(slg_fit(data, options, &stopped, &error));
    assert_string_equal(slg_report_text(slg_model_report(stopped), "status"), "interrupted");
    assert_int_equal(calls, 3);

    slg_options_set_progress(options, NULL, NULL);
    slg_options_set_start(options, stopped);
    assert_ok(slg_fit(data, options, &resumed, &error));
    assert_near(numbers_of(resumed, "history")[4], numbers_of(stopped, "objective")[0], 1e-14);
    assert_near(numbers_of(resumed, "objective")[0],
                (double)toy_optimum(&t, numbers_of(stopped, "coef"),
                                    numbers_of(stopped, "intercept"), true, 1),
                1e-14);

    slg_options_set_start(options, resumed);
    assert_ok(slg_options_set(options, "max_iter", "1", &error));
    assert_ok(slg_fit(data, options, &again, &error));
    assert_near(numbers_of(again, "converged")[0], 1, 0);
    for (size_t at = 0; at < 12; at++)
        assert_near(numbers_of(again, "coef")[at], numbers_of(resumed, "coef")[at], 1e-9);
    slg_model_free(stopped), slg_model_free(resumed), slg_model_free(again);
    slg_options_free(options);
    slg_data_free(data);
    free_toy(&t);
}

static void tol_zero_runs_exactly_max_iter_iterations(void **state)
{
    slg_data *data = eight_rows(X8, Y8);
    for (size_t s = 0; s < SOLVER_COUNT; s++) {
        slg_model *model = NULL;
        assert_ok(try_fit(data, SOLVERS[s], "tol=0 max_iter=70", &model));
        assert_near(numbers_of(model, "iterations")[0], 70, 0);
        assert_near(numbers_of(model, "coef")[0], 0.668720, 1e-6);
        slg_model_free(model);
    }
    slg_data_free(data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_units_and_origin_of_a_column_do_not_matter),
        cmocka_unit_test(any_two_labels_give_the_same_fit_with_the_second_positive),
        cmocka_unit_test(class_weights_go_by_name),
        cmocka_unit_test(offsets_and_proportions_shift_and_stand_for_rows),
        cmocka_unit_test(a_subset_fits_as_its_rows_would),
        cmocka_unit_test(bad_data_is_refused_with_its_place),
        cmocka_unit_test(sparse_entries_may_be_unsorted_or_repeated_but_not_out_of_range),
        cmocka_unit_test(raw_measurements_reach_the_published_optimum),
        cmocka_unit_test(a_stopped_fit_resumes_and_a_finished_one_stays),
        cmocka_unit_test(tol_zero_runs_exactly_max_iter_iterations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
