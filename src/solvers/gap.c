/* For the Newton step d = H^-1 g, the probabilities that the step predicts are a feasible point of
 * the dual problem provided that none is negative, that is, if the reach of d is below 1. The
 * duality gap is then at most g' d, so that
 *
 *     f - f* <= g' H^-1 g,
 *
 * and an optimum exists. Where the Hessian is affordable this is the test. The same holds if only
 * one row in k has its probabilities changed, k times as much, so a gap well within the promise
 * needs only the Hessian of those rows, and k times its decrement. Elsewhere conjugate gradients on
 * the full data approach g' H^-1 g, and what they leave is bounded through M, with a margin for how
 * far M has been seen, or could be, to overstate the curvature. Under an L2 penalty on every
 * feature, the penalty's own curvature gives a bound too, which needs no product. */
#include "solvers/gap.h"

#include "core/numbers.h"
#include "solvers/cg.h"
#include "solvers/escape.h"
#include "solvers/outliers.h"
#include "solvers/vectors.h"

enum { WINDOW = 32 };
/* Twice the gap is at most twice g' H^-1 g, and the rest allows for the rounding errors in H. */
static const double HESSIAN_MARGIN = 2.2;
static const double DIAGONAL_MARGIN = 1e8;
/* How far we allow that the rows' curvature has changed since the columns were centred by it. */
static const double DRIFT = 25;
/* A Hessian is always worth a millisecond or so. */
static const double TRIFLING_COST = 2e8;

typedef struct slg_gap {
    slg_guide own, *guide; /* the solver's, if that is as strong as any */
    slg_cg cg;
    void *nonsmooth;

    struct sighting {
        double f, decrement;
    } seen[WINDOW];
    size_t sightings;
    slg_level level;    /* of M at those sightings */
    double overstating; /* the most that conjugate gradients have found M to overstate */
    double retry_below; /* the decrement at which a failed confirmation is worth repeating */
    int overreaches;
    bool needs_all_rows; /* a share of them has failed to give a proof */
    bool centred;        /* a low-rank M has the means that the bound from the penalty needs */
} slg_gap;

slg_status slg_gap_create(slg_search *search, slg_error *err)
{
    slg_objective *objective = search->objective;
    slg_gap *gap = search->gap = SLG_TAKE(&search->arena, slg_gap, 1);
    SLG_TRY(slg_ranks_check(slg_objective_ranks(objective), &search->arena, err));
    gap->guide = &search->guide;
    if (!search->solver->guided || search->settings.preconditioner != SLG_PRECONDITION_AUTO) {
        gap->guide = &gap->own;
        gap->own.z = SLG_TAKE(&search->arena, double, objective->dim);
        slg_preconditioner_init(&gap->own.M, objective, &search->settings, SLG_LEVEL_EXACT);
        gap->own.M.patience = 5;
    }
    return slg_cg_create(&gap->cg, search, err);
}

void slg_gap_free(slg_gap *gap)
{
    if (gap) slg_preconditioner_free(&gap->own.M);
}

void slg_gap_reset(slg_gap *gap)
{
    gap->sightings = 0;
    gap->overstating = 1;
    gap->retry_below = INFINITY;
    gap->overreaches = 0;
    gap->centred = gap->needs_all_rows = false;
}

/* ---- The margin ---- */

/* The most by which f has lately fallen further than a decrement foretold. */
static double amplification(slg_gap *gap, const slg_search *search)
{
    if (gap->level != gap->guide->M.level) slg_gap_reset(gap);
    gap->level = gap->guide->M.level;
    double most = gap->overstating;
    for (size_t i = 0; i < gap->sightings && i < WINDOW; i++) {
        const double fall = gap->seen[i].f - search->f;
        if (fall > 100 * slg_search_noise(search) && fall < 0.01 * search->f)
            most = fmax(most, 2 * fall / gap->seen[i].decrement);
    }
    if (search->objective->precision == SLG_F64 || gap->guide->decrement > 1e-5 * search->f)
        gap->seen[gap->sightings++ % WINDOW] = (struct sighting){search->f, gap->guide->decrement};
    return most;
}

