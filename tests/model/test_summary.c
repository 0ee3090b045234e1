/* The summary and the check for separation, on tables of counts, where all has a closed form. */
#include "model/distributions.h"
#include "support/check.h"
#include "support/synthetic.h"

#include <math.h>
#include <string.h>

/* A row for each cell of a table with two groups and two classes. */
static const double GROUP[] = {0, 0, 1, 1}, CLASS[] = {0, 1, 0, 1}, COUNTS[] = {3, 1, 1, 3};
#define LN3 1.0986122886681098

static void set(slg_data *data, slg_field field, const double *values)
{
    assert_ok(slg_data_set(data, field, slg_vector(values, SLG_F64, slg_data_rows(data)), &error));
}

static slg_data *counted(const double *X, int64_t rows, int64_t cols, slg_field field,
                         const double *y, const double *counts)
{
    slg_data *data = NULL;
    assert_ok(slg_data_dense(slg_row_major(X, SLG_F64, rows, cols), &data, &error));
    set(data, field, y);
    if (counts) set(data, SLG_WEIGHTS, counts);
    return data;
}

static slg_data *two_by_two(const double *counts)
{
    return counted(GROUP, 4, 1, SLG_LABELS, CLASS, counts);
}

/* Frees the data, as the next does. */
static slg_status try_summary(slg_data *data, const char *settings, slg_report **report)
{
    slg_options *options = options_from(settings);
    const slg_status status = slg_summary(data, options, report, &error);
    slg_options_free(options);
    slg_data_free(data);
    return status;
}

static slg_report *summarise(slg_data *data, const char *settings, const char *status)
{
    slg_report *report = NULL;
    assert_ok(try_summary(data, settings, &report));
    assert_string_equal(slg_report_text(report, "status"), status);
    return report;
}

static double entry(const slg_report *report, const char *name, size_t at)
{
    slg_array array;
    assert_ok(slg_report_get(report, name, &array, &error));
    assert_in_range(at, 0, array.rows * array.cols - 1);
    return ((const double *)array.ptr)[at];
}

static void assert_term(const slg_report *report, size_t at, double estimate, double variance)
{
    assert_near(entry(report, "estimate", at), estimate, 2e-8 * sqrt(variance));
    assert_near(entry(report, "std_error", at) / sqrt(variance), 1, 1e-8);
}

/* Laplace's continued fraction, for z of 1 or more. */
static double normal_tails(long double z)
{
    long double denominator = z;
    for (int n = 2000; n > 0; n--) denominator = z + n / denominator;
    return (double)(expl(-z * z / 2) * sqrtl(2 / (long double)M_PI) / denominator);
}

static void a_two_by_two_table_gives_every_figure(void **state)
{
    slg_report *report = summarise(two_by_two(COUNTS), "confidence=0.9", "converged");
    const double error_of_slope = sqrt(8.0 / 3), z = 2 * LN3 / error_of_slope,
                 width = 1.6448536269514722 * error_of_slope;
    const double fitted = 6 * log(0.75) + 2 * log(0.25), null = 8 * log(0.5);
    assert_term(report, 0, -LN3, 4.0 / 3);
    assert_term(report, 1, 2 * LN3, 8.0 / 3);
    const struct {
        const char *name;
        size_t at;
        double value;
    } figures[] = {{"z", 1, z},
                   {"p", 1, normal_tails(z)},
                   {"low", 1, 2 * LN3 - width},
                   {"high", 1, 2 * LN3 + width},
                   {"odds_ratio", 1, 9},
                   {"covariance", 1, -4.0 / 3},
                   {"log_likelihood", 0, fitted},
                   {"deviance", 0, -2 * fitted},
                   {"null_deviance", 0, -2 * null},
                   {"aic", 0, 4 - 2 * fitted},
                   {"bic", 0, 2 * log(8) - 2 * fitted},
                   {"mcfadden_r2", 0, 1 - fitted / null},
                   {"lr_statistic", 0, 2 * (fitted - null)},
                   {"lr_df", 0, 1},
                   {"lr_p", 0, normal_tails(sqrt(2 * (fitted - null)))}};
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
        assert_near(entry(report, figures[i].name, figures[i].at) / figures[i].value, 1, 1e-7);
    slg_report_free(report);
}

/* The sandwich of a model that fits every cell is its inverse Hessian. */
static void neither_tol_nor_the_solver_changes_the_table(void **state)
{
    static const char *const settings[] = {"tol=0.1", "solver=gd", "solver=saga", "sandwich=true"};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        slg_report *report = summarise(two_by_two(COUNTS), settings[i], "converged");
        assert_term(report, 1, 2 * LN3, 8.0 / 3);
        slg_report_free(report);
    }
}

