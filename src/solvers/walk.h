/* What sag, saga and sgd share: a walk over the rows in a random order, with a copy of theta that
 * is laid out for the kernels. It runs on one thread, so a seed fixes every bit of it. */
#ifndef SLG_SOLVERS_WALK_H
#define SLG_SOLVERS_WALK_H

#include "core/random.h"
#include "data/row_reader.h"
#include "solvers/search.h"

typedef struct slg_walk {
    slg_search *search;
    slg_rows rows;
    slg_row_reader reader;
    const slg_steps_table *kernels;
    const slg_row_softmax_table *softmax;
    slg_walker walker;
    bool scaled; /* whether the kernels are the scaled ones */
    size_t room; /* elements in an array like the walker's theta */

    double *metric; /* D: term j steps D_j times as far as the step size says */
    double *sizes;  /* s_i x_i' D x_i: times its curvature, a row's Lipschitz constant */
    double *z;      /* padded scratch, a number a score */
    bool *finished; /* for each score: the search keeps what it has of it */

    bool overlap; /* whether a step is long enough to hide the fetch of the next row */
    size_t *order, length;
    uint64_t seed, draws;
} slg_walk;

/* For epochs of up to `longest` visits. The caller checks the search's arena. */
void slg_walk_create(slg_walk *walk, slg_search *search, size_t longest);

/* Chooses the kernels, and D for the present penalty. D is 1 if the user chose the step or wants
 * the textbook. */
void slg_walk_choose_metric(slg_walk *walk, double trust);
/* Whether the settings ask for the same step size in every column. */
bool slg_walk_is_plain(const slg_walk *walk);
/* Fills `sizes`, and returns their mean. */
double slg_walk_measure_rows(slg_walk *walk);
/* The most curvature that a row's loss can have. */
static inline double slg_walk_steepest(const slg_walk *walk)
{
    return walk->walker.q == 1 ? 0.25 : 0.5;
}

/* For sgd, after those two: turns to the scaled kernels if the rows, D and the penalty allow. */
void slg_walk_try_scaling(slg_walk *walk);

/* Gives term j this rate, and restarts its clock. */
void slg_walk_set_rate(slg_walk *walk, size_t j, double rate);
/* Between the search's layout and the walker's. */
void slg_walk_import(const slg_walk *walk, const double *theta, double *own);
void slg_walk_export(const slg_walk *walk, const double *own, double *theta);
/* Brings lazy terms up to date. */
void slg_walk_settle(slg_walk *walk);
/* Ends an epoch by moving the search to `own`. If that has overflowed, it stays, and diverges. */
void slg_walk_arrive(slg_walk *walk, const double *own);
/* The curvature of f, in the metric D, along the way to that arrival, which must have been
 * evaluated. 0 if it cannot tell. */
double slg_walk_curvature(const slg_walk *walk);

/* Uniform on [0, 1). */
static inline double slg_walk_random(slg_walk *walk)
{
    return slg_uniform(walk->seed, walk->draws++);
}

void slg_walk_shuffle(slg_walk *walk, size_t *items, size_t count);

/* The row that visit t should prefetch, which this begins to do. */
size_t slg_walk_look_ahead(slg_walk *walk, size_t t);
/* r <- p - y for row i, which is x. Adds `weight` times its loss to `loss`, unless that is NULL:
 * one number, or one a score under one-vs-rest. */
void slg_walk_residual(slg_walk *walk, size_t i, slg_row x, double *r, double weight, double *loss);

static inline double slg_walk_weight(const slg_walk *walk, size_t i)
{
    return walk->rows.weights ? walk->rows.weights[i] : 1;
}

#endif
