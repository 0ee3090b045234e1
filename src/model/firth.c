/* Firth's (1993) estimate maximises  log L + (1/2) ln det X' W X.  With the leverages h_i, the
 * gradient of minus that is  sum_i [ s_i (p_i - y_i) + h_i (p_i - 1/2) ] x_i.  The Hessian of log L
 * alone would converge slowly, or cycle, where leverages are large; BFGS learns the rest. */
#include "model/inference.h"

#include "core/numbers.h"
#include "kernels/product.h"

#include <cblas.h>
#include <string.h>

enum { TILE = 128, MOST_STEPS = 1000, MOST_HALVINGS = 60 };

typedef struct point {
    double *x, *g; /* the coefficients, and the gradient of `value` */
    double value;  /* minus the penalised log-likelihood, over the total weight */
} point;

typedef struct firth {
    slg_inference *fit;
    size_t moving; /* the first so many coefficients; the others stay at 0 */
    point now, next;
    double *inverse, *step; /* BFGS's inverse Hessian, and minus its step */

    double *pull;   /* by row: the score, and then h (p - 1/2) */
    double *whiten; /* the basis, indexed as theta is; if sparse, the inverse Hessian */
    double *scratch;
    size_t room; /* of each worker in `scratch` */
} firth;

/* ---- Leverages ---- */

/* x~' H^-1 x~ for some rows, as the squared length of V x~. */
static void dense_lengths(const firth *f, slg_range rows, double *scratch, double *lengths)
{
    const slg_objective *objective = f->fit->objective;
    const size_t n = f->fit->order, count = rows.end - rows.begin;
    slg_gather request = slg_design_gather(objective->design, rows.begin, count);
    request.ones = objective->intercept;
    const slg_tile X = slg_gather_kernels(slg_best_isa(), SLG_F64)->gather(&request, scratch);
    double *z = memset(scratch + slg_tile_room(TILE, n), 0, n * TILE * sizeof *z);
    slg_fastest_products(SLG_F64, n)
        ->scores(&X, (slg_panel){f->whiten, n, slg_round_up(n, SLG_PAD)}, (slg_panel){z, n, TILE});
    for (size_t a = 0; a < n; a++)
        for (size_t i = 0; i < count; i++) lengths[i] += z[a * TILE + i] * z[a * TILE + i];
}

static double sparse_length(const firth *f, size_t i)
{
    const slg_objective *objective = f->fit->objective;
    const slg_sparse X = objective->design->by_row;
    const size_t stride = slg_round_up(f->fit->order, SLG_PAD), last = objective->design->cols;
    double length = objective->intercept ? f->whiten[last * stride + last] : 0;
    for (size_t e = X.begin[i]; e < X.end[i]; e++) {
        const double *line = f->whiten + X.index[e] * stride;
        double sum = objective->intercept ? 2 * line[last] : 0;
        for (size_t other = X.begin[i]; other < X.end[i]; other++)
            sum += line[X.index[other]] * X.value[other];
        length += sum * X.value[e];
    }
    return length;
}

/* The inverse Hessian of nearly collinear columns would cancel to nothing, so this takes V x~. */
static double weak_sparse_length(const firth *f, size_t i)
{
    const slg_sparse X = f->fit->objective->design->by_row;
    const bool intercept = f->fit->objective->intercept;
    double length = 0;
    for (size_t a = 0; a < f->fit->order; a++) {
        const double *v = slg_basis_vector(&f->fit->basis, a);
        double z = intercept ? v[0] : 0;
        for (size_t e = X.begin[i]; e < X.end[i]; e++) z += v[intercept + X.index[e]] * X.value[e];
        length += f->fit->held[a] ? 0 : z * z;
    }
    return length;
}

static void pull_tile(void *context, size_t tile, int worker)
{
    const firth *f = context;
    const slg_objective *objective = f->fit->objective;
    const slg_rows *all = &objective->sweep.rows;
    const slg_range rows = {tile * TILE, slg_min((tile + 1) * TILE, all->count)};
    double lengths[TILE] = {0}, d[TILE];
    if (!objective->design->sparse) dense_lengths(f, rows, f->scratch + worker * f->room, lengths);
    slg_weigh_classes(objective, 0, rows, d);
    for (size_t i = rows.begin, r = 0; i < rows.end; i++, r++) {
        if (objective->design->sparse)
            lengths[r] = (f->fit->weak ? weak_sparse_length : sparse_length)(f, i);
        const double score = f->pull[i] + (all->offsets ? all->offsets[i] : 0);
        f->pull[i] = d[r] > 0 ? d[r] * lengths[r] * tanh(score / 2) / 2 : 0;
    }
}

