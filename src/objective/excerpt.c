#include "objective/excerpt.h"

#include "core/numbers.h"
#include "data/row_reader.h"
#include "objective/gram.h"

#include <string.h>

/* The excerpt's part of an array in strips, with `width` numbers a row; or NULL if there is none.
 */
static double *pick_strips(slg_excerpt *excerpt, size_t count, const double *all, size_t width)
{
    double *picked =
        all ? SLG_TAKE(&excerpt->arena, double, slg_round_up(count, SLG_PAD) * width) : NULL;
    for (size_t r = 0; picked && r < count; r++)
        for (size_t k = 0; k < width; k++)
            picked[slg_strip_at(r, k, width)] = all[slg_strip_at(excerpt->rows[r], k, width)];
    return picked;
}

slg_status slg_excerpt_create(slg_excerpt *excerpt, slg_objective *whole, const size_t *rows,
                              size_t count, slg_error *err)
{
    const slg_rows all = whole->sweep.rows;
    const slg_ranks *ranks = slg_objective_ranks(whole);
    const size_t n = whole->design->cols, q = whole->q;
    slg_arena *arena = &excerpt->arena;
    excerpt->whole = whole;
    excerpt->rows = rows;
    excerpt->aside = SLG_TAKE(arena, double, count *q);
    double *X = SLG_TAKE(arena, double, count *n);
    int32_t *labels = SLG_TAKE(arena, int32_t, slg_round_up(count, SLG_PAD));
    const slg_rows own = {.count = count,
                          .labels = labels,
                          .weights = pick_strips(excerpt, count, all.weights, 1),
                          .offsets = pick_strips(excerpt, count, all.offsets, q),
                          .softening = pick_strips(excerpt, count, all.softening, q),
                          .one_vs_rest = all.one_vs_rest,
                          .shares = pick_strips(excerpt, count, all.shares, q)};
    slg_row_reader reader;
    slg_row_reader_create(&reader, whole->design, false, arena);
    SLG_TRY(slg_ranks_check(ranks, arena, err));
    for (size_t r = 0; r < count; r++) {
        memcpy(X + r * n, slg_row_read(&reader, rows[r]).value, n * sizeof *X);
        labels[r] = all.labels[rows[r]];
    }

    const slg_design_plan plan = {.weights = own.weights, .threads = 1, .ranks = *ranks};
    SLG_TRY(slg_data_init_dense(&excerpt->data,
                                slg_row_major(X, SLG_F64, (int64_t)count, (int64_t)n), err));
    SLG_TRY(slg_design_create(&excerpt->design, &excerpt->data, plan, err));
    excerpt->share = excerpt->design.all_rows / whole->design->all_rows;
    return slg_objective_create(&excerpt->objective, &excerpt->design, own, q, whole->intercept,
                                err);
}

void slg_excerpt_free(slg_excerpt *excerpt)
{
    slg_objective_free(&excerpt->objective);
    slg_design_release(&excerpt->design);
    slg_arena_free(&excerpt->arena);
}

void slg_excerpt_take_penalty(slg_excerpt *excerpt)
{
    for (size_t j = 0; j < excerpt->whole->terms; j++)
        excerpt->objective.penalty.l2[j] = excerpt->whole->penalty.l2[j] / excerpt->share;
}

/* Hides the rows' curvature from the whole, or gives it back. */
static void exchange_curvature(const slg_excerpt *excerpt)
{
    const size_t q = excerpt->whole->q;
    for (size_t r = 0; r < excerpt->design.rows; r++)
        for (size_t k = 0; k < q; k++) {
            double *own =
                &excerpt->whole->sweep.rows.curvature[slg_strip_at(excerpt->rows[r], k, q)];
            const double hidden = excerpt->aside[r * q + k];
            excerpt->aside[r * q + k] = *own;
            *own = hidden;
        }
}

slg_status slg_excerpt_others_hessian(slg_excerpt *excerpt, slg_type precision, double *H,
                                      slg_error *err)
{
    const slg_gram request = slg_hessian_request(excerpt->whole, precision);
    exchange_curvature(excerpt);
    const slg_status status = slg_hessian_compute(excerpt->whole, &request, H, err);
    exchange_curvature(excerpt);
    return status;
}
