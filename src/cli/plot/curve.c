/* Probability against one variable: plot sigmoid and plot curve. */
#include "commands/run.h"
#include "plot/slice.h"

#include <math.h>

enum { STEPS = 500, BISECTIONS = 40, MAX_LABELLED_CHANGES = 4 };

static const double *even_points(double low, double high)
{
    double *x = cli_alloc(STEPS + 1, sizeof *x);
    for (int i = 0; i <= STEPS; i++) x[i] = low + (high - low) * i / STEPS;
    return x;
}

/* A block of x[i] against y[i * stride]. Flat stretches are drawn in one stroke, since cairo snaps
 * level strokes to pixels, and many short ones would ripple. */
static const char *curve_block(cli_figure *figure, const double *x, const double *y, int64_t stride)
{
    static const double visible = 5e-4;
    const char *block = cli_block(figure);
    double drawn = INFINITY;
    for (int i = 0; i <= STEPS; i++) {
        if (i < STEPS && fabs(y[(i + 1) * stride] - drawn) < visible) continue;
        drawn = y[i * stride];
        CLI_ROW(figure, x[i], drawn);
    }
    cli_block_end(figure);
    return block;
}

int cli_plot_sigmoid(cli_job *job)
{
    cli_figure figure = cli_figure_begin(job->args, 6.4, 3.6);
    const double *t = even_points(-10, 10);
    double p[STEPS + 1];
    cli_check(slg_apply(SLG_SIGMOID, slg_vector(t, SLG_F64, STEPS + 1), p, &cli_error));
    cli_label_axes(&figure, "t (log-odds)", "σ(t) (probability)");
    cli_send(&figure, "set yrange [-0.03:1.03]\nset ytics 0.25\nset key at -9.8, 0.93 left top");
    cli_layer(&figure, "%s with lines %s title 'σ(t) = 1 / (1 + exp(−t))'",
              curve_block(&figure, t, p, 1), cli_line_style(0));
    cli_figure_end(&figure);
    return CLI_DONE;
}

/* Where the prediction stops being class k, between `low` and `high`. */
static double find_change(const cli_slice *slice, int64_t k, double low, double high)
{
    for (int i = 0; i < BISECTIONS; i++) {
        const double middle = (low + high) / 2;
        if (*cli_slice_classes(slice, &middle, 1) == k) low = middle;
        else high = middle;
    }
    return high;
}

static void mark_changes(cli_figure *figure, const cli_slice *slice, const double *x)
{
    const int64_t *predicted = cli_slice_classes(slice, x, STEPS + 1);
    const double unit =
        pow(10, floor(log10(x[STEPS] - x[0])) - 2); /* about what the eye resolves */
    const char *tics = "";
    int changes = 0;
    for (int i = 0; i < STEPS; i++) {
        if (predicted[i] == predicted[i + 1]) continue;
        const double at = find_change(slice, predicted[i], x[i], x[i + 1]);
        cli_mark_x(figure, at);
        tics =
            cli_text("%s%s'%.10g' %.17g", tics, changes++ ? ", " : "", round(at / unit) * unit, at);
    }
    if (changes == 0) return;
    if (changes <= MAX_LABELLED_CHANGES)
        cli_send(figure, "set link x2\nset x2tics scale 0 (%s)", tics);
    cli_layer(figure, "keyentry with lines " CLI_MARK_STYLE " title 'boundary'");
}

int cli_plot_curve(cli_job *job)
{
    cli_figure figure = cli_figure_begin(job->args, 7.2, 4.2);
    const cli_slice slice = cli_make_slice(job, 1);
    const int64_t K = slice.subject.classes.count;
    const double *x = even_points(slice.axes[0].low, slice.axes[0].high);
    const double *p = cli_slice_at(&slice, x, STEPS + 1, SLG_PROBABILITIES, K);

    const double row_height = fmin(0.04, 0.4 / (double)K); /* each class's rows lie below zero */
    cli_label_axes(&figure, slice.axes[0].name, "Probability");
    cli_send(&figure, "set xrange [%.17g:%.17g]\nset yrange [%g:1.03]\nset ytics 0,0.25,1", x[0],
             x[STEPS], -row_height * ((double)K + 1.25));
    for (int64_t k = 0; k < K; k++) {
        cli_layer(&figure, "%s with lines %s title %s", curve_block(&figure, x, p + k, K),
                  cli_line_style(k), cli_quote_name(cli_legend_name(job, &slice.subject, k)));
        const char *rows = cli_class_block(&figure, &slice, k, -row_height * ((double)k + 1.25));
        if (rows)
            cli_layer(&figure, "%s with points %s linecolor '#80%06X'", rows, cli_point_style(k),
                      cli_colour(k, 0));
    }
    mark_changes(&figure, &slice, x);
    slg_model_free(slice.model);
    cli_figure_end(&figure);
    return slice.subject.status;
}
