/* Labels that come without features. */
#ifndef SLG_MODEL_LABELS_H
#define SLG_MODEL_LABELS_H

#include "model/classes.h"

/* Data with no columns. `weights.ptr` and `classes.ptr` may be NULL. */
static inline slg_status slg_data_of_labels(slg_data *data, slg_array labels, slg_array weights,
                                            slg_array classes, slg_error *err)
{
    SLG_TRY(slg_check_numbers(labels, "labels", err));
    *data = (slg_data){.rows = labels.rows, .all_rows = labels.rows};
    SLG_TRY(slg_data_set(data, SLG_LABELS, labels, err));
    SLG_TRY(slg_data_set(data, SLG_WEIGHTS, weights, err));
    return slg_data_set(data, SLG_CLASSES, classes, err);
}

/* Numbers the labels by `list`, or by their distinct values if its ptr is NULL. */
static inline slg_status slg_classes_of_labels(slg_classes *classes, slg_array labels,
                                               slg_array list, int threads, slg_arena *arena,
                                               slg_error *err)
{
    slg_data data;
    SLG_TRY(slg_data_of_labels(&data, labels, (slg_array){0}, list, err));
    return slg_classes_find(classes, &data, threads, &(slg_ranks){0}, arena, err);
}

#endif
