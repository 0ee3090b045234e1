/* The smallest whole program: fit, and predict for a new row. */
#include <softlogit.h>
#include <stdio.h>

int main(void)
{
    const double hours[] = {0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4}, passed[] = {0, 0, 0, 1, 0, 1, 1, 1};
    double student = 3.2, p[2];
    slg_data *data = NULL;
    slg_model *model = NULL;
    slg_error err;
    const int failed =
        slg_data_dense(slg_row_major(hours, SLG_F64, 8, 1), &data, &err) ||
        slg_data_set(data, SLG_LABELS, slg_vector(passed, SLG_F64, 8), &err) ||
        slg_fit(data, NULL, &model, &err) ||
        slg_predict(model, slg_row_major(&student, SLG_F64, 1, 1), SLG_PROBABILITIES, p, &err);
    if (failed) (void)fprintf(stderr, "%s\n", err.message);
    else printf("P(pass | %g hours) = %.3f\n", student, p[1]);
    slg_model_free(model);
    slg_data_free(data);
    return failed;
}
