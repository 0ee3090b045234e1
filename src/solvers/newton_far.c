/* Newton's method for data with outliers. Seen from the other rows, the loss of one that lies far
 * out is a hinge: it has no curvature to warn of the kink, and each step ends at the first such
 * row. So the farthest rows keep their true loss, and only the others are expanded. A step d
 * minimises
 *
 *     b' d + d' B d / 2 + far(theta + d),
 *
 * where b and B are the gradient and Hessian of the others, and `far` includes the penalty. That
 * takes a few Newton steps of its own, but no pass. Between builds, B follows by BFGS updates. */
#include "core/numbers.h"
#include "objective/excerpt.h"
#include "solvers/search.h"
#include "solvers/vectors.h"

#include <cblas.h>
#include <string.h>

enum { FEWEST_ROWS = 128, MOST_ROWS = 256, MOST_INNER_STEPS = 30, MOST_TRIALS = 50 };
static const double FAR = 12; /* deviations, which no normal column reaches */
/* What a line search, and the inner steps, may leave ungained, as shares of what they have gained.
 */
static const double LINE_TOL = 0.1, INNER_TOL = 0.005;

/* Where only far rows have a column, b is a rounding error, which must not lead to infinity. */
static const double LEAST_CURVATURE = 1e-18;

typedef struct point {
    double *d, *slope, value; /* of the model */
} point;

typedef struct model {
    slg_search *search;
    slg_excerpt far;
    double *b, *B;
    double built_passes;
    point now, trial;
    double *newton; /* the inner step; between steps, the last outer one */
    double *theta;  /* scratch */
    slg_arena arena;
} model;

/* ---- The far rows ---- */

static double far_row_cost(const slg_objective *objective)
{
    return (double)objective->dim * ((double)objective->dim + 100);
}

/* As many as make an inner step cost a fraction of a pass. */
static size_t far_row_count(const slg_objective *objective)
{
    const double affordable = slg_pass_cost(objective) / 3 / far_row_cost(objective);
    return (size_t)fmin(fmin(fmax(affordable, FEWEST_ROWS), MOST_ROWS),
                        ceil(objective->design->all_rows / 8));
}

bool slg_newton_far_pays(const slg_search *search)
{
    const slg_objective *objective = search->objective;
    const slg_design *design = objective->design;
    const slg_preconditioner *M = &search->guide.M;
    if (search->setbacks < 2 || design->sparse || !design->plan.scale || M->top < SLG_LEVEL_EXACT)
        return false;
    double extent = 0;
    for (size_t j = 0; j < design->cols; j++) extent = fmax(extent, design->extent[j]);
    const double inner_step = slg_factor_cost((double)objective->dim) +
                              (double)far_row_count(objective) * far_row_cost(objective);
    return extent > FAR &&
           slg_preconditioner_cost(M, SLG_LEVEL_EXACT) + 3 * inner_step < objective->work;
}

static slg_status choose_far_rows(model *m, slg_error *err)
{
    slg_objective *objective = m->search->objective;
    const slg_design *design = objective->design;
    const double *weights = objective->sweep.rows.weights;
    const size_t most = slg_min(far_row_count(objective), design->rows);
    size_t *rows = SLG_TAKE(&m->arena, size_t, most), count = 0;
    double *sizes = SLG_BLANK(&m->arena, double, design->rows);
    SLG_TRY(slg_ranks_check(&design->plan.ranks, &m->arena, err));
    SLG_TRY(slg_design_digest(objective->design, false, err));
    for (size_t i = 0; i < design->rows; i++)
        sizes[i] = !weights || weights[i] > 0 ? design->row_sizes[i] : 0;
    const double least = most > 0 ? slg_select_largest(sizes, design->rows, most - 1) : 0;
    for (int ties = 0; ties < 2; ties++)
        for (size_t i = 0; i < design->rows && count < most; i++)
            if ((ties ? design->row_sizes[i] == least : design->row_sizes[i] > least) &&
                (!weights || weights[i] > 0))
                rows[count++] = i;
    return slg_excerpt_create(&m->far, objective, rows, count, err);
}

