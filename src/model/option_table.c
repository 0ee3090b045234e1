/* Every option, once: its name, default, range and help for C, the command line and Python. */
#include "model/options.h"

#include "core/parallel.h"

#include <float.h>
#include <math.h>

#define AT(field) offsetof(slg_options, field)

#define POSITIVE DBL_MIN, DBL_MAX, "a finite number above 0"
#define POSITIVE_OR_INF DBL_MIN, INFINITY, "above 0"
#define NOT_NEGATIVE 0, DBL_MAX, "a finite number, 0 or more"
#define UNIT 0, 1, "from 0 to 1"
#define INSIDE_UNIT DBL_MIN, 1 - DBL_EPSILON / 2, "above 0 and below 1"
#define ANY -INFINITY, INFINITY, "a number"
#define WHOLE(min, max) min, max, "a whole number from " #min " to " #max

// clang-format off
#define NUMBER(group, name, field, initial, range, help) \
    {{name, group, "number", NULL, initial, help}, SLG_OPTION_NUMBER, AT(field), range}
#define INTEGER(group, name, field, initial, range, help) \
    {{name, group, "integer", NULL, initial, help}, SLG_OPTION_INTEGER, AT(field), range}
#define FLAG(group, name, field, initial, help) \
    {{name, group, "flag", NULL, initial, help}, SLG_OPTION_FLAG, AT(field), 0, 1, "true or false"}
#define CHOICE(group, name, field, initial, choices, help) \
    {{name, group, "choice", choices, initial, help}, SLG_OPTION_CHOICE, AT(field), 0, 0, choices}
#define LIST(group, name, field, range, help) \
    {{name, group, "list", NULL, NULL, help}, SLG_OPTION_LIST, AT(field), range}