static void proportions_count_as_their_trials_and_offsets_take_their_share(void **state)
{
    const double x[] = {0, 1}, shares[] = {0.25, 0.75}, trials[] = {4, 4}, offsets[] = {1, 3};
    slg_data *data = counted(x, 2, 1, SLG_TARGETS, shares, trials);
    set(data, SLG_OFFSETS, offsets);
    slg_report *report = summarise(data, "", "converged");
    assert_term(report, 0, -LN3 - 1, 4.0 / 3);
    assert_term(report, 1, 2 * LN3 - 2, 8.0 / 3);
    assert_near(entry(report, "deviance", 0), 0, 1e-12);
    slg_report_free(report);
}

static void three_classes_are_compared_with_the_reference(void **state)
{
    const double x[] = {0, 0, 0, 1, 1, 1}, y[] = {0, 1, 2, 0, 1, 2}, n[] = {2, 5, 7, 11, 3, 4};
    slg_report *report =
        summarise(counted(x, 6, 1, SLG_LABELS, y, n), "reference_class=1", "converged");
    for (size_t k = 0; k <= 2; k += 2) {
        const double variance = 1 / n[k] + 1 / n[1];
        assert_term(report, k, log(n[k] / n[1]), variance);
        assert_term(report, k + 1, log(n[3 + k] / n[4] * n[1] / n[k]),
                    variance + 1 / n[3 + k] + 1 / n[4]);
    }
    slg_report_free(report);
}

static void p_values_keep_their_digits_down_to_1e_minus_300(void **state)
{
    static const double copies[] = {10, 100, 400, 760};
    double p = 1;
    for (size_t i = 0; i < sizeof copies / sizeof *copies; i++) {
        const double m = copies[i], counts[] = {3 * m, m, m, 3 * m};
        slg_report *report = summarise(two_by_two(counts), "", "converged");
        p = entry(report, "p", 1);
        assert_near(p / normal_tails(2 * LN3 / sqrt(8 / (3 * m))), 1, 1e-6);
        slg_report_free(report);
    }
    assert_true(p < 1e-300);
}

/* By Legendre's continued fraction for the incomplete gamma function. */
static void the_chi_squared_tail_keeps_its_digits(void **state)
{
    static const double points[][2] = {{1, 5},     {1, 1375},  {2, 1382},   {3, 1390},
                                       {50, 1600}, {401, 450}, {400, 2500}, {5001, 9600}};
    for (size_t i = 0; i < sizeof points / sizeof *points; i++) {
        const long double a = points[i][0] / 2, h = points[i][1] / 2;
        long double fraction = h;
        for (int n = 2000; n > 0; n--) fraction = h + 2 * n - 1 - a - n * (n - a) / fraction;
        const double tail = (double)(expl(a * logl(h) - h - lgammal(a)) / fraction);
        assert_near(slg_chi_squared_tail(points[i][1], (size_t)points[i][0]) / tail, 1, 1e-10);
    }
}

static void a_collinear_column_is_aliased_and_costs_no_degree_of_freedom(void **state)
{
    const double X[] = {0, 1, 0, 1, 1, -2, 1, -2};
    slg_report *report = summarise(counted(X, 4, 2, SLG_LABELS, CLASS, COUNTS), "", "converged");
    assert_term(report, 1, 2 * LN3, 8.0 / 3);
    for (size_t j = 0; j < 3; j++) assert_true(entry(report, "aliased", j) == (j == 2));
    assert_true(isnan(entry(report, "estimate", 2)));
    assert_true(entry(report, "lr_df", 0) == 1);
    slg_report_free(report);
}

static void an_empty_cell_diverges_and_firth_adds_a_half_to_each(void **state)
{
    const double counts[] = {3, 1, 0, 4};
    slg_report *report = summarise(two_by_two(counts), "", "separation");
    assert_term(report, 0, -LN3, 4.0 / 3);
    for (size_t j = 0; j < 2; j++) assert_true(entry(report, "diverging", j) == (j == 1));
    assert_true(isnan(entry(report, "estimate", 1)) && isnan(entry(report, "p", 1)));
    assert_near(entry(report, "log_likelihood", 0), 3 * log(0.75) + log(0.25), 1e-12);
    slg_report_free(report);

    report = summarise(two_by_two(counts), "firth=true", "converged");
    assert_near(entry(report, "odds_ratio", 1), (4.5 / 0.5) / (1.5 / 3.5), 1e-6);
    slg_report_free(report);
}

static void a_penalised_fit_has_no_tests(void **state)
{
    slg_report *report = summarise(two_by_two(COUNTS), "C=1", "converged");
    assert_near(entry(report, "estimate", 1), 0.668720, 1e-6);
    assert_true(isnan(entry(report, "p", 1)) && isnan(entry(report, "lr_p", 0)));
    slg_report_free(report);
}

