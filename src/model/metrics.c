/* How well predictions agree with labels. Every figure is weighted. */
#include "model/metrics.h"

#include "model/call.h"
#include "model/labels.h"
#include "model/predict.h"
#include "model/response.h"
#include "model/roc.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Labels beside what was predicted for them. Classes are numbered as the predictions have them. */
typedef struct trial {
    const slg_data *data;
    size_t K;
    slg_classes own;  /* the data's classes */
    size_t *class_of; /* each of those, as one of the K */
    int32_t *labels, *predicted;
    double *weights, total_weight;
    double *log_p;  /* rows x K */
    double *masses; /* rows x K for probability targets: the row's weight in each class; or NULL */
} trial;

static inline double weight_at(const trial *t, size_t i) { return t->weights ? t->weights[i] : 1; }

/* Row i stands for a row of each of these classes, of weight mass_at. */
static inline slg_range classes_at(const trial *t, size_t i)
{
    return t->masses ? (slg_range){0, t->K} : (slg_range){t->labels[i], t->labels[i] + 1};
}

static inline double mass_at(const trial *t, size_t i, size_t k)
{
    return t->masses ? t->masses[i * t->K + k] : weight_at(t, i);
}

static slg_status read_labels(trial *t, const slg_data *data, int threads, slg_arena *arena,
                              slg_error *err)
{
    *t = (trial){.data = data};
    SLG_TRY(slg_classes_find(&t->own, data, threads, &(slg_ranks){0}, arena, err));
    SLG_TRY(slg_read_weights(data, arena, &t->weights, err));
    for (size_t i = 0; i < data->rows; i++) t->total_weight += weight_at(t, i);
    t->labels = t->own.of_row;
    return SLG_OK;
}

/* ---- Matching the data's classes to a model's ---- */

static const char *text_at(slg_array list, size_t k)
{
    const char *text = ((const char *const *)list.ptr)[(int64_t)k * list.row_stride];
    return text ? text : "";
}

/* The model's number for class k of the data, or -1. */
static int64_t match(const trial *t, const slg_model *model, size_t k)
{
    const slg_classes known = {.list = model->classes, .count = t->K};
    const slg_array own = t->own.list;
    if (own.type == SLG_TEXT)
        return slg_classes_look_up(&known, text_at(own, k), strlen(text_at(own, k)));
    const bool listed = t->data->fields[SLG_CLASSES].ptr;
    if (!listed && t->data->fields[SLG_TARGETS].ptr) return t->own.count == t->K ? (int64_t)k : -1;

    /* Bare numbers index a model's texts, as its predictions do. */
    const double label = slg_at(own, (int64_t)k, 0);
    for (size_t tried = 0; tried < t->K; tried++) {
        const size_t m = (k + tried) % t->K; /* the lists are usually the same */
        double value = (double)m;
        if (known.list.type != SLG_TEXT) value = slg_at(known.list, (int64_t)m, 0);
        else if (listed &&
                 !slg_parse_number(text_at(known.list, m), strlen(text_at(known.list, m)), &value))
            continue;
        if (value == label) return (int64_t)m;
    }
    return -1;
}

static slg_status match_classes(trial *t, const slg_model *model, slg_arena *arena, slg_error *err)
{
    const bool soft = t->data->fields[SLG_TARGETS].ptr;
    t->class_of = SLG_TAKE(arena, size_t, t->own.count);
    if (soft) t->masses = slg_take(arena, t->data->rows, t->K * sizeof(double));
    SLG_TRY(slg_arena_check(arena, err));
    for (size_t k = 0; k < t->own.count; k++) {
        t->class_of[k] = (size_t)match(t, model, k);
        if (soft && t->class_of[k] >= t->K)
            return slg_fail(err, SLG_EINVAL, "the targets' %zu classes are not the model's %zu",
                            t->own.count, t->K);
    }
    for (size_t i = 0; i < t->data->rows; i++) {
        const size_t k = t->class_of[t->labels[i]];
        if (k >= t->K && weight_at(t, i) > 0)
            return slg_fail(
                err, SLG_EINVAL,
                "the label at row %" PRId64 " is %s, which is not among the model's %zu classes",
                slg_data_row(t->data, i), slg_classes_name(&t->own, t->labels[i]).text, t->K);
        t->labels[i] = k < t->K ? (int32_t)k : 0;
        for (size_t own = 0; soft && own < t->own.count; own++)
            t->masses[i * t->K + t->class_of[own]] +=
                weight_at(t, i) * slg_target_at(t->data, i, own);
    }
    return SLG_OK;
}

