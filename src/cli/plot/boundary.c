/* plot boundary: regions, contours and rows over two terms. */
#include "commands/run.h"
#include "plot/slice.h"
#include "usage/suggest.h"

#include <math.h>
#include <string.h>

enum { SIDE = 200, CELLS = SIDE * SIDE, BISECTIONS = 8 };
enum { MAX_OBSTACLES = 1000, MAX_BRANCHES = 3 };

/* The model on a grid, row by row from the bottom left. */
typedef struct plane {
    cli_figure *figure;
    const cli_slice *slice;
    int64_t K;
    double *points; /* x and y of each cell */
    const double *p;
    const int64_t *predicted;
    double (*obstacles)[2]; /* what a label should keep clear of, in cells */
    int obstacle_count;
    int *branch; /* room for the cells of one contour */
} plane;

static double position(const cli_axis *axis, double cell)
{
    return axis->low + (axis->high - axis->low) * cell / (SIDE - 1);
}

static plane make_plane(cli_figure *figure, const cli_slice *slice, size_t contours)
{
    plane g = {.figure = figure, .slice = slice, .K = slice->subject.classes.count};
    g.points = cli_alloc(CELLS, 2 * sizeof *g.points);
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++) {
            g.points[2 * (row * SIDE + column)] = position(&slice->axes[0], column);
            g.points[2 * (row * SIDE + column) + 1] = position(&slice->axes[1], row);
        }
    g.p = cli_slice_at(slice, g.points, CELLS, SLG_PROBABILITIES, g.K);
    g.predicted = cli_slice_classes(slice, g.points, CELLS);

    g.branch = cli_alloc(CELLS, sizeof *g.branch);
    g.obstacles = cli_alloc(MAX_OBSTACLES + contours * MAX_BRANCHES, sizeof *g.obstacles);
    for (int64_t i = 0; i < slice->subject.rows; i += 1 + slice->subject.rows / MAX_OBSTACLES) {
        for (int a = 0; a < 2; a++) {
            const cli_axis *axis = &slice->axes[a];
            g.obstacles[g.obstacle_count][a] =
                (axis->values[i] - axis->low) / (axis->high - axis->low) * (SIDE - 1);
        }
        g.obstacle_count++;
    }
    return g;
}

/* Sends a value for each cell, and returns the clause that reads them back as x, y and value. */
static const char *grid_source(const plane *g, const double *values)
{
    const cli_axis *x = &g->slice->axes[0], *y = &g->slice->axes[1];
    const char *block = cli_block(g->figure);
    for (int row = 0; row < SIDE; row++) cli_block_row(g->figure, SIDE, values + row * SIDE);
    cli_block_end(g->figure);
    return cli_text("%s matrix using (%.17e + $1 * %.17e):(%.17e + $2 * %.17e):3", block, x->low,
                    (x->high - x->low) / (SIDE - 1), y->low, (y->high - y->low) / (SIDE - 1));
}

/* A block of the lines along which `values` equal one of the comma-separated `levels`. */
static const char *contour_block(const plane *g, const double *values, const char *levels)
{
    const char *source = grid_source(g, values);
    const char *block = cli_text("$lines%d", g->figure->blocks);
    cli_send(g->figure,
             "set cntrparam levels discrete %s\nset table %s\nsplot %s with lines\nunset table",
             levels, block, source);
    return block;
}

/* ---- Regions ---- */

static void draw_regions(const plane *g)
{
    double *colours = cli_alloc(CELLS, sizeof *colours);
    unsigned pale[CLI_MAX_SERIES];
    for (int k = 0; k < CLI_MAX_SERIES; k++) pale[k] = cli_colour(k, 0.87);
    for (int i = 0; i < CELLS; i++) colours[i] = pale[g->predicted[i]];
    cli_layer(g->figure, "%s with rgbimage", grid_source(g, colours));
}

/* A side of a cell whose ends are in different regions. */
typedef struct crossing {
    int cell;
    int64_t inside; /* the class at `near` */
    double near[2], far[2];
} crossing;

