#include "model/options.h"
#include "support/check.h"

#include <math.h>

static void every_default_is_a_valid_value(void **state)
{
    slg_options *options = options_from("");
    const slg_option_info *info = NULL;
    for (int64_t i = 0; (info = slg_option_at(i)); i++)
        if (info->initial) assert_ok(slg_options_set(options, info->name, info->initial, &error));
    assert_near(options->C, 1, 0);
    assert_near(options->solver.tol, 1e-6, 0);
    assert_true(options->fit_intercept);
    slg_options_free(options);
}

static void a_bad_value_names_the_option_and_changes_nothing(void **state)
{
    slg_options *options = options_from("Cs=1,2");
    assert_fails(slg_options_set(options, "max_iter", "0", &error), SLG_EOPTION, "max_iter is 0");
    assert_fails(slg_options_set(options, "max_iter", "1.5", &error), SLG_EOPTION, "whole");
    assert_fails(slg_options_set(options, "C", "-1", &error), SLG_EOPTION, "C is -1");
    assert_fails(slg_options_set(options, "C", "1,5", &error), SLG_EOPTION, "C is '1,5'");
    assert_fails(slg_options_set_number(options, "tol", NAN, &error), SLG_EOPTION, "tol");
    assert_fails(slg_options_set(options, "solver", "x", &error), SLG_EOPTION, "auto|lbfgs");
    assert_fails(slg_options_set(options, "Cs", "3,0", &error), SLG_EOPTION, "Cs holds 0");
    assert_fails(slg_options_set(options, "Cs", "3,", &error), SLG_EOPTION, "not a number");
    assert_fails(slg_options_set(options, "speed", "1", &error), SLG_EOPTION, "'speed'");
    assert_int_equal(options->Cs.count, 2);
    assert_near(options->Cs.values[1], 2, 0);
    assert_false(slg_option_given(options, "C"));
    slg_options_free(options);
}

static slg_status penalty_of(const char *settings, double *C, double *l1_ratio)
{
    slg_options *options = options_from(settings);
    const slg_status status = slg_options_penalty(options, 50, C, l1_ratio, &error);
    slg_options_free(options);
    return status;
}

static void the_names_of_a_penalty_agree(void **state)
{
    static const struct {
        const char *settings;
        double C, l1_ratio;
    } cases[] = {{"", 1, 0},
                 {"penalty=L1 C=3", 3, 1},
                 {"l1_ratio=0.2", 1, 0.2},
                 {"penalty=elasticnet", 1, 0.5},
                 {"penalty=none", INFINITY, 0},
                 {"alpha=0.01", 2, 0}};
    double C = 0, l1_ratio = 0;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_ok(penalty_of(cases[i].settings, &C, &l1_ratio));
        assert_near(C, cases[i].C, 0);
        assert_near(l1_ratio, cases[i].l1_ratio, 0);
    }
    assert_fails(penalty_of("penalty=l2 l1_ratio=1", &C, &l1_ratio), SLG_EOPTION, "contradicts");
    assert_fails(penalty_of("penalty=none C=1", &C, &l1_ratio), SLG_EOPTION, "contradicts");
    assert_fails(penalty_of("alpha=1 C=1", &C, &l1_ratio), SLG_EOPTION, "not both");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_default_is_a_valid_value),
        cmocka_unit_test(a_bad_value_names_the_option_and_changes_nothing),
        cmocka_unit_test(the_names_of_a_penalty_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
