/* The Hessian of a working set in factored form, for coordinate descent. With the mean over rows
 * taken into the weights s, a change of scores v has the curvature
 *
 *     sum_i s_i [ sum_k p_ik v_ik^2 - (sum_k p_ik v_ik)^2 ]  =  sum_k u_k' r_k,
 *
 *     u_ik = root_ik v_ik,                           root = sqrt(s p (1 - p)),
 *     r_ik = u_ik - tie_ik sum_{l != k} tie_il u_il,   tie = sqrt(p / (1 - p)),
 *
 * and a sigmoid has r = u. So each class on its own is a least-squares problem in the columns
 * root_k x_j. These are held in float32: the slopes that set the answer stay exact. */
#ifndef SLG_SOLVERS_COLUMNS_H
#define SLG_SOLVERS_COLUMNS_H

#include "solvers/working_set.h"

typedef struct slg_entry {
    uint32_t row;
    float value;
} slg_entry;

typedef struct slg_column {
    size_t coordinate, count;
    slg_entry *entries; /* sparse: root x / unit */
    const float *dense; /* dense: x / unit */
    double unit;
    double mean, curvature; /* under root^2; the mean is 0 without an intercept */
} slg_column;

typedef struct slg_columns { /* starts as {0} */
    size_t m, q, count;      /* rows, classes, and columns */
    double entries;
    slg_column *list; /* by class, without the intercepts */
    size_t *first;    /* of each class, and the end */
    float *root;      /* q x m */
    double *tie;      /* q x m, for a softmax */
    double *total;    /* of root^2, for each class */
    float *u;         /* q x m, of the latest step; it starts as 0 */
    double *tied;     /* softmax: sum_l tie_il u_il */

    uint32_t *features; /* dense: those that `store` holds, which serve again */
    size_t feature_count, list_room, store_bytes;
    void *store;
    slg_arena row_arena, list_arena, store_arena;
} slg_columns;

/* At the objective's latest evaluation. Sparse data must have its columns. */
slg_status slg_columns_build(slg_columns *columns, const slg_objective *objective,
                             const slg_working_set *set, slg_error *err);
void slg_columns_free(slg_columns *columns);

/* (root x)' r, and r += t root x, where `root` is that of the column's class. */
double slg_column_dot(const slg_column *x, const float *root, const float *r);
void slg_column_add(const slg_column *x, const float *root, double t, float *r);

/* The largest change in a score, doubled for a softmax: at least the step's reach. */
double slg_columns_reach(const slg_columns *columns);
/* How the step changes the slope of any coefficient of sparse data, in the set or not. */
double slg_columns_response(const slg_columns *columns, const slg_design *design, size_t at);

#endif
