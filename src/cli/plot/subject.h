/* What most plots are of: a model, loaded or fitted, and labelled rows. */
#ifndef CLI_SUBJECT_H
#define CLI_SUBJECT_H

#include "commands/job.h"

enum { CLI_MAX_SERIES = 32 }; /* classes that a legend can hold */

typedef struct cli_subject {
    cli_names classes;
    const slg_data *data; /* the held-out rows if there are any, else all */
    int64_t rows;
    const int64_t *class_of; /* of each row */
    slg_array weights;       /* likewise; `ptr` is NULL for none */
    int status;              /* the exit status, once the picture is written */
} cli_subject;

/* Loads MODEL or fits one, and reads DATA. Refuses more than `max_classes`. */
cli_subject cli_prepare_subject(cli_job *job, int64_t max_classes);
/* Class k in a legend, where a bare number would say little: "admit = 1". */
const char *cli_legend_name(const cli_job *job, const cli_subject *subject, int64_t k);
/* An output of `model` for every row of `data`, `width` numbers a row. */
const double *cli_outputs(const cli_job *job, const slg_model *model, const slg_data *data,
                          slg_output output, int64_t width);

#endif
