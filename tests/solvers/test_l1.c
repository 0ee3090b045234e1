/* L1 fits with known answers, paths, and sparse data. */
#include "support/check.h"
#include "support/hostile.h"
#include "support/lasso.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const double *numbers(const slg_report *report, const char *name)
{
    slg_array array;
    assert_ok(slg_report_get(report, name, &array, &error));
    return array.ptr;
}

static const double *coef_of(const slg_model *m) { return numbers(slg_model_report(m), "coef"); }
static const double *intercept_of(const slg_model *m)
{
    return numbers(slg_model_report(m), "intercept");
}

static slg_model *fit(const slg_data *data, slg_options *options)
{
    slg_model *model = NULL;
    assert_ok(slg_fit(data, options, &model, &error));
    assert_string_equal(slg_report_text(slg_model_report(model), "status"), "converged");
    slg_options_free(options);
    return model;
}

static slg_model *fit_toy(toy *t, storage kind, const char *settings)
{
    slg_data *data = toy_data(t, kind, SLG_F64);
    slg_model *model = fit(data, options_from(settings));
    slg_data_free(data);
    return model;
}

/* Dense and sparse. A slope of 0 must be exact. */
static void assert_line(toy t, const char *settings, double slope, double intercept)
{
    for (storage kind = 0; kind < STORAGES; kind++) {
        slg_model *model = fit_toy(&t, kind, settings);
        assert_near(coef_of(model)[0], slope, 1e-6 * fabs(slope));
        assert_near(intercept_of(model)[0], intercept, 1e-6);
        slg_model_free(model);
    }
    t.X = NULL, t.labels = NULL;
    free_toy(&t);
}

static toy eight_rows(void)
{
    static double x[] = {0, 0, 0, 0, 1, 1, 1, 1};
    static int32_t y[] = {0, 0, 0, 1, 0, 1, 1, 1};
    return (toy){.rows = 8, .cols = 1, .classes = 2, .X = x, .labels = y};
}

/* Here sum x (y - mean y) = 0.1. */
static toy ten_rows(void)
{
    static double x[] = {0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9};
    static int32_t y[] = {0, 0, 1, 0, 0, 0, 0, 0, 1, 0};
    return (toy){.rows = 10, .cols = 1, .classes = 2, .X = x, .labels = y};
}

static void the_intercept_is_never_penalised(void **state)
{
    static const char *const solvers[] = {"auto", "newton-cd", "saga"};
    for (int run = 0; run < 9; run++) {
        char settings[100];
        (void)snprintf(settings, sizeof settings,
                       "l1_ratio=1 C=0.01 tol=1e-13 solver=%s random_state=%d", solvers[run % 3],
                       run / 3);
        assert_line(ten_rows(), settings, 0, log(2.0 / 8));
    }
}

static void a_slope_is_zero_until_its_gradient_outweighs_the_penalty(void **state)
{
    assert_line(ten_rows(), "l1_ratio=1 C=9.999", 0, log(2.0 / 8));
    assert_line(eight_rows(), "l1_ratio=1 C=0.5", 0, 0);
    assert_line(eight_rows(), "l1_ratio=1 C=1", 0, 0);
    assert_line(eight_rows(), "l1_ratio=1 C=2", 2 * log(5.0 / 3), -log(5.0 / 3));
}

static void factors_and_bounds_have_their_known_answers(void **state)
{
    assert_line(eight_rows(), "l1_ratio=1 C=4 penalty_factor=2", 2 * log(5.0 / 3), -log(5.0 / 3));
    assert_line(eight_rows(), "l1_ratio=1 C=0.01 penalty_factor=0", 2 * log(3), -log(3));
    assert_line(eight_rows(), "l1_ratio=1 C=1 standardize=1", 2 * log(5.0 / 3), -log(5.0 / 3));
    assert_line(eight_rows(), "penalty=none upper=0.5", 0.5, -0.25);
    assert_line(eight_rows(), "l1_ratio=1 C=2 upper=0", 0, 0);
}

static void separable_classes_converge_under_any_penalty(void **state)
{
    generator g = {3, 0};
    toy t = make_toy(&g, 100, 4, 2, 1);
    for (size_t i = 0; i < t.rows; i++) t.X[i * t.cols] += 8 * t.labels[i];
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    for (int power = -2; power <= 6; power++) {
        const lasso p = {&t, pow(10, power), 1, .intercept = true, .standardize = true};
        slg_model *model = fit(data, lasso_options(&p, "max_iter=40"));
        assert_near(lasso_violation(&p, coef_of(model), intercept_of(model)), 0, 1e-8 / p.C);
        slg_model_free(model);
    }
    slg_data_free(data);
    free_toy(&t);
}

/* ---- Paths ---- */

static void a_path_starts_where_the_first_coefficient_enters(void **state)
{
    toy t = ten_rows();
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    slg_options *options = options_from("l1_ratio=1");
    slg_report *path = NULL;
    assert_ok(slg_path(data, options, &path, &error));
    assert_near(numbers(path, "Cs")[0], 10, 1e-6);
    assert_near(numbers(path, "coef")[0], 0, 0);
    assert_true(numbers(path, "coef")[1] > 0);
    slg_report_free(path);
    slg_options_free(options);
    slg_data_free(data);
    t.X = NULL, t.labels = NULL;
    free_toy(&t);
}

