/* L-BFGS (Nocedal 1980), with the preconditioner as its initial matrix.
 *
 * The two-loop recursion is done on inner products, so that each half reads the stored pairs (s, y)
 * in one threaded pass and writes one vector. With newer pairs later, and R_ij = s_i' y_j for i <=
 * j:
 *
 *     a = R^-1 S' g,    r = gamma M^-1 (g - Y a),    R' c = diag(R) a - Y' r,    d = r + S c.
 */
#include "core/numbers.h"
#include "kernels/vector.h"
#include "solvers/search.h"
#include "solvers/vectors.h"

#include <string.h>

enum { PIECE = 1024 }; /* elements that stay in the first-level cache while the pairs stream past */

typedef struct lbfgs {
    const slg_objective *objective;
    size_t memory, count, oldest; /* pair i is in slot (oldest + i) % memory */
    const slg_vector_table *kernels;
    size_t element, stride; /* bytes; long pairs are kept in float32 */
    char *S, *Y;
    double *R;                         /* memory x memory, by slot */
    double *Sg, *last_Sg, *Yr, *a, *c; /* by slot */
    double *partial;                   /* chunks x memory */
    double gamma;
    double last_decrement, last_passes;
    int64_t last_builds;
} lbfgs;

/* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): memory is at least 1 from its creation on */
static size_t slot(const lbfgs *l, size_t i) { return (l->oldest + i) % l->memory; }

/* ---- Passes over the pairs ---- */

/* A step of -t uphill that has just been taken. */
typedef struct move {
    const slg_search *search;
    const double *uphill;
    double t;
} move;

typedef struct pass {
    const lbfgs *l;
    const char *pairs;
    const double *x, *weights;
    double *out;
    size_t chunks, parts;
    const move *newest;
} pass;

static void record(const lbfgs *l, const move *m, size_t at, size_t n)
{
    const size_t place = slot(l, l->count - 1) * l->stride + at * l->element;
    l->kernels->blend(n, -m->t, m->uphill + at, 0, m->uphill + at, l->S + place);
    l->kernels->blend(n, 1, m->search->gradient + at, -1, m->search->last_gradient + at,
                      l->Y + place);
}

static void project_part(void *context, size_t part, int worker)
{
    (void)worker;
    const pass *p = context;
    const lbfgs *l = p->l;
    const slg_range chunks = slg_part(p->chunks, 1, part, p->parts);
    for (size_t chunk = chunks.begin; chunk < chunks.end; chunk++) {
        const slg_range range = slg_part(l->objective->dim, SLG_PAD, chunk, p->chunks);
        double *sums = memset(l->partial + chunk * l->memory, 0, l->memory * sizeof *sums);
        for (size_t at = range.begin; at < range.end; at += PIECE) {
            const size_t n = slg_min(PIECE, range.end - at);
            if (p->newest) record(l, p->newest, at, n);
            for (size_t i = 0; i < l->count; i++)
                sums[slot(l, i)] += l->kernels->dot(
                    n, p->pairs + slot(l, i) * l->stride + at * l->element, p->x + at);
        }
    }
}

/* out <- pairs' x, after storing any newest pair while its vectors are in cache. */
static void project(const lbfgs *l, const move *newest, const char *pairs, const double *x,
                    double *out)
{
    const size_t chunks = slg_chunk_count(l->objective->dim * (l->count + 4) / 4);
    pass p = {l, pairs, x, NULL, NULL, chunks, slg_min(chunks, l->objective->threads), newest};
    slg_parallel(l->objective->threads, p.parts, project_part, &p);
    for (size_t i = 0; i < l->memory; i++) {
        out[i] = 0;
        for (size_t chunk = 0; chunk < chunks; chunk++) out[i] += l->partial[chunk * l->memory + i];
    }
}

static double combine_chunk(const void *context, slg_range range)
{
    const pass *p = context;
    const lbfgs *l = p->l;
    for (size_t at = range.begin; at < range.end; at += PIECE) {
        const size_t n = slg_min(PIECE, range.end - at);
        if (p->out != p->x) memcpy(p->out + at, p->x + at, n * sizeof *p->out);
        for (size_t i = 0; i < l->count; i++)
            l->kernels->add(n, p->weights[slot(l, i)],
                            p->pairs + slot(l, i) * l->stride + at * l->element, p->out + at);
    }
    return 0;
}

