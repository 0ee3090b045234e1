/* softlogit: logistic and softmax regression.
 *
 * A fit minimises, over coefficients W and unpenalised intercepts b,
 *
 *     sum_i s_i loss(y_i, W x_i + b) + (1/C) [ rho |W|_1 + (1 - rho)/2 |W|^2 ]
 *
 * and reports that objective divided by the sum of the weights s_i.
 *
 * Throughout: inputs are borrowed and never written. A function that can fail returns a status and
 * writes a sentence into `err`, which may be NULL; an object that it would have made is then NULL.
 * Every *_free accepts NULL. Any number of threads may share const objects. Messages count rows
 * and columns from 0. */
#ifndef SOFTLOGIT_H
#define SOFTLOGIT_H

#include <stddef.h>
#include <stdint.h>

#define SLG_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors --------------------------------------------------------------------------------- */

typedef enum slg_status {
    SLG_OK,
    SLG_EINVAL,  /* bad data or a bad argument */
    SLG_EOPTION, /* an unknown option, a value out of range, or options that conflict */
    SLG_ENOMEM,
    SLG_EIO,
    SLG_ECOMM,   /* the sum over ranks failed */
    SLG_ESTOPPED /* a callback stopped work that has no partial result */
} slg_status;

typedef struct slg_error {
    char message[512];
} slg_error;

/* ---- Arrays --------------------------------------------------------------------------------- */

typedef enum slg_type {
    SLG_F64,
    SLG_F32,
    SLG_I32,
    SLG_I64,
    SLG_TEXT /* elements are `const char *`, in UTF-8 */
} slg_type;

/** A borrowed matrix: element (i, j) is ptr[i * row_stride + j * col_stride]. In a matrix of
 *  features a row is a sample, whichever way it lies in memory. A vector has one column. */
typedef struct slg_array {
    const void *ptr;
    slg_type type;
    int64_t rows, cols, row_stride, col_stride;
} slg_array;

/** Each row contiguous, as in C and NumPy. */
static inline slg_array slg_row_major(const void *ptr, slg_type type, int64_t rows, int64_t cols)
{
    const slg_array array = {ptr, type, rows, cols, cols, 1};
    return array;
}

/** Each column contiguous, as in Fortran and R. */
static inline slg_array slg_col_major(const void *ptr, slg_type type, int64_t rows, int64_t cols)
{
    const slg_array array = {ptr, type, rows, cols, 1, rows};
    return array;
}

static inline slg_array slg_vector(const void *ptr, slg_type type, int64_t length)
{
    return slg_row_major(ptr, type, length, 1);
}

/** Element (i, j) of a numeric array, as a double. */
static inline double slg_at(slg_array array, int64_t i, int64_t j)
{
    const int64_t at = i * array.row_stride + j * array.col_stride;
    switch (array.type) {
    case SLG_F32: return ((const float *)array.ptr)[at];
    case SLG_I32: return ((const int32_t *)array.ptr)[at];
    case SLG_I64: return (double)((const int64_t *)array.ptr)[at];
    default: return ((const double *)array.ptr)[at];
    }
}

/* ---- Reports -------------------------------------------------------------------------------- */

/** Results by name, in the order they were set. Each entry is a row-major array of SLG_F64 or
 *  SLG_TEXT that the report owns; a single number or text is 1 x 1. */
typedef struct slg_report slg_report;

SLG_API slg_status slg_report_create(slg_report **out, slg_error *err);
SLG_API void slg_report_free(slg_report *report);
/** Stores a copy of `value`, in place of any entry of that name. */
SLG_API slg_status slg_report_set(slg_report *report, const char *name, slg_array value,
                                  slg_error *err);
/** `value` stays valid until the entry is replaced. SLG_EINVAL if there is no such entry. */
SLG_API slg_status slg_report_get(const slg_report *report, const char *name, slg_array *value,
                                  slg_error *err);
/** The first number of an entry, or NaN if it has none. */
SLG_API double slg_report_number(const slg_report *report, const char *name);
/** The first text of an entry, or NULL if it has none. */
SLG_API const char *slg_report_text(const slg_report *report, const char *name);
/** The name of entry `index`, or NULL past the last. */
SLG_API const char *slg_report_name(const slg_report *report, int64_t index);

/** Entries "version", "instruction_set", "blas", "blas_kernel", "blas_threading" and "threads". */
SLG_API slg_status slg_info(slg_report **out, slg_error *err);

/* ---- Data ----------------------------------------------------------------------------------- */

/** Features, and what is known of each row. It borrows every array until it is freed. */
typedef struct slg_data slg_data;

typedef enum slg_orientation { SLG_CSR, SLG_CSC } slg_orientation;

