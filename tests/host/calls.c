#include "host/calls.h"

#include "core/error.h"

#include <math.h>
#include <stdlib.h>

enum { FEW_ROWS = 8 };

static rows samples[2];

void make_call_rows(int64_t count, int64_t cols)
{
    for (int i = 0; i < 2; i++) samples[i] = make_rows(count, cols, 2 + i, false);
}

void add_call_outliers(void)
{
    for (int i = 0; i < 2; i++) add_outliers(&samples[i]);
}

void free_call_rows(void)
{
    for (int i = 0; i < 2; i++) free_rows(&samples[i]);
}

/* All that a call may make, which run_call frees. */
struct call_state {
    const rows *r;
    slg_data *data, *subset;
    slg_options *options;
    slg_model *model, *other_model;
    slg_fitter *fitter;
    slg_report *report;
    double *out; /* room for 4 numbers a row */
    double answer;
};

static slg_array first_rows(const call_state *s, int64_t count)
{
    return slg_row_major(s->r->X, SLG_F64, count, s->r->cols);
}

static slg_array labels_of(const call_state *s)
{
    return slg_vector(s->r->labels, SLG_F64, s->r->count);
}

static void note_array(call_state *s, slg_array array)
{
    for (int64_t i = 0; i < array.rows; i++)
        for (int64_t j = 0; j < array.cols; j++) s->answer += fabs(slg_at(array, i, j));
}

static void note_out(call_state *s, int64_t count)
{
    note_array(s, slg_vector(s->out, SLG_F64, count));
}

static slg_status note(call_state *s, const slg_report *report, const char *name)
{
    slg_array entry;
    SLG_TRY(slg_report_get(report, name, &entry, &error));
    note_array(s, entry);
    return SLG_OK;
}

static slg_status fit(call_state *s)
{
    SLG_TRY(slg_fit(s->data, s->options, &s->model, &error));
    return note(s, slg_model_report(s->model), "coef");
}

static slg_status fit_with_fields(call_state *s)
{
    static const char *const names[] = {"ant", "bee", "cat"};
    const slg_array weights = slg_vector(s->r->labels, SLG_F64, s->r->count);
    const slg_array offsets = {s->r->X, SLG_F64, s->r->count, 3, s->r->cols, 1};
    SLG_TRY(slg_data_set(s->data, SLG_CLASSES, slg_vector(names, SLG_TEXT, 3), &error));
    SLG_TRY(slg_data_set(s->data, SLG_WEIGHTS, weights, &error));
    SLG_TRY(slg_data_set(s->data, SLG_OFFSETS, offsets, &error));
    SLG_TRY(slg_options_set_array(s->options, "class_weight",
                                  slg_vector((const double[]){1, 2, 3}, SLG_F64, 3), &error));
    return fit(s);
}

static slg_status fit_soft_targets(call_state *s)
{
    for (int64_t i = 0; i < s->r->count; i++) s->out[i] = 0.1 + 0.7 * s->r->labels[i];
    SLG_TRY(slg_data_set(s->data, SLG_LABELS, (slg_array){0}, &error));
    SLG_TRY(slg_data_set(s->data, SLG_TARGETS, slg_vector(s->out, SLG_F64, s->r->count), &error));
    return fit(s);
}

/* Weightless rows leave classes that the first column separates. */
static slg_status separate(call_state *s)
{
    for (int64_t i = 0; i < s->r->count; i++)
        s->out[i] = (s->r->X[i * s->r->cols] > 3) == (s->r->labels[i] > 0);
    return slg_data_set(s->data, SLG_WEIGHTS, slg_vector(s->out, SLG_F64, s->r->count), &error);
}

static slg_status fit_separable(call_state *s)
{
    SLG_TRY(separate(s));
    SLG_TRY(fit(s));
    return note(s, slg_model_report(s->model), "diverging");
}

/* The first rows of X become columns when their arrays are read as CSC. */
static slg_status fit_by_column(call_state *s)
{
    const rows *r = s->r;
    const int64_t entries = r->starts[FEW_ROWS];
    SLG_TRY(slg_data_sparse(SLG_CSC, r->cols, FEW_ROWS,
                            slg_vector(r->starts, SLG_I64, FEW_ROWS + 1),
                            slg_vector(r->indices, SLG_I64, entries),
                            slg_vector(r->values, SLG_F64, entries), &s->subset, &error));
    for (int64_t i = 0; i < r->cols; i++) s->out[i] = (double)(i % 2);
    SLG_TRY(slg_data_set(s->subset, SLG_LABELS, slg_vector(s->out, SLG_F64, r->cols), &error));
    SLG_TRY(slg_fit(s->subset, s->options, &s->model, &error));
    SLG_TRY(slg_predict_data(s->model, s->subset, s->options, SLG_SCORES, s->out, &error));
    note_out(s, r->cols);
    return SLG_OK;
}

