#include "solvers/driver.h"

#include "core/numbers.h"
#include "solvers/gap.h"
#include "solvers/outliers.h"
#include "solvers/vectors.h"

#include <string.h>

static const double LEAST_TOL = 1e-13;
static const double FLOAT_FLOOR = 1e-9; /* the relative gap below which float32 cannot steer */
/* Gaps above which a 16-bit copy of the data is worth using, and worth making. */
static const double PACKED_FLOOR = 1e-4, FAR = 0.05;
enum { SECOND_OPINION_AT = 100 };

const slg_solver *slg_solver_of(slg_method method)
{
    static const slg_solver *const solvers[] = {
        NULL,      &slg_lbfgs, &slg_newton_cg, &slg_newton_cholesky, &slg_newton_cd, &slg_sag,
        &slg_saga, &slg_sgd,   &slg_gd};
    return solvers[method];
}

const char *slg_outcome_name(slg_outcome outcome)
{
    static const char *const names[] = {"running",     "converged", "iteration limit", "separation",
                                        "interrupted", "stalled",   "diverged"};
    return names[outcome];
}

slg_status slg_driver_create(slg_driver *driver, slg_objective *objective,
                             const slg_settings *settings, slg_error *err)
{
    *driver = (slg_driver){.search = {.objective = objective, .settings = *settings},
                           .started = slg_now()};
    slg_search *search = &driver->search;
    search->theta = SLG_TAKE(&search->arena, double, objective->dim);
    double **vectors[] = {&search->gradient, &search->last_theta, &search->last_gradient,
                          &search->direction, &search->guide.z};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = SLG_BLANK(&search->arena, double, objective->dim);
    return slg_ranks_check(slg_objective_ranks(objective), &search->arena, err);
}

static void dismiss_solver(slg_search *search)
{
    if (search->solver && search->solver->free) search->solver->free(search->state);
    search->solver = NULL;
    search->state = NULL;
}

void slg_driver_free(slg_driver *driver)
{
    slg_search *search = &driver->search;
    slg_forget_start(driver);
    dismiss_solver(search);
    slg_gap_free(search->gap);
    slg_preconditioner_free(&search->guide.M);
    slg_arena_free(&search->arena);
}

bool slg_driver_renew(slg_driver *driver)
{
    slg_search *search = &driver->search;
    slg_preconditioner *M = &search->guide.M;
    /* Other solvers keep things about each row, and a cheap M is better built afresh. */
    if (!search->solver || !search->solver->guided || search->solver == &slg_newton_far ||
        search->outcome != SLG_CONVERGED || M->builds == 0 || M->level < SLG_LEVEL_BLOCKS ||
        search->settings.preconditioner != SLG_PRECONDITION_AUTO)
        return false;
    slg_forget_start(driver);
    M->inherited = true;
    M->whole = false;
    M->built_passes = search->guide.passes = -1;
    M->built_work = 0;
    search->evaluated = false;
    driver->history_rows = 0;
    return true;
}

/* ---- Choosing the solver ---- */

static slg_status refuse_solver(const slg_solver *solver, const char *what, size_t ability,
                                slg_error *err)
{
    char able[128] = "auto";
    for (slg_method method = SLG_LBFGS; method <= SLG_GD; method++) {
        const slg_solver *other = slg_solver_of(method);
        if (*((const bool *)other + ability))
            (void)snprintf(able + strlen(able), sizeof able - strlen(able), ", %s", other->name);
    }
    return slg_fail(err, SLG_EOPTION, "the solver %s cannot %s; these can: %s", solver->name, what,
                    able);
}

static slg_status check_ability(const slg_solver *solver, const slg_objective *objective,
                                slg_error *err)
{
    if (objective->penalty.lower && !solver->takes_bounds)
        return refuse_solver(solver, "take bounds", offsetof(slg_solver, takes_bounds), err);
    if (!objective->penalty.smooth && !solver->takes_l1)
        return refuse_solver(solver, "take an L1 or elastic-net penalty",
                             offsetof(slg_solver, takes_l1), err);
    if (slg_distributed(slg_objective_ranks(objective)) && !solver->takes_ranks)
        return refuse_solver(solver, "be distributed over ranks", offsetof(slg_solver, takes_ranks),
                             err);
    return SLG_OK;
}