typedef enum slg_field {
    SLG_LABELS,  /* a number a row; the classes are the distinct values, in increasing order */
    SLG_WEIGHTS, /* a number >= 0 a row */
    SLG_OFFSETS, /* added to the scores: one column for two classes, else one a class */
    SLG_TARGETS, /* in place of labels: one column, P(positive class), or one a class */
    SLG_CLASSES  /* fixes the class list: increasing numbers, or texts that the labels index */
} slg_field;

/** X is SLG_F64 or SLG_F32, with any strides, and is never copied whole. */
SLG_API slg_status slg_data_dense(slg_array X, slg_data **out, slg_error *err);
/** Compressed rows or columns in contiguous vectors: `starts` and `indices` are SLG_I32 or SLG_I64
 *  and count from 0; `values` is SLG_F64 or SLG_F32. Indices may be unsorted; repeats add up. */
SLG_API slg_status slg_data_sparse(slg_orientation orientation, int64_t rows, int64_t cols,
                                   slg_array starts, slg_array indices, slg_array values,
                                   slg_data **out, slg_error *err);
/** A view of the listed rows of `data`, in that order, with the fields set so far. It keeps its own
 *  copy of the list and may outlive `data`, though not the arrays. Its classes are those that occur
 *  in it, unless SLG_CLASSES is set. */
SLG_API slg_status slg_data_subset(const slg_data *data, slg_array rows, slg_data **out,
                                   slg_error *err);
/** Sets a field, or clears it if `value.ptr` is NULL. On a subset too, `value` has a row for each
 *  row of the whole matrix. */
SLG_API slg_status slg_data_set(slg_data *data, slg_field field, slg_array value, slg_error *err);
SLG_API int64_t slg_data_rows(const slg_data *data);
SLG_API int64_t slg_data_cols(const slg_data *data);
/** Entries "mean" and "deviation" (the standard deviation) of each column, with weights. */
SLG_API slg_status slg_data_describe(const slg_data *data, slg_report **out, slg_error *err);
SLG_API void slg_data_free(slg_data *data);

/* ---- Options -------------------------------------------------------------------------------- */

/** Settings by name (docs/options.md). Wherever options are taken, NULL means the defaults. */
typedef struct slg_options slg_options;
typedef struct slg_model slg_model;

/** A row of the option table, from which the interfaces build their flags and help. */
typedef struct slg_option_info {
    const char *name;
    const char *group;   /* "model", "solver", "sgd", "path", "cv" or "summary" */
    const char *kind;    /* "number", "integer", "flag", "choice", "list" or "text" */
    const char *choices; /* separated by '|'; NULL unless the kind is "choice" */
    const char *initial; /* the default, as slg_options_set reads it; NULL: see the help */
    const char *help;
} slg_option_info;

/** Row `index` of the option table, or NULL past the last. */
SLG_API const slg_option_info *slg_option_at(int64_t index);

SLG_API slg_status slg_options_create(slg_options **out, slg_error *err);
SLG_API void slg_options_free(slg_options *options);
/** Reads `value` in the C locale. A flag is "true" or "false"; a list is comma-separated. */
SLG_API slg_status slg_options_set(slg_options *options, const char *name, const char *value,
                                   slg_error *err);
/** Sets a number, an integer or a flag. */
SLG_API slg_status slg_options_set_number(slg_options *options, const char *name, double value,
                                          slg_error *err);
/** Sets a list, or "class_weight" in class order, to a copy of `value` read row by row. */
SLG_API slg_status slg_options_set_array(slg_options *options, const char *name, slg_array value,
                                         slg_error *err);
/** Starts fits from the coefficients of `model`, which is borrowed; NULL for a cold start. */
SLG_API void slg_options_set_start(slg_options *options, const slg_model *model);

/** The state of a fit. Later releases may add fields at the end. */
typedef struct slg_progress {
    int64_t iteration;
    double seconds;          /* set-up included; callbacks and monitoring left out */
    double passes;           /* loss-and-gradient passes over the data, or epochs */
    double hessian_products; /* passes that multiplied a vector by the Hessian */
    double objective;
    double gradient_norm; /* largest entry, in the user's units; with L1 or bounds, the violation */
    const char *solver;
} slg_progress;

/** Called on the caller's thread at iteration 0 and after each one. Non-zero stops the fit. */
typedef int (*slg_progress_fn)(void *context, const slg_progress *progress);
SLG_API void slg_options_set_progress(slg_options *options, slg_progress_fn progress,
                                      void *context);

/** Sums buffer[0..count) in place over all ranks, giving each the same bits; 0 on success. */
typedef int (*slg_sum_fn)(void *context, double *buffer, size_t count);
/** Makes the fit one of `size` ranks that each hold some of the rows. All of them then make the
 *  same calls with the same options. `sum` is called on the caller's thread only. */
