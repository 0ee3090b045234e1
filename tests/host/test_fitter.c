#include "host/rows.h"

#include <math.h>

static slg_fitter *fitter_with(const char *settings)
{
    slg_options *options = options_from(settings);
    slg_fitter *fitter = NULL;
    assert_ok(slg_fitter_create(options, &fitter, &error));
    slg_options_free(options);
    return fitter;
}

/* Returns the passes that the refit took. */
static double refit(slg_fitter *fitter, const char *settings, slg_data *data)
{
    assert_ok(slg_fitter_fit(fitter, data, &error));
    assert_optimal(slg_fitter_model(fitter), data, settings);
    slg_data_free(data);
    return number_of(slg_fitter_model(fitter), "passes");
}

static void refits_on_a_sliding_window_are_optimal_in_fewer_passes(void **state)
{
    static const char *const settings[] = {"tol=1e-6", "solver=lbfgs tol=1e-6",
                                           "solver=newton-cg tol=1e-6",
                                           "solver=newton-cholesky tol=1e-6"};
    for (int classes = 2; classes <= 6; classes += 4) {
        rows r = make_rows(3200, 40, classes, false);
        for (size_t s = 0; s < 4; s++)
            for (storage kind = DENSE; kind <= SPARSE; kind++) {
                slg_fitter *fitter = fitter_with(settings[s]);
                const double cold = refit(fitter, settings[s], data_of(&r, kind, 0, 3000));
                for (int64_t first = 10; first <= 30; first += 10)
                    assert_true(refit(fitter, settings[s],
                                      data_of(&r, kind, first, 3000 + 2 * first)) < cold);
                slg_fitter_free(fitter);
            }
        free_rows(&r);
    }
}

static void every_kind_of_model_can_be_refitted(void **state)
{
    static const char *const settings[] = {"",
                                           "penalty=none",
                                           "standardize=true",
                                           "solver=gd",
                                           "fit_intercept=false class_weight=balanced",
                                           "solver=newton-cholesky preconditioner=none"};
    rows r = make_rows(400, 6, 3, false);
    for (size_t s = 0; s < sizeof settings / sizeof *settings; s++) {
        slg_fitter *fitter = fitter_with(settings[s]);
        for (int64_t first = 0; first <= 100; first += 50)
            refit(fitter, settings[s], data_of(&r, DENSE, first, first + 300));
        slg_fitter_free(fitter);
    }
    free_rows(&r);
}

/* The columns keep their means and variances, so that the old preconditioner is kept. It overstates
 * the curvature along their difference 1e10 times, and sees nothing to gain there. */
static void a_preconditioner_from_other_rows_never_decides_convergence(void **state)
{
    for (int classes = 2; classes <= 8; classes += 6) {
        rows r = make_rows(20000, 30, classes, false);
        slg_fitter *fitter = fitter_with("C=1e12");
        for (int64_t i = 0; i < r.count; i++)
            r.X[i * r.cols + 6] = 2 * r.X[i * r.cols + 5] + sin((double)i);
        refit(fitter, "C=1e12", data_of(&r, DENSE, 0, r.count));
        for (int64_t i = 0; i < r.count; i++)
            r.X[i * r.cols + 6] =
                2 * r.X[i * r.cols + 5] + 1e-5 * (sin((double)i) + (r.labels[i] == 0));
        refit(fitter, "C=1e12", data_of(&r, DENSE, 0, r.count));
        slg_fitter_free(fitter);
        free_rows(&r);
    }
}

static void rows_may_change_their_units_width_storage_and_classes(void **state)
{
    rows r = make_rows(600, 5, 3, true), wider = make_rows(300, 7, 3, false);
    slg_fitter *fitter = fitter_with("");
    refit(fitter, "", data_of(&r, DENSE, 0, 600));
    refit(fitter, "", data_of(&r, SPARSE, 0, 600));
    refit(fitter, "", data_of(&r, DENSE, 0, 400));
    refit(fitter, "", data_of(&r, DENSE, 200, 600));
    refit(fitter, "", data_of(&wider, DENSE, 0, 300));
    for (int64_t at = 0; at < wider.count * wider.cols; at++) wider.X[at] = 1e6 * wider.X[at] + 1e9;
    refit(fitter, "", data_of(&wider, DENSE, 0, 300));
    slg_fitter_free(fitter);
    free_rows(&r);
    free_rows(&wider);
}

static void a_fixed_class_list_outlasts_a_class_that_comes_and_goes(void **state)
{
    static const double classes[] = {0, 1, 2, 3};
    static const int64_t windows[][2] = {{0, 800}, {0, 600}, {200, 800}, {0, 400}, {0, 800}};
    rows r = make_rows(800, 5, 4, true);
    slg_fitter *fitter = fitter_with("");
    for (size_t w = 0; w < sizeof windows / sizeof *windows; w++) {
        slg_data *data = data_of(&r, DENSE, windows[w][0], windows[w][1]);
        assert_ok(slg_data_set(data, SLG_CLASSES, slg_vector(classes, SLG_F64, 4), &error));
        assert_true(refit(fitter, "", data) < 20);
        slg_array coef;
        assert_ok(
            slg_report_get(slg_model_report(slg_fitter_model(fitter)), "coef", &coef, &error));
        assert_int_equal(coef.rows, 4);
    }
    slg_fitter_free(fitter);
    free_rows(&r);
}

static void a_failed_refit_leaves_the_last_model(void **state)
{
    rows r = make_rows(400, 5, 2, true);
    slg_data *all = data_of(&r, DENSE, 0, 400), *one_class = data_of(&r, DENSE, 0, 200);
    slg_fitter *fitter = fitter_with("");
    assert_fails(slg_fitter_fit(fitter, one_class, &error), SLG_EINVAL, "only one class");
    assert_null(slg_fitter_model(fitter));
    assert_ok(slg_fitter_fit(fitter, all, &error));
    const slg_model *last = slg_fitter_model(fitter);
    slg_model *cold = fitted(all, "");

    assert_fails(slg_fitter_fit(fitter, one_class, &error), SLG_EINVAL, "only one class");
    r.X[7] = NAN;
    assert_fails(slg_fitter_fit(fitter, all, &error), SLG_EINVAL, "NaN at row 1, column 2");
    assert_fails(slg_fitter_fit(fitter, NULL, &error), SLG_EINVAL, "NULL");
    assert_ptr_equal(slg_fitter_model(fitter), last);
    assert_true(same_bits(last, cold));

    r.X[7] = 0;
    refit(fitter, "", all);
    slg_data_free(one_class);
    slg_model_free(cold);
    slg_fitter_free(fitter);
    free_rows(&r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refits_on_a_sliding_window_are_optimal_in_fewer_passes),
        cmocka_unit_test(every_kind_of_model_can_be_refitted),
        cmocka_unit_test(a_preconditioner_from_other_rows_never_decides_convergence),
        cmocka_unit_test(rows_may_change_their_units_width_storage_and_classes),
        cmocka_unit_test(a_fixed_class_list_outlasts_a_class_that_comes_and_goes),
        cmocka_unit_test(a_failed_refit_leaves_the_last_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