static slg_status engage(slg_search *search, const slg_solver *solver, slg_error *err)
{
    dismiss_solver(search);
    search->solver = solver;
    return solver->create(search, &search->state, err);
}

static slg_status choose_solver(slg_search *search, slg_error *err)
{
    slg_objective *objective = search->objective;
    const slg_solver *solver = slg_solver_of(search->settings.method);
    const bool automatic = !solver;
    if (automatic) solver = objective->penalty.smooth ? &slg_lbfgs : &slg_newton_cd;
    SLG_TRY(check_ability(solver, objective, err));
    if (search->solver && (!automatic || search->solver->takes_l1 == solver->takes_l1))
        return SLG_OK;

    static const slg_level tops[] = {SLG_LEVEL_EXACT, SLG_LEVEL_DIAGONAL, SLG_LEVEL_NONE};
    slg_preconditioner *M = &search->guide.M;
    slg_preconditioner_free(M);
    slg_preconditioner_init(M, objective, &search->settings, tops[search->settings.preconditioner]);
    if (solver == &slg_lbfgs && automatic && M->level == SLG_LEVEL_EXACT &&
        slg_preconditioner_cost(M, M->level) < 1.5 * slg_pass_cost(objective) + 1e6)
        solver = &slg_newton_cholesky;
    SLG_TRY(engage(search, solver, err));
    slg_gap_free(search->gap);
    return slg_gap_create(search, err);
}

/* ---- Iterating ---- */

/* Other ranks hear of a stop with the next pass, and all must leave together. */
static bool is_stopped(const slg_objective *objective)
{
    return slg_distributed(slg_objective_ranks(objective)) ? objective->sweep.any_stop
                                                           : objective->sweep.stop;
}

/* Iterations since f or the estimate of the gap last fell by more than rounding explains. */
typedef struct patience {
    double f, estimate;
    int64_t idle;
} patience;

static bool is_stuck(patience *p, const slg_search *search, double estimate)
{
    const bool progress =
        search->f < p->f - slg_search_noise(search) || estimate < 0.7 * p->estimate;
    p->idle = progress ? 0 : p->idle + 1;
    if (progress) *p = (patience){fmin(p->f, search->f), fmin(p->estimate, estimate), 0};
    if (search->solver->stochastic || search->settings.learning_rate > 0) return false;
    const bool second_order = search->solver->guided && search->guide.M.whole;
    return p->idle >= (second_order ? 8 : 50);
}

static slg_status move_to_double(slg_search *search, slg_error *err)
{
    search->evaluated = search->evaluated && search->objective->precision == SLG_F64;
    search->objective->precision = SLG_F64;
    return slg_search_evaluate(search, err);
}

/* Once in a solve, while there is far to go and each step gains only a constant factor. */
static slg_status move_to_packed(slg_search *search, double estimate, slg_error *err)
{
    slg_objective *objective = search->objective;
    if (search->was_packed || !search->solver->guided || search->guide.M.level == SLG_LEVEL_EXACT ||
        estimate < (objective->design->packed.values ? PACKED_FLOOR : FAR) ||
        !slg_packing_pays(objective))
        return SLG_OK;
    search->was_packed = true;
    SLG_TRY(slg_design_digest(objective->design, true, err));
    if (objective->design->packed.values) objective->precision = SLG_F32;
    return SLG_OK;
}

static slg_status turn_to_far_rows(slg_search *search, slg_error *err)
{
    const bool may = search->settings.method == SLG_AUTO && search->tol > 0 && !search->was_far &&
                     (search->solver == &slg_lbfgs || search->solver == &slg_newton_cholesky);
    if (!may || !slg_newton_far_pays(search)) return SLG_OK;
    search->was_far = true;
    return engage(search, &slg_newton_far, err);
}

