#include "solvers/held_matrix.h"

#include "core/numbers.h"
#include "core/random.h"

#include <string.h>

/* A matrix is too stale to judge by once any row has lost this factor of its curvature. */
static const double FADING = 30;
/* The change in the rows' curvature that a matrix which costs one pass can bear, and any matrix. */
static const double DRIFT = 0.1, MOST_DRIFT = 0.4;
static const double MOST_COLUMNS = 0.85; /* the share beyond which a matrix takes them all */
static const double FLOOR = 0.1;         /* as a share of the mean row's curvature */
static const double FIT_BUDGET = 1.5, PATH_BUDGET = 4; /* for a settled matrix, in passes */
enum { ROWS_PER_TERM = 10, LEAST_SAMPLE = 2000 };

static size_t curvature_count(const slg_objective *objective)
{
    return slg_round_up(objective->design->rows, SLG_PAD) * objective->q;
}

void slg_held_matrix_create(slg_held_matrix *matrix, slg_search *search, slg_arena *arena)
{
    *matrix = (slg_held_matrix){.search = search, .effort = ROWS_PER_TERM};
    matrix->features = SLG_BLANK(arena, uint32_t, 2 * search->objective->terms);
    matrix->curvature = SLG_BLANK(arena, double, curvature_count(search->objective));
}

/* ---- Planning ---- */

double slg_column_entries(const slg_design *design, size_t j)
{
    if (!design->by_column.index) return design->all_entries / (double)design->cols;
    return (double)(design->by_column.end[j] - design->by_column.begin[j]);
}

double slg_matrix_cost(const slg_objective *objective, const slg_gram *request)
{
    const slg_design *design = objective->design;
    const double order = (double)(slg_gram_order(objective, request) * objective->q);
    const double factoring = order * order * (order / 6 + 200);
    if (!design->sparse || !request->features) return slg_gram_cost(objective, request) + factoring;
    /* The columns of a working set are far fuller than most, and all the others are read too. */
    double in_a_row = 1;
    for (size_t t = 0; t < request->feature_count; t++)
        in_a_row += slg_column_entries(design, request->features[t]) / design->all_rows;
    return factoring + (double)request->count * (100 * design->all_entries +
                                                 100 * design->all_rows * in_a_row * in_a_row);
}

slg_gram slg_held_matrix_plan(const slg_held_matrix *matrix, const slg_candidate *candidates,
                              size_t count)
{
    const slg_objective *objective = matrix->search->objective;
    const slg_design *design = objective->design;
    slg_gram plan = slg_hessian_request(objective, SLG_F64);
    if (slg_matrix_cost(objective, &plan) <= SLG_TRIFLING_COST / 10) return plan;

    uint32_t *features = matrix->features + objective->terms;
    size_t n = 0;
    for (size_t c = 0; c < count; c++) {
        const size_t j = slg_term_of(candidates[c].at, objective->q);
        if (j < design->cols && (n == 0 || features[n - 1] != j)) features[n++] = (uint32_t)j;
    }
    /* Whole rows are gathered faster, and no newcomer will call for another matrix. */
    if ((double)n < MOST_COLUMNS * (double)design->cols)
        plan.features = features, plan.feature_count = n;
    if (design->sparse || slg_matrix_cost(objective, &plan) <= SLG_TRIFLING_COST) return plan;

    if (objective->float_steering && !matrix->needs_double) plan.precision = SLG_F32;
    /* A class's block is the sum of q - 1 matrices. */
    plan.sample = matrix->effort * fmax((double)n, (double)LEAST_SAMPLE / ROWS_PER_TERM) /
                  sqrt((double)slg_max(objective->q, 2) - 1);
    plan.seed =
        slg_hash((uint64_t)matrix->search->settings.random_state, (uint64_t)objective->passes);
    return plan;
}

/* ---- Building ---- */

static double row_curvature(const slg_held_matrix *matrix, size_t i)
{
    const double *weights = matrix->search->objective->sweep.rows.weights;
    return matrix->curvature[i] * (weights ? weights[i] : 1);
}

