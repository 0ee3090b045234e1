/* softlogit_mpi: one fit over rows that are spread across MPI ranks (docs/mpi.md).
 *
 *     slg_mpi_create(MPI_COMM_WORLD, &mpi, &err);
 *     slg_mpi_attach(mpi, options, &err);
 *     slg_fit(own_rows, options, &model, &err);      every rank gets the same model, or error
 *
 * The conventions of softlogit.h hold. MPI is called only on the thread that calls the library, so
 * MPI_THREAD_FUNNELED is enough. */
#ifndef SOFTLOGIT_MPI_H
#define SOFTLOGIT_MPI_H

#include <mpi.h>
#include <softlogit.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A private duplicate of a communicator. It serves one fit at a time. */
typedef struct slg_mpi slg_mpi;

/** Collective over `comm`, which must be an intracommunicator. It fails on all ranks or on none. */
SLG_API slg_status slg_mpi_create(MPI_Comm comm, slg_mpi **out, slg_error *err);
/** The same for a Fortran handle: the INTEGER of `use mpi`, or MPI_VAL of `use mpi_f08`. */
SLG_API slg_status slg_mpi_create_fortran(MPI_Fint comm, slg_mpi **out, slg_error *err);
/** Collective. Call it before MPI_Finalize. */
SLG_API void slg_mpi_free(slg_mpi *mpi);

/** Makes fits with `options`, which borrow `mpi`, collective. Unless "threads" is given, the ranks
 *  on a node share its cores. */
SLG_API slg_status slg_mpi_attach(slg_mpi *mpi, slg_options *options, slg_error *err);

/** An slg_sum_fn whose context is an slg_mpi, as slg_reader_set_ranks takes. */
SLG_API int slg_mpi_sum(void *mpi, double *buffer, size_t count);

#ifdef __cplusplus
}
#endif
#endif
