#include "support/check.h"

#include "core/random.h"

#include <math.h>
#include <string.h>

enum { MOST = 40000 };
static double x[MOST], out[MOST], back[MOST];

static double at(slg_function function, double value)
{
    assert_ok(slg_apply(function, slg_vector(&value, SLG_F64, 1), out, &error));
    return out[0];
}

static void sigmoid_and_logit_keep_their_tails(void **state)
{
    assert_near(at(SLG_SIGMOID, -40), 4.248354e-18, 1e-24);
    assert_near(at(SLG_SIGMOID, -INFINITY), 0, 0);
    assert_near(at(SLG_SIGMOID, 1e4), 1, 0);
    assert_near(at(SLG_LOG_SIGMOID, 40), -4.248354e-18, 1e-24);
    assert_near(at(SLG_LOG_SIGMOID, -1e4), -1e4, 0);
    assert_near(at(SLG_ODDS, 0.75), 3, 0);
    assert_near(at(SLG_LOGIT, 0.5 + 0x1p-40) / 0x1p-38, 1, 1e-15);
    assert_true(at(SLG_LOGIT, 0) == -INFINITY && at(SLG_LOGIT, 1) == INFINITY);
}

static void logit_undoes_sigmoid(void **state)
{
    const int n = MOST - 3;
    for (int i = 0; i < n; i++) x[i] = -10 + 20.0 * i / (n - 1);
    back[n] = 7;
    assert_ok(slg_apply(SLG_SIGMOID, slg_row_major(x, SLG_F64, 1, n), out, &error));
    assert_ok(slg_apply(SLG_LOGIT, slg_vector(out, SLG_F64, n), back, &error));
    for (int i = 0; i < n; i++) assert_near(back[i], x[i], 1e-9);
    assert_near(back[n], 7, 0);
}

static void softmax_never_overflows(void **state)
{
    const double scores[] = {709,  3,   4,   100, 800, 3,         4, 100,
                             1e19, 790, 800, 100, 0,   -INFINITY, 0, 0};
    assert_ok(slg_apply(SLG_SOFTMAX, slg_row_major(scores, SLG_F64, 4, 4), out, &error));
    const double first[] = {1, 2.44396947e-307, 6.64339780e-307, 3.27084919e-265};
    for (int k = 0; k < 4; k++) {
        assert_near(out[k] / first[k], 1, 1e-8);
        assert_near(out[4 + k], k == 0, 1e-300);
        assert_near(out[8 + k], k == 0, 1e-300);
        assert_near(out[12 + k], k == 1 ? 0 : 1.0 / 3, 1e-16);
    }
}

static void check_softmax(slg_array scores)
{
    assert_ok(slg_apply(SLG_SOFTMAX, scores, out, &error));
    assert_ok(slg_apply(SLG_LOG_SOFTMAX, scores, back, &error));
    for (int64_t i = 0; i < scores.rows; i++) {
        long double total = 0;
        for (int64_t k = 0; k < scores.cols; k++) total += exp(slg_at(scores, i, k));
        for (int64_t k = 0; k < scores.cols; k++) {
            const double p = (double)(exp(slg_at(scores, i, k)) / total);
            assert_near(out[i * scores.cols + k] / p, 1, 1e-14);
            assert_near(back[i * scores.cols + k], log(p), 1e-14);
        }
    }
}

static void softmax_follows_its_formula_at_any_width_and_layout(void **state)
{
    static int32_t integers[MOST];
    for (int i = 0; i < MOST; i++) integers[i] = (int32_t)(x[i] = 20 * slg_uniform(1, i) - 10);
    const int widths[] = {1, 2, 3, 4, 7, 8, 9, 16, 17, 1500};
    for (size_t w = 0; w < sizeof widths / sizeof *widths; w++) {
        const int K = widths[w], rows = MOST / 2 / K;
        check_softmax(slg_col_major(integers, SLG_I32, rows, K));
        check_softmax(slg_row_major(x, SLG_F64, rows, K));

        memcpy(out, x, sizeof x);
        assert_ok(slg_apply(SLG_LOG_SOFTMAX, slg_row_major(out, SLG_F64, rows, K), out, &error));
        assert_memory_equal(out, back, sizeof *out * rows * K);
    }
}

static void one_hot_marks_each_label(void **state)
{
    const int32_t labels[] = {2, 4, 5}, classes[] = {1, 2, 3, 4};
    const slg_array list = slg_vector(classes, SLG_I32, 4);
    assert_ok(slg_one_hot(slg_vector(labels, SLG_I32, 2), list, out, &error));
    assert_memory_equal(out, ((double[]){0, 1, 0, 0, 0, 0, 0, 1}), 8 * sizeof *out);
    assert_fails(slg_one_hot(slg_vector(labels, SLG_I32, 3), list, out, &error), SLG_EINVAL,
                 "row 2 is 5");
}

static void cross_entropy_and_divergence_match_the_textbook(void **state)
{
    const double p[] = {0.1, 0.4, 0.5, 0, 1, 0, 1, 0, 0, 1, 0, 0};
    const double q[] = {0.8, 0.15, 0.05, 0, 1, 0, 0, 1, 0, 0x1p-1070, 1, 0};
    const slg_array P = slg_row_major(p, SLG_F64, 4, 3), Q = slg_row_major(q, SLG_F64, 4, 3);
    assert_ok(slg_cross_entropy(P, Q, out, &error));
    assert_ok(slg_kl_divergence(P, Q, back, &error));
    assert_near(out[0], 2.279028, 1e-6);
    assert_near(back[0], 1.335680, 1e-6);
    assert_true(out[1] == 0 && back[1] == 0);
    assert_true(out[2] == INFINITY && back[2] == INFINITY);
    assert_near(back[3], 1070 * M_LN2, 1e-12);
}

static void bad_values_are_named(void **state)
{
    const slg_array matrix = slg_row_major(x, SLG_F64, MOST / 4, 4);
    memset(x, 0, sizeof x);
    x[MOST - 3] = 1.5;
    assert_fails(slg_apply(SLG_LOGIT, matrix, out, &error), SLG_EINVAL,
                 "1.5 at row 9999, column 1");
    x[6] = NAN;
    assert_fails(slg_apply(SLG_SOFTMAX, matrix, out, &error), SLG_EINVAL, "NaN at row 1, column 2");
    assert_fails(slg_cross_entropy(matrix, slg_vector(x, SLG_F64, 4), out, &error), SLG_EINVAL,
                 "same shape");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sigmoid_and_logit_keep_their_tails),
        cmocka_unit_test(logit_undoes_sigmoid),
        cmocka_unit_test(softmax_never_overflows),
        cmocka_unit_test(softmax_follows_its_formula_at_any_width_and_layout),
        cmocka_unit_test(one_hot_marks_each_label),
        cmocka_unit_test(cross_entropy_and_divergence_match_the_textbook),
        cmocka_unit_test(bad_values_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
