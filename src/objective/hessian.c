/* The Hessian of the loss from Gram matrices. For a softmax, a row's share is
 *
 *     diag p - p p' = sum_{k > l} p_k p_l (e_k - e_l) (e_k - e_l)',
 *
 * so one matrix for each pair of classes gives every block, with no 1 - p to cancel. */
#include "objective/gram.h"

#include <string.h>

static void apply_weights(const slg_rows *all, slg_range rows, double *d)
{
    for (size_t i = rows.begin; all->weights && i < rows.end; i++)
        d[i - rows.begin] *= all->weights[i];
}

void slg_weigh_classes(const void *context, size_t matrix, slg_range rows, double *d)
{
    const slg_objective *objective = context;
    const slg_rows *all = &objective->sweep.rows;
    const size_t q = objective->q;
    const bool softmax = slg_is_softmax(all, q);
    for (size_t i = rows.begin; i < rows.end; i += SLG_PAD) {
        const double *p = all->curvature + slg_strip_at(i, matrix, q);
        double *restrict strip = d + (i - rows.begin);
        if (!softmax) memcpy(strip, p, SLG_PAD * sizeof *p);
        for (size_t lane = 0; softmax && lane < SLG_PAD; lane++)
            strip[lane] = p[lane] * (1 - p[lane]);
    }
    apply_weights(all, rows, d);
}

void slg_weigh_mean(const void *context, size_t matrix, slg_range rows, double *d)
{
    (void)matrix;
    const slg_objective *objective = context;
    const slg_rows *all = &objective->sweep.rows;
    const size_t q = objective->q;
    for (size_t i = rows.begin; i < rows.end; i += SLG_PAD) {
        const double *c = all->curvature + slg_strip_at(i, 0, q);
        double *restrict strip = memset(d + (i - rows.begin), 0, SLG_PAD * sizeof *d);
        for (size_t k = 0; k < q; k++)
            for (size_t lane = 0; lane < SLG_PAD; lane++)
                strip[lane] += c[k * SLG_PAD + lane] * (1 / (double)q);
    }
    apply_weights(all, rows, d);
}

void slg_weigh_pairs(const void *context, size_t matrix, slg_range rows, double *d)
{
    const slg_objective *objective = context;
    const slg_rows *all = &objective->sweep.rows;
    const size_t k = (size_t)((1 + sqrt(1 + 8 * (double)matrix)) / 2), l = matrix - k * (k - 1) / 2;
    for (size_t i = rows.begin; i < rows.end; i += SLG_PAD) {
        const double *p = all->curvature + slg_strip_at(i, 0, objective->q);
        double *restrict strip = d + (i - rows.begin);
        for (size_t lane = 0; lane < SLG_PAD; lane++)
            strip[lane] = p[k * SLG_PAD + lane] * p[l * SLG_PAD + lane];
    }
    apply_weights(all, rows, d);
}

slg_gram slg_hessian_request(const slg_objective *objective, slg_type precision)
{
    const size_t q = objective->q;
    return (slg_gram){.count = q == 1 ? 1 : q * (q - 1) / 2,
                      .context = objective,
                      .precision = precision,
                      .weigh = q == 1 ? slg_weigh_classes : slg_weigh_pairs};
}

typedef struct assembly {
    size_t order, q;
    const double *pairs;
    double *H;
} assembly;

static double assemble(const void *context, slg_range terms)
{
    const assembly *a = context;
    const size_t n = a->order, q = a->q, dim = n * q;
    for (size_t j = terms.begin; j < terms.end; j++) {
        double *rows = memset(a->H + j * q * dim, 0, q * dim * sizeof *rows);
        const double *G = a->pairs + j * n;
        for (size_t k = 1; k < q; k++)
            for (size_t l = 0; l < k; l++, G += n * n)
                for (size_t t = j; t < n; t++) {
                    double *block = rows + t * q;
                    block[k * dim + k] += G[t];
                    block[l * dim + l] += G[t];
                    block[k * dim + l] = block[l * dim + k] = -G[t];
                }
    }
    return 0;
}

slg_status slg_hessian_compute(slg_objective *objective, const slg_gram *request, double *H,
                               slg_error *err)
{
    if (objective->q == 1) return slg_gram_compute(objective, request, H, err);
    slg_arena arena = {0};
    const size_t order = slg_gram_order(objective, request), q = objective->q;
    double *pairs = SLG_BLANK(&arena, double, request->count *order *order);
    slg_status status = slg_ranks_check(slg_objective_ranks(objective), &arena, err);
    if (status == SLG_OK) status = slg_gram_compute(objective, request, pairs, err);
    if (status == SLG_OK)
        slg_sum_chunks(objective->threads, order, order * q * q, assemble,
                       &(assembly){order, q, pairs, H});
    slg_arena_free(&arena);
    return status;
}