/* A bound on r' H^-1 r, given rz = r' M^-1 r. A diagonal cannot see that two columns are nearly the
 * same, so it vouches for little, and the penalty's own bound is usually the better one. */
static double remainder_bound(const slg_gap *gap, const double *r, double rz, double seen,
                              double enough)
{
    const slg_preconditioner *M = &gap->guide->M;
    if (M->level >= SLG_LEVEL_BLOCKS) return rz * fmax(M->blurred ? 1e4 : 100, 2 * seen * seen);
    const double by_margin = rz * DIAGONAL_MARGIN;
    return rz > enough || !M->mean ? by_margin : fmin(by_margin, slg_diagonal_bound(M, r, 1));
}

/* Whether the end seems near, but the diagonal is far from proving it and blocks would. */
static bool needs_blocks(const slg_gap *gap, double seen, double bound, double allowed, bool last)
{
    const slg_preconditioner *M = &gap->guide->M;
    if (M->level >= SLG_LEVEL_BLOCKS || M->top < SLG_LEVEL_BLOCKS || bound <= allowed) return false;
    if (gap->guide->decrement * seen > allowed) return false;
    return (last || bound > 1e3 * allowed) &&
           slg_preconditioner_cost(M, SLG_LEVEL_BLOCKS) <= 2 * M->objective->work + TRIFLING_COST;
}

/* ---- Confirmation ---- */

static slg_status rebuild(slg_search *search, slg_level level, slg_error *err)
{
    slg_guide *guide = search->gap->guide;
    SLG_TRY(slg_preconditioner_build(&guide->M, level, slg_search_evaluation(search), err));
    return slg_guide_consult(guide, search, err);
}

static bool hessian_is_affordable(const slg_gap *gap, bool last)
{
    const slg_preconditioner *M = &gap->guide->M;
    if (M->top < SLG_LEVEL_EXACT) return false;
    /* Telling separation from a far optimum takes Newton's own steps. */
    if (M->level == SLG_LEVEL_EXACT && M->objective->penalty.has_free_feature) return true;
    if (M->whole && slg_preconditioner_is_fresh(M)) return true;
    const double budget =
        fmax(3 * slg_pass_cost(M->objective), (last ? 1 : 0.2) * M->objective->work);
    return gap->overreaches >= 3 ||
           slg_preconditioner_cost(M, SLG_LEVEL_EXACT) <= fmax(budget, TRIFLING_COST);
}

/* A bound on the reach of d that needs no pass. */
static double reach_bound(const slg_objective *objective, const double *d)
{
    double bound = 0;
    for (size_t j = 0; j < objective->terms; j++) {
        double largest = 0;
        for (size_t k = 0; k < objective->q; k++)
            largest = fmax(largest, fabs(d[j * objective->q + k]));
        bound += largest * slg_design_extent(objective->design, j);
    }
    return objective->q > 1 ? 2 * bound : bound;
}

/* A Newton step, which points uphill, and a bound on twice the gap if its reach is safe. */
typedef struct newton_step {
    const double *d;
    double bound, reach;
} newton_step;

