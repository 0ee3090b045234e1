/* The sum over ranks, by MPI_Allreduce. */
#include "core/numbers.h"
#include "model/options.h"

#include <omp.h>
#include <sched.h>
#include <softlogit_mpi.h>
#include <stdlib.h>

enum { LONGEST_MESSAGE = 1 << 27 }; /* in doubles: MPI counts in int */

struct slg_mpi {
    MPI_Comm comm;
    int rank, size, threads;
};

static slg_status check(int code, slg_error *err)
{
    if (code == MPI_SUCCESS) return SLG_OK;
    char reason[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    (void)MPI_Error_string(code, reason, &length);
    return slg_fail(err, SLG_ECOMM, "MPI failed: %s", reason);
}

static bool mpi_is_running(void)
{
    int initialized = 0, finalized = 0;
    (void)MPI_Initialized(&initialized);
    (void)MPI_Finalized(&finalized);
    return initialized && !finalized;
}

/* Each core is divided among the ranks that may run on it, which is right for any binding. */
static slg_status share_cores(slg_mpi *mpi, slg_error *err)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) CPU_ZERO(&allowed);
    /* Under OMP_PROC_BIND this thread is bound already, and only the places tell of the rest. */
    int users[CPU_SETSIZE];
    for (int place = 0; place < omp_get_num_places(); place++) {
        const int count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE) continue;
        omp_get_place_proc_ids(place, users);
        for (int i = 0; i < count; i++) CPU_SET(users[i], &allowed);
    }
    for (int core = 0; core < CPU_SETSIZE; core++) users[core] = CPU_ISSET(core, &allowed) != 0;

    MPI_Comm node = MPI_COMM_NULL;
    SLG_TRY(
        check(MPI_Comm_split_type(mpi->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node), err));
    const int code = MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, node);
    (void)MPI_Comm_free(&node);
    double cores = 1e-6; /* so that three thirds make one */
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &allowed)) cores += 1.0 / users[core];
    mpi->threads = (int)slg_max(1, slg_min((size_t)cores, omp_get_max_threads()));
    return check(code, err);
}

/* `ready` is whether this rank has the memory for it. */
static slg_status join(slg_mpi *mpi, int ready, slg_error *err)
{
    SLG_TRY(check(MPI_Comm_set_errhandler(mpi->comm, MPI_ERRORS_RETURN), err));
    SLG_TRY(check(MPI_Comm_rank(mpi->comm, &mpi->rank), err));
    SLG_TRY(check(MPI_Comm_size(mpi->comm, &mpi->size), err));
    SLG_TRY(check(MPI_Allreduce(MPI_IN_PLACE, &ready, 1, MPI_INT, MPI_LAND, mpi->comm), err));
    if (!ready) return slg_fail(err, SLG_ENOMEM, "a rank is out of memory for its communicator");
    return share_cores(mpi, err);
}

static slg_status check_start(slg_mpi **out, slg_error *err)
{
    if (!out) return slg_fail(err, SLG_EINVAL, "out must not be NULL");
    *out = NULL;
    if (mpi_is_running()) return SLG_OK;
    return slg_fail(err, SLG_EINVAL, "MPI is not running: call MPI_Init first");
}

slg_status slg_mpi_create(MPI_Comm comm, slg_mpi **out, slg_error *err)
{
    SLG_TRY(check_start(out, err));
    int inter = 0;
    if (comm != MPI_COMM_NULL) SLG_TRY(check(MPI_Comm_test_inter(comm, &inter), err));
    if (comm == MPI_COMM_NULL || inter)
        return slg_fail(err, SLG_EINVAL, "the communicator is null or an intercommunicator");

    slg_mpi mpi = {0};
    SLG_TRY(check(MPI_Comm_dup(comm, &mpi.comm), err));
    slg_mpi *kept = malloc(sizeof *kept);
    const slg_status status = join(&mpi, kept != NULL, err);
    if (status != SLG_OK || !kept) {
        (void)MPI_Comm_free(&mpi.comm);
        free(kept);
        return status;
    }
    *kept = mpi;
    *out = kept;
    return SLG_OK;
}

slg_status slg_mpi_create_fortran(MPI_Fint comm, slg_mpi **out, slg_error *err)
{
    SLG_TRY(check_start(out, err));
    return slg_mpi_create(MPI_Comm_f2c(comm), out, err);
}

void slg_mpi_free(slg_mpi *mpi)
{
    if (mpi && mpi_is_running()) (void)MPI_Comm_free(&mpi->comm);
    free(mpi);
}

int slg_mpi_sum(void *mpi, double *buffer, size_t count)
{
    for (size_t done = 0; done < count; done += LONGEST_MESSAGE)
        if (MPI_Allreduce(MPI_IN_PLACE, buffer + done, (int)slg_min(LONGEST_MESSAGE, count - done),
                          MPI_DOUBLE, MPI_SUM, ((const slg_mpi *)mpi)->comm) != MPI_SUCCESS)
            return 1;
    return 0;
}

slg_status slg_mpi_attach(slg_mpi *mpi, slg_options *options, slg_error *err)
{
    if (!mpi || !options) return slg_fail(err, SLG_EINVAL, "mpi and options must not be NULL");
    slg_options_set_ranks(options, slg_mpi_sum, mpi, mpi->rank, mpi->size);
    if (options->threads > 0) return SLG_OK;
    return slg_options_set_number(options, "threads", mpi->threads, err);
}
