/* What a fit would do on 64 cores, measured on one. The linker puts the functions below in place of
 * the library's parallel loops: they run the tasks of a 64-thread fit in turn, and time each.
 *
 *     scaling [ROWS COLUMNS CLASSES NON-ZEROS THREADS]      NON-ZEROS a row, or 0 for dense
 */
#include "machine.h"

#include "core/numbers.h"
#include "core/parallel.h"
#include "core/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Seconds in loops that can use several threads, and what their busiest threads would take. */
static double shared, span;
static bool inside;

static double cpu_seconds(void)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void simulated_parallel(int threads, size_t count, slg_task body,
                        void *context) __asm__("__wrap_slg_parallel");
void simulated_parallel(int threads, size_t count, slg_task body, void *context)
{
    const bool was_inside = inside, timed = !inside && threads > 1 && count > 1;
    double busy[SLG_MAX_THREADS] = {0}, longest = 0;
    inside = inside || timed;
    for (size_t task = 0; task < count; task++) {
        int worker = 0;
        for (int other = 1; timed && other < threads; other++)
            if (busy[other] < busy[worker]) worker = other;
        const double began = cpu_seconds();
        body(context, task, worker);
        const double took = timed ? cpu_seconds() - began : 0;
        shared += took;
        longest = fmax(longest, busy[worker] += took);
    }
    span += longest;
    inside = was_inside;
}

typedef struct chunks {
    slg_chunk_term term;
    const void *context;
    size_t length, count;
    double sum;
} chunks;

static void add_chunk(void *context, size_t chunk, int worker)
{
    (void)worker;
    chunks *c = context;
    c->sum += c->term(c->context, slg_part(c->length, 8, chunk, c->count));
}

double simulated_sum(int threads, size_t count, size_t width, slg_chunk_term term,
                     const void *context) __asm__("__wrap_slg_sum_chunks");
double simulated_sum(int threads, size_t count, size_t width, slg_chunk_term term,
                     const void *context)
{
    chunks c = {term, context, count, slg_chunk_count(count * width), 0};
    simulated_parallel(threads, c.count, add_chunk, &c);
    return c.sum;
}

/* Words that follow Zipf's law, a third of which depend on the class. It lasts until exit. */
static slg_data *make_words(size_t rows, size_t cols, size_t classes, size_t length)
{
    static int32_t *starts, *indices, *labels;
    static float *values;
    starts = calloc(rows + 1, sizeof *starts), labels = calloc(rows, sizeof *labels);
    indices = calloc(rows * length, sizeof *indices),
    values = calloc(rows * length, sizeof *values);
    if (!starts || !labels || !indices || !values) exit(EXIT_FAILURE);
    for (size_t i = 0, e = 0; i < rows; starts[++i] = (int32_t)e) {
        labels[i] = (int32_t)(slg_hash(1, i) % classes);
        for (; e < (i + 1) * length; e++) {
            const size_t word = (size_t)pow((double)cols, slg_uniform(2, e));
            indices[e] = (int32_t)(slg_hash(e % 3 ? 0 : labels[i], word) % cols);
            values[e] = 1 / sqrtf((float)length);
        }
    }
    slg_error err;
    slg_data *data = NULL;
    const int64_t m = (int64_t)rows, entries = (int64_t)(rows * length);
    require(slg_data_sparse(SLG_CSR, m, (int64_t)cols, slg_vector(starts, SLG_I32, m + 1),
                            slg_vector(indices, SLG_I32, entries),
                            slg_vector(values, SLG_F32, entries), &data, &err),
            &err);
    require(slg_data_set(data, SLG_LABELS, slg_vector(labels, SLG_I32, m), &err), &err);
    return data;
}

static double peak_megabytes(void)
{
    struct rusage usage;
    (void)getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss * 1024 / 1e6;
}

static void measure(const size_t *shape, int threads)
{
    slg_data *data = shape[3] ? make_words(shape[0], shape[1], shape[2], shape[3])
                              : make_sample(shape[0], shape[1], shape[2], SLG_F64, false).data;
    slg_error err;
    slg_options *options = NULL;
    slg_model *model = NULL;
    require(slg_options_create(&options, &err), &err);
    require(slg_options_set_number(options, "threads", threads, &err), &err);
    const double before = peak_megabytes(), began = cpu_seconds();
    require(slg_fit(data, options, &model, &err), &err);
    const double total = cpu_seconds() - began, serial = total - shared;
    if (threads == 1) printf(" %.2f | %.0f |", total, peak_megabytes() - before);
    else
        printf(" %.2f | %.0f | %.1f%% | %.3f |\n", total, peak_megabytes() - before,
               100 * serial / total, serial + span);
}

/* Each fit has a process of its own, for the sake of the peak. */
static void report(const char *program, const char *const *shape)
{
    printf("| %s x %s, %s%s |", shape[0], shape[1], shape[2], *shape[3] > '0' ? ", sparse" : "");
    for (int many = 0; many < 2; many++) {
        (void)fflush(stdout);
        if (fork() == 0)
            _exit(execlp(program, program, shape[0], shape[1], shape[2], shape[3],
                         many ? "64" : "1", NULL));
        (void)wait(NULL);
    }
}

int main(int argc, char **argv)
{
    if (argc == 6) {
        size_t given[5];
        for (int i = 0; i < 5; i++) given[i] = strtoul(argv[i + 1], NULL, 10);
        measure(given, (int)given[4]);
        return 0;
    }
    static const char *const shapes[][4] = {
        {"60000", "784", "10", "0"},     {"60000", "784", "2", "0"},
        {"2000000", "28", "2", "0"},     {"50000", "256", "100", "0"},
        {"200000", "30000", "40", "12"}, {"500000", "1000000", "2", "25"}};
    puts("| Shape | 1 thread: s | MB | 64 threads: s in all | MB | Serial share | Longest path, s "
         "|\n"
         "|---|--:|--:|--:|--:|--:|--:|");
    for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) report(argv[0], shapes[s]);
    return 0;
}