/* After a stall, turns to something stronger if there is anything. */
static slg_status escalate(slg_search *search, slg_error *err)
{
    slg_preconditioner *M = &search->guide.M;
    const bool single = search->objective->precision == SLG_F32;
    SLG_TRY(move_to_double(search, err));
    if (!single) {
        if (!search->solver->guided || M->level == SLG_LEVEL_NONE) return SLG_OK;
        if (M->level < M->top || M->precision == SLG_F32) {
            M->precision = SLG_F64;
            SLG_TRY(slg_preconditioner_build(
                M, M->level < M->top ? slg_preconditioner_next(M) : M->level,
                slg_search_evaluation(search), err));
        } else if (search->solver == &slg_newton_far) {
            SLG_TRY(engage(search, &slg_newton_cholesky, err));
        } else if (search->settings.method == SLG_AUTO && search->solver == &slg_lbfgs) {
            SLG_TRY(engage(search, &slg_newton_cg, err));
        } else {
            return SLG_OK;
        }
    }
    search->outcome = SLG_RUNNING;
    return SLG_OK;
}

// NOLINTBEGIN(misc-no-recursion): one level deep, as a second opinion never needs another

/* Slow methods would take for ever to show separation, so a fast one looks ahead from their theta.
 */
static slg_status ask_second_opinion(slg_search *search, slg_error *err)
{
    slg_objective *objective = search->objective;
    const slg_settings settings = {.tol = 1e-3, .random_state = search->settings.random_state};
    const double passes = objective->passes;
    slg_driver other;
    slg_status status = slg_driver_create(&other, objective, &settings, err);
    if (status == SLG_OK) {
        memcpy(other.search.theta, search->theta, objective->dim * sizeof *search->theta);
        const bool stop = objective->sweep.stop;
        status = slg_driver_solve(&other, err);
        objective->sweep.stop = stop;
    }
    if (status == SLG_OK && other.search.outcome == SLG_SEPARATION) {
        search->outcome = SLG_SEPARATION;
        memcpy(search->direction, other.search.direction,
               objective->dim * sizeof *search->direction);
    }
    slg_driver_free(&other);
    search->evaluated = search->evaluated && objective->passes == passes;
    return status == SLG_OK ? slg_search_evaluate(search, err) : status;
}

static bool needs_second_opinion(const slg_search *search)
{
    const bool strong =
        search->solver == &slg_newton_cd ||
        (search->solver->guided && search->settings.preconditioner == SLG_PRECONDITION_AUTO);
    return search->tol > 0 && search->objective->penalty.has_free_feature && !strong;
}

static slg_status judge(slg_search *search, double tol, slg_verdict *verdict, slg_error *err)
{
    SLG_TRY(slg_gap_judge(search, tol, false, verdict, err));
    if (search->objective->precision == SLG_F64 || verdict->estimate > FLOAT_FLOOR) return SLG_OK;
    SLG_TRY(move_to_double(search, err));
    return verdict->outcome == SLG_RUNNING ? slg_gap_judge(search, tol, false, verdict, err)
                                           : SLG_OK;
}

/* Steps until there is an outcome. `kept` says whether the promise was found kept on the way. */
static slg_status iterate(slg_driver *driver, bool *kept, slg_error *err)
{
    slg_search *search = &driver->search;
    const int64_t max_iter =
        search->settings.max_iter ? search->settings.max_iter : search->solver->max_iter;
    const bool polish = search->polish && !search->solver->stochastic;
    patience waiting = {INFINITY, INFINITY, 0};
    for (;; search->iteration++) {
        SLG_TRY(slg_report_progress(driver, err));
        if (search->outcome == SLG_STALLED && search->settings.tol == 0)
            search->outcome = SLG_RUNNING;
        if (search->outcome == SLG_RUNNING && is_stopped(search->objective))
            search->outcome = SLG_INTERRUPTED;
        if (search->outcome == SLG_RUNNING && search->tol > 0) {
            slg_verdict verdict;
            SLG_TRY(judge(search, *kept ? 0 : search->tol, &verdict, err));
            *kept = *kept || verdict.outcome == SLG_CONVERGED;
            if (verdict.outcome == SLG_SEPARATION) search->outcome = SLG_SEPARATION;
            else if (*kept && (!polish || verdict.estimate < SLG_POLISHED))
                search->outcome = SLG_CONVERGED;
            else if (is_stuck(&waiting, search, verdict.estimate)) search->outcome = SLG_STALLED;
            else if (search->iteration == SECOND_OPINION_AT && !*kept &&
                     needs_second_opinion(search))
                SLG_TRY(ask_second_opinion(search, err));
            else SLG_TRY(move_to_packed(search, verdict.estimate, err));
        }
        if (search->outcome == SLG_STALLED && !*kept && search->tol > 0) {
            SLG_TRY(escalate(search, err));
            waiting = (patience){INFINITY, INFINITY, 0};
        }
        if (search->outcome == SLG_RUNNING && search->iteration >= max_iter)
            search->outcome = SLG_ITERATION_LIMIT;
        if (search->outcome != SLG_RUNNING) return SLG_OK;
        SLG_TRY(turn_to_far_rows(search, err));
        bool restarted = false;
        SLG_TRY(slg_restart_if_slow(driver, &restarted, err));
        if (!restarted) SLG_TRY(search->solver->step(search, search->state, err));
    }
}

