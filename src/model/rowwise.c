/* Passes that hand numbers by row to the caller, or take them. A sweep gives each visit its rows'
 * share of the curvature array, so the caller's array stands in for that. */
#include "model/inference.h"

#include "core/numbers.h"

double *slg_take_strips(slg_inference *fit)
{
    const size_t count = slg_round_up(fit->objective->design->rows, SLG_PAD) * fit->objective->q;
    return SLG_TAKE(&fit->arena, double, count);
}

static slg_status sweep_with(slg_inference *fit, double *strips, slg_pass pass, slg_error *err)
{
    slg_sweep *sweep = &fit->objective->sweep;
    double *curvature = sweep->rows.curvature;
    slg_tally tally;
    sweep->rows.curvature = strips;
    const slg_status status = slg_sweep_run(sweep, &pass, &tally, err);
    sweep->rows.curvature = curvature;
    return status;
}

static void store(const slg_loss_table *kernels, const slg_rows *rows, slg_panel z,
                  slg_tally *tally)
{
    (void)kernels, (void)tally;
    for (size_t k = 0; k < z.lines; k++)
        for (size_t i = 0; i < rows->count; i++)
            rows->curvature[slg_strip_at(i, k, z.lines)] = ((double *)z.values)[k * z.stride + i];
}

static void store_residuals(const slg_loss_table *kernels, const slg_rows *rows, slg_panel z,
                            slg_tally *tally)
{
    (void)kernels->residuals(rows, z);
    store(kernels, rows, z, tally);
}

static void load(const slg_loss_table *kernels, const slg_rows *rows, slg_panel z, slg_tally *tally)
{
    (void)kernels, (void)tally;
    for (size_t k = 0; k < z.lines; k++)
        for (size_t i = 0; i < slg_round_up(rows->count, SLG_PAD); i++)
            ((double *)z.values)[k * z.stride + i] = rows->curvature[slg_strip_at(i, k, z.lines)];
}

slg_status slg_row_scores(slg_inference *fit, const double *theta, double *out, slg_error *err)
{
    return sweep_with(fit, out, (slg_pass){.precision = SLG_F64, .theta = theta, .visit = store},
                      err);
}

slg_status slg_row_residuals(slg_inference *fit, double *out, slg_error *err)
{
    return sweep_with(
        fit, out,
        (slg_pass){.precision = SLG_F64, .theta = fit->search->theta, .visit = store_residuals},
        err);
}

slg_status slg_row_mean(slg_inference *fit, double *r, double *out, slg_error *err)
{
    return sweep_with(fit, r, (slg_pass){.precision = SLG_F64, .visit = load, .out = out}, err);
}

static void curve_about_label(const slg_loss_table *kernels, const slg_rows *rows, slg_panel z,
                              slg_tally *tally)
{
    (void)tally;
    double *v = z.values;
    for (size_t i = 0; z.lines > 1 && i < rows->count; i++) {
        const double own = v[(size_t)rows->labels[i] * z.stride + i];
        for (size_t k = 0; k < z.lines; k++) v[k * z.stride + i] -= own;
    }
    (void)kernels->curve(rows, z);
}

slg_status slg_row_curve(slg_inference *fit, const double *v, double *out, slg_error *err)
{
    return sweep_with(
        fit, fit->objective->sweep.rows.curvature,
        (slg_pass){.precision = SLG_F64, .theta = v, .visit = curve_about_label, .out = out}, err);
}

static void spread(const slg_loss_table *kernels, const slg_rows *rows, slg_panel z,
                   slg_tally *tally)
{
    (void)kernels, (void)tally;
    const size_t q = z.lines;
    const double *r = rows->curvature;
    double *v = z.values;
    for (size_t i = 0; i < slg_round_up(rows->count, SLG_PAD); i++) {
        double along = 0;
        for (size_t k = 0; i < rows->count && k < q; k++)
            along += r[slg_strip_at(i, k, q)] * v[k * z.stride + i];
        for (size_t k = 0; k < q; k++) v[k * z.stride + i] = along * r[slg_strip_at(i, k, q)];
    }
}

slg_status slg_row_spread(slg_inference *fit, double *r, const double *v, double *out,
                          slg_error *err)
{
    return sweep_with(
        fit, r, (slg_pass){.precision = SLG_F64, .theta = v, .visit = spread, .out = out}, err);
}
