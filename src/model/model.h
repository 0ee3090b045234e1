/* A model is its report. The other fields are a checked reading of it. */
#ifndef SLG_MODEL_MODEL_H
#define SLG_MODEL_MODEL_H

#include "core/report.h"

typedef enum slg_kind {
    SLG_KIND_BINARY,
    SLG_KIND_MULTINOMIAL,
    SLG_KIND_OVR,
    SLG_KIND_OVO
} slg_kind;

struct slg_model {
    slg_report *report;
    slg_kind kind;
    slg_array classes;      /* a contiguous vector of SLG_F64 or SLG_TEXT */
    size_t features, lines; /* coef is lines x features, row-major */
    const double *coef, *intercept;
    double threshold;
};

const char *slg_kind_name(slg_kind kind);

/* Makes a model of `report`, which it owns from then on, even if it fails. */
slg_status slg_model_adopt(slg_report *report, slg_model **out, slg_error *err);

#endif
