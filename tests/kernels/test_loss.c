/* The loss kernels against the formulas in long double. */
#include "kernels/variants.h"

#include "kernels/loss.h"

enum { MOST_ROWS = 2064, MOST_Q = 17 };

static int32_t labels[MOST_ROWS];
static double weights[MOST_ROWS], offsets[MOST_ROWS * MOST_Q], softening[MOST_ROWS * MOST_Q],
    curvature[MOST_ROWS * MOST_Q];

static size_t classes_for(size_t q) { return q == 1 ? 2 : q; }

/* With extras, rows have weights, offsets, and a fifth of their target spread over all classes. */
static slg_rows random_rows(generator *g, size_t count, size_t q, bool extras)
{
    for (size_t i = 0; i < count; i++) {
        labels[i] = (int32_t)draw_between(g, 0, classes_for(q) - 1);
        weights[i] = i % 5 == 4 ? 0 : 2 * draw_uniform(g);
        for (size_t k = 0; k < q; k++) {
            offsets[slg_strip_at(i, k, q)] = draw_normal(g);
            softening[slg_strip_at(i, k, q)] =
                0.2 * (((size_t)labels[i] == k + (q == 1)) - 1 / (double)classes_for(q));
        }
    }
    return (slg_rows){.count = count,
                      .labels = labels,
                      .weights = extras ? weights : NULL,
                      .offsets = extras ? offsets : NULL,
                      .softening = extras ? softening : NULL,
                      .curvature = curvature};
}

/* Sets p and y for each score of row i, and returns its loss. */
static long double reference_row(variant v, const slg_rows *rows, slg_panel z, size_t i,
                                 long double *p, long double *y)
{
    const size_t q = z.lines;
    long double total = q == 1, linear = 0;
    for (size_t k = 0; k < q; k++) {
        const long double score =
            entry(v, z, k, i) + (rows->offsets ? offsets[slg_strip_at(i, k, q)] : 0);
        y[k] = ((size_t)labels[i] == k + (q == 1)) -
               (rows->softening ? softening[slg_strip_at(i, k, q)] : 0);
        total += p[k] = expl(score);
        linear += y[k] * score;
    }
    for (size_t k = 0; k < q; k++) p[k] /= total;
    return logl(total) - linear;
}

static void check_rows(variant v, generator *g, size_t count, size_t q, bool extras)
{
    const slg_loss_table *table = slg_loss_kernels(v.isa, v.type);
    const slg_rows rows = random_rows(g, count, q, extras);
    generator same = *g;
    const slg_panel z = random_panel(v, &same, q, count, 5),
                    change = random_panel(v, &same, q, count, 1);
    const slg_panel r = random_panel(v, g, q, count, 5), curved = random_panel(v, g, q, count, 1),
                    d = random_panel(v, g, q, count, 1);
    const double loss = table->residuals(&rows, r), reach = table->curve(&rows, curved),
                 tolerance = 32 * epsilon(v);
    table->variances(&rows, d);
    double sums[MOST_Q] = {0};
    table->add_sums(count, r, sums);

    long double true_loss = 0, true_reach = 0, true_sums[MOST_Q] = {0}, p[MOST_Q], y[MOST_Q];
    for (size_t i = 0; i < count; i++) {
        const long double s = extras ? weights[i] : 1;
        true_loss += s * reference_row(v, &rows, z, i, p, y);
        long double mean = 0;
        for (size_t k = 0; k < q; k++) mean += p[k] * entry(v, change, k, i);
        for (size_t k = 0; k < q; k++) {
            const long double relative = entry(v, change, k, i) - mean;
            assert_near((double)entry(v, r, k, i), (double)(s * (p[k] - y[k])), tolerance);
            assert_near((double)entry(v, curved, k, i), (double)(s * p[k] * relative), tolerance);
            assert_near((double)entry(v, d, k, i), (double)(s * p[k] * (1 - p[k])), tolerance);
            true_sums[k] += s * (p[k] - y[k]);
            if (s > 0)
                true_reach = fmaxl(true_reach, q == 1 ? fabsl(entry(v, change, 0, i)) : relative);
        }
    }
    assert_near(loss, (double)true_loss, 4 * tolerance * (double)count);
    assert_near(reach, (double)true_reach, tolerance);
    for (size_t k = 0; k < q; k++)
        assert_near(sums[k], (double)true_sums[k], tolerance * (double)count);
    free(z.values), free(change.values), free(r.values), free(curved.values), free(d.values);
}

static void loss_and_derivatives_match_at_every_length(void **state)
{
    static const size_t scores[] = {1, 2, 3, MOST_Q};
    generator g = {1, 0};
    FOR_EACH_VARIANT (v)
        for (size_t i = 0; i < 2 * COUNT(scores); i++) {
            for (size_t count = 1; count <= 33; count++)
                check_rows(v, &g, count, scores[i / 2], i % 2);
            check_rows(v, &g, MOST_ROWS - 3, scores[i / 2],
                       i % 2); /* products that would overflow */
        }
}

/* The loss and first residual of one row whose scores are all `rest`, but for its label's. */
static double one_row(variant v, size_t q, double rest, double own, double *residual)
{
    generator g = {0, 0};
    const slg_loss_table *table = slg_loss_kernels(v.isa, v.type);
    const slg_panel z = random_panel(v, &g, q, 1, 1);
    table->fill(1, (const double[]){own, rest, rest}, z);
    labels[0] = q == 1;
    const double loss =
        table->residuals(&(slg_rows){.count = 1, .labels = labels, .curvature = curvature}, z);
    *residual = (double)entry(v, z, 0, 0);
    free(z.values);
    return loss;
}

static void tiny_losses_keep_their_digits_and_large_scores_do_not_overflow(void **state)
{
    FOR_EACH_VARIANT (v) {
        const double margin = v.type == SLG_F32 ? 30 : 200, tiny = exp(-margin);
        double residual = 0;
        assert_near(one_row(v, 1, 0, margin, &residual) / tiny, 1, 4 * epsilon(v));
        assert_near(residual / tiny, -1, 4 * epsilon(v));
        assert_near(one_row(v, 3, 1000, 1000 + margin, &residual) / tiny, 2, 8 * epsilon(v));
        assert_near(residual / tiny, -2, 8 * epsilon(v));
        assert_near(one_row(v, 1, 0, -0x1p60, &residual), 0x1p60, 0);
        assert_near(residual, -1, 0);
        assert_near(one_row(v, 3, 1e4, 0, &residual), 1e4 + M_LN2, 1e4 * epsilon(v));
        assert_true(isnan(one_row(v, 3, NAN, 0, &residual)));
        assert_true(isnan(one_row(v, 1, 0, NAN, &residual)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loss_and_derivatives_match_at_every_length),
        cmocka_unit_test(tiny_losses_keep_their_digits_and_large_scores_do_not_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
