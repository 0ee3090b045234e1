/* slg_cross_validate: the grid, the choice and the final model. */
#include "model/cv.h"

#include "core/numbers.h"
#include "model/call.h"

#include <string.h>

enum { DEFAULT_CS = 10, NAMED_CLASSES = 8, MOST_WARNINGS = 3 };

typedef struct study {
    slg_cv cv;
    const slg_options *options; /* the caller's */
    double only_ratio;
    slg_report *results;
    slg_arena *arena;
    slg_error warnings[MOST_WARNINGS];
    size_t warning_count;
} study;

static slg_error *new_warning(study *s) { return &s->warnings[s->warning_count++]; }

/* ---- Before the fits ---- */

/* Marks the classes that have rows, but none among the training rows of this fold. */
static slg_status find_unseen(const slg_cv *cv, size_t fold, bool *unseen, slg_error *err)
{
    const slg_classes *classes = &cv->all.whole.response.classes;
    slg_arena arena = {0};
    slg_array rows = {0};
    bool *seen = SLG_TAKE(&arena, bool, classes->count);
    slg_status status = slg_fold_rows(&cv->deal, fold, false, &arena, &rows, err);
    if (status == SLG_OK) {
        for (int64_t i = 0; i < rows.rows; i++)
            seen[classes->of_row[((const int64_t *)rows.ptr)[i]]] = true;
        for (size_t k = 0; k < classes->count; k++) unseen[k] |= !seen[k] && classes->rows[k] > 0;
    }
    slg_arena_free(&arena);
    return status;
}

static slg_status check_classes(study *s, slg_error *err)
{
    const slg_classes *classes = &s->cv.all.whole.response.classes;
    if (s->cv.all.data->fields[SLG_TARGETS].ptr) return SLG_OK;
    bool *unseen = SLG_TAKE(s->arena, bool, classes->count);
    SLG_TRY(slg_arena_check(s->arena, err));
    for (size_t fold = 0; fold < s->cv.deal.count; fold++)
        SLG_TRY(find_unseen(&s->cv, fold, unseen, err));

    char names[300] = "";
    size_t count = 0;
    for (size_t k = 0; k < classes->count; k++)
        if (unseen[k] && count++ <= NAMED_CLASSES)
            (void)snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s",
                           count > 1 ? ", " : "",
                           count > NAMED_CLASSES ? "..." : slg_classes_name(classes, k).text);
    if (count == 0) return SLG_OK;
    slg_error *message = classes->count == 2 ? err : new_warning(s);
    slg_explain(message,
                "some folds have no training row of the class%s %s, and cannot predict %s; each "
                "class needs rows in at least 2 folds",
                count > 1 ? "es" : "", names, count > 1 ? "them" : "it");
    return classes->count == 2 ? SLG_EINVAL : SLG_OK;
}

/* Makes the scheme on all rows, for the strongest L1 that will be tried. */
static slg_status set_up(study *s, const slg_data *data, int threads, slg_error *err)
{
    slg_cv *cv = &s->cv;
    const slg_options *options = s->options;
    if (slg_distributed(&options->ranks))
        return slg_fail(err, SLG_EOPTION, "cross-validation cannot be distributed over ranks");
    if (cv->callbacks.make && (options->keep_paths || !options->refit))
        return slg_fail(err, SLG_EOPTION,
                        "each fold encodes its own columns, so their coefficients cannot be %s",
                        options->refit ? "kept (keep_paths)" : "averaged (refit is false)");
    slg_options own;
    SLG_TRY(slg_path_options(options, "cross-validation", &own, err));
    s->only_ratio = own.l1_ratio;
    cv->l1_ratios = options->l1_ratios.values ? options->l1_ratios : (slg_list){&s->only_ratio, 1};
    const bool fixed =
        slg_option_given(options, "penalty") && options->penalty != SLG_PENALTY_ELASTICNET;
    own.l1_ratio = 0;
    for (size_t r = 0; r < cv->l1_ratios.count; r++) {
        if (fixed && cv->l1_ratios.values[r] != s->only_ratio)
            return slg_fail(err, SLG_EOPTION, "penalty %s contradicts %g in l1_ratios",
                            s->only_ratio > 0 ? "l1" : "l2", cv->l1_ratios.values[r]);
        own.l1_ratio = fmax(own.l1_ratio, cv->l1_ratios.values[r]);
    }
    return slg_scheme_create(&cv->all, data, &own, threads, err);
}