SLG_API void slg_options_set_ranks(slg_options *options, slg_sum_fn sum, void *context, int rank,
                                   int size);

/* ---- Fitting -------------------------------------------------------------------------------- */

/** Fits a model, to release with slg_model_free. A fit that ends without converging still returns
 *  SLG_OK and its best model: read "converged" and "status" in slg_model_report. */
SLG_API slg_status slg_fit(const slg_data *data, const slg_options *options, slg_model **out,
                           slg_error *err);
SLG_API void slg_model_free(slg_model *model);

/** All that the model holds, for K classes, n features and q rows of coefficients (1 for two
 *  classes, K (K - 1) / 2 for "ovo", else K). Every model has:
 *
 *      "kind"       "binary", "multinomial", "ovr" or "ovo"
 *      "classes"    K numbers or texts; the second of two is the positive class
 *      "coef"       q x n
 *      "intercept"  q
 *      "threshold"  a binary model predicts the positive class when p >= threshold
 *
 *  A fitted one also has "C", "l1_ratio", "solver", "rows", "objective", "iterations", "passes",
 *  "hessian_products", "seconds", "converged" (0 or 1) and
 *
 *      "status"     "converged", "iteration limit", "separation", "interrupted", "stalled" or
 *                   "diverged"
 *      "history"    a row an iteration, from 0: the six numbers of slg_progress, in order
 *      "diverging"  after "separation", q x (n + 1), intercept last: 1 where a term has no
 *                   finite estimate */
SLG_API const slg_report *slg_model_report(const slg_model *model);
/** Builds a model from a copy of entries like those above, after checking that they agree. */
SLG_API slg_status slg_model_create(const slg_report *parts, slg_model **out, slg_error *err);
/** Sets "threshold", or keeps an entry of the caller's with the model, such as "terms" (the names
 *  of the features). "kind", "classes", "coef" and "intercept" are refused. */
SLG_API slg_status slg_model_set(slg_model *model, const char *name, slg_array value,
                                 slg_error *err);

/** For refits on new rows: keeps the workspace, the preconditioner and the coefficients. */
typedef struct slg_fitter slg_fitter;

/** Takes a copy of `options`. */
SLG_API slg_status slg_fitter_create(const slg_options *options, slg_fitter **out, slg_error *err);
/** As slg_fit, from where the last fit ended. A failure leaves the last model as it was. */
SLG_API slg_status slg_fitter_fit(slg_fitter *fitter, const slg_data *data, slg_error *err);
/** The last model, valid until the next successful fit; NULL before the first. */
SLG_API const slg_model *slg_fitter_model(const slg_fitter *fitter);
SLG_API void slg_fitter_free(slg_fitter *fitter);

/* ---- Prediction ----------------------------------------------------------------------------- */

typedef enum slg_output {
    SLG_SCORES,            /* one a row for two classes, else K */
    SLG_PROBABILITIES,     /* K a row */
    SLG_LOG_PROBABILITIES, /* K a row */
    SLG_PREDICTIONS        /* one a row: the label, or its index if the classes are texts */
} slg_output;

/** Writes `output` for each row of X into `out`, row by row. */
SLG_API slg_status slg_predict(const slg_model *model, slg_array X, slg_output output, double *out,
                               slg_error *err);
/** The same for sparse data, subsets and offsets. Of the options it reads "threads". */
SLG_API slg_status slg_predict_data(const slg_model *model, const slg_data *data,
                                    const slg_options *options, slg_output output, double *out,
                                    slg_error *err);

/* ---- Metrics and splits --------------------------------------------------------------------- */

/** Judges a model on labelled data, with its weights. Entries: "rows", "accuracy", "log_loss",
 *  "roc_auc" (for K > 2 the mean over classes, each against the rest), "baseline" (the accuracy of
 *  the commonest class), "precision", "recall" and "support" (K each), and "confusion" (K x K,
 *  true class by predicted class). Labels are matched to the model's classes by value or text.
 *  If the options have ranks, the call is collective and covers the rows of all of them; "roc_auc"
 *  is then NaN. */
SLG_API slg_status slg_score(const slg_model *model, const slg_data *data,
                             const slg_options *options, slg_report **out, slg_error *err);
/** The same entries from anyone's probabilities (rows x K) and class indices. `weights.ptr` may be
 *  NULL. */
SLG_API slg_status slg_metrics(slg_array labels, slg_array probabilities, slg_array weights,
                               slg_report **out, slg_error *err);
/** The ROC curve of `scores` for labels 0 and 1: "false_positive_rate", "true_positive_rate",
 *  "thresholds" and "roc_auc". */
SLG_API slg_status slg_roc_curve(slg_array labels, slg_array scores, slg_array weights,
                                 slg_report **out, slg_error *err);

