/* Prediction and cross-validation on public data. */
#include "files.h"

static void every_prediction_of_a_file_has_the_same_bits(void **state)
{
    enum { ROWS = 1186, CLASSES = 3 };
    static double first[ROWS][CLASSES], again[ROWS][CLASSES];
    assert_ok(read_file(shared_file("dna.scale"), ""));
    slg_model *model = fit_last("");
    assert_ok(read_like(model, shared_file("dna.scale.t"), ""));
    const slg_data *data = slg_design_data(last.design);
    assert_int_equal(slg_data_rows(data), ROWS);
    assert_ok(slg_predict_data(model, data, NULL, SLG_PROBABILITIES, *first, &error));
    slg_options *options = options_from("");
    for (int threads = 1; threads <= 4; threads *= 2) {
        assert_ok(slg_options_set_number(options, "threads", threads, &error));
        for (int repeat = 0; repeat < 100; repeat++) {
            memset(again, 0, sizeof again);
            assert_ok(slg_predict_data(model, data, options, SLG_PROBABILITIES, *again, &error));
            assert_memory_equal(first, again, sizeof first);
        }
    }
    slg_options_free(options);
    slg_model_free(model);
}

static void cross_validation_names_the_classes_of_one_row(void **state)
{
    char settings[4096];
    (void)snprintf(settings, sizeof settings, "labels=%s", shared_file("NCI60labs.csv"));
    assert_ok(read_file(shared_file("NCI60data.npy"), settings));
    slg_options *options = options_from("Cs=1 folds=2 tol=0.01");
    slg_model *model = NULL;
    assert_ok(slg_cross_validate(slg_design_data(last.design), options, NULL, &model, &error));
    assert_contains(slg_report_text(slg_model_report(model), "warnings"),
                    "classes K562A-repro, K562B-repro, MCF7A-repro, MCF7D-repro, UNKNOWN, and");
    assert_near(slg_report_number(slg_model_report(model), "converged"), 1, 0);
    slg_model_free(model);
    slg_options_free(options);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_prediction_of_a_file_has_the_same_bits),
        cmocka_unit_test(cross_validation_names_the_classes_of_one_row),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
