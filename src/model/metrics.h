/* One figure of merit, for cross-validation. */
#ifndef SLG_MODEL_METRICS_H
#define SLG_MODEL_METRICS_H

#include "model/model.h"

/* The figure that the option "scoring" names; NaN if these rows do not define it. */
slg_status slg_held_out_score(const slg_model *model, const slg_data *data, int scoring,
                              int threads, double *score, slg_error *err);

#endif
