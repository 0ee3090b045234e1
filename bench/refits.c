/* Refits on a window that slides over the rows, against cold fits of the same windows.
 * Usage: bench_refits [ROWS COLUMNS CLASSES [STEPS]] */
#include "core/numbers.h"
#include "machine.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS_PER_WINDOW = 100 }; /* so that each step replaces 1% of the rows */

static slg_error err;

static slg_data *window_of(const sample *all, size_t first, size_t rows)
{
    slg_array X = all->X, labels = all->labels;
    X.ptr = (const double *)X.ptr + first * X.row_stride;
    labels.ptr = (const char *)labels.ptr + first * (labels.type == SLG_I32 ? 4 : 8);
    X.rows = labels.rows = (int64_t)rows;
    slg_data *data = NULL;
    require(slg_data_dense(X, &data, &err), &err);
    require(slg_data_set(data, SLG_LABELS, labels, &err), &err);
    return data;
}

static double number(const slg_model *model, const char *name)
{
    return slg_report_number(slg_model_report(model), name);
}

static void race(size_t rows, size_t cols, size_t classes, size_t steps)
{
    const size_t stride = slg_ceil_div(rows, STEPS_PER_WINDOW);
    sample all = make_sample(rows + steps * stride, cols, classes, SLG_F64, false);
    slg_fitter *fitter = NULL;
    require(slg_fitter_create(NULL, &fitter, &err), &err);
    double seconds[2] = {0}, passes[2] = {0}, worst = 0;
    for (size_t step = 0; step < steps; step++) {
        slg_data *data = window_of(&all, step * stride, rows);
        slg_model *cold = NULL;
        for (size_t turn = step; turn < step + 2; turn++) { /* each has the warm cache in turn */
            const double started = slg_now();
            require(turn % 2 ? slg_fitter_fit(fitter, data, &err)
                             : slg_fit(data, NULL, &cold, &err),
                    &err);
            seconds[turn % 2] += slg_now() - started;
        }
        const slg_model *warm = slg_fitter_model(fitter);
        passes[0] += number(cold, "passes") + number(cold, "hessian_products");
        passes[1] += number(warm, "passes") + number(warm, "hessian_products");
        worst = fmax(worst, number(warm, "objective") / number(cold, "objective") - 1);
        slg_model_free(cold);
        slg_data_free(data);
    }
    const double n = (double)steps;
    printf("%7zu x %4zu, %2zu classes: cold %8.3f ms, %4.1f passes; refit %8.3f ms, %4.1f passes; "
           "ratio %.2f; worst excess %.0e\n",
           rows, cols, classes, 1e3 * seconds[0] / n, passes[0] / n, 1e3 * seconds[1] / n,
           passes[1] / n, seconds[1] / seconds[0], worst);
    slg_fitter_free(fitter);
    free_sample(&all);
}

int main(int argc, char **argv)
{
    size_t given[] = {0, 0, 0, 1000};
    for (int i = 1; i < argc && i <= 4; i++) given[i - 1] = strtoul(argv[i], NULL, 10);
    static const size_t shapes[][3] = {{500, 8, 2},   {2000, 20, 2},   {10000, 50, 2},
                                       {5000, 20, 5}, {100000, 10, 2}, {5000, 100, 10}};
    if (given[2] > 0) race(given[0], given[1], given[2], given[3]);
    for (size_t i = 0; given[2] == 0 && i < sizeof shapes / sizeof *shapes; i++)
        race(shapes[i][0], shapes[i][1], shapes[i][2], given[3]);
    return 0;
}