static void weigh_above_floor(const void *context, size_t index, slg_range rows, double *d)
{
    const slg_held_matrix *matrix = context;
    slg_weigh_classes(matrix->search->objective, index, rows, d);
    for (size_t i = 0; i < rows.end - rows.begin; i++) d[i] = d[i] >= matrix->floor ? d[i] : 0;
}

/* Once the steps are short, a pass saved is worth a larger sample. Better still, for a sigmoid, are
 * all the rows that have much curvature: they also bound the gap without a Hessian product. */
static slg_status spend_more(slg_held_matrix *matrix, slg_error *err)
{
    const slg_objective *objective = matrix->search->objective;
    const slg_ranks *ranks = slg_objective_ranks(objective);
    slg_gram *request = &matrix->request;
    const double budget = slg_pass_cost(objective) * (matrix->on_path ? PATH_BUDGET : FIT_BUDGET);
    const double row_cost = slg_gram_cost(objective, request) / request->sample;
    if (objective->q == 1 && !matrix->needs_all_rows) {
        double total = 0, above = 0;
        for (size_t i = 0; i < objective->design->rows; i++) total += row_curvature(matrix, i);
        SLG_TRY(slg_ranks_sum(ranks, &total, 1, err));
        const double floor = FLOOR * total / objective->design->all_rows;
        for (size_t i = 0; i < objective->design->rows; i++)
            above += row_curvature(matrix, i) >= floor;
        SLG_TRY(slg_ranks_sum(ranks, &above, 1, err));
        slg_gram all = *request;
        all.sample = 0;
        if (floor > 0 &&
            slg_gram_cost(objective, &all) * above / objective->design->all_rows <= budget) {
            *request = all;
            request->weigh = weigh_above_floor;
            request->context = matrix;
            matrix->floor = floor;
            return SLG_OK;
        }
    }
    request->sample = fmax(request->sample, budget / 2 / row_cost);
    return SLG_OK;
}

slg_status slg_held_matrix_build(slg_held_matrix *matrix, const slg_gram *plan, slg_error *err)
{
    slg_objective *objective = matrix->search->objective;
    matrix->request = *plan;
    if (plan->features)
        matrix->request.features =
            memcpy(matrix->features, plan->features, plan->feature_count * sizeof(uint32_t));
    memcpy(matrix->curvature, objective->sweep.rows.curvature,
           curvature_count(objective) * sizeof(double));
    matrix->built_passes = objective->passes;
    matrix->uses = 0;
    matrix->floor = 0;
    if (matrix->settled && slg_gram_samples(objective, plan)) SLG_TRY(spend_more(matrix, err));
    objective->work += slg_matrix_cost(objective, &matrix->request);
    return slg_gram_descent_build(&matrix->gram, objective, &matrix->request, err);
}

/* ---- Keeping ---- */

bool slg_held_matrix_covers(const slg_held_matrix *matrix, const slg_candidate *candidates,
                            size_t count)
{
    const slg_objective *objective = matrix->search->objective;
    if (matrix->request.count == 0) return false;
    const size_t terms = slg_gram_order(objective, &matrix->request);
    for (size_t c = 0, t = 0; c < count; c++) {
        if (candidates[c].excess <= 0) continue;
        const size_t j = slg_term_of(candidates[c].at, objective->q);
        while (t < terms && slg_gram_term(objective, &matrix->request, t) < j) t++;
        if (t == terms || slg_gram_term(objective, &matrix->request, t) != j) return false;
    }
    return true;
}

/* How the curvature of the rows has changed since the matrix was built. */
typedef struct drift {
    double change, total, faded_rows;
} drift;

