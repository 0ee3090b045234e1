#include "support/fits.h"

#include "support/check.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

slg_model *fit_from(const slg_model *start, const slg_data *data, const char *format, ...)
{
    char settings[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(settings, sizeof settings, format, arguments);
    va_end(arguments);

    slg_options *options = options_from(settings);
    slg_options_set_start(options, start);
    slg_model *model = NULL;
    assert_ok(slg_fit(data, options, &model, &error));
    slg_options_free(options);
    return model;
}

static slg_array entry_of(const slg_model *model, const char *name)
{
    slg_array array;
    assert_ok(slg_report_get(slg_model_report(model), name, &array, &error));
    return array;
}

const double *numbers_of(const slg_model *model, const char *name)
{
    return entry_of(model, name).ptr;
}

double number_of(const slg_model *model, const char *name) { return *numbers_of(model, name); }

bool ended_in(const slg_model *model, const char *status)
{
    return strcmp(slg_report_text(slg_model_report(model), "status"), status) == 0;
}

double distance_between(const slg_model *a, const slg_model *b)
{
    static const char *const names[] = {"coef", "intercept"};
    double largest = 0;
    for (size_t e = 0; e < 2; e++) {
        const slg_array x = entry_of(a, names[e]), y = entry_of(b, names[e]);
        assert_int_equal(x.rows * x.cols, y.rows * y.cols);
        for (int64_t at = 0; at < x.rows * x.cols; at++) {
            const double difference = fabs(slg_at(x, 0, at) - slg_at(y, 0, at));
            if (isnan(difference)) return NAN;
            largest = fmax(largest, difference);
        }
    }
    return largest;
}
