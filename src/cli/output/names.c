#include "output/names.h"

#include "output/text.h"

#include <math.h>
#include <string.h>
#include <strings.h>

slg_array cli_entry(const slg_report *report, const char *name)
{
    slg_array array;
    return slg_report_get(report, name, &array, NULL) == SLG_OK ? array : (slg_array){0};
}

const double *cli_numbers(const slg_report *report, const char *name)
{
    return cli_entry(report, name).ptr;
}

int64_t cli_length(slg_array array) { return array.rows * array.cols; }

static cli_names make_names(int64_t count)
{
    return (cli_names){cli_alloc(count, sizeof(const char *)), count};
}

cli_names cli_names_of(slg_array array)
{
    const cli_names names = make_names(cli_length(array));
    for (int64_t i = 0; i < names.count; i++)
        names.items[i] = array.type == SLG_TEXT
                             ? cli_text("%s", cli_text_at(array, i / array.cols, i % array.cols))
                             : cli_exact(slg_at(array, i / array.cols, i % array.cols) + 0.0);
    return names;
}

int64_t cli_find_name(cli_names names, const char *name)
{
    for (int64_t i = 0; i < names.count; i++)
        if (strcmp(names.items[i], name) == 0) return i;
    return -1;
}

cli_names cli_classes(const slg_report *report)
{
    return cli_names_of(cli_entry(report, "classes"));
}

int64_t cli_class_index(slg_array classes, double label)
{
    if (classes.type == SLG_TEXT) return (int64_t)label;
    for (int64_t k = 0; k < cli_length(classes); k++)
        if (slg_at(classes, k / classes.cols, k % classes.cols) == label) return k;
    return -1;
}

cli_names cli_coefficient_rows(const slg_report *report, const char *kind)
{
    const cli_names classes = cli_classes(report);
    const int64_t K = classes.count;
    if (K == 2) return (cli_names){classes.items + 1, 1};
    if (!kind || strcasecmp(kind, "ovo") != 0) return classes;

    const cli_names pairs = make_names(K * (K - 1) / 2);
    const char **pair = pairs.items;
    for (int64_t a = 0; a < K; a++)
        for (int64_t b = a + 1; b < K; b++)
            *pair++ = cli_text("%s vs %s", classes.items[b], classes.items[a]);
    return pairs;
}

const char *cli_term(const slg_report *design, int64_t j)
{
    const char *const *terms = cli_entry(design, "terms").ptr;
    if (terms) return terms[j];
    const double first = slg_report_number(design, "first_index");
    return cli_text("x%.0f", (double)j + (isnan(first) ? 1 : first));
}

cli_names cli_terms(const slg_report *design, int64_t count)
{
    const cli_names terms = make_names(count);
    for (int64_t j = 0; j < count; j++) terms.items[j] = cli_term(design, j);
    return terms;
}
