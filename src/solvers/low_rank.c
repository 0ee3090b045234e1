/* Dense columns owe much of their variance to a few common factors, which a diagonal cannot see.
 * With T the scores of the rows on those factors, the first of which is the constant 1, regression
 * gives X~ = T L' + a remainder whose columns have the mean squares psi. For class k,
 *
 *     M = L S L' + diag(S_00 psi + l2),   S = mean_i d_ik t_i t_i',
 *
 * and with E the inverse of that diagonal, M^-1 = E - E L (S^-1 + L' E L)^-1 L' E. Finding the
 * factors takes one pass; after that a build reads T alone. */
#include "core/numbers.h"
#include "core/random.h"
#include "objective/gram.h"
#include "solvers/preconditioner.h"
#include "solvers/vectors.h"

#include <cblas.h>
#include <string.h>

/* Of a column's mean square; below this, psi is the rounding error of float32. */
static const double LEAST_REMAINDER = 1e-4;

typedef struct slg_low_rank {
    size_t rank;
    double *T, *L, *psi; /* by row; and by term, with the intercept even if the fit has none */
    slg_data data;       /* T, and what a Gram matrix of it needs */
    slg_design design;
    slg_objective scores;

    double *E;           /* as theta */
    slg_cholesky *inner; /* for each class: S, and then S^-1 + L' E L */
    double *along;       /* rank x q */
    slg_arena arena;
} slg_low_rank;

size_t slg_low_rank_size(const slg_objective *objective)
{
    const slg_design *design = objective->design;
    const size_t most = (size_t)fmin(design->all_rows, (double)design->cols) / 8;
    const size_t rank = slg_min(most, objective->q < 4 ? 32 : 64);
    return design->sparse || !design->plan.scale || rank < 12 ? 0 : rank;
}

void slg_low_rank_free(slg_low_rank *model)
{
    if (!model) return;
    slg_objective_free(&model->scores);
    slg_design_release(&model->design);
    slg_arena_free(&model->arena);
}

static void multiply(bool transposed, size_t rows, size_t cols, size_t depth, const double *A,
                     const double *B, double *C)
{
    cblas_dgemm(CblasRowMajor, transposed ? CblasTrans : CblasNoTrans, CblasNoTrans, (int)rows,
                (int)cols, (int)depth, 1, A, (int)(transposed ? rows : depth), B, (int)cols, 0, C,
                (int)cols);
}

/* ---- Finding the factors ---- */

/* Keeps the scores, by row, in the place of the curvature, and leaves them weighted. */
static void visit_scores(const slg_loss_table *kernels, const slg_rows *rows, slg_panel z,
                         slg_tally *tally)
{
    (void)tally;
    kernels->keep(rows, z);
}

/* A column that its penalty all but holds at 0 should not shape the factors. */
static double freedom(const slg_objective *objective, size_t j)
{
    if (j == objective->design->cols) return 0;
    return 1 / sqrt(1 + 10 * (double)objective->q * objective->penalty.l2[j]);
}

/* R <- the Cholesky factor of V' W. */
static void factor_product(size_t terms, const double *V, const double *W, slg_cholesky *R,
                           slg_type precision)
{
    const size_t r = R->order;
    multiply(true, r, r, terms, V, W, R->matrix);
    slg_cholesky_factor(R, precision, 1);
}

/* V <- V diag(unit) R^-1, which has orthonormal columns if R is the factor of V' V. */
static void divide(size_t rows, double *V, const slg_cholesky *R)
{
    const size_t r = R->order;
    for (size_t i = 0; i < rows; i++)
        for (size_t a = 0; a < r; a++) V[i * r + a] *= R->unit[a];
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, (int)rows,
                (int)r, 1, R->matrix, (int)r, V, (int)r);
}

static void scale_by_freedom(const slg_objective *objective, size_t r, double *V)
{
    for (size_t j = 0; j <= objective->design->cols; j++)
        cblas_dscal((int)r, freedom(objective, j), V + j * r, 1);
}

/* A power step on a few rows turns random directions into V, and a pass gives T = X~ V and
 * Y = X~' T. With T whitened, Y is L. */
