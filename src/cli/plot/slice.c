#include "plot/slice.h"

#include "commands/strength.h"
#include "usage/suggest.h"

#include <math.h>

enum { MAX_POINTS = 3000 };

/* ---- Choosing the axes ---- */

static int64_t named_term(const cli_job *job, const char *name)
{
    const cli_names terms = cli_terms(job->input.report, slg_data_cols(job->input.data));
    const int64_t j = cli_find_name(terms, name);
    if (j >= 0) return j;
    cli_fail(CLI_USAGE, "the model has no term '%s'%s", name, cli_advise(name, terms));
}

/* How good an axis each term makes: the stronger the better, but an indicator is a last resort. */
static double *merits(const cli_job *job, const double *means, const double *deviations)
{
    const int64_t n = slg_data_cols(job->input.data);
    const double *strengths = cli_strengths(job, deviations);
    double *merit = cli_alloc(n, sizeof *merit);
    for (int64_t j = 0; j < n; j++) {
        const double variance = deviations[j] * deviations[j];
        const bool indicator = fabs(variance - means[j] * (1 - means[j])) <= 1e-6 * variance;
        merit[j] = (indicator ? 1 : 3) + strengths[j] / (1 + strengths[j]);
    }
    return merit;
}

static void choose_terms(const cli_job *job, cli_slice *slice, double *merit)
{
    const char *given[] = {cli_given(job->args, "x"), cli_given(job->args, "y")};
    const int64_t n = slg_data_cols(job->input.data);
    const bool plane = slice->dimensions == 2;
    int64_t terms[2] = {0}, best[2] = {0};
    if (n < slice->dimensions)
        cli_fail(CLI_FAILED, "the model has %s, too few for this plot%s",
                 cli_counted((double)n, "term"), n ? "; try plot curve" : "");

    for (int a = 0; a < 2; a++)
        if (given[a]) merit[terms[a] = named_term(job, given[a])] = 0;
    (void)cli_largest(merit, n, 2, best);
    const bool swap = plane && !given[0] && !given[1] && best[0] > best[1]; /* the file's order */
    if (!given[0]) terms[0] = best[swap];
    if (!given[1]) terms[1] = best[!given[0] && !swap];
    if (plane && terms[0] == terms[1]) cli_fail(CLI_USAGE, "--x and --y name the same term");
    for (int a = 0; a < 2; a++) slice->axes[a].term = terms[a];
}

/* ---- Smaller models ---- */

/* A model of the kind and classes of `like` or, for NULL, a binary one. */
static slg_model *new_model(const slg_report *like, slg_array coef, const double *intercept)
{
    static const char *const binary = "binary";
    static const double two_classes[] = {0, 1}, half = 0.5;
    const struct {
        const char *name;
        slg_array value;
    } entries[] = {
        {"kind", like ? cli_entry(like, "kind") : slg_vector(&binary, SLG_TEXT, 1)},
        {"classes", like ? cli_entry(like, "classes") : slg_vector(two_classes, SLG_F64, 2)},
        {"threshold", like ? cli_entry(like, "threshold") : slg_vector(&half, SLG_F64, 1)},
        {"coef", coef},
        {"intercept", slg_vector(intercept, SLG_F64, coef.rows)},
    };
    slg_report *parts = NULL;
    slg_model *model = NULL;
    cli_check(slg_report_create(&parts, &cli_error));
    for (size_t i = 0; i < CLI_COUNT(entries); i++)
        cli_check(slg_report_set(parts, entries[i].name, entries[i].value, &cli_error));
    cli_check(slg_model_create(parts, &model, &cli_error));
    slg_report_free(parts);
    return model;
}

/* Term j of every row, dense or sparse, as the score of a model whose only coefficient is its 1. */
static const double *term_values(const cli_job *job, const slg_data *data, int64_t j)
{
    const int64_t rows = slg_data_rows(data), n = slg_data_cols(data);
    int64_t *all = cli_alloc(rows, sizeof *all);
    for (int64_t i = 0; i < rows; i++) all[i] = i;
    slg_data *bare = NULL;
    cli_check(slg_data_subset(data, slg_vector(all, SLG_I64, rows), &bare, &cli_error));
    cli_check(slg_data_set(bare, SLG_OFFSETS, (slg_array){0}, &cli_error));

    double *unit = cli_alloc(n, sizeof *unit);
    unit[j] = 1;
    slg_model *picker = new_model(NULL, slg_row_major(unit, SLG_F64, 1, n), &(double){0});
    const double *values = cli_outputs(job, picker, bare, SLG_SCORES, 1);
    slg_model_free(picker);
    slg_data_free(bare);
    return values;
}

