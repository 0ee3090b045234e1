/* How well a model predicts: plot roc, plot calibration and plot confusion. */
#include "commands/report.h"
#include "commands/run.h"
#include "plot/figure.h"
#include "plot/subject.h"

#include <math.h>
#include <string.h>

enum { FEW_CLASSES = 4, MAX_MATRIX = 100, MAX_NUMBERED_MATRIX = 26 };

/* Draws the series of class k, given each row's probability of it and whether it is of it. */
typedef void series_fn(cli_figure *figure, const cli_job *job, const cli_subject *subject,
                       int64_t k, slg_array p, slg_array is_k);

/* A unit square with its diagonal, and a series for each class; of two, for the positive one. */
static int plot_by_class(cli_job *job, series_fn *draw, const char *x, const char *y,
                         const char *diagonal)
{
    cli_figure figure = cli_figure_begin(job->args, 5, 4.8);
    const cli_subject subject = cli_prepare_subject(job, CLI_MAX_SERIES);
    const int64_t K = subject.classes.count, rows = subject.rows;
    const double *p = cli_outputs(job, job->model, subject.data, SLG_PROBABILITIES, K);
    double *is_k = cli_alloc(rows, sizeof *is_k);

    cli_label_axes(&figure, x, y);
    cli_send(&figure, "set size ratio 1\nset xrange [-0.02:1.02]\nset yrange [-0.02:1.02]");
    if (K <= FEW_CLASSES) cli_send(&figure, "set key inside right bottom Right noreverse");
    else figure.width = K <= 16 ? 7.4 : 9.6; /* for a legend of one column, or two */
    cli_layer(&figure, "x with lines dashtype (4,6) linecolor '#777777' title '%s'", diagonal);
    for (int64_t k = K == 2; k < K; k++) {
        int64_t members = 0;
        for (int64_t i = 0; i < rows; i++) members += (int64_t)(is_k[i] = subject.class_of[i] == k);
        if (members == 0 || members == rows)
            cli_notice("left out %s, the class of %s row", cli_printable(subject.classes.items[k]),
                       members ? "every" : "no");
        else
            draw(&figure, job, &subject, k, (slg_array){p + k, SLG_F64, rows, 1, K, 1},
                 slg_vector(is_k, SLG_F64, rows));
    }
    cli_figure_end(&figure);
    return subject.status;
}

/* A lone series takes the first colour. */
static int64_t series_of(const cli_subject *subject, int64_t k)
{
    return subject->classes.count == 2 ? 0 : k;
}

static void draw_roc(cli_figure *figure, const cli_job *job, const cli_subject *subject, int64_t k,
                     slg_array p, slg_array is_k)
{
    static const double visible = 2e-4; /* of the side of the square */
    slg_report *roc = NULL;
    cli_check(slg_roc_curve(is_k, p, subject->weights, &roc, &cli_error));
    const double *x = cli_numbers(roc, "false_positive_rate"),
                 *y = cli_numbers(roc, "true_positive_rate");
    const int64_t count = cli_length(cli_entry(roc, "false_positive_rate"));

    const char *block = cli_block(figure);
    double drawn = -1;
    for (int64_t i = 0; i < count; i++) {
        if (i + 1 < count && x[i + 1] + y[i + 1] - drawn < visible) continue;
        CLI_ROW(figure, x[i], y[i]);
        drawn = x[i] + y[i];
    }
    cli_block_end(figure);
    cli_layer(figure, "%s with lines %s title %s . ' (AUC %.3f)'", block,
              cli_line_style(series_of(subject, k)),
              cli_quote_name(cli_legend_name(job, subject, k)), slg_report_number(roc, "roc_auc"));
    slg_report_free(roc);
}

int cli_plot_roc(cli_job *job)
{
    return plot_by_class(job, draw_roc, "False positive rate", "True positive rate", "chance");
}

typedef struct bin {
    double weight, predicted, observed; /* sums over its rows */
} bin;

/* The mean prediction, the observed share, and Wilson's 95% interval for that share. */
static void send_bin(cli_figure *figure, bin sums)
{
    const double z = 1.959964, n = sums.weight, share = sums.observed / n;
    const double centre = (n * share + z * z / 2) / (n + z * z);
    const double radius = z * sqrt(n * share * (1 - share) + z * z / 4) / (n + z * z);
    CLI_ROW(figure, sums.predicted / n, share, centre - radius, centre + radius);
}