static slg_status find_factors(const slg_preconditioner *M, slg_sweep *sweep, slg_arena *scratch,
                               slg_error *err)
{
    const slg_objective *objective = M->objective;
    slg_design *design = objective->design;
    slg_low_rank *model = M->low_rank;
    const size_t r = model->rank, terms = design->cols + 1;
    double *V = SLG_TAKE(scratch, double, terms *r), *Y = model->L;
    slg_cholesky *R = model->inner;
    slg_rows rows = objective->sweep.rows;
    rows.curvature = model->T;
    SLG_TRY(slg_ranks_check(&design->plan.ranks, scratch, err));
    SLG_TRY(slg_sweep_create(sweep, design, rows, r, true, err));

    slg_tally tally;
    for (size_t at = 0; at < terms * r; at++)
        Y[at] = slg_uniform((uint64_t)M->settings->random_state, at) - 0.5;
    scale_by_freedom(objective, r, Y);
    SLG_TRY(slg_sweep_thin(sweep, 1 + (size_t)design->all_rows / 1024, err));
    SLG_TRY(slg_sweep_run(sweep, &(slg_pass){M->precision, Y, visit_scores, V, .squared = false},
                          &tally, err));
    scale_by_freedom(objective, r, V);
    factor_product(terms, V, V, R, SLG_F64);
    divide(terms, V, R);
    scale_by_freedom(objective, r, V);
    for (size_t j = 0; j < terms; j++) V[j * r] = j == design->cols;

    SLG_TRY(slg_sweep_thin(sweep, 1, err));
    SLG_TRY(slg_sweep_run(sweep, &(slg_pass){M->precision, V, visit_scores, Y, .squared = false},
                          &tally, err));
    factor_product(terms, V, Y, R, M->precision);
    divide(terms, Y, R);
    divide(design->rows, model->T, R);
    for (size_t j = 0; j < terms; j++) {
        const double all = slg_design_mean_square(design, j);
        const double explained = cblas_ddot((int)r, Y + j * r, 1, Y + j * r, 1);
        model->psi[j] = fmax(all - explained, LEAST_REMAINDER * all);
    }
    return SLG_OK;
}

static slg_status try_factors(const slg_preconditioner *M, slg_error *err)
{
    slg_sweep sweep = {0};
    slg_arena scratch = {0};
    const slg_status status = find_factors(M, &sweep, &scratch, err);
    slg_sweep_free(&sweep);
    slg_arena_free(&scratch);
    return status;
}

static slg_status create(slg_preconditioner *M, slg_error *err)
{
    const slg_objective *objective = M->objective;
    const slg_design *design = objective->design;
    const slg_ranks *ranks = &design->plan.ranks;
    slg_low_rank *model = M->low_rank = SLG_TAKE(&M->arena, slg_low_rank, 1);
    SLG_TRY(slg_ranks_check(ranks, &M->arena, err));
    const size_t r = model->rank = slg_low_rank_size(objective), q = objective->q;
    slg_arena *arena = &model->arena;
    model->T = SLG_TAKE(arena, double, design->rows *r);
    model->L = SLG_TAKE(arena, double, (design->cols + 1) * r);
    model->psi = SLG_TAKE(arena, double, design->cols + 1);
    model->E = SLG_TAKE(arena, double, objective->dim);
    model->along = SLG_TAKE(arena, double, r *q);
    model->inner = slg_cholesky_take(arena, q, r);
    SLG_TRY(slg_ranks_check(ranks, arena, err));

    SLG_TRY(try_factors(M, err));
    /* Scales go by weighted rows, so a row with no weight can overflow float32. */
    if (M->precision == SLG_F32 && !isfinite(cblas_ddot((int)r, model->L, 1, model->L, 1))) {
        M->precision = SLG_F64;
        SLG_TRY(try_factors(M, err));
    }
    const double *weights = objective->sweep.rows.weights;
    for (size_t i = 0; weights && i < design->rows; i++)
        if (weights[i] == 0) memset(model->T + i * r, 0, r * sizeof *model->T);

    const slg_array T = slg_row_major(model->T, SLG_F64, (int64_t)design->rows, (int64_t)r);
    const slg_design_plan plan = {.threads = objective->threads, .ranks = *ranks};
    SLG_TRY(slg_data_init_dense(&model->data, T, err));
    SLG_TRY(slg_design_create(&model->design, &model->data, plan, err));
    return slg_objective_create(&model->scores, &model->design, objective->sweep.rows, 1, false,
                                err);
}

