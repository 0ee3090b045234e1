/* The softlogit command as a function, for each program that offers it. */
#ifndef CLI_H
#define CLI_H

#include <softlogit_io.h>

/* This process as one of several that fit one model. Only rank 0 prints and writes files. */
typedef struct cli_ranks {
    int rank, size;
    slg_sum_fn sum; /* for the reader and the report */
    /* Gives the options their ranks, after the user's flags have been set. */
    slg_status (*attach)(void *context, slg_options *options, slg_error *err);
    void *context; /* of both */
} cli_ranks;

/* Runs a command line and returns 0, or 3 if a fit did not converge. Bad data or usage ends the
 * process through exit(). `ranks` is NULL for a process on its own. */
int cli_main(int argc, char **argv, const cli_ranks *ranks);

#endif
