#include "support/check.h"

#include "core/random.h"

#include <math.h>

static const slg_array NONE = {0};

static void check_entry(const slg_report *report, const char *name, int count, const double *values)
{
    slg_array entry;
    assert_ok(slg_report_get(report, name, &entry, &error));
    assert_int_equal(entry.rows * entry.cols, count);
    for (int i = 0; i < count; i++) {
        const double value = ((const double *)entry.ptr)[i];
        if (isnan(values[i])) assert_true(isnan(value));
        else if (value != values[i]) assert_near(value, values[i], 1e-14);
    }
}

#define ENTRY(report, name, ...)                                                                   \
    check_entry(report, name, sizeof((double[]){__VA_ARGS__}) / sizeof(double),                    \
                (double[]){__VA_ARGS__})

static void figures_match_a_count_by_hand(void **state)
{
    const double y[] = {0, 0, 1, 2}, s[] = {1, 2, 3, 4};
    const double p[] = {0.7, 0.2, 0.1, 0.3, 0.5, 0.2, 0.2, 0.5, 0.3, 0.5, 0.3, 0.2};
    slg_report *report = NULL;
    assert_ok(slg_metrics(slg_vector(y, SLG_F64, 4), slg_row_major(p, SLG_F64, 4, 3),
                          slg_vector(s, SLG_F64, 4), &report, &error));
    ENTRY(report, "rows", 4);
    ENTRY(report, "accuracy", 0.4);
    ENTRY(report, "baseline", 0.4);
    ENTRY(report, "log_loss", -(log(0.7) + 2 * log(0.3) + 3 * log(0.5) + 4 * log(0.2)) / 10);
    ENTRY(report, "roc_auc", (13.0 / 21 + 6.0 / 7 + 2.0 / 6) / 3);
    ENTRY(report, "confusion", 1, 2, 0, 0, 3, 0, 4, 0, 0);
    ENTRY(report, "precision", 0.2, 0.6, NAN);
    ENTRY(report, "recall", 1.0 / 3, 1, 0);
    ENTRY(report, "support", 3, 3, 4);
    slg_report_free(report);

    assert_fails(slg_metrics(slg_vector(y, SLG_F64, 4), slg_row_major(p, SLG_F64, 4, 2), NONE,
                             &report, &error),
                 SLG_EINVAL, "row 3 is 2");
    assert_fails(slg_metrics(slg_vector(y, SLG_F64, 3), slg_row_major(p, SLG_F64, 3, 2), NONE,
                             &report, &error),
                 SLG_EINVAL, "probabilities at row 0");
    assert_null(report);
}

static void the_curve_has_a_point_for_each_distinct_score(void **state)
{
    const double y[] = {0, 1, 0, 1, 1}, z[] = {-2, -0.0, 0, 3, 9}, s[] = {1, 1, 1, 1, 0};
    slg_report *roc = NULL;
    assert_ok(slg_roc_curve(slg_vector(y, SLG_F64, 5), slg_vector(z, SLG_F64, 5),
                            slg_vector(s, SLG_F64, 5), &roc, &error));
    ENTRY(roc, "thresholds", INFINITY, 3, 0, -2);
    ENTRY(roc, "false_positive_rate", 0, 0, 0.5, 1);
    ENTRY(roc, "true_positive_rate", 0, 0.5, 1, 1);
    ENTRY(roc, "roc_auc", 0.875);
    slg_report_free(roc);
}

static void the_area_is_the_chance_that_a_pair_is_in_order(void **state)
{
    enum { ROWS = 600 };
    double y[ROWS], z[ROWS], s[ROWS], in_order = 0, pairs = 0;
    for (int i = 0; i < ROWS; i++) {
        y[i] = slg_uniform(1, i) < 0.3;
        z[i] = y[i] + 4 * slg_uniform(2, i) - 2;
        if (i % 2) z[i] = round(z[i]);
        s[i] = slg_uniform(3, i);
    }
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < ROWS; j++) {
            const double weight = y[i] * (1 - y[j]) * s[i] * s[j];
            pairs += weight;
            in_order += weight * ((z[i] > z[j]) + 0.5 * (z[i] == z[j]));
        }
    slg_report *roc = NULL;
    assert_ok(slg_roc_curve(slg_vector(y, SLG_F64, ROWS), slg_vector(z, SLG_F64, ROWS),
                            slg_vector(s, SLG_F64, ROWS), &roc, &error));
    assert_near(slg_report_number(roc, "roc_auc"), in_order / pairs, 1e-12);
    slg_report_free(roc);
}

