/* The problems that make up a model: one binary or multinomial problem, or a binary one for each
 * class or pair of classes. These are views of the data, with other labels. */
#ifndef SLG_MODEL_SCHEME_H
#define SLG_MODEL_SCHEME_H

#include "model/problem.h"

typedef struct slg_scheme { /* must not be moved */
    const slg_data *data;
    slg_options options; /* a view, whose penalty is given by C and l1_ratio */
    int threads;
    slg_kind kind;
    size_t lines;      /* of the model's coefficients */
    slg_problem whole; /* the only problem; where there are several, just its response is set */
} slg_scheme;

/* Checks the labels and weights. `scheme` must be freed even if this fails. */
slg_status slg_scheme_create(slg_scheme *scheme, const slg_data *data, const slg_options *options,
                             int threads, slg_error *err);
/* Makes one problem of one-vs-rest's several, if `auto` can or if sgd would take the same rows at
 * the same rates in all of them. Then each row is read once a pass, and not once for each class. */
slg_status slg_scheme_merge(slg_scheme *scheme, slg_error *err);
void slg_scheme_free(slg_scheme *scheme);

static inline bool slg_scheme_is_whole(const slg_scheme *scheme)
{
    return scheme->kind == SLG_KIND_BINARY || scheme->kind == SLG_KIND_MULTINOMIAL ||
           scheme->options.merged;
}

static inline size_t slg_scheme_problems(const slg_scheme *scheme)
{
    return slg_scheme_is_whole(scheme) ? 1 : scheme->lines;
}

/* Whether several binary problems on this design are faster as one. */
bool slg_sharing_pays(const slg_design *design);

/* The flops of scoring every row for one class. */
double slg_scoring_flops(const slg_data *data);

/* One of the problems, which gives the model's lines from `line` on. */
typedef struct slg_member {
    size_t line;
    slg_problem *problem; /* set up and started; NULL if one of its two sides has no weight */
    double intercept;     /* which then settles the matter */
} slg_member;

typedef slg_status (*slg_member_fn)(void *context, const slg_member *member, slg_error *err);

/* Visits every problem, several at a time. */
slg_status slg_scheme_visit(slg_scheme *scheme, slg_member_fn visit, void *context, slg_error *err);

#endif