/* ---- Following the curvature ---- */

enum { BLOCK = 256 }; /* terms */

typedef struct building {
    const slg_preconditioner *M;
    double *scratch; /* for each worker: a block of L, and a matrix */
} building;

static void build_class(void *context, size_t k, int worker)
{
    const building *b = context;
    const slg_objective *objective = b->M->objective;
    const slg_low_rank *model = b->M->low_rank;
    const size_t r = model->rank, q = objective->q;
    double *block = b->scratch + worker * (BLOCK + r) * r, *A = block + BLOCK * r;
    slg_cholesky *inner = &model->inner[k];
    const double mean_curvature = fmax(inner->matrix[0], 1e-100);
    for (size_t a = 0; a < r; a++) inner->matrix[a * (r + 1)] += LEAST_REMAINDER * mean_curvature;
    slg_cholesky_factor(inner, b->M->precision, 1);
    slg_cholesky_invert(inner, A);

    for (size_t first = 0; first < objective->terms; first += BLOCK) {
        const size_t count = slg_min(BLOCK, objective->terms - first);
        for (size_t j = first; j < first + count; j++) {
            const double diagonal = mean_curvature * model->psi[j] + objective->penalty.l2[j];
            const double root = sqrt(model->E[j * q + k] = diagonal > 0 ? 1 / diagonal : 1);
            for (size_t a = 0; a < r; a++) block[(j - first) * r + a] = root * model->L[j * r + a];
        }
        cblas_dsyrk(CblasRowMajor, CblasUpper, CblasTrans, (int)r, (int)count, 1, block, (int)r, 1,
                    A, (int)r);
    }
    memcpy(inner->matrix, A, r * r * sizeof *A);
    slg_cholesky_factor(inner, SLG_F64, 1);
}

double slg_low_rank_cost(const slg_objective *objective)
{
    const double r = (double)slg_low_rank_size(objective);
    const double rows = fmin(objective->sweep.all_visited, 20 * r);
    return (double)objective->q * (r * r * (3 * (double)objective->terms + rows + 3 * r + 1000) +
                                   150 * objective->sweep.all_visited);
}

slg_status slg_low_rank_build(slg_preconditioner *M, slg_error *err)
{
    const slg_objective *objective = M->objective;
    if (!M->low_rank) SLG_TRY(create(M, err));
    slg_low_rank *model = M->low_rank;
    const size_t r = model->rank;
    slg_gram request = slg_class_blocks_request(M);
    request.sample = 20 * (double)r;
    SLG_TRY(slg_sweep_thin(&model->scores.sweep, objective->sweep.thinning, err));
    SLG_TRY(slg_gram_compute(&model->scores, &request, model->inner->matrix, err));

    slg_arena scratch = {0};
    const int threads = slg_threads_for(objective->threads, slg_low_rank_cost(objective) / 4);
    building b = {M, SLG_TAKE(&scratch, double, threads *(BLOCK + r) * r)};
    const slg_status status = slg_ranks_check(slg_objective_ranks(objective), &scratch, err);
    if (status == SLG_OK) slg_parallel(threads, objective->q, build_class, &b);
    slg_arena_free(&scratch);
    return status;
}

void slg_low_rank_solve(const slg_preconditioner *M, const double *in, double *out)
{
    const slg_objective *objective = M->objective;
    const slg_low_rank *model = M->low_rank;
    const size_t r = model->rank, q = objective->q, terms = objective->terms;
    for (size_t at = 0; at < objective->dim; at++) out[at] = model->E[at] * in[at];
    multiply(true, r, q, terms, model->L, out, model->along);
    for (size_t k = 0; k < q; k++) slg_cholesky_solve(&model->inner[k], model->along + k, q);
    multiply(false, terms, q, r, model->L, model->along, out);
    for (size_t at = 0; at < objective->dim; at++) out[at] = model->E[at] * (in[at] - out[at]);
}
