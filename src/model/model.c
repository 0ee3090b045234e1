#include "model/model.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

const char *slg_kind_name(slg_kind kind)
{
    static const char *const names[] = {"binary", "multinomial", "ovr", "ovo"};
    return names[kind];
}

static slg_status read_kind(slg_model *model, slg_error *err)
{
    const char *name = slg_report_text(model->report, "kind");
    for (model->kind = SLG_KIND_BINARY; name && model->kind <= SLG_KIND_OVO; model->kind++)
        if (strcmp(name, slg_kind_name(model->kind)) == 0) return SLG_OK;
    return slg_fail(err, SLG_EINVAL, "the model's kind must be binary, multinomial, ovr or ovo");
}

static slg_status read_classes(slg_model *model, slg_error *err)
{
    const slg_array classes = slg_report_find(model->report, "classes");
    const int64_t K = classes.rows * classes.cols;
    if (K < 2 || (model->kind == SLG_KIND_BINARY && K != 2))
        return slg_fail(err, SLG_EINVAL, "a %s model cannot have %" PRId64 " classes",
                        slg_kind_name(model->kind), K);
    model->classes = slg_vector(classes.ptr, classes.type, K);
    model->lines = model->kind == SLG_KIND_BINARY ? 1
                   : model->kind == SLG_KIND_OVO  ? K * (K - 1) / 2
                                                  : K;
    const double *values = classes.ptr;
    for (int64_t k = 0; classes.type == SLG_F64 && k < K; k++)
        if (!isfinite(values[k]) || (k > 0 && values[k] <= values[k - 1]))
            return slg_fail(err, SLG_EINVAL, "the model's classes must be finite and increasing");
    return SLG_OK;
}

static slg_status read_finite(slg_array array, const char *name, const double **values,
                              slg_error *err)
{
    if (!array.ptr || array.type != SLG_F64)
        return slg_fail(err, SLG_EINVAL, "the model has no numbers for %s", name);
    *values = array.ptr;
    for (int64_t i = 0; i < array.rows * array.cols; i++)
        if (!isfinite((*values)[i]))
            return slg_fail(err, SLG_EINVAL, "entry %" PRId64 " of the model's %s is not finite", i,
                            name);
    return SLG_OK;
}

static slg_status read_coefficients(slg_model *model, slg_error *err)
{
    const slg_array coef = slg_report_find(model->report, "coef");
    const slg_array intercept = slg_report_find(model->report, "intercept");
    SLG_TRY(read_finite(coef, "coef", &model->coef, err));
    SLG_TRY(read_finite(intercept, "intercept", &model->intercept, err));
    model->features = coef.cols;
    if ((size_t)coef.rows == model->lines && intercept.rows * intercept.cols == coef.rows)
        return SLG_OK;
    return slg_fail(err, SLG_EINVAL,
                    "a %s model of %" PRId64
                    " classes needs %zu rows of coef and as many intercepts; "
                    "this one has %" PRId64 " and %" PRId64,
                    slg_kind_name(model->kind), model->classes.rows, model->lines, coef.rows,
                    intercept.rows * intercept.cols);
}

static slg_status check_threshold(slg_array value, slg_error *err)
{
    const bool number = value.ptr && value.type < SLG_TEXT && value.rows == 1 && value.cols == 1;
    const double threshold = number ? slg_at(value, 0, 0) : -1;
    if (isgreaterequal(threshold, 0) && islessequal(threshold, 1)) return SLG_OK;
    return slg_fail(err, SLG_EINVAL, "the model's threshold must be a number from 0 to 1");
}

static slg_status read_report(slg_model *model, slg_error *err)
{
    if (!slg_report_find(model->report, "threshold").ptr)
        slg_report_put_number(model->report, "threshold", 0.5);
    SLG_TRY(slg_report_check(model->report, err));
    SLG_TRY(read_kind(model, err));
    SLG_TRY(read_classes(model, err));
    SLG_TRY(read_coefficients(model, err));
    SLG_TRY(check_threshold(slg_report_find(model->report, "threshold"), err));
    model->threshold = slg_report_number(model->report, "threshold");
    return SLG_OK;
}

slg_status slg_model_adopt(slg_report *report, slg_model **out, slg_error *err)
{
    slg_model *model = calloc(1, sizeof *model);
    *out = NULL;
    if (!model) {
        slg_report_free(report);
        return slg_fail(err, SLG_ENOMEM, "out of memory for a model");
    }
    model->report = report;
    const slg_status status = read_report(model, err);
    if (status == SLG_OK) *out = model;
    else slg_model_free(model);
    return status;
}

slg_status slg_model_create(const slg_report *parts, slg_model **out, slg_error *err)
{
    if (out) *out = NULL;
    if (!parts || !out) return slg_fail(err, SLG_EINVAL, "parts and out must not be NULL");
    slg_report *report = NULL;
    SLG_TRY(slg_report_create(&report, err));
    slg_report_put_all(report, parts);
    return slg_model_adopt(report, out, err);
}

slg_status slg_model_set(slg_model *model, const char *name, slg_array value, slg_error *err)
{
    static const char *const fixed[] = {"kind", "classes", "coef", "intercept"};
    if (!model || !name) return slg_fail(err, SLG_EINVAL, "model and name must not be NULL");
    for (size_t i = 0; i < sizeof fixed / sizeof *fixed; i++)
        if (strcmp(name, fixed[i]) == 0)
            return slg_fail(err, SLG_EINVAL, "a model's %s cannot change; use slg_model_create",
                            name);
    if (strcmp(name, "threshold") == 0) SLG_TRY(check_threshold(value, err));
    SLG_TRY(slg_report_set(model->report, name, value, err));
    model->threshold = slg_report_number(model->report, "threshold");
    return SLG_OK;
}

const slg_report *slg_model_report(const slg_model *model) { return model ? model->report : NULL; }

void slg_model_free(slg_model *model)
{
    if (!model) return;
    slg_report_free(model->report);
    free(model);
}
