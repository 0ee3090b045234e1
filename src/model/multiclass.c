/* Fits the problems of a scheme, and joins their models into one. */
#include "model/multiclass.h"

#include "core/numbers.h"
#include "model/scheme.h"

#include <stdatomic.h>
#include <string.h>

typedef struct part {
    slg_model *model; /* NULL if there was nothing to fit, or no time */
    slg_outcome outcome;
    double intercept;
} part;

typedef struct assembly {
    slg_scheme scheme;
    part *parts;
    atomic_bool interrupted;
} assembly;

static slg_status fit_part(void *context, const slg_member *member, slg_error *err)
{
    assembly *a = context;
    part *p = &a->parts[member->line];
    *p = (part){.outcome = SLG_CONVERGED, .intercept = member->problem ? 0 : member->intercept};
    if (!member->problem) return SLG_OK;
    SLG_TRY(slg_problem_solve(member->problem, err));
    p->outcome = member->problem->driver.search.outcome;
    SLG_TRY(slg_ranks_agree(&a->scheme.options.ranks,
                            slg_problem_model(member->problem, &p->model, err), err));
    if (p->outcome != SLG_INTERRUPTED) return SLG_OK;
    a->interrupted = true;
    return SLG_ESTOPPED; /* begins no more parts */
}

/* ---- Joining ---- */

static slg_array entry_of(const slg_model *model, const char *name)
{
    return model ? slg_report_find(model->report, name) : (slg_array){0};
}

/* A line of `width` numbers from each part that has the entry `name`, or else has `otherwise`. A
 * part that was not fitted stays as it started. */
static double *stack(const assembly *a, const char *name, const char *otherwise, size_t width,
                     slg_report *report)
{
    const slg_scheme *scheme = &a->scheme;
    double *lines = slg_report_reserve(report, name, scheme->lines, width);
    for (size_t line = 0; lines && line < scheme->lines; line++) {
        const slg_model *own = a->parts[line].model, *source = own ? own : scheme->options.start;
        slg_array value = entry_of(source, name);
        if (!value.ptr || value.type != SLG_F64 ||
            (size_t)(value.rows * value.cols) != source->lines * width)
            value = entry_of(source, otherwise);
        if (value.ptr)
            memcpy(lines + line * width, (const double *)value.ptr + (own ? 0 : line * width),
                   width * sizeof *lines);
    }
    return lines;
}

static bool any_has(const assembly *a, const char *name)
{
    for (size_t line = 0; line < a->scheme.lines; line++)
        if (entry_of(a->parts[line].model, name).ptr) return true;
    return false;
}

static void join_coefficients(const assembly *a, slg_report *report)
{
    const size_t n = a->scheme.data->cols;
    stack(a, "coef", "coef", n, report);
    double *intercept = stack(a, "intercept", "intercept", 1, report);
    const slg_data *data = a->scheme.data;
    const bool later_batches =
        a->scheme.options.solver.method == SLG_SGD && data->fields[SLG_CLASSES].ptr;
    for (size_t line = 0; intercept && !later_batches && line < a->scheme.lines; line++)
        if (a->parts[line].intercept != 0) intercept[line] = a->parts[line].intercept;
    if (any_has(a, "last_coef")) {
        stack(a, "last_coef", "coef", n, report);
        stack(a, "last_intercept", "intercept", 1, report);
    }
    if (any_has(a, "diverging")) stack(a, "diverging", "", n + 1, report);
}

/* Row t is the state after each part has had up to t iterations: sums, and the largest gradient. */
static void join_histories(const assembly *a, size_t rows, slg_report *report)
{
    enum { LAST = SLG_HISTORY_COLUMNS - 1 };
    double *history = slg_report_reserve(report, "history", rows, SLG_HISTORY_COLUMNS);
    for (size_t line = 0; history && line < a->scheme.lines; line++) {
        const slg_array own = entry_of(a->parts[line].model, "history");
        for (size_t t = 0; own.ptr && t < rows; t++) {
            const int64_t at = (int64_t)slg_min(t, own.rows - 1);
            double *row = history + t * SLG_HISTORY_COLUMNS;
            row[0] = (double)t;
            for (int64_t column = 1; column < LAST; column++)
                row[column] += slg_at(own, at, column);
            row[LAST] = fmax(row[LAST], slg_at(own, at, LAST));
        }
    }
}

