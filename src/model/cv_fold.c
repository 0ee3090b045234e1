/* One fold of cross-validation: a path on its training rows, scored on its test rows. */
#include "model/cv.h"
#include "model/metrics.h"

typedef struct fold {
    const slg_cv *cv;
    size_t number, first; /* `first` is the place of its first score */
    slg_data train, test;
    bool made; /* by the caller, who knows it by `handle` */
    void *handle;
    slg_scheme scheme;
    slg_trail trail;
    slg_arena arena;
} fold;

slg_data slg_fold_view(const slg_data *data, slg_array rows)
{
    slg_data view = *data;
    view.rows = rows.rows;
    view.subset = (int64_t *)rows.ptr;
    for (size_t i = 0; i < view.rows; i++) view.subset[i] = slg_data_row(data, view.subset[i]);
    return view;
}

static slg_status make_data(fold *f, slg_error *err)
{
    const slg_cv *cv = f->cv;
    slg_array train_rows, test_rows;
    SLG_TRY(slg_fold_rows(&cv->deal, f->number, false, &f->arena, &train_rows, err));
    SLG_TRY(slg_fold_rows(&cv->deal, f->number, true, &f->arena, &test_rows, err));
    if (cv->callbacks.make) {
        const slg_data *train = NULL, *test = NULL;
        SLG_TRY(cv->callbacks.make(cv->callbacks.context, train_rows, test_rows, &train, &test,
                                   &f->handle, err));
        f->made = true;
        if (!train || !test) return slg_fail(err, SLG_EINVAL, "make gave no data");
        f->train = *train;
        f->test = *test;
    } else {
        f->train = slg_fold_view(cv->all.data, train_rows);
        f->test = slg_fold_view(cv->all.data, test_rows);
    }
    /* A class that these rows lack keeps its place in the model. */
    if (!f->train.fields[SLG_CLASSES].ptr)
        f->train.fields[SLG_CLASSES] = cv->all.whole.response.classes.list;
    return SLG_OK;
}

slg_status slg_cv_score(const slg_scheme *scheme, double *coef, double *intercept,
                        const slg_data *test, double *score, slg_error *err)
{
    slg_model model = {.kind = scheme->kind,
                       .classes = scheme->whole.response.classes.list,
                       .features = scheme->data->cols,
                       .lines = scheme->lines,
                       .coef = coef,
                       .intercept = intercept,
                       .threshold = scheme->options.threshold};
    return slg_held_out_score(&model, test, scheme->options.scoring, scheme->threads, score, err);
}

static slg_status score_point(void *context, size_t point, slg_error *err)
{
    const fold *f = context;
    const size_t line = f->trail.reached ? 0 : point * f->scheme.lines;
    return slg_cv_score(&f->scheme, f->trail.coef + line * f->train.cols, f->trail.intercept + line,
                        &f->test, &f->cv->scores[f->first + point], err);
}

static slg_status lay_trail(fold *f, double l1_ratio, slg_error *err)
{
    const slg_cv *cv = f->cv;
    const size_t lines = f->scheme.lines, n = f->train.cols, points = cv->Cs.count;
    slg_trail *trail = &f->trail;
    *trail = (slg_trail){.Cs = cv->Cs, .l1_ratio = l1_ratio, .context = f};
    if (cv->coef) {
        trail->coef = cv->coef + f->first * lines * n;
        trail->intercept = cv->intercept + f->first * lines;
    } else {
        if (slg_scheme_is_whole(&f->scheme)) trail->reached = score_point;
        const size_t kept = trail->reached ? lines : points * lines;
        trail->coef = slg_take(&f->arena, kept, n * sizeof(double));
        trail->intercept = SLG_TAKE(&f->arena, double, kept);
    }
    trail->points = SLG_TAKE(&f->arena, slg_point, points * slg_scheme_problems(&f->scheme));
    return slg_arena_check(&f->arena, err);
}

static slg_status try_path(fold *f, slg_turn *turn, slg_error *err)
{
    const slg_cv *cv = f->cv;
    const slg_response *all = &cv->all.whole.response;
    const double l1_ratio = cv->l1_ratios.values[turn->index % cv->l1_ratios.count];
    slg_options *options = &turn->options;
    slg_options_force_penalty(options, 1, l1_ratio);
    options->class_weight = (slg_class_weight){.list = {all->class_weights, all->classes.count}};
    options->start = NULL; /* it may have seen the test rows */
    SLG_TRY(make_data(f, err));
    SLG_TRY(slg_scheme_create(&f->scheme, &f->train, options, turn->threads, err));
    SLG_TRY(lay_trail(f, l1_ratio, err));
    SLG_TRY(slg_follow_path(&f->scheme, &f->trail, err));
    for (size_t i = 0; i < cv->Cs.count; i++) {
        const slg_point point = slg_trail_point(&f->scheme, &f->trail, i);
        cv->iterations[f->first + i] = point.iterations;
        cv->unconverged[turn->index] += !point.converged;
        if (!f->trail.reached) SLG_TRY(score_point(f, i, err));
    }
    return SLG_OK;
}

slg_status slg_cv_try_path(void *context, slg_turn *turn, slg_error *err)
{
    const slg_cv *cv = context;
    fold f = {
        .cv = cv, .number = turn->index / cv->l1_ratios.count, .first = turn->index * cv->Cs.count};
    slg_error cause = {""};
    const slg_status status = try_path(&f, turn, &cause);
    slg_scheme_free(&f.scheme);
    if (f.made && cv->callbacks.release) cv->callbacks.release(cv->callbacks.context, f.handle);
    slg_arena_free(&f.arena);
    if (status == SLG_EINVAL)
        return slg_fail(err, status, "in fold %zu: %s", f.number, cause.message);
    return status == SLG_OK ? status : slg_fail(err, status, "%s", cause.message);
}
