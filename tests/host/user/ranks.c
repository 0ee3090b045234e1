/* The same job with four of the rows on each of two ranks; valid as C and as C++. */
#include <softlogit_mpi.h>
#include <stdio.h>

int main(void)
{
    const double X[2][4] = {{0, 0, 0, 0}, {1, 1, 1, 1}}, y[2][4] = {{0, 0, 0, 1}, {0, 1, 1, 1}};
    double p[2] = {0, 0};
    int rank = 0, provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    slg_mpi *mpi = NULL;
    slg_data *data = NULL;
    slg_options *options = NULL;
    slg_model *model = NULL;
    slg_error err;
    if (slg_mpi_create(MPI_COMM_WORLD, &mpi, &err) ||
        slg_data_dense(slg_row_major(X[rank], SLG_F64, 4, 1), &data, &err) ||
        slg_data_set(data, SLG_LABELS, slg_vector(y[rank], SLG_F64, 4), &err) ||
        slg_options_create(&options, &err) || slg_options_set(options, "penalty", "none", &err) ||
        slg_mpi_attach(mpi, options, &err) || slg_fit(data, options, &model, &err) ||
        slg_predict(model, slg_row_major(X[1], SLG_F64, 1, 1), SLG_PROBABILITIES, p, &err)) {
        (void)fprintf(stderr, "%s\n", err.message);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    if (rank == 0) printf("%.6f\n", p[1]);
    slg_model_free(model);
    slg_options_free(options);
    slg_data_free(data);
    slg_mpi_free(mpi);
    return MPI_Finalize();
}