static slg_status measure_drift(const slg_held_matrix *matrix, drift *out, slg_error *err)
{
    const slg_objective *objective = matrix->search->objective;
    const size_t q = objective->q, m = objective->design->rows;
    double change = 0, total = 0, faded = 0;
    for (size_t first = 0; first < m; first += SLG_PAD)
        for (size_t k = 0; k < q; k++) {
            const size_t strip = slg_strip_at(first, k, q), lanes = slg_min(SLG_PAD, m - first);
            const double *then = matrix->curvature + strip;
            const double *now = objective->sweep.rows.curvature + strip;
#pragma omp simd reduction(+ : change, total, faded)
            for (size_t lane = 0; lane < lanes; lane++) {
                change += fabs(now[lane] - then[lane]);
                total += then[lane] * (1 - (q > 1) * then[lane]);
                faded += then[lane] > FADING * now[lane] ? 1.0 : 0.0;
            }
        }
    double sums[] = {change, total, faded};
    SLG_TRY(slg_ranks_sum(slg_objective_ranks(objective), sums, 3, err));
    *out = (drift){sums[0], sums[1], sums[2]};
    return SLG_OK;
}

slg_status slg_held_matrix_fading(const slg_held_matrix *matrix, double *fading, slg_error *err)
{
    const slg_objective *objective = matrix->search->objective;
    const double *then = matrix->curvature, *now = objective->sweep.rows.curvature;
    double most = 1;
    for (size_t i = 0; i < objective->design->rows; i++)
        if (then[i] > most * now[i] && row_curvature(matrix, i) >= matrix->floor)
            most = then[i] / now[i];
    double excess = fmin(most - 1, FADING); /* the sum over ranks is a bound on the largest */
    SLG_TRY(slg_ranks_sum(slg_objective_ranks(objective), &excess, 1, err));
    *fading = excess < FADING ? 1 + excess : INFINITY;
    return SLG_OK;
}

static bool is_fresh(const slg_held_matrix *matrix)
{
    return matrix->built_passes == matrix->search->objective->passes;
}

static bool has_all_rows(const slg_held_matrix *matrix)
{
    return matrix->floor == 0 && !slg_gram_samples(matrix->search->objective, &matrix->request);
}

bool slg_held_matrix_is_exact(const slg_held_matrix *matrix)
{
    return is_fresh(matrix) && has_all_rows(matrix);
}

bool slg_held_matrix_can_vouch(const slg_held_matrix *matrix)
{
    return matrix->request.count > 0 && matrix->search->objective->q == 1 &&
           (matrix->floor > 0 || has_all_rows(matrix)) &&
           !slg_gram_descent_is_blurred(&matrix->gram);
}

slg_status slg_held_matrix_will_do(slg_held_matrix *matrix, const slg_gram *plan, bool judging,
                                   bool *will, slg_error *err)
{
    const slg_objective *objective = matrix->search->objective;
    *will = plan->precision == SLG_F32 || matrix->request.precision == SLG_F64;
    if (!*will || is_fresh(matrix)) return SLG_OK;
    const double cost = slg_matrix_cost(objective, plan), passes = cost / slg_pass_cost(objective);
    drift d;
    SLG_TRY(measure_drift(matrix, &d, err));
    const double bearable =
        fmin(DRIFT * sqrt(matrix->floor > 0 ? fmax(passes, 1) : passes), MOST_DRIFT);
    if (judging) *will = d.faded_rows == 0;
    else *will = cost > SLG_TRIFLING_COST && d.change <= bearable * d.total;
    if (!judging && matrix->uses > 4 + fmin(passes, 8)) {
        *will = false;
        matrix->effort *= 2;
        matrix->needs_all_rows |= matrix->floor > 0;
    }
    return SLG_OK;
}

void slg_held_matrix_demand_exact(slg_held_matrix *matrix)
{
    matrix->effort = INFINITY;
    matrix->needs_double = true;
    matrix->request.count = 0;
}

bool slg_held_matrix_sharpen(slg_held_matrix *matrix, bool failed)
{
    if (matrix->request.count == 0) return false;
    const bool fresh = matrix->uses <= 1, whole = has_all_rows(matrix);
    const bool was_true = fresh && whole && matrix->request.precision == SLG_F64;
    if (fresh && !whole) {
        matrix->effort *= 2;
        matrix->needs_all_rows |= matrix->floor > 0;
    } else if (fresh && (failed || slg_gram_descent_is_blurred(&matrix->gram))) {
        matrix->needs_double = true;
    }
    matrix->request.count = 0;
    return !was_true;
}
