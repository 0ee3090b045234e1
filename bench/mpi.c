/* Times the default fit of a file over the ranks, and counts its messages.
 * Usage: mpirun -np RANKS --bind-to none bench_mpi X.npy LABELS.npy [REPEATS] */
#include "core/numbers.h"
#include "machine.h"

#include <math.h>
#include <softlogit_io.h>
#include <softlogit_mpi.h>
#include <stdio.h>
#include <stdlib.h>

static slg_error err;
static slg_mpi *mpi;
static int rank, size;

typedef struct traffic {
    double messages, bytes, seconds;
} traffic;

/* A message is small if it is shorter than the coefficients, and large if over twice as long. */
enum { SMALL, PASS, LARGE, SIZES };

typedef struct meter {
    size_t coefficients;
    traffic of[SIZES];
} meter;

static int metered_sum(void *context, double *buffer, size_t count)
{
    meter *m = context;
    const size_t longest_pass = 2 * (m->coefficients + size + 1);
    traffic *t = &m->of[count < m->coefficients ? SMALL : count <= longest_pass ? PASS : LARGE];
    const double started = slg_now();
    const int failed = slg_mpi_sum(mpi, buffer, count);
    *t = (traffic){t->messages + 1, t->bytes + 8 * (double)count, t->seconds + slg_now() - started};
    return failed;
}

static void race(const slg_data *data, long repeats)
{
    slg_options *options = NULL;
    require(slg_options_create(&options, &err), &err);
    require(slg_mpi_attach(mpi, options, &err), &err);
    meter m = {0}, best = {0};
    slg_options_set_ranks(options, metered_sum, &m, rank, size);
    double least = INFINITY;
    slg_model *model = NULL;
    for (long repeat = 0; repeat <= repeats; repeat++) { /* the first finds the model's shape */
        slg_model_free(model);
        MPI_Barrier(MPI_COMM_WORLD);
        const double started = slg_now();
        require(slg_fit(data, options, &model, &err), &err);
        const double seconds = slg_now() - started;
        if (repeat > 0 && seconds < least) least = seconds, best = m;
        slg_array coef;
        require(slg_report_get(slg_model_report(model), "coef", &coef, &err), &err);
        m = (meter){.coefficients = coef.rows * coef.cols};
    }
    const slg_report *fit = slg_model_report(model);
    if (rank == 0)
        printf("%d ranks: %.4f s, objective %.10g, %.1f passes, %.1f Hessian products\n", size,
               least, slg_report_number(fit, "objective"), slg_report_number(fit, "passes"),
               slg_report_number(fit, "hessian_products"));
    static const char *const names[] = {"small", "pass", "large"};
    for (int s = 0; rank == 0 && size > 1 && s < SIZES; s++)
        printf("  %-5s %4.0f messages, %10.0f bytes, %.4f s with waiting\n", names[s],
               best.of[s].messages, best.of[s].bytes, best.of[s].seconds);
    slg_model_free(model);
    slg_options_free(options);
}

int main(int argc, char **argv)
{
    if (argc < 3) require(SLG_EINVAL, &(slg_error){"usage: bench_mpi X.npy LABELS.npy [REPEATS]"});
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    require(slg_mpi_create(MPI_COMM_WORLD, &mpi, &err), &err);

    slg_reader *reader = NULL;
    slg_table *table = NULL;
    slg_design *design = NULL;
    require(slg_reader_create(&reader, &err), &err);
    require(slg_reader_set(reader, "labels", argv[2], &err), &err);
    slg_reader_set_ranks(reader, slg_mpi_sum, mpi, rank, size);
    require(slg_table_read(argv[1], reader, NULL, &table, &err), &err);
    require(slg_table_encode(table, (slg_array){0}, (slg_array){0}, &design, &err), &err);
    race(slg_design_data(design), argc > 3 ? (long)slg_max(1, strtoul(argv[3], NULL, 10)) : 3);

    slg_design_free(design);
    slg_table_free(table);
    slg_reader_free(reader);
    slg_mpi_free(mpi);
    return MPI_Finalize();
}
