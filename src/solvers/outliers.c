#include "solvers/outliers.h"

#include "core/numbers.h"
#include "data/row_reader.h"

enum { SAMPLE = 128, FEW = 20 }; /* rows */
static const double FAR = 8;     /* deviations */
/* One value's curvature over that of the rest of its column: which ones count, and their sum. */
static const double NOTABLE = 3, DOMINANT = 300;

typedef struct survey {
    const slg_objective *objective;
    const double *theta;
    /* Of the sampled values that are not far out: the rows, then each column's sum and squares. */
    double *sums;
} survey;

static bool is_held_at_zero(const survey *s, size_t j)
{
    const slg_penalty *penalty = &s->objective->penalty;
    bool held = penalty->l1[j] > 0;
    for (size_t k = 0; held && k < penalty->q; k++) held = s->theta[j * penalty->q + k] == 0;
    return held;
}

/* The variance of column j without its outliers, each of which adds at most `share`. */
static double ordinary_variance(const survey *s, size_t j, double share)
{
    if (!s->sums) return 0;
    const double mean = s->sums[1 + 2 * j] / s->sums[0];
    const double variance = s->sums[2 + 2 * j] / s->sums[0] - mean * mean;
    if (variance > 1e-14 * mean * mean) return variance;
    return fmax(slg_design_mean_square(s->objective->design, j) - FEW * share, 0); /* a rare one */
}

/* As if each column's largest value were in the same row. */
static double dominance(const survey *s)
{
    const slg_design *design = s->objective->design;
    double total = 0;
    for (size_t j = 0; j < design->cols; j++) {
        const double largest = design->extent[j] * design->extent[j];
        if (largest <= FAR * FAR * slg_design_mean_square(design, j) || is_held_at_zero(s, j))
            continue;
        const double share = largest / design->all_rows;
        const double ratio =
            share / (ordinary_variance(s, j, share) + 4 * s->objective->penalty.l2[j]);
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

static slg_status look_at_rows(survey *s, slg_arena *arena, bool *found, slg_error *err)
{
    const slg_design *design = s->objective->design;
    const size_t length = 1 + 2 * design->cols;
    slg_row_reader reader;
    slg_row_reader_create(&reader, design, false, arena);
    s->sums = SLG_TAKE(arena, double, length);
    SLG_TRY(slg_ranks_check(&design->plan.ranks, arena, err));
    add_ordinary_values(&reader, s->sums);
    SLG_TRY(slg_ranks_sum(&design->plan.ranks, s->sums, length, err));
    *found = dominance(s) > DOMINANT;
    return SLG_OK;
}

slg_status slg_outliers_dominate(const slg_objective *objective, const double *theta, bool *found,
                                 slg_error *err)
{
    survey s = {objective, theta, NULL};
    *found = false;
    if (dominance(&s) <= DOMINANT) return SLG_OK;
    slg_arena arena = {0};
    const slg_status status = look_at_rows(&s, &arena, found, err);
    slg_arena_free(&arena);
    return status;
}