static slg_status try_model(trial *t, const slg_model *model, bool classes, bool probabilities,
                            int threads, slg_arena *arena, slg_error *err)
{
    t->K = model->classes.rows;
    SLG_TRY(match_classes(t, model, arena, err));
    if (classes) t->predicted = SLG_TAKE(arena, int32_t, t->data->rows);
    if (probabilities) t->log_p = slg_take(arena, t->data->rows, t->K * sizeof(double));
    SLG_TRY(slg_arena_check(arena, err));
    const slg_outputs outputs = {.values[SLG_LOG_PROBABILITIES] = t->log_p,
                                 .classes = t->predicted};
    return slg_predict_outputs(model, t->data, threads, &outputs, err);
}

/* ---- The figures ---- */

static double accuracy(const trial *t)
{
    double right = 0;
    for (size_t i = 0; i < t->data->rows; i++)
        right += mass_at(t, i, t->predicted[i]) * (t->masses || t->predicted[i] == t->labels[i]);
    return right / t->total_weight;
}

/* Log-probabilities below `least` count as that. */
static double log_loss(const trial *t, double least)
{
    long double sum = 0;
    for (size_t i = 0; i < t->data->rows; i++)
        for (size_t k = classes_at(t, i).begin; k < classes_at(t, i).end; k++) {
            const double mass = mass_at(t, i, k), log_p = t->log_p[i * t->K + k];
            if (mass > 0) sum -= mass * (log_p < least ? least : log_p);
        }
    return (double)sum / t->total_weight;
}

static slg_status roc_auc(const trial *t, int threads, double *auc, slg_error *err)
{
    const slg_ranking ranking = {
        t->labels, t->weights,
        slg_row_major(t->log_p, SLG_F64, (int64_t)t->data->rows, (int64_t)t->K), t->masses};
    return slg_mean_auc(&ranking, threads, auc, err);
}

static slg_status report_classes(const trial *t, const slg_ranks *ranks, slg_report *report,
                                 slg_error *err)
{
    const size_t K = t->K;
    double *baseline = slg_report_reserve(report, "baseline", 1, 1);
    double *precision = slg_report_reserve(report, "precision", K, 1);
    double *recall = slg_report_reserve(report, "recall", K, 1);
    double *support = slg_report_reserve(report, "support", K, 1);
    double *confusion = slg_report_reserve(report, "confusion", K, K);
    SLG_TRY(slg_ranks_agree(ranks, slg_report_check(report, err), err));
    for (size_t i = 0; i < t->data->rows; i++)
        for (size_t k = classes_at(t, i).begin; k < classes_at(t, i).end; k++)
            confusion[k * K + t->predicted[i]] += mass_at(t, i, k);
    SLG_TRY(slg_ranks_sum(ranks, confusion, K * K, err));
    double *claimed = precision;
    for (size_t k = 0; k < K; k++)
        for (size_t said = 0; said < K; said++) {
            support[k] += confusion[k * K + said];
            claimed[said] += confusion[k * K + said];
        }
    for (size_t k = 0; k < K; k++) {
        precision[k] = claimed[k] > 0 ? confusion[k * K + k] / claimed[k] : NAN;
        recall[k] = support[k] > 0 ? confusion[k * K + k] / support[k] : NAN;
        *baseline = fmax(*baseline, support[k] / t->total_weight);
    }
    return SLG_OK;
}

/* Over the rows of all ranks, except that a sum cannot rank them for the ROC curve. */
static slg_status report_trial(trial *t, const slg_ranks *ranks, int threads, slg_report *report,
                               slg_error *err)
{
    double rows = (double)t->data->rows, auc = NAN;
    SLG_TRY(slg_ranks_sum(ranks, &rows, 1, err));
    SLG_TRY(slg_ranks_sum(ranks, &t->total_weight, 1, err));
    if (rows == 0) return slg_fail(err, SLG_EINVAL, "there are no rows to score");
    if (t->total_weight == 0) return slg_fail(err, SLG_EINVAL, "every row has zero weight");
    double means[] = {accuracy(t), log_loss(t, -INFINITY)};
    SLG_TRY(slg_ranks_sum(ranks, means, 2, err));
    if (!slg_distributed(ranks)) SLG_TRY(roc_auc(t, threads, &auc, err));
    slg_report_put_number(report, "rows", rows);
    slg_report_put_number(report, "accuracy", means[0]);
    slg_report_put_number(report, "log_loss", means[1]);
    slg_report_put_number(report, "roc_auc", auc);
    return report_classes(t, ranks, report, err);
}

