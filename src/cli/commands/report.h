/* The parts that the reports of several commands share. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "commands/job.h"
#include "output/json.h"

/* What was read and assumed. */
void cli_print_input(const cli_input *input);
/* The same as the first keys of a JSON report. */
json_t *cli_json_input(const cli_input *input);
/* Its guesses alone, on standard error, where there is no report. */
void cli_notice_input(const cli_input *input);
/* A report's sentences under `entry`, on standard error. */
void cli_notice_all(const slg_report *report, const char *entry);

/* "L2, C = 1". */
const char *cli_penalty_phrase(double C, double l1_ratio);
/* "Label    text", wrapped. */
void cli_print_field(const char *label, const char *text);

/* The job's model on some rows, to release with slg_report_free; NULL for no data. */
slg_report *cli_judge(const cli_job *job, const slg_data *data);
/* Adds a score to an object, and returns the object. */
json_t *cli_json_score(json_t *json, const slg_report *score);
/* A line for each of the scores that is not NULL. */
void cli_print_scores(int count, const char *const *names, const slg_report *const *scores);

/* The exit status for a fit's report. Unless it converged, also says why, and what to do.
 * `intercept_first` tells where the intercept stands in the report's "diverging". */
int cli_outcome(const cli_job *job, const slg_report *fit, bool intercept_first);
/* The terms with no finite estimate; none unless the classes are separated. */
cli_names cli_diverging_terms(const cli_job *job, const slg_report *fit, bool intercept_first);

/* Writes the histories of `count` models as CSV, if --trace asks for it. */
void cli_write_trace(const cli_job *job, int count, const slg_model *const *models,
                     const char *const *solvers);

#endif
