/* softlogit-mpi: the softlogit command, with the rows of `fit` spread over the ranks. */
#include "cli.h"

#include <softlogit_mpi.h>
#include <stdlib.h>

static slg_status attach(void *mpi, slg_options *options, slg_error *err)
{
    return slg_mpi_attach(mpi, options, err);
}

int main(int argc, char **argv)
{
    int provided = 0;
    cli_ranks ranks = {.sum = slg_mpi_sum, .attach = attach};
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &ranks.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks.size);
    slg_mpi *mpi = NULL;
    slg_error err;
    if (slg_mpi_create(MPI_COMM_WORLD, &mpi, &err) != SLG_OK) {
        (void)fprintf(stderr, "softlogit: %s\n", err.message);
        return EXIT_FAILURE;
    }
    ranks.context = mpi;

    /* A rank that fails exits without MPI_Finalize, which might wait for ever; mpirun then ends the
     * others, and returns its status. */
    const int status = cli_main(argc, argv, &ranks);
    slg_mpi_free(mpi);
    MPI_Finalize();
    return status;
}
