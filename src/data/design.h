/* The design matrix: the user's columns as the objective sees them,
 *
 *     x~_j = (x_j - centre_j) scale_j,
 *
 * so that 1000 + 0.01 x and 1e-6 x fit as well as x. Scales are powers of two, which cost no bits.
 * Sparse data loses its empty columns. */
#ifndef SLG_DATA_DESIGN_H
#define SLG_DATA_DESIGN_H

#include "core/parallel.h"
#include "core/ranks.h"
#include "data/data.h"

typedef struct slg_design_plan {
    const double *weights; /* padded, with mean 1; or NULL */
    bool centre, scale;    /* centring needs an intercept to absorb it */
    bool fold;             /* sparse: merge the columns that occur in the same row and no other */
    bool keep_empty;       /* sparse: keep the columns that occur in no row */
    double least_mass;     /* sparse: drop the columns whose sum_i s_i |x_ij| is below this */
    int threads;
    slg_ranks ranks;
    const struct slg_design *like; /* or NULL; its centres and scales stay if they still suit */
} slg_design_plan;

/* A column of the user's is `share` times column `feature` of the design, before scaling. */
typedef struct slg_source {
    uint32_t column, feature;
    double share;
} slg_source;

typedef struct slg_design {
    const slg_data *data;
    slg_design_plan plan;
    size_t rows, cols;            /* this rank's rows */
    size_t first_row;             /* the rows on lower ranks */
    double all_rows, all_entries; /* over all ranks: decisions go by these */

    double *centre, *scale;   /* scale is 0 for a column that the intercept makes idle */
    double *mean, *deviation; /* weighted, in the user's units */
    double *extent;           /* at least the largest |x~| */
    double off_centre;        /* the largest |centre scale| */
    bool alike;               /* it has the columns, centres and scales of plan.like */
    bool holds_float;         /* every rank that has rows can lend them as float32 */
    const float *row_sizes;   /* these two are empty until slg_design_digest */
    slg_packed packed;

    bool sparse;
    slg_sparse by_row, by_column; /* x~; the columns only after slg_design_transpose */
    slg_source *sources;          /* NULL if the columns are the user's */
    size_t source_count;
    slg_arena arena;
} slg_design;

/* Checks every value. `design` must be freed even if this fails. */
slg_status slg_design_create(slg_design *design, const slg_data *data, slg_design_plan plan,
                             slg_error *err);
void slg_design_release(slg_design *design);
/* Makes by_column of sparse data, unless that is done. It may fail on this rank alone. */
slg_status slg_design_transpose(slg_design *design, slg_error *err);

/* For dense, scaled data: makes row_sizes, which grow with mean_j x~_ij^2, and `packed` if that is
 * asked for and there is room; unless that is done. */
slg_status slg_design_digest(slg_design *design, bool pack, slg_error *err);

static inline size_t slg_design_source_count(const slg_design *design)
{
    return design->sources ? design->source_count : design->cols;
}

static inline slg_source slg_design_source(const slg_design *design, size_t i)
{
    return design->sources ? design->sources[i] : (slg_source){(uint32_t)i, (uint32_t)i, 1};
}

/* Of column j of x~, under the weights. Column `cols` is the intercept's. */
static inline double slg_design_mean(const slg_design *design, size_t j)
{
    return j == design->cols ? 1 : (design->mean[j] - design->centre[j]) * design->scale[j];
}

static inline double slg_design_mean_square(const slg_design *design, size_t j)
{
    const double mean = slg_design_mean(design, j);
    const double spread = j == design->cols ? 0 : design->deviation[j] * design->scale[j];
    return mean * mean + spread * spread;
}

static inline double slg_design_extent(const slg_design *design, size_t j)
{
    return j == design->cols ? 1 : design->extent[j];
}

static inline bool slg_design_is_near_zero(const slg_design *design, slg_type precision)
{
    return design->off_centre <= (precision == SLG_F32 ? 8 : 256);
}

/* Whether dense tiles may be lent as they are, leaving the caller to apply centre and scale to the
 * coefficients. That loses digits to cancellation, so it needs columns that lie near 0. */
bool slg_design_lends(const slg_design *design, slg_type precision, bool listed);
/* A request that gathers these rows of x~ from dense data. */
slg_gather slg_design_gather(const slg_design *design, size_t first, size_t rows);
/* All the rows of some columns of x~, each times its factor, as a dense tile of doubles. `buffer`
 * has room for a tile with one more row. Sparse data needs its columns. */
slg_tile slg_design_column_block(const slg_design *design, slg_range columns, const double *factors,
                                 double *buffer);

/* ---- Between the files of this folder ---- */

/* Sets mean, deviation and extent (about the mean, in the user's units), and makes centre non-zero
 * where a column can be centred. */
slg_status slg_design_measure(slg_design *design, slg_error *err);
/* Renumbers the columns of by_row without the empty ones, and folds; sets cols and sources. */
slg_status slg_design_compact(slg_design *design, slg_error *err);

#endif
