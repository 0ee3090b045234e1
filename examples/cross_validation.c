/* Which measurements matter, by an L1 path; and how strong a penalty, by cross-validation. */
#include "example.h"

int main(int argc, char **argv)
{
    iris flowers;
    read_named_iris(argc, argv, &flowers);
    slg_data *data = labelled(measurements_from(&flowers, SEPAL_LENGTH), flowers.is_virginica);
    slg_options *options = NULL;
    check(slg_options_create(&options, &err));
    check(slg_options_set(options, "penalty", "l1", &err));
    check(slg_options_set_number(options, "n_Cs", 6, &err));

    slg_report *path = NULL;
    check(slg_path(data, options, &path, &err));
    printf("The path\n");
    print_entry(path, "Cs");
    print_entry(path, "nonzeros");

    slg_model *model = NULL;
    check(slg_cross_validate(data, options, NULL, &model, &err));
    printf("Log loss over five folds, and the model refitted at the best C\n");
    print_entry(slg_model_report(model), "cv_mean");
    print_entry(slg_model_report(model), "cv_std_error");
    print_entry(slg_model_report(model), "C");
    print_entry(slg_model_report(model), "coef");

    slg_model_free(model);
    slg_report_free(path);
    slg_options_free(options);
    slg_data_free(data);
    return EXIT_SUCCESS;
}