/* The other terms, at their means, become part of the intercepts. */
static slg_model *restrict_model(const slg_report *model, const cli_slice *slice,
                                 const double *means)
{
    const slg_array coef = cli_entry(model, "coef");
    const int d = slice->dimensions;
    double *kept = cli_alloc(coef.rows * d, sizeof *kept);
    double *intercept = cli_alloc(coef.rows, sizeof *intercept);
    for (int64_t k = 0; k < coef.rows; k++) {
        intercept[k] = cli_numbers(model, "intercept")[k];
        for (int64_t j = 0; j < coef.cols; j++) {
            if (j == slice->axes[0].term) kept[k * d] = slg_at(coef, k, j);
            else if (d == 2 && j == slice->axes[1].term) kept[k * d + 1] = slg_at(coef, k, j);
            else intercept[k] += slg_at(coef, k, j) * means[j];
        }
    }
    return new_model(model, slg_row_major(kept, SLG_F64, coef.rows, d), intercept);
}

static void fill_axis(const cli_job *job, const cli_subject *subject, cli_axis *axis)
{
    axis->name = cli_term(job->input.report, axis->term);
    axis->values = term_values(job, subject->data, axis->term);
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = 0; i < subject->rows; i++) {
        low = fmin(low, axis->values[i]);
        high = fmax(high, axis->values[i]);
    }
    const double margin = high > low ? 0.06 * (high - low) : fmax(1, fabs(low));
    axis->low = low - margin;
    axis->high = high + margin;
}

cli_slice cli_make_slice(cli_job *job, int dimensions)
{
    cli_slice slice = {.subject = cli_prepare_subject(job, CLI_MAX_SERIES),
                       .dimensions = dimensions};
    const cli_moments moments = cli_term_moments(job);
    choose_terms(job, &slice, merits(job, moments.means, moments.deviations));
    for (int a = 0; a < dimensions; a++) fill_axis(job, &slice.subject, &slice.axes[a]);
    slice.model = restrict_model(slg_model_report(job->model), &slice, moments.means);

    const int64_t others = slg_data_cols(job->input.data) - dimensions;
    if (others > 0) cli_notice("holding %s at the mean", cli_counted((double)others, "other term"));
    if (slice.subject.rows > MAX_POINTS)
        cli_notice("drawing about %d of the %lld rows", MAX_POINTS, (long long)slice.subject.rows);
    return slice;
}

/* ---- Using a slice ---- */

const double *cli_slice_at(const cli_slice *slice, const double *points, int64_t count,
                           slg_output output, int64_t width)
{
    double *values = cli_alloc(count, width * sizeof *values);
    cli_check(slg_predict(slice->model, slg_row_major(points, SLG_F64, count, slice->dimensions),
                          output, values, &cli_error));
    return values;
}

const int64_t *cli_slice_classes(const cli_slice *slice, const double *points, int64_t count)
{
    const slg_array classes = cli_entry(slg_model_report(slice->model), "classes");
    const double *labels = cli_slice_at(slice, points, count, SLG_PREDICTIONS, 1);
    int64_t *indices = cli_alloc(count, sizeof *indices);
    for (int64_t i = 0; i < count; i++) indices[i] = cli_class_index(classes, labels[i]);
    return indices;
}

const char *cli_class_block(cli_figure *figure, const cli_slice *slice, int64_t k, double height)
{
    static const double golden =
        0.6180339887498949; /* its multiples fall in step with no pattern */
    const cli_subject *subject = &slice->subject;
    const char *block = NULL;
    for (int64_t i = 0; i < subject->rows; i++) {
        if (subject->class_of[i] != k ||
            fmod((double)i * golden, 1) * (double)subject->rows > MAX_POINTS)
            continue;
        if (!block) block = cli_block(figure);
        CLI_ROW(figure, slice->axes[0].values[i],
                slice->dimensions == 2 ? slice->axes[1].values[i] : height);
    }
    if (block) cli_block_end(figure);
    return block;
}
