#include "solvers/gram_descent.h"

#include "core/numbers.h"
#include "kernels/vector.h"
#include "solvers/cholesky.h"

enum { FIRST_SWEEPS = 30, LATER_SWEEPS = 3, MOST_ROUNDS = 100 };
/* Shares of the gain so far below which a sweep counts as settled, roughly or exactly. */
static const double ROUGHLY = 1e-3, EXACTLY = 1e-12;

/* ---- The matrix ---- */

double slg_gram_descent_bytes(const slg_objective *objective, const slg_gram *request)
{
    const double order = (double)(slg_gram_order(objective, request) * objective->q);
    return 3 * sizeof(double) * order * order; /* the matrix, its factor, and sums on the way */
}

static slg_status make_room(slg_gram_descent *descent, const slg_objective *objective,
                            slg_error *err)
{
    if (descent->order <= descent->room) return SLG_OK;
    slg_arena *arena = &descent->arena;
    slg_arena_free(arena);
    const size_t room = descent->room = slg_min(descent->order * 5 / 4, objective->dim);
    descent->H = slg_take_blank(arena, room, room * sizeof(double));
    descent->diagonal = SLG_TAKE(arena, double, room);
    descent->slope = SLG_TAKE(arena, double, room);
    descent->target = SLG_TAKE(arena, double, room);
    descent->downhill = SLG_TAKE(arena, double, room);
    descent->seated = SLG_TAKE(arena, size_t, room);
    descent->step = SLG_TAKE(arena, double, room);
    descent->loose = SLG_TAKE(arena, bool, room);
    slg_face_create(&descent->face, descent->H, room, arena);
    return slg_ranks_check(slg_objective_ranks(objective), arena, err);
}

/* Fills in these rows of the lower triangle, in strips that stay in cache. */
static double mirror(const void *context, slg_range rows)
{
    enum { STRIP = 8 };
    const slg_gram_descent *descent = context;
    const size_t n = descent->order;
    for (size_t first = rows.begin; first < rows.end; first += STRIP) {
        const size_t end = slg_min(first + STRIP, rows.end);
        for (size_t j = 0; j < end; j++)
            for (size_t i = slg_max(first, j + 1); i < end; i++)
                descent->H[i * n + j] = descent->H[j * n + i];
    }
    return 0;
}

/* The loss is flat along the sum of a term's coefficients. Where that sum is to stay 0, curvature
 * along it changes no answer, and keeps the matrix from being singular. */
static void stiffen_sum(double *block, size_t q, size_t stride)
{
    double least = INFINITY;
    for (size_t k = 0; k < q; k++) least = fmin(least, block[k * stride + k]);
    for (size_t k = 0; k < q; k++)
        for (size_t l = 0; l < q; l++) block[k * stride + l] += least / (double)q;
}

slg_status slg_gram_descent_build(slg_gram_descent *descent, slg_objective *objective,
                                  const slg_gram *request, slg_error *err)
{
    const size_t q = objective->q, terms = slg_gram_order(objective, request);
    const size_t n = descent->order = terms * q;
    SLG_TRY(make_room(descent, objective, err));
    SLG_TRY(slg_hessian_compute(objective, request, descent->H, err));
    slg_sum_chunks(objective->threads, n, n, mirror, descent);
    for (size_t t = 0; t < terms; t++)
        if (slg_term_is_balanced(&objective->penalty, slg_gram_term(objective, request, t)))
            stiffen_sum(descent->H + t * q * (n + 1), q, n);
    for (size_t c = 0; c < n; c++) descent->diagonal[c] = descent->H[c * n + c];
    descent->jitter = slg_least_jitter(request->precision);
    slg_face_clear(&descent->face, n);
    return SLG_OK;
}

bool slg_gram_descent_is_blurred(const slg_gram_descent *descent)
{
    return slg_face_least_pivot(&descent->face) < 30 * descent->jitter;
}

/* ---- Descending ---- */

static void start(slg_gram_descent *descent, slg_working_set *set)
{
    const size_t n = descent->order;
    bool changed = false;
    for (size_t c = 0; c < n; c++) {
        const slg_coordinate *coordinate = &set->coordinates[c];
        const double curvature =
            descent->diagonal[c] * (1 + descent->jitter) + coordinate->l2 + SLG_LEAST_CURVATURE;
        changed |= curvature != descent->H[c * n + c];
        descent->H[c * n + c] = curvature;
        descent->slope[c] = coordinate->slope;
        set->x[c] = coordinate->from;
    }
    if (changed) slg_face_clear(&descent->face, n);
}

static void move(slg_gram_descent *descent, slg_working_set *set, size_t c, double to)
{
    if (to == set->x[c]) return;
    slg_vector_kernels(slg_best_isa(), SLG_F64)
        ->add(descent->order, to - set->x[c], descent->H + c * descent->order, descent->slope);
    set->x[c] = to;
}