static slg_status make_subset(call_state *s)
{
    int64_t *order = (int64_t *)(void *)s->out;
    SLG_TRY(slg_split(s->r->count, s->r->count / 4, 1, labels_of(s), order, &error));
    return slg_data_subset(s->data, slg_vector(order + 5, SLG_I64, s->r->count - 5), &s->subset,
                           &error);
}

static slg_status refit(call_state *s)
{
    SLG_TRY(make_subset(s));
    SLG_TRY(slg_fitter_create(s->options, &s->fitter, &error));
    SLG_TRY(slg_fitter_fit(s->fitter, s->data, &error));
    const slg_status status = slg_fitter_fit(s->fitter, s->subset, &error);
    SLG_TRY(note(s, slg_model_report(slg_fitter_model(s->fitter)), "coef")); /* either model */
    return status;
}

static slg_status rebuild_and_resume(call_state *s)
{
    SLG_TRY(fit(s));
    SLG_TRY(slg_model_create(slg_model_report(s->model), &s->other_model, &error));
    SLG_TRY(slg_model_set(s->other_model, "note", slg_vector(&(const char *){"x"}, SLG_TEXT, 1),
                          &error));
    slg_model_free(s->model);
    slg_options_set_start(s->options, s->other_model);
    return fit(s);
}

static slg_status predict(call_state *s)
{
    SLG_TRY(fit(s));
    for (slg_output output = SLG_SCORES; output <= SLG_PREDICTIONS; output++) {
        SLG_TRY(slg_predict_data(s->model, s->data, s->options, output, s->out, &error));
        note_out(s, s->r->count);
        SLG_TRY(slg_predict(s->model, first_rows(s, FEW_ROWS), output, s->out, &error));
        note_out(s, FEW_ROWS);
    }
    SLG_TRY(slg_score(s->model, s->data, s->options, &s->report, &error));
    return note(s, s->report, "roc_auc");
}

static slg_status measure(call_state *s)
{
    const slg_array scores = {s->r->X, SLG_F64, s->r->count, 2, s->r->cols, 1}, none = {0};
    SLG_TRY(slg_apply(SLG_SOFTMAX, scores, s->out, &error));
    SLG_TRY(slg_metrics(labels_of(s), slg_row_major(s->out, SLG_F64, s->r->count, 2), none,
                        &s->report, &error));
    SLG_TRY(note(s, s->report, "log_loss"));
    slg_report_free(s->report);
    SLG_TRY(slg_roc_curve(labels_of(s), slg_vector(s->r->X, SLG_F64, s->r->count), none, &s->report,
                          &error));
    return note(s, s->report, "roc_auc");
}

/* At arguments whose results overflow or are infinite. */
static slg_status use_blocks(call_state *s)
{
    static const double extremes[] = {-1e300, 1e300, 0, 1}, classes[] = {0, 1};
    const slg_array z = slg_row_major(extremes, SLG_F64, 2, 2),
                    p = slg_row_major(extremes + 2, SLG_F64, 1, 2),
                    q = slg_row_major((const double[]){1, 0}, SLG_F64, 1, 2);
    for (slg_function f = SLG_SIGMOID; f <= SLG_LOG_SOFTMAX; f++)
        SLG_TRY(slg_apply(f, f == SLG_LOGIT || f == SLG_ODDS ? p : z, s->out, &error));
    SLG_TRY(slg_cross_entropy(p, q, s->out, &error));
    SLG_TRY(slg_kl_divergence(p, q, s->out, &error));
    SLG_TRY(slg_one_hot(labels_of(s), slg_vector(classes, SLG_F64, 2), s->out, &error));
    note_out(s, s->r->count);
    return SLG_OK;
}

static slg_status differentiate(call_state *s)
{
    const slg_array theta = slg_row_major(s->r->X, SLG_F64, 3, s->r->cols + 1);
    SLG_TRY(slg_cost_and_gradient(s->data, s->options, theta, &s->answer, s->out, &error));
    SLG_TRY(slg_hessian_product(s->data, s->options, theta, theta, s->out, &error));
    note_out(s, s->r->cols);
    return SLG_OK;
}

static slg_status describe(call_state *s)
{
    SLG_TRY(slg_info(&s->report, &error));
    slg_report_free(s->report);
    SLG_TRY(slg_data_describe(s->data, &s->report, &error));
    SLG_TRY(note(s, s->report, "deviation"));
    slg_report_free(s->report);
    SLG_TRY(slg_report_create(&s->report, &error));
    SLG_TRY(slg_report_set(s->report, "X", first_rows(s, 2), &error));
    return note(s, s->report, "X");
}

