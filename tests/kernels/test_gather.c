/* Gathered tiles, and what is made of them, against the formulas in long double. */
#include "kernels/variants.h"

#include "kernels/gather.h"

enum { HEIGHT = 41, WIDTH = 37, TRIALS = 300 };

static const variant DOUBLES = {SLG_ISA_BASELINE, SLG_F64};

static void *tile_buffer(variant v, size_t rows, size_t cols)
{
    return calloc(slg_tile_room(rows, cols), slg_real_size(v.type));
}

static void check_derived_tiles(variant v, const slg_tile *X, void *buffer)
{
    const slg_gather_table *table = slg_gather_kernels(v.isa, v.type);
    void *room = tile_buffer(v, X->rows, X->cols * (X->cols + 1) / 2);
    const slg_tile Z = table->column_products(X, room);
    assert_int_equal(Z.cols, X->cols * (X->cols + 1) / 2);
    for (size_t i = 0; i < X->rows; i++)
        for (size_t j = 0, at = 0; j < X->cols; j++)
            for (size_t l = j; l < X->cols; l++, at++)
                assert_near((double)element(v, &Z, i, at),
                            (double)(element(v, X, i, j) * element(v, X, i, l)), 4 * epsilon(v));
    table->square(X, buffer);
    for (size_t i = 0; i < X->rows; i++)
        for (size_t j = 0, at = 0; j < X->cols; at += X->cols - j, j++)
            assert_true(element(v, X, i, j) == element(v, &Z, i, at));
    free(room);
}

static void check_moments(variant v, const slg_tile *X, const double *weights, generator *g)
{
    const slg_panel origin = random_panel(v, g, 1, X->cols, 1),
                    out = random_panel(v, g, 3, X->cols, 0);
    const size_t line = out.stride * slg_real_size(v.type);
    slg_gather_kernels(v.isa, v.type)
        ->add_moments(X, weights,
                      &(slg_moments){origin.values, out.values, (char *)out.values + line,
                                     (char *)out.values + 2 * line});
    for (size_t j = 0; j < X->cols; j++) {
        long double expected[3] = {0};
        for (size_t i = 0; i < X->rows; i++) {
            const long double d = element(v, X, i, j) - entry(v, origin, 0, j),
                              s = weights ? weights[i] : 1;
            expected[0] += s * d;
            expected[1] += s * d * d;
            if (s > 0) expected[2] = fmaxl(expected[2], fabsl(d));
        }
        for (size_t k = 0; k < 3; k++)
            assert_near((double)entry(v, out, k, j), (double)expected[k], 16 * HEIGHT * epsilon(v));
    }
    free(origin.values), free(out.values);
}

static void check_request(variant v, generator *g)
{
    const variant source = {v.isa, draw_between(g, 0, 1) ? SLG_F32 : SLG_F64};
    void *values = random_reals(source, g, (size_t)HEIGHT * WIDTH, 1);
    double *centre = random_reals(DOUBLES, g, WIDTH, 1),
           *scale = random_reals(DOUBLES, g, WIDTH, 1);
    double row_scale[3 * SLG_PAD] = {0};
    int64_t row_list[HEIGHT];
    uint32_t col_list[WIDTH];
    for (size_t i = 0; i < HEIGHT; i++)
        row_list[i] = (int64_t)draw_between(g, 0, HEIGHT - 1),
        row_scale[i] = i % 4 == 3 ? 0 : draw_uniform(g);
    for (size_t j = 0; j < WIDTH; j++) col_list[j] = (uint32_t)draw_between(g, 0, WIDTH - 1);

    const size_t choices = draw_between(g, 0, 63), rows = draw_between(g, 1, HEIGHT);
    const slg_gather request = {
        (choices & 1 ? slg_col_major : slg_row_major)(values, source.type, HEIGHT, WIDTH),
        HEIGHT - rows,
        rows,
        draw_between(g, 1, WIDTH),
        choices & 2 ? row_list : NULL,
        choices & 4 ? col_list : NULL,
        choices & 8 ? centre : NULL,
        choices & 8 ? scale : NULL,
        choices & 16 ? row_scale : NULL,
        choices & 32};
    void *buffer = tile_buffer(v, rows, request.cols + request.ones);
    const slg_tile X = slg_gather_kernels(v.isa, v.type)->gather(&request, buffer);
    assert_int_equal(X.cols, request.cols + request.ones);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < X.cols; j++) {
            long double x = 1;
            if (j < request.cols)
                x = slg_at(request.X,
                           request.row_list ? row_list[i] : (int64_t)(request.first_row + i),
                           request.col_list ? col_list[j] : (int64_t)j);
            if (j < request.cols && request.centre) x = (x - centre[j]) * scale[j];
            assert_near((double)element(v, &X, i, j),
                        (double)(x * (request.row_scale ? row_scale[i] : 1)), 4 * epsilon(v));
        }
    check_moments(v, &X, request.row_scale, g);
    check_derived_tiles(v, &X, buffer);
    free(values), free(centre), free(scale), free(buffer);
}

static void tiles_match_for_every_kind_of_request(void **state)
{
    generator g = {1, 0};
    FOR_EACH_VARIANT (v)
        for (int trial = 0; trial < TRIALS; trial++) check_request(v, &g);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(tiles_match_for_every_kind_of_request)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