static slg_status create(slg_search *search, void **state, slg_error *err)
{
    const slg_ranks *ranks = slg_objective_ranks(search->objective);
    const size_t dim = search->objective->dim;
    model *m = *state = SLG_TAKE(&search->arena, model, 1);
    SLG_TRY(slg_ranks_check(ranks, &search->arena, err));
    m->search = search;
    m->B = SLG_TAKE(&m->arena, double, dim *dim);
    double **vectors[] = {&m->b,           &m->now.d, &m->now.slope, &m->trial.d,
                          &m->trial.slope, &m->theta, &m->newton};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = SLG_TAKE(&m->arena, double, dim);
    m->built_passes = -INFINITY;
    SLG_TRY(slg_ranks_check(ranks, &m->arena, err));
    return choose_far_rows(m, err);
}

static void release(void *state)
{
    model *m = state;
    if (!m) return;
    slg_excerpt_free(&m->far);
    slg_arena_free(&m->arena);
}

/* ---- The model ---- */

static void times_B(const model *m, const double *x, double *out)
{
    const int dim = (int)m->search->objective->dim;
    cblas_dsymv(CblasRowMajor, CblasUpper, dim, 1, m->B, dim, x, 1, 0, out, 1);
}

/* far(theta + d), and its gradient. */
static slg_status evaluate_far(model *m, point *at, slg_error *err)
{
    const slg_objective *space = m->search->objective;
    slg_blend(space, 1, m->search->theta, 1, at->d, m->theta);
    SLG_TRY(slg_objective_evaluate(&m->far.objective, m->theta, &at->value, at->slope, err));
    at->value *= m->far.share;
    slg_blend(space, m->far.share, at->slope, 0, at->slope, at->slope);
    return SLG_OK;
}

static slg_status evaluate(model *m, point *at, slg_error *err)
{
    const slg_objective *space = m->search->objective;
    SLG_TRY(evaluate_far(m, at, err));
    double *Bd = m->theta;
    times_B(m, at->d, Bd);
    for (size_t i = 0; i < space->dim; i++) {
        at->value += at->d[i] * (m->b[i] + Bd[i] / 2);
        at->slope[i] += m->b[i] + Bd[i];
    }
    return SLG_OK;
}

/* After a step s that changed b by y. */
static void update_B(const model *m, const double *s, const double *y)
{
    const slg_objective *space = m->search->objective;
    const int dim = (int)space->dim;
    double *Bs = m->theta;
    times_B(m, s, Bs);
    const double sBs = slg_dot(space, s, Bs), sy = slg_dot(space, s, y);
    if (!(sBs > 0 && sy > 1e-3 * sBs)) return;
    cblas_dsyr(CblasRowMajor, CblasUpper, dim, -1 / sBs, Bs, 1, m->B, dim);
    cblas_dsyr(CblasRowMajor, CblasUpper, dim, 1 / sy, y, 1, m->B, dim);
}

static slg_status build_B(model *m, slg_error *err)
{
    const slg_objective *objective = m->search->objective;
    const slg_type precision = m->search->guide.M.precision;
    SLG_TRY(slg_excerpt_others_hessian(&m->far, precision, m->B, err));
    /* The rounding errors are in proportion to B's own diagonal, which the far rows' may dwarf. */
    for (size_t at = 0; at < objective->dim * objective->dim; at += objective->dim + 1)
        m->B[at] += slg_least_jitter(precision) * m->B[at] + LEAST_CURVATURE;
    m->built_passes = objective->passes;
    return SLG_OK;
}

/* Sets b and B at theta, and d to 0. */
static slg_status expand(model *m, slg_error *err)
{
    const slg_search *search = m->search;
    const slg_objective *objective = search->objective;
    memset(m->now.d, 0, objective->dim * sizeof *m->now.d);
    slg_excerpt_take_penalty(&m->far);
    SLG_TRY(evaluate_far(m, &m->now, err));
    double *y = m->trial.slope;
    for (size_t i = 0; i < objective->dim; i++) {
        const double b = search->gradient[i] - m->now.slope[i];
        y[i] = b - m->b[i], m->b[i] = b;
        m->now.slope[i] = search->gradient[i];
    }
    const double since = (objective->passes - m->built_passes) * slg_pass_cost(objective);
    if (search->iteration == 0 ||
        since > slg_preconditioner_cost(&search->guide.M, SLG_LEVEL_EXACT) / 2)
        return build_B(m, err);
    update_B(m, m->newton, y);
    return SLG_OK;
}

