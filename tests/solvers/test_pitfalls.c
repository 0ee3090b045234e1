/* Small inputs with known answers on which solvers are known to go wrong, under every solver. */
#include "support/check.h"
#include "support/fits.h"
#include "support/synthetic.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct solver {
    const char *settings;
    bool takes_l1;
    double accuracy; /* of its coefficients, relative to their size */
} solver;

static const solver SOLVERS[] = {{"solver=auto", true, 2e-6},
                                 {"solver=lbfgs", false, 2e-6},
                                 {"solver=newton-cg", false, 2e-6},
                                 {"solver=newton-cholesky", false, 2e-6},
                                 {"solver=newton-cd", true, 2e-6},
                                 {"solver=gd", false, 2e-6},
                                 {"solver=sag tol=1e-13", false, 1e-5},
                                 {"solver=saga tol=1e-13", true, 1e-5},
                                 {"solver=sgd tol=1e-5 max_iter=100000", true, 3e-2}};
static const solver *const END = SOLVERS + sizeof SOLVERS / sizeof *SOLVERS;

static bool is_sgd(const solver *s) { return s + 1 == END; }

/* Two groups of four with one and three positives: intercept -ln 3, slope 2 ln 3. The last two rows
 * are of a third class. */
static double X8[] = {0, 0, 0, 0, 1, 1, 1, 1, 0, 1};
static int32_t Y8[] = {0, 0, 0, 1, 0, 1, 1, 1, 2, 2};
#define LN3 1.0986122886681098

/* A toy on borrowed arrays, with one column. */
static toy line_toy(size_t rows, double *x, int32_t *y, double *weights)
{
    return (toy){.rows = rows, .cols = 1, .classes = 2, .X = x, .labels = y, .weights = weights};
}

static void return_toy(toy *t)
{
    t->X = t->weights = NULL, t->labels = NULL;
    free_toy(t);
}

/* Under each solver that applies, dense and sparse. An expected 0 slope must be exact. */
static void assert_line(toy t, const char *settings, double slope, double intercept)
{
    for (storage layout = BY_ROW; layout < STORAGES; layout += SPARSE_ROWS) {
        slg_data *data = toy_data(&t, layout, SLG_F64);
        for (const solver *s = SOLVERS; s < END; s++) {
            if (strstr(settings, "penalty=l1") && !s->takes_l1) continue;
            slg_model *model = fit_with(data, "%s %s", s->settings, settings);
            if (!ended_in(model, "converged"))
                fail_msg("%s %s, layout %d: not converged", s->settings, settings, layout);
            assert_near(number_of(model, "coef"), slope, s->accuracy * fabs(slope));
            assert_near(number_of(model, "intercept"), intercept,
                        s->accuracy * fmax(fabs(intercept), 1));
            slg_model_free(model);
        }
        slg_data_free(data);
    }
    return_toy(&t);
}

static void the_units_and_origin_of_a_column_do_not_matter(void **state)
{
    static const double frames[][2] = {{0, 1},       {0, 1e6},   {0, 1e-6},
                                       {1000, 0.01}, {0, 1e120}, {0, 1e-200}};
    for (size_t f = 0; f < sizeof frames / sizeof *frames; f++) {
        double x[8];
        for (size_t i = 0; i < 8; i++) x[i] = frames[f][0] + frames[f][1] * X8[i];
        const double slope = 2 * LN3 / frames[f][1];
        assert_line(line_toy(8, x, Y8, NULL), "C=inf", slope, -LN3 - slope * x[0]);
    }
}

static void large_weights_stand_for_many_rows(void **state)
{
    double x[] = {0, 0, 1, 1}, weights[] = {3000, 1000, 1000, 3000};
    assert_line(line_toy(4, x, (int32_t[]){0, 1, 0, 1}, weights), "C=inf", 2 * LN3, -LN3);
}

static void a_class_weight_moves_only_the_intercept(void **state)
{
    assert_line(line_toy(8, X8, Y8, NULL), "C=inf class_weight=1=2", 2 * LN3, log(2.0 / 3));
}

/* At 0 the slope's gradient is 1, so L1 lets go at C = 1. At C = 2 the groups get 3/8 and 5/8. */
static void l1_lets_the_slope_in_at_its_threshold(void **state)
{
    assert_line(line_toy(8, X8, Y8, NULL), "penalty=l1 C=1", 0, 0);
    assert_line(line_toy(8, X8, Y8, NULL), "penalty=l1 C=2", 2 * log(5.0 / 3), log(3.0 / 5));
}

