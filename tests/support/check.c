#include "support/check.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

_Thread_local slg_error error;

void check_near(double actual, double expected, double tolerance, const char *file, int line)
{
    if (actual == expected || fabs(actual - expected) <= tolerance) return;
    print_error("%.17g is not within %g of %.17g\n", actual, tolerance, expected);
    _fail(file, line);
}

void check_status(slg_status actual, slg_status expected, const char *words, const char *file,
                  int line)
{
    if (actual == expected && (!words || strstr(error.message, words))) return;
    print_error("status %d, \"%s\"; expected %d, \"%s\"\n", actual, actual ? error.message : "",
                expected, words ? words : "");
    _fail(file, line);
}

const char *shared_file(const char *name)
{
    static char path[4096];
    (void)snprintf(path, sizeof path, "%s/../shared/data/%s", SLG_SOURCE_DIR, name);
    if (access(path, R_OK) != 0) skip();
    return path;
}

slg_status make_options(const char *settings, slg_options **options)
{
    slg_status status = slg_options_create(options, &error);
    char name[64], value[256];
    for (int used = 0;
         status == SLG_OK && sscanf(settings, " %63[^=]=%255s%n", name, value, &used) == 2;
         settings += used)
        status = slg_options_set(*options, name, value, &error);
    return status;
}

slg_options *options_from(const char *settings)
{
    slg_options *options = NULL;
    assert_ok(make_options(settings, &options));
    return options;
}