/* ---- Minimising it ---- */

/* Leaves M as the model's Hessian, where the far rows were last evaluated. */
static slg_status factor(model *m, slg_error *err)
{
    slg_preconditioner *M = &m->search->guide.M;
    const size_t dim = m->search->objective->dim;
    const slg_gram request = slg_hessian_request(&m->far.objective, SLG_F64);
    double *H = NULL;
    SLG_TRY(slg_factors_lend(M, &H, err));
    SLG_TRY(slg_hessian_compute(&m->far.objective, &request, H, err));
    for (size_t i = 0; i < dim; i++)
        for (size_t at = i * (dim + 1); at < (i + 1) * dim; at++)
            H[at] = m->B[at] + m->far.share * H[at];
    slg_factors_adopt(M, (slg_evaluation){m->search->f, m->now.slope});
    return SLG_OK;
}

/* Goes along -newton to about where the slope, which starts as -decrement, is 0. Only so close a
 * search ends on a kink, whose curvature the next step can then see. */
static slg_status descend(model *m, double decrement, slg_error *err)
{
    const slg_objective *space = m->search->objective;
    const double longest = m->search->f / decrement; /* f cannot fall below 0, as the model can */
    const double noise = 1e-13 * m->search->f;
    double low = 0, high = INFINITY, t = fmin(1, longest);
    for (int trials = 0; trials < MOST_TRIALS; trials++) {
        slg_blend(space, 1, m->now.d, -t, m->newton, m->trial.d);
        SLG_TRY(evaluate(m, &m->trial, err));
        const double slope = -slg_dot(space, m->trial.slope, m->newton);
        const double fall = m->now.value - m->trial.value + noise;
        const bool level = fabs(slope) <= LINE_TOL * decrement;
        if (slope < 0 ? level || t >= longest : level && slope * (t - low) <= LINE_TOL * fall)
            break;
        if (slope < 0) low = t;
        else high = t;
        t = isfinite(high) ? (low + high) / 2 : fmin(4 * t, longest);
    }
    const point last = m->now;
    if (m->trial.value <= last.value + noise) m->now = m->trial, m->trial = last;
    return SLG_OK;
}

static slg_status minimise(model *m, double *gain, slg_error *err)
{
    const double start = m->now.value;
    *gain = 0;
    for (int steps = 0; steps < MOST_INNER_STEPS; steps++) {
        SLG_TRY(factor(m, err));
        const double decrement =
            slg_preconditioner_apply(&m->search->guide.M, m->now.slope, m->newton);
        if (!(decrement > 0)) break;
        SLG_TRY(descend(m, decrement, err));
        const double before = *gain;
        *gain = start - m->now.value;
        if (*gain <= before || *gain > m->search->f / 2 || decrement < INNER_TOL * *gain) break;
    }
    return SLG_OK;
}

static slg_status step(slg_search *search, void *state, slg_error *err)
{
    model *m = state;
    const slg_objective *space = search->objective;
    double gain = 0, t = 1;
    SLG_TRY(expand(m, err));
    const bool fresh = m->built_passes == space->passes;
    SLG_TRY(minimise(m, &gain, err));
    slg_blend(space, -1, m->now.d, 0, m->now.d, search->direction);
    /* Past a kink, the slope at the start says little of the fall. */
    const double rise = slg_dot(space, search->gradient, search->direction);
    const bool visible = gain > 1000 * slg_search_noise(search);
    SLG_TRY(slg_line_search_given(search, search->direction, visible ? fmin(rise, 2 * gain) : rise,
                                  &t, err));
    slg_blend(space, t, m->now.d, 0, m->now.d, m->newton);
    if (search->outcome != SLG_STALLED) return SLG_OK;
    m->built_passes = -INFINITY;
    if (!fresh) search->outcome = SLG_RUNNING; /* try again with the true B */
    return SLG_OK;
}

const slg_solver slg_newton_far = {.name = "newton-cholesky",
                                   .max_iter = 10000,
                                   .takes_ranks = true,
                                   .guided = true,
                                   .create = create,
                                   .step = step,
                                   .free = release};
