/* The options as the library reads them. option_table.c defines them. */
#ifndef SLG_MODEL_OPTIONS_H
#define SLG_MODEL_OPTIONS_H

#include "core/ranks.h"
#include "solvers/settings.h"

enum { SLG_PENALTY_L2, SLG_PENALTY_L1, SLG_PENALTY_ELASTICNET, SLG_PENALTY_NONE };
enum { SLG_MULTINOMIAL, SLG_ONE_VS_REST, SLG_ONE_VS_ONE };
enum { SLG_SCORING_LOG_LOSS, SLG_SCORING_ACCURACY, SLG_SCORING_ROC_AUC };

typedef struct slg_list {
    double *values; /* NULL until given */
    size_t count;
} slg_list;

/* Per class: "balanced" or "label=weight,..." as text, or a list in class order. */
typedef struct slg_class_weight {
    char *text;
    slg_list list;
} slg_class_weight;

/* A plain struct copy is a view that borrows the lists: change its numbers, and do not free it. */
struct slg_options {
    double C, alpha, l1_ratio, threshold;
    int penalty, multi_class;
    bool fit_intercept, standardize;
    slg_class_weight class_weight;
    slg_list penalty_factor, lower, upper;
    int64_t threads;
    slg_settings solver;

    slg_list Cs, l1_ratios, fold_ids;
    int64_t n_Cs, folds;
    int scoring;
    bool stratify, one_se, refit, keep_paths;

    bool firth, sandwich;
    double confidence;
    int64_t reference_class;

    /* Set by callers that will never go on to a smaller l1_ratio / C. Sparse columns that such a
     * penalty must hold at 0 are then left out. */
    bool weakest;
    bool merged; /* a problem's scores are those of one-vs-rest; see slg_scheme_merge */
    const slg_model *start;
    slg_ranks ranks;
    uint64_t given; /* bit i: row i of the table was set */
};

typedef enum slg_option_kind {
    SLG_OPTION_NUMBER,  /* double */
    SLG_OPTION_INTEGER, /* int64_t */
    SLG_OPTION_FLAG,    /* bool */
    SLG_OPTION_CHOICE,  /* int */
    SLG_OPTION_LIST,    /* slg_list */
    SLG_OPTION_WEIGHTS  /* slg_class_weight */
} slg_option_kind;

typedef struct slg_option_spec {
    slg_option_info info;
    slg_option_kind kind;
    size_t offset;
    double min, max;   /* of a number, an integer, or each member of a list */
    const char *range; /* the same in words */
} slg_option_spec;

extern const slg_option_spec slg_option_table[];
extern const size_t slg_option_count;

/* `options`, or the defaults if it is NULL. */
const slg_options *slg_options_or_defaults(const slg_options *options);
bool slg_option_given(const slg_options *options, const char *name);
/* A copy that owns its lists. */
slg_status slg_options_copy(const slg_options *options, slg_options **out, slg_error *err);

/* C and l1_ratio as "penalty", "C", "alpha" and "l1_ratio" together mean them, for `rows` rows. */
slg_status slg_options_penalty(const slg_options *options, double rows, double *C, double *l1_ratio,
                               slg_error *err);
/* Replaces all four by these two. */
void slg_options_force_penalty(slg_options *options, double C, double l1_ratio);

/* Reads text[0..length) as a number in the C locale; false unless all of it is one. */
bool slg_parse_number(const char *text, size_t length, double *value);

#endif
