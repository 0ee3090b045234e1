/* Shapes that take `auto` down each of its routes. The optimum is where the gradient is 0. */
#include "support/check.h"
#include "support/fits.h"
#include "support/synthetic.h"

#include <math.h>
#include <stdlib.h>

static const double C = 0.05, TOL = 1e-12;

static void add_row_gradient(const toy *t, size_t i, const slg_model *model, double *gradient)
{
    const size_t n = t->cols, q = toy_q(t);
    const double *W = numbers_of(model, "coef"), *b = numbers_of(model, "intercept");
    const double *x = t->X + i * n;
    double e[8], total = q == 1;
    for (size_t k = 0; k < q; k++) {
        double z = b[k];
        for (size_t j = 0; j < n; j++) z += W[k * n + j] * x[j];
        total += e[k] = exp(z);
    }
    for (size_t k = 0; k < q; k++) {
        const double r = e[k] / total - ((size_t)t->labels[i] == (q == 1 ? 1 : k));
        for (size_t j = 0; j <= n; j++)
            gradient[k * (n + 1) + j] += j == n ? r : r * x[j] + W[k * n + j] / (C * t->rows);
    }
}

/* With curvature of at most L, f - f* >= |g|^2 / 2L. */
static double least_gap(const toy *t, const slg_model *model)
{
    const size_t dim = toy_q(t) * (t->cols + 1);
    double *gradient = calloc(dim, sizeof *gradient), squares = 0, L = 1 / C + t->rows / 2.0;
    for (size_t i = 0; i < t->rows; i++) add_row_gradient(t, i, model, gradient);
    for (size_t at = 0; at < t->rows * t->cols; at++) L += t->X[at] * t->X[at] / 2;
    for (size_t at = 0; at < dim; at++) squares += gradient[at] * gradient[at];
    free(gradient);
    return squares / (2 * L) / t->rows / number_of(model, "objective");
}

static void check_fit(toy *t, storage kind, slg_type type, double most_passes)
{
    slg_data *data = toy_data(t, kind, type);
    slg_model *model = fit_with(data, "C=%g tol=%g", C, TOL);
    assert_true(ended_in(model, "converged"));
    assert_near(least_gap(t, model), 0, TOL);
    assert_in_range(number_of(model, "passes"), 1, most_passes);
    slg_model_free(model);
    slg_data_free(data);
}

static void wide_data_is_solved_in_its_row_space_and_then_only_judged(void **state)
{
    generator g = {1, 0};
    for (size_t classes = 2; classes <= 3; classes++) {
        toy t = make_toy(&g, 37, 2500, classes, 2);
        for (size_t j = 0; j < t.cols; j++) t.X[36 * t.cols + j] = t.X[j]; /* a loss of rank */
        for (storage kind = BY_ROW; kind < STORAGES; kind++)
            check_fit(&t, kind, kind % 2 ? SLG_F32 : SLG_F64, 3);
        free_toy(&t);
    }
}

static void common_factors_save_most_of_the_diagonals_passes(void **state)
{
    generator g = {2, 0};
    for (size_t classes = 2; classes <= 4; classes += 2) {
        toy t = make_toy(&g, 450, 500, classes, 2);
        for (size_t i = 0; i < t.rows; i++)
            for (size_t factor = 0; factor < 20; factor++) {
                const double score = (double)(1 + factor) * draw_normal(&g);
                for (size_t j = factor; j < t.cols; j += 20) t.X[i * t.cols + j] += score;
            }
        slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
        slg_model *plain = fit_with(data, "C=%g tol=%g preconditioner=diagonal", C, TOL);
        slg_data_free(data);
        check_fit(&t, classes == 2 ? BY_ROW : BY_COLUMN, SLG_F64, number_of(plain, "passes") / 3);
        slg_model_free(plain);
        free_toy(&t);
    }
}

