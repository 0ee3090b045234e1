/* Ranks run one solver in step. If their options or shapes differed, their sums would not match up,
 * and they would hang or be wrong. */
#ifndef SLG_MODEL_ACCORD_H
#define SLG_MODEL_ACCORD_H

#include "model/options.h"

/* Fails on every rank, naming what differs, unless all ask for the same fit. It must come before
 * any other sum. `data` may be NULL, which is a failure. A single process always passes. */
slg_status slg_check_accord(const slg_data *data, const slg_options *options, slg_error *err);

#endif
