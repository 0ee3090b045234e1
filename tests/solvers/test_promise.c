/* "Converged" is a promise. Random hostile problems, judged by Newton's method in long double.
 * For a longer hunt: test_solvers_promise FIRST_SEED COUNT. */
#include "support/check.h"
#include "support/fits.h"
#include "support/hostile.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t first_seed = 0, seed_count = 600;

/* Returns whether all was well. */
static bool check_seed(uint64_t seed)
{
    static const char *const solvers[] = {"lbfgs",
                                          "newton-cg",
                                          "newton-cholesky",
                                          "gd max_iter=300",
                                          "lbfgs preconditioner=diagonal max_iter=300",
                                          "lbfgs preconditioner=none max_iter=300"};
    generator g = {seed, 0};
    double scale = 0;
    toy t = hostile_toy(&g, &scale);
    const bool defaults = chance(&g, 0.5), intercept = chance(&g, 0.85);
    const double C = power_of_ten(&g, -4, 10), tol = defaults ? 1e-6 : power_of_ten(&g, -10, -3);
    char settings[200];
    const int length =
        snprintf(settings, sizeof settings, "C=%.17g fit_intercept=%d", C, intercept);
    if (!defaults)
        (void)snprintf(settings + length, sizeof settings - length, " tol=%.17g solver=%s", tol,
                       chance(&g, 0.3) ? "auto" : solvers[draw_between(&g, 0, 5)]);
    slg_options *options = options_from(settings);
    const storage kind = (storage)draw_between(&g, 0, STORAGES - 1);
    slg_data *data = toy_data(&t, kind, chance(&g, 0.25) ? SLG_F32 : SLG_F64);
    slg_model *model = NULL;
    assert_ok(slg_fit(data, options, &model, &error));

    const slg_report *report = slg_model_report(model);
    const double *coef = numbers_of(model, "coef"), *b = numbers_of(model, "intercept");
    const bool converged = slg_report_number(report, "converged") == 1;
    const bool must_converge = defaults && C * scale * scale <= 1e12;
    const double gap =
        converged || must_converge
            ? (double)(toy_objective(&t, coef, b, C) / toy_optimum(&t, coef, b, intercept, C) - 1)
            : 0;
    const bool well = converged ? gap <= tol : !must_converge;
    if (!well)
        print_error("seed %d: %zu x %zu, %zu classes, storage %d, scale %.0e, %s: %s after %.0f "
                    "iterations, gap %.1e\n",
                    (int)seed, t.rows, t.cols, t.classes, kind, scale, settings,
                    slg_report_text(report, "status"), slg_report_number(report, "iterations"),
                    gap);
    slg_model_free(model);
    slg_data_free(data);
    slg_options_free(options);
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

/* Here L-BFGS's pairs can move all classes' coefficients together, unseen by the judge. */
static void the_sums_over_classes_do_not_drift(void **state)
{
    static const uint64_t seeds[] = {4735, 19326, 25347, 27353, 31021};
    for (size_t s = 0; s < sizeof seeds / sizeof *seeds; s++) assert_true(check_seed(seeds[s]));
}

int main(int argc, char **argv)
{
    if (argc == 3)
        first_seed = strtoull(argv[1], NULL, 10), seed_count = strtoull(argv[2], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(converged_is_within_tol_and_the_defaults_converge),
        cmocka_unit_test(the_sums_over_classes_do_not_drift)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