/* No coordinate can gain more than the gap, and none has a curvature above 1/4 + l2. So at unit
 * variance, a violation v needs v^2 / (2 (1/4 + l2)) <= tol f. */
static void assert_optimal_path(lasso p, toy *t, storage kind)
{
    enum { POINTS = 25 };
    slg_data *data = toy_data(t, kind, SLG_F64);
    slg_options *options = lasso_options(&p, "n_Cs=25 tol=1e-10");
    slg_report *path = NULL;
    assert_ok(slg_path(data, options, &path, &error));
    const size_t q = toy_q(t);
    for (size_t i = 0; i < POINTS; i++) {
        const double *coef = numbers(path, "coef") + i * q * t->cols,
                     *b = numbers(path, "intercept") + i * q, f = numbers(path, "objective")[i];
        p.C = numbers(path, "Cs")[i];
        assert_near(numbers(path, "converged")[i], 1, 0);
        assert_near((double)lasso_objective(&p, coef, b), f, 1e-12);
        assert_near(lasso_violation(&p, coef, b), 0, sqrt(2 * 1e-10 * f));
        assert_true((numbers(path, "nonzeros")[i] > 0) == (i > 0));
    }
    slg_report_free(path);
    slg_options_free(options);
    slg_data_free(data);
}

static void every_point_of_a_path_is_optimal(void **state)
{
    static const struct {
        size_t rows, cols, classes;
        storage kind;
    } shapes[] = {{300, 20, 2, BY_ROW},         {150, 12, 4, BY_COLUMN},    {40, 400, 2, BY_ROW},
                  {9000, 12, 2, BY_ROW},        {200, 900, 2, SPARSE_ROWS}, {60, 300, 5, BY_ROW},
                  {100, 400, 4, SPARSE_COLUMNS}};
    for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
        generator g = {s, 0};
        toy t = make_toy(&g, shapes[s].rows, shapes[s].cols, shapes[s].classes, 2);
        if (shapes[s].kind >= SPARSE_ROWS) make_wordy(&g, &t, 10);
        assert_optimal_path((lasso){&t, 1, s % 3 == 1 ? 0.5 : 1, .intercept = true}, &t,
                            shapes[s].kind);
        free_toy(&t);
    }
}

/* ---- Sparse data ---- */

static void sparse_equals_dense_under_every_solver(void **state)
{
    static const char *const runs[] = {"lbfgs",
                                       "newton-cg",
                                       "newton-cholesky",
                                       "newton-cd",
                                       "sag",
                                       "saga",
                                       "gd",
                                       "saga l1_ratio=1",
                                       "newton-cd l1_ratio=1",
                                       "newton-cd l1_ratio=0.3 lower=0"};
    for (size_t classes = 2; classes <= 3; classes++) {
        generator g = {classes, 0};
        toy t = make_toy(&g, 120, 15, classes, 2);
        make_wordy(&g, &t, 2);
        for (size_t run = 0; run < sizeof runs / sizeof *runs; run++) {
            char settings[100];
            (void)snprintf(settings, sizeof settings, "tol=1e-12 max_iter=20000 solver=%s",
                           runs[run]);
            slg_model *dense = fit_toy(&t, BY_ROW, settings);
            for (storage kind = SPARSE_ROWS; kind < STORAGES; kind++) {
                slg_model *model = fit_toy(&t, kind, settings);
                for (size_t at = 0; at < toy_q(&t) * t.cols; at++)
                    assert_near(coef_of(model)[at], coef_of(dense)[at], 1e-4);
                for (size_t k = 0; k < toy_q(&t); k++)
                    assert_near(intercept_of(model)[k], intercept_of(dense)[k], 1e-4);
                slg_model_free(model);
            }
            slg_model_free(dense);
        }
        free_toy(&t);
    }
}

static void fifty_million_mostly_empty_columns_fit(void **state)
{
    enum { WIDTH = 50000000 };
    const int32_t starts[] = {0, 0, 0, 0, 0, 1, 2, 3, 4};
    const int32_t indices[] = {WIDTH - 1, WIDTH - 1, WIDTH - 1, WIDTH - 1};
    const double ones[] = {1, 1, 1, 1};
    slg_data *data = NULL;
    assert_ok(slg_data_sparse(SLG_CSR, 8, WIDTH, slg_vector(starts, SLG_I32, 9),
                              slg_vector(indices, SLG_I32, 4), slg_vector(ones, SLG_F64, 4), &data,
                              &error));
    assert_ok(slg_data_set(data, SLG_LABELS, slg_vector(eight_rows().labels, SLG_I32, 8), &error));
    slg_model *model = fit(data, options_from("l1_ratio=1 C=2 tol=1e-13"));
    assert_near(coef_of(model)[WIDTH - 1], 2 * log(5.0 / 3), 1e-6);
    assert_near(coef_of(model)[0], 0, 0);
    slg_model_free(model);
    slg_data_free(data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_intercept_is_never_penalised),
        cmocka_unit_test(a_slope_is_zero_until_its_gradient_outweighs_the_penalty),
        cmocka_unit_test(factors_and_bounds_have_their_known_answers),
        cmocka_unit_test(separable_classes_converge_under_any_penalty),
        cmocka_unit_test(a_path_starts_where_the_first_coefficient_enters),
        cmocka_unit_test(every_point_of_a_path_is_optimal),
        cmocka_unit_test(sparse_equals_dense_under_every_solver),
        cmocka_unit_test(fifty_million_mostly_empty_columns_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
