/* Where newton-cd starts on a path. The gradient is a smooth function of theta even where the path
 * has kinks, so extrapolating the two together gives a point and its gradient without a pass. A
 * Newton step from there then lets coefficients enter and leave. */
#ifndef SLG_SOLVERS_FORECAST_H
#define SLG_SOLVERS_FORECAST_H

#include "solvers/search.h"

enum { SLG_FORECAST_POINTS = 3 };

typedef struct slg_forecast { /* starts as {0} */
    size_t count;
    struct slg_waypoint {
        double position;
        double *theta, *gradient;  /* of the loss alone */
    } points[SLG_FORECAST_POINTS]; /* the latest first */
    double *theta, *gradient;
    slg_arena arena;
} slg_forecast;

/* After a solve at this position, such as log C. */
slg_status slg_forecast_record(slg_forecast *forecast, const slg_search *search, double position,
                               slg_error *err);
/* Once the penalty is that of the next position: moves theta, if the points so far can tell. */
slg_status slg_forecast_start(slg_forecast *forecast, slg_search *search, double position,
                              slg_error *err);

#endif
