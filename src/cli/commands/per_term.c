#include "commands/per_term.h"

#include "usage/suggest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool cli_names_terms(const cli_flag *flag, const char *value)
{
    return value && cli_is_per_term(flag) && strchr(value, '=');
}

/* What a term gets unless it is named. */
static double neutral_value(const cli_flag *flag)
{
    const char *name = flag->info->name;
    return strcmp(name, "lower") == 0 ? -INFINITY : strcmp(name, "upper") == 0 ? INFINITY : 1;
}

/* Takes NAME=NUMBER off the front of a list. It ends at the first comma after a number, so that a
 * name may hold commas and equals signs. */
static const char *take_pair(const cli_flag *flag, const char **list, double *value)
{
    const char *start = *list + strspn(*list, " ");
    for (const char *equals = strchr(start, '='); equals; equals = strchr(equals + 1, '=')) {
        char *end = NULL;
        *value = strtod(equals + 1, &end);
        if (end == equals + 1 || (*end && *end != ',')) continue;
        *list = end + (*end == ',');
        return cli_text("%.*s", (int)(equals - start), start);
    }
    cli_fail(CLI_USAGE, "%s holds '%s', which is not NAME=NUMBER", flag->spelling, start);
}

/* Gives `value` to the term of that name or, failing that, to each level of the column. */
static void assign(const cli_flag *flag, cli_names terms, const char *name, double value,
                   double *values)
{
    const int64_t exact = cli_find_name(terms, name);
    const size_t length = strlen(name);
    bool found = false;
    for (int64_t j = 0; j < terms.count; j++) {
        const char *term = terms.items[j];
        if (exact >= 0 ? j != exact : strncmp(term, name, length) != 0 || term[length] != '[')
            continue;
        values[j] = value;
        found = true;
    }
    if (!found)
        cli_fail(CLI_USAGE, "%s: there is no term '%s'%s", flag->spelling, name,
                 cli_advise(name, terms));
}

static void set_list(const cli_job *job, slg_options *options, const cli_flag *flag,
                     const char *list)
{
    const cli_names terms = cli_terms(job->input.report, slg_data_cols(job->input.data));
    double *values = cli_alloc(terms.count, sizeof *values);
    for (int64_t j = 0; j < terms.count; j++) values[j] = neutral_value(flag);
    while (*list) {
        double value = 0;
        const char *name = take_pair(flag, &list, &value);
        assign(flag, terms, name, value, values);
    }
    cli_check(slg_options_set_array(options, flag->info->name,
                                    slg_vector(values, SLG_F64, terms.count), &cli_error));
}

void cli_set_per_term(const cli_job *job, slg_options *options)
{
    for (const cli_flag *flag = cli_flags(job->args->command); flag->info; flag++) {
        const char *list = cli_given(job->args, flag->info->name);
        if (cli_names_terms(flag, list)) set_list(job, options, flag, list);
    }
}
