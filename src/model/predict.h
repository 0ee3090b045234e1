/* Prediction inside the library: several outputs from one pass over the data. */
#ifndef SLG_MODEL_PREDICT_H
#define SLG_MODEL_PREDICT_H

#include "model/model.h"

enum { SLG_OUTPUTS = SLG_PREDICTIONS + 1 };

/* Where to write each output; NULL for those that are not wanted. */
typedef struct slg_outputs {
    double *values[SLG_OUTPUTS];
    int32_t *classes; /* the index of each row's predicted class */
} slg_outputs;

/* `threads` is as the option of that name. */
slg_status slg_predict_outputs(const slg_model *model, const slg_data *data, int threads,
                               const slg_outputs *outputs, slg_error *err);

#endif