static void prepare_whitening(firth *f)
{
    slg_inference *fit = f->fit;
    const size_t n = fit->order, stride = slg_round_up(n, SLG_PAD);
    for (size_t a = 0; a < n; a++) {
        memset(fit->x, 0, n * sizeof *fit->x);
        if (fit->objective->design->sparse) {
            fit->x[a] = 1;
            (void)slg_basis_solve(&fit->basis, fit->x, fit->y);
            slg_inference_place(fit, fit->y, f->whiten + fit->place[a] * stride);
        } else {
            slg_inference_place(fit, fit->held[a] ? fit->x : slg_basis_vector(&fit->basis, a),
                                f->whiten + a * stride);
        }
    }
}

/* ---- The objective ---- */

/* Sets the value, which is infinite where the Hessian is singular. */
static slg_status evaluate(firth *f, point *p, slg_error *err)
{
    slg_inference *fit = f->fit;
    const slg_design *design = fit->objective->design;
    const double total = fit->problem->response.total_weight;
    slg_inference_place(fit, p->x, fit->search->theta);
    fit->search->evaluated = false;
    SLG_TRY(slg_search_evaluate(fit->search, err));
    SLG_TRY(slg_inference_factor(fit, err));
    double half_log_det = 0; /* in the user's units */
    for (size_t a = 0; a < fit->order; a++) {
        const double scale = fit->place[a] < design->cols ? design->scale[fit->place[a]] : 1;
        if (!fit->basis.dropped[a])
            half_log_det += log(sqrt(total) / slg_basis_vector(&fit->basis, a)[a]) - log(scale);
    }
    p->value = fit->lost > 0 ? INFINITY : fit->search->f - half_log_det / total;
    return SLG_OK;
}

/* At the point last evaluated. */
static slg_status differentiate(firth *f, point *p, slg_error *err)
{
    slg_inference *fit = f->fit;
    const slg_objective *objective = fit->objective;
    prepare_whitening(f);
    SLG_TRY(slg_row_scores(fit, fit->search->theta, f->pull, err));
    const double flops = (double)objective->design->rows * (double)(fit->order * fit->order + 100);
    slg_parallel(slg_threads_for(objective->threads, flops),
                 slg_ceil_div(objective->design->rows, TILE), pull_tile, f);
    SLG_TRY(slg_row_mean(fit, f->pull, fit->uphill, err));
    for (size_t a = 0; a < fit->order; a++) {
        const size_t at = fit->place[a];
        p->g[a] = fit->search->gradient[at] + fit->uphill[at] / fit->problem->response.total_weight;
    }
    return SLG_OK;
}

/* ---- BFGS ---- */

/* The leading vectors of the basis invert the leading block of the Hessian. */
static void reset_inverse(firth *f)
{
    const int m = (int)f->moving;
    memset(f->inverse, 0, f->moving * f->moving * sizeof *f->inverse);
    for (size_t a = 0; a < f->moving; a++)
        if (!f->fit->basis.dropped[a])
            cblas_dsyr(CblasRowMajor, CblasUpper, m, 1, slg_basis_vector(&f->fit->basis, a), 1,
                       f->inverse, m);
}

static void apply_inverse(const firth *f, const double *in, double *out)
{
    const int m = (int)f->moving;
    cblas_dsymv(CblasRowMajor, CblasUpper, m, 1, f->inverse, m, in, 1, 0, out, 1);
}

/* B += (1 + y' B y / s' y) s s' / s' y - (B y s' + s y' B) / s' y, for the step s = -t `step`. */
static void update_inverse(firth *f, double t)
{
    const int m = (int)f->moving;
    double *s = f->step, *y = f->fit->x, *By = f->fit->y;
    for (int a = 0; a < m; a++) s[a] *= -t, y[a] = f->next.g[a] - f->now.g[a];
    const double sy = cblas_ddot(m, s, 1, y, 1);
    if (!(sy > 0)) {
        reset_inverse(f);
        return;
    }
    apply_inverse(f, y, By);
    cblas_dsyr(CblasRowMajor, CblasUpper, m, (1 + cblas_ddot(m, y, 1, By, 1) / sy) / sy, s, 1,
               f->inverse, m);
    cblas_dsyr2(CblasRowMajor, CblasUpper, m, -1 / sy, s, 1, By, 1, f->inverse, m);
}

