#include "support/hostile.h"

#include <math.h>
#include <stdlib.h>

bool chance(generator *g, double probability) { return draw_uniform(g) < probability; }
double power_of_ten(generator *g, double low, double high)
{
    return pow(10, low + (high - low) * draw_uniform(g));
}

/* Gives the columns awkward scales, means and copies. Returns the largest scale. */
static double spoil_columns(generator *g, toy *t)
{
    const bool scaled = chance(g, 0.6), shifted = chance(g, 0.4), heavy = chance(g, 0.2),
               thin = chance(g, 0.2);
    const double correlation = chance(g, 0.3) ? 1 - power_of_ten(g, -6, 0) : 0;
    double largest = 0;
    for (size_t j = t->cols; j-- > 0;) {
        const double scale = scaled ? power_of_ten(g, -6, 6) : 1;
        const double mean = shifted && chance(g, 0.5) ? power_of_ten(g, 0, 6) : 0;
        const bool constant = chance(g, 0.05), copy = j + 1 < t->cols && chance(g, 0.05);
        for (double *x = t->X + j; x < t->X + t->rows * t->cols; x += t->cols) {
            double z = correlation * x[-(ptrdiff_t)j] + sqrt(1 - correlation * correlation) * *x;
            if (heavy) z = z * z * z;
            if (thin && chance(g, 0.8)) z = 0;
            *x = copy ? x[1] : scale * (mean + (constant ? 1 : z));
        }
        largest = fmax(largest, scale);
    }
    return largest;
}

static void spoil_rows(generator *g, toy *t)
{
    if (chance(g, 0.2)) /* class 0 keeps only the first row */
        for (size_t i = 1; i < t->rows; i++) t->labels[i] += t->labels[i] == 0;
    if (!chance(g, 0.3)) return;
    t->weights = calloc(t->rows, sizeof *t->weights);
    for (size_t i = 0; i < t->rows; i++)
        t->weights[i] = i >= t->classes && chance(g, 0.1) ? 0 : power_of_ten(g, -2, 2);
}

double spoil(generator *g, toy *t)
{
    const double scale = spoil_columns(g, t);
    spoil_rows(g, t);
    return scale;
}

void make_wordy(generator *g, toy *t, double common)
{
    for (size_t i = 0; i < t->rows; i++)
        for (size_t j = 0; j < t->cols; j++) {
            double *x = t->X + i * t->cols + j;
            *x = chance(g, common / (common + (double)j)) ? fabs(*x) : 0;
            if (i >= t->classes && *x > 1.5 && chance(g, 0.7))
                t->labels[i] = (int32_t)(j % t->classes);
        }
}

toy hostile_toy(generator *g, double *scale)
{
    const size_t classes = chance(g, 0.5) ? 2 : draw_between(g, 3, 5);
    const size_t rows = classes - 1 + (size_t)power_of_ten(g, 0, chance(g, 0.03) ? 3.7 : 2.5);
    const size_t cols = (size_t)power_of_ten(g, 0, rows > 400 ? 1 : classes == 2 ? 1.8 : 1.3);
    toy t = make_toy(g, rows, cols, classes, power_of_ten(g, -1, 1.3));
    *scale = spoil(g, &t);
    return t;
}