/* A fit that ran out of iterations or of progress may have kept the promise all the same. */
static slg_status conclude(slg_driver *driver, bool kept, slg_error *err)
{
    slg_search *search = &driver->search;
    SLG_TRY(move_to_double(search, err));
    if (search->outcome != SLG_STALLED && search->outcome != SLG_ITERATION_LIMIT) return SLG_OK;
    if (search->tol > 0) {
        slg_verdict verdict = {SLG_CONVERGED, 0};
        if (!kept) SLG_TRY(slg_gap_judge(search, search->tol, true, &verdict, err));
        if (verdict.outcome != SLG_RUNNING) search->outcome = verdict.outcome;
        else if (search->iteration < SECOND_OPINION_AT && needs_second_opinion(search))
            SLG_TRY(ask_second_opinion(search, err));
    }
    /* A step that is too long need not overflow: the loss is linear far out, so it only bounces. */
    const bool worse = search->settings.learning_rate > 0 &&
                       search->f > 1.001 * driver->history[SLG_HISTORY_OBJECTIVE] &&
                       (search->tol > 0 || !search->solver->stochastic);
    if (search->outcome == SLG_ITERATION_LIMIT && worse) search->outcome = SLG_DIVERGED;
    return SLG_OK;
}

slg_status slg_driver_solve(slg_driver *driver, slg_error *err)
{
    slg_search *search = &driver->search;
    slg_objective *objective = search->objective;
    const slg_settings *settings = &search->settings;
    SLG_TRY(choose_solver(search, err));
    slg_gap_reset(search->gap);
    const bool own_rule = search->solver == &slg_sgd &&
                          (settings->stopping == SLG_STOP_STALL || settings->early_stopping);
    search->tol = settings->tol > 0 && !own_rule ? fmax(settings->tol, LEAST_TOL) : 0;
    search->outcome = SLG_RUNNING;
    search->iteration = search->setbacks = 0;
    search->was_packed = search->was_far = false;
    search->guide.M.level_work = objective->work;
    objective->sweep.stop = objective->sweep.any_stop = false;
    driver->passes = driver->history_rows == 0 ? 0 : objective->passes; /* with the set-up's */
    driver->products = objective->products;
    driver->history_rows = 0;

    SLG_TRY(slg_improve_start(driver, err));

    bool kept = false;
    SLG_TRY(iterate(driver, &kept, err));
    SLG_TRY(conclude(driver, kept, err));
    bool tied = false;
    if (search->outcome == SLG_CONVERGED && search->tol > 0)
        SLG_TRY(slg_outliers_tie_classes(objective, &tied, err));
    if (tied) search->outcome = SLG_STALLED;
    driver->history[SLG_HISTORY_COLUMNS * (driver->history_rows - 1) + SLG_HISTORY_OBJECTIVE] =
        search->f; /* in double */
    driver->seconds = slg_now() - driver->started;
    return SLG_OK;
}

// NOLINTEND(misc-no-recursion)
