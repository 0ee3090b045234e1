/* Fits in one line, and what to ask of them. */
#ifndef SLG_TESTS_FITS_H
#define SLG_TESTS_FITS_H

#include <softlogit.h>
#include <stdbool.h>

/* Fits from `start`, or cold if that is NULL, with options_from(the formatted settings). The fit
 * must succeed, but need not converge. */
__attribute__((format(printf, 3, 4))) slg_model *
fit_from(const slg_model *start, const slg_data *data, const char *format, ...);
#define fit_with(...) fit_from(NULL, __VA_ARGS__)

/* Entries of a model's report, which must be there. */
const double *numbers_of(const slg_model *model, const char *name);
double number_of(const slg_model *model, const char *name);
bool ended_in(const slg_model *model, const char *status);

/* The largest difference between two models' coefficients and intercepts; NaN if there is one. */
double distance_between(const slg_model *a, const slg_model *b);

#endif
