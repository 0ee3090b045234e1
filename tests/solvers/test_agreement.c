/* Solver x form x penalty x classes x weights x precision x layout: one optimum for all. */
#include "support/check.h"
#include "support/fits.h"
#include "support/textbook.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct solver {
    const char *name, *settings;
    bool takes_l1;
    double gap; /* the relative distance from the least objective that it must reach */
} solver;

static const solver SOLVERS[] = {
    {"auto", "tol=1e-10", true, 1e-10},       {"lbfgs", "tol=1e-10", false, 1e-10},
    {"newton-cg", "tol=1e-10", false, 1e-10}, {"newton-cholesky", "tol=1e-10", false, 1e-10},
    {"newton-cd", "tol=1e-10", true, 1e-10},  {"gd", "tol=1e-10", false, 1e-10},
    {"sag", "tol=1e-10", false, 1e-10},       {"saga", "tol=1e-10", true, 1e-10},
    {"sgd", "tol=1e-3", true, 1e-3}};

static const char *const FORMS[] = {"", "preconditioner=none init=zeros sampling=uniform"};

typedef struct penalty {
    double C, l1_ratio;
} penalty;

static const penalty PENALTIES[] = {{0.5, 0}, {INFINITY, 0}, {0.4, 1}, {0.3, 0.5}};

/* Half of X is 0, and all of it is exact in float32. Weights are 0, 1, 2 or 3. */
static toy table_toy(size_t classes, bool weighted)
{
    generator g = {classes, 0};
    toy t = make_toy(&g, 90, 5, classes, 1.5);
    for (size_t at = 0; at < t.rows * t.cols; at++)
        t.X[at] = draw_uniform(&g) < 0.5 ? 0 : (float)t.X[at];
    if (weighted) t.weights = calloc(t.rows, sizeof *t.weights);
    for (size_t i = 0; weighted && i < t.rows; i++) t.weights[i] = (double)draw_between(&g, 0, 3);
    return t;
}

static slg_model *fit_by(const solver *s, const char *form, penalty p, const slg_data *data)
{
    return fit_with(data, "solver=%s %s %s C=%g l1_ratio=%g", s->name, s->settings, form, p.C,
                    p.l1_ratio);
}

typedef struct problem {
    toy *t;
    penalty p;
    double least, best[TEXTBOOK_ROOM];
} problem;

/* Frees the model. */
static bool is_optimal(const problem *known, const solver *s, slg_model *model)
{
    const toy *t = known->t;
    double theta[TEXTBOOK_ROOM], farthest = 0;
    textbook_theta(t, model, theta);
    const double f =
        textbook_objective(t, textbook_penalty_of(t, known->p.C, known->p.l1_ratio), theta);
    bool same_zeros = true;
    for (size_t at = 0; at < textbook_dim(t); at++) {
        farthest = fmax(farthest, fabs(theta[at] - known->best[at]));
        same_zeros = same_zeros && (theta[at] == 0) == (known->best[at] == 0);
    }
    const char *ran = slg_report_text(slg_model_report(model), "solver");
    const bool well = ended_in(model, "converged") && fabs(f / known->least - 1) <= s->gap &&
                      fabs(number_of(model, "objective") - f) <= 1e-13 &&
                      farthest <= 10 * sqrt(s->gap) && (same_zeros || s->gap > 1e-10) &&
                      (s == SOLVERS || strcmp(ran, s->name) == 0);
    if (!well)
        print_error("%s, C %g, l1_ratio %g, %zu classes, weights %d: %s, gap %.1e, off by %.1e\n",
                    s->name, known->p.C, known->p.l1_ratio, t->classes, t->weights != NULL,
                    slg_report_text(slg_model_report(model), "status"), f / known->least - 1,
                    farthest);
    slg_model_free(model);
    return well;
}

static int misses_on(const problem *known, slg_data *data)
{
    int misses = 0;
    for (const solver *s = SOLVERS; s < SOLVERS + COUNT(SOLVERS); s++)
        for (size_t form = 0; form < COUNT(FORMS); form++)
            if (s->takes_l1 || known->p.l1_ratio == 0)
                misses += !is_optimal(known, s, fit_by(s, FORMS[form], known->p, data));
    slg_data_free(data);
    return misses;
}

