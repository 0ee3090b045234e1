/* Cross-validation, against lone fits on the same rows. */
#include "../../examples/iris.h"
#include "support/check.h"
#include "support/synthetic.h"

#include <math.h>
#include <stdatomic.h>

enum { ROWS = 120, FOLDS = 3 };

static slg_array entry(const slg_model *model, const char *name)
{
    slg_array value;
    assert_ok(slg_report_get(slg_model_report(model), name, &value, &error));
    return value;
}

static double number(const slg_model *model, const char *name)
{
    return slg_report_number(slg_model_report(model), name);
}

static slg_status try_validate(const slg_data *data, const char *settings, const slg_folds *folds,
                               slg_model **model)
{
    slg_options *options = options_from(settings);
    const slg_status status = slg_cross_validate(data, options, folds, model, &error);
    slg_options_free(options);
    return status;
}

static slg_model *validate(const slg_data *data, const char *settings, const slg_folds *folds)
{
    slg_model *model = NULL;
    assert_ok(try_validate(data, settings, folds, &model));
    return model;
}

static slg_data *labelled(slg_array X, const int32_t *labels)
{
    slg_data *data = NULL;
    assert_ok(slg_data_dense(X, &data, &error));
    assert_ok(slg_data_set(data, SLG_LABELS, slg_vector(labels, SLG_I32, X.rows), &error));
    return data;
}

static slg_data *iris_data(void)
{
    static iris flowers;
    assert_true(read_iris(SLG_SOURCE_DIR "/examples/iris.csv", &flowers));
    return labelled(measurements_from(&flowers, SEPAL_LENGTH), flowers.species);
}

/* ---- Scores ---- */

/* Row i is in fold i % FOLDS. */
static slg_data *side_of(const slg_data *data, int fold, bool test)
{
    int64_t rows[ROWS], count = 0;
    for (int i = 0; i < slg_data_rows(data); i++)
        if ((i % FOLDS == fold) == test) rows[count++] = i;
    slg_data *side = NULL;
    assert_ok(slg_data_subset(data, slg_vector(rows, SLG_I64, count), &side, &error));
    return side;
}

static slg_model *fit_at(const slg_data *data, slg_options *options, double C, double l1_ratio)
{
    slg_model *model = NULL;
    assert_ok(slg_options_set_number(options, "C", C, &error));
    assert_ok(slg_options_set_number(options, "l1_ratio", l1_ratio, &error));
    assert_ok(slg_fit(data, options, &model, &error));
    return model;
}

static double lone_score(const slg_data *data, slg_options *options, int fold, double C,
                         double l1_ratio, const char *scoring)
{
    slg_data *train = side_of(data, fold, false), *test = side_of(data, fold, true);
    slg_model *model = fit_at(train, options, C, l1_ratio);
    slg_report *score = NULL;
    assert_ok(slg_score(model, test, NULL, &score, &error));
    const double value = slg_report_number(score, scoring);
    slg_report_free(score);
    slg_model_free(model);
    slg_data_free(test);
    slg_data_free(train);
    return value;
}

static void check_scores(const slg_data *data, const char *settings, const char *scoring)
{
    static const double Cs[] = {0.2, 1, 30}, ratios[] = {0, 0.5};
    double ids[ROWS];
    for (int i = 0; i < ROWS; i++) ids[i] = 10 * (i % FOLDS);
    slg_options *options = options_from(settings);
    assert_ok(slg_options_set(options, "scoring", scoring, &error));
    assert_ok(slg_options_set_array(options, "Cs", slg_vector(Cs, SLG_F64, 3), &error));
    assert_ok(slg_options_set_array(options, "l1_ratios", slg_vector(ratios, SLG_F64, 2), &error));
    assert_ok(slg_options_set_array(options, "fold_ids",
                                    slg_vector(ids, SLG_F64, slg_data_rows(data)), &error));
    slg_model *model = NULL;
    assert_ok(slg_cross_validate(data, options, NULL, &model, &error));

    const double sign = strcmp(scoring, "log_loss") == 0 ? -1 : 1;
    double best = -INFINITY, chosen = NAN;
    for (int c = 0; c < 6; c++) {
        double mean = 0, squares = 0;
        for (int fold = 0; fold < FOLDS; fold++) {
            const double score = lone_score(data, options, fold, Cs[c % 3], ratios[c / 3], scoring);
            assert_near(slg_at(entry(model, "cv_scores"), fold, c), score, 1e-7);
            mean += score / FOLDS, squares += score * score / FOLDS;
        }
        assert_near(slg_at(entry(model, "cv_mean"), c / 3, c % 3), mean, 1e-7);
        assert_near(slg_at(entry(model, "cv_std_error"), c / 3, c % 3),
                    sqrt((squares - mean * mean) / (FOLDS - 1)), 1e-7);
        best = fmax(best, sign * mean);
        if (Cs[c % 3] == number(model, "C") && ratios[c / 3] == number(model, "l1_ratio"))
            chosen = sign * mean;
    }
    assert_near(chosen, best, 1e-12);
    slg_model *alone = fit_at(data, options, number(model, "C"), number(model, "l1_ratio"));
    assert_near(number(model, "objective"), number(alone, "objective"), 1e-12);
    slg_model_free(alone);
    slg_model_free(model);
    slg_options_free(options);
}