static slg_status reserve_results(study *s, slg_error *err)
{
    slg_cv *cv = &s->cv;
    slg_report *results = s->results;
    const size_t folds = cv->deal.count, lines = cv->all.lines, n = cv->all.data->cols;
    cv->candidates = cv->l1_ratios.count * cv->Cs.count;
    const size_t fits = folds * cv->candidates;
    slg_report_put(results, "classes", cv->all.whole.response.classes.list);
    slg_report_put(results, "Cs", slg_vector(cv->Cs.values, SLG_F64, (int64_t)cv->Cs.count));
    slg_report_put(results, "l1_ratios",
                   slg_vector(cv->l1_ratios.values, SLG_F64, (int64_t)cv->l1_ratios.count));
    cv->scores = slg_report_reserve(results, "cv_scores", folds, cv->candidates);
    cv->unconverged = SLG_TAKE(s->arena, size_t, folds * cv->l1_ratios.count);
    if (s->options->keep_paths) {
        cv->iterations = slg_report_reserve(results, "cv_iterations", folds, cv->candidates);
        cv->coef = slg_report_reserve(results, "cv_coef", fits, lines * n);
        cv->intercept = slg_report_reserve(results, "cv_intercept", fits, lines);
    } else {
        cv->iterations = SLG_TAKE(s->arena, double, fits);
        if (!s->options->refit) {
            cv->coef = slg_take(s->arena, fits * lines, n * sizeof(double));
            cv->intercept = SLG_TAKE(s->arena, double, fits *lines);
        }
    }
    SLG_TRY(slg_report_check(results, err));
    return slg_arena_check(s->arena, err);
}

/* ---- The choice ---- */

static slg_status rescore(study *s, slg_error *err)
{
    slg_cv *cv = &s->cv;
    if (!cv->callbacks.rescore) return SLG_OK;
    if (cv->callbacks.rescore(cv->callbacks.context, s->results))
        return slg_fail(err, SLG_ESTOPPED, "the rescore callback stopped the cross-validation");
    const slg_array scores = slg_report_find(s->results, "cv_scores");
    if (scores.type != SLG_F64 || (size_t)scores.rows != cv->deal.count ||
        (size_t)scores.cols != cv->candidates)
        return slg_fail(err, SLG_EINVAL, "rescore must leave cv_scores as %zu x %zu numbers",
                        cv->deal.count, cv->candidates);
    cv->scores = (double *)scores.ptr;
    if (!s->options->keep_paths) return SLG_OK;
    const slg_array coef = slg_report_find(s->results, "cv_coef"),
                    intercept = slg_report_find(s->results, "cv_intercept"),
                    iterations = slg_report_find(s->results, "cv_iterations");
    if (coef.ptr == cv->coef && intercept.ptr == cv->intercept && iterations.ptr == cv->iterations)
        return SLG_OK;
    return slg_fail(err, SLG_EINVAL, "rescore may replace only cv_scores");
}

/* Over the folds that have a score. Returns how many those are. */
static double summarise(const slg_cv *cv, size_t candidate, double *mean, double *std_error)
{
    double sum = 0, squares = 0, count = 0;
    const double *first = cv->scores + candidate,
                 *end = cv->scores + cv->deal.count * cv->candidates;
    for (size_t at = 0; at < (size_t)(end - first); at += cv->candidates)
        if (!isnan(first[at])) sum += first[at], count++;
    *mean = sum / count;
    for (size_t at = 0; at < (size_t)(end - first); at += cv->candidates)
        if (!isnan(first[at])) squares += (first[at] - *mean) * (first[at] - *mean);
    *std_error = count > 1 ? sqrt(squares / (count * (count - 1))) : NAN;
    return count;
}

static double merit(const study *s, double score)
{
    if (isnan(score)) return -INFINITY;
    return s->options->scoring == SLG_SCORING_LOG_LOSS ? -score : score;
}

/* Ties go to the earliest C, and then to the earliest l1_ratio. */
static size_t best_of(const study *s, const double *scores)
{
    const size_t points = s->cv.Cs.count;
    size_t best = 0;
    for (size_t i = 0; i < points; i++)
        for (size_t c = i; c < s->cv.candidates; c += points)
            if (merit(s, scores[c]) > merit(s, scores[best])) best = c;
    return best;
}