static void draw_calibration(cli_figure *figure, const cli_job *job, const cli_subject *subject,
                             int64_t k, slg_array p, slg_array is_k)
{
    const double given = cli_positive(job->args, "bins", 1000);
    const int count = !isnan(given) ? (int)given : subject->rows < 500 ? 5 : 10;
    const slg_array weights = subject->weights;
    bin *bins = cli_alloc(count, sizeof *bins);
    for (int64_t i = 0; i < subject->rows; i++) {
        const double weight = weights.ptr ? slg_at(weights, i, 0) : 1;
        bin *sums = &bins[(int)fmin(slg_at(p, i, 0) * count, count - 1)];
        sums->weight += weight;
        sums->predicted += weight * slg_at(p, i, 0);
        sums->observed += weight * slg_at(is_k, i, 0);
    }
    const char *block = cli_block(figure);
    for (int b = 0; b < count; b++)
        if (bins[b].weight > 0) send_bin(figure, bins[b]);
    cli_block_end(figure);

    const int64_t series = series_of(subject, k);
    if (subject->classes.count <= FEW_CLASSES) /* more intervals would hide the points */
        cli_layer(
            figure,
            "%s using 1:3:(0):($4 - $3) with vectors nohead linewidth 1.2 linecolor '#70%06X'",
            block, cli_colour(series, 0));
    cli_layer(figure, "%s using 1:2 with linespoints %s %s title %s", block, cli_line_style(series),
              cli_point_style(series), cli_quote_name(cli_legend_name(job, subject, k)));
}

int cli_plot_calibration(cli_job *job)
{
    return plot_by_class(job, draw_calibration, "Predicted probability", "Observed share",
                         "perfect");
}

/* ---- The confusion matrix ---- */

static void name_cells(cli_figure *figure, cli_names classes, int font_size)
{
    const char *tics = "";
    size_t longest = 0;
    for (int64_t k = 0; k < classes.count; k++) {
        tics = cli_text("%s%s%s %lld", tics, k ? ", " : "", cli_quote_tic(classes.items[k]),
                        (long long)k);
        if (strlen(classes.items[k]) > longest) longest = strlen(classes.items[k]);
    }
    const bool crowded = (longest + 1) * classes.count * font_size > 440;
    cli_send(figure, "set xtics scale 0 font ',%d' %s (%s)\nset ytics scale 0 font ',%d' (%s)",
             font_size, crowded ? "rotate by 90 right" : "", tics, font_size, tics);
    cli_send(figure, "set xrange [-0.5:%g]\nset yrange [%g:-0.5]", (double)classes.count - 0.5,
             (double)classes.count - 0.5);
}

int cli_plot_confusion(cli_job *job)
{
    cli_figure figure = cli_figure_begin(job->args, 6.4, 5);
    const cli_subject subject = cli_prepare_subject(job, MAX_MATRIX);
    const int64_t K = subject.classes.count;
    slg_report *score = cli_judge(job, subject.data);
    const double *counts = cli_numbers(score, "confusion"),
                 *support = cli_numbers(score, "support");

    const char *block = cli_block(&figure);
    for (int64_t i = 0; i < K; i++)
        for (int64_t k = 0; k < K; k++)
            CLI_ROW(&figure, (double)k, (double)i,
                    support[i] > 0 ? counts[i * K + k] / support[i] : 0, counts[i * K + k]);
    cli_block_end(&figure);
    slg_report_free(score);

    const int font_size = (int)fmax(3, fmin(10, 200 / (double)K));
    name_cells(&figure, subject.classes, font_size);
    cli_label_axes(&figure, "Predicted class", "True class");
    cli_send(&figure,
             "unset grid\nunset key\nset border 15\nset size ratio 1\nset cbrange [0:1]\n"
             "set cbtics 0.25\nset cblabel 'Share of the true class'\n"
             "set palette defined (0 '#FFFFFF', 1 '#%06X')",
             cli_colour(0, 0));
    cli_layer(
        &figure,
        "%s using 1:2:(0.5):(0.5):3 with boxxyerror fillstyle solid noborder linecolor palette",
        block);
    if (K <= MAX_NUMBERED_MATRIX)
        cli_layer(&figure,
                  "%s using 1:2:(sprintf($4 < 1000 ? '%%.3g' : '%%.0f', $4)):($3 > 0.6 ? 0xFFFFFF "
                  ": $4 > 0 ? 0 : 0xAAAAAA) "
                  "with labels font ',%d' textcolor rgb variable",
                  block, (int)fmin(12, 130 / (double)K));
    cli_figure_end(&figure);
    return subject.status;
}
