/* Which terms have no estimate, and the limit of the likelihood without them.
 *
 * Call a row with a class that it does not belong to a pair. A direction separates some pairs if
 * the row's own class gains on the other in each of them, and all other pairs stay level. Far along
 * it those pairs have probability 0, so we close them, with an offset. When no open pair can be
 * separated the rest has an optimum, and a term has a finite estimate if and only if the open pairs
 * determine it (Albert and Anderson 1984; Geyer 2009).
 *
 * Newton's method only suggests directions. The proof is by rank: a direction counts once it lies
 * in the null space of the pairs that stay open. No size of a coefficient or a probability enters,
 * so that outliers and strong effects raise no alarm. */
#include "model/inference.h"

#include "core/numbers.h"

#include <string.h>

static const double CLOSED = 1e30; /* the offset of a closed pair */
static const double DEEPEST = 7;   /* a round starts with no class further behind than this */
static const double SUSPECT = 0.5, PROVEN = 0.05; /* gains in score */
static const double DRAINED = 1e-6; /* the decrement, summed over the rows, that ends a round */
enum { MOST_ROUNDS = 12, MOST_STEPS = 60 };
enum { OPEN, ON_TRIAL, SHUT };

/* Separation depends on neither weights nor offsets, so the hunt chooses its own. */
typedef struct hunt {
    slg_inference *fit;
    slg_rows given;
    slg_rows *rows; /* the objective's */
    size_t q;
    double *theta;   /* the fit's own, kept meanwhile */
    double *offsets; /* in strips, like the next three */
    double *start;   /* the scores from which a round starts */
    double *scores;
    uint8_t *state; /* with one score, a row has one pair */
} hunt;

static size_t strip_count(const hunt *h) { return slg_round_up(h->given.count, SLG_PAD) * h->q; }

static slg_status begin(hunt *h, slg_inference *fit, slg_error *err)
{
    slg_rows *rows = &fit->objective->sweep.rows;
    *h = (hunt){.fit = fit, .given = *rows, .rows = rows, .q = fit->objective->q};
    h->theta = SLG_TAKE(&fit->arena, double, fit->order);
    h->offsets = slg_take_strips(fit);
    h->start = slg_take_strips(fit);
    h->scores = slg_take_strips(fit);
    h->state = SLG_TAKE(&fit->arena, uint8_t, strip_count(h));
    double *present =
        rows->weights ? SLG_TAKE(&fit->arena, double, slg_round_up(rows->count, SLG_PAD)) : NULL;
    SLG_TRY(slg_ranks_check(slg_objective_ranks(fit->objective), &fit->arena, err));
    slg_inference_pick(fit, fit->search->theta, h->theta);
    for (size_t i = 0; present && i < rows->count; i++) present[i] = rows->weights[i] > 0;
    rows->weights = present;
    return SLG_OK;
}

/* The offsets become `base`, or 0 if that is NULL, wherever a pair is open. */
static void set_offsets(hunt *h, const double *base)
{
    for (size_t at = 0; at < strip_count(h); at++) {
        const bool upwards = h->q == 1 && h->given.labels[at] == 1;
        h->offsets[at] = h->state[at] != OPEN ? (upwards ? CLOSED : -CLOSED) : base ? base[at] : 0;
    }
    h->rows->offsets = h->offsets;
    h->fit->search->evaluated = false;
}

static void restart(hunt *h, const double *base)
{
    set_offsets(h, base);
    memset(h->fit->search->theta, 0, h->fit->objective->dim * sizeof(double));
}

/* Builds the basis of the open pairs, all weighed alike. */
static slg_status span_open_pairs(hunt *h, slg_error *err)
{
    restart(h, NULL);
    SLG_TRY(slg_search_evaluate(h->fit->search, err));
    return slg_inference_factor(h->fit, err);
}

/* The same, by products with the rows wherever the matrix leaves the rank in doubt: beside an
 * outlier, it loses the rest of the column. Later factorisations take as much care if it mattered.
 */
static slg_status span_with_care(hunt *h, slg_error *err)
{
    const bool careful = h->fit->careful;
    h->fit->careful = true;
    SLG_TRY(span_open_pairs(h, err));
    h->fit->careful = careful || h->fit->weak;
    return SLG_OK;
}

static void hold_dropped(slg_inference *fit)
{
    memcpy(fit->held, fit->basis.dropped, fit->order * sizeof *fit->held);
}

/* Back to the fit's own problem, with the null part of its theta taken out. */
static void end(hunt *h)
{
    slg_inference *fit = h->fit;
    hold_dropped(fit);
    slg_basis_null_part(&fit->basis, h->theta, fit->x);
    for (size_t a = 0; a < fit->order; a++) h->theta[a] -= fit->x[a];
    slg_inference_place(fit, h->theta, fit->search->theta);
    h->rows->weights = h->given.weights;
    set_offsets(h, h->given.offsets);
}

slg_status slg_find_aliased(slg_inference *fit, slg_error *err)
{
    hunt h;
    SLG_TRY(begin(&h, fit, err));
    fit->careful = false;
    SLG_TRY(span_with_care(&h, err));
    end(&h);
    memcpy(fit->aliased, fit->held, fit->order * sizeof *fit->held);
    return SLG_OK;
}

