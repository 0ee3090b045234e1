/* Cholesky factors and solves with them, checked by multiplying back in long double. */
#include "kernels/variants.h"

#include "kernels/triangle.h"

enum { LARGEST = 70 };

static void check_solve(variant v, generator *g, size_t n)
{
    void *U = random_reals(v, g, n * n, 1 / (double)n), *x = random_reals(v, g, n, 1);
    long double given[LARGEST], Ux[LARGEST] = {0};
    for (size_t i = 0; i < n; i++) {
        given[i] = get(v, x, i);
        set(v, U, i * (n + 1), 1 + draw_uniform(g));
        for (size_t j = 0; j < i; j++) set(v, U, i * n + j, NAN); /* which must not be read */
    }
    slg_triangle_kernels(v.isa)->solve(n, U, x);
    for (size_t i = 0; i < n; i++) {
        long double back = 0;
        for (size_t j = i; j < n; j++) Ux[i] += get(v, U, i * n + j) * get(v, x, j);
        for (size_t k = 0; k <= i; k++) back += get(v, U, k * n + i) * Ux[k];
        assert_near((double)back, (double)given[i], 4 * (double)(n + 2) * epsilon(v));
    }
    free(U), free(x);
}

static void every_order_is_solved(void **state)
{
    generator g = {0, 0};
    FOR_EACH_VARIANT (v)
        for (size_t n = 1; v.type == SLG_F64 && n <= LARGEST; n++) check_solve(v, &g, n);
}

static void check_factor(variant v, generator *g, size_t n)
{
    const size_t stride = n + draw_between(g, 0, 3), count = (n - 1) * stride + n;
    generator same = *g;
    void *A = random_reals(v, &same, count, 1 / (double)n);
    void *U = random_reals(v, g, count, 1 / (double)n);
    for (size_t i = 0; i < n; i++) set(v, A, i * (stride + 1), 2), set(v, U, i * (stride + 1), 2);
    const slg_triangle_table *kernels = slg_triangle_kernels(v.isa);
    assert_true(kernels->factor(n, U, stride));
    for (size_t at = 0; at < count; at++) {
        const size_t i = at / stride, j = at % stride;
        const bool upper = j >= i && j < n; /* the rest must stay as it was */
        long double back = upper ? 0 : get(v, U, at);
        for (size_t k = 0; upper && k <= i; k++)
            back += get(v, U, k * stride + i) * get(v, U, k * stride + j);
        assert_near((double)back, (double)get(v, A, at), upper * 4 * (double)n * epsilon(v));
    }
    set(v, A, draw_between(g, 0, n - 1) * (stride + 1), n % 2 ? 0 : NAN);
    assert_false(kernels->factor(n, A, stride));
    free(A), free(U);
}

static void every_order_is_factored_if_positive(void **state)
{
    generator g = {1, 0};
    FOR_EACH_VARIANT (v)
        for (size_t n = 1; v.type == SLG_F64 && n <= LARGEST; n++) check_factor(v, &g, n);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_order_is_solved),
                                       cmocka_unit_test(every_order_is_factored_if_positive)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
