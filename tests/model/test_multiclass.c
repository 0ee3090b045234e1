/* Each line of a one-vs-rest or one-vs-one model is the optimum of its own binary problem, which
 * the tests build by hand and solve with the independent reference. */
#include "support/check.h"
#include "support/synthetic.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { ROWS = 160, COLS = 3, K = 4, PAIRS = K * (K - 1) / 2, THE_REST = -1 };
static const double class_weights[K] = {1, 2, 1, 0.5};

static slg_array entry(const slg_model *model, const char *name)
{
    slg_array value;
    assert_ok(slg_report_get(slg_model_report(model), name, &value, &error));
    return value;
}

static slg_model *fit(const slg_data *data, const char *settings)
{
    slg_options *options = options_from(settings);
    slg_model *model = NULL;
    assert_ok(slg_fit(data, options, &model, &error));
    slg_options_free(options);
    return model;
}

static double mass_of(const toy *t, size_t i, int k, const double *by_class)
{
    const double share = t->targets ? t->targets[i * K + k] : t->labels[i] == k;
    return share * (by_class ? by_class[k] : 1) * (t->weights ? t->weights[i] : 1);
}

/* Class b against class a, on all the rows, of which the others have no weight. Returns the
 * objective. */
static double check_line(const toy *t, const double *by_class, int a, int b, const slg_model *model,
                         int line, double tol)
{
    double weights[ROWS], targets[2 * ROWS], offsets[ROWS];
    toy pair = {ROWS, COLS, 2, t->X, t->labels, weights, t->offsets ? offsets : NULL, targets, {0}};
    for (size_t i = 0; i < ROWS; i++) {
        double against = 0;
        for (int k = 0; k < K; k++)
            if (k != b && (k == a || a == THE_REST)) against += mass_of(t, i, k, by_class);
        weights[i] = against + mass_of(t, i, b, by_class);
        targets[2 * i] = weights[i] > 0 ? against / weights[i] : 0;
        targets[2 * i + 1] = 1 - targets[2 * i];
        if (t->offsets)
            offsets[i] = t->offsets[i * K + b] - (a == THE_REST ? 0 : t->offsets[i * K + a]);
    }
    const double *w = (const double *)entry(model, "coef").ptr + line * COLS;
    const double *intercept = (const double *)entry(model, "intercept").ptr + line;
    const double f = (double)toy_objective(&pair, w, intercept, 1);
    assert_near(f / (double)toy_optimum(&pair, w, intercept, true, 1), 1, tol);
    return f;
}

static void check_scheme(toy *t, storage kind, const char *scheme, const char *solver,
                         const double *by_class)
{
    char settings[128];
    (void)snprintf(settings, sizeof settings, "multi_class=%s solver=%s threads=3 %s", scheme,
                   solver, by_class ? "class_weight=1=2,3=0.5" : "");
    slg_data *data = toy_data(t, kind, SLG_F64);
    slg_model *model = fit(data, settings);
    const slg_report *report = slg_model_report(model);
    const bool pairs = strcmp(scheme, "ovo") == 0;
    assert_string_equal(slg_report_text(report, "kind"), scheme);
    assert_string_equal(slg_report_text(report, "status"), "converged");
    if (strcmp(solver, "auto") != 0) assert_string_equal(slg_report_text(report, "solver"), solver);
    assert_int_equal(entry(model, "coef").rows, pairs ? PAIRS : K);

    double sum = 0;
    for (int a = pairs ? 0 : THE_REST, line = 0; a < (pairs ? K : 0); a++)
        for (int b = a + 1; b < K; b++) sum += check_line(t, by_class, a, b, model, line++, 1e-6);
    const slg_array history = entry(model, "history");
    assert_near(slg_report_number(report, "objective"), sum, 1e-12);
    assert_near(slg_at(history, history.rows - 1, 4), sum, 1e-12);
    slg_model_free(model);
    slg_data_free(data);
}

