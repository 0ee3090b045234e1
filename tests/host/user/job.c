/* Fits and predicts; valid as C and as C++. Of the rows at x = 1, three in four are positive. */
#include <softlogit.h>
#include <stdio.h>

#ifdef WITH_IO
#include <softlogit_io.h>
#endif

int main(void)
{
    const double X[] = {0, 0, 0, 0, 1, 1, 1, 1}, y[] = {0, 0, 0, 1, 0, 1, 1, 1};
    double p[2] = {0, 0};
    slg_data *data = NULL;
    slg_options *options = NULL;
    slg_model *model = NULL;
    slg_error err;
    int failed = slg_data_dense(slg_row_major(X, SLG_F64, 8, 1), &data, &err) ||
                 slg_data_set(data, SLG_LABELS, slg_vector(y, SLG_F64, 8), &err) ||
                 slg_options_create(&options, &err) ||
                 slg_options_set(options, "penalty", "none", &err) ||
                 slg_fit(data, options, &model, &err);
#ifdef WITH_IO
    failed = failed || slg_model_save(model, "model.json", &err);
    slg_model_free(model);
    model = NULL;
    failed = failed || slg_model_load("model.json", &model, &err);
#endif
    failed = failed ||
             slg_predict(model, slg_row_major(X + 7, SLG_F64, 1, 1), SLG_PROBABILITIES, p, &err);
    if (failed) (void)fprintf(stderr, "%s\n", err.message);
    else printf("%.6f\n", p[1]);
    slg_model_free(model);
    slg_options_free(options);
    slg_data_free(data);
    return failed;
}