static void many_sparse_columns_come_back_in_the_users_order(void **state)
{
    generator g = {3, 0};
    toy t = make_toy(&g, 40, 21000, 3, 2);
    for (size_t at = 0; at < t.rows * t.cols; at++)
        if (at % t.cols == 7) t.X[at] += 1000; /* a full column, which is centred */
        else if (draw_uniform(&g) > 0.01) t.X[at] = 0;
    check_fit(&t, SPARSE_ROWS, SLG_F64, 200);
    free_toy(&t);
}

static void many_threads_share_out_sparse_columns_to_the_same_optimum(void **state)
{
    generator g = {7, 0};
    for (size_t classes = 2; classes <= 7; classes += 5) {
        toy t = make_toy(&g, 2500, 1500, classes, 2);
        for (size_t at = 0; at < t.rows * t.cols; at++)
            if (draw_uniform(&g) > 0.02) t.X[at] = 0;
        slg_data *data = toy_data(&t, SPARSE_ROWS, SLG_F64);
        slg_model *model = fit_with(data, "C=%g tol=%g threads=16", C, TOL);
        assert_true(ended_in(model, "converged"));
        assert_near(least_gap(&t, model), 0, TOL);
        slg_model_free(model);
        slg_data_free(data);
        free_toy(&t);
    }
}

/* Here the tiles of double are taller than those of float32. */
static void gathered_tiles_fit_their_buffers_in_both_precisions(void **state)
{
    generator g = {4, 0};
    toy t = make_toy(&g, 700, 100, 6, 2);
    check_fit(&t, STRIDED, SLG_F64, 80);
    free_toy(&t);
}

static void tall_data_starts_from_a_subsample(void **state)
{
    generator g = {5, 0};
    toy t = make_toy(&g, 70000, 4, 2, 2);
    check_fit(&t, BY_COLUMN, SLG_F64, 7);
    free_toy(&t);
}

static slg_model *cross_validate(const slg_data *data, const char *settings)
{
    slg_options *options = options_from(settings);
    slg_model *model = NULL;
    assert_ok(slg_cross_validate(data, options, NULL, &model, &error));
    slg_options_free(options);
    return model;
}

/* A named solver always takes them one by one. */
static void folds_and_classes_that_share_passes_end_as_they_would_alone(void **state)
{
    generator g = {8, 0};
    toy t = make_toy(&g, 25003, 40, 2, 2);
    slg_data *data = toy_data(&t, BY_ROW, SLG_F32);
    slg_model *shared = cross_validate(data, "Cs=0.001,1 folds=3 tol=1e-12");
    slg_model *alone = cross_validate(data, "Cs=0.001,1 folds=3 tol=1e-12 solver=lbfgs");
    for (size_t fit = 0; fit < 6; fit++)
        assert_near(numbers_of(shared, "cv_scores")[fit], numbers_of(alone, "cv_scores")[fit],
                    1e-6);
    slg_model_free(shared), slg_model_free(alone), slg_data_free(data), free_toy(&t);

    t = make_toy(&g, 5003, 21, 3, 2);
    data = toy_data(&t, BY_COLUMN, SLG_F64);
    shared = fit_with(data, "multi_class=ovr tol=1e-12");
    alone = fit_with(data, "multi_class=ovr tol=1e-12 solver=lbfgs");
    assert_near(distance_between(shared, alone), 0, 1e-5);
    assert_true(2 * number_of(shared, "passes") < number_of(alone, "passes"));
    slg_model_free(shared), slg_model_free(alone), slg_data_free(data), free_toy(&t);
}

static void a_start_far_worse_than_none_still_converges(void **state)
{
    generator g = {6, 0};
    toy t = make_toy(&g, 300, 10, 3, 2);
    for (size_t at = 0; at < t.rows * t.cols; at++) t.X[at] *= -1e-4;
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    slg_model *start = fit_with(data, "C=1e12");
    slg_data_free(data);
    for (size_t at = 0; at < t.rows * t.cols; at++) t.X[at] *= -1e4;
    data = toy_data(&t, BY_ROW, SLG_F64);

    const char *const solvers[] = {"auto", "lbfgs", "newton-cg", "newton-cholesky"};
    for (size_t s = 0; s < sizeof solvers / sizeof *solvers; s++) {
        slg_model *model = fit_from(start, data, "C=%g tol=%g solver=%s", C, TOL, solvers[s]);
        assert_true(ended_in(model, "converged"));
        assert_near(least_gap(&t, model), 0, TOL);
        slg_model_free(model);
    }
    slg_model_free(start);
    slg_data_free(data);
    free_toy(&t);
}

