/* Real MPI, on four ranks. tests/host/test_ranks.c tries many more fits and faults, with threads as
 * the ranks. */
#include "host/rows.h"
#include "model/options.h"

#include <math.h>
#include <omp.h>
#include <softlogit_mpi.h>

static int rank, size;

static slg_mpi *mpi_of(MPI_Comm comm)
{
    slg_mpi *mpi = NULL;
    assert_ok(slg_mpi_create(comm, &mpi, &error));
    return mpi;
}

static slg_options *attached(slg_mpi *mpi, const char *settings)
{
    slg_options *options = options_from(settings);
    assert_ok(slg_mpi_attach(mpi, options, &error));
    return options;
}

/* Shards grow with the rank, and the first of several is empty. */
static slg_data *shard_of(const rows *r, storage kind, int64_t ranks)
{
    const int64_t own = rank, parts = ranks * (ranks - 1);
    if (ranks == 1) return data_of(r, kind, 0, r->count);
    return data_of(r, kind, r->count * own * (own - 1) / parts, r->count * own * (own + 1) / parts);
}

static void check_fit(slg_mpi *mpi, int ranks, const rows *r, storage kind, const char *settings)
{
    slg_data *all = data_of(r, kind, 0, r->count), *own = shard_of(r, kind, ranks);
    slg_options *options = attached(mpi, settings);
    slg_model *alone = fitted(all, settings), *model = NULL;
    assert_ok(slg_fit(own, options, &model, &error));
    assert_like_alone(model, alone, settings, ranks);
    slg_model_free(alone), slg_model_free(model);
    slg_options_free(options);
    slg_data_free(all), slg_data_free(own);
}

static void one_to_four_ranks_reach_the_optimum_of_one_process(void **state)
{
    rows r = make_rows(600, 8, 3, true);
    for (int ranks = 1; ranks <= size; ranks++) {
        MPI_Comm comm = MPI_COMM_NULL;
        MPI_Comm_split(MPI_COMM_WORLD, rank < ranks ? 0 : MPI_UNDEFINED, rank, &comm);
        if (comm == MPI_COMM_NULL) continue;
        slg_mpi *mpi = mpi_of(comm);
        MPI_Comm_free(&comm); /* the library has its own */
        check_fit(mpi, ranks, &r, DENSE, "");
        check_fit(mpi, ranks, &r, SPARSE, "solver=lbfgs tol=1e-6");
        check_fit(mpi, ranks, &r, DENSE, "penalty=l1 C=0.05 tol=1e-6");
        slg_mpi_free(mpi);
    }
    free_rows(&r);
}

static void a_failure_on_one_rank_reaches_all_and_the_next_fit_works(void **state)
{
    rows r = make_rows(120, 4, 2, false);
    slg_mpi *mpi = mpi_of(MPI_COMM_WORLD);
    slg_data *own = shard_of(&r, DENSE, size);
    slg_options *options = attached(mpi, ""), *odd = attached(mpi, rank == 2 ? "C=2" : "C=1");
    slg_model *model = NULL;
    assert_fails(slg_fit(own, odd, &model, &error), SLG_EOPTION, "rank 2: the option C differs");
    r.X[119 * 4] = NAN;
    assert_fails(slg_fit(own, options, &model, &error), SLG_EINVAL, "rank 3: X holds NaN");
    r.X[119 * 4] = 0;
    check_fit(mpi, size, &r, DENSE, "");
    slg_options_free(options), slg_options_free(odd);
    slg_data_free(own);
    slg_mpi_free(mpi);
    free_rows(&r);
}

static void the_ranks_share_the_cores_unless_told_otherwise(void **state)
{
    slg_mpi *mpi = mpi_of(MPI_COMM_WORLD);
    slg_options *shared = attached(mpi, ""), *told = attached(mpi, "threads=5");
    assert_in_range(shared->threads, 1,
                    omp_get_num_procs() < size ? 1 : omp_get_num_procs() / size);
    assert_int_equal(told->threads, 5);
    slg_options_free(shared), slg_options_free(told);
    slg_mpi_free(mpi);
}

static void a_null_communicator_is_refused(void **state)
{
    slg_mpi *mpi = NULL;
    assert_fails(slg_mpi_create(MPI_COMM_NULL, &mpi, &error), SLG_EINVAL, "null");
}

int main(void)
{
    slg_mpi *too_early = NULL;
    assert_fails(slg_mpi_create(MPI_COMM_WORLD, &too_early, &error), SLG_EINVAL, "MPI_Init");
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_to_four_ranks_reach_the_optimum_of_one_process),
        cmocka_unit_test(a_failure_on_one_rank_reaches_all_and_the_next_fit_works),
        cmocka_unit_test(the_ranks_share_the_cores_unless_told_otherwise),
        cmocka_unit_test(a_null_communicator_is_refused)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return failures;
}
