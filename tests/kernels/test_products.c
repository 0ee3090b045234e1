/* The dense and sparse products and the vector kernels, against sums in long double. */
#include "kernels/variants.h"

#include "kernels/gather.h"
#include "kernels/product.h"
#include "kernels/sparse.h"
#include "kernels/vector.h"

/* Below, at and above each vector width, register block and cache panel. */
static const size_t ROWS[] = {1, 2, 3, 7, 8, 9, 17, 33, 65, 170},
                    COLS[] = {1, 3, 4, 5, 15, 16, 17, 31, 66, 141, 450};
static const size_t LINES[] = {1, 2, 3, 4, 5, 6, 7, 13, 27, 101};

static slg_tile random_tile(variant v, generator *g, size_t rows, size_t cols, bool by_column)
{
    const size_t length = by_column ? rows : cols, stride = length + draw_between(g, 0, 3);
    const size_t count = ((by_column ? cols : rows) - 1) * stride + length;
    return (slg_tile){random_reals(v, g, count, 1), rows, cols, stride, by_column,
                      64 * draw_between(g, 0, 1),   NULL};
}

/* after = before + in X', or in X if `gradient`. */
static void assert_product(variant v, variant stored, const slg_tile *X, bool gradient,
                           slg_panel in, slg_panel before, slg_panel after)
{
    const size_t width = gradient ? X->cols : X->rows, depth = gradient ? X->rows : X->cols;
    for (size_t k = 0; k < in.lines; k++)
        for (size_t b = 0; b < width; b++) {
            long double sum = entry(v, before, k, b);
            for (size_t t = 0; t < depth; t++)
                sum += entry(v, in, k, t) *
                       (gradient ? element(stored, X, t, b) : element(stored, X, b, t));
            assert_near((double)entry(v, after, k, b), (double)sum,
                        2 * epsilon(v) * (double)(depth + 1));
        }
}

static void check_product(variant v, variant stored, const slg_product_table *table, generator *g,
                          const slg_tile *X, size_t lines, bool gradient)
{
    const size_t width = gradient ? X->cols : X->rows, depth = gradient ? X->rows : X->cols;
    const slg_panel in = {random_reals(v, g, lines * depth, 1), lines, depth};
    generator same = *g;
    const slg_panel before = random_panel(v, &same, lines, width, 1),
                    after = random_panel(v, g, lines, width, 1);
    (gradient ? table->gradient : table->scores)(X, in, after);
    assert_product(v, stored, X, gradient, in, before, after);
    free(in.values), free(before.values), free(after.values);
}

static void check_gram(variant v, const slg_product_table *table, generator *g, const slg_tile *X)
{
    const slg_panel G = random_panel(v, g, X->cols, X->cols, 0);
    table->gram(X, G);
    table->gram(X, G);
    for (size_t j = 0; j < X->cols; j++)
        for (size_t l = j; l < X->cols; l++) {
            long double sum = 0;
            for (size_t i = 0; i < X->rows; i++)
                sum += 2 * element(v, X, i, j) * element(v, X, i, l);
            assert_near((double)entry(v, G, j, l), (double)sum, 8 * epsilon(v) * (double)X->rows);
        }
    free(G.values);
}

static void dense_products_match_at_awkward_sizes(void **state)
{
    generator g = {1, 0};
    FOR_EACH_VARIANT (v)
        for (size_t shape = 0; shape < 2 * COUNT(ROWS) * COUNT(COLS); shape++) {
            const size_t rows = ROWS[shape / 2 % COUNT(ROWS)], cols = COLS[shape / 2 / COUNT(ROWS)];
            const slg_tile X = random_tile(v, &g, rows, cols, shape % 2);
            const slg_product_table *tables[] = {slg_product_kernels(v.isa, v.type),
                                                 slg_cblas_kernels(v.isa, v.type)};
            for (size_t t = 0; t < 2; t++) {
                const size_t lines[] = {
                    1, LINES[draw_between(&g, 1, COUNT(LINES) - (rows * cols > 5000 ? 3 : 1))]};
                for (size_t i = 0; i < 4; i++)
                    check_product(v, v, tables[t], &g, &X, lines[i / 2], i % 2);
                if (cols < 200 && rows < 100) check_gram(v, tables[t], &g, &X);
            }
            free((void *)X.values);
        }
}

