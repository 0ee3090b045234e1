/* Seeded rows to fit, and ways to compare models. */
#ifndef SLG_TESTS_HOST_ROWS_H
#define SLG_TESTS_HOST_ROWS_H

#include "support/check.h"
#include "support/fits.h"

#include <stdbool.h>

/* Overlapping classes in raw columns. The matrix is held both dense and as CSR. */
typedef struct rows {
    int64_t count, cols;
    double *X, *labels, *values;
    float *X32;
    int64_t *starts, *indices;
} rows;

typedef enum storage { DENSE, DENSE_FLOAT, SPARSE } storage;

/* With `sorted`, the classes come one after the other. Every X is exact in float32. */
rows make_rows(int64_t count, int64_t cols, int classes, bool sorted);
/* Puts a code for "missing" into a few cells of X, but not of the other forms. */
void add_outliers(rows *r);
void free_rows(rows *r);
/* Rows first..end-1, with their labels. The second form fails the test if it cannot. */
slg_status make_data(const rows *r, storage kind, int64_t first, int64_t end, slg_data **data);
slg_data *data_of(const rows *r, storage kind, int64_t first, int64_t end);

/* A fit with the options in `settings`, or the test fails. */
slg_model *fitted(const slg_data *data, const char *settings);
/* Whether the coefficients and intercepts have the same bits. Safe on any thread. */
bool same_bits(const slg_model *a, const slg_model *b);
/* `model` says that it converged, and is within the default tol of a tight fit of `data`. */
void assert_optimal(const slg_model *model, const slg_data *data, const char *settings);
/* A fit over ranks is within the default tol of that of one process, in 1.2 times its passes. */
void assert_like_alone(const slg_model *model, const slg_model *alone, const char *settings,
                       int ranks);

#endif
