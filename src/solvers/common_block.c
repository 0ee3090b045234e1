/* In sparse data the commonest columns are the ones that meet in many rows: the levels of one field
 * add up to the intercept, and fragments of one word go together. So they get their block of the
 * Hessian, from a sample of the rows, and the other columns keep the centred diagonal. */
#include "core/numbers.h"
#include "solvers/preconditioner.h"
#include "solvers/vectors.h"

enum { FEWEST = 48, MOST = 1024, ROWS_A_COLUMN = 12 };

typedef struct slg_common_block {
    slg_gram request;
    slg_cholesky *factors; /* for each class: of those columns and the intercept */
    double *change;        /* as theta, on the same terms */
} slg_common_block;

static slg_gram request_for(const slg_preconditioner *M, size_t count, const uint32_t *features)
{
    slg_gram request = slg_class_blocks_request(M);
    request.features = features;
    request.feature_count = count;
    request.sample = 2 * ROWS_A_COLUMN * (double)count;
    request.precision = SLG_F64;
    return request;
}

/* Were every entry of a sampled row among these columns. */
static double block_cost(const slg_objective *objective, double count)
{
    const slg_design *design = objective->design;
    const double entries = design->all_entries / design->all_rows;
    const double row = 30 * entries * (fmin(entries, count) / 2 + 4);
    return (double)objective->q * (slg_factor_cost(count) + 100 * count * count +
                                   fmin(ROWS_A_COLUMN * count, design->all_rows) * row);
}

size_t slg_common_block_size(const slg_objective *objective)
{
    const slg_design *design = objective->design;
    const double budget = slg_pass_cost(objective) / 2;
    size_t count = design->sparse && design->plan.scale ? slg_min(MOST, design->cols / 2) : 0;
    while (count >= FEWEST && block_cost(objective, (double)count) > budget) count -= count / 8;
    return count >= FEWEST ? count : 0;
}

double slg_common_block_cost(const slg_objective *objective)
{
    return block_cost(objective, (double)slg_common_block_size(objective));
}

/* About the share of the rows that have column j. */
static double fullness(const slg_design *design, size_t j)
{
    const double extent = design->extent[j];
    return extent > 0 ? slg_design_mean_square(design, j) / (extent * extent) : 0;
}

static size_t choose_columns(const slg_design *design, size_t most, double *scratch,
                             uint32_t *features)
{
    const double rare = 1 / (ROWS_A_COLUMN * (double)most);
    size_t count = 0;
    for (size_t j = 0; j < design->cols; j++) {
        scratch[count] = fullness(design, j);
        count += scratch[count] > rare;
    }
    const double least = count > most ? slg_select_largest(scratch, count, most - 1) : rare;
    size_t ties = most; /* that there is room for */
    for (size_t c = 0; c < count; c++) ties -= scratch[c] > least;
    count = 0;
    for (size_t j = 0; j < design->cols; j++) {
        const bool tied = fullness(design, j) == least && ties > 0;
        ties -= tied;
        if (tied || fullness(design, j) > least) features[count++] = (uint32_t)j;
    }
    return count;
}

static slg_status create(slg_preconditioner *M, slg_error *err)
{
    const slg_objective *objective = M->objective;
    const size_t most = slg_common_block_size(objective);
    slg_common_block *block = SLG_TAKE(&M->arena, slg_common_block, 1);
    uint32_t *features = SLG_TAKE(&M->arena, uint32_t, most);
    SLG_TRY(slg_ranks_check(slg_objective_ranks(objective), &M->arena, err));
    block->request =
        request_for(M, choose_columns(objective->design, most, M->inverse, features), features);
    const size_t order = slg_gram_order(objective, &block->request);
    block->factors = slg_cholesky_take(&M->arena, objective->q, order);
    block->change = SLG_TAKE(&M->arena, double, order * objective->q);
    SLG_TRY(slg_ranks_check(slg_objective_ranks(objective), &M->arena, err));
    M->common = block;
    return SLG_OK;
}

/* What the sample misses has about the curvature of one of its rows, and a column that it misses
 * altogether has most of its diagonal. */
static void factor_class(void *context, size_t k, int worker)
{
    (void)worker;
    const slg_preconditioner *M = context;
    const slg_objective *objective = M->objective;
    const slg_gram *request = &M->common->request;
    slg_cholesky *factor = &M->common->factors[k];
    for (size_t t = 0; t < request->feature_count; t++) {
        const size_t j = request->features[t];
        double *diagonal = factor->matrix + t * (factor->order + 1);
        *diagonal = fmax(*diagonal * (1 + 1 / request->sample) + objective->penalty.l2[j],
                         0.6 / M->inverse[j * objective->q + k]);
    }
    slg_cholesky_factor(factor, SLG_F64, objective->threads);
}

slg_status slg_common_block_build(slg_preconditioner *M, const double *gradient, slg_error *err)
{
    slg_objective *objective = M->objective;
    SLG_TRY(slg_diagonal_reserve(M, err));
    if (!M->common) SLG_TRY(create(M, err));
    SLG_TRY(slg_diagonal_build(M, gradient, err));
    SLG_TRY(slg_gram_compute(objective, &M->common->request, M->common->factors->matrix, err));
    slg_parallel(objective->threads, objective->q, factor_class, M);
    return SLG_OK;
}

typedef struct application {
    const slg_preconditioner *M;
    const double *in;
} application;

static double centred(const application *a, size_t at)
{
    const slg_objective *objective = a->M->objective;
    const size_t b = objective->design->cols * objective->q + at % objective->q;
    return objective->intercept ? a->in[at] - a->M->mean[at] * a->in[b] : a->in[at];
}

/* With 0 for the intercept, the factor solves with the block of the centred columns. */
static void solve_class(void *context, size_t k, int worker)
{
    (void)worker;
    const application *a = context;
    const slg_common_block *block = a->M->common;
    const size_t q = a->M->objective->q, count = block->request.feature_count;
    for (size_t t = 0; t < block->factors->order; t++)
        block->change[t * q + k] = t < count ? centred(a, block->request.features[t] * q + k) : 0;
    slg_cholesky_solve(&block->factors[k], block->change + k, q);
}

double slg_common_block_apply(const slg_preconditioner *M, const double *in, double *out)
{
    const slg_objective *objective = M->objective;
    const slg_common_block *block = M->common;
    const size_t q = objective->q, count = block->request.feature_count;
    application a = {M, in};
    double product = slg_diagonal_apply(M, in, out), *out_b = out + objective->design->cols * q;
    slg_parallel(slg_threads_for(objective->threads, 4 * (double)(q * count * count)), q,
                 solve_class, &a);
    for (size_t t = 0; t < count; t++) { /* from the diagonal's answer to the block's */
        double *change = block->change + t * q;
        const size_t first = block->request.features[t] * q;
        for (size_t k = 0; k < q; k++) {
            change[k] -= centred(&a, first + k) * M->inverse[first + k];
            product += centred(&a, first + k) * change[k];
            if (objective->intercept) out_b[k] -= M->mean[first + k] * change[k];
        }
        if (slg_objective_is_balanced(objective)) slg_balance_term(q, change);
        for (size_t k = 0; k < q; k++) out[first + k] += change[k];
    }
    if (objective->intercept && slg_objective_is_balanced(objective)) slg_balance_term(q, out_b);
    return product;
}
