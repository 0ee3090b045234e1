#include "solvers/outliers.h"

#include "core/numbers.h"
#include "data/row_reader.h"

enum { SAMPLE = 128, FEW = 20, ENOUGH = 8 }; /* rows */
static const double FAR = 8;                 /* deviations */
/* Ratios of the outliers' curvature to that of the rest: those that count, and too large a sum. */
static const double NOTABLE = 3, DOMINANT = 300;
static const double HUGE_RATIO = 1e11; /* of a value to its column's spread */

/* What the sample shows of a column, leaving out whatever is as large as a fraction of its extent.
 */
typedef struct glimpse {
    double rows, sum, squares;  /* of the values */
    double steps, step_squares; /* of the changes from one value to the next, other than 0 */
} glimpse;

static void look(slg_row_reader *reader, double *last, glimpse *columns)
{
    const slg_design *design = reader->design;
    const size_t count = slg_min(SAMPLE, design->rows);
    for (size_t j = 0; j < design->cols; j++) columns[j].rows = (double)count;
    for (size_t s = 0; s < count; s++) {
        const slg_row row = slg_row_read(reader, s * design->rows / count);
        for (size_t e = 0; e < row.count; e++) {
            const size_t j = row.index ? row.index[e] : e;
            const double near = design->extent[j] / FAR, x = row.value[e];
            const double value = fabs(x) > near ? 0 : x;
            const double rounding = 1e-14 * (fabs(x) + fabs(design->centre[j]) * design->scale[j]);
            const double change = fabs(x - last[j]);
            const double step = change > near || change < rounding ? 0 : change;
            columns[j].sum += value;
            columns[j].squares += value * value;
            columns[j].steps += step != 0;
            columns[j].step_squares += step * step;
            last[j] = x;
        }
    }
}

/* Of a column's ordinary values, which in an indicator make no steps; infinity if all are 0. */
static double spread_of(glimpse g)
{
    if (g.steps >= ENOUGH) return sqrt(g.step_squares / g.steps);
    return g.squares > 0 ? sqrt(g.squares / g.rows) : INFINITY;
}

/* For the column's largest value, if that is far out. */
static double lone_ratio(const slg_design *design, size_t j, glimpse g, double ridge)
{
    const double largest = design->extent[j] * design->extent[j];
    const double all = slg_design_mean_square(design, j), share = largest / design->all_rows;
    if (largest <= FAR * FAR * all) return 0;
    const double mean = g.sum / g.rows, variance = g.squares / g.rows - mean * mean;
    const bool varies = variance > 1e-14 * mean * mean; /* in the sample: a rare column may not */
    return share / ((varies ? variance : fmax(all - FEW * share, 0)) + ridge);
}

/* For a code that is common enough to set the deviation, beside which the rest hardly vary. */
static double crowd_ratio(const slg_design *design, size_t j, glimpse g, double ridge)
{
    if (g.steps < ENOUGH) return 0;
    return slg_design_mean_square(design, j) / (g.step_squares / g.steps + ridge);
}

static bool is_held_at_zero(const slg_penalty *penalty, const double *theta, size_t j)
{
    bool held = penalty->l1[j] > 0;
    for (size_t k = 0; held && k < penalty->q; k++) held = theta[j * penalty->q + k] == 0;
    return held;
}

static bool dominate(const slg_objective *objective, const double *theta, const glimpse *columns)
{
    double row = 0; /* as if each column's largest value were in the same one */
    for (size_t j = 0; j < objective->design->cols; j++) {
        if (is_held_at_zero(&objective->penalty, theta, j)) continue;
        const double ridge = 4 * objective->penalty.l2[j]; /* as a variance, at p = 1/2 */
        const double ratio = lone_ratio(objective->design, j, columns[j], ridge);
        if (ratio > NOTABLE) row += ratio;
        if (crowd_ratio(objective->design, j, columns[j], ridge) > NOTABLE * DOMINANT) return true;
    }
    return row > DOMINANT;
}

static slg_status take_glimpses(const slg_design *design, slg_arena *arena, glimpse **columns,
                                slg_error *err)
{
    slg_row_reader reader;
    slg_row_reader_create(&reader, design, false, arena);
    *columns = SLG_TAKE(arena, glimpse, design->cols);
    double *last = SLG_TAKE(arena, double, design->cols);
    SLG_TRY(slg_ranks_check(&design->plan.ranks, arena, err));
    look(&reader, last, *columns);
    const size_t numbers = design->cols * sizeof(glimpse) / sizeof(double);
    return slg_ranks_sum(&design->plan.ranks, (double *)*columns, numbers, err);
}

slg_status slg_outliers_dominate(const slg_objective *objective, const double *theta, bool *found,
                                 slg_error *err)
{
    slg_arena arena = {0};
    glimpse *columns = NULL;
    const slg_status status = take_glimpses(objective->design, &arena, &columns, err);
    *found = status == SLG_OK && dominate(objective, theta, columns);
    slg_arena_free(&arena);
    return status;
}

slg_status slg_outliers_range(const slg_design *design, double *range, slg_error *err)
{
    slg_arena arena = {0};
    glimpse *columns = NULL;
    const slg_status status = take_glimpses(design, &arena, &columns, err);
    *range = 1;
    for (size_t j = 0; status == SLG_OK && j < design->cols; j++)
        *range = fmax(*range, design->extent[j] / spread_of(columns[j]));
    slg_arena_free(&arena);
    return status;
}

/* The square beyond which a value of column j is huge. A spread that the penalty outweighs has
 * little to lose. */
static double huge_square(const slg_objective *objective, size_t j, double spread)
{
    return HUGE_RATIO * HUGE_RATIO * (spread * spread + objective->penalty.l2[j]);
}

static slg_status find_tie(slg_objective *objective, slg_arena *arena, bool *found, slg_error *err)
{
    const slg_design *design = objective->design;
    glimpse *columns = NULL;
    double *diagonal = NULL;
    for (size_t j = 0; j < design->cols; j++) {
        const double largest = design->extent[j] * design->extent[j];
        if (largest <= huge_square(objective, j, 0)) continue;
        if (!columns) SLG_TRY(take_glimpses(design, arena, &columns, err));
        const double huge = huge_square(objective, j, spread_of(columns[j]));
        if (largest <= huge) continue;
        if (!diagonal) {
            diagonal = SLG_TAKE(arena, double, objective->dim);
            SLG_TRY(slg_ranks_check(&design->plan.ranks, arena, err));
            SLG_TRY(slg_objective_moments(objective, NULL, diagonal, err));
        }
        for (size_t k = 0; k < objective->q; k++)
            *found |= diagonal[j * objective->q + k] * design->all_rows > huge;
    }
    return SLG_OK;
}

slg_status slg_outliers_tie_classes(slg_objective *objective, bool *found, slg_error *err)
{
    *found = false;
    if (!slg_is_softmax(&objective->sweep.rows, objective->q)) return SLG_OK;
    slg_arena arena = {0};
    const slg_status status = find_tie(objective, &arena, found, err);
    slg_arena_free(&arena);
    return status;
}
