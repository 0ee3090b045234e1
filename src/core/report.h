/* Filling a report inside the library. As with an arena, a failure sticks: add every entry, then
 * check once. */
#ifndef SLG_CORE_REPORT_H
#define SLG_CORE_REPORT_H

#include "core/error.h"

#include <stdbool.h>
#include <string.h>

/* A small fit looks up hundreds of names, and most differ at once. */
static inline bool slg_same_name(const char *a, const char *b)
{
    return *a == *b && strcmp(a, b) == 0;
}

/* A zeroed rows x cols entry to fill in place, or NULL. */
double *slg_report_reserve(slg_report *report, const char *name, size_t rows, size_t cols);
void slg_report_put(slg_report *report, const char *name, slg_array value);
void slg_report_put_number(slg_report *report, const char *name, double value);
void slg_report_put_text(slg_report *report, const char *name, const char *value);
/* Copies every entry of `source`. */
void slg_report_put_all(slg_report *report, const slg_report *source);
/* SLG_ENOMEM if any of the above has failed since the last check. */
slg_status slg_report_check(slg_report *report, slg_error *err);

/* The entry, or an array whose ptr is NULL. */
slg_array slg_report_find(const slg_report *report, const char *name);

#endif