const slg_option_spec slg_option_table[] = {
    NUMBER("model", "C", C, "1", POSITIVE_OR_INF,
           "Inverse strength of the penalty; inf for none."),
    NUMBER("model", "alpha", alpha, NULL, NOT_NEGATIVE,
           "Strength of the penalty per row, in place of C: alpha = 1 / (C rows)."),
    CHOICE("model", "penalty", penalty, "l2", "l2|l1|elasticnet|none",
           "The kind of penalty. l1_ratio alone says the same."),
    NUMBER("model", "l1_ratio", l1_ratio, NULL, UNIT,
           "Share of the penalty that is L1: 0 for l2, 1 for l1, and 0.5 for elasticnet unless given."),
    CHOICE("model", "multi_class", multi_class, "multinomial", "multinomial|ovr|ovo",
           "For three or more classes: one softmax, one-vs-rest or one-vs-one."),
    FLAG("model", "fit_intercept", fit_intercept, "true",
         "Fit an unpenalised intercept."),
    {{"class_weight", "model", "text", NULL, NULL,
      "Multiplies the weights of each class: balanced, or LABEL=WEIGHT,... with 1 for the rest."},
     SLG_OPTION_WEIGHTS, AT(class_weight), NOT_NEGATIVE},
    FLAG("model", "standardize", standardize, "false",
         "Penalise as if each column had unit variance. Coefficients keep the data's units."),
    LIST("model", "penalty_factor", penalty_factor, NOT_NEGATIVE,
         "Multiplies the penalty of each feature; 0 leaves it free."),
    LIST("model", "lower", lower, ANY,
         "Lower bounds: one for all, one a feature, or one a coefficient. Needs newton-cd."),
    LIST("model", "upper", upper, ANY,
         "Upper bounds, like lower."),
    NUMBER("model", "threshold", threshold, "0.5", UNIT,
           "With two classes, predict the positive one when its probability is at least this."),

    CHOICE("solver", "solver", solver.method, "auto",
           "auto|lbfgs|newton-cg|newton-cholesky|newton-cd|sag|saga|sgd|gd",
           "The method; auto chooses by shape and cost."),
    NUMBER("solver", "tol", solver.tol, "1e-6", NOT_NEGATIVE,
           "Relative distance from the optimal objective at which to stop; 0 runs max_iter iterations."),
    INTEGER("solver", "max_iter", solver.max_iter, NULL, WHOLE(1, 1000000000),
            "Stop after this many iterations, converged or not. Each solver has its own default."),
    INTEGER("solver", "threads", threads, "0", WHOLE(0, 65536),
            "Threads to use, 64 at most; 0 for all that OpenMP allows."),
    INTEGER("solver", "random_state", solver.random_state, "0", WHOLE(0, 4294967295),
            "Seed for sampling, shuffling and splitting."),
    CHOICE("solver", "preconditioner", solver.preconditioner, "auto", "auto|diagonal|none",
           "none gives the textbook method: on the columns as they are, in double."),
    CHOICE("solver", "init", solver.init, "auto", "auto|zeros",
           "auto starts from the intercept-only fit, and improves on it where that is cheap."),
    CHOICE("solver", "sampling", solver.sampling, "auto", "auto|uniform",
           "How rows are drawn: auto prefers those with large weight, norm or curvature."),
    INTEGER("solver", "memory", solver.memory, NULL, WHOLE(1, 1000),
            "Curvature pairs that lbfgs keeps. By default 30, or fewer where that is cheaper."),
    NUMBER("solver", "learning_rate", solver.learning_rate, NULL, POSITIVE,
           "A fixed step for gd, sag and saga, or the first step of sgd. By default it is chosen from the data."),

    CHOICE("sgd", "schedule", solver.schedule, "optimal", "optimal|constant|invscaling|adaptive",
           "How the step of sgd falls."),
    NUMBER("sgd", "power_t", solver.power_t, "0.5", NOT_NEGATIVE,
           "The exponent of invscaling: step = learning_rate / t^power_t."),
    INTEGER("sgd", "batch_size", solver.batch_size, "1", WHOLE(1, 1000000000),
            "Rows in each step of sgd."),
    INTEGER("sgd", "average", solver.average, "0", WHOLE(0, 9007199254740992),
            "Return the mean of the iterates from this many rows on; 0 returns the last iterate."),
    FLAG("sgd", "shuffle", solver.shuffle, "true",
         "Visit the rows in a new order in each epoch of sgd; in cv, shuffle before dealing folds."),
    CHOICE("sgd", "stopping", solver.stopping, "gap", "gap|stall",
           "stall ends sgd once epochs fail to improve by tol, as scikit-learn does."),
    INTEGER("sgd", "n_iter_no_change", solver.n_iter_no_change, "5", WHOLE(1, 1000000000),
            "Epochs without improvement that make a stall."),
    FLAG("sgd", "early_stopping", solver.early_stopping, "false",
         "Hold out some rows, and end sgd when its accuracy on them stalls."),
    NUMBER("sgd", "validation_fraction", solver.validation_fraction, "0.1", INSIDE_UNIT,
           "Share of the rows that early_stopping holds out."),

    LIST("path", "Cs", Cs, POSITIVE_OR_INF,
         "The values of C to fit, in this order. By default they are chosen from the data."),
    INTEGER("path", "n_Cs", n_Cs, NULL, WHOLE(1, 100000),
            "How many values of C to choose: 100 for a path and 10 for cv unless given."),

    LIST("cv", "l1_ratios", l1_ratios, UNIT,
         "The values of l1_ratio to try."),
    INTEGER("cv", "folds", folds, "5", WHOLE(2, 1000000),
            "Number of folds."),
    LIST("cv", "fold_ids", fold_ids, NOT_NEGATIVE,
         "The fold of each row, in place of folds."),
    FLAG("cv", "stratify", stratify, "true",
         "Give each fold its share of each class."),
    CHOICE("cv", "scoring", scoring, "log_loss", "log_loss|accuracy|roc_auc",
           "What the held-out rows judge."),
    FLAG("cv", "one_se", one_se, "false",
         "Take the strongest penalty within one standard error of the best score."),
    FLAG("cv", "refit", refit, "true",
         "Refit on all rows; otherwise average each fold's own best model."),
    FLAG("cv", "keep_paths", keep_paths, "false",
         "Keep each fold's coefficients at each C in the report."),

    FLAG("summary", "firth", firth, "false",
         "Firth's bias reduction, which gives finite estimates under separation. Two classes only."),
    FLAG("summary", "sandwich", sandwich, "false",
         "Robust (Huber-White) standard errors."),
    NUMBER("summary", "confidence", confidence, "0.95", INSIDE_UNIT,
           "Level of the confidence intervals."),
    INTEGER("summary", "reference_class", reference_class, "0", WHOLE(0, 1000000),
            "Index of the class that the others are compared with."),
};
// clang-format on

const size_t slg_option_count = sizeof slg_option_table / sizeof *slg_option_table;
_Static_assert(sizeof slg_option_table / sizeof *slg_option_table <= 64, "`given` has 64 bits");
_Static_assert(SLG_MAX_THREADS == 64, "the help for threads states the limit");