static void scores_are_those_of_lone_fits(void **state)
{
    static const char *const schemes[] = {"threads=3", "threads=3 multi_class=ovr",
                                          "threads=1 multi_class=ovo keep_paths=true"};
    static const char *const scorings[] = {"log_loss", "accuracy", "roc_auc"};
    generator g = {1, 0};
    double weights[ROWS];
    for (int i = 0; i < ROWS; i++) weights[i] = 2 * draw_uniform(&g);
    for (int round = 0; round < 12; round++) {
        toy t = make_toy(&g, ROWS, 4, round < 3 ? 2 : 3, 1.5);
        t.weights = round % 2 ? weights : NULL;
        slg_data *data = toy_data(&t, round % STORAGES, SLG_F64), *part = side_of(data, 1, false);
        check_scores(round % 4 == 3 ? part : data, schemes[round / 3 % 3], scorings[round % 3]);
        slg_data_free(part);
        slg_data_free(data);
        t.weights = NULL;
        free_toy(&t);
    }
}

/* ---- Folds ---- */

typedef struct spy {
    slg_data *data;
    int fold_of_row[16]; /* named by its first test row */
    atomic_int held;
} spy;

static slg_status note_fold(void *context, slg_array train_rows, slg_array test_rows,
                            const slg_data **train, const slg_data **test, void **fold,
                            slg_error *err)
{
    spy *s = context;
    for (int64_t i = 0; i < test_rows.rows; i++)
        s->fold_of_row[(int)slg_at(test_rows, i, 0)] = (int)slg_at(test_rows, 0, 0);
    *train = *test = s->data;
    s->held++;
    return SLG_OK;
}

static void release_fold(void *context, void *fold) { ((spy *)context)->held--; }