/* out <- x + pairs weights */
static void combine(const lbfgs *l, const double *x, const char *pairs, const double *weights,
                    double *out)
{
    slg_sum_chunks(l->objective->threads, l->objective->dim, 1 + l->count / 4, combine_chunk,
                   &(pass){l, pairs, x, weights, out, 0, 0, NULL});
}

static double newest_y_chunk(const void *context, slg_range range)
{
    const pass *p = context;
    const lbfgs *l = p->l;
    return l->kernels->dot(range.end - range.begin,
                           l->Y + slot(l, l->count - 1) * l->stride + range.begin * l->element,
                           p->x + range.begin);
}

/* ---- The method ---- */

/* As many pairs as cost a small share of a pass over the data. */
static size_t default_memory(const slg_objective *objective)
{
    const double affordable = slg_pass_cost(objective) / (600 * (double)objective->dim + 1);
    const double fewest = objective->q > 1 ? 3 : 4;
    return (size_t)(objective->dim < 20000 ? 30 : fmax(fewest, fmin(30, affordable)));
}

static slg_status create(slg_search *search, void **state, slg_error *err)
{
    const slg_objective *objective = search->objective;
    slg_arena *arena = &search->arena;
    const slg_type precision =
        objective->float_steering && objective->dim >= 20000 ? SLG_F32 : SLG_F64;
    const size_t memory =
        search->settings.memory ? (size_t)search->settings.memory : default_memory(objective);
    lbfgs l = {.objective = objective,
               .memory = memory,
               .gamma = 1,
               .element = slg_real_size(precision),
               .kernels = slg_vector_kernels(slg_best_isa(), precision)};
    l.stride = slg_round_up(objective->dim, SLG_PAD) * l.element;
    l.S = slg_take_blank(arena, memory, l.stride);
    l.Y = slg_take_blank(arena, memory, l.stride);
    l.R = SLG_TAKE(arena, double, memory *memory);
    l.partial = SLG_TAKE(arena, double, memory *SLG_MAX_CHUNKS);
    double **lists[] = {&l.Sg, &l.last_Sg, &l.Yr, &l.a, &l.c};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        *lists[i] = SLG_TAKE(arena, double, memory);
    lbfgs *kept = *state = SLG_TAKE(arena, lbfgs, 1);
    SLG_TRY(slg_ranks_check(slg_objective_ranks(objective), arena, err));
    *kept = l;
    return SLG_OK;
}

/* S' y is the change in S' g, which we need anyway. Returns s' y of the newest pair. */
static double complete_newest_pair(lbfgs *l)
{
    const size_t newest = slot(l, l->count - 1);
    for (size_t i = 0; i < l->count; i++)
        l->R[slot(l, i) * l->memory + newest] = l->Sg[slot(l, i)] - l->last_Sg[slot(l, i)];
    return l->R[newest * l->memory + newest];
}

static void learn(lbfgs *l, const slg_guide *guide)
{
    const double sy = complete_newest_pair(l);
    if (!(sy > 0)) {
        l->count--;
    } else if (guide->builds == l->last_builds) {
        /* gamma = s' y / y' M^-1 y, and M^-1 y is the change in z. */
        const double yz = slg_sum_chunks(l->objective->threads, l->objective->dim, 1,
                                         newest_y_chunk, &(pass){.l = l, .x = guide->z});
        const double yMy = 2 * yz - guide->decrement + l->last_decrement;
        if (yMy > 0) l->gamma = sy / yMy;
    }
}