static slg_status trace_path(call_state *s)
{
    SLG_TRY(slg_path(s->data, s->options, &s->report, &error));
    return note(s, s->report, "objective");
}

static slg_status cross_validate(call_state *s)
{
    SLG_TRY(slg_cross_validate(s->data, s->options, NULL, &s->model, &error));
    return note(s, slg_model_report(s->model), "cv_mean");
}

static slg_status summarise(call_state *s)
{
    SLG_TRY(slg_summary(s->data, s->options, &s->report, &error));
    return note(s, s->report, "deviance");
}

static slg_status summarise_separable(call_state *s)
{
    SLG_TRY(separate(s));
    SLG_TRY(slg_summary(s->data, s->options, &s->report, &error));
    return note(s, s->report, "diverging");
}

#define CALL(use, settings, classes, kind)                                                         \
    {                                                                                              \
#use " " settings, use, settings, classes, kind                                            \
    }

const call calls[] = {
    CALL(fit, "", 2, DENSE),
    CALL(fit, "C=inf class_weight=balanced", 3, DENSE_FLOAT),
    CALL(fit, "solver=lbfgs", 3, DENSE),
    CALL(fit, "solver=lbfgs preconditioner=diagonal tol=1e-4", 3, SPARSE),
    CALL(fit, "solver=newton-cg standardize=true", 2, SPARSE),
    CALL(fit, "solver=gd penalty=none max_iter=110 preconditioner=none", 2, DENSE),
    CALL(fit, "penalty=l1 C=0.1", 2, SPARSE),
    CALL(fit, "l1_ratio=0.5 lower=-0.1 upper=inf", 3, DENSE),
    CALL(fit, "solver=sag max_iter=3", 3, DENSE),
    CALL(fit, "solver=saga penalty=l1 max_iter=3", 2, SPARSE),
    CALL(fit, "solver=sgd average=1 max_iter=3", 3, SPARSE),
    CALL(fit, "solver=sgd early_stopping=true max_iter=3", 2, DENSE),
    CALL(fit_with_fields, "", 3, DENSE),
    CALL(fit_soft_targets, "", 2, DENSE),
    CALL(fit_separable, "penalty=none", 2, DENSE),
    CALL(fit_by_column, "", 2, DENSE),
    CALL(refit, "class_weight=1=2", 3, DENSE),
    CALL(refit, "multi_class=ovr", 3, SPARSE),
    CALL(rebuild_and_resume, "tol=1e-3", 3, DENSE),
    CALL(predict, "", 2, SPARSE),
    CALL(predict, "", 3, DENSE_FLOAT),
    CALL(predict, "multi_class=ovo", 3, DENSE),
    CALL(measure, "", 2, DENSE),
    CALL(use_blocks, "", 2, DENSE),
    CALL(differentiate, "", 3, DENSE),
    CALL(describe, "", 2, SPARSE),
    CALL(trace_path, "penalty=l1 n_Cs=3", 3, SPARSE),
    CALL(trace_path, "multi_class=ovr Cs=0.1,1", 3, DENSE),
    CALL(cross_validate, "Cs=0.1,1 folds=2 keep_paths=true", 3, DENSE),
    CALL(cross_validate, "n_Cs=2 l1_ratios=0,1 folds=2 scoring=roc_auc", 2, SPARSE),
    CALL(summarise, "sandwich=true", 3, DENSE),
    CALL(summarise, "firth=true", 2, SPARSE),
    CALL(summarise_separable, "", 2, DENSE),
};
const size_t call_count = sizeof calls / sizeof *calls;

static slg_status prepare_and_use(const call *c, int threads, call_state *s)
{
    if (!s->out) return slg_fail(&error, SLG_ENOMEM, "out of memory for the outputs");
    SLG_TRY(make_data(s->r, c->kind, 0, s->r->count, &s->data));
    SLG_TRY(make_options(c->settings, &s->options));
    SLG_TRY(slg_options_set_number(s->options, "threads", threads, &error));
    return c->use(s);
}

slg_status run_call(const call *c, int threads, double *answer)
{
    call_state s = {.r = &samples[c->classes - 2]};
    s.out = malloc(4 * (s.r->count + s.r->cols) * sizeof *s.out);
    const slg_status status = prepare_and_use(c, threads, &s);
    *answer = s.answer;
    slg_data_free(s.data);
    slg_data_free(s.subset);
    slg_options_free(s.options);
    slg_model_free(s.model);
    slg_model_free(s.other_model);
    slg_fitter_free(s.fitter);
    slg_report_free(s.report);
    free(s.out);
    return status;
}
