/* Seeded problems, and a reference for them in long double that shares no code with the library. */
#ifndef SLG_TESTS_SYNTHETIC_H
#define SLG_TESTS_SYNTHETIC_H

#include <softlogit.h>
#include <stdbool.h>

typedef struct generator {
    uint64_t seed, draws;
} generator;

double draw_uniform(generator *g);
double draw_normal(generator *g);
/* From low to high, both included. */
size_t draw_between(generator *g, size_t low, size_t high);

typedef struct toy {
    size_t rows, cols, classes;
    double *X; /* row-major */
    int32_t *labels;
    double *weights, *offsets, *targets; /* each may be NULL; 1, q and `classes` numbers a row */
    void *copies[4];                     /* of X, for toy_data */
} toy;

static inline size_t toy_q(const toy *t) { return t->classes == 2 ? 1 : t->classes; }

/* Normal columns, and labels from a softmax of them whose scores have about this deviation. The
 * first rows are one of each class. */
toy make_toy(generator *g, size_t rows, size_t cols, size_t classes, double signal);
void free_toy(toy *t);

typedef enum storage { BY_ROW, BY_COLUMN, STRIDED, SPARSE_ROWS, SPARSE_COLUMNS, STORAGES } storage;

/* The toy as data, valid until the next call. For SLG_F32 it first rounds X itself. */
slg_data *toy_data(toy *t, storage kind, slg_type type);

/* The objective that a fit reports, at coef (q x cols) and intercept (q). */
long double toy_objective(const toy *t, const double *coef, const double *intercept, double C);
/* Its least value, by damped Newton steps from that point, with QR in place of normal equations. */
long double toy_optimum(const toy *t, const double *coef, const double *intercept,
                        bool fit_intercept, double C);

#endif
