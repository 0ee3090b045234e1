/* From scores to loss, residuals and curvature. Nothing else tells the sigmoid (one score a row)
 * from the softmax (one a class). */
#ifndef SLG_KERNELS_LOSS_H
#define SLG_KERNELS_LOSS_H

#include "kernels/tile.h"

/* What is known of some rows, padded to a multiple of SLG_PAD. Arrays with q numbers a row are in
 * strips (slg_strip_at). A probability target y is its likeliest class as the label, plus the
 * linear term softening . z, where softening = one_hot(label) - y. */
typedef struct slg_rows {
    size_t count;
    const int32_t *labels;
    const double *weights;   /* or NULL for 1 */
    const double *offsets;   /* q a row, or NULL */
    const double *softening; /* q a row, or NULL */
    double *curvature;       /* q a row: share p (1 - p) for a sigmoid, p_k for a softmax */
    /* Either of these makes each score a sigmoid's. With the first, score k is for class k against
     * the rest. With the second, q a row, it is for label 1, and counts the row that many times. */
    bool one_vs_rest;
    const double *shares;
} slg_rows;

static inline bool slg_is_softmax(const slg_rows *rows, size_t q)
{
    return q > 1 && !rows->one_vs_rest && !rows->shares;
}

typedef struct slg_loss_table {
    /* Returns sum_i s_i loss_i, turns the scores z into residuals s (p - y), and sets curvature.
     * Probabilities too small to matter in this precision become exactly 0. */
    double (*residuals)(const slg_rows *rows, slg_panel z);
    /* Turns changes of score v into changes of residual, s (diag p - p p') v. Returns their reach:
     * the largest relative fall in any probability along -v, to first order. */
    double (*curve)(const slg_rows *rows, slg_panel v);
    /* out <- s p (1 - p), the diagonal of each row's Hessian. */
    void (*variances)(const slg_rows *rows, slg_panel out);
    /* Copies z into `curvature`, row by row, and multiplies it by s. */
    void (*keep)(const slg_rows *rows, slg_panel z);
    /* z_ki <- intercept_k, or 0 if that is NULL. */
    void (*fill)(size_t rows, const double *intercept, slg_panel z);
    /* z += addend, which is laid out like it. */
    void (*add)(size_t rows, const void *addend, slg_panel z);
    /* sums_k += sum_i r_ki, where r is 0 in the padding, as the kernels above leave it. */
    void (*add_sums)(size_t rows, slg_panel r, double *sums);
} slg_loss_table;

SLG_KERNEL_FAMILY(slg_loss_table, loss)

#endif