static void check_deal(const char *settings, const int *expected)
{
    static const int32_t y[] = {1, 1, 0, 1, 0, 0, 1, 2, 2, 2, 1};
    static const double x[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
    spy s = {.data = labelled(slg_vector(x, SLG_F64, 11), y)};
    slg_model_free(validate(
        s.data, settings, &(slg_folds){.make = note_fold, .release = release_fold, .context = &s}));
    for (int i = 0; i < 11; i++)
        for (int j = 0; j < i; j++)
            assert_int_equal(s.fold_of_row[i] == s.fold_of_row[j], expected[i] == expected[j]);
    assert_int_equal(s.held, 0);
    slg_data_free(s.data);
}

static void folds_are_those_of_scikit_learn(void **state)
{
    check_deal("Cs=1 folds=3 shuffle=false", (int[]){0, 0, 0, 1, 1, 2, 1, 0, 1, 2, 2});
    check_deal("Cs=1 folds=3 shuffle=false stratify=false",
               (int[]){0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2});
    check_deal("Cs=1 folds=3 random_state=42", (int[]){0, 2, 1, 1, 2, 0, 0, 0, 1, 2, 1});
    check_deal("Cs=1 folds=3 random_state=42 stratify=false",
               (int[]){0, 1, 1, 2, 1, 0, 2, 2, 1, 0, 0});
}

static void folds_that_lack_a_class_score_zero_and_warn(void **state)
{
    slg_data *data = iris_data();
    slg_model *model =
        validate(data, "Cs=1 folds=3 shuffle=false stratify=false scoring=accuracy", NULL);
    for (int fold = 0; fold < 3; fold++)
        assert_near(slg_at(entry(model, "cv_scores"), fold, 0), 0, 0);
    assert_non_null(
        strstr(slg_report_text(slg_model_report(model), "warnings"), "classes 0, 1, 2"));
    slg_model_free(model);

    model = validate(data, "Cs=1 folds=3 shuffle=false scoring=accuracy", NULL);
    assert_true(number(model, "cv_mean") > 0.95);
    assert_null(slg_report_text(slg_model_report(model), "warnings"));
    slg_model_free(model);
    slg_data_free(data);
}

static void a_class_of_one_row_is_named(void **state)
{
    const double x[] = {0, 1, 2, 3, 4, 5, 6};
    slg_data *three = labelled(slg_vector(x, SLG_F64, 7), (int32_t[]){0, 1, 0, 7, 1, 0, 1});
    slg_data *two = labelled(slg_vector(x, SLG_F64, 7), (int32_t[]){0, 0, 0, 7, 0, 0, 0});
    slg_model *model = validate(three, "folds=3", NULL);
    assert_non_null(strstr(slg_report_text(slg_model_report(model), "warnings"), "class 7,"));
    assert_true(isfinite(number(model, "cv_mean")));
    slg_model_free(model);
    assert_fails(try_validate(two, "folds=3", NULL, &model), SLG_EINVAL, "class 7,");
    slg_data_free(two);
    slg_data_free(three);
}

/* ---- The choice ---- */

static int dictate_scores(void *context, slg_report *results)
{
    return slg_report_set(results, "cv_scores", slg_row_major(context, SLG_F64, 2, 4), NULL);
}

static double chosen_C(const char *settings, double scores[2][4])
{
    slg_data *data = iris_data();
    slg_model *model =
        validate(data, settings, &(slg_folds){.rescore = dictate_scores, .context = scores});
    const double C = number(model, "C");
    slg_model_free(model);
    slg_data_free(data);
    return C;
}

static void the_choice_follows_the_stated_rules(void **state)
{
    /* The means are 9, 4.5, 4 and 4, and the last two have a standard error of 1. */
    double scores[2][4] = {{9, 4.5, 5, 3}, {9, 4.5, 3, 5}};
    assert_near(chosen_C("folds=2 Cs=1,2,4,8", scores), 4, 0);
    assert_near(chosen_C("folds=2 Cs=1,2,4,8 one_se=true", scores), 2, 0);
    assert_near(chosen_C("folds=2 Cs=8,4,2,1 one_se=true", scores), 1, 0);
    assert_near(chosen_C("folds=2 Cs=1,2,4,8 scoring=accuracy", scores), 1, 0);
    assert_near(chosen_C("folds=2 Cs=1,2,4,8 refit=false", scores), (8 + 4) / 2.0, 0);
}

static void chosen_values_of_C_bracket_the_best_in_any_units(void **state)
{
    for (int power = -6; power <= 6; power += 6) {
        toy t = make_toy(&(generator){2, 0}, ROWS, 20, 3, 1.5);
        for (size_t at = 0; at < t.rows * t.cols; at++) t.X[at] *= pow(10, power);
        slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
        for (int l1 = 0; l1 < 2; l1++) {
            slg_model *model = validate(data, l1 ? "penalty=l1" : "", NULL);
            const slg_array Cs = entry(model, "Cs");
            assert_int_equal(Cs.rows, 10);
            assert_true(slg_at(Cs, 0, 0) < number(model, "C") &&
                        number(model, "C") < slg_at(Cs, 9, 0));
            assert_null(slg_report_text(slg_model_report(model), "warnings"));
            slg_model_free(model);
        }
        slg_data_free(data);
        free_toy(&t);
    }
}

static int stop(void *context, const slg_progress *progress) { return 1; }

static void what_cannot_be_done_is_refused(void **state)
{
    slg_data *data = iris_data();
    slg_model *model = NULL;
    const int64_t rows[] = {0, 50, 150};
    const slg_array good = slg_vector(rows, SLG_I64, 2), bad = slg_vector(rows, SLG_I64, 3);
    assert_fails(try_validate(data, "",
                              &(slg_folds){.count = 1, .train_rows = &good, .test_rows = &bad},
                              &model),
                 SLG_EINVAL, "row 150");
    assert_fails(try_validate(data, "folds=151", NULL, &model), SLG_EINVAL, "150 rows");
    assert_fails(try_validate(data, "fold_ids=0,1", NULL, &model), SLG_EOPTION, "2 values");
    assert_fails(try_validate(data, "penalty=none", NULL, &model), SLG_EOPTION, "none");
    assert_fails(try_validate(data, "penalty=l1 l1_ratios=0.5", NULL, &model), SLG_EOPTION, "0.5");
    assert_fails(try_validate(data, "folds=150 Cs=1 scoring=roc_auc", NULL, &model), SLG_EINVAL,
                 "no fold");
    slg_options *options = options_from("threads=1");
    slg_options_set_progress(options, stop, NULL);
    assert_fails(slg_cross_validate(data, options, NULL, &model, &error), SLG_ESTOPPED, "stopped");
    assert_null(model);
    slg_options_free(options);
    slg_data_free(data);
}

static void fits_that_do_not_converge_are_counted(void **state)
{
    slg_data *data = iris_data();
    slg_model *model = validate(data, "Cs=1,100 max_iter=1", NULL);
    assert_non_null(strstr(slg_report_text(slg_model_report(model), "warnings"), "10 of the 10"));
    slg_model_free(model);
    slg_data_free(data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scores_are_those_of_lone_fits),
        cmocka_unit_test(folds_are_those_of_scikit_learn),
        cmocka_unit_test(folds_that_lack_a_class_score_zero_and_warn),
        cmocka_unit_test(a_class_of_one_row_is_named),
        cmocka_unit_test(the_choice_follows_the_stated_rules),
        cmocka_unit_test(chosen_values_of_C_bracket_the_best_in_any_units),
        cmocka_unit_test(what_cannot_be_done_is_refused),
        cmocka_unit_test(fits_that_do_not_converge_are_counted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
