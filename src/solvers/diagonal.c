/* The centred diagonal. For one class, with m_j the mean of column j under the curvature weights,
 * the columns x_j - m_j are orthogonal to the intercept, and M is the Hessian's diagonal in them.
 * The centring is in the algebra alone, so sparse columns stay sparse. */
#include "solvers/preconditioner.h"
#include "solvers/vectors.h"

/* A sparse column that all but decides a class has far less curvature than its step would meet.
 * With |gradient| extent / STRIDE added, that step changes no score by more than STRIDE. */
static const double STRIDE = 3;

typedef struct application {
    const slg_preconditioner *M;
    const double *in;
    double *out;
    size_t chunks, parts;
    double damping;
    double *sums; /* for each chunk: in' out, then sum_j m_jk out_jk for each class */
} application;

static double invert(const void *context, slg_range features)
{
    const application *a = context;
    const slg_preconditioner *M = a->M;
    const slg_objective *objective = M->objective;
    const size_t q = objective->q;
    const bool centred = objective->intercept;
    const double *intercept = M->inverse + objective->design->cols * q;
    const bool tethered = objective->design->sparse && objective->design->plan.scale;
    for (size_t j = features.begin; j < features.end; j++) {
        const double tether = tethered ? objective->design->extent[j] / STRIDE : 0;
        for (size_t k = 0, at = j * q; k < q; k++, at++) {
            const double first = centred ? M->mean[at] : 0, second = M->inverse[at];
            M->mean[at] = centred ? first * intercept[k] : 0;
            const double variance = second - first * M->mean[at], least = 1e-6 * second;
            const double modelled = (variance > least ? variance : least) +
                                    objective->penalty.l2[j] + tether * fabs(a->in[at]);
            const double curvature = modelled > a->damping ? modelled : a->damping;
            M->inverse[at] = curvature > 1e-300 ? 1 / curvature : 1;
        }
    }
    return 0;
}

slg_status slg_diagonal_reserve(slg_preconditioner *M, slg_error *err)
{
    const slg_objective *objective = M->objective;
    if (M->inverse) return SLG_OK;
    M->mean =
        SLG_TAKE(&M->arena, double, objective->dim + SLG_MAX_CHUNKS * (objective->q + SLG_PAD));
    M->inverse = SLG_BLANK(&M->arena, double, objective->dim);
    return slg_ranks_check(slg_objective_ranks(objective), &M->arena, err);
}

static void invert_intercepts(slg_preconditioner *M, const double *moments)
{
    const slg_objective *objective = M->objective;
    for (size_t at = objective->design->cols * objective->q; at < objective->dim; at++)
        M->inverse[at] = moments[at] > 1e-300 ? 1 / moments[at] : 1;
}

slg_status slg_diagonal_centre(slg_preconditioner *M, slg_error *err)
{
    slg_objective *objective = M->objective;
    const size_t q = objective->q, b = objective->design->cols * q;
    SLG_TRY(slg_diagonal_reserve(M, err));
    if (!objective->intercept) return SLG_OK;
    SLG_TRY(slg_objective_moments(objective, M->mean, NULL, err));
    invert_intercepts(M, M->mean);
    for (size_t at = 0; at < b; at += q)
        for (size_t k = 0; k < q; k++) M->mean[at + k] *= M->inverse[b + k];
    return SLG_OK;
}

static void add_curvature(void *context, size_t k, int worker)
{
    (void)worker;
    enum { BATCH = 256 };
    const application *a = context;
    const slg_objective *objective = a->M->objective;
    double d[BATCH], total = 0;
    for (slg_range todo = {0, objective->sweep.visited}; todo.begin < todo.end;) {
        const slg_range rows = slg_sweep_next(&objective->sweep, &todo, BATCH);
        slg_weigh_classes(objective, k, rows, d);
#pragma omp simd reduction(+ : total)
        for (size_t i = 0; i < rows.end - rows.begin; i++) total += d[i];
    }
    a->sums[k] = total / objective->sweep.all_visited;
}

slg_status slg_diagonal_recentre(slg_preconditioner *M, slg_error *err)
{
    const slg_objective *objective = M->objective;
    if (!objective->intercept) return SLG_OK;
    const size_t q = objective->q;
    application a = {.M = M, .sums = M->mean + objective->dim};
    slg_parallel(slg_threads_for(objective->threads, 20 * (double)(objective->design->rows * q)), q,
                 add_curvature, &a);
    SLG_TRY(slg_ranks_sum(slg_objective_ranks(objective), a.sums, q, err));
    for (size_t k = 0; k < q; k++)
        if (a.sums[k] * M->inverse[objective->design->cols * q + k] < 0.25)
            return slg_diagonal_centre(M, err);
    return SLG_OK;
}

