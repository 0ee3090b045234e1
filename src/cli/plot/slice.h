/* A model seen along one or two of its terms, with the others at their means. */
#ifndef CLI_SLICE_H
#define CLI_SLICE_H

#include "plot/figure.h"
#include "plot/subject.h"

typedef struct cli_axis {
    int64_t term;
    const char *name;
    const double *values; /* of each row */
    double low, high;     /* their range, with a margin */
} cli_axis;

typedef struct cli_slice {
    cli_subject subject;
    int dimensions;
    cli_axis axes[2];
    slg_model *model; /* of the axes alone; the caller releases it */
} cli_slice;

/* Prepares the subject, and takes the axes from --x and --y or else by strength. */
cli_slice cli_make_slice(cli_job *job, int dimensions);
/* An output of the slice's model at `count` points, `width` numbers for each. */
const double *cli_slice_at(const cli_slice *slice, const double *points, int64_t count,
                           slg_output output, int64_t width);
/* The index of the class that it predicts at each of the points. */
const int64_t *cli_slice_classes(const cli_slice *slice, const double *points, int64_t count);
/* Sends the rows of class k as a block: over both axes, or over one at this height. Where there are
 * too many to draw, an even sample stands for them. Returns NULL if there are none. */
const char *cli_class_block(cli_figure *figure, const cli_slice *slice, int64_t k, double height);

#endif
