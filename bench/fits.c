/* Times whole fits on seeded data, through the public interface.
 *
 *     fits [ROWS COLUMNS CLASSES [OPTION=VALUE ...]]
 *
 * Without arguments it varies rows, columns, classes, solver and threads in turn. */
#include "machine.h"

#include "core/numbers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void time_fit(size_t rows, size_t cols, size_t classes, int count,
                     const char *const *settings)
{
    slg_error err;
    slg_options *options = NULL;
    require(slg_options_create(&options, &err), &err);
    printf("| %zu | %zu | %zu |", rows, cols, classes);
    for (int i = 0; i < count; i++) {
        char name[64];
        const int length = (int)strcspn(settings[i], "=");
        (void)snprintf(name, sizeof name, "%.*s", length, settings[i]);
        require(
            slg_options_set(options, name, settings[i] + length + (settings[i][length] != 0), &err),
            &err);
        printf(" %s", settings[i]);
    }

    sample s = make_sample(rows, cols, classes, SLG_F64, false);
    slg_model *model = NULL;
    double best = INFINITY, spent = 0;
    for (int repeat = 0; repeat < 20 && spent < 0.5; repeat++) {
        slg_model_free(model);
        const double start = slg_now();
        require(slg_fit(s.data, options, &model, &err), &err);
        best = fmin(best, slg_now() - start);
        spent += slg_now() - start;
    }
    const slg_report *report = slg_model_report(model);
    printf(" | %s | %s | %.1f + %.0f | %.3f |\n", slg_report_text(report, "solver"),
           slg_report_text(report, "status"), slg_report_number(report, "passes"),
           slg_report_number(report, "hessian_products"), 1e3 * best);
    slg_model_free(model);
    slg_options_free(options);
    free_sample(&s);
}

int main(int argc, char **argv)
{
    puts("| Rows | Columns | Classes | Options | Solver | Status | Passes + products | ms "
         "|\n|---|---|---|---|---|---|---|---|");
    if (argc >= 4) {
        time_fit(strtoul(argv[1], NULL, 10), strtoul(argv[2], NULL, 10), strtoul(argv[3], NULL, 10),
                 argc - 4, (const char *const *)argv + 4);
        return 0;
    }
    for (size_t rows = 100; rows <= 1000000; rows *= 10) time_fit(rows, 50, 2, 0, NULL);
    for (size_t cols = 5; cols <= 5000; cols *= 10) time_fit(10000, cols, 2, 0, NULL);
    for (size_t classes = 3; classes <= 300; classes *= 10) time_fit(50000, 50, classes, 0, NULL);
    static const char *const settings[] = {
        "solver=lbfgs",     "solver=newton-cg", "solver=newton-cholesky",
        "solver=newton-cd", "solver=sag",       "solver=saga",
        "solver=gd",        "threads=1",        "threads=2"};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        time_fit(50000, 100, 5, 1, &settings[i]);
    return 0;
}
