/* The textbook forms, step for step against their formulas, and the options of sgd. */
#include "core/random.h"
#include "support/check.h"
#include "support/fits.h"
#include "support/textbook.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { ROWS = 30, EPOCHS = 3 };
static const double ALPHA = 0.02, ETA = 0.1;
/* The widest has more classes, and more terms, than a vector has lanes. */
static const size_t SHAPES[][2] = {{4, 2}, {4, 3}, {19, 11}};

/* Off centre and two thirds 0, with weights of mean 1. */
static toy thin_toy(const size_t shape[2])
{
    generator g = {shape[1], 0};
    toy t = make_toy(&g, ROWS, shape[0], shape[1], 2);
    for (size_t at = 0; at < ROWS * t.cols; at++)
        t.X[at] = draw_uniform(&g) < 0.67 ? 0 : 1 + t.X[at];
    t.weights = calloc(ROWS, sizeof *t.weights);
    for (size_t i = 0; i < ROWS; i++) t.weights[i] = 0.5 + 0.5 * (double)(i % 3);
    return t;
}

static void assert_arrives_at(toy *t, storage layout, const double *expected, double tolerance,
                              const char *method, double l1_ratio)
{
    slg_data *data = toy_data(t, layout, SLG_F64);
    slg_model *model = fit_with(data, "%s learning_rate=%g alpha=%g l1_ratio=%g tol=0 max_iter=%d",
                                method, ETA, ALPHA, l1_ratio, EPOCHS);
    double theta[TEXTBOOK_ROOM], farthest = 0;
    textbook_theta(t, model, theta);
    for (size_t at = 0; at < textbook_dim(t); at++)
        if (!(fabs(theta[at] - expected[at]) <= farthest))
            farthest = fabs(theta[at] - expected[at]);
    if (!(farthest <= tolerance))
        fail_msg("%s, l1_ratio %g, %zu classes, layout %d: off by %.1e", method, l1_ratio,
                 t->classes, layout, farthest);
    slg_model_free(model);
    slg_data_free(data);
}

/* ---- sag and saga ---- */

/* With a table of whole gradients, and the draws of seed 0. */
static void average_gradients(const toy *t, bool unbiased, double l1_ratio, double *theta)
{
    static double table[ROWS][TEXTBOOK_ROOM];
    memset(table, 0, sizeof table);
    for (uint64_t step = 0; step < EPOCHS * ROWS; step++) {
        const size_t i = (size_t)(ROWS * slg_uniform(slg_hash(0, 0), step));
        double g[TEXTBOOK_ROOM];
        (void)textbook_row(t, i, theta, g);
        for (size_t at = 0; at < textbook_dim(t); at++) {
            double direction = (g[at] - table[i][at]) / (unbiased ? 1 : ROWS);
            for (size_t row = 0; row < ROWS; row++) direction += table[row][at] / ROWS;
            table[i][at] = g[at];
            theta[at] -= ETA * direction;
            if (!is_intercept(t, at))
                theta[at] = soft_threshold(theta[at], ETA * ALPHA * l1_ratio) /
                            (1 + ETA * ALPHA * (1 - l1_ratio));
        }
    }
}

static void sag_and_saga_take_the_published_steps(void **state)
{
    for (size_t shape = 0; shape < COUNT(SHAPES); shape++) {
        toy t = thin_toy(SHAPES[shape]);
        for (int variant = 0; variant < 4; variant++) {
            const char *method = variant ? "solver=saga" : "solver=sag";
            const double l1_ratio = variant ? (variant - 1) / 2.0 : 0;
            double theta[TEXTBOOK_ROOM] = {0};
            average_gradients(&t, variant > 0, l1_ratio, theta);
            assert_arrives_at(&t, BY_ROW, theta, 1e-13, method, l1_ratio);
            /* Lazy steps charge a run of L1 at once, which differs where a coefficient meets 0. */
            assert_arrives_at(&t, SPARSE_ROWS, theta, l1_ratio > 0 ? 1e-2 : 1e-13, method,
                              l1_ratio);
        }
        free_toy(&t);
    }
}

/* ---- sgd ---- */

typedef struct descent {
    const char *settings;
    double (*eta)(double steps);
    size_t batch, average;
    double l1_ratio, lazily; /* how far lazy steps may stray */
} descent;

static double constant(double steps) { return ETA; }
static double inverse_root(double steps) { return ETA / pow(1 + steps, 0.25); }
static double optimal(double steps) { return 1 / (1 / ETA + ALPHA * steps); }

#define SGD "solver=sgd shuffle=false "
static const descent DESCENTS[] = {
    {SGD "schedule=constant", constant, 1, 0, 0, 1e-13},
    {SGD "schedule=adaptive", constant, 1, 0, 0, 1e-13},
    {SGD "schedule=invscaling power_t=0.25", inverse_root, 1, 0, 0, 1e-13},
    {SGD "schedule=optimal", optimal, 1, 0, 0, 1e-13},
    {SGD "batch_size=5", optimal, 5, 0, 0, 1e-13},
    {SGD "schedule=constant batch_size=7", constant, 7, 0, 0, 1e-13},
    {SGD "schedule=constant batch_size=1000", constant, ROWS, 0, 0, 1e-13},
    {SGD "schedule=constant average=1", constant, 1, 1, 0, 1e-13},
    {SGD "average=40", optimal, 1, 40, 0, 1e-5},
    {SGD "schedule=constant", constant, 1, 0, 1, 1e-13},
    {SGD "batch_size=5", optimal, 5, 0, 0.5, 1e-3},
    {SGD "average=40", optimal, 1, 40, 0.5, 1e-3}};