/* The smallest C, at the best l1_ratio, whose score is within one standard error of the best. */
static size_t simplest_near(const study *s, size_t best, const double *mean, double std_error)
{
    const slg_list Cs = s->cv.Cs;
    const size_t first = best - best % Cs.count;
    size_t simplest = best;
    for (size_t c = first; c < first + Cs.count; c++)
        if (merit(s, mean[c]) >= merit(s, mean[best]) - std_error &&
            Cs.values[c - first] < Cs.values[simplest - first])
            simplest = c;
    return simplest;
}

static slg_status choose(study *s, size_t *choice, slg_error *err)
{
    const slg_cv *cv = &s->cv;
    double *mean = slg_report_reserve(s->results, "cv_mean", cv->l1_ratios.count, cv->Cs.count);
    double *std_error =
        slg_report_reserve(s->results, "cv_std_error", cv->l1_ratios.count, cv->Cs.count);
    SLG_TRY(slg_report_check(s->results, err));
    double fewest = (double)cv->deal.count;
    for (size_t c = 0; c < cv->candidates; c++)
        fewest = fmin(fewest, summarise(cv, c, &mean[c], &std_error[c]));
    *choice = best_of(s, mean);
    static const char *const why =
        "a fold's test rows need some weight and, for roc_auc, 2 classes";
    if (isnan(mean[*choice])) return slg_fail(err, SLG_EINVAL, "no fold has a score: %s", why);
    if (fewest < (double)cv->deal.count)
        slg_explain(new_warning(s), "only %.0f of the %zu folds have a score: %s", fewest,
                    cv->deal.count, why);
    if (s->options->one_se) *choice = simplest_near(s, *choice, mean, std_error[*choice]);
    return SLG_OK;
}

/* ---- The final model ---- */

static slg_status refit_from_folds(slg_cv *cv, size_t choice, slg_model **out, slg_error *err)
{
    slg_problem *whole = &cv->all.whole;
    const size_t dim = whole->objective.dim;
    SLG_TRY(slg_problem_set_penalty(whole, cv->Cs.values[choice], 0, err));
    memcpy(whole->driver.search.theta, cv->starts + choice * dim, dim * sizeof *cv->starts);
    whole->driver.cold = false;
    SLG_TRY(slg_problem_solve(whole, err));
    return slg_problem_model(whole, out, err);
}

static slg_status refit(study *s, size_t choice, slg_model **out, slg_error *err)
{
    slg_cv *cv = &s->cv;
    if (cv->starts) return refit_from_folds(cv, choice, out, err);
    slg_options options = *s->options;
    slg_options_force_penalty(&options, cv->Cs.values[choice % cv->Cs.count],
                              cv->l1_ratios.values[choice / cv->Cs.count]);
    return slg_fit(cv->all.data, &options, out, err);
}

static size_t count_unconverged(const slg_cv *cv)
{
    size_t count = 0;
    for (size_t path = 0; path < cv->deal.count * cv->l1_ratios.count; path++)
        count += cv->unconverged[path];
    return count;
}

/* The mean of each fold's own best model, or under `one_se` of its model at the choice. It
 * minimises nothing, so it has no objective. */
static slg_status average(study *s, size_t choice, slg_model **out, slg_error *err)
{
    const slg_cv *cv = &s->cv;
    const size_t lines = cv->all.lines, width = lines * cv->all.data->cols;
    const double folds = (double)cv->deal.count;
    slg_report *report = NULL;
    SLG_TRY(slg_report_create(&report, err));
    slg_report_put_text(report, "kind", slg_kind_name(cv->all.kind));
    slg_report_put(report, "classes", cv->all.whole.response.classes.list);
    double *coef = slg_report_reserve(report, "coef", lines, cv->all.data->cols);
    double *intercept = slg_report_reserve(report, "intercept", lines, 1);
    double C = 0, l1_ratio = 0, iterations = 0;
    for (size_t fold = 0; coef && intercept && fold < cv->deal.count; fold++) {
        const size_t first = fold * cv->candidates;
        const size_t best = s->options->one_se ? choice : best_of(s, cv->scores + first);
        for (size_t at = 0; at < width; at++)
            coef[at] += cv->coef[(first + best) * width + at] / folds;
        for (size_t k = 0; k < lines; k++)
            intercept[k] += cv->intercept[(first + best) * lines + k] / folds;
        C += cv->Cs.values[best % cv->Cs.count];
        l1_ratio += cv->l1_ratios.values[best / cv->Cs.count];
        iterations = fmax(iterations, cv->iterations[first + best]);
    }
    const bool converged = count_unconverged(cv) == 0;
    slg_report_put_number(report, "threshold", s->options->threshold);
    slg_report_put_number(report, "C", C / folds);
    slg_report_put_number(report, "l1_ratio", l1_ratio / folds);
    slg_report_put_number(report, "rows", (double)cv->all.data->rows);
    const slg_solver *solver = slg_solver_of(s->options->solver.method);
    slg_report_put_text(report, "solver", solver ? solver->name : "auto");
    slg_report_put_text(report, "status",
                        slg_outcome_name(converged ? SLG_CONVERGED : SLG_ITERATION_LIMIT));
    slg_report_put_number(report, "converged", converged);
    slg_report_put_number(report, "objective", NAN);
    slg_report_put_number(report, "iterations", iterations);
    return slg_model_adopt(report, out, err);
}