static slg_status by_conjugate_gradients(slg_search *search, double allowed, double seen, bool last,
                                         newton_step *step, slg_error *err)
{
    slg_gap *gap = search->gap;
    slg_cg *cg = &gap->cg;
    const bool single = slg_float_pays(search->objective) && gap->guide->M.precision == SLG_F32;
    slg_cg_start(cg, search, gap->guide);
    *step = (newton_step){cg->d, gap->guide->decrement > 0 ? INFINITY : 0, 0};
    /* Products improve the bound but not theta, so a solver that is as good as they are gets few.
     */
    const int most = last || gap->guide == &gap->own || gap->guide->M.whole ? 100 : 3;
    for (int products = 0; products < most && step->bound > allowed && cg->decrement <= allowed;
         products++) {
        SLG_TRY(slg_cg_step(cg, single ? SLG_F32 : SLG_F64, err));
        if (cg->broke_down) break;
        gap->overstating =
            fmax(gap->overstating, fmax(cg->longest, cg->decrement / gap->guide->decrement));
        step->bound = cg->decrement +
                      remainder_bound(gap, cg->r, cg->rz, fmax(seen, gap->overstating), allowed);
        step->reach = cg->reach;
    }
    if (step->reach > SLG_SAFE_REACH && step->bound <= allowed)
        return slg_objective_multiply(search->objective, SLG_F64, step->d, NULL, &step->reach, err);
    return SLG_OK;
}

static slg_status by_hessian(slg_search *search, double allowed, bool last, newton_step *step,
                             slg_error *err)
{
    slg_guide *guide = search->gap->guide;
    if (!guide->M.whole || !slg_preconditioner_is_fresh(&guide->M))
        SLG_TRY(rebuild(search, SLG_LEVEL_EXACT, err));
    if (guide->M.blurred) SLG_TRY(by_conjugate_gradients(search, allowed, 1, last, step, err));
    else
        *step = (newton_step){guide->z, HESSIAN_MARGIN * guide->decrement,
                              reach_bound(search->objective, guide->z)};
    if (step->reach <= SLG_SAFE_REACH) return SLG_OK;
    return slg_objective_multiply(search->objective, SLG_F64, step->d, NULL, &step->reach, err);
}

/* Where f has fallen far more than M foretold, curvature may have faded since M was built. */
static bool is_discredited(const slg_preconditioner *M, double seen)
{
    return M->level >= SLG_LEVEL_BLOCKS && seen > 10 &&
           M->objective->work - M->built_work > slg_preconditioner_cost(M, M->level) / 2;
}

/* A row that a huge value has set apart keeps Newton's reach near 1 for as long as doubles can
 * tell. The penalty's bound does not depend on the features' reach. */
static slg_status confirm_by_penalty(slg_search *search, double allowed, slg_verdict *verdict,
                                     slg_error *err)
{
    slg_preconditioner *M = &search->gap->guide->M;
    SLG_TRY(slg_diagonal_centre(M, err));
    if (slg_diagonal_bound(M, search->gradient, 1) <= allowed) verdict->outcome = SLG_CONVERGED;
    return SLG_OK;
}

static slg_status confirm(slg_search *search, bool exact, double allowed, double seen, bool last,
                          slg_verdict *verdict, slg_error *err)
{
    slg_gap *gap = search->gap;
    slg_guide *guide = gap->guide;
    slg_preconditioner *M = &guide->M;
    bool outliers = false;
    if (!exact) SLG_TRY(slg_outliers_dominate(search->objective, search->theta, &outliers, err));
    exact = exact || (outliers && M->level >= SLG_LEVEL_BLOCKS && M->top == SLG_LEVEL_EXACT);
    if (outliers) slg_preconditioner_part_blocks(M);
    if (!exact && (!slg_preconditioner_may_judge(M) || is_discredited(M, seen) ||
                   (outliers && !slg_preconditioner_is_fresh(M))))
        SLG_TRY(rebuild(search, M->level, err));
    newton_step step;
    if (exact) SLG_TRY(by_hessian(search, allowed, last, &step, err));
    else SLG_TRY(by_conjugate_gradients(search, allowed, seen, last, &step, err));
    gap->retry_below = guide == &gap->own ? guide->decrement / 2 : INFINITY;
    if (step.reach <= SLG_SAFE_REACH) {
        if (step.bound <= allowed) verdict->outcome = SLG_CONVERGED;
        return SLG_OK;
    }
    gap->overreaches++;
    if (!search->objective->penalty.has_free_feature)
        return step.bound <= allowed ? confirm_by_penalty(search, allowed, verdict, err) : SLG_OK;
    bool found = false;
    SLG_TRY(slg_find_separation(search, step.d, slg_separation_slack(last), &found, err));
    if (found) verdict->outcome = SLG_SEPARATION;
    return SLG_OK;
}