/* L1 by cumulative truncation (Tsuruoka, Tsujii and Ananiadou 2009), afresh in each epoch. */
static void truncate_by(double charged, double *paid, double *x)
{
    const double before = *x;
    *x = before > 0 ? fmax(before - (charged - *paid), 0) : fmin(before + (charged + *paid), 0);
    *paid += before - *x;
}

static void descend(const toy *t, const descent *d, double *result)
{
    double theta[TEXTBOOK_ROOM] = {0}, steps = 0, averaged = 0;
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        double paid[TEXTBOOK_ROOM] = {0}, charged = 0;
        for (size_t first = 0; first < ROWS; first += d->batch) {
            const size_t count = first + d->batch < ROWS ? d->batch : ROWS - first;
            double g[TEXTBOOK_ROOM], mean[TEXTBOOK_ROOM] = {0};
            for (size_t i = first; i < first + count; i++) {
                (void)textbook_row(t, i, theta, g);
                for (size_t at = 0; at < textbook_dim(t); at++) mean[at] += g[at] / (double)count;
            }
            const double eta = d->eta(steps++);
            charged += eta * ALPHA * d->l1_ratio;
            averaged = d->average > 0 && steps > (double)d->average ? averaged + 1 : 1;
            for (size_t at = 0; at < textbook_dim(t); at++) {
                const double l2 = is_intercept(t, at) ? 0 : ALPHA * (1 - d->l1_ratio);
                theta[at] -= eta * (mean[at] + l2 * theta[at]);
                if (!is_intercept(t, at)) truncate_by(charged, paid + at, theta + at);
                result[at] += (theta[at] - result[at]) / averaged;
            }
        }
    }
}

static void sgd_follows_its_schedule_in_batches_and_averages(void **state)
{
    for (size_t shape = 0; shape < COUNT(SHAPES); shape++) {
        toy t = thin_toy(SHAPES[shape]);
        for (const descent *d = DESCENTS; d < DESCENTS + COUNT(DESCENTS); d++) {
            double theta[TEXTBOOK_ROOM] = {0};
            descend(&t, d, theta);
            assert_arrives_at(&t, BY_ROW, theta, 1e-13, d->settings, d->l1_ratio);
            assert_arrives_at(&t, SPARSE_ROWS, theta, d->lazily, d->settings, d->l1_ratio);
        }
        free_toy(&t);
    }
}

static void sgd_resumes_where_it_stopped(void **state)
{
    toy t = thin_toy(SHAPES[1]);
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    for (const descent *d = DESCENTS; d < DESCENTS + COUNT(DESCENTS); d++) {
        slg_model *models[3];
        static const int epochs[] = {5, 2, 3};
        for (size_t m = 0; m < 3; m++)
            models[m] = fit_from(m == 2 ? models[1] : NULL, data,
                                 "%s learning_rate=%g l1_ratio=%g tol=0 max_iter=%d", d->settings,
                                 ETA, d->l1_ratio, epochs[m]);
        assert_near(distance_between(models[0], models[2]), 0, 1e-13);
        assert_near(number_of(models[2], "steps"), 5 * ROWS, 0);
        for (size_t m = 0; m < 3; m++) slg_model_free(models[m]);
    }
    slg_data_free(data);
    free_toy(&t);
}

/* The relative gap at which a fit of a noisy toy ends. */
static double gap_of(const char *settings, const char *status)
{
    toy t = make_toy(&(generator){5, 0}, 400, 6, 3, 2);
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    slg_model *model = fit_with(data, "solver=sgd %s", settings);
    if (!ended_in(model, status)) fail_msg("%s: the status is not %s", settings, status);
    const double *coef = numbers_of(model, "coef"), *b = numbers_of(model, "intercept");
    const double gap = (double)(toy_objective(&t, coef, b, 1) / toy_optimum(&t, coef, b, true, 1));
    slg_model_free(model);
    slg_data_free(data);
    free_toy(&t);
    return gap - 1;
}

static void averaging_and_the_adaptive_schedule_quell_a_constant_steps_noise(void **state)
{
    const double noise =
        gap_of("learning_rate=0.1 schedule=constant max_iter=50", "iteration limit");
    assert_true(noise > 1e-2);
    assert_true(gap_of("learning_rate=0.1 schedule=constant max_iter=50 average=400",
                       "iteration limit") < noise / 10);
    assert_true(gap_of("learning_rate=0.1 schedule=adaptive stopping=stall tol=1e-3", "converged") <
                noise / 100);
}

