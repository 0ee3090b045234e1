#include "solvers/row_space.h"

#include "core/numbers.h"
#include "kernels/product.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

double slg_row_space_cost(const slg_objective *wide)
{
    const slg_design *design = wide->design;
    const double m = design->all_rows, n = (double)design->cols, q = (double)wide->q;
    if (slg_distributed(&design->plan.ranks) || !wide->penalty.smooth ||
        wide->penalty.has_free_feature || n < 1.5 * m ||
        4 * sizeof(double) * m * m > slg_spare_bytes(wide))
        return INFINITY;
    const double making = m * n * (m + 60) + 2 * m * m * m;
    const double solving = SLG_USUAL_PASSES * m * m * fmax(4 * q, 30) + 3e6;
    return making + solving + 4 * slg_pass_cost(wide);
}

/* ---- Passes over blocks of the columns of Z ---- */

typedef struct blocks {
    const slg_row_space *space;
    size_t width, parts, room;
    double *scratch; /* for each part: a tile and a panel */
    double *sums;    /* for each part: its share of Z Z' */
    slg_panel alpha;
    double *theta;
} blocks;

static blocks plan_blocks(const slg_row_space *space, size_t most_parts, slg_arena *arena)
{
    const slg_objective *wide = space->wide;
    const size_t m = wide->design->rows;
    blocks b = {.space = space, .width = slg_max(256, slg_round_up(16384 / m, SLG_PAD))};
    b.parts = slg_min(most_parts, slg_threads_for(wide->threads, slg_pass_cost(wide)));
    b.room = slg_round_up(slg_tile_room(m + 1, b.width), SLG_PAD) + wide->q * b.width;
    b.scratch = SLG_TAKE(arena, double, b.parts *b.room);
    return b;
}

static double *panel_of(const blocks *b, size_t part)
{
    return b->scratch + (part + 1) * b->room - b->space->wide->q * b->width;
}

static slg_tile gather_block(const blocks *b, size_t part, size_t first, size_t end)
{
    const slg_range columns = {first, slg_min(first + b->width, end)};
    return slg_design_column_block(b->space->wide->design, columns, b->space->root,
                                   b->scratch + part * b->room);
}

static void add_products(void *context, size_t part, int worker)
{
    (void)worker;
    const blocks *b = context;
    const slg_design *design = b->space->wide->design;
    const size_t m = design->rows, stride = b->space->stride;
    const slg_range columns = slg_part(design->cols, SLG_PAD, part, b->parts);
    for (size_t first = columns.begin; first < columns.end; first += b->width) {
        const slg_tile Z = gather_block(b, part, first, columns.end);
        const slg_tile transposed = {Z.values, Z.cols, Z.rows, Z.stride, !Z.by_column, 0, NULL};
        slg_fastest_gram(SLG_F64, m)
            ->gram(&transposed, (slg_panel){b->sums + part * m * stride, m, stride});
    }
}

/* theta = diag(l2)^-1/2 Z' alpha */
static void combine_rows(void *context, size_t part, int worker)
{
    (void)worker;
    const blocks *b = context;
    const size_t q = b->space->wide->q;
    const slg_range columns = slg_part(b->space->wide->design->cols, SLG_PAD, part, b->parts);
    for (size_t first = columns.begin; first < columns.end; first += b->width) {
        const slg_tile Z = gather_block(b, part, first, columns.end);
        double *sums = memset(panel_of(b, part), 0, q * b->width * sizeof *sums);
        slg_fastest_products(SLG_F64, q)->gradient(&Z, b->alpha, (slg_panel){sums, q, b->width});
        for (size_t j = 0; j < Z.cols; j++)
            for (size_t k = 0; k < q; k++)
                b->theta[(first + j) * q + k] = b->space->root[first + j] * sums[k * b->width + j];
    }
}

/* ---- The small problem ---- */

/* Makes U and the pivots, and finds the rank. Pivoting also leaves F's columns nearly orthogonal,
 * which suits a diagonal preconditioner. */
static slg_status factor(slg_row_space *space, slg_arena *scratch, size_t *rank, slg_error *err)
{
    const slg_design *design = space->wide->design;
    const size_t m = design->rows, size = m * space->stride;
    blocks b = plan_blocks(space, 1 + design->cols / (2 * m), scratch);
    b.sums = SLG_TAKE(scratch, double, b.parts *size);
    double *work = SLG_TAKE(scratch, double, 2 * m);
    SLG_TRY(slg_arena_check(scratch, err));

    slg_parallel((int)b.parts, b.parts, add_products, &b);
    for (size_t part = 0; part < b.parts; part++)
        for (size_t at = 0; at < size; at++) space->U[at] += b.sums[part * size + at];
    for (size_t i = 0; i < m; i++) space->trace += space->U[i * space->stride + i] / (double)m;
    lapack_int found = 0;
    if (space->trace > 0 && space->trace < SLG_LARGEST_VALUE)
        (void)LAPACKE_dpstrf_work(LAPACK_COL_MAJOR, 'L', (lapack_int)m, space->U,
                                  (lapack_int)space->stride, space->pivots, &found, -1, work);
    *rank = (size_t)found;
    return SLG_OK;
}

