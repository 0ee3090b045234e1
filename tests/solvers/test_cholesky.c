/* The matrix with entries min(i, j), counted from 1, has a tridiagonal inverse: 2 on the diagonal
 * but 1 in the last place, and -1 beside it. */
#include "core/parallel.h"
#include "solvers/cholesky.h"
#include "support/check.h"

#include <math.h>

static slg_cholesky *solve(size_t n, bool singular, int threads, slg_arena *arena, double *x)
{
    slg_cholesky *c = slg_cholesky_take(arena, 1, n);
    for (size_t i = 0; i < n; i++)
        for (size_t j = i; j < n; j++) c->matrix[i * n + j] = (double)i + 1;
    if (singular) c->matrix[n * n - 1] -= 1 + 1e-9;
    slg_scope scope;
    slg_enter(&scope, threads);
    slg_cholesky_factor(c, SLG_F64, threads);
    slg_leave(&scope);
    assert_int_equal(c->blurred, singular);
    for (size_t i = 0; i < n; i++) x[i] = (double)(i * i);
    slg_cholesky_solve(c, x, 1);
    return c;
}

static void solutions_are_right_and_the_same_on_any_threads_at_every_band_count(void **state)
{
    static const size_t orders[] = {3, 96, 288, 289, 385, 500};
    for (size_t o = 0; o < sizeof orders / sizeof *orders; o++) {
        const size_t n = orders[o];
        slg_arena arena = {0};
        double alone[500], shared[500];
        solve(n, false, 1, &arena, alone);
        solve(n, false, 3, &arena, shared);
        assert_memory_equal(alone, shared, n * sizeof *alone);
        for (size_t i = 0; i < n; i++)
            assert_near(alone[i], i == 0 ? -1 : i == n - 1 ? 2 * (double)n - 3 : -2, 1e-6);
        slg_arena_free(&arena);
    }
}

static void a_matrix_that_rounding_made_indefinite_is_factored_and_marked(void **state)
{
    slg_arena arena = {0};
    double x[400];
    solve(400, true, 2, &arena, x);
    assert_true(isfinite(x[100]));
    slg_arena_free(&arena);
}

static void undoing_a_factor_gives_the_matrix_back(void **state)
{
    for (size_t n = 1; n < 400; n = 3 * n + 2) {
        slg_arena arena = {0};
        double x[400];
        slg_cholesky *c = solve(n, false, 2, &arena, x);
        slg_cholesky_undo(c);
        for (size_t i = 0; i < n; i++)
            for (size_t j = i; j < n; j++) assert_near(c->matrix[i * n + j], (double)i + 1, 1e-9);
        slg_arena_free(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(solutions_are_right_and_the_same_on_any_threads_at_every_band_count),
        cmocka_unit_test(undoing_a_factor_gives_the_matrix_back),
        cmocka_unit_test(a_matrix_that_rounding_made_indefinite_is_factored_and_marked)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