static void every_schedule_has_a_sound_default_step(void **state)
{
    assert_true(gap_of("tol=1e-5", "converged") < 1e-5);
    assert_true(gap_of("tol=1e-4 batch_size=16", "converged") < 1e-4);
    assert_true(gap_of("tol=1e-3 average=400", "converged") < 1e-3);
    assert_true(gap_of("tol=1e-3 schedule=invscaling", "converged") < 1e-3);
    assert_true(gap_of("tol=1e-3 schedule=adaptive", "converged") < 1e-3);
    assert_true(gap_of("tol=1e-2 schedule=constant average=1", "converged") < 1e-2);
}

static void early_stopping_trains_on_the_rest_until_accuracy_stalls(void **state)
{
    toy t = make_toy(&(generator){6, 0}, 400, 6, 2, 2);
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    /* No epoch can raise the accuracy by 1, so all but the first are idle. */
    slg_model *model = fit_with(data, "solver=sgd learning_rate=0.01 early_stopping=true tol=1 "
                                      "validation_fraction=0.25 n_iter_no_change=3");
    assert_true(ended_in(model, "converged"));
    assert_near(number_of(model, "iterations"), 4, 0);
    assert_near(number_of(model, "steps") / 4, 300, 1);
    slg_model_free(model);

    slg_options *options = options_from("solver=sgd early_stopping=true validation_fraction=1e-4");
    assert_fails(slg_fit(data, options, &model, &error), SLG_EINVAL, "none to hold out");
    slg_options_free(options);
    slg_data_free(data);
    free_toy(&t);
}

/* ---- All four first-order methods ---- */

static const char *const METHODS[] = {"gd", "sag", "saga", "sgd schedule=constant"};

static void too_long_a_step_is_reported_and_never_gives_nan(void **state)
{
    static const double rates[] = {300, 1e8, 1e150, 1e308};
    for (size_t shape = 0; shape < 2; shape++)
        for (storage layout = BY_ROW; layout < STORAGES; layout += SPARSE_ROWS) {
            toy t = thin_toy(SHAPES[shape]);
            slg_data *data = toy_data(&t, layout, SLG_F64);
            for (size_t run = 0; run < COUNT(METHODS) * COUNT(rates); run++) {
                const char *method = METHODS[run / COUNT(rates)];
                const double rate = rates[run % COUNT(rates)];
                slg_model *model =
                    fit_with(data, "solver=%s learning_rate=%g C=100 max_iter=50", method, rate);
                if (!ended_in(model, "diverged")) fail_msg("%s at %g: not diverged", method, rate);
                assert_near(distance_between(model, model), 0, 0);
                assert_true(isfinite(number_of(model, "objective")));
                slg_model_free(model);
            }
            slg_data_free(data);
            free_toy(&t);
        }
}

/* Steering in float32 would leave an error of 1e-7, and centring or scaling one of order 1. */
static void a_textbook_first_step_is_along_the_plain_gradient_at_zero(void **state)
{
    static const char *const forms[] = {"gd", "gd learning_rate=0.1", "lbfgs"};
    toy t = make_toy(&(generator){7, 0}, 40000, 40, 3, 2);
    for (size_t at = 0; at < t.rows * t.cols; at++) t.X[at] = (t.X[at] + 1) * (double)(1 + at % 4);
    slg_data *data = toy_data(&t, BY_ROW, SLG_F32);
    double theta[TEXTBOOK_ROOM] = {0}, g[TEXTBOOK_ROOM];
    long double sum[TEXTBOOK_ROOM] = {0};
    for (size_t i = 0; i < t.rows; i++) {
        (void)textbook_row(&t, i, theta, g);
        for (size_t at = 0; at < textbook_dim(&t); at++) sum[at] += g[at];
    }
    size_t top = 0; /* an entry that nearly cancels would make a poor unit */
    for (size_t at = 0; at < textbook_dim(&t); at++)
        if (fabsl(sum[at]) > fabsl(sum[top])) top = at;
    for (size_t form = 0; form < COUNT(forms); form++) {
        slg_model *model =
            fit_with(data, "solver=%s preconditioner=none init=zeros sampling=uniform max_iter=1",
                     forms[form]);
        assert_near(numbers_of(model, "history")[4], log(3), 1e-13);
        textbook_theta(&t, model, theta);
        for (size_t at = 0; at < textbook_dim(&t); at++)
            assert_near(theta[at] / theta[top], (double)(sum[at] / sum[top]), 5e-14);
        slg_model_free(model);
    }
    slg_data_free(data);
    free_toy(&t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sag_and_saga_take_the_published_steps),
        cmocka_unit_test(sgd_follows_its_schedule_in_batches_and_averages),
        cmocka_unit_test(sgd_resumes_where_it_stopped),
        cmocka_unit_test(averaging_and_the_adaptive_schedule_quell_a_constant_steps_noise),
        cmocka_unit_test(every_schedule_has_a_sound_default_step),
        cmocka_unit_test(early_stopping_trains_on_the_rest_until_accuracy_stalls),
        cmocka_unit_test(too_long_a_step_is_reported_and_never_gives_nan),
        cmocka_unit_test(a_textbook_first_step_is_along_the_plain_gradient_at_zero)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
