/* What a command works with: its settings, its data and its model. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "cli.h"
#include "output/names.h"
#include "output/text.h"
#include "usage/args.h"

enum { CLI_MAX_LISTED_TERMS = 100000 };

typedef struct cli_input {
    const char *name;   /* for messages */
    const char *labels; /* the file of its targets, if they are apart */
    slg_reader *reader;
    slg_table *table;
    slg_design *design;
    const slg_report *report; /* the design's */
    const slg_data *data;     /* its training rows */
    slg_array test_rows;      /* those of --test-size, in the table */
    double rows;              /* of the table, on all ranks */
} cli_input;

/* Members stay NULL until a command needs them; cli_job_end releases them all. */
typedef struct cli_job {
    const cli_args *args;
    const cli_ranks *ranks;
    slg_options *options;
    cli_input input, test; /* DATA, and the file of --test */
    slg_model *model, *start;
    slg_report *moments; /* of the terms: see cli_term_moments */
} cli_job;

/* Checks the flags and the output paths, before any long work. */
void cli_job_start(cli_job *job, const cli_args *args, const cli_ranks *ranks);
void cli_job_end(cli_job *job);

/* Options made from the user's flags of the listed groups and names, or from all for NULL. */
slg_options *cli_new_options(const cli_args *args, const char *only);

/* Loads MODEL, and applies --threshold. */
void cli_load_model(cli_job *job);
/* Reads DATA as the job's model expects or, without one, afresh; then --test or --test-size. */
void cli_read_data(cli_job *job);
/* The rows of --test or --test-size, or NULL. */
const slg_data *cli_test_data(const cli_job *job);

/* In place; alone, a process has nothing to add. */
void cli_sum_over_ranks(const cli_job *job, double *values, size_t count);

/* Shows a stage of fitting, with its iterations, on the progress line. */
void cli_show_fitting(cli_job *job, const char *stage);
/* Whether there is a report to print: not where a file is being written to standard output. */
bool cli_has_stdout(const cli_job *job);

#endif