static slg_status pose(slg_row_space *space, size_t rank, slg_error *err)
{
    const slg_objective *wide = space->wide;
    const size_t m = wide->design->rows;
    double *F = SLG_TAKE(&space->arena, double, m *rank);
    SLG_TRY(slg_arena_check(&space->arena, err));
    for (size_t i = 0; i < m; i++)
        for (size_t j = 0; j <= i && j < rank; j++)
            F[(size_t)(space->pivots[i] - 1) * rank + j] = space->U[j * space->stride + i];

    const slg_design_plan plan = {.weights = wide->design->plan.weights,
                                  .threads = wide->threads,
                                  .ranks = wide->design->plan.ranks};
    SLG_TRY(slg_data_init_dense(&space->data, slg_row_major(F, SLG_F64, (int64_t)m, (int64_t)rank),
                                err));
    SLG_TRY(slg_design_create(&space->design, &space->data, plan, err));
    return slg_objective_create(&space->objective, &space->design, wide->sweep.rows, wide->q,
                                wide->intercept, err);
}

slg_status slg_row_space_create(slg_row_space *space, const slg_objective *wide, slg_error *err)
{
    const size_t m = wide->design->rows, n = wide->design->cols;
    *space = (slg_row_space){.wide = wide, .stride = slg_round_up(m, SLG_PAD) | SLG_PAD};
    space->root = SLG_TAKE(&space->arena, double, n);
    space->U = SLG_TAKE(&space->arena, double, m * space->stride);
    space->pivots = SLG_TAKE(&space->arena, int32_t, m);
    SLG_TRY(slg_arena_check(&space->arena, err));
    SLG_TRY(slg_design_transpose(wide->design, err));
    for (size_t j = 0; j < n; j++) space->root[j] = 1 / sqrt(wide->penalty.l2[j]);

    slg_arena scratch = {0};
    size_t rank = 0;
    const slg_status status = factor(space, &scratch, &rank, err);
    slg_arena_free(&scratch);
    return status == SLG_OK && rank > 0 ? pose(space, rank, err) : status;
}

void slg_row_space_free(slg_row_space *space)
{
    slg_objective_free(&space->objective);
    slg_design_release(&space->design);
    slg_arena_free(&space->arena);
}

double slg_row_space_follow(slg_row_space *space)
{
    const slg_design *design = space->wide->design;
    size_t j = 0; /* constant columns may be held at 0 whatever the strength */
    while (j + 1 < design->cols && design->deviation[j] == 0) j++;
    const double strength = space->wide->penalty.l2[j] * space->root[j] * space->root[j];
    slg_penalty *penalty = &space->objective.penalty;
    for (size_t feature = 0; feature < space->design.cols; feature++)
        penalty->l2[feature] = strength;
    penalty->ridge = strength;
    penalty->has_free_feature = false;
    return 1 + space->trace / strength;
}

/* On the pivots' rows alpha = U^-1 beta, and elsewhere it is 0, so that Z Z' alpha = F beta. */
static slg_status lift(const slg_row_space *space, const double *beta, double *theta,
                       slg_arena *scratch, slg_error *err)
{
    const slg_objective *wide = space->wide;
    const size_t rank = space->design.cols, q = wide->q;
    blocks b = plan_blocks(space, SLG_MAX_THREADS, scratch);
    double *solved = SLG_TAKE(scratch, double, rank *q);
    double *alpha = SLG_TAKE(scratch, double, q * space->stride);
    SLG_TRY(slg_arena_check(scratch, err));

    memcpy(solved, beta, rank * q * sizeof *beta);
    cblas_dtrsm(CblasRowMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasNonUnit, (int)rank, (int)q,
                1, space->U, (int)space->stride, solved, (int)q);
    for (size_t i = 0; i < rank; i++)
        for (size_t k = 0; k < q; k++)
            alpha[k * space->stride + (size_t)(space->pivots[i] - 1)] = solved[i * q + k];
    b.alpha = (slg_panel){alpha, q, space->stride};
    b.theta = theta;
    slg_parallel((int)b.parts, b.parts, combine_rows, &b);
    if (wide->intercept) memcpy(theta + wide->design->cols * q, beta + rank * q, q * sizeof *beta);
    return SLG_OK;
}

slg_status slg_row_space_lift(const slg_row_space *space, const double *beta, double *theta,
                              slg_error *err)
{
    slg_arena scratch = {0};
    const slg_status status = lift(space, beta, theta, &scratch, err);
    slg_arena_free(&scratch);
    return status;
}