static void every_solver_fits_every_line(void **state)
{
    static const char *const solvers[] = {"auto",      "lbfgs", "newton-cg", "newton-cholesky",
                                          "newton-cd", "sag",   "saga",      "gd"};
    toy t = make_toy(&(generator){1, 0}, ROWS, COLS, K, 1);
    for (size_t s = 0; s < sizeof solvers / sizeof *solvers; s++) {
        check_scheme(&t, s % STORAGES, "ovr", solvers[s], NULL);
        check_scheme(&t, s % STORAGES, "ovo", solvers[s], NULL);
    }
    free_toy(&t);
}

static void weights_offsets_and_targets_reach_every_line(void **state)
{
    generator g = {2, 0};
    toy t = make_toy(&g, ROWS, COLS, K, 1);
    double weights[ROWS], offsets[ROWS * K], targets[ROWS * K];
    for (size_t i = 0; i < ROWS; i++) weights[i] = (double)draw_between(&g, 0, 3);
    for (size_t at = 0; at < ROWS * K; at++) {
        offsets[at] = draw_normal(&g);
        targets[at] = (size_t)t.labels[at / K] == at % K ? 0.7 : 0.1;
    }
    for (int with = 0; with < 16; with++) {
        t.weights = with & 1 ? weights : NULL;
        t.offsets = with & 2 ? offsets : NULL;
        t.targets = with & 4 ? targets : NULL;
        check_scheme(&t, BY_ROW, "ovr", "auto", with & 8 ? class_weights : NULL);
        check_scheme(&t, BY_ROW, "ovo", "auto", with & 8 ? class_weights : NULL);
    }
    t.weights = t.offsets = t.targets = NULL;
    free_toy(&t);
}

static void two_classes_give_one_sigmoid(void **state)
{
    toy t = make_toy(&(generator){3, 0}, ROWS, COLS, 2, 1);
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    slg_model *plain = fit(data, ""), *pairs = fit(data, "multi_class=ovo");
    assert_string_equal(slg_report_text(slg_model_report(pairs), "kind"), "binary");
    assert_memory_equal(entry(pairs, "coef").ptr, entry(plain, "coef").ptr, COLS * sizeof(double));
    slg_model_free(plain);
    slg_model_free(pairs);
    slg_data_free(data);
    free_toy(&t);
}

static void a_weightless_class_keeps_its_column_and_is_never_predicted(void **state)
{
    toy t = make_toy(&(generator){4, 0}, ROWS, COLS, K, 1);
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    static const char *const schemes[] = {"multi_class=ovr class_weight=1=0",
                                          "multi_class=ovo class_weight=1=0",
                                          "multi_class=ovo class_weight=0=0,1=0"};
    for (int s = 0; s < 3; s++) {
        slg_model *model = fit(data, schemes[s]);
        double p[ROWS * K], predicted[ROWS];
        assert_ok(slg_predict_data(model, data, NULL, SLG_PROBABILITIES, p, &error));
        assert_ok(slg_predict_data(model, data, NULL, SLG_PREDICTIONS, predicted, &error));
        for (int i = 0; i < ROWS; i++) {
            assert_near(p[i * K + 1], 0, 1e-100);
            assert_near(p[i * K] + p[i * K + 2] + p[i * K + 3], 1, 1e-12);
            assert_true(predicted[i] != 1);
        }
        slg_model_free(model);
    }
    slg_data_free(data);
    free_toy(&t);
}

static void each_line_has_its_own_start_and_bounds(void **state)
{
    toy t = make_toy(&(generator){5, 0}, ROWS, COLS, K, 2);
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    slg_options *options = options_from("multi_class=ovr tol=1e-8");
    slg_model *first = fit(data, "multi_class=ovr"), *again = NULL;
    slg_options_set_start(options, first);
    assert_ok(slg_fit(data, options, &again, &error));
    assert_near(slg_report_number(slg_model_report(again), "iterations"), 0, 0);
    slg_model_free(again);
    assert_ok(slg_options_set(options, "multi_class", "ovo", &error));
    assert_fails(slg_fit(data, options, &again, &error), SLG_EINVAL, "starting model has 4 x 3");

    again =
        fit(data,
            "multi_class=ovr lower=-9,-9,-9,0,0,0,-9,-9,-9,-9,-9,-9 upper=9,9,9,0,0,0,9,9,9,9,9,9");
    for (int k = 0; k < K; k++)
        for (int j = 0; j < COLS; j++)
            assert_near(slg_at(entry(again, "coef"), k, j),
                        k == 1 ? 0 : slg_at(entry(first, "coef"), k, j), 1e-6);
    slg_model_free(again);
    slg_model_free(first);
    slg_options_free(options);
    slg_data_free(data);
    free_toy(&t);
}

