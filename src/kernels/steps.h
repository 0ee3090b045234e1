/* The steps of sag, saga and sgd, each on one row x. With d a number a score, they are
 *
 *     remember:  theta <- soft((1 - shrink) theta - rate (G + own x d), threshold),  G += keep x d
 *     descend:   theta <- max(0, 1 - eta shrink) theta - eta rate x d,  and then truncation
 *
 * where rate, shrink and threshold are numbers a term: its step, and that times l2 and l1.
 * Truncation (Tsuruoka, Tsujii and Ananiadou 2009) moves a coefficient towards 0 by all of the L1
 * penalty that it has not yet paid, so that noise does not keep it off 0.
 *
 * Dense rows step every term. Sparse rows step their own, and a term makes up for the steps that it
 * has missed when it is next read. Where sgd would only shrink all features alike, sparse rows
 * need no clocks: one factor stands for the shrinking (Bottou 2012). All exist in double only. */
#ifndef SLG_KERNELS_STEPS_H
#define SLG_KERNELS_STEPS_H

#include "kernels/tile.h"

/* A dense row has no index, and is padded with zeros. */
typedef struct slg_row {
    size_t count;
    const double *value;
    const uint32_t *index;
} slg_row;

typedef struct slg_clock {
    double steps;
    double etas;   /* the sum of eta: a term has been charged `threshold` times this */
    double fading; /* a term has been shrunk by exp(-fade fading) */
} slg_clock;

/* All that a sparse step needs to know of a term, on one cache line. */
typedef struct slg_lazy_term {
    double rate, shrink, threshold, fade;
    double pull; /* rate fade / shrink */
    slg_clock seen;
} slg_lazy_term;

/* A later row where it lies in X, for a dense step to prefetch as it works. */
typedef struct slg_upcoming {
    const char *start; /* NULL if there is none */
    size_t element;    /* bytes */
} slg_upcoming;

/* Coefficients go by term if rows are sparse, and in strips of terms (slg_strip_at) if dense. */
typedef struct slg_walker {
    size_t terms, q;
    double *theta;
    double *G;    /* sag and saga: the mean of the remembered gradients; else NULL */
    double *paid; /* sgd with L1: the sum of the truncations so far; else NULL */
    double *sum;  /* sgd while it averages: the sum of the iterates before this one; else NULL */
    double *rate, *shrink, *threshold; /* dense */
    slg_lazy_term *lazy;               /* sparse */
    size_t features; /* scaled: the first so many terms are `scale` times what theta holds */
    double scale;    /* the caller shrinks it before each step */
    slg_upcoming upcoming;
    bool l1;
    slg_clock now; /* the caller moves it on before each step */
} slg_walker;

typedef struct slg_steps_table {
    /* z += theta' x */
    void (*add_scores)(const slg_walker *w, slg_row x, double *z);
    void (*remember)(const slg_walker *w, slg_row x, const double *d, double own, double keep);
    /* One row of a batch: the first also shrinks, and the last truncates. */
    void (*descend)(const slg_walker *w, slg_row x, const double *d, double eta, bool first,
                    bool last);
    /* Brings every term up to date. NULL if they always are. */
    void (*settle)(const slg_walker *w);
    /* sum_j metric_j x_j^2 */
    double (*norm)(slg_row x, const double *metric);
    /* G += x d */
    void (*add_gradient)(const slg_walker *w, slg_row x, const double *d);
} slg_steps_table;

SLG_DOUBLE_FAMILY(slg_steps_table, dense_steps)
SLG_DOUBLE_FAMILY(slg_steps_table, lazy_steps)
/* Every rate is 1. It has only add_scores, descend and settle, which leaves `scale` to be reset. */
SLG_DOUBLE_FAMILY(slg_steps_table, scaled_steps)

typedef struct slg_row_softmax_table {
    /* z_k <- exp(z_k - max z), on a padded array. Returns their sum, and max z in `top`. */
    double (*exponentials)(size_t q, double *z, double *top);
} slg_row_softmax_table;

SLG_DOUBLE_FAMILY(slg_row_softmax_table, row_softmax)

#endif
