/* The cost against a reference, its gradient and Hessian products against finite differences, and
 * the Hessian against those products. */
#include "model/problem.h"
#include "objective/gram.h"
#include "support/check.h"
#include "support/synthetic.h"

#include <stdlib.h>
#include <string.h>

enum { ROWS = 203, COLS = 9, WIDTH = COLS + 1, MOST = 5 * WIDTH };
static const double C = 0.3;

static toy rich_toy(generator *g, size_t rows, size_t cols, size_t classes, bool extras)
{
    toy t = make_toy(g, rows, cols, classes, 1);
    for (size_t i = 0; i < rows * cols; i++)
        t.X[i] = i % cols == 2 ? t.X[i] + 5 : i % cols == 4 || i % 3 == 0 ? 0 : t.X[i];
    if (!extras) return t;
    t.weights = calloc(rows, sizeof(double));
    t.offsets = calloc(rows * toy_q(&t), sizeof(double));
    t.targets = calloc(rows * classes, sizeof(double));
    for (size_t i = 0; i < rows; i++) {
        t.weights[i] = (double)(i % 4);
        for (size_t k = 0; k < toy_q(&t); k++) t.offsets[i * toy_q(&t) + k] = draw_normal(g);
        const double doubt = draw_uniform(g);
        for (size_t k = 0; k < classes; k++)
            t.targets[i * classes + k] =
                doubt / (double)classes + (1 - doubt) * ((size_t)t.labels[i] == k);
    }
    return t;
}

static long double reference_cost(const toy *t, const double *theta, const double *v, double step)
{
    double coef[MOST], intercept[MOST];
    for (size_t at = 0; at < toy_q(t) * WIDTH; at++)
        *(at % WIDTH < COLS ? &coef[at - at / WIDTH] : &intercept[at / WIDTH]) =
            theta[at] + step * v[at];
    return toy_objective(t, coef, intercept, C);
}

static void check_derivatives(generator *g, toy *t, const slg_data *data,
                              const slg_options *options)
{
    const int64_t q = (int64_t)toy_q(t);
    const size_t dim = q * WIDTH;
    const double h = 1e-5;
    double theta[MOST], v[MOST], gradient[MOST], product[MOST], moved[2][MOST], sides[2][MOST],
        cost = 0;
    for (size_t at = 0; at < dim; at++) theta[at] = draw_normal(g) / 3, v[at] = draw_normal(g);
    const slg_array point = slg_row_major(theta, SLG_F64, q, WIDTH);
    assert_ok(slg_cost_and_gradient(data, options, point, &cost, gradient, &error));
    assert_near(cost, (double)reference_cost(t, theta, v, 0), 1e-14);
    for (size_t at = 0; at < dim; at++) {
        double unit[MOST] = {0};
        unit[at] = 1;
        assert_near(
            gradient[at],
            (double)((reference_cost(t, theta, unit, h) - reference_cost(t, theta, unit, -h)) /
                     (2 * h)),
            1e-9);
    }
    assert_ok(slg_hessian_product(data, options, point, slg_row_major(v, SLG_F64, q, WIDTH),
                                  product, &error));
    for (size_t side = 0; side < 2; side++) {
        for (size_t at = 0; at < dim; at++) moved[side][at] = theta[at] + (side ? h : -h) * v[at];
        assert_ok(slg_cost_and_gradient(data, options,
                                        slg_row_major(moved[side], SLG_F64, q, WIDTH), &cost,
                                        sides[side], &error));
    }
    for (size_t at = 0; at < dim; at++)
        assert_near(product[at], (sides[1][at] - sides[0][at]) / (2 * h), 1e-7);
}

static void gradients_and_products_match_finite_differences(void **state)
{
    generator g = {1, 0};
    slg_options *options = options_from("C=0.3");
    for (size_t variety = 0; variety < (size_t)8 * STORAGES; variety++) {
        toy t = rich_toy(&g, ROWS, COLS, variety & 1 ? 4 : 2, variety & 2);
        slg_data *data = toy_data(&t, (storage)(variety / 8), variety & 4 ? SLG_F32 : SLG_F64);
        check_derivatives(&g, &t, data, options);
        slg_data_free(data);
        free_toy(&t);
    }
    slg_options_free(options);
}

/* Returns the largest difference between H v and the product, over the largest product. */
static double hessian_error(generator *g, slg_problem *problem, slg_gram request)
{
    slg_objective *objective = &problem->objective;
    slg_search *search = &problem->driver.search;
    const size_t q = objective->q, dim = slg_gram_order(objective, &request) * q;
    double *H = calloc(dim * dim, sizeof *H), *v = search->direction, *Hv = search->last_gradient,
           worst = 0, largest = 0;
    size_t *place = calloc(dim, sizeof *place);
    memset(v, 0, objective->dim * sizeof *v);
    for (size_t a = 0; a < dim; a++) {
        const size_t term = !request.features               ? a / q
                            : a / q < request.feature_count ? request.features[a / q]
                                                            : objective->terms - 1;
        v[place[a] = term * q + a % q] = draw_normal(g);
    }
    assert_ok(slg_hessian_compute(objective, &request, H, &error));
    assert_ok(slg_objective_multiply(objective, SLG_F64, v, Hv, NULL, &error));
    for (size_t a = 0; a < dim; a++) {
        double sum = objective->penalty.l2[place[a] / q] * v[place[a]];
        for (size_t b = 0; b < dim; b++) sum += H[a < b ? a * dim + b : b * dim + a] * v[place[b]];
        worst = fmax(worst, fabs(sum - Hv[place[a]]));
        largest = fmax(largest, fabs(sum - objective->penalty.l2[place[a] / q] * v[place[a]]));
    }
    free(H), free(place);
    return worst / largest;
}

static void the_hessian_matches_its_products_however_it_is_summed(void **state)
{
    generator g = {2, 0};
    slg_options *options = options_from("");
    for (size_t variety = 0; variety < (size_t)8 * STORAGES; variety++) {
        /* 9001 rows make float32 sums move into double on the way, whatever the storage. */
        const size_t rows = variety & 4 && variety >= 8 ? 2501 : 9001;
        toy t = rich_toy(&g, rows, variety & 4 ? 70 : COLS, variety & 1 ? 5 : 2, variety & 2);
        slg_data *data = toy_data(&t, (storage)(variety / 8), SLG_F64);
        slg_problem problem;
        assert_ok(slg_problem_create(&problem, data, options, 1 + (int)(variety % 3), &error));
        for (size_t at = 0; at < problem.objective.dim; at++)
            problem.driver.search.theta[at] = draw_normal(&g) / 5;
        assert_ok(slg_search_evaluate(&problem.driver.search, &error));

        slg_gram request = slg_hessian_request(&problem.objective, SLG_F64);
        assert_near(hessian_error(&g, &problem, request), 0, 1e-12);
        request.precision = SLG_F32;
        assert_near(hessian_error(&g, &problem, request), 0, 1e-5);
        request.sample = 2000;
        request.uniform = variety % 3 == 0;
        assert_near(hessian_error(&g, &problem, request), 0, 15 / sqrt(request.sample));
        request = slg_hessian_request(&problem.objective, SLG_F64);
        request.features = (const uint32_t[]){1, 2, 4}; /* sparse data keeps five columns */
        request.feature_count = 3;
        assert_near(hessian_error(&g, &problem, request), 0, 1e-12);
        slg_problem_free(&problem);
        slg_data_free(data);
        free_toy(&t);
    }
    slg_options_free(options);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_and_products_match_finite_differences),
        cmocka_unit_test(the_hessian_matches_its_products_however_it_is_summed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
