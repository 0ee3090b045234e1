/* The options that concern solvers. model/options.c names, checks and fills them. */
#ifndef SLG_SOLVERS_SETTINGS_H
#define SLG_SOLVERS_SETTINGS_H

#include <softlogit.h>
#include <stdbool.h>

/* Each enum follows the order of its option's choices. */
typedef enum slg_method {
    SLG_AUTO,
    SLG_LBFGS,
    SLG_NEWTON_CG,
    SLG_NEWTON_CHOLESKY,
    SLG_NEWTON_CD,
    SLG_SAG,
    SLG_SAGA,
    SLG_SGD,
    SLG_GD
} slg_method;

enum { SLG_PRECONDITION_AUTO, SLG_PRECONDITION_DIAGONAL, SLG_PRECONDITION_NONE };
enum { SLG_INIT_AUTO, SLG_INIT_ZEROS };
enum { SLG_SAMPLING_AUTO, SLG_SAMPLING_UNIFORM };
enum {
    SLG_SCHEDULE_OPTIMAL,
    SLG_SCHEDULE_CONSTANT,
    SLG_SCHEDULE_INVSCALING,
    SLG_SCHEDULE_ADAPTIVE
};
enum { SLG_STOP_GAP, SLG_STOP_STALL };

/* A number that has no default is 0 until it is given. */
typedef struct slg_settings {
    int method, preconditioner, init, sampling;
    double tol, learning_rate;
    int64_t max_iter, memory, random_state;

    int schedule, stopping;
    double power_t, validation_fraction;
    int64_t batch_size, average, n_iter_no_change;
    bool shuffle, early_stopping;

    slg_progress_fn progress;
    void *progress_context;
} slg_settings;

#endif
