/* A picture that gnuplot draws. Settings, then blocks of data, each with the layers that use it. */
#ifndef CLI_FIGURE_H
#define CLI_FIGURE_H

#include "output/process.h"
#include "usage/args.h"

#include <sys/types.h>

typedef struct cli_figure {
    const char *path;
    double width, height; /* of the page, in inches; they may change until the end */
    pid_t gnuplot;
    FILE *script, *picture; /* its standard input and output */
    const char *layers;     /* the plot command so far */
    int blocks;
} cli_figure;

/* Starts gnuplot for --output, on a page of this size in inches. Call it before any long work,
 * since it fails if the format is unknown or gnuplot is missing. */
cli_figure cli_figure_begin(const cli_args *args, double width, double height);
/* Draws the layers, first at the back, and writes the file. */
void cli_figure_end(cli_figure *figure);

/* Sends a line. A user's text must reach it through cli_quote. */
CLI_PRINTF(2) void cli_send(cli_figure *figure, const char *format, ...);
/* `text` as a string that gnuplot shows and never interprets. */
const char *cli_quote(const char *text);
/* The same for a legend, shortened if it would crowd the picture. */
const char *cli_quote_name(const char *name);
/* The same for the label of a tic, which gnuplot would take for a printf format. */
const char *cli_quote_tic(const char *name);

void cli_label_axes(cli_figure *figure, const char *x, const char *y);
/* Makes the axis 'x' or 'y' logarithmic. */
void cli_log_axis(cli_figure *figure, char axis, double low, double high);
/* A dotted vertical line. */
void cli_mark_x(cli_figure *figure, double x);
#define CLI_MARK_STYLE "dashtype (2,6) linewidth 1.2 linecolor '#333333'"

/* Opens a block of data and returns its name. */
const char *cli_block(cli_figure *figure);
void cli_block_row(cli_figure *figure, int count, const double *values);
#define CLI_ROW(figure, ...)                                                                       \
    cli_block_row(figure, CLI_COUNT(((double[]){__VA_ARGS__})), (double[]){__VA_ARGS__})
void cli_block_end(cli_figure *figure);
/* Adds a clause to the plot command. */
CLI_PRINTF(2) void cli_layer(cli_figure *figure, const char *format, ...);

/* Series k as 0xRRGGBB, mixed with this share of white. */
enum { CLI_COLOURS = 12 };
unsigned cli_colour(int64_t k, double white);
/* The colour, dashes and marker of series k, which together tell 60 series apart. */
const char *cli_line_style(int64_t k);
const char *cli_point_style(int64_t k);

#endif
