/* "Converged" is a promise under L1, elastic net and bounds too. Random hostile problems, judged by
 * an interior-point method. For a longer hunt: test_solvers_l1_promise FIRST_SEED COUNT. */
#include "support/check.h"
#include "support/fits.h"
#include "support/hostile.h"
#include "support/lasso.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t first_seed = 0, seed_count = 80;

/* `lists` has room for three numbers a column. */
static lasso draw_problem(generator *g, const toy *t, double *lists)
{
    double *factors = lists, *lower = factors + t->cols, *upper = lower + t->cols;
    for (size_t j = 0; j < t->cols; j++) {
        factors[j] = power_of_ten(g, -2, 2);
        lower[j] = chance(g, 0.3) ? 0 : -power_of_ten(g, -2, 3);
        upper[j] = chance(g, 0.5) ? INFINITY : power_of_ten(g, -2, 1);
    }
    lasso p = {.t = t, .C = power_of_ten(g, -4, 8)};
    p.l1_ratio = chance(g, 0.6) ? 1 : 1 - power_of_ten(g, -2, 0);
    p.intercept = chance(g, 0.85);
    p.standardize = chance(g, 0.2);
    if (chance(g, 0.2)) p.factors = factors;
    if (chance(g, 0.2)) p.lower = lower, p.upper = upper;
    if (p.lower && chance(g, 0.3)) p.l1_ratio = 0;
    return p;
}

/* Returns whether all was well. */
static bool check_seed(uint64_t seed)
{
    generator g = {seed, 0};
    double scale = 0;
    toy t = hostile_toy(&g, &scale);
    double *lists = calloc(3 * t.cols, sizeof *lists);
    const lasso p = draw_problem(&g, &t, lists);
    const bool defaults = chance(&g, 0.5);
    const double tol = defaults ? 1e-6 : power_of_ten(&g, -10, -3);
    slg_options *options = lasso_options(&p, "");
    if (!defaults) assert_ok(slg_options_set_number(options, "tol", tol, &error));
    const storage kind = (storage)draw_between(&g, 0, STORAGES - 1);
    slg_data *data = toy_data(&t, kind, chance(&g, 0.25) ? SLG_F32 : SLG_F64);
    slg_model *model = NULL;
    assert_ok(slg_fit(data, options, &model, &error));

    const slg_report *report = slg_model_report(model);
    const double *coef = numbers_of(model, "coef"), *b = numbers_of(model, "intercept");
    const bool converged = slg_report_number(report, "converged") == 1;
    const bool must_converge = defaults && p.C * (p.standardize ? 1 : scale) <= 1e10;
    const double gap =
        converged || must_converge
            ? (double)(lasso_objective(&p, coef, b) / lasso_optimum(&p, coef, b, tol / 10) - 1)
            : 0;
    const bool well = converged ? gap <= tol : !must_converge;
    if (!well)
        print_error(
            "seed %d: %zu x %zu, %zu classes, storage %d, scale %.0e, C %.0e, l1_ratio %.2f, "
            "intercept %d, standardize %d, bounds %d, tol %.0e: %s after %.0f iterations, gap "
            "%.1e\n",
            (int)seed, t.rows, t.cols, t.classes, kind, scale, p.C, p.l1_ratio, p.intercept,
            p.standardize, p.lower != NULL, tol, slg_report_text(report, "status"),
            slg_report_number(report, "iterations"), gap);
    slg_model_free(model);
    slg_data_free(data);
    slg_options_free(options);
    free(lists);
    free_toy(&t);
    return well;
}

static void converged_is_within_tol_and_the_defaults_converge(void **state)
{
    int broken = 0;
    for (uint64_t seed = first_seed; seed < first_seed + seed_count; seed++)
        broken += !check_seed(seed);
    assert_int_equal(broken, 0);
}