/* The penalty makes f strongly convex in the features, so its bound holds whatever their reach, and
 * products would lower it no faster than iterations do. */
static slg_status judge_by_penalty(slg_search *search, double bound, double allowed,
                                   slg_verdict *verdict, slg_error *err)
{
    slg_preconditioner *M = &search->guide.M;
    if (bound > allowed) return SLG_OK;
    if (search->objective->precision == SLG_F32) {
        verdict->estimate = 0;
        return SLG_OK;
    }
    SLG_TRY(slg_diagonal_recentre(M, err));
    if (slg_diagonal_bound(M, search->gradient, DRIFT) <= allowed) verdict->outcome = SLG_CONVERGED;
    return SLG_OK;
}

/* ---- Proof from a share of the rows ---- */

static double most_thinning(const slg_gap *gap)
{
    const slg_preconditioner *M = &gap->guide->M;
    const slg_objective *objective = M->objective;
    if (gap->needs_all_rows || M->top < SLG_LEVEL_EXACT || M->level < SLG_LEVEL_BLOCKS ||
        (M->whole && slg_preconditioner_is_fresh(M)))
        return 1;
    const double fewest_rows = fmax(2048, 20 * (double)objective->terms);
    return fmax(floor(objective->design->all_rows / fewest_rows), 1);
}

/* The largest k for which k z would prove the promise. */
static double proving_factor(const slg_guide *guide, double allowed)
{
    return fmin(allowed / (HESSIAN_MARGIN * guide->decrement),
                SLG_SAFE_REACH / reach_bound(guide->M.objective, guide->z));
}

/* In passes. */
static double thinned_cost(const slg_preconditioner *M, double thinning)
{
    const double factoring = slg_factor_cost((double)M->objective->dim);
    return ((slg_preconditioner_cost(M, SLG_LEVEL_EXACT) - factoring) / thinning + factoring) /
           slg_pass_cost(M->objective);
}

static slg_status confirm_by_share(slg_search *search, double thinning, double allowed,
                                   slg_verdict *verdict, slg_error *err)
{
    slg_objective *objective = search->objective;
    slg_guide *guide = search->gap->guide;
    const slg_level level = guide->M.level;
    const slg_type precision = guide->M.precision;
    SLG_TRY(slg_sweep_thin(&objective->sweep, (size_t)thinning, err));
    const double k = objective->design->all_rows / objective->sweep.all_visited;
    SLG_TRY(rebuild(search, SLG_LEVEL_EXACT, err));
    SLG_TRY(slg_sweep_thin(&objective->sweep, 1, err));
    guide->M.whole = false;
    guide->M.inherited = true;
    /* A share may have no curvature in some direction, where the factor then makes some up. */
    const bool true_factor = !guide->M.blurred && !guide->M.factors->hollow;
    if (true_factor && k <= proving_factor(guide, allowed)) {
        verdict->outcome = SLG_CONVERGED;
        return SLG_OK;
    }
    search->gap->needs_all_rows = true;
    guide->M.precision = precision;
    return rebuild(search, level, err);
}

/* `settled` says that no other test is to follow: this one has passed, or will cost so much less
 * after another iteration that it had better wait. `exact` says that all the rows are affordable.
 */