/* Lists the crossings cell by cell, if `found` is not NULL, and returns their number. */
static int find_crossings(const plane *g, crossing *found)
{
    static const int corners[] = {0, 1, SIDE + 1, SIDE, 0};
    int count = 0;
    for (int cell = 0; cell < CELLS - SIDE; cell++)
        for (int side = 0; side < 4 && cell % SIDE < SIDE - 1; side++) {
            const int a = cell + corners[side], b = cell + corners[side + 1];
            if (g->predicted[a] == g->predicted[b]) continue;
            const double *near = g->points + 2 * a, *far = g->points + 2 * b;
            if (found)
                found[count] =
                    (crossing){cell, g->predicted[a], {near[0], near[1]}, {far[0], far[1]}};
            count++;
        }
    return count;
}

/* By bisection, which serves one-vs-one too: its scores jump, and cannot be interpolated. */
static void narrow_crossings(const plane *g, crossing *crossings, int count)
{
    double *middles = cli_alloc(count, 2 * sizeof *middles);
    for (int step = 0; step < BISECTIONS; step++) {
        for (int i = 0; i < 2 * count; i++)
            middles[i] = (crossings[i / 2].near[i % 2] + crossings[i / 2].far[i % 2]) / 2;
        const int64_t *classes = cli_slice_classes(g->slice, middles, count);
        for (int i = 0; i < count; i++) {
            crossing *c = &crossings[i];
            memcpy(classes[i] == c->inside ? c->near : c->far, middles + 2 * i, sizeof c->near);
        }
    }
}

static void draw_boundaries(const plane *g)
{
    const int count = find_crossings(g, NULL);
    if (count == 0) return;
    crossing *crossings = cli_alloc(count, sizeof *crossings);
    (void)find_crossings(g, crossings);
    narrow_crossings(g, crossings, count);

    const char *block = cli_block(g->figure);
    for (int i = 0; i < count; i++) { /* a line through the crossings of each cell */
        if (i > 0 && crossings[i].cell != crossings[i - 1].cell) cli_block_row(g->figure, 0, NULL);
        cli_block_row(g->figure, 2, crossings[i].near);
    }
    cli_block_end(g->figure);
    cli_layer(g->figure, "%s with lines linewidth 1.5 linecolor '#333333' title 'boundary'", block);
}

/* ---- Contours ---- */

/* A label is about twice as wide as it is high, and the picture is wider than it is high too. */
static double clearance(const plane *g, double x, double y)
{
    double nearest = fmin(fmin(x, SIDE - 1 - x), fmin(y, SIDE - 1 - y)) + 2;
    for (int i = 0; i < g->obstacle_count; i++)
        nearest = fmin(nearest, hypot(0.8 * (g->obstacles[i][0] - x), g->obstacles[i][1] - y));
    return nearest;
}

/* The slope of the contour through a cell, in degrees on the page. */
static double contour_angle(const double *cell)
{
    static const double aspect = 1.3; /* the frame's width over its height, near enough */
    const double along_x = cell[1] - *cell, along_y = cell[SIDE] - *cell;
    return atan(-along_x / (aspect * along_y)) * 180 / M_PI;
}

/* Takes the branch of a contour that runs through `start` off the map of `crossed` cells. Returns
 * its cell that is farthest from rows, labels and edges. */
static int take_branch(const plane *g, bool *crossed, int start)
{
    int *branch = g->branch, length = 0, best = start;
    double most_room = 0;
    branch[length++] = start;
    crossed[start] = false;
    for (int i = 0; i < length; i++) {
        const int x = branch[i] % SIDE, y = branch[i] / SIDE;
        const double room = clearance(g, x, y);
        if (room > most_room) most_room = room, best = branch[i];
        for (int near = 0; near < 9; near++) { /* no cell of the last row or column is crossed */
            const int cell = branch[i] + (near / 3 - 1) * SIDE + near % 3 - 1;
            if (cell < 0 || !crossed[cell]) continue;
            branch[length++] = cell;
            crossed[cell] = false;
        }
    }
    return best;
}