static void products_follow_a_list_of_rows(void **state)
{
    generator g = {2, 0};
    FOR_EACH_VARIANT (v)
        for (size_t shape = 0; shape < COUNT(ROWS) * COUNT(COLS); shape++) {
            slg_tile X = random_tile(v, &g, 20, COLS[shape / COUNT(ROWS)], false);
            X.rows = ROWS[shape % COUNT(ROWS)];
            X.ahead = X.ahead ? X.rows : 0;
            const size_t count = X.ahead ? 2 * X.rows + SLG_PAD : X.rows;
            int64_t *list = calloc(count, sizeof *list);
            for (size_t i = 0; i < count; i++) list[i] = (int64_t)draw_between(&g, 0, 19);
            X.row_list = list;
            const size_t lines[] = {1, LINES[draw_between(&g, 1, COUNT(LINES) - 3)]};
            for (size_t i = 0; i < 4; i++)
                check_product(v, v, slg_product_kernels(v.isa, v.type), &g, &X, lines[i / 2],
                              i % 2);
            free(list);
            free((void *)X.values);
        }
}

static void floats_multiply_in_double_where_they_lie(void **state)
{
    generator g = {5, 0};
    FOR_EACH_VARIANT (v)
        for (size_t shape = 0; v.type == SLG_F64 && shape < 2 * COUNT(ROWS) * COUNT(COLS);
             shape++) {
            const variant stored = {v.isa, SLG_F32};
            const size_t rows = ROWS[shape / 2 % COUNT(ROWS)], cols = COLS[shape / 2 / COUNT(ROWS)];
            const slg_tile X = random_tile(stored, &g, rows, cols, shape % 2);
            const size_t lines[] = {1, draw_between(&g, 2, 12)};
            for (size_t i = 0; i < 4; i++)
                check_product(v, stored, slg_narrow_kernels(v.isa, v.type), &g, &X, lines[i / 2],
                              i % 2);
            free((void *)X.values);
        }
}

/* The packed values as a tile of float32, checked against the X that they were rounded from. */
static slg_tile unpacked(variant v, generator *g, const slg_packed *p, const slg_tile *X)
{
    float *whole = random_reals(v, g, X->rows * X->cols, 0);
    for (size_t i = 0; i < X->rows; i++)
        for (size_t j = 0; j < X->cols; j++) {
            const double exact =
                fmax(fmin((double)element(v, X, i, j) / p->step[j], 32767), -32767);
            assert_near(whole[i * X->cols + j] = p->values[i * p->stride + j], exact, 0.51);
        }
    return (slg_tile){whole, X->rows, X->cols, X->cols, .by_column = false};
}

static void check_packed(variant v, generator *g, const slg_tile *X, size_t lines, bool gradient)
{
    const size_t stride = slg_round_up(X->cols, SLG_PAD);
    const slg_packed p = {calloc(X->rows * stride, sizeof(int16_t)), X->cols, stride,
                          calloc(stride, sizeof(float))};
    for (size_t j = 0; j < X->cols; j++) p.step[j] = (j % 2 ? 1.0F : 0.5F) / 32767; /* some clip */
    slg_gather_kernels(v.isa, v.type)->pack(X, &p, 0);
    const slg_tile whole = unpacked(v, g, &p, X);

    const size_t width = gradient ? X->cols : X->rows, depth = gradient ? X->rows : X->cols;
    const slg_panel in = random_panel(v, g, lines, depth, 1.0 / 32767);
    generator same = *g;
    const slg_panel before = random_panel(v, &same, lines, width, 1),
                    after = random_panel(v, g, lines, width, 1);
    const slg_product_table *table = slg_narrow_kernels(v.isa, v.type);
    const slg_tile tile = {p.values, X->rows, X->cols, stride, .by_column = false};
    (gradient ? table->gradient : table->scores)(&tile, in, after);
    assert_product(v, v, &whole, gradient, in, before, after);
    free(in.values), free(before.values), free(after.values);
    free((void *)whole.values), free(p.values), free(p.step);
}

static void a_16_bit_copy_is_rounded_and_multiplies_like_its_values(void **state)
{
    generator g = {4, 0};
    FOR_EACH_VARIANT (v)
        for (size_t shape = 0; v.type == SLG_F32 && shape < SLG_PAD * COUNT(COLS); shape++) {
            const slg_tile X =
                random_tile(v, &g, 1 + shape % SLG_PAD, COLS[shape / SLG_PAD], shape % 3 == 0);
            for (size_t i = 0; i < 10; i++) check_packed(v, &g, &X, 1 + i / 2, i % 2);
            free((void *)X.values);
        }
}

