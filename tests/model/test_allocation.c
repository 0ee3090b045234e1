/* What allocates, and what happens when it cannot. */
#include "support/check.h"
#include "support/synthetic.h"

#include <stdatomic.h>
#include <stdlib.h>

static atomic_long allocations, failing = -1;

static bool fails(void) { return allocations++ == failing; }

/* The linker sends the library's calls here. */
// NOLINTBEGIN(bugprone-reserved-identifier)
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__wrap_malloc(size_t size) { return fails() ? NULL : __real_malloc(size); }
void *__wrap_calloc(size_t count, size_t size)
{
    return fails() ? NULL : __real_calloc(count, size);
}
// NOLINTEND(bugprone-reserved-identifier)

static void check_one_row(size_t cols, size_t classes, const char *settings)
{
    generator g = {1, 0};
    toy t = make_toy(&g, 150, cols, classes, 1);
    slg_options *options = options_from(settings);
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    slg_model *model = NULL;
    allocations = 0;
    assert_ok(slg_fit(data, options, &model, &error));
    assert_true(allocations > 0);

    static const float floats[1000];
    const slg_array rows[] = {slg_row_major(t.X, SLG_F64, 1, (int64_t)cols),
                              slg_row_major(floats, SLG_F32, 1, (int64_t)cols),
                              {t.X, SLG_F64, 1, (int64_t)cols, 1, 2}};
    double out[150];
    allocations = 0;
    for (size_t r = 0; r < sizeof rows / sizeof *rows; r++)
        for (slg_output output = SLG_SCORES; output <= SLG_PREDICTIONS; output++)
            assert_ok(slg_predict(model, rows[r], output, out, &error));
    assert_int_equal(allocations, 0);
    slg_model_free(model);
    slg_data_free(data);
    slg_options_free(options);
    free_toy(&t);
}

static void predicting_one_row_allocates_nothing(void **state)
{
    check_one_row(1000, 2, "max_iter=1");
    check_one_row(3, 150, "max_iter=1");
    check_one_row(3, 150, "max_iter=1 multi_class=ovr");
    check_one_row(3, 15, "max_iter=1 multi_class=ovo");
}

static void check_each_failure(const char *settings)
{
    generator g = {2, 0};
    toy t = make_toy(&g, 30, 2, 3, 1);
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    slg_options *options = options_from(settings);
    slg_model *model = NULL;
    allocations = 0;
    assert_ok(slg_cross_validate(data, options, NULL, &model, &error));
    slg_model_free(model);
    for (long count = allocations, i = 0; i < count; i++) {
        allocations = 0;
        failing = i;
        const slg_status status = slg_cross_validate(data, options, NULL, &model, &error);
        failing = -1;
        assert_fails(status, SLG_ENOMEM, "memory");
        assert_null(model);
    }
    slg_options_free(options);
    slg_data_free(data);
    free_toy(&t);
}

static void any_failed_allocation_ends_cross_validation_cleanly(void **state)
{
    check_each_failure("threads=1 folds=2 n_Cs=2 scoring=roc_auc");
    check_each_failure("threads=1 folds=2 n_Cs=2 multi_class=ovo");
    check_each_failure("threads=1 folds=2 n_Cs=2 penalty=l1 refit=false");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(predicting_one_row_allocates_nothing),
        cmocka_unit_test(any_failed_allocation_ends_cross_validation_cleanly)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
