#include "host/rows.h"

#include "core/error.h"
#include "core/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

rows make_rows(int64_t count, int64_t cols, int classes, bool sorted)
{
    const size_t size = count * cols;
    rows r = {count,
              cols,
              calloc(size, sizeof *r.X),
              calloc(count, sizeof *r.labels),
              calloc(size, sizeof *r.values),
              calloc(size, sizeof *r.X32),
              calloc(count + 1, sizeof *r.starts),
              calloc(size, sizeof *r.indices)};
    for (int64_t i = 0, entries = 0; i < count; i++) {
        const int64_t label = sorted ? i * classes / count : (int64_t)(slg_hash(1, i) % classes);
        r.labels[i] = (double)label;
        for (int64_t j = 0, at = i * cols; j < cols; j++, at++) {
            if (j > 0 && slg_uniform(2, at) < 0.6) continue;
            const double signal = slg_uniform(3, label * cols + j) - 0.5;
            const double x = (signal + 4 * slg_uniform(4, at) - 2) * (double)(1 + j % 5);
            r.values[entries] = r.X[at] = r.X32[at] = (float)(j == 0 ? 3 + x : x);
            r.indices[entries++] = j;
        }
        r.starts[i + 1] = entries;
    }
    return r;
}

void add_outliers(rows *r)
{
    for (uint64_t cell = 0; cell < 20; cell++)
        r->X[slg_hash(5, cell) % (uint64_t)(r->count * r->cols)] = 99999;
}

void free_rows(rows *r)
{
    void *arrays[] = {r->X, r->labels, r->values, r->X32, r->starts, r->indices};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) free(arrays[i]);
}

slg_status make_data(const rows *r, storage kind, int64_t first, int64_t end, slg_data **data)
{
    const int64_t count = end - first, entries = r->starts[r->count], at = first * r->cols;
    if (kind == SPARSE)
        SLG_TRY(slg_data_sparse(SLG_CSR, count, r->cols,
                                slg_vector(r->starts + first, SLG_I64, count + 1),
                                slg_vector(r->indices, SLG_I64, entries),
                                slg_vector(r->values, SLG_F64, entries), data, &error));
    else
        SLG_TRY(slg_data_dense(kind == DENSE ? slg_row_major(r->X + at, SLG_F64, count, r->cols)
                                             : slg_row_major(r->X32 + at, SLG_F32, count, r->cols),
                               data, &error));
    return slg_data_set(*data, SLG_LABELS, slg_vector(r->labels + first, SLG_F64, count), &error);
}

slg_data *data_of(const rows *r, storage kind, int64_t first, int64_t end)
{
    slg_data *data = NULL;
    assert_ok(make_data(r, kind, first, end, &data));
    return data;
}

slg_model *fitted(const slg_data *data, const char *settings)
{
    slg_options *options = options_from(settings);
    slg_model *model = NULL;
    assert_ok(slg_fit(data, options, &model, &error));
    slg_options_free(options);
    return model;
}

static bool same_entry(const slg_model *a, const slg_model *b, const char *name)
{
    slg_array x, y;
    return slg_report_get(slg_model_report(a), name, &x, NULL) == SLG_OK &&
           slg_report_get(slg_model_report(b), name, &y, NULL) == SLG_OK && x.rows == y.rows &&
           x.cols == y.cols && memcmp(x.ptr, y.ptr, x.rows * x.cols * sizeof(double)) == 0;
}

bool same_bits(const slg_model *a, const slg_model *b)
{
    return same_entry(a, b, "coef") && same_entry(a, b, "intercept");
}

void assert_optimal(const slg_model *model, const slg_data *data, const char *settings)
{
    char tight[256];
    (void)snprintf(tight, sizeof tight, "%s solver=auto tol=1e-11", settings);
    slg_model *best = fitted(data, tight);
    const double optimum = number_of(best, "objective");
    assert_string_equal(slg_report_text(slg_model_report(model), "status"), "converged");
    assert_near(number_of(model, "objective"), optimum * (1 + 0.5e-6), optimum * (0.5e-6 + 1e-10));
    slg_model_free(best);
}

static double passes_of(const slg_model *model)
{
    return number_of(model, "passes") + number_of(model, "hessian_products");
}

/* Two fits within tol of the optimum are within tol of each other. */
void assert_like_alone(const slg_model *model, const slg_model *alone, const char *settings,
                       int ranks)
{
    const double excess = number_of(model, "objective") / number_of(alone, "objective") - 1;
    if (number_of(model, "converged") != 1 || !(fabs(excess) <= 1e-6) ||
        passes_of(model) > 1.2 * passes_of(alone))
        fail_msg("%s on %d ranks: %s, %g above one process, in %g passes for its %g", settings,
                 ranks, slg_report_text(slg_model_report(model), "status"), excess,
                 passes_of(model), passes_of(alone));
}