static void l1_leaves_the_intercept_alone_for_every_seed(void **state)
{
    double x[] = {0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9};
    int32_t y[] = {0, 0, 1, 0, 0, 0, 0, 0, 1, 0};
    for (int seed = 0; seed < 10; seed++) {
        char settings[80];
        (void)snprintf(settings, sizeof settings, "penalty=l1 C=0.01 init=%s random_state=%d",
                       seed ? "zeros" : "auto", seed);
        assert_line(line_toy(10, x, y, NULL), settings, 0, log(2.0 / 8));
    }
}

static void separation_is_reported_with_finite_numbers(void **state)
{
    double x[] = {-2, -1, 1, 2};
    toy t = line_toy(4, x, (int32_t[]){0, 0, 1, 1}, NULL);
    assert_line(t, "C=1", 1.006594, 0);
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    for (const solver *s = SOLVERS; s < END; s++) {
        slg_model *model = fit_with(data, "%s C=inf", s->settings);
        assert_true(ended_in(model, "separation"));
        assert_true(number_of(model, "coef") > 0 && isfinite(number_of(model, "coef")));
        slg_model_free(model);
    }
    slg_data_free(data);
    return_toy(&t);
}

static void a_weightless_class_keeps_its_column(void **state)
{
    toy t = line_toy(10, X8, Y8, (double[10]){1, 1, 1, 1, 1, 1, 1, 1});
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    for (const solver *s = SOLVERS; s < END; s++) {
        slg_model *model = fit_with(data, "%s C=inf", s->settings);
        double p[3];
        assert_ok(slg_predict(model, slg_vector(X8, SLG_F64, 1), SLG_PROBABILITIES, p, &error));
        assert_true(ended_in(model, "converged"));
        assert_near(p[0], 0.75, s->accuracy);
        assert_near(p[1], 0.25, s->accuracy);
        assert_near(p[2], 0, 1e-12);
        slg_model_free(model);
    }
    slg_data_free(data);
    return_toy(&t);
}

/* ---- Public data ---- */

/* `parse` reads one line into a row of X, and returns its label. */
static toy read_toy(const char *path, size_t skip, size_t rows, size_t cols,
                    int32_t (*parse)(char *line, double *x))
{
    toy t = make_toy(&(generator){0, 0}, rows, cols, 2, 0);
    memset(t.X, 0, rows * cols * sizeof *t.X);
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    char line[1024];
    for (size_t i = 0; i < skip + rows; i++) {
        assert_non_null(fgets(line, sizeof line, file));
        if (i >= skip) t.labels[i - skip] = parse(line, t.X + (i - skip) * cols);
    }
    (void)fclose(file);
    return t;
}

static int32_t parse_iris(char *line, double *x)
{
    for (size_t j = 0; j < 4; j++, line++) x[j] = strtod(line, &line);
    return line[1] == 'e' ? line[0] == 'v' : 2;
}

static int32_t parse_endometrial(char *line, double *x)
{
    for (size_t j = 0; j < 3; j++, line++) x[j] = strtod(line, &line);
    return line[0] == '1';
}

static int32_t parse_wdbc(char *line, double *x)
{
    char *cell = strchr(line, ',') + 2;
    const int32_t malignant = cell[-1] == 'M';
    for (size_t j = 0; j < 30; j++) x[j] = strtod(cell + 1, &cell);
    return malignant;
}

static int32_t parse_libsvm(char *line, double *x)
{
    const int32_t positive = strtod(line, &line) > 0;
    for (long j = 0; (j = strtol(line, &line, 10)) > 0;) x[j - 1] = strtod(line + 1, &line);
    return positive;
}

/* Wisconsin breast cancer: 30 raw columns, from 1e-3 to 1e3. They are too ill conditioned for sgd,
 * which must say so. */
static void raw_measurements_reach_the_published_objective(void **state)
{
    toy t = read_toy(shared_file("wdbc.data"), 0, 569, 30, parse_wdbc);
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    for (const solver *s = SOLVERS; s < END; s++) {
        slg_model *model = fit_with(data, "%s", is_sgd(s) ? "solver=sgd" : s->settings);
        assert_true(ended_in(model, is_sgd(s) ? "iteration limit" : "converged"));
        assert_near(569 * number_of(model, "objective"), 53.794611,
                    is_sgd(s) ? 0.05 * 53.794611 : 1e-6);
        if (!is_sgd(s)) assert_near(number_of(model, "intercept"), -28.0890, 1e-3);
        slg_model_free(model);
    }
    slg_data_free(data);
    free_toy(&t);
}

