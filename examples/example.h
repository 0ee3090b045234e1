/* What the examples share. They end at the first failure, which a real host need not. */
#ifndef SOFTLOGIT_EXAMPLES_EXAMPLE_H
#define SOFTLOGIT_EXAMPLES_EXAMPLE_H

#include "iris.h"

static slg_error err;

static inline void check(slg_status status)
{
    if (status == SLG_OK) return;
    (void)fprintf(stderr, "%s\n", err.message);
    exit(EXIT_FAILURE);
}

static inline void read_named_iris(int argc, char **argv, iris *flowers)
{
    if (argc == 2 && read_iris(argv[1], flowers)) return;
    (void)fprintf(stderr, "usage: %s examples/iris.csv\n", argv[0]);
    exit(EXIT_FAILURE);
}

static inline slg_data *labelled(slg_array X, const int32_t *labels)
{
    slg_data *data = NULL;
    check(slg_data_dense(X, &data, &err));
    check(slg_data_set(data, SLG_LABELS, slg_vector(labels, SLG_I32, X.rows), &err));
    return data;
}

static inline void print_numbers(const char *name, const double *values, int64_t count)
{
    printf("  %-18s", name);
    for (int64_t i = 0; i < count; i++) printf(" %.7g", values[i]);
    printf("\n");
}

static inline void print_entry(const slg_report *report, const char *name)
{
    slg_array entry;
    check(slg_report_get(report, name, &entry, &err));
    print_numbers(name, entry.ptr, entry.rows * entry.cols);
}

#endif