static double gain_so_far(const slg_gram_descent *descent, const slg_working_set *set)
{
    double curved = 0;
    for (size_t c = 0; c < set->count; c++)
        curved += (descent->slope[c] - set->coordinates[c].slope) *
                  (set->x[c] - set->coordinates[c].from);
    return slg_linear_gain(set, set->x) - curved / 2;
}

/* Moves each coordinate to its best value, or only those that are not loose. Returns the gain, and
 * counts in `changes` those that met or left a kink. */
static double sweep(slg_gram_descent *descent, slg_working_set *set, bool all, size_t *changes)
{
    double gain = 0;
    *changes = 0;
    for (size_t c = 0; c < set->count; c++) {
        const slg_coordinate *coordinate = &set->coordinates[c];
        const double x = set->x[c], slope = descent->slope[c];
        const bool loose = slg_coordinate_is_loose(coordinate, x);
        if (loose && !all) continue;
        const double curvature = descent->H[c * descent->order + c];
        const double best = slg_coordinate_best(coordinate, x, slope, curvature);
        gain += slg_coordinate_gain(coordinate, x, best, slope, curvature);
        *changes += loose ? !slg_coordinate_is_loose(coordinate, best) : best != x;
        move(descent, set, c, best);
    }
    return gain;
}

/* Takes the Newton step on the face as far as the first kink. That coordinate leaves the face, and
 * `downhill`, the negative slope by slot, shrinks with the step. Returns whether it met none. */
static bool step_on_face(slg_face *face, const slg_working_set *set, double *x, double *downhill,
                         double *step)
{
    for (size_t s = 0; s < face->slots; s++) step[s] = downhill[s];
    slg_face_solve(face, step);
    double length = 1, kink = 0;
    size_t blocked = SLG_NO_SLOT;
    for (size_t s = 0; s < face->slots; s++) {
        const size_t c = face->member[s];
        if (c == SLG_NO_SLOT) continue;
        const double to = x[s] + step[s];
        const double limit = slg_coordinate_confine(&set->coordinates[c], set->x[c], to);
        if (limit == to || !((limit - x[s]) / step[s] < length)) continue;
        length = (limit - x[s]) / step[s], kink = limit, blocked = s;
    }
    for (size_t s = 0; s < face->slots; s++) {
        const size_t c = face->member[s];
        if (c == SLG_NO_SLOT) continue;
        x[s] = slg_coordinate_confine(&set->coordinates[c], set->x[c], x[s] + length * step[s]);
        downhill[s] *= 1 - length;
    }
    if (blocked == SLG_NO_SLOT) return true;
    x[blocked] = kink;
    downhill[blocked] = 0;
    slg_face_remove(face, face->member[blocked]);
    return false;
}

/* Minimises over the loose coordinates, less those that meet a kink on the way. */
static bool minimise_on_face(slg_gram_descent *descent, slg_working_set *set)
{
    slg_face *face = &descent->face;
    for (size_t c = 0; c < set->count; c++)
        descent->loose[c] = slg_coordinate_is_loose(&set->coordinates[c], set->x[c]);
    if (!slg_face_match(face, descent->loose)) return false;

    double *x = descent->target, *downhill = descent->downhill;
    for (size_t s = 0; s < face->slots; s++) {
        const size_t c = descent->seated[s] = face->member[s];
        x[s] = c == SLG_NO_SLOT ? 0 : set->x[c];
        downhill[s] =
            c == SLG_NO_SLOT ? 0 : -descent->slope[c] - copysign(set->coordinates[c].l1, x[s]);
    }
    while (!step_on_face(face, set, x, downhill, descent->step)) {
    }
    for (size_t s = 0; s < face->slots; s++)
        if (descent->seated[s] != SLG_NO_SLOT) move(descent, set, descent->seated[s], x[s]);
    return true;
}

/* False if the matrix proved not to be positive. */
static bool descend(slg_gram_descent *descent, slg_working_set *set, double plenty)
{
    size_t changes = 1;
    set->gain = 0;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        const int sweeps = descent->face.slots > 0 ? LATER_SWEEPS : FIRST_SWEEPS;
        for (int done = 0; done < sweeps && (changes > 0 || set->gain > plenty); done++) {
            const double gain = sweep(descent, set, true, &changes);
            set->gain += gain;
            set->doubt = INFINITY;
            if (set->gain > plenty && gain < ROUGHLY * set->gain) return true;
        }
        if (!minimise_on_face(descent, set)) return false;
        const double gain = sweep(descent, set, false, &changes);
        set->gain = gain_so_far(descent, set);
        /* A newcomer gains little alone, but may gain far more in place of its near twin. */
        set->doubt = gain / descent->jitter;
        if (changes == 0 || set->doubt <= EXACTLY * set->gain) break;
        if (set->gain > plenty && gain < ROUGHLY * set->gain) break;
    }
    return true;
}

void slg_gram_descend(slg_gram_descent *descent, slg_working_set *set, double plenty)
{
    for (start(descent, set); !descend(descent, set, plenty) && descent->jitter < 1;
         start(descent, set))
        descent->jitter *= 30;
}