/* Halves *t until `next` is lower, as far as rounding can tell; it is 0 if that never happens. */
static slg_status backtrack(firth *f, double decrement, double *t, slg_error *err)
{
    const double noise = 1e-12 * fabs(f->now.value) + 10 * slg_inference_attainable(f->fit) /
                                                          f->fit->problem->response.total_weight;
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++, *t /= 2) {
        for (size_t a = 0; a < f->fit->order; a++)
            f->next.x[a] = f->now.x[a] - (a < f->moving ? *t * f->step[a] : 0);
        SLG_TRY(evaluate(f, &f->next, err));
        if (f->next.value <= f->now.value - 0.1 * *t * decrement + noise) return SLG_OK;
    }
    *t = 0;
    return evaluate(f, &f->now, err);
}

/* From `now`, which must be the point last evaluated. */
static slg_status minimise(firth *f, size_t moving, slg_error *err)
{
    slg_inference *fit = f->fit;
    f->moving = moving;
    fit->search->outcome = fit->lost > 0 ? SLG_STALLED : SLG_CONVERGED;
    if (moving == 0 || fit->lost > 0) return SLG_OK;
    SLG_TRY(differentiate(f, &f->now, err));
    reset_inverse(f);
    for (int steps = 0;; steps++) {
        /* The inverse for nearly collinear columns has no digits left to learn with. */
        if (fit->weak && moving == fit->order)
            (void)slg_basis_solve(&fit->basis, f->now.g, f->step);
        else apply_inverse(f, f->now.g, f->step);
        const double decrement = cblas_ddot((int)moving, f->now.g, 1, f->step, 1);
        if (slg_inference_is_close(fit, decrement)) return SLG_OK;
        double t = 1;
        const bool spent = slg_inference_is_spent(fit, steps, MOST_STEPS);
        if (!spent) SLG_TRY(backtrack(f, decrement, &t, err));
        if (spent || t == 0) {
            fit->search->outcome = spent ? SLG_ITERATION_LIMIT : SLG_STALLED;
            return SLG_OK;
        }
        SLG_TRY(differentiate(f, &f->next, err));
        /* After a long step the Hessian itself knows more than its history does. */
        if (decrement * fit->problem->response.all_rows > 1) reset_inverse(f);
        else update_inverse(f, t);
        const point last = f->now;
        f->now = f->next;
        f->next = last;
        SLG_TRY(slg_inference_report(fit, "firth", err));
    }
}

static slg_status create(firth *f, slg_inference *fit, slg_error *err)
{
    const size_t n = fit->order;
    slg_arena *arena = &fit->arena;
    *f = (firth){.fit = fit, .room = slg_round_up(slg_tile_room(TILE, n) + n * TILE, SLG_PAD)};
    double **vectors[] = {&f->now.x, &f->now.g, &f->next.x, &f->next.g, &f->step};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = SLG_TAKE(arena, double, n);
    f->inverse = SLG_TAKE(arena, double, (n * n));
    f->whiten = SLG_TAKE(arena, double, (n * slg_round_up(n, SLG_PAD)));
    f->scratch = SLG_TAKE(arena, double, (f->room * fit->objective->threads));
    f->pull = slg_take_strips(fit);
    return slg_ranks_check(slg_objective_ranks(fit->objective), arena, err);
}

/* The null model keeps the whole model's penalty, so that the two can be compared (Heinze and
 * Schemper 2002). It is also the start, unless the ordinary fit is a better one. */
slg_status slg_maximise_firth(slg_inference *fit, slg_error *err)
{
    const slg_response *response = &fit->problem->response;
    firth f;
    SLG_TRY(create(&f, fit, err));
    point ordinary = {SLG_TAKE(&fit->arena, double, fit->order), NULL, INFINITY};
    const bool converged = fit->search->outcome == SLG_CONVERGED;
    SLG_TRY(slg_find_aliased(fit, err));
    slg_inference_pick(fit, fit->search->theta, ordinary.x);

    if (fit->objective->intercept && !response->rows.offsets)
        f.now.x[0] = log(response->totals[1] / response->totals[0]);
    SLG_TRY(evaluate(&f, &f.now, err));
    SLG_TRY(minimise(&f, fit->objective->intercept, err));
    fit->firth_null_likelihood =
        fit->search->outcome == SLG_CONVERGED ? -f.now.value * response->total_weight : NAN;

    if (converged) SLG_TRY(evaluate(&f, &ordinary, err));
    if (ordinary.value < f.now.value) f.now.x = ordinary.x, f.now.value = ordinary.value;
    else if (converged) SLG_TRY(evaluate(&f, &f.now, err));
    SLG_TRY(minimise(&f, fit->order, err));
    fit->firth_likelihood = -f.now.value * response->total_weight;
    return SLG_OK;
}
