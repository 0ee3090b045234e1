/* All the folds of a binary model as one problem with a score for each fold, in which a row counts
 * only for the folds that train on it. With one score a pass waits on memory, so the others come
 * almost free, and the folds are so alike that one preconditioner serves them all. */
#include "model/cv.h"

#include "core/numbers.h"

#include <string.h>

enum { MOST_FOLDS = 16 };
static const double LEAST_ENTRIES = 1e6; /* smaller data stays in cache */

typedef struct joint {
    slg_cv *cv;
    slg_problem *whole; /* on all the rows; it lends its design and its penalty */
    slg_objective objective;
    slg_driver driver;
    double *shares;
    double totals[MOST_FOLDS][2]; /* the weight that each fold trains on, by class */
    slg_data tests[MOST_FOLDS];
    double *theta, *coef; /* of one fold */
    slg_arena arena;
} joint;

static slg_status could_pay(slg_cv *cv, bool *could, slg_error *err)
{
    slg_problem *whole = &cv->all.whole;
    const slg_settings *settings = &cv->all.options.solver;
    const slg_rows *rows = &whole->response.rows;
    *could = cv->all.kind == SLG_KIND_BINARY && !cv->callbacks.make &&
             cv->deal.count <= MOST_FOLDS && cv->l1_ratios.count == 1 &&
             cv->l1_ratios.values[0] == 0 && !cv->all.options.standardize &&
             settings->method == SLG_AUTO && settings->preconditioner == SLG_PRECONDITION_AUTO &&
             settings->tol > 0 && !rows->offsets && !rows->softening && !whole->design.sparse &&
             whole->design.all_entries >= LEAST_ENTRIES &&
             whole->design.rows >= 4 * whole->design.cols && slg_sharing_pays(&whole->design);
    for (size_t i = 0; *could && i < cv->Cs.count; i++) {
        SLG_TRY(slg_problem_set_penalty(whole, cv->Cs.values[i], 0, err));
        *could = whole->objective.penalty.smooth && !whole->objective.penalty.has_free_feature;
    }
    return SLG_OK;
}

/* The folds are alike if each trains on about half the weight or more of each class. */
static slg_status deal_shares(joint *j, bool *alike, slg_error *err)
{
    const slg_cv *cv = j->cv;
    const slg_rows *rows = &j->whole->response.rows;
    const size_t folds = cv->deal.count;
    j->shares = SLG_TAKE(&j->arena, double, slg_round_up(rows->count, SLG_PAD) * folds);
    double all[2] = {0, 0};
    for (size_t i = 0; i < rows->count; i++)
        all[rows->labels[i]] += rows->weights ? rows->weights[i] : 1;
    *alike = all[0] > 0 && all[1] > 0;
    for (size_t fold = 0; fold < folds; fold++) {
        slg_array train, test;
        SLG_TRY(slg_fold_rows(&cv->deal, fold, false, &j->arena, &train, err));
        SLG_TRY(slg_fold_rows(&cv->deal, fold, true, &j->arena, &test, err));
        j->tests[fold] = slg_fold_view(cv->all.data, test);
        double *totals = j->totals[fold];
        for (int64_t at = 0; at < train.rows; at++) {
            const size_t i = (size_t)((const int64_t *)train.ptr)[at];
            j->shares[slg_strip_at(i, fold, folds)]++;
            totals[rows->labels[i]] += rows->weights ? rows->weights[i] : 1;
        }
        *alike = *alike && totals[0] > 0.45 * all[0] && totals[1] > 0.45 * all[1];
    }
    return SLG_OK;
}

static slg_status set_up(joint *j, slg_arena *lasting, slg_error *err)
{
    slg_problem *whole = j->whole;
    const size_t folds = j->cv->deal.count, n = whole->design.cols;
    slg_rows rows = whole->response.rows;
    rows.shares = j->shares;
    SLG_TRY(slg_objective_create(&j->objective, &whole->design, rows, folds,
                                 whole->objective.intercept, err));
    j->objective.float_steering = true;
    j->objective.lasting = j->cv->Cs.count > 2;
    j->objective.penalty.has_free_feature = false;
    slg_settings settings = j->cv->all.options.solver;
    settings.tol /= (double)folds; /* the gap is that of the sum */
    SLG_TRY(slg_driver_create(&j->driver, &j->objective, &settings, err));
    for (size_t fold = 0; j->objective.intercept && fold < folds; fold++)
        j->driver.search.theta[n * folds + fold] = log(j->totals[fold][1] / j->totals[fold][0]);
    j->cv->starts = SLG_TAKE(lasting, double, j->cv->Cs.count * j->objective.terms);
    SLG_TRY(slg_arena_check(lasting, err));
    j->theta = SLG_TAKE(&j->arena, double, n + 1);
    j->coef = SLG_TAKE(&j->arena, double, n + 1);
    return slg_arena_check(&j->arena, err);
}

static slg_status score_fold(joint *j, size_t fold, size_t point, slg_error *err)
{
    const slg_cv *cv = j->cv;
    const slg_search *search = &j->driver.search;
    const size_t n = cv->all.data->cols, fit = fold * cv->Cs.count + point;
    double *coef = cv->coef ? cv->coef + fit * n : memset(j->coef, 0, n * sizeof *coef);
    double *intercept = cv->coef ? cv->intercept + fit : j->coef + n;
    for (size_t term = 0; term < j->objective.terms; term++) {
        j->theta[term] = search->theta[term * cv->deal.count + fold];
        cv->starts[point * j->objective.terms + term] += j->theta[term] / (double)cv->deal.count;
    }
    slg_problem_export(j->whole, j->theta, coef, intercept);
    cv->iterations[fit] = (double)search->iteration;
    cv->unconverged[fold] += search->outcome != SLG_CONVERGED;
    return slg_cv_score(&cv->all, coef, intercept, &j->tests[fold], &cv->scores[fit], err);
}

static slg_status follow(joint *j, slg_error *err)
{
    const slg_cv *cv = j->cv;
    slg_search *search = &j->driver.search;
    for (size_t point = 0; point < cv->Cs.count; point++) {
        SLG_TRY(slg_problem_set_penalty(j->whole, cv->Cs.values[point], 0, err));
        slg_search_change_l2(search, j->whole->objective.penalty.l2);
        SLG_TRY(slg_driver_solve(&j->driver, err));
        if (search->outcome == SLG_INTERRUPTED)
            return slg_fail(err, SLG_ESTOPPED, "the progress callback stopped the fit at C = %g",
                            cv->Cs.values[point]);
        for (size_t fold = 0; fold < cv->deal.count; fold++)
            SLG_TRY(score_fold(j, fold, point, err));
    }
    return SLG_OK;
}

slg_status slg_cv_try_jointly(slg_cv *cv, slg_arena *arena, bool *tried, slg_error *err)
{
    joint j = {.cv = cv, .whole = &cv->all.whole};
    slg_status status = could_pay(cv, tried, err);
    if (status == SLG_OK && *tried) status = deal_shares(&j, tried, err);
    if (status == SLG_OK && *tried) status = set_up(&j, arena, err);
    if (status == SLG_OK && *tried) status = follow(&j, err);
    slg_driver_free(&j.driver);
    slg_objective_free(&j.objective);
    slg_arena_free(&j.arena);
    return status;
}