enum { SPARSE_HEIGHT = 37, SPARSE_WIDTH = 11 };

static void check_sparse(variant v, generator *g, const slg_sparse *X, double dense[][SPARSE_WIDTH],
                         size_t first, size_t q)
{
    const slg_sparse_table *table = slg_sparse_kernels(v.isa, v.type);
    const slg_sparse_tile tile = {X, first, SPARSE_HEIGHT - first};
    const size_t width = table->width(q);
    void *W = random_reals(v, g, SPARSE_WIDTH * width, 1);
    const slg_panel S = random_panel(v, g, q, tile.rows, 0),
                    R = random_panel(v, g, q, tile.rows, 1);
    table->scores(&tile, W, S);
    for (size_t at = 0; at < q * tile.rows; at++) {
        long double sum = 0;
        for (size_t j = 0; j < SPARSE_WIDTH; j++)
            sum += dense[first + at / q][j] * get(v, W, j * width + at % q);
        assert_near((double)entry(v, S, at % q, at / q), (double)sum, SPARSE_WIDTH * epsilon(v));
    }
    for (int power = 1; power <= 2; power++) {
        void *G = random_reals(v, g, SPARSE_WIDTH * width, 0);
        table->gradient(&tile, power == 2, R, G);
        for (size_t at = 0; at < q * SPARSE_WIDTH; at++) {
            long double sum = 0;
            for (size_t i = 0; i < tile.rows; i++)
                sum += powl(dense[first + i][at / q], power) * entry(v, R, at % q, i);
            assert_near((double)get(v, G, at / q * width + at % q), (double)sum,
                        SPARSE_HEIGHT * epsilon(v));
        }
        free(G);
    }
    free(W), free(S.values), free(R.values);
}

static void sparse_products_match_the_dense_sums(void **state)
{
    generator g = {2, 0};
    double dense[SPARSE_HEIGHT][SPARSE_WIDTH] = {{0}}, value[SPARSE_HEIGHT * SPARSE_WIDTH];
    uint32_t index[SPARSE_HEIGHT * SPARSE_WIDTH];
    size_t starts[SPARSE_HEIGHT + 1], count = starts[0] = 0;
    for (size_t i = 0; i < SPARSE_HEIGHT; starts[++i] = count)
        for (uint32_t j = 0; j < SPARSE_WIDTH; j++)
            if (draw_between(&g, 0, 5) < i % 6)
                index[count] = j, value[count++] = dense[i][j] = draw_uniform(&g);
    const slg_sparse X = {SPARSE_HEIGHT, starts, starts + 1, index, value};
    FOR_EACH_VARIANT (v)
        for (size_t l = 0; l < COUNT(LINES); l++)
            for (size_t first = 0; first < SPARSE_HEIGHT; first += 5)
                check_sparse(v, &g, &X, dense, first, LINES[l]);
}

static void vector_kernels_match_at_every_length(void **state)
{
    generator g = {3, 0};
    const variant doubles = {SLG_ISA_BASELINE, SLG_F64};
    FOR_EACH_VARIANT (v)
        for (size_t n = 1; n < 100; n++) {
            const slg_vector_table *table = slg_vector_kernels(v.isa, v.type);
            double *y = random_reals(doubles, &g, n, 1), *z = random_reals(doubles, &g, n, 1);
            double *total = random_reals(doubles, &g, n, 0);
            void *x = random_reals(v, &g, n, 1);
            table->blend(n, 2, y, -3, z, x);
            long double dot = 0;
            for (size_t i = 0; i < n; i++) dot += get(v, x, i) * y[i];
            assert_near(table->dot(n, x, y), (double)dot, 10 * DBL_EPSILON * (double)n);
            table->add(n, 0.5, x, total);
            table->drain(n, x, total);
            for (size_t i = 0; i < n; i++) {
                assert_near(total[i], 1.5 * (2 * y[i] - 3 * z[i]), 16 * epsilon(v));
                assert_true(get(v, x, i) == 0);
            }
            free(x), free(y), free(z), free(total);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_products_match_at_awkward_sizes),
        cmocka_unit_test(products_follow_a_list_of_rows),
        cmocka_unit_test(floats_multiply_in_double_where_they_lie),
        cmocka_unit_test(a_16_bit_copy_is_rounded_and_multiplies_like_its_values),
        cmocka_unit_test(sparse_products_match_the_dense_sums),
        cmocka_unit_test(vector_kernels_match_at_every_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
