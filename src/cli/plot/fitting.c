/* How a fit proceeds: plot convergence, plot path and plot cv. */
#include "commands/fit.h"
#include "commands/report.h"
#include "commands/run.h"
#include "commands/strength.h"
#include "plot/figure.h"

#include <math.h>

#define C_AXIS "C (weaker penalty to the right)"

enum { HISTORY_SECONDS = 1, HISTORY_OBJECTIVE = 4 }; /* columns, in the order of slg_progress */
enum { MAX_PATH_LINES = 300, NAMED_PATH_LINES = 7, MAX_MARKED_POINTS = 12 };

typedef struct range {
    double low, high;
} range;

static const range empty = {INFINITY, -INFINITY};

/* Widens a range for a logarithmic axis, unless the value has no place on one. */
static bool include(range *r, double value)
{
    if (!(value > 0 && isfinite(value))) return false;
    *r = (range){fmin(r->low, value), fmax(r->high, value)};
    return true;
}

int cli_plot_convergence(cli_job *job)
{
    static const double resolution = 1e-14; /* rounding hides a smaller gap */
    cli_figure figure = cli_figure_begin(job->args, 7.6, 4.4);
    cli_race race = cli_run_race(job);
    cli_notice_input(&job->input);
    range times = empty, gaps = empty;
    for (int m = 0; m < race.count; m++) {
        const slg_array history = cli_entry(slg_model_report(race.models[m]), "history");
        const char *block = cli_block(&figure);
        for (int64_t i = 0; i < history.rows; i++) {
            const double seconds = slg_at(history, i, HISTORY_SECONDS);
            const double gap =
                fmax(cli_race_gap(&race, slg_at(history, i, HISTORY_OBJECTIVE)), resolution);
            if (include(&times, seconds) && include(&gaps, gap)) CLI_ROW(&figure, seconds, gap);
            if (gap == resolution) break;
        }
        cli_block_end(&figure);
        cli_layer(&figure, "%s with linespoints %s %s pointinterval %lld title %s", block,
                  cli_line_style(m), cli_point_style(m),
                  1 + (long long)history.rows / MAX_MARKED_POINTS,
                  cli_quote_name(cli_racer_name(&race, m)));
    }
    cli_race_free(&race);
    cli_label_axes(&figure, "Seconds", "Relative distance from the optimum");
    cli_log_axis(&figure, 'x', times.low, times.high);
    cli_log_axis(&figure, 'y', gaps.low, gaps.high);
    cli_figure_end(&figure);
    return cli_outcome(job, slg_model_report(job->model), false);
}

/* Sets up the axis of C for a report's "Cs". */
static void draw_C_axis(cli_figure *figure, const slg_report *report, const char *y_label)
{
    range Cs = empty;
    for (int64_t i = 0; i < cli_length(cli_entry(report, "Cs")); i++)
        if (!include(&Cs, cli_numbers(report, "Cs")[i]))
            cli_fail(CLI_USAGE, "an infinite C has no place on the axis; give a large one");
    cli_label_axes(figure, C_AXIS, y_label);
    cli_log_axis(figure, 'x', Cs.low, Cs.high);
}

/* Coefficient c of the flattened q x n, times `scale`, along C. */
static const char *coefficient_block(cli_figure *figure, const slg_report *path, int64_t c,
                                     double scale)
{
    const slg_array coef = cli_entry(path, "coef");
    const char *block = cli_block(figure);
    for (int64_t i = 0; i < coef.rows; i++)
        CLI_ROW(figure, cli_numbers(path, "Cs")[i], slg_at(coef, i, c) * scale);
    cli_block_end(figure);
    return block;
}

