#include "objective/objective.h"

#include "core/numbers.h"

slg_status slg_objective_create(slg_objective *objective, slg_design *design, slg_rows rows,
                                size_t q, bool intercept, slg_error *err)
{
    const size_t terms = design->cols + intercept;
    *objective = (slg_objective){.design = design,
                                 .q = q,
                                 .terms = terms,
                                 .dim = terms * q,
                                 .intercept = intercept,
                                 .threads = design->plan.threads,
                                 .precision = SLG_F64};
    slg_arena *arena = &objective->arena;
    objective->penalty = (slg_penalty){.terms = terms,
                                       .q = q,
                                       .smooth = true,
                                       .has_free_feature = true,
                                       .l1 = SLG_TAKE(arena, double, terms),
                                       .l2 = SLG_TAKE(arena, double, terms)};
    rows.curvature = SLG_TAKE(arena, double, slg_round_up(design->rows, SLG_PAD) * q);
    SLG_TRY(slg_ranks_check(&design->plan.ranks, arena, err));
    return slg_sweep_create(&objective->sweep, design, rows, q, intercept, err);
}

void slg_objective_free(slg_objective *objective)
{
    slg_sweep_free(&objective->sweep);
    slg_arena_free(&objective->arena);
}

static slg_status run(slg_objective *objective, slg_pass pass, slg_tally *tally, slg_error *err)
{
    objective->work += slg_pass_cost(objective);
    return slg_sweep_run(&objective->sweep, &pass, tally, err);
}

static double share_of_rows(const slg_objective *objective)
{
    return objective->sweep.all_visited / objective->design->all_rows;
}

static void visit_loss(const slg_loss_table *kernels, const slg_rows *rows, slg_panel z,
                       slg_tally *tally)
{
    tally->sum += kernels->residuals(rows, z);
}

slg_status slg_objective_evaluate(slg_objective *objective, const double *theta, double *f,
                                  double *gradient, slg_error *err)
{
    slg_tally tally;
    const bool packed = objective->precision == SLG_F32 && objective->design->packed.values;
    SLG_TRY(run(objective,
                (slg_pass){objective->precision, theta, visit_loss, gradient, .packed = packed},
                &tally, err));
    objective->passes += share_of_rows(objective);
    const slg_rows *rows = &objective->sweep.rows;
    objective->flat = !rows->offsets && !rows->shares &&
                      !slg_distributed(slg_objective_ranks(objective)) &&
                      slg_sweep_ignores_features(&objective->sweep, theta);
    *f = tally.sum + slg_penalty_add(&objective->penalty, objective->threads, theta, gradient);
    return SLG_OK;
}

static void visit_curve(const slg_loss_table *kernels, const slg_rows *rows, slg_panel v,
                        slg_tally *tally)
{
    tally->largest[0] = fmax(tally->largest[0], kernels->curve(rows, v));
}

slg_status slg_objective_multiply(slg_objective *objective, slg_type precision, const double *v,
                                  double *Hv, double *reach, slg_error *err)
{
    slg_tally tally;
    SLG_TRY(
        run(objective, (slg_pass){precision, v, visit_curve, Hv, .squared = false}, &tally, err));
    objective->products += share_of_rows(objective);
    if (Hv) (void)slg_penalty_add(&objective->penalty, objective->threads, v, Hv);
    if (reach) *reach = tally.largest[0];
    return SLG_OK;
}

static void visit_variances(const slg_loss_table *kernels, const slg_rows *rows, slg_panel d,
                            slg_tally *tally)
{
    (void)tally;
    kernels->variances(rows, d);
}

typedef struct flat_moments {
    const slg_objective *objective;
    double *first, *second;
} flat_moments;

double slg_flat_curvature(const slg_objective *objective, size_t k)
{
    const slg_rows *rows = &objective->sweep.rows;
    const double c = rows->curvature[slg_strip_at(0, k, objective->q)];
    return slg_is_softmax(rows, objective->q) ? c * (1 - c) : c;
}

/* With the same curvature in every row, the design has measured all that is needed. */
static double scale_design_moments(const void *context, slg_range terms)
{
    const flat_moments *m = context;
    const slg_design *design = m->objective->design;
    const size_t q = m->objective->q;
    for (size_t j = terms.begin; j < terms.end; j++) {
        const double mean = slg_design_mean(design, j), square = slg_design_mean_square(design, j);
        for (size_t k = 0; k < q; k++) {
            const double d = slg_flat_curvature(m->objective, k);
            if (m->first) m->first[j * q + k] = d * mean;
            if (m->second) m->second[j * q + k] = d * square;
        }
    }
    return 0;
}

slg_status slg_objective_moments(slg_objective *objective, double *first, double *second,
                                 slg_error *err)
{
    if (objective->flat) {
        slg_sum_chunks(objective->threads, objective->terms, 2 * objective->q, scale_design_moments,
                       &(flat_moments){objective, first, second});
        return SLG_OK;
    }
    /* Second moments less squared first ones cancel, which only sparse columns are safe from. */
    const slg_type precision = objective->design->sparse ? objective->precision : SLG_F64;
    slg_tally tally;
    if (first)
        SLG_TRY(run(objective,
                    (slg_pass){precision, NULL, visit_variances, first, .squared = false}, &tally,
                    err));
    if (!second) return SLG_OK;
    return run(objective, (slg_pass){precision, NULL, visit_variances, second, .squared = true},
               &tally, err);
}

static void visit_margins(const slg_loss_table *kernels, const slg_rows *rows, slg_panel z,
                          slg_tally *tally)
{
    (void)kernels;
    const size_t q = z.lines;
    for (size_t i = 0; i < rows->count; i++) {
        if (rows->weights && rows->weights[i] == 0) continue;
        double top = -INFINITY, bottom = INFINITY, lowest_target = INFINITY;
        for (size_t k = 0; k < slg_max(q, 2); k++) {
            const double score =
                q == 1 && k == 0 ? 0 : ((const double *)z.values)[(q == 1 ? 0 : k) * z.stride + i];
            top = score > top ? score : top;
            bottom = score < bottom ? score : bottom;
            if (score < lowest_target && slg_is_target(rows, i, k, q)) lowest_target = score;
        }
        if (top - lowest_target > tally->largest[0]) tally->largest[0] = top - lowest_target;
        if (lowest_target - bottom > tally->largest[1]) tally->largest[1] = lowest_target - bottom;
    }
}

slg_status slg_objective_resistance(slg_objective *objective, const double *direction,
                                    double *resistance, slg_error *err)
{
    slg_tally tally;
    SLG_TRY(run(objective, (slg_pass){SLG_F64, direction, visit_margins, NULL, .squared = false},
                &tally, err));
    *resistance = tally.largest[1] > 0 ? tally.largest[0] / tally.largest[1] : INFINITY;
    return SLG_OK;
}
