/* W x for rows of the user's matrix, whatever its layout, in double and without BLAS. */
#ifndef SLG_DATA_SCORES_H
#define SLG_DATA_SCORES_H

#include "data/data.h"

typedef struct slg_scorer {
    const slg_data *data;
    const double *coef; /* lines x the data's columns, row-major */
    size_t lines;
    double flops;             /* to score every row */
    slg_sparse rows;          /* of sparse data */
    const double *by_feature; /* coef as the sparse kernels want it, where that pays */
} slg_scorer;

/* Takes from `arena` for sparse data only. */
slg_status slg_scorer_init(slg_scorer *scorer, const slg_data *data, const double *coef,
                           size_t lines, int threads, slg_arena *arena, slg_error *err);
/* z_ki += sum_j coef_kj x_ij for `rows` rows from `first`. Threads may share a scorer. A value of
 * dense data that is not finite shows in the scores of its row. */
void slg_scorer_add(const slg_scorer *scorer, size_t first, size_t rows, slg_panel z);

#endif
