/* The pieces of softmax regression, and an optimiser of one's own driven by the cost's gradient. */
#include "example.h"

static slg_array row(const double *values, int64_t length)
{
    return slg_row_major(values, SLG_F64, 1, length);
}

static void print_function(const char *name, slg_function function, slg_array x)
{
    double out[4];
    check(slg_apply(function, x, out, &err));
    print_numbers(name, out, x.cols);
}

static void show_functions(void)
{
    const double t[] = {-40, 0, 2}, chances[] = {0.25, 0.5, 0.75}, scores[] = {709, 3, 4, 100};
    printf("Of -40, 0 and 2\n");
    print_function("sigmoid", SLG_SIGMOID, row(t, 3));
    print_function("log-sigmoid", SLG_LOG_SIGMOID, row(t, 3));
    printf("Of 0.25, 0.5 and 0.75\n");
    print_function("odds", SLG_ODDS, row(chances, 3));
    print_function("logit", SLG_LOGIT, row(chances, 3));
    printf("Of 709, 3, 4 and 100\n");
    print_function("softmax", SLG_SOFTMAX, row(scores, 4));
    print_function("log-softmax", SLG_LOG_SOFTMAX, row(scores, 4));
}

static void show_distributions(void)
{
    const double label = 2, classes[] = {1, 2, 3, 4}, p[] = {0.1, 0.4, 0.5},
                 q[] = {0.8, 0.15, 0.05};
    double out[4];
    printf("Label 2 of 1 to 4\n");
    check(slg_one_hot(row(&label, 1), slg_vector(classes, SLG_F64, 4), out, &err));
    print_numbers("one-hot", out, 4);
    printf("Of p = (0.1, 0.4, 0.5) and q = (0.8, 0.15, 0.05)\n");
    check(slg_cross_entropy(row(p, 3), row(q, 3), out, &err));
    print_numbers("cross-entropy", out, 1);
    check(slg_kl_divergence(row(p, 3), row(q, 3), out, &err));
    print_numbers("KL divergence", out, 1);
}

/* Steepest descent, each step to the minimum of the quadratic model: t = g'g / g'Hg. */
static void descend(const slg_data *data)
{
    enum { TERMS = 3, SIZE = SPECIES * TERMS }; /* two petal measurements, then the intercept */
    double theta[SIZE] = {0}, g[SIZE], Hg[SIZE], cost = 0;
    const slg_array at = slg_row_major(theta, SLG_F64, SPECIES, TERMS);
    printf("The mean cross-entropy under steepest descent\n");
    for (int step = 0; step <= 1000; step++) {
        check(slg_cost_and_gradient(data, NULL, at, &cost, g, &err));
        if (step % 250 == 0) printf("  step %4d: %.6f\n", step, cost);
        check(slg_hessian_product(data, NULL, at, slg_row_major(g, SLG_F64, SPECIES, TERMS), Hg,
                                  &err));
        double gg = 0, gHg = 0;
        for (int i = 0; i < SIZE; i++) gg += g[i] * g[i], gHg += g[i] * Hg[i];
        for (int i = 0; i < SIZE; i++) theta[i] -= gg / gHg * g[i];
    }
}

int main(int argc, char **argv)
{
    iris flowers;
    read_named_iris(argc, argv, &flowers);
    show_functions();
    show_distributions();
    slg_data *data = labelled(measurements_from(&flowers, PETAL_LENGTH), flowers.species);
    descend(data);
    slg_data_free(data);
    return EXIT_SUCCESS;
}
