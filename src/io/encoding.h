/* What a model remembers of the file that it was fitted to. */
#ifndef SLG_IO_ENCODING_H
#define SLG_IO_ENCODING_H

#include "io/levels.h"

/* The columns of a file and their roles. */
typedef struct slg_layout { /* starts as {0} */
    slg_dictionary header;  /* every column, in order */
    bool named;             /* the names came from the file, and are not x1, x2, ... */
    slg_dictionary columns[SLG_ROLE_COUNT]; /* in a table, the tag is the column's position */
    slg_dictionary positive;                /* the label that stands against all the others */
    int missing, letter_case;               /* the settings */
    int first_index;                        /* of the features in LIBSVM form */
} slg_layout;

/* How one column becomes terms: its value or its levels, then perhaps the mark of a missing cell.
 */
typedef struct slg_feature {
    const char *name;
    size_t slot; /* in the table */
    bool categorical, marks_missing;
    double mean; /* stands in for a missing number; NaN if it is not known */
    slg_levels levels;
    size_t baseline; /* the level with no term, or SLG_NONE */
} slg_feature;

typedef struct slg_encoding { /* starts as {0} */
    slg_feature *features;    /* NULL if the file was a matrix of terms already */
    size_t count, terms;
} slg_encoding;

static inline size_t slg_feature_terms(const slg_feature *feature)
{
    const size_t own =
        feature->categorical ? feature->levels.names.count - (feature->baseline != SLG_NONE) : 1;
    return own + feature->marks_missing;
}

void slg_layout_free(slg_layout *layout);
void slg_encoding_free(slg_encoding *encoding);

/* Sets "encoding" and, if there are features, "terms". */
slg_status slg_encoding_write(const slg_layout *layout, const slg_encoding *encoding,
                              slg_report *report, slg_error *err);
/* Reads "encoding". Without one, the report's terms are taken for columns of numbers. */
slg_status slg_encoding_read(const slg_report *report, slg_layout *layout, slg_encoding *encoding,
                             slg_error *err);
/* Lets a model of a bare matrix read a table: its terms become the columns x1, x2, ... */
slg_status slg_encoding_name_terms(slg_layout *layout, slg_encoding *encoding, slg_error *err);

#endif
