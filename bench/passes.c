/* Times a loss-and-gradient pass beside the machine's bounds.
 *
 *     passes [ROWS COLUMNS CLASSES]
 */
#include "machine.h"

#include "core/numbers.h"
#include "core/random.h"
#include "model/problem.h"

#include <stdlib.h>

typedef struct shape {
    size_t rows, cols, classes;
} shape;

static double time_pass(const sample *s, slg_type precision, int threads)
{
    slg_error err;
    slg_problem problem;
    require(slg_problem_create(&problem, s->data, slg_options_or_defaults(NULL), threads, &err),
            &err);
    slg_objective *objective = &problem.objective;
    slg_search *search = &problem.driver.search;
    objective->precision = precision;
    for (size_t i = 0; i < objective->dim; i++)
        search->theta[i] = (slg_uniform(0, i) - 0.5) * 4 / sqrt((double)objective->terms);
    double best = INFINITY;
    for (int repeat = 0; repeat < 6; repeat++) {
        const double start = slg_now();
        require(
            slg_objective_evaluate(objective, search->theta, &search->f, search->gradient, &err),
            &err);
        best = fmin(best, slg_now() - start);
    }
    slg_problem_free(&problem);
    return 1e3 * best;
}

static void time_shape(shape s, machine m, int threads)
{
    const double entries = (double)(s.rows * s.cols), q = s.classes == 2 ? 1 : (double)s.classes;
    const double flops = 1e3 * (4 * entries * q / m.flops + (double)s.rows * q / m.exponentials);
    sample data = make_sample(s.rows, s.cols, s.classes, SLG_F64, false);
    const double memory =
        1e3 * 8 * entries / measure_bandwidth(threads, data.X.ptr, 8 * s.rows * s.cols);
    const double by_row = time_pass(&data, SLG_F64, threads), alone = time_pass(&data, SLG_F64, 1);
    free_sample(&data);
    data = make_sample(s.rows, s.cols, s.classes, SLG_F64, true);
    const double by_column = time_pass(&data, SLG_F64, threads);
    free_sample(&data);
    data = make_sample(s.rows, s.cols, s.classes, SLG_F32, false);
    const double single = time_pass(&data, SLG_F32, threads), bound = fmax(memory, flops);
    free_sample(&data);
    printf("| %zu x %zu, %zu | %.1f | %.1f | %.1f (%.2f) | %.1f (%.2f) | %.1f (%.2f) | %.2f |\n",
           s.rows, s.cols, s.classes, memory, flops, by_row, by_row / bound, by_column,
           by_column / bound, single, by_row / single, alone / by_row);
    (void)fflush(stdout);
}

int main(int argc, char **argv)
{
    static const shape shapes[] = {
        {60000, 784, 10}, {60000, 784, 2}, {2000000, 28, 2}, {400000, 56, 10}, {50000, 512, 100}};
    slg_scope scope;
    slg_enter(&scope, 0);
    const machine one = measure_machine(1), all = measure_machine(scope.threads);
    printf(
        "%s, %d threads: %.0f GB/s; dgemm %.0f GFLOP/s, %.2f times one thread's; %.2f G exp/s\n\n",
        slg_isa_name(slg_best_isa()), scope.threads, all.bytes / 1e9, all.flops / 1e9,
        all.flops / one.flops, all.exponentials / 1e9);
    puts("| Shape | Memory bound, ms | Flop bound | By row (x bound) | By column (x bound) | "
         "float32 (gain) | Gain from threads |\n"
         "|---|---|---|---|---|---|---|");
    if (argc == 4)
        time_shape((shape){strtoul(argv[1], NULL, 10), strtoul(argv[2], NULL, 10),
                           strtoul(argv[3], NULL, 10)},
                   all, scope.threads);
    for (size_t i = 0; argc != 4 && i < sizeof shapes / sizeof *shapes; i++)
        time_shape(shapes[i], all, scope.threads);
    slg_leave(&scope);
    return 0;
}