/* Large enough to be solved by columns, or by a matrix from some of the rows. */
static toy large_toy(generator *g, uint64_t seed, storage *kind)
{
    static const size_t shapes[][3] = {
        {900, 1500, 2}, {250, 700, 4}, {100, 400, 5}, {12000, 60, 2}};
    const size_t *shape = shapes[seed % 4];
    const bool wordy = seed % 4 < 2;
    toy t = make_toy(g, shape[0], shape[1], shape[2], power_of_ten(g, 0, 1));
    if (wordy) make_wordy(g, &t, power_of_ten(g, 0, 1.3));
    if (chance(g, 0.5)) (void)spoil(g, &t);
    *kind = wordy ? SPARSE_ROWS : (storage)draw_between(g, BY_ROW, STRIDED);
    return t;
}

static slg_model *fit_to(const lasso *p, const slg_data *data, double tol, const slg_model *start)
{
    slg_options *options = lasso_options(p, "");
    assert_ok(slg_options_set_number(options, "tol", tol, &error));
    slg_options_set_start(options, start);
    slg_model *model = NULL;
    assert_ok(slg_fit(data, options, &model, &error));
    slg_options_free(options);
    return model;
}

/* The interior-point method would take minutes. So the judge is a fit that goes on from there, and
 * whose optimality conditions are checked. */
static bool check_large_seed(uint64_t seed)
{
    generator g = {seed, 1};
    storage kind = BY_ROW;
    toy t = large_toy(&g, seed, &kind);
    double *lists = calloc(3 * t.cols, sizeof *lists);
    lasso p = draw_problem(&g, &t, lists);
    p.C = power_of_ten(&g, -1, 1);
    p.intercept = p.standardize = true;
    const double tol = power_of_ten(&g, -7, -3);
    slg_data *data = toy_data(&t, kind, SLG_F64);
    slg_model *model = fit_to(&p, data, tol, NULL), *tight = fit_to(&p, data, 1e-11, model);

    const double *coef = numbers_of(tight, "coef"), *b = numbers_of(tight, "intercept");
    const double violation = lasso_violation(&p, coef, b);
    const double gap =
        (double)(lasso_objective(&p, numbers_of(model, "coef"), numbers_of(model, "intercept")) /
                     lasso_objective(&p, coef, b) -
                 1);
    const bool well = numbers_of(model, "converged")[0] == 1 && gap <= tol && violation <= 1e-5;
    if (!well)
        print_error("large seed %d: tol %.0e: %s after %.0f iterations, gap %.1e, violation %.1e\n",
                    (int)seed, tol, slg_report_text(slg_model_report(model), "status"),
                    numbers_of(model, "iterations")[0], gap, violation);
    slg_model_free(model), slg_model_free(tight);
    slg_data_free(data);
    free(lists);
    free_toy(&t);
    return well;
}

static void large_problems_converge_within_tol(void **state)
{
    int broken = 0;
    for (uint64_t seed = first_seed; seed < first_seed + (seed_count + 19) / 20; seed++)
        broken += !check_large_seed(seed);
    assert_int_equal(broken, 0);
}

/* Otherwise the first test could not fail. */
static void the_judge_finds_a_known_optimum_from_afar(void **state)
{
    double x[] = {0, 0, 0, 0, 1, 1, 1, 1};
    int32_t y[] = {0, 0, 0, 1, 0, 1, 1, 1};
    const toy t = {.rows = 8, .cols = 1, .classes = 2, .X = x, .labels = y};
    const lasso p = {.t = &t, .C = 2, .l1_ratio = 1, .intercept = true};
    const double zero = 0, slope = 2 * log(5.0 / 3), intercept = -log(5.0 / 3);
    assert_near((double)lasso_optimum(&p, &zero, &zero, 1e-10),
                (double)lasso_objective(&p, &slope, &intercept), 1e-10);
    assert_near(lasso_violation(&p, &slope, &intercept), 0, 1e-15);
    assert_near(lasso_violation(&p, &zero, &zero), 0.125, 1e-15);
}

int main(int argc, char **argv)
{
    if (argc == 3)
        first_seed = strtoull(argv[1], NULL, 10), seed_count = strtoull(argv[2], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_judge_finds_a_known_optimum_from_afar),
        cmocka_unit_test(converged_is_within_tol_and_the_defaults_converge),
        cmocka_unit_test(large_problems_converge_within_tol)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
