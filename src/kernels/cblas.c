#include "kernels/product.h"
#include "kernels/simd.h"

#include <cblas.h>
#include <limits.h>

#define GEMM BY_PRECISION(cblas_dgemm, cblas_sgemm)
#define SYRK BY_PRECISION(cblas_dsyrk, cblas_ssyrk)

/* CBLAS counts in int. Only a stride can be larger: tiles are short and columns are limited. */
static bool fits(const slg_tile *X) { return X->stride <= INT_MAX; }

static void scores(const slg_tile *X, slg_panel W, slg_panel S)
{
    if (!fits(X)) {
        SLG_TABLE(product).scores(X, W, S);
        return;
    }
    GEMM(CblasRowMajor, CblasNoTrans, X->by_column ? CblasNoTrans : CblasTrans, (int)W.lines,
         (int)X->rows, (int)X->cols, 1, W.values, (int)W.stride, X->values, (int)X->stride, 1,
         S.values, (int)S.stride);
}

static void gradient(const slg_tile *X, slg_panel R, slg_panel G)
{
    if (!fits(X)) {
        SLG_TABLE(product).gradient(X, R, G);
        return;
    }
    GEMM(CblasRowMajor, CblasNoTrans, X->by_column ? CblasTrans : CblasNoTrans, (int)R.lines,
         (int)X->cols, (int)X->rows, 1, R.values, (int)R.stride, X->values, (int)X->stride, 1,
         G.values, (int)G.stride);
}

static void gram(const slg_tile *X, slg_panel G)
{
    if (!fits(X)) {
        SLG_TABLE(product).gram(X, G);
        return;
    }
    SYRK(CblasRowMajor, CblasUpper, X->by_column ? CblasNoTrans : CblasTrans, (int)X->cols,
         (int)X->rows, 1, X->values, (int)X->stride, 1, G.values, (int)G.stride);
}

const slg_product_table SLG_TABLE(cblas) = {scores, gradient, gram, false};