/* Its score is x. */
static slg_model *binary_model(slg_array classes)
{
    const char *kind = "binary";
    const double one = 1, zero = 0;
    slg_report *parts = NULL;
    slg_model *model = NULL;
    assert_ok(slg_report_create(&parts, &error));
    assert_ok(slg_report_set(parts, "kind", slg_vector(&kind, SLG_TEXT, 1), &error));
    assert_ok(slg_report_set(parts, "classes", classes, &error));
    assert_ok(slg_report_set(parts, "coef", slg_vector(&one, SLG_F64, 1), &error));
    assert_ok(slg_report_set(parts, "intercept", slg_vector(&zero, SLG_F64, 1), &error));
    assert_ok(slg_model_create(parts, &model, &error));
    slg_report_free(parts);
    return model;
}

static void labels_are_matched_to_the_model_by_text(void **state)
{
    const char *known[] = {"no", "yes"}, *listed[] = {"maybe", "yes", "no"};
    const double x[] = {-50, 50, -60};
    double y[] = {1, 1, 2};
    slg_model *model = binary_model(slg_vector(known, SLG_TEXT, 2));
    slg_data *data = NULL;
    slg_report *report = NULL;
    assert_ok(slg_data_dense(slg_vector(x, SLG_F64, 3), &data, &error));
    assert_ok(slg_data_set(data, SLG_LABELS, slg_vector(y, SLG_F64, 3), &error));
    assert_ok(slg_data_set(data, SLG_CLASSES, slg_vector(listed, SLG_TEXT, 3), &error));
    assert_ok(slg_score(model, data, NULL, &report, &error));
    ENTRY(report, "confusion", 1, 0, 1, 1);
    ENTRY(report, "log_loss", 50.0 / 3);
    ENTRY(report, "roc_auc", 1);
    slg_report_free(report);

    y[2] = 0;
    assert_fails(slg_score(model, data, NULL, &report, &error), SLG_EINVAL, "row 2 is maybe");
    slg_data_free(data);
    slg_model_free(model);
}

static void probability_targets_score_as_the_rows_they_stand_for(void **state)
{
    /* 1 in 4 are positive where p is 1/4, and 6 in 8 where it is 3/4. */
    const double classes[] = {3, 8}, x[] = {-log(3), log(3)}, targets[] = {0.25, 0.75},
                 trials[] = {4, 8};
    slg_model *model = binary_model(slg_vector(classes, SLG_F64, 2));
    slg_data *data = NULL;
    slg_report *report = NULL;
    assert_ok(slg_data_dense(slg_vector(x, SLG_F64, 2), &data, &error));
    assert_ok(slg_data_set(data, SLG_TARGETS, slg_vector(targets, SLG_F64, 2), &error));
    assert_ok(slg_data_set(data, SLG_WEIGHTS, slg_vector(trials, SLG_F64, 2), &error));
    assert_ok(slg_score(model, data, NULL, &report, &error));
    ENTRY(report, "log_loss", -0.75 * log(0.75) - 0.25 * log(0.25));
    ENTRY(report, "accuracy", 0.75);
    ENTRY(report, "baseline", 7.0 / 12);
    ENTRY(report, "confusion", 3, 2, 1, 6);
    ENTRY(report, "roc_auc", (6 * 3 + (6 * 2 + 1 * 3) / 2.0) / (7 * 5));
    slg_report_free(report);
    slg_data_free(data);
    slg_model_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_match_a_count_by_hand),
        cmocka_unit_test(the_curve_has_a_point_for_each_distinct_score),
        cmocka_unit_test(the_area_is_the_chance_that_a_pair_is_in_order),
        cmocka_unit_test(labels_are_matched_to_the_model_by_text),
        cmocka_unit_test(probability_targets_score_as_the_rows_they_stand_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