/* ---- Proving ---- */

/* What row i's own class gains on the other in pair k, or 0 if the row has a share in both. */
static double gain(const hunt *h, size_t i, size_t k)
{
    const size_t at = slg_strip_at(i, k, h->q), label = (size_t)h->given.labels[i];
    if (h->given.weights && h->given.weights[i] == 0) return 0;
    if (h->given.softening && h->given.softening[at] != 0) return 0;
    if (h->q == 1) return label == 1 ? h->scores[at] : -h->scores[at];
    return h->scores[slg_strip_at(i, label, h->q)] - h->scores[at];
}

/* Pairs in state `from` go on trial if they gain enough along x, and are opened if not. */
static slg_status sift(hunt *h, const double *x, int from, double enough, double *on_trial,
                       slg_error *err)
{
    slg_inference *fit = h->fit;
    slg_inference_place(fit, x, fit->uphill);
    SLG_TRY(slg_row_scores(fit, fit->uphill, h->scores, err));
    *on_trial = 0;
    for (size_t i = 0; i < h->given.count; i++)
        for (size_t k = 0; k < h->q; k++) {
            uint8_t *state = &h->state[slg_strip_at(i, k, h->q)];
            if (*state == from) *state = gain(h, i, k) > enough ? ON_TRIAL : OPEN;
            *on_trial += *state == ON_TRIAL;
        }
    return slg_ranks_sum(slg_objective_ranks(fit->objective), on_trial, 1, err);
}

/* Closes the pairs that the null part of `direction` separates. */
static slg_status close_separated(hunt *h, const double *direction, slg_error *err)
{
    slg_inference *fit = h->fit;
    double on_trial = 0, before = 0;
    slg_inference_pick(fit, direction, fit->x);
    SLG_TRY(sift(h, fit->x, OPEN, SUSPECT, &on_trial, err));
    while (on_trial > 0 && on_trial != before) {
        before = on_trial;
        SLG_TRY(span_with_care(h, err));
        slg_basis_null_part(&fit->basis, fit->x, fit->y);
        SLG_TRY(sift(h, fit->y, ON_TRIAL, PROVEN, &on_trial, err));
    }
    if (on_trial > 0) hold_dropped(fit);
    for (size_t at = 0; at < strip_count(h); at++)
        if (h->state[at] == ON_TRIAL) h->state[at] = SHUT;
    return SLG_OK;
}

/* ---- Suggesting ---- */

/* Moves the start by theta, and brings every open pair back to where the Hessian can see it. */
static slg_status advance_start(hunt *h, const double *base, slg_error *err)
{
    SLG_TRY(slg_row_scores(h->fit, h->fit->search->theta, h->scores, err));
    for (size_t i = 0; i < h->given.count; i++) {
        double top = h->q == 1 ? 0 : -INFINITY;
        for (size_t k = 0; k < h->q; k++) {
            const size_t at = slg_strip_at(i, k, h->q);
            h->start[at] = h->scores[at] + (base ? base[at] : 0);
            if (h->q > 1 && h->state[at] == OPEN) top = fmax(top, h->start[at]);
        }
        for (size_t k = 0; k < h->q; k++) {
            double *score = &h->start[slg_strip_at(i, k, h->q)];
            *score = fmin(fmax(*score - top, -DEEPEST), DEEPEST);
        }
    }
    return SLG_OK;
}

/* Newton's method from the start, until it proves an optimum or has nothing left to gain. */
static slg_status run_round(hunt *h, slg_error *err)
{
    slg_inference *fit = h->fit;
    slg_search *search = fit->search;
    restart(h, h->start);
    search->outcome = SLG_RUNNING;
    for (int steps = 0; steps < MOST_STEPS && search->outcome == SLG_RUNNING; steps++) {
        SLG_TRY(slg_inference_look(fit, err));
        if (slg_inference_has_optimum(fit) ||
            fit->decrement * fit->problem->response.all_rows < DRAINED)
            break;
        double t = 1;
        SLG_TRY(slg_line_search(search, fit->uphill, &t, err));
        SLG_TRY(slg_inference_report(fit, "separation", err));
    }
    return SLG_OK;
}

slg_status slg_take_limit(slg_inference *fit, slg_error *err)
{
    hunt h;
    SLG_TRY(begin(&h, fit, err));
    SLG_TRY(advance_start(&h, h.given.offsets, err));
    if (fit->search->outcome == SLG_SEPARATION)
        SLG_TRY(close_separated(&h, fit->search->direction, err));
    for (int round = 0; round < MOST_ROUNDS; round++) {
        SLG_TRY(run_round(&h, err));
        if (slg_inference_has_optimum(fit)) break;
        SLG_TRY(advance_start(&h, h.start, err));
        SLG_TRY(close_separated(&h, fit->search->theta, err));
    }
    SLG_TRY(span_open_pairs(&h, err));
    end(&h);
    slg_mark_undetermined(fit, fit->aliased, fit->diverging);
    return SLG_OK;
}
