#include "core/parallel.h"
#include "core/report.h"
#include "data/design.h"
#include "model/response.h"

static slg_status describe(const slg_data *data, int threads, slg_design *design, slg_arena *arena,
                           slg_report *report, slg_error *err)
{
    double *weights = NULL, total = 0;
    SLG_TRY(slg_read_weights(data, arena, &weights, err));
    for (size_t i = 0; i < data->rows; i++) total += weights ? weights[i] : 1;
    if (total == 0) return slg_fail(err, SLG_EINVAL, "the data has no rows with any weight");
    for (size_t i = 0; weights && i < data->rows; i++) weights[i] *= (double)data->rows / total;
    SLG_TRY(slg_design_create(design, data,
                              (slg_design_plan){.weights = weights, .threads = threads}, err));

    double *mean = slg_report_reserve(report, "mean", data->cols, 1);
    double *deviation = slg_report_reserve(report, "deviation", data->cols, 1);
    for (size_t j = 0; mean && deviation && j < design->cols; j++) {
        mean[slg_design_source(design, j).column] = design->mean[j];
        deviation[slg_design_source(design, j).column] = design->deviation[j];
    }
    return slg_report_check(report, err);
}

slg_status slg_data_describe(const slg_data *data, slg_report **out, slg_error *err)
{
    if (!out) return slg_fail(err, SLG_EINVAL, "out must not be NULL");
    *out = NULL;
    if (!data) return slg_fail(err, SLG_EINVAL, "data must not be NULL");
    SLG_TRY(slg_report_create(out, err));
    slg_scope scope;
    slg_enter(&scope, 0);
    slg_design design = {0};
    slg_arena arena = {0};
    const slg_status status = describe(data, scope.threads, &design, &arena, *out, err);
    slg_design_release(&design);
    slg_arena_free(&arena);
    slg_leave(&scope);
    if (status != SLG_OK) {
        slg_report_free(*out);
        *out = NULL;
    }
    return status;
}