static void a_finished_fit_of_iris_stays_where_it_is(void **state)
{
    static const double intercepts[] = {9.849568, 2.237206, -12.086774};
    toy t = read_toy(SLG_SOURCE_DIR "/examples/iris.csv", 1, 150, 4, parse_iris);
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    for (const solver *s = SOLVERS; s < END; s++) {
        slg_model *first = fit_with(data, "%s", is_sgd(s) ? "" : s->settings);
        slg_model *again = fit_from(first, data, "%s max_iter=1", s->settings);
        assert_true(ended_in(again, "converged"));
        assert_near(distance_between(first, again), 0, 1e-8);
        for (size_t k = 0; k < 3; k++)
            assert_near(numbers_of(again, "intercept")[k], intercepts[k], 10 * s->accuracy);
        slg_model_free(first), slg_model_free(again);
    }
    slg_data_free(data);
    free_toy(&t);
}

/* Setosa lies apart from the other two, which overlap. */
static void one_separable_class_is_reported_with_sound_probabilities(void **state)
{
    toy t = read_toy(SLG_SOURCE_DIR "/examples/iris.csv", 1, 150, 4, parse_iris);
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    for (const solver *s = SOLVERS; s < END; s++) {
        slg_model *model = fit_with(data, "%s C=inf", s->settings);
        double p[150][3];
        assert_true(ended_in(model, "separation"));
        assert_ok(slg_predict(model, slg_row_major(t.X, SLG_F64, 150, 4), SLG_PROBABILITIES, p[0],
                              &error));
        for (size_t i = 0; i < 150; i++) assert_near(p[i][0] + p[i][1] + p[i][2], 1, 1e-14);
        slg_model_free(model);
    }
    slg_data_free(data);
    free_toy(&t);
}

/* Every patient with neovasculisation, the first column, has a high grade. */
static void quasi_separation_names_the_diverging_column(void **state)
{
    toy t = read_toy(shared_file("endometrial.csv"), 1, 79, 3, parse_endometrial);
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    for (const solver *s = SOLVERS; s < END; s++) {
        slg_model *model = fit_with(data, "%s C=inf", s->settings);
        assert_true(ended_in(model, "separation"));
        for (size_t j = 0; j < 4; j++) assert_near(numbers_of(model, "diverging")[j], j == 0, 0);
        slg_model_free(model);
    }
    slg_data_free(data);
    free_toy(&t);
}

typedef struct job {
    const slg_data *data;
    const slg_options *options;
    slg_model *model;
} job;

static void *run_job(void *context)
{
    job *j = context;
    (void)slg_fit(j->data, j->options, &j->model, NULL);
    return NULL;
}

static void fits_in_threads_equal_a_lone_one_bit_for_bit(void **state)
{
    toy t = read_toy(shared_file("heart_scale"), 0, 270, 13, parse_libsvm);
    slg_data *data = toy_data(&t, SPARSE_ROWS, SLG_F64);
    for (const solver *s = SOLVERS; s < END; s++) {
        slg_options *options = options_from(s->settings);
        assert_ok(slg_options_set(options, "random_state", "7", &error));
        job jobs[5];
        pthread_t threads[4];
        for (size_t j = 0; j < 5; j++) jobs[j] = (job){data, options, NULL};
        (void)run_job(jobs + 4);
        for (size_t j = 0; j < 4; j++)
            assert_int_equal(pthread_create(threads + j, NULL, run_job, jobs + j), 0);
        for (size_t j = 0; j < 4; j++) assert_int_equal(pthread_join(threads[j], NULL), 0);
        for (size_t j = 0; j < 5; j++) assert_non_null(jobs[j].model);
        for (size_t j = 0; j < 4; j++)
            assert_near(distance_between(jobs[j].model, jobs[4].model), 0, 0);
        for (size_t j = 0; j < 5; j++) slg_model_free(jobs[j].model);
        slg_options_free(options);
    }
    slg_data_free(data);
    free_toy(&t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_units_and_origin_of_a_column_do_not_matter),
        cmocka_unit_test(large_weights_stand_for_many_rows),
        cmocka_unit_test(a_class_weight_moves_only_the_intercept),
        cmocka_unit_test(l1_lets_the_slope_in_at_its_threshold),
        cmocka_unit_test(l1_leaves_the_intercept_alone_for_every_seed),
        cmocka_unit_test(separation_is_reported_with_finite_numbers),
        cmocka_unit_test(a_weightless_class_keeps_its_column),
        cmocka_unit_test(raw_measurements_reach_the_published_objective),
        cmocka_unit_test(a_finished_fit_of_iris_stays_where_it_is),
        cmocka_unit_test(one_separable_class_is_reported_with_sound_probabilities),
        cmocka_unit_test(quasi_separation_names_the_diverging_column),
        cmocka_unit_test(fits_in_threads_equal_a_lone_one_bit_for_bit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
