/* Times slg_predict's probabilities, for one row and for many. */
#include "machine.h"

#include "core/numbers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The least seconds a call, over batches of `calls`. */
static double time_calls(const slg_model *model, slg_array X, int calls, double *out)
{
    slg_error err;
    double least = INFINITY;
    for (int batch = 0; batch < 5; batch++) {
        const double start = slg_now();
        for (int call = 0; call < calls; call++)
            require(slg_predict(model, X, SLG_PROBABILITIES, out, &err), &err);
        least = fmin(least, (slg_now() - start) / calls);
    }
    return least;
}

static void time_shape(size_t rows, size_t cols, size_t classes, const char *scheme)
{
    sample s = make_sample(rows, cols, classes, SLG_F64, false);
    slg_error err;
    slg_options *options = NULL;
    slg_model *model = NULL;
    require(slg_options_create(&options, &err), &err);
    require(slg_options_set(options, "multi_class", scheme, &err), &err);
    require(slg_options_set(options, "max_iter", "1", &err), &err);
    require(slg_fit(s.data, options, &model, &err), &err);
    double *out = calloc(rows * classes, sizeof *out);
    slg_array row = s.X;
    row.rows = 1;
    printf("%8zu %8zu %8zu %12s %12.0f %12.1f\n", rows, cols, classes, scheme,
           1e9 * time_calls(model, row, 2000, out), 1e3 * time_calls(model, s.X, 1, out));
    free(out);
    slg_model_free(model);
    slg_options_free(options);
    free_sample(&s);
}

int main(void)
{
    printf("%8s %8s %8s %12s %12s %12s\n", "rows", "columns", "classes", "scheme", "one row, ns",
           "all, ms");
    time_shape(1000000, 28, 2, "multinomial");
    time_shape(20000, 784, 10, "multinomial");
    time_shape(200000, 16, 10, "ovr");
    time_shape(200000, 16, 10, "ovo");
    return 0;
}
