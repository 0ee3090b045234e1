/* The textbook's eight models of the iris flowers, under default settings. Expected values are
 * scikit-learn's at tol=1e-14, to six decimals. */
#include "../../examples/iris.h"
#include "support/check.h"

enum { TEST_ROWS = 38 };
static const double SIX_DECIMALS = 1e-6;
static const double petal[] = {5, 2};
static iris flowers;

static int read_flowers(void **state)
{
    return !read_iris(SLG_SOURCE_DIR "/examples/iris.csv", &flowers);
}

/* Fits, and checks how many of the test rows are right: of all rows, unless there is a split. */
static slg_model *fit(int first_column, const int32_t *labels, const char *settings, bool split,
                      int right)
{
    int64_t order[FLOWERS];
    assert_ok(slg_split(FLOWERS, TEST_ROWS, 42, (slg_array){0}, order, &error));
    slg_data *all = NULL, *train = NULL, *test = NULL;
    assert_ok(slg_data_dense(measurements_from(&flowers, first_column), &all, &error));
    assert_ok(slg_data_set(all, SLG_LABELS, slg_vector(labels, SLG_I32, FLOWERS), &error));
    assert_ok(slg_data_subset(all, slg_vector(order, SLG_I64, TEST_ROWS), &test, &error));
    assert_ok(slg_data_subset(all, slg_vector(order + TEST_ROWS, SLG_I64, FLOWERS - TEST_ROWS),
                              &train, &error));

    slg_options *options = options_from(settings);
    slg_model *model = NULL;
    slg_report *score = NULL;
    assert_ok(slg_fit(split ? train : all, options, &model, &error));
    assert_string_equal(slg_report_text(slg_model_report(model), "status"), "converged");
    assert_ok(slg_score(model, split ? test : all, NULL, &score, &error));
    assert_near(slg_report_number(score, "accuracy") * (split ? TEST_ROWS : FLOWERS), right, 1e-9);
    slg_report_free(score);
    slg_options_free(options);
    slg_data_free(test);
    slg_data_free(train);
    slg_data_free(all);
    return model;
}

/* Frees the model. */
static void check_coefficients(slg_model *model, int lines, int features, const double *W,
                               const double *b)
{
    slg_array coef, intercept;
    assert_ok(slg_report_get(slg_model_report(model), "coef", &coef, &error));
    assert_ok(slg_report_get(slg_model_report(model), "intercept", &intercept, &error));
    assert_true(coef.rows == lines && coef.cols == features);
    for (int k = 0; k < lines; k++) {
        for (int j = 0; j < features; j++)
            assert_near(slg_at(coef, k, j), W[k * features + j], SIX_DECIMALS);
        assert_near(slg_at(intercept, k, 0), b[k], SIX_DECIMALS);
    }
    slg_model_free(model);
}

/* Frees the model. */
static void check_new_flower(slg_model *model, slg_output output, const double expected[SPECIES])
{
    double values[SPECIES], species = 0;
    const slg_array flower = slg_row_major(petal, SLG_F64, 1, 2);
    assert_ok(slg_predict(model, flower, output, values, &error));
    for (int k = 0; k < SPECIES; k++) assert_near(values[k], expected[k], SIX_DECIMALS);
    assert_ok(slg_predict(model, flower, SLG_PREDICTIONS, &species, &error));
    assert_string_equal(species_names[(int)species], "virginica");
    slg_model_free(model);
}

static void virginica_by_width_with_no_penalty(void **state)
{
    check_coefficients(fit(PETAL_WIDTH, flowers.is_virginica, "penalty=none", false, 144), 1, 1,
                       (double[]){12.947507}, (double[]){-21.125640});
}

static void virginica_by_length_and_width_with_a_vanishing_penalty(void **state)
{
    check_coefficients(fit(PETAL_LENGTH, flowers.is_virginica, "C=1e10", false, 144), 1, 2,
                       (double[]){5.754532, 10.446700}, (double[]){-45.272344});
}

static void softmax_by_lbfgs(void **state)
{
    check_coefficients(fit(PETAL_LENGTH, flowers.species, "solver=lbfgs C=10", false, 144), 3, 2,
                       (double[]){-4.586146, -2.241294, 0.160682, -2.158602, 4.425464, 4.399896},
                       (double[]){18.875149, 6.384436, -25.259585});
}

static void the_boundary_in_width_after_a_split(void **state)
{
    enum { POINTS = 1000 };
    slg_model *model = fit(PETAL_WIDTH, flowers.is_virginica, "", true, TEST_ROWS);
    double widths[POINTS], predicted[POINTS];
    for (int i = 0; i < POINTS; i++) widths[i] = 3.0 * i / (POINTS - 1);
    assert_ok(slg_predict(model, slg_vector(widths, SLG_F64, POINTS), SLG_PREDICTIONS, predicted,
                          &error));
    for (int i = 0; i < POINTS; i++)
        assert_near(predicted[i], widths[i] > 1.651652 - SIX_DECIMALS, 0);
    check_coefficients(model, 1, 1, (double[]){3.836377}, (double[]){-6.332929});
}

static void virginica_by_length_and_width_after_a_split(void **state)
{
    check_coefficients(fit(PETAL_LENGTH, flowers.is_virginica, "C=2", true, TEST_ROWS), 1, 2,
                       (double[]){3.059156, 2.702973}, (double[]){-19.390715});
}

static void softmax_after_a_split(void **state)
{
    check_new_flower(fit(PETAL_LENGTH, flowers.species, "C=30", true, TEST_ROWS), SLG_PROBABILITIES,
                     (double[]){0, 0.040851, 0.959149});
}

static void one_vs_rest(void **state)
{
    check_new_flower(fit(PETAL_LENGTH, flowers.species, "multi_class=ovr C=10", false, 144),
                     SLG_PROBABILITIES, (double[]){0.000005, 0.193270, 0.806725});
}

static void one_vs_one(void **state)
{
    check_new_flower(fit(PETAL_LENGTH, flowers.species, "multi_class=ovo C=10", false, 145),
                     SLG_SCORES, (double[]){-0.315790, 1.301853, 2.297917});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(virginica_by_width_with_no_penalty),
        cmocka_unit_test(virginica_by_length_and_width_with_a_vanishing_penalty),
        cmocka_unit_test(softmax_by_lbfgs),
        cmocka_unit_test(the_boundary_in_width_after_a_split),
        cmocka_unit_test(virginica_by_length_and_width_after_a_split),
        cmocka_unit_test(softmax_after_a_split),
        cmocka_unit_test(one_vs_rest),
        cmocka_unit_test(one_vs_one)};
    return cmocka_run_group_tests(tests, read_flowers, NULL);
}
