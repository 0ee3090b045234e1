/* From scores to probabilities and back, for results rather than for fitting: no tail is dropped.
 * Arrays are the caller's own, so nothing is touched past their ends. */
#ifndef SLG_KERNELS_LINK_H
#define SLG_KERNELS_LINK_H

#include "kernels/tile.h"

/* Doubles of scratch space that `couple` needs for K classes: 2 K (K + 1) vectors. */
static inline size_t slg_coupling_room(size_t K) { return K * (K + 1) * SLG_PAD; }

typedef struct slg_link_table {
    /* Whether low <= x <= high for all n values; NaN is not. */
    bool (*within)(size_t n, const void *x, double low, double high);
    /* out <- function(x), both row-major. Only for SLG_LOG_SOFTMAX must they be different arrays.
     */
    void (*apply)(slg_function function, size_t rows, size_t cols, const void *x, void *out);
    /* out <- -p ln q, or p ln (p / q) if `relative`; 0 where p is 0. */
    void (*surprises)(size_t n, const void *p, const void *q, bool relative, void *out);
    /* Turns the scores of each pair of classes into K lines of logits: ln p_k plus a constant. */
    void (*couple)(size_t rows, size_t K, slg_panel z, void *scratch);
} slg_link_table;

SLG_DOUBLE_FAMILY(slg_link_table, link)

#endif
