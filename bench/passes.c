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

/* One way to make the pass, and its best time so far in ms. */
typedef struct way {
    slg_problem problem;
    double best;
} way;

static void prepare(way *w, const sample *s, int threads)
{
    slg_error err;
    require(slg_problem_create(&w->problem, s->data, slg_options_or_defaults(NULL), threads, &err),
            &err);
    slg_objective *objective = &w->problem.objective;
    objective->precision = s->X.type;
    for (size_t i = 0; i < objective->dim; i++)
        w->problem.driver.search.theta[i] =
            (slg_uniform(0, i) - 0.5) * 4 / sqrt((double)objective->terms);
    w->best = INFINITY;
}

static void time_pass(way *w)
{
    slg_error err;
    slg_search *search = &w->problem.driver.search;
    const double start = slg_now();
    require(slg_objective_evaluate(search->objective, search->theta, &search->f, search->gradient,
                                   &err),
            &err);
    w->best = fmin(w->best, 1e3 * (slg_now() - start));
}

/* The ways take turns, since the speed of a shared host changes by the second. */
static void time_shape(shape s, machine m, int threads)
{
    enum { BY_ROW, BY_COLUMN, SINGLE, ALONE, WAYS, ROUNDS = 12 };
    sample data[ALONE];
    way ways[WAYS];
    for (int w = 0; w < WAYS; w++) {
        if (w < ALONE)
            data[w] = make_sample(s.rows, s.cols, s.classes, w == SINGLE ? SLG_F32 : SLG_F64,
                                  w == BY_COLUMN);
        prepare(&ways[w], &data[w % ALONE], w == ALONE ? 1 : threads);
    }
    double bandwidth = 0;
    for (int round = 0; round < ROUNDS; round++) {
        bandwidth = fmax(bandwidth, measure_bandwidth(threads, data->X.ptr, 8 * s.rows * s.cols));
        for (int turn = 0; turn < 2 * WAYS; turn++) time_pass(&ways[turn / 2]);
    }
    for (int w = 0; w < WAYS; w++) slg_problem_free(&ways[w].problem);
    for (int w = 0; w < ALONE; w++) free_sample(&data[w]);

    const double entries = (double)(s.rows * s.cols), q = s.classes == 2 ? 1 : (double)s.classes;
    const double flops = 1e3 * (4 * entries * q / m.flops + (double)s.rows * q / m.exponentials);
    const double memory = 1e3 * 8 * entries / bandwidth, bound = fmax(memory, flops);
    const double by_row = ways[BY_ROW].best, by_column = ways[BY_COLUMN].best,
                 single = ways[SINGLE].best, alone = ways[ALONE].best;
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
