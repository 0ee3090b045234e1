/* The commands. Each returns the exit status. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "commands/job.h"

int cli_fit(cli_job *job);
int cli_predict(cli_job *job);
int cli_score(cli_job *job);
int cli_cv(cli_job *job);
int cli_path(cli_job *job);
int cli_summary(cli_job *job);
int cli_compare(cli_job *job);
int cli_info(cli_job *job);
int cli_help(cli_job *job);

int cli_plot_sigmoid(cli_job *job);
int cli_plot_curve(cli_job *job);
int cli_plot_boundary(cli_job *job);
int cli_plot_convergence(cli_job *job);
int cli_plot_path(cli_job *job);
int cli_plot_cv(cli_job *job);
int cli_plot_roc(cli_job *job);
int cli_plot_calibration(cli_job *job);
int cli_plot_confusion(cli_job *job);

#endif
