/* Ranking one class against the rest. */
#ifndef SLG_MODEL_ROC_H
#define SLG_MODEL_ROC_H

#include "core/arena.h"

/* Each row's class and weight, and its score for each class (rows x K). */
typedef struct slg_ranking {
    const int32_t *labels;
    const double *weights; /* or NULL for 1 */
    slg_array scores;
    const double *masses; /* or NULL; in place of labels, each weight shared out like `scores` */
} slg_ranking;

/* The area under the ROC curve: of the second of two classes, else the mean over those that have
 * one. NaN if only one class has any weight. */
slg_status slg_mean_auc(const slg_ranking *ranking, int threads, double *auc, slg_error *err);

#endif
