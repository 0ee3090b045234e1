/* Several classes by binary fits: one-vs-rest and one-vs-one. */
#ifndef SLG_MODEL_MULTICLASS_H
#define SLG_MODEL_MULTICLASS_H

#include "model/options.h"

/* As slg_fit, inside its scope, for any "multi_class" but multinomial. */
slg_status slg_fit_multiclass(const slg_data *data, const slg_options *options, int threads,
                              slg_model **out, slg_error *err);

#endif
