/* Cross-validation: each fold's paths are fitted and scored (cv_fold.c, cv_joint.c), and then the
 * best penalty is chosen (cv.c). */
#ifndef SLG_MODEL_CV_H
#define SLG_MODEL_CV_H

#include "model/batch.h"
#include "model/folds.h"
#include "model/path.h"

typedef struct slg_cv {
    slg_scheme all; /* on every row */
    slg_folds callbacks;
    slg_deal deal;
    slg_list Cs, l1_ratios;
    size_t candidates; /* l1_ratios x Cs */

    double *scores, *iterations; /* folds x candidates */
    double *coef, *intercept;    /* a model for each of those; NULL unless they are kept */
    double *starts;              /* or NULL: for each candidate, a theta near that of all rows */
    size_t *unconverged;         /* fits on each path */
} slg_cv;

/* A turn of a batch, with an slg_cv for context: one fold at one l1_ratio. */
slg_status slg_cv_try_path(void *context, slg_turn *turn, slg_error *err);
/* Fits and scores all the folds at once if that is possible and pays, and says whether it did. */
slg_status slg_cv_try_jointly(slg_cv *cv, slg_arena *arena, bool *tried, slg_error *err);

/* The view of `data` with these rows, whose list it takes over and changes. */
slg_data slg_fold_view(const slg_data *data, slg_array rows);
/* The score on `test` of the model of `scheme` that has these coefficients. */
slg_status slg_cv_score(const slg_scheme *scheme, double *coef, double *intercept,
                        const slg_data *test, double *score, slg_error *err);

#endif