/* At the first C the penalty is all the curvature that the tiny columns have. */
static void a_path_is_not_judged_by_the_curvature_of_a_stronger_penalty(void **state)
{
    generator g = {8, 0};
    toy t = make_toy(&g, 1500, 60, 12, 2);
    for (size_t at = 0; at < t.rows * t.cols; at++) t.X[at] *= at % t.cols < 3 ? 1e-5 : 1e3;
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    slg_options *options = options_from("Cs=1e-3,1e9");
    slg_report *path = NULL;
    slg_array objective;
    assert_ok(slg_path(data, options, &path, &error));
    assert_ok(slg_report_get(path, "objective", &objective, &error));
    slg_model *alone = fit_with(data, "C=1e9 tol=1e-9");
    assert_near(slg_at(objective, 1, 0) / number_of(alone, "objective"), 1, 1e-6);
    slg_model_free(alone);
    slg_report_free(path);
    slg_options_free(options);
    slg_data_free(data);
    free_toy(&t);
}

static void a_row_space_that_rounding_has_spoilt_does_not_undo_progress(void **state)
{
    generator g = {9, 0};
    toy t = make_toy(&g, 30, 1000, 3, 2);
    for (size_t at = 0; at < t.rows * t.cols; at++) t.X[at] *= at % t.cols < 3 ? 1e9 : 1;
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    slg_model *start = fit_with(data, "solver=lbfgs tol=1e-7"),
              *model = fit_from(start, data, "C=1");
    const double *history = numbers_of(model, "history"), *objective = history + 4;
    assert_true(ended_in(model, "converged"));
    for (size_t i = 0; i <= (size_t)number_of(model, "iterations"); i++)
        assert_near(objective[6 * i] / number_of(start, "objective"), 1, 1e-6);
    slg_model_free(model);
    slg_model_free(start);
    slg_data_free(data);
    free_toy(&t);
}

static void a_huge_row_with_no_weight_does_not_spoil_the_common_factors(void **state)
{
    generator g = {10, 0};
    toy t = make_toy(&g, 450, 500, 4, 2);
    t.weights = calloc(t.rows, sizeof *t.weights);
    for (size_t i = 0; i + 1 < t.rows; i++) t.weights[i] = 1;
    double objectives[2];
    for (size_t huge = 0; huge < 2; huge++) {
        for (size_t j = 0; j < t.cols; j++) t.X[(t.rows - 1) * t.cols + j] = huge ? 1e100 : 0;
        slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
        slg_model *model = fit_with(data, "C=%g", C);
        assert_true(ended_in(model, "converged"));
        objectives[huge] = number_of(model, "objective");
        slg_model_free(model);
        slg_data_free(data);
    }
    assert_near(objectives[1] / objectives[0], 1, 1e-6);
    free_toy(&t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wide_data_is_solved_in_its_row_space_and_then_only_judged),
        cmocka_unit_test(common_factors_save_most_of_the_diagonals_passes),
        cmocka_unit_test(many_sparse_columns_come_back_in_the_users_order),
        cmocka_unit_test(many_threads_share_out_sparse_columns_to_the_same_optimum),
        cmocka_unit_test(gathered_tiles_fit_their_buffers_in_both_precisions),
        cmocka_unit_test(a_path_is_not_judged_by_the_curvature_of_a_stronger_penalty),
        cmocka_unit_test(a_row_space_that_rounding_has_spoilt_does_not_undo_progress),
        cmocka_unit_test(a_huge_row_with_no_weight_does_not_spoil_the_common_factors),
        cmocka_unit_test(tall_data_starts_from_a_subsample),
        cmocka_unit_test(folds_and_classes_that_share_passes_end_as_they_would_alone),
        cmocka_unit_test(a_start_far_worse_than_none_still_converges)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
