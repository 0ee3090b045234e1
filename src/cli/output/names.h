/* What reports call their classes and terms. */
#ifndef CLI_NAMES_H
#define CLI_NAMES_H

#include "output/process.h"

#define CLI_INTERCEPT "(Intercept)"

typedef struct cli_names {
    const char **items;
    int64_t count;
} cli_names;

/* An entry of a report; all zeros if there is none. */
slg_array cli_entry(const slg_report *report, const char *name);
/* The numbers of an entry, row by row; NULL if there is none. */
const double *cli_numbers(const slg_report *report, const char *name);
int64_t cli_length(slg_array array);
/* The texts or numbers of an array, as text. */
cli_names cli_names_of(slg_array array);
/* The position of `name`, or -1. */
int64_t cli_find_name(cli_names names, const char *name);

/* The entry "classes". */
cli_names cli_classes(const slg_report *report);
/* The place among `classes` of a true or predicted label, or -1. */
int64_t cli_class_index(slg_array classes, double label);
/* For each row of a model's coefficients: its class, or "b vs a" if `kind` is "ovo". */
cli_names cli_coefficient_rows(const slg_report *report, const char *kind);
/* Term `j` of a design's report. A file of 50 million columns has no use for all their names. */
const char *cli_term(const slg_report *design, int64_t j);
cli_names cli_terms(const slg_report *design, int64_t count);

static inline const char *cli_text_at(slg_array texts, int64_t i, int64_t j)
{
    return ((const char *const *)texts.ptr)[i * texts.row_stride + j * texts.col_stride];
}

static inline slg_array cli_names_array(cli_names names)
{
    return slg_vector(names.items, SLG_TEXT, names.count);
}

#endif