slg_status slg_diagonal_build(slg_preconditioner *M, const double *gradient, slg_error *err)
{
    slg_objective *objective = M->objective;
    SLG_TRY(slg_diagonal_reserve(M, err));
    SLG_TRY(
        slg_objective_moments(objective, objective->intercept ? M->mean : NULL, M->inverse, err));
    const size_t n = objective->design->cols;
    invert_intercepts(M, M->inverse);
    /* Under a weak penalty a rare column's curvature can vanish and come back between builds. A
     * floor that falls with the gradient, as in Levenberg and Marquardt's method, keeps such
     * columns from taking over the direction. */
    const double typical = sqrt(slg_dot(objective, gradient, gradient) / (double)objective->dim);
    slg_sum_chunks(objective->threads, n, 4 * objective->q, invert,
                   &(application){.M = M,
                                  .in = gradient,
                                  .damping = objective->design->plan.scale ? 10 * typical : 0});
    return SLG_OK;
}

static void apply_chunk(const application *a, slg_range features, double *restrict sums)
{
    const slg_objective *objective = a->M->objective;
    const size_t q = objective->q;
    const double *mean = a->M->mean, *inverse = a->M->inverse, *in = a->in;
    const double *in_b = objective->intercept ? in + objective->design->cols * q : in; /* times 0 */
    double *restrict out = a->out, product = 0, shift = 0;
    if (q == 1) {
        const double b = in_b[0];
#pragma omp simd reduction(+ : product, shift)
        for (size_t j = features.begin; j < features.end; j++) {
            const double centred = in[j] - mean[j] * b;
            out[j] = centred * inverse[j];
            product += centred * out[j];
            shift += mean[j] * out[j];
        }
        sums[0] = product, sums[1] = shift;
        return;
    }
    for (size_t k = 0; k < q; k++) sums[1 + k] = 0;
    for (size_t at = features.begin * q; at < features.end * q; at += q) {
#pragma omp simd reduction(+ : product)
        for (size_t k = 0; k < q; k++) {
            const double centred = in[at + k] - mean[at + k] * in_b[k];
            out[at + k] = centred * inverse[at + k];
            product += centred * out[at + k];
            sums[1 + k] += mean[at + k] * out[at + k];
        }
        if (slg_objective_is_balanced(objective)) slg_balance_term(q, out + at);
    }
    sums[0] = product;
}

static void apply_part(void *context, size_t part, int worker)
{
    (void)worker;
    const application *a = context;
    const slg_objective *objective = a->M->objective;
    const slg_range chunks = slg_part(a->chunks, 1, part, a->parts);
    for (size_t c = chunks.begin; c < chunks.end; c++)
        apply_chunk(a, slg_part(objective->design->cols, 8, c, a->chunks),
                    a->sums + c * (objective->q + SLG_PAD));
}

double slg_diagonal_apply(const slg_preconditioner *M, const double *in, double *out)
{
    const slg_objective *objective = M->objective;
    const size_t q = objective->q, chunks = slg_chunk_count(objective->dim),
                 b = objective->design->cols * q;
    application a = {M,
                     in,
                     out,
                     chunks,
                     chunks < (size_t)objective->threads ? chunks : (size_t)objective->threads,
                     0,
                     M->mean + objective->dim};
    slg_parallel(objective->threads, a.parts, apply_part, &a);

    double product = 0;
    for (size_t c = 0; c < chunks; c++) product += a.sums[c * (q + SLG_PAD)];
    if (!objective->intercept) return product;
    for (size_t k = 0; k < q; k++) {
        out[b + k] = in[b + k] * M->inverse[b + k];
        product += in[b + k] * out[b + k];
        for (size_t c = 0; c < chunks; c++) out[b + k] -= a.sums[c * (q + SLG_PAD) + 1 + k];
    }
    if (slg_objective_is_balanced(objective)) slg_balance_term(q, out + b);
    return product;
}

static double bound_chunk(const void *context, slg_range features)
{
    const application *a = context;
    const slg_objective *objective = a->M->objective;
    const size_t q = objective->q;
    const double *in_b = objective->intercept ? a->in + objective->design->cols * q : a->in;
    double bound = 0;
    for (size_t j = features.begin; j < features.end; j++) {
        double squares = 0;
        for (size_t k = 0, at = j * q; k < q; k++, at++) {
            const double centred = a->in[at] - a->M->mean[at] * in_b[k];
            squares += centred * centred;
        }
        if (squares > 0) bound += squares / objective->penalty.l2[j];
    }
    return bound;
}

double slg_diagonal_bound(const slg_preconditioner *M, const double *g, double drift)
{
    const slg_objective *objective = M->objective;
    const size_t n = objective->design->cols;
    const double features = slg_sum_chunks(objective->threads, n, objective->q, bound_chunk,
                                           &(application){.M = M, .in = g});
    double intercepts = 0;
    for (size_t at = n * objective->q; at < objective->dim; at++)
        intercepts += g[at] * g[at] * M->inverse[at];
    /* An error in the means adds to the features' part as a vector would. */
    const double root = sqrt(features) + sqrt((drift - 1) * intercepts);
    return root * root + intercepts;
}