int cli_plot_path(cli_job *job)
{
    cli_figure figure = cli_figure_begin(job->args, 7.6, 4.4);
    slg_report *path = cli_run_path(job);
    cli_notice_input(&job->input);
    const cli_names rows = cli_coefficient_rows(path, cli_given(job->args, "multi_class"));
    const slg_array coef = cli_entry(path, "coef");
    const int64_t n = slg_data_cols(job->input.data);
    const double *deviations = cli_term_moments(job).deviations;

    /* A coefficient is strong if it holds a large share of the whole at many points of the path. */
    double *strengths = cli_alloc(coef.cols, sizeof *strengths);
    for (int64_t i = 0; i < coef.rows; i++) {
        double whole = 0;
        for (int64_t c = 0; c < coef.cols; c++)
            whole += fabs(slg_at(coef, i, c)) * deviations[c % n];
        for (int64_t c = 0; c < coef.cols && whole > 0; c++)
            strengths[c] += fabs(slg_at(coef, i, c)) * deviations[c % n] / whole;
    }
    int64_t best[MAX_PATH_LINES];
    const int lines = cli_largest(strengths, coef.cols, MAX_PATH_LINES, best),
              named = NAMED_PATH_LINES;

    draw_C_axis(&figure, path, "Coefficient × standard deviation");
    cli_layer(&figure, "0 with lines linewidth 0.8 linecolor '#333333'");
    if (lines == 0) cli_send(&figure, "set yrange [-1:1]");
    for (int i = named; i < lines; i++)
        cli_layer(&figure, "%s with lines linecolor '#C8C8C8'",
                  coefficient_block(&figure, path, best[i], deviations[best[i] % n]));
    for (int i = 0; i < lines && i < named; i++) {
        const char *name = cli_quote_name(cli_term(job->input.report, best[i] % n));
        if (rows.count > 1)
            name = cli_text("%s . ': ' . %s", cli_quote_name(rows.items[best[i] / n]), name);
        cli_layer(&figure, "%s with lines %s title %s",
                  coefficient_block(&figure, path, best[i], deviations[best[i] % n]),
                  cli_line_style(i), name);
    }
    if (lines > named) cli_layer(&figure, "keyentry with lines linecolor '#C8C8C8' title 'others'");
    cli_figure_end(&figure);
    const int status = cli_path_outcome(path);
    slg_report_free(path);
    return status;
}

static const char *penalty_name(double l1_ratio)
{
    return l1_ratio == 0 ? "L2" : l1_ratio == 1 ? "L1" : cli_text("l1_ratio %g", l1_ratio);
}

int cli_plot_cv(cli_job *job)
{
    cli_figure figure = cli_figure_begin(job->args, 7.2, 4.2);
    cli_run_cv(job);
    cli_notice_input(&job->input);
    const slg_report *fit = slg_model_report(job->model);
    const int64_t n_Cs = cli_length(cli_entry(fit, "Cs"));
    const int64_t n_ratios = cli_length(cli_entry(fit, "l1_ratios"));
    const double *mean = cli_numbers(fit, "cv_mean"), *error = cli_numbers(fit, "cv_std_error");

    draw_C_axis(&figure, fit, cli_text("Held-out %s ± standard error", cli_scoring_name(job)));
    const char **blocks = cli_alloc(n_ratios, sizeof *blocks);
    for (int64_t r = 0; r < n_ratios; r++) {
        blocks[r] = cli_block(&figure);
        for (int64_t i = 0; i < n_Cs; i++)
            CLI_ROW(&figure, cli_numbers(fit, "Cs")[i], mean[r * n_Cs + i], error[r * n_Cs + i]);
        cli_block_end(&figure);
        cli_layer(&figure,
                  "%s using 1:($2 - $3):($2 + $3) with filledcurves fillstyle transparent solid "
                  "%.2f noborder linecolor '#%06X'",
                  blocks[r], 0.18 / sqrt((double)n_ratios), cli_colour(r, 0));
    }
    for (int64_t r = 0; r < n_ratios; r++)
        cli_layer(&figure, "%s using 1:2 with linespoints %s %s title '%s'", blocks[r],
                  cli_line_style(r), cli_point_style(r),
                  penalty_name(cli_numbers(fit, "l1_ratios")[r]));
    const double C = slg_report_number(fit, "C");
    cli_mark_x(&figure, C);
    cli_layer(&figure, "keyentry with lines " CLI_MARK_STYLE " title 'chosen C = %.3g'", C);
    if (n_ratios > 1)
        cli_layer(&figure, "keyentry with lines linecolor 'white' title 'with %s'",
                  penalty_name(slg_report_number(fit, "l1_ratio")));
    cli_figure_end(&figure);
    return cli_outcome(job, fit, false);
}