static void what_has_no_meaning_is_refused(void **state)
{
    static const char *const cases[][2] = {{"firth=true C=1", "penalty"},
                                           {"sandwich=true C=1", "penalty"},
                                           {"reference_class=2", "reference_class is 2"},
                                           {"multi_class=ovr", "likelihood"}};
    slg_report *report = NULL;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(try_summary(two_by_two(COUNTS), cases[i][0], &report), SLG_EOPTION,
                     cases[i][1]);
    const double three[] = {0, 1, 2, 0};
    assert_fails(try_summary(counted(GROUP, 4, 1, SLG_LABELS, three, NULL), "firth=true", &report),
                 SLG_EOPTION, "two classes");
    assert_null(report);
}

/* ---- After an ordinary fit ---- */

/* `expected` has a mark for each column and then the intercept: d if it diverges. */
static void assert_every_solver_names(const slg_data *data, const char *expected)
{
    static const char *const solvers[] = {
        "auto", "lbfgs", "newton-cg", "newton-cholesky", "newton-cd", "sag", "saga", "sgd", "gd"};
    for (size_t s = 0; s < sizeof solvers / sizeof *solvers; s++) {
        slg_options *options = options_from("penalty=none");
        slg_model *model = NULL;
        assert_ok(slg_options_set(options, "solver", solvers[s], &error));
        assert_ok(slg_fit(data, options, &model, &error));
        const slg_report *report = slg_model_report(model);
        assert_string_equal(slg_report_text(report, "status"), "separation");
        for (size_t j = 0; j < strlen(expected); j++)
            assert_true(entry(report, "diverging", j) == (expected[j] == 'd'));
        slg_model_free(model);
        slg_options_free(options);
    }
}

static void complete_separation_leaves_no_term_finite(void **state)
{
    const double x[] = {-2, -1, 1, 2}, y[] = {0, 0, 1, 1};
    slg_data *data = counted(x, 4, 1, SLG_LABELS, y, NULL);
    assert_every_solver_names(data, "dd");
    slg_data_free(data);
}

/* Column 1 is 0 but for a few rows of one class, and column 3 exceeds column 2 only in others. */
static void quasi_complete_separation_is_named_in_every_storage(void **state)
{
    for (storage kind = 0; kind < STORAGES; kind++) {
        generator g = {.seed = kind};
        toy t = make_toy(&g, 120, 4, 2 + kind % 2, 1);
        for (size_t i = 0; i < t.rows; i++) {
            double *x = t.X + i * t.cols;
            x[1] = i % 40 == 10;
            x[3] = x[2] + (i % 40 == 20);
            if (i % 40 == 10 || i % 40 == 20) t.labels[i] = 1;
        }
        slg_data *data = toy_data(&t, kind, SLG_F64);
        assert_every_solver_names(data, "-ddd-");
        slg_data_free(data);
        free_toy(&t);
    }
}

static int stop_the_search(void *context, const slg_progress *progress)
{
    int *calls = context;
    *calls += strcmp(progress->solver, "separation") == 0;
    return *calls;
}

/* One iteration finds nothing, but the column of the second group is proof by itself. */
static void the_caller_can_stop_the_search_for_diverging_terms(void **state)
{
    const double counts[] = {3, 1, 0, 4};
    slg_data *data = two_by_two(counts);
    slg_options *options = options_from("penalty=none max_iter=1");
    slg_model *model = NULL;
    int calls = 0;
    slg_options_set_progress(options, stop_the_search, &calls);
    assert_ok(slg_fit(data, options, &model, &error));
    assert_int_equal(calls, 1);
    assert_string_equal(slg_report_text(slg_model_report(model), "status"), "separation");
    slg_model_free(model);
    slg_options_free(options);
    slg_data_free(data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_two_by_two_table_gives_every_figure),
        cmocka_unit_test(neither_tol_nor_the_solver_changes_the_table),
        cmocka_unit_test(proportions_count_as_their_trials_and_offsets_take_their_share),
        cmocka_unit_test(three_classes_are_compared_with_the_reference),
        cmocka_unit_test(p_values_keep_their_digits_down_to_1e_minus_300),
        cmocka_unit_test(the_chi_squared_tail_keeps_its_digits),
        cmocka_unit_test(a_collinear_column_is_aliased_and_costs_no_degree_of_freedom),
        cmocka_unit_test(an_empty_cell_diverges_and_firth_adds_a_half_to_each),
        cmocka_unit_test(a_penalised_fit_has_no_tests),
        cmocka_unit_test(what_has_no_meaning_is_refused),
        cmocka_unit_test(complete_separation_leaves_no_term_finite),
        cmocka_unit_test(quasi_complete_separation_is_named_in_every_storage),
        cmocka_unit_test(the_caller_can_stop_the_search_for_diverging_terms)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