static void the_gravest_status_is_the_models(void **state)
{
    const double x[] = {0, 1, 4, 5, 6, 5, 6, 7}, y[] = {0, 0, 1, 1, 1, 2, 2, 2};
    slg_data *data = NULL;
    assert_ok(slg_data_dense(slg_vector(x, SLG_F64, 8), &data, &error));
    assert_ok(slg_data_set(data, SLG_LABELS, slg_vector(y, SLG_F64, 8), &error));
    slg_model *model = fit(data, "multi_class=ovr penalty=none");
    assert_string_equal(slg_report_text(slg_model_report(model), "status"), "separation");
    for (int k = 0; k < 3; k++) assert_near(slg_at(entry(model, "diverging"), k, 0), k == 0, 0);
    slg_model_free(model);
    slg_data_free(data);
}

typedef struct watcher {
    pthread_t caller;
    bool strayed;
} watcher;

static int stop_at_once(void *context, const slg_progress *progress)
{
    watcher *w = context;
    w->strayed = w->strayed || !pthread_equal(pthread_self(), w->caller);
    return 1;
}

static void the_callback_stays_on_the_callers_thread_and_stops_every_fit(void **state)
{
    toy t = make_toy(&(generator){6, 0}, ROWS, COLS, K, 1);
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    slg_options *options =
        options_from("multi_class=ovo threads=3 solver=gd tol=0 max_iter=1000000000");
    watcher w = {pthread_self(), false};
    slg_options_set_progress(options, stop_at_once, &w);
    slg_model *model = NULL;
    assert_ok(slg_fit(data, options, &model, &error));
    assert_string_equal(slg_report_text(slg_model_report(model), "status"), "interrupted");
    assert_false(w.strayed);
    slg_model_free(model);
    slg_options_free(options);
    slg_data_free(data);
    free_toy(&t);
}

static int stop_long_after_the_optimum(void *context, const slg_progress *progress)
{
    return progress->iteration >= 200;
}

static void a_fit_that_can_gain_no_more_still_stops(void **state)
{
    toy t = make_toy(&(generator){6, 0}, ROWS, COLS, K, 1);
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    slg_options *options = options_from("multi_class=ovo threads=1 solver=gd tol=0 max_iter=400");
    slg_options_set_progress(options, stop_long_after_the_optimum, NULL);
    slg_model *model = NULL;
    assert_ok(slg_fit(data, options, &model, &error));
    assert_near(slg_report_number(slg_model_report(model), "iterations"), 200, 0);
    slg_model_free(model);
    slg_options_free(options);
    slg_data_free(data);
    free_toy(&t);
}

static void a_bad_value_is_named_by_its_row_in_the_whole_matrix(void **state)
{
    toy t = make_toy(&(generator){7, 0}, ROWS, COLS, K, 1);
    t.X[100 * COLS + 2] = NAN;
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    slg_options *options = options_from("multi_class=ovo threads=3");
    slg_model *model = NULL;
    assert_fails(slg_fit(data, options, &model, &error), SLG_EINVAL, "row 100, column 2");
    slg_options_free(options);
    slg_data_free(data);
    free_toy(&t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_solver_fits_every_line),
        cmocka_unit_test(weights_offsets_and_targets_reach_every_line),
        cmocka_unit_test(two_classes_give_one_sigmoid),
        cmocka_unit_test(a_weightless_class_keeps_its_column_and_is_never_predicted),
        cmocka_unit_test(each_line_has_its_own_start_and_bounds),
        cmocka_unit_test(the_gravest_status_is_the_models),
        cmocka_unit_test(the_callback_stays_on_the_callers_thread_and_stops_every_fit),
        cmocka_unit_test(a_fit_that_can_gain_no_more_still_stops),
        cmocka_unit_test(a_bad_value_is_named_by_its_row_in_the_whole_matrix)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