/* Labels each branch of a contour. False if none is in view. */
static bool label_contour(plane *g, int64_t k, const double *p, double level)
{
    bool *crossed = cli_alloc(CELLS, sizeof *crossed);
    for (int i = 0; i < CELLS - SIDE; i++) {
        const bool above = p[i] > level;
        crossed[i] =
            i % SIDE < SIDE - 1 && (above != (p[i + 1] > level) || above != (p[i + SIDE] > level));
    }
    int labels = 0;
    for (int i = 0; i < CELLS && labels < MAX_BRANCHES; i++) {
        if (!crossed[i]) continue;
        const int cell = take_branch(g, crossed, i), x = cell % SIDE, y = cell / SIDE;
        memcpy(g->obstacles[g->obstacle_count++], (double[]){x, y}, sizeof *g->obstacles);
        cli_send(g->figure,
                 "set label '%g' at %.17g, %.17g center rotate by %.0f front boxed font ',8' "
                 "textcolor '#%06X'",
                 level, position(&g->slice->axes[0], x), position(&g->slice->axes[1], y),
                 contour_angle(p + cell), cli_colour(k, 0) / 2 & 0x7F7F7F);
        labels++;
    }
    return labels > 0;
}

static const double contour_levels[] = {0.1, 0.3, 0.5, 0.7, 0.9};

static void draw_contours(plane *g, int64_t k, const char *name)
{
    double *p = cli_alloc(CELLS, sizeof *p);
    for (int i = 0; i < CELLS; i++) p[i] = g->p[i * g->K + k];
    const char *levels = "";
    for (size_t i = 0; i < CLI_COUNT(contour_levels); i++)
        if (label_contour(g, k, p, contour_levels[i]))
            levels = cli_text("%s%s%g", levels, *levels ? ", " : "", contour_levels[i]);
    if (*levels)
        cli_layer(g->figure, "%s using 1:2 with lines linewidth 1 linecolor '#%06X' title %s",
                  contour_block(g, p, levels), cli_colour(k, 0),
                  cli_quote_name(cli_text("P(%s)", name)));
}

/* For each class, whether --contours asks for it. */
static const bool *contoured_classes(const cli_args *args, cli_names classes)
{
    bool *wanted = cli_alloc(classes.count, sizeof *wanted);
    const char *list = cli_given(args, "contours");
    if (!list) wanted[1] = classes.count == 2;
    if (!list || (strcmp(list, "none") == 0 && cli_find_name(classes, list) < 0)) return wanted;

    const bool one_name = cli_find_name(classes, list) >= 0; /* which may hold a comma */
    for (const char **name = one_name ? (const char *[]){list, NULL} : cli_split(list, ',', NULL);
         *name; name++) {
        const int64_t k = cli_find_name(classes, *name);
        if (k < 0)
            cli_fail(CLI_USAGE, "--contours: there is no class '%s'%s", *name,
                     cli_advise(*name, classes));
        wanted[k] = true;
    }
    return wanted;
}

int cli_plot_boundary(cli_job *job)
{
    cli_figure figure = cli_figure_begin(job->args, 7.2, 4.4);
    const cli_slice slice = cli_make_slice(job, 2);
    const cli_axis *x = &slice.axes[0], *y = &slice.axes[1];
    const cli_names classes = slice.subject.classes;
    const bool *contoured = contoured_classes(job->args, classes);
    plane g = make_plane(&figure, &slice, classes.count * CLI_COUNT(contour_levels));

    cli_send(&figure, "unset grid\nset contour base\nunset surface\nset format '%%.17g'");
    draw_regions(&g);
    for (int64_t k = 0; k < classes.count; k++)
        if (contoured[k]) draw_contours(&g, k, cli_legend_name(job, &slice.subject, k));
    draw_boundaries(&g);
    for (int64_t k = 0; k < classes.count; k++) {
        const char *rows = cli_class_block(&figure, &slice, k, 0);
        cli_layer(&figure, "%s with points %s linecolor '#%s%06X' title %s",
                  rows ? rows : "keyentry", cli_point_style(k),
                  slice.subject.rows > 500 ? "70" : "20", cli_colour(k, 0),
                  cli_quote_name(cli_legend_name(job, &slice.subject, k)));
    }
    cli_label_axes(&figure, x->name, y->name);
    cli_send(&figure, "set format '%%.10g'\nset xrange [%.17g:%.17g]\nset yrange [%.17g:%.17g]",
             x->low, x->high, y->low, y->high);
    slg_model_free(slice.model);
    cli_figure_end(&figure);
    return slice.subject.status;
}
