/* The model as a textbook writes it, for any penalty, sharing no code with the library. Here theta
 * is toy_q x (cols + 1), each line's intercept last. */
#ifndef SLG_TESTS_TEXTBOOK_H
#define SLG_TESTS_TEXTBOOK_H

#include "support/synthetic.h"

enum { TEXTBOOK_ROOM = 256 }; /* the most elements that theta may have */

/* On the mean loss: l1 |W|_1 + (l2 / 2) |W|^2. */
typedef struct textbook_penalty {
    double l1, l2;
} textbook_penalty;

static inline size_t textbook_dim(const toy *t) { return toy_q(t) * (t->cols + 1); }
static inline bool is_intercept(const toy *t, size_t at) { return at % (t->cols + 1) == t->cols; }

textbook_penalty textbook_penalty_of(const toy *t, double C, double l1_ratio);
double soft_threshold(double x, double threshold);
/* A model's coefficients as theta. */
void textbook_theta(const toy *t, const slg_model *model, double *theta);

/* Row i's loss and its gradient, with the row's weight relative to the mean weight. */
double textbook_row(const toy *t, size_t i, const double *theta, double *gradient);
double textbook_objective(const toy *t, textbook_penalty penalty, const double *theta);
/* The least objective, by proximal gradient descent: the toy must be well conditioned. */
double textbook_optimum(const toy *t, textbook_penalty penalty, double *theta);

#endif
