/* How a delimited file is spelled, as guessed from its first lines. */
#ifndef SLG_IO_DIALECT_H
#define SLG_IO_DIALECT_H

#include "io/source.h"

typedef struct slg_dialect {
    char separator, decimal;
    bool decimal_unseen; /* the first lines of a file with semicolons show no decimal mark */
    bool header;
    bool row_names;  /* the first column holds them, and has no name of its own */
    size_t width;    /* columns */
    size_t padded;   /* cells in a row, with any that are always empty at its end */
    size_t titles;   /* lines above the table */
    size_t line;     /* of the first row */
    slg_span *names; /* of each column; may be empty, or repeated */
    bool *has_words; /* for each column, in the first lines */
} slg_dialect;

typedef struct slg_hints {
    const slg_dictionary *names; /* that the model knows from a header, or NULL */
    bool expect_no_header;       /* a model is at hand, so `names` would have shown one */
    bool labels;                 /* spaces are then part of a label */
} slg_hints;

/* Whether a cell is a number. With `decimal_unseen`, either mark will do where it is plainly one.
 */
bool slg_dialect_number(const slg_dialect *dialect, slg_span cell, double *value);

/* Leaves the source at the first row. */
slg_status slg_guess_dialect(slg_source *source, slg_hints hints, slg_arena *arena,
                             slg_dialect *dialect, slg_error *err);

#endif