static problem solved(toy *t, penalty p)
{
    problem known = {.t = t, .p = p};
    known.least = textbook_optimum(t, textbook_penalty_of(t, p.C, p.l1_ratio), known.best);
    return known;
}

static void every_combination_reaches_the_same_optimum(void **state)
{
    int misses = 0;
    for (size_t kind = 0; kind < 4; kind++) {
        toy t = table_toy(2 + kind / 2, kind % 2);
        for (size_t p = 0; p < COUNT(PENALTIES); p++) {
            const problem known = solved(&t, PENALTIES[p]);
            for (storage layout = BY_ROW; layout < STORAGES; layout++)
                misses += misses_on(&known, toy_data(&t, layout, SLG_F64)) +
                          misses_on(&known, toy_data(&t, layout, SLG_F32));
        }
        free_toy(&t);
    }
    assert_int_equal(misses, 0);
}

/* Each row as many times as its weight says, and no weights. */
static toy spelt_out(const toy *t)
{
    toy copy = {.cols = t->cols,
                .classes = t->classes,
                .X = calloc(3 * t->rows * t->cols, sizeof(double)),
                .labels = calloc(3 * t->rows, sizeof(int32_t))};
    for (size_t i = 0; i < t->rows; i++)
        for (int times = 0; times < (int)t->weights[i]; times++, copy.rows++) {
            memcpy(copy.X + copy.rows * t->cols, t->X + i * t->cols, t->cols * sizeof(double));
            copy.labels[copy.rows] = t->labels[i];
        }
    return copy;
}

static void weight_2_is_a_repeated_row_and_weight_0_a_removed_one(void **state)
{
    int misses = 0;
    for (size_t classes = 2; classes <= 3; classes++) {
        toy weighted = table_toy(classes, true), repeated = spelt_out(&weighted);
        for (size_t i = 0; i < weighted.rows; i++) /* such a row must not even set a step size */
            if (weighted.weights[i] == 0) weighted.X[i * weighted.cols] = 1e9;
        for (size_t p = 0; p < COUNT(PENALTIES); p++) {
            const problem known = solved(&repeated, PENALTIES[p]);
            misses += misses_on(&known, toy_data(&repeated, BY_ROW, SLG_F64)) +
                      misses_on(&known, toy_data(&weighted, BY_ROW, SLG_F64)) +
                      misses_on(&known, toy_data(&weighted, SPARSE_ROWS, SLG_F64));
        }
        free_toy(&weighted), free_toy(&repeated);
    }
    assert_int_equal(misses, 0);
}

static void a_solver_that_cannot_take_a_penalty_says_which_can(void **state)
{
    static const char *const requests[][2] = {
        {"penalty=l1", "L1 or elastic-net penalty; these can: auto, newton-cd, saga, sgd"},
        {"l1_ratio=0.1", "L1 or elastic-net penalty; these can: auto, newton-cd, saga, sgd"},
        {"lower=0", "bounds; these can: auto, newton-cd"}};
    toy t = table_toy(2, false);
    slg_data *data = toy_data(&t, BY_ROW, SLG_F64);
    for (const solver *s = SOLVERS; s < SOLVERS + COUNT(SOLVERS); s++)
        for (size_t r = 0; r < COUNT(requests); r++) {
            if (r < 2 ? s->takes_l1 : s == SOLVERS || strcmp(s->name, "newton-cd") == 0) continue;
            slg_options *options = options_from(requests[r][0]);
            assert_ok(slg_options_set(options, "solver", s->name, &error));
            slg_model *model = NULL;
            assert_fails(slg_fit(data, options, &model, &error), SLG_EOPTION, requests[r][1]);
            assert_non_null(strstr(error.message, s->name));
            slg_options_free(options);
        }
    slg_data_free(data);
    free_toy(&t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_combination_reaches_the_same_optimum),
        cmocka_unit_test(weight_2_is_a_repeated_row_and_weight_0_a_removed_one),
        cmocka_unit_test(a_solver_that_cannot_take_a_penalty_says_which_can)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