static double sum_of(const assembly *a, const char *name)
{
    double sum = 0;
    for (size_t line = 0; line < a->scheme.lines; line++)
        if (a->parts[line].model) sum += slg_report_number(a->parts[line].model->report, name);
    return sum;
}

/* The report of the part with the most of `name`. */
static const slg_report *most_of(const assembly *a, const char *name)
{
    const slg_report *most = NULL;
    for (size_t line = 0; line < a->scheme.lines; line++) {
        const slg_model *model = a->parts[line].model;
        if (model &&
            (!most || slg_report_number(model->report, name) > slg_report_number(most, name)))
            most = model->report;
    }
    return most;
}

static void join_solves(const assembly *a, slg_report *report)
{
    static const int gravity[] = {[SLG_ITERATION_LIMIT] = 1,
                                  [SLG_STALLED] = 2,
                                  [SLG_SEPARATION] = 3,
                                  [SLG_DIVERGED] = 4,
                                  [SLG_INTERRUPTED] = 5};
    slg_outcome worst = SLG_CONVERGED;
    for (size_t line = 0; line < a->scheme.lines; line++)
        if (gravity[a->parts[line].outcome] > gravity[worst]) worst = a->parts[line].outcome;
    const slg_report *longest = most_of(a, "iterations");
    const double iterations = slg_report_number(longest, "iterations");
    slg_report_put_number(report, "C", slg_report_number(longest, "C"));
    slg_report_put_number(report, "l1_ratio", slg_report_number(longest, "l1_ratio"));
    slg_report_put_number(report, "rows", a->scheme.whole.response.all_rows);
    slg_report_put_text(report, "solver", slg_report_text(longest, "solver"));
    slg_report_put_text(report, "status", slg_outcome_name(worst));
    slg_report_put_number(report, "converged", worst == SLG_CONVERGED);
    slg_report_put_number(report, "objective", sum_of(a, "objective"));
    slg_report_put_number(report, "iterations", iterations);
    slg_report_put_number(report, "passes", sum_of(a, "passes"));
    slg_report_put_number(report, "hessian_products", sum_of(a, "hessian_products"));
    join_histories(a, (size_t)iterations + 1, report);
    if (any_has(a, "steps"))
        slg_report_put_number(report, "steps", slg_report_number(most_of(a, "steps"), "steps"));
}

static slg_status join(const assembly *a, double started, slg_model **out, slg_error *err)
{
    slg_report *report = NULL;
    SLG_TRY(slg_report_create(&report, err));
    slg_report_put_text(report, "kind", slg_kind_name(a->scheme.kind));
    slg_report_put(report, "classes", a->scheme.whole.response.classes.list);
    join_coefficients(a, report);
    slg_report_put_number(report, "threshold", a->scheme.options.threshold);
    join_solves(a, report);
    slg_report_put_number(report, "seconds", slg_now() - started);
    return slg_model_adopt(report, out, err);
}

static slg_status fit_parts(assembly *a, slg_arena *arena, slg_error *err)
{
    a->parts = SLG_TAKE(arena, part, a->scheme.lines);
    SLG_TRY(slg_ranks_check(&a->scheme.options.ranks, arena, err));
    const slg_status status = slg_scheme_visit(&a->scheme, fit_part, a, err);
    return status == SLG_ESTOPPED && a->interrupted ? SLG_OK : status;
}

slg_status slg_fit_multiclass(const slg_data *data, const slg_options *options, int threads,
                              slg_model **out, slg_error *err)
{
    const double started = slg_now();
    assembly a = {0};
    slg_arena arena = {0};
    slg_status status = slg_scheme_create(&a.scheme, data, options, threads, err);
    if (status == SLG_OK) status = slg_scheme_merge(&a.scheme, err);
    if (status == SLG_OK) status = fit_parts(&a, &arena, err);
    if (status == SLG_OK && slg_scheme_is_whole(&a.scheme)) {
        *out = a.parts[0].model;
        a.parts[0].model = NULL;
    } else if (status == SLG_OK) {
        status = slg_ranks_agree(&options->ranks, join(&a, started, out, err), err);
    }
    for (size_t line = 0; a.parts && line < a.scheme.lines; line++)
        slg_model_free(a.parts[line].model);
    slg_arena_free(&arena);
    slg_scheme_free(&a.scheme);
    return status;
}
