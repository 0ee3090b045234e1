/* The work of fit, cv, path and compare, which the plots share. Each reads DATA first. */
#ifndef CLI_FIT_H
#define CLI_FIT_H

#include "commands/job.h"

/* Both leave the model in the job. */
void cli_run_fit(cli_job *job);
void cli_run_cv(cli_job *job);
/* What --scoring measures, in words: "log loss". */
const char *cli_scoring_name(const cli_job *job);

/* The report of slg_path, for the caller to release. */
slg_report *cli_run_path(cli_job *job);
/* Its exit status, with a notice if any fit did not converge. */
int cli_path_outcome(const slg_report *path);

/* The solvers that ran, each with its quickest fit. The job's model is the tight one. */
typedef struct cli_race {
    int count;
    const char **solvers;
    slg_model **models;
    double optimum; /* the lowest objective that any fit reached */
} cli_race;

cli_race cli_run_race(cli_job *job);
/* (objective - optimum) / optimum. */
double cli_race_gap(const cli_race *race, double objective);
/* The solver that ran, and whether auto chose it. */
const char *cli_racer_name(const cli_race *race, int i);
void cli_race_free(cli_race *race);

#endif
