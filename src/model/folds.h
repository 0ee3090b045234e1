/* Which rows each fold of cross-validation trains on, and which it tests on. */
#ifndef SLG_MODEL_FOLDS_H
#define SLG_MODEL_FOLDS_H

#include "model/classes.h"
#include "model/options.h"

typedef struct slg_deal {
    size_t count, rows;
    const slg_folds *given; /* the caller's splits; or else */
    int32_t *fold_of_row;
} slg_deal;

/* The caller's splits, the option "fold_ids", or scikit-learn's StratifiedKFold or KFold. */
slg_status slg_deal_folds(slg_deal *deal, const slg_classes *classes, size_t rows,
                          const slg_options *options, const slg_folds *given, slg_arena *arena,
                          slg_error *err);

/* The rows of one side of a fold, as a contiguous vector of SLG_I64. */
slg_status slg_fold_rows(const slg_deal *deal, size_t fold, bool test, slg_arena *arena,
                         slg_array *rows, slg_error *err);

#endif