static slg_status judge_by_share(slg_search *search, bool exact, double allowed, bool *settled,
                                 slg_verdict *verdict, slg_error *err)
{
    static const double ITERATION = 1.2, SLACK = 1.5; /* passes; and for z to grow on fewer rows */
    const slg_guide *guide = search->gap->guide;
    const double most = search->polish ? 1 : most_thinning(search->gap);
    if (most == 1) return SLG_OK;
    const double by_gap = floor(allowed / (SLACK * HESSIAN_MARGIN * guide->decrement));
    const double thinning = fmax(fmin(floor(proving_factor(guide, allowed) / SLACK), most), 1);
    *settled = exact && thinned_cost(&guide->M, fmax(fmin(by_gap, most), 1)) >
                            ITERATION + thinned_cost(&guide->M, most);
    if (*settled || thinning == 1 || !(exact || thinned_cost(&guide->M, thinning) < ITERATION))
        return SLG_OK;
    if (search->objective->precision == SLG_F32) verdict->estimate = 0;
    else SLG_TRY(confirm_by_share(search, thinning, allowed, verdict, err));
    *settled = verdict->estimate == 0 || verdict->outcome == SLG_CONVERGED;
    return SLG_OK;
}

static slg_status judge_smooth(slg_search *search, double tol, bool last, slg_verdict *verdict,
                               slg_error *err)
{
    slg_gap *gap = search->gap;
    slg_guide *guide = gap->guide;
    const bool shared = guide != &gap->own;
    SLG_TRY((shared ? slg_guide_consult : slg_guide_refresh)(guide, search, err));
    const double seen = amplification(gap, search), allowed = 2 * tol * search->f / (1 + tol);
    verdict->estimate = seen * guide->decrement / (2 * search->f);
    if (tol == 0) return SLG_OK;

    /* Confirm only when that is likely to succeed, or, with no penalty, to show separation. */
    const bool exact = hessian_is_affordable(gap, last),
               free = search->objective->penalty.has_free_feature;
    if (shared && !last && HESSIAN_MARGIN * guide->decrement <= allowed) {
        bool settled = false;
        SLG_TRY(judge_by_share(search, exact, allowed, &settled, verdict, err));
        if (settled) return SLG_OK;
    }
    const double near = free && exact ? fmax(allowed, 1e-8 * search->f) : allowed;
    if (!exact && guide->M.level == SLG_LEVEL_LOW_RANK && guide->decrement <= near &&
        !gap->centred) {
        SLG_TRY(slg_diagonal_centre(&guide->M, err));
        gap->centred = true;
    }
    double bound = exact ? HESSIAN_MARGIN * guide->decrement
                         : remainder_bound(gap, search->gradient, guide->decrement, seen, near);
    if (!exact && needs_blocks(gap, seen, bound, allowed, last)) {
        SLG_TRY(rebuild(search, SLG_LEVEL_BLOCKS, err));
        bound = remainder_bound(gap, search->gradient, guide->decrement, 1, near);
    }
    if (!exact && shared && !last && guide->M.level < SLG_LEVEL_BLOCKS &&
        bound < DIAGONAL_MARGIN * guide->decrement)
        return judge_by_penalty(search, bound, allowed, verdict, err);
    /* A product gains about as much as an iteration; for a weaker solver, many do. */
    if (!exact) bound = shared ? bound / 1.5 : seen * guide->decrement;
    if (!last && (bound > near || guide->decrement > gap->retry_below)) return SLG_OK;
    if (search->objective->precision == SLG_F64)
        return confirm(search, exact, allowed, seen, last, verdict, err);
    verdict->estimate = 0; /* which makes the driver move to double */
    return SLG_OK;
}

slg_status slg_gap_judge(slg_search *search, double tol, bool last, slg_verdict *verdict,
                         slg_error *err)
{
    bool separated = false;
    if (tol > 0) SLG_TRY(slg_find_complete_separation(search, &separated, err));
    *verdict = (slg_verdict){separated ? SLG_SEPARATION : SLG_RUNNING, INFINITY};
    if (separated) return SLG_OK;
    if (search->objective->penalty.smooth) return judge_smooth(search, tol, last, verdict, err);
    return slg_nonsmooth_judge(search, &search->gap->nonsmooth, tol, last, verdict, err);
}
