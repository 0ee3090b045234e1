/* The textbook's eight models of the iris flowers. */
#include "example.h"

enum { TEST_ROWS = 38 }; /* a quarter, rounded up */

typedef struct lesson {
    const char *title;
    int first_column;
    bool binary, split;
    const char *options[4]; /* names and values */
} lesson;

static const lesson lessons[] = {
    {"1. Virginica, by petal width", PETAL_WIDTH, true, false, {"penalty", "none"}},
    {"2. Virginica, by length and width", PETAL_LENGTH, true, false, {"C", "1e10"}},
    {"3. Softmax", PETAL_LENGTH, false, false, {"C", "10", "solver", "lbfgs"}},
    {"4. By width, on held-out rows", PETAL_WIDTH, true, true, {"C", "1"}},
    {"5. By both, on held-out rows", PETAL_LENGTH, true, true, {"C", "2"}},
    {"6. Softmax, on held-out rows", PETAL_LENGTH, false, true, {"C", "30"}},
    {"7. One-vs-rest", PETAL_LENGTH, false, false, {"C", "10", "multi_class", "ovr"}},
    {"8. One-vs-one", PETAL_LENGTH, false, false, {"C", "10", "multi_class", "ovo"}}};

static slg_model *fit(const lesson *l, const slg_data *data)
{
    slg_options *options = NULL;
    slg_model *model = NULL;
    check(slg_options_create(&options, &err));
    for (int i = 0; i < 4 && l->options[i]; i += 2)
        check(slg_options_set(options, l->options[i], l->options[i + 1], &err));
    check(slg_fit(data, options, &model, &err));
    slg_options_free(options);
    return model;
}

static void print_score(const slg_model *model, const slg_data *data)
{
    slg_report *score = NULL;
    check(slg_score(model, data, NULL, &score, &err));
    const double rows = slg_report_number(score, "rows");
    printf("  %.0f of %.0f right\n", rows * slg_report_number(score, "accuracy"), rows);
    slg_report_free(score);
}

/* The first of 1000 even widths from 0 to 3 cm that is predicted to be virginica. */
static void print_boundary(const slg_model *model)
{
    enum { POINTS = 1000 };
    double widths[POINTS], predicted[POINTS];
    for (int i = 0; i < POINTS; i++) widths[i] = 3.0 * i / (POINTS - 1);
    check(
        slg_predict(model, slg_vector(widths, SLG_F64, POINTS), SLG_PREDICTIONS, predicted, &err));
    int first = 0;
    while (first < POINTS - 1 && predicted[first] == 0) first++;
    printf("  virginica from %.6f cm\n", widths[first]);
}

static void print_new_flower(const slg_model *model)
{
    const double petal[] = {5, 2};
    const slg_array flower = slg_row_major(petal, SLG_F64, 1, 2);
    double species = 0, values[SPECIES];
    check(slg_predict(model, flower, SLG_PREDICTIONS, &species, &err));
    printf("  a petal of 5 x 2 cm is %s\n", species_names[(int)species]);
    check(slg_predict(model, flower, SLG_PROBABILITIES, values, &err));
    print_numbers("probabilities", values, SPECIES);
    check(slg_predict(model, flower, SLG_SCORES, values, &err));
    print_numbers("scores", values, SPECIES);
}

static void teach(const lesson *l, const iris *flowers)
{
    slg_data *all = labelled(measurements_from(flowers, l->first_column),
                             l->binary ? flowers->is_virginica : flowers->species);
    slg_data *train = NULL, *test = NULL;
    if (l->split) {
        int64_t order[FLOWERS];
        check(slg_split(FLOWERS, TEST_ROWS, 42, (slg_array){0}, order, &err));
        check(slg_data_subset(all, slg_vector(order, SLG_I64, TEST_ROWS), &test, &err));
        check(slg_data_subset(all, slg_vector(order + TEST_ROWS, SLG_I64, FLOWERS - TEST_ROWS),
                              &train, &err));
    }
    slg_model *model = fit(l, train ? train : all);

    printf("%s\n", l->title);
    print_entry(slg_model_report(model), "coef");
    print_entry(slg_model_report(model), "intercept");
    print_score(model, test ? test : all);
    if (l->first_column == PETAL_WIDTH) print_boundary(model);
    if (!l->binary) print_new_flower(model);

    slg_model_free(model);
    slg_data_free(train);
    slg_data_free(test);
    slg_data_free(all);
}

int main(int argc, char **argv)
{
    iris flowers;
    read_named_iris(argc, argv, &flowers);
    for (size_t i = 0; i < sizeof lessons / sizeof *lessons; i++) teach(&lessons[i], &flowers);
    return EXIT_SUCCESS;
}