/** Shuffles 0..rows-1 into `order`: `test_rows` rows to test on, then those to train on. Without
 *  `strata` (ptr NULL) this is scikit-learn's train_test_split, row for row. With a number a row,
 *  each value keeps its share of both parts. */
SLG_API slg_status slg_split(int64_t rows, int64_t test_rows, uint32_t seed, slg_array strata,
                             int64_t *order, slg_error *err);

/* ---- Paths and cross-validation ------------------------------------------------------------- */

/** Fits along C. Entries: "classes", and with a row for each C: "Cs", "coef" (each q x n,
 *  flattened), "intercept", "nonzeros", "objective", "iterations" and "converged". */
SLG_API slg_status slg_path(const slg_data *data, const slg_options *options, slg_report **out,
                            slg_error *err);

/** The caller's part in cross-validation. Start from {0} and set what you need. */
typedef struct slg_folds {
    /** `count` splits of the caller's own, in place of dealt folds. */
    int64_t count;
    const slg_array *train_rows, *test_rows;
    /** Makes one fold from its row numbers, in place of a view, for data whose encoding must be
     *  learned from the training rows alone. It may be called from several threads at once. */
    slg_status (*make)(void *context, slg_array train_rows, slg_array test_rows,
                       const slg_data **train, const slg_data **test, void **fold, slg_error *err);
    void (*release)(void *context, void *fold);
    /** Called once on the caller's thread before the choice, with the results so far and those of
     *  "keep_paths". It may replace "cv_scores". Non-zero gives SLG_ESTOPPED. */
    int (*rescore)(void *context, slg_report *results);
    void *context;
} slg_folds;

/** Chooses C and l1_ratio and refits on all rows. With `folds` NULL, folds are views of `data`. The
 *  model's report adds "Cs", "l1_ratios", "cv_scores" (a row a fold, l1_ratios x Cs flattened),
 *  "cv_mean" and "cv_std_error" (l1_ratios x Cs), and any "warnings". With "keep_paths" it adds
 *  "cv_iterations" (as "cv_scores"), and "cv_coef" and "cv_intercept" (a row for each score). */
SLG_API slg_status slg_cross_validate(const slg_data *data, const slg_options *options,
                                      const slg_folds *folds, slg_model **out, slg_error *err);

/* ---- Inference ------------------------------------------------------------------------------ */

/** The statistician's table of a fit that is unpenalised unless C is given (docs/inference.md).
 *  With a row for each class but the reference and a column for each term, intercept first:
 *  "estimate", "std_error", "z", "p", "low", "high", "odds_ratio", "aliased" and "diverging"; NaN
 *  stands for no value. Also "classes", "reference_class", "covariance", "rows", "status",
 *  "converged", "iterations", "log_likelihood", "deviance", "null_deviance", "aic", "bic",
 *  "mcfadden_r2", "lr_statistic", "lr_df", "lr_p" and, with "firth", "penalized_log_likelihood". */
SLG_API slg_status slg_summary(const slg_data *data, const slg_options *options, slg_report **out,
                               slg_error *err);

/* ---- Building blocks ------------------------------------------------------------------------ */

typedef enum slg_function {
    SLG_SIGMOID,
    SLG_LOG_SIGMOID,
    SLG_LOGIT,
    SLG_ODDS,
    SLG_SOFTMAX,    /* along each row */
    SLG_LOG_SOFTMAX /* along each row */
} slg_function;

/** out <- function(x), row by row. */
SLG_API slg_status slg_apply(slg_function function, slg_array x, double *out, slg_error *err);
/** A row of 0s and a 1 for each label, with a column for each of `classes`. */
SLG_API slg_status slg_one_hot(slg_array labels, slg_array classes, double *out, slg_error *err);
/** -sum_k p_k ln q_k for each row, where 0 ln 0 = 0. */
SLG_API slg_status slg_cross_entropy(slg_array p, slg_array q, double *out, slg_error *err);
/** sum_k p_k ln (p_k / q_k) for each row. */
SLG_API slg_status slg_kl_divergence(slg_array p, slg_array q, double *out, slg_error *err);

/** The objective J and its gradient at `theta`, q x (n + 1) with the intercept last (q x n without
 *  one). J is the mean cross-entropy, plus the L2 penalty if the options give C. `gradient` has the
 *  shape of `theta`, row by row, and may be NULL. */
SLG_API slg_status slg_cost_and_gradient(const slg_data *data, const slg_options *options,
                                         slg_array theta, double *cost, double *gradient,
                                         slg_error *err);
/** product <- (the Hessian of J at `theta`) v. */
SLG_API slg_status slg_hessian_product(const slg_data *data, const slg_options *options,
                                       slg_array theta, slg_array v, double *product,
                                       slg_error *err);

#ifdef __cplusplus
}
#endif
#endif