/* ---- Of a model ---- */

slg_status slg_score(const slg_model *model, const slg_data *data, const slg_options *options,
                     slg_report **out, slg_error *err)
{
    if (out) *out = NULL;
    const slg_ranks *ranks = &slg_options_or_defaults(options)->ranks;
    if (!model || !data)
        return slg_ranks_agree(ranks, slg_fail(err, SLG_EINVAL, "model and data must not be NULL"),
                               err);
    slg_call call;
    trial t;
    slg_status status = slg_call_begin(&call, options ? options->threads : 0, out, err);
    const int threads = call.scope.threads;
    if (status == SLG_OK) status = read_labels(&t, data, threads, &call.arena, err);
    if (status == SLG_OK) status = try_model(&t, model, true, true, threads, &call.arena, err);
    const slg_status agreed = slg_ranks_agree(ranks, status, err);
    status =
        status == SLG_OK && agreed == SLG_OK ? report_trial(&t, ranks, threads, *out, err) : agreed;
    return slg_call_end(&call, status);
}

slg_status slg_held_out_score(const slg_model *model, const slg_data *data, int scoring,
                              int threads, double *score, slg_error *err)
{
    const bool by_class = scoring == SLG_SCORING_ACCURACY;
    slg_arena arena = {0};
    trial t;
    slg_status status = read_labels(&t, data, threads, &arena, err);
    if (status == SLG_OK) status = try_model(&t, model, by_class, !by_class, threads, &arena, err);
    if (status == SLG_OK) {
        /* With a floor, a class that the training rows lack costs every candidate the same. */
        if (scoring == SLG_SCORING_ROC_AUC) status = roc_auc(&t, threads, score, err);
        else *score = by_class ? accuracy(&t) : log_loss(&t, log(DBL_EPSILON));
    }
    slg_arena_free(&arena);
    return status;
}

/* ---- Of anyone's probabilities ---- */

static slg_status read_probabilities(trial *t, slg_array p, slg_arena *arena, slg_error *err)
{
    t->K = p.cols;
    t->predicted = SLG_TAKE(arena, int32_t, p.rows);
    t->log_p = slg_take(arena, p.rows, t->K * sizeof(double));
    SLG_TRY(slg_arena_check(arena, err));
    for (int64_t i = 0; i < p.rows; i++) {
        double sum = 0, largest = 0;
        for (int32_t k = 0; k < p.cols; k++) {
            const double p_k = slg_at(p, i, k);
            if (p_k > largest) largest = p_k, t->predicted[i] = k;
            sum += p_k >= 0 ? p_k : NAN;
            t->log_p[i * p.cols + k] = log(p_k);
        }
        if (t->K == 2) t->predicted[i] = slg_at(p, i, 1) >= 0.5;
        if (!(fabs(sum - 1) <= 1e-4))
            return slg_fail(
                err, SLG_EINVAL,
                "the probabilities at row %" PRId64 " must each be from 0 to 1, and sum to 1", i);
    }
    return SLG_OK;
}

static slg_status judge_probabilities(slg_array labels, slg_array p, slg_array weights,
                                      slg_call *call, slg_error *err)
{
    SLG_TRY(slg_check_numbers(p, "probabilities", err));
    if (p.rows != labels.rows || p.cols < 2)
        return slg_fail(err, SLG_EINVAL,
                        "the probabilities are %" PRId64 " x %" PRId64 "; they need %" PRId64
                        " rows, and a column for each of at least 2 classes",
                        p.rows, p.cols, labels.rows);
    double *indices = SLG_TAKE(&call->arena, double, p.cols);
    SLG_TRY(slg_arena_check(&call->arena, err));
    for (int64_t k = 0; k < p.cols; k++) indices[k] = (double)k;
    slg_data data;
    trial t;
    SLG_TRY(slg_data_of_labels(&data, labels, weights, slg_vector(indices, SLG_F64, p.cols), err));
    SLG_TRY(read_labels(&t, &data, call->scope.threads, &call->arena, err));
    SLG_TRY(read_probabilities(&t, p, &call->arena, err));
    return report_trial(&t, &(slg_ranks){0}, call->scope.threads, *call->out, err);
}

slg_status slg_metrics(slg_array labels, slg_array probabilities, slg_array weights,
                       slg_report **out, slg_error *err)
{
    slg_call call;
    slg_status status = slg_call_begin(&call, 0, out, err);
    if (status == SLG_OK) status = judge_probabilities(labels, probabilities, weights, &call, err);
    return slg_call_end(&call, status);
}
