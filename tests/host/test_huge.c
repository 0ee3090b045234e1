/* A matrix of more than 2^31 elements. It takes 9 GB, so it runs only if SOFTLOGIT_TEST_HUGE is
 * set.
 *
 * Row i has a single 1, in column g = i / GROUP, and a share (g + 1) / (COLS + 1) of that group is
 * positive. With no intercept and no penalty, coefficient g is then the logit of that share. The
 * last groups lie wholly past element 2^31, by row and by column. */
#include "host/rows.h"

#include <math.h>
#include <stdlib.h>

enum { COLS = 99, GROUP = 225000, ROWS = COLS * GROUP };

static double share_of(int64_t group) { return (double)(group + 1) / (COLS + 1); }

static void check_layout(slg_array (*layout)(const void *, slg_type, int64_t, int64_t))
{
    if (!getenv("SOFTLOGIT_TEST_HUGE")) skip();
    float *values = calloc((size_t)ROWS * COLS, sizeof *values);
    int32_t *labels = calloc(ROWS, sizeof *labels);
    double *p = calloc(ROWS, 2 * sizeof *p);
    assert_true(values && labels && p && (int64_t)ROWS * (COLS - 1) > INT32_MAX);
    const slg_array X = layout(values, SLG_F32, ROWS, COLS);
    for (int64_t i = 0; i < ROWS; i++) {
        values[i * X.row_stride + i / GROUP * X.col_stride] = 1;
        labels[i] = i % (COLS + 1) <= i / GROUP;
    }
    slg_data *data = NULL;
    assert_ok(slg_data_dense(X, &data, &error));
    assert_ok(slg_data_set(data, SLG_LABELS, slg_vector(labels, SLG_I32, ROWS), &error));
    slg_model *model = fitted(data, "penalty=none fit_intercept=false tol=1e-12");
    assert_true(number_of(model, "converged") == 1);
    assert_ok(slg_predict(model, X, SLG_PROBABILITIES, p, &error));
    for (int64_t i = 0; i < ROWS; i++) assert_near(p[2 * i + 1], share_of(i / GROUP), 1e-5);

    values[(size_t)ROWS * COLS - 1] = NAN;
    assert_fails(slg_predict(model, X, SLG_SCORES, p, &error), SLG_EINVAL,
                 "row 22274999, column 98");
    slg_model_free(model);
    slg_data_free(data);
    free(values), free(labels), free(p);
}

static void a_huge_matrix_fits_and_predicts_by_row(void **state) { check_layout(slg_row_major); }
static void a_huge_matrix_fits_and_predicts_by_column(void **state) { check_layout(slg_col_major); }

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_huge_matrix_fits_and_predicts_by_row),
                                       cmocka_unit_test(a_huge_matrix_fits_and_predicts_by_column)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
