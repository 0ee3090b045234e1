/* Which terms matter most, whatever their units. */
#ifndef CLI_STRENGTH_H
#define CLI_STRENGTH_H

#include "commands/job.h"

/* Of each term, over the training rows. */
typedef struct cli_moments {
    const double *means, *deviations;
} cli_moments;

/* Call it once: the job keeps the numbers. */
cli_moments cli_term_moments(cli_job *job);
/* For each term of the job's model, its largest |coefficient| times its standard deviation. */
const double *cli_strengths(const cli_job *job, const double *deviations);
/* Writes into `best` the places of the `most` largest values above 0, largest first, and returns
 * how many there are. */
int cli_largest(const double *values, int64_t count, int most, int64_t *best);

#endif
