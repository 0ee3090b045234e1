#include "support/check.h"

static const slg_array NONE = {0};

/* The rows are those of scikit-learn's train_test_split(random_state=42). */
static void a_seed_picks_the_rows_that_scikit_learn_does(void **state)
{
    static int64_t order[70001];
    const int64_t ten[] = {8, 1, 5, 0, 7, 2, 9, 4, 3, 6};
    assert_ok(slg_split(10, 3, 42, NONE, order, &error));
    assert_memory_equal(order, ten, sizeof ten);

    const int64_t test[] = {73, 18, 118, 78, 76, 31, 64, 141, 68, 82}, train[] = {4, 32, 142, 85};
    assert_ok(slg_split(150, 38, 42, NONE, order, &error));
    assert_memory_equal(order, test, sizeof test);
    assert_memory_equal(order + 38, train, sizeof train);

    const int64_t many[] = {46730, 48393, 41416, 34506, 43725};
    assert_ok(slg_split(70001, 17501, 42, NONE, order, &error));
    assert_memory_equal(order, many, sizeof many);
}

static void strata_keep_their_shares_and_a_row_to_train_on(void **state)
{
    enum { ROWS = 100, TEST_ROWS = 45 };
    int32_t strata[ROWS];
    for (int i = 0; i < ROWS; i++) strata[i] = i < 60 ? 0 : i < 99 ? 1 : 2;
    for (uint32_t seed = 0; seed < 20; seed++) {
        int64_t order[ROWS];
        int seen[ROWS] = {0}, tested[3] = {0};
        assert_ok(
            slg_split(ROWS, TEST_ROWS, seed, slg_vector(strata, SLG_I32, ROWS), order, &error));
        for (int i = 0; i < ROWS; i++) assert_int_equal(seen[order[i]]++, 0);
        for (int i = 0; i < TEST_ROWS; i++) tested[strata[order[i]]]++;
        assert_memory_equal(tested, ((int[]){27, 18, 0}), sizeof tested);
    }
}

static void sizes_must_agree(void **state)
{
    int64_t order[4] = {0};
    assert_fails(slg_split(4, 5, 0, NONE, order, &error), SLG_EINVAL, "5 of 4 rows");
    assert_fails(slg_split(4, 1, 0, slg_vector(order, SLG_I64, 3), order, &error), SLG_EINVAL,
                 "3 strata for 4 rows");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_seed_picks_the_rows_that_scikit_learn_does),
        cmocka_unit_test(strata_keep_their_shares_and_a_row_to_train_on),
        cmocka_unit_test(sizes_must_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
