#include "solvers/outliers.h"

#include "core/numbers.h"
#include "data/row_reader.h"

enum { SAMPLE = 64 };
static const double FAR = 8; /* deviations */
/* A value's curvature over that of the rest of its column: what counts, and what a row may sum to.
 */
static const double NOTABLE = 3, DOMINANT = 300;

/* A guess at one row's ratios, from those of each column's largest value. `sums` holds the count,
 * and then the sum and the squares of each column, for the ordinary values; NULL leaves them out.
 */
static double dominance(const slg_objective *objective, const double *sums)
{
    const slg_design *design = objective->design;
    double total = 0;
    for (size_t j = 0; j < design->cols; j++) {
        const double largest = design->extent[j] * design->extent[j];
        if (largest <= FAR * FAR * slg_design_mean_square(design, j)) continue;
        const double mean = sums ? sums[1 + 2 * j] / sums[0] : 0;
        const double variance = sums ? fmax(sums[2 + 2 * j] / sums[0] - mean * mean, 0) : 0;
        const double ratio = largest / design->all_rows / (variance + 4 * objective->penalty.l2[j]);
        if (ratio > NOTABLE) total += ratio;
    }
    return total;
}

static void add_ordinary_values(slg_row_reader *reader, double *sums)
{
    const slg_design *design = reader->design;
    const size_t count = slg_min(SAMPLE, design->rows);
    sums[0] = (double)count;
    for (size_t s = 0; s < count; s++) {
        const slg_row x = slg_row_read(reader, s * design->rows / count);
        for (size_t e = 0; e < x.count; e++) {
            const size_t j = x.index ? x.index[e] : e;
            if (FAR * fabs(x.value[e]) > design->extent[j]) continue;
            sums[1 + 2 * j] += x.value[e];
            sums[2 + 2 * j] += x.value[e] * x.value[e];
        }
    }
}

static slg_status look_at_rows(const slg_objective *objective, slg_arena *arena, bool *found,
                               slg_error *err)
{
    const size_t length = 1 + 2 * objective->design->cols;
    slg_row_reader reader;
    slg_row_reader_create(&reader, objective->design, false, arena);
    double *sums = SLG_TAKE(arena, double, length);
    SLG_TRY(slg_ranks_check(slg_objective_ranks(objective), arena, err));
    add_ordinary_values(&reader, sums);
    SLG_TRY(slg_ranks_sum(slg_objective_ranks(objective), sums, length, err));
    *found = dominance(objective, sums) > DOMINANT;
    return SLG_OK;
}

slg_status slg_outliers_dominate(const slg_objective *objective, bool *found, slg_error *err)
{
    *found = false;
    if (dominance(objective, NULL) <= DOMINANT) return SLG_OK;
    slg_arena arena = {0};
    const slg_status status = look_at_rows(objective, &arena, found, err);
    slg_arena_free(&arena);
    return status;
}