static slg_status add_results(study *s, slg_report *report, slg_error *err)
{
    static const char *const names[] = {"Cs",      "l1_ratios",    "cv_scores",
                                        "cv_mean", "cv_std_error", "cv_iterations",
                                        "cv_coef", "cv_intercept"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const slg_array entry = slg_report_find(s->results, names[i]);
        if (entry.ptr) slg_report_put(report, names[i], entry);
    }
    const size_t unconverged = count_unconverged(&s->cv);
    if (unconverged > 0)
        slg_explain(new_warning(s), "%zu of the %zu fits on folds did not converge", unconverged,
                    s->cv.deal.count * s->cv.candidates);
    const char *warnings[MOST_WARNINGS];
    for (size_t i = 0; i < s->warning_count; i++) warnings[i] = s->warnings[i].message;
    if (s->warning_count > 0)
        slg_report_put(report, "warnings",
                       slg_vector((const void *)warnings, SLG_TEXT, (int64_t)s->warning_count));
    return slg_report_check(report, err);
}

static slg_status run_study(study *s, const slg_data *data, int threads, slg_model **out,
                            slg_error *err)
{
    const double started = slg_now();
    slg_cv *cv = &s->cv;
    SLG_TRY(set_up(s, data, threads, err));
    SLG_TRY(slg_deal_folds(&cv->deal, &cv->all.whole.response.classes, data->rows, s->options,
                           &cv->callbacks, s->arena, err));
    SLG_TRY(check_classes(s, err));
    SLG_TRY(slg_choose_Cs(&cv->all, cv->l1_ratios, DEFAULT_CS, s->arena, &cv->Cs, err));
    SLG_TRY(reserve_results(s, err));
    bool tried = false;
    SLG_TRY(slg_cv_try_jointly(cv, s->arena, &tried, err));
    if (!tried)
        SLG_TRY(slg_run_batch(s->options, threads, cv->deal.count * cv->l1_ratios.count,
                              slg_scoring_flops(data) * (double)cv->all.lines, slg_cv_try_path, cv,
                              err));
    SLG_TRY(rescore(s, err));
    size_t choice = 0;
    SLG_TRY(choose(s, &choice, err));
    SLG_TRY((s->options->refit ? refit : average)(s, choice, out, err));
    slg_report_put_number((*out)->report, "seconds", slg_now() - started);
    return add_results(s, (*out)->report, err);
}

slg_status slg_cross_validate(const slg_data *data, const slg_options *options,
                              const slg_folds *folds, slg_model **out, slg_error *err)
{
    if (out) *out = NULL;
    if (!data || !out) return slg_fail(err, SLG_EINVAL, "data and out must not be NULL");
    slg_call call;
    study s = {.options = slg_options_or_defaults(options), .arena = &call.arena};
    if (folds) s.cv.callbacks = *folds;
    slg_status status = slg_call_begin(&call, s.options->threads, &s.results, err);
    if (status == SLG_OK) status = run_study(&s, data, call.scope.threads, out, err);
    slg_scheme_free(&s.cv.all);
    status = slg_call_end(&call, status);
    slg_report_free(s.results);
    if (status != SLG_OK) {
        slg_model_free(*out);
        *out = NULL;
    }
    return status;
}