/* The quasi-Newton direction, divided by gamma. Returns its product with the gradient. */
static double two_loops(lbfgs *l, slg_search *search)
{
    const size_t m = l->memory;
    for (size_t i = l->count; i-- > 0;) { /* a holds minus the formula's */
        double sum = l->Sg[slot(l, i)];
        for (size_t j = i + 1; j < l->count; j++)
            sum += l->R[slot(l, i) * m + slot(l, j)] * l->a[slot(l, j)];
        l->a[slot(l, i)] = -sum / l->R[slot(l, i) * (m + 1)];
    }
    combine(l, search->gradient, l->Y, l->a, search->last_gradient);
    double rise =
        slg_preconditioner_apply(&search->guide.M, search->last_gradient, search->direction);
    project(l, NULL, l->Y, search->direction, l->Yr);
    for (size_t i = 0; i < l->count; i++) {
        double sum = l->Yr[slot(l, i)];
        for (size_t j = 0; j < i; j++) sum += l->R[slot(l, j) * m + slot(l, i)] * l->c[slot(l, j)];
        l->c[slot(l, i)] = -l->a[slot(l, i)] / l->gamma - sum / l->R[slot(l, i) * (m + 1)];
        rise += l->c[slot(l, i)] * l->Sg[slot(l, i)] - l->a[slot(l, i)] * l->Yr[slot(l, i)];
    }
    combine(l, search->direction, l->S, l->c, search->direction);
    /* The pairs can blow up rounding errors along the sums over classes, where a Hessian that
     * judges does not look. The penalty's bound, which judges below class blocks, does. */
    if (slg_objective_is_balanced(l->objective) &&
        (search->guide.M.level >= SLG_LEVEL_BLOCKS ||
         search->settings.preconditioner != SLG_PRECONDITION_AUTO))
        slg_balance(l->objective, search->direction);
    return rise;
}

static slg_status step(slg_search *search, void *state, slg_error *err)
{
    lbfgs *l = state;
    slg_guide *guide = &search->guide;
    const double fall = fabs(guide->M.built_f - search->f) / search->f;
    const slg_level level = guide->M.level;
    if (search->iteration == 0) l->count = 0, l->gamma = 1;
    if (l->count > 0) {
        SLG_TRY(slg_guide_consult(guide, search, err));
        if (l->last_passes == search->objective->passes) {
            learn(l, guide);
        } else { /* the newest pair's end point has been evaluated anew */
            l->count--;
            project(l, NULL, l->S, search->gradient, l->Sg);
        }
    }
    SLG_TRY(slg_guide_refresh(guide, search, err));
    if (guide->builds != l->last_builds) {
        /* What M gets wrong it will get wrong again, but it has caught up with any flattening. */
        const bool alike = level == guide->M.level || guide->M.level == SLG_LEVEL_COMMON;
        l->gamma = alike ? fmin(l->gamma, 1) : 1;
        /* Pairs can add nothing to a fresh Hessian, and mislead once the curvature has moved on. */
        if (guide->M.whole || (guide->M.level == SLG_LEVEL_BLOCKS && fall > 0.2))
            l->count = 0, l->gamma = 1;
    }
    const double rise = l->count > 0 ? two_loops(l, search) : guide->decrement;
    const double *uphill = l->count > 0 ? search->direction : guide->z;

    double t = l->gamma;
    if (search->iteration == 0 && guide->M.level == SLG_LEVEL_NONE) t = 1 / sqrt(guide->decrement);
    l->last_builds = guide->builds;
    l->last_decrement = guide->decrement;
    SLG_TRY(slg_line_search_given(search, uphill, rise, &t, err));
    if (search->outcome == SLG_STALLED) {
        if (l->count > 0) search->outcome = SLG_RUNNING; /* try again without the pairs */
        l->count = 0, l->gamma = 1;
        return SLG_OK;
    }

    if (l->count == l->memory) l->oldest = slot(l, 1);
    else l->count++;
    l->Sg[slot(l, l->count - 1)] = -t * rise;
    slg_swap(&l->Sg, &l->last_Sg);
    project(l, &(move){search, uphill, t}, l->S, search->gradient, l->Sg);
    l->last_passes = search->objective->passes;
    return SLG_OK;
}

const slg_solver slg_lbfgs = {.name = "lbfgs",
                              .max_iter = 10000,
                              .takes_ranks = true,
                              .guided = true,
                              .create = create,
                              .step = step};
