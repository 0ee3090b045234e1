#include "support/textbook.h"

#include "support/check.h"
#include "support/fits.h"

#include <math.h>
#include <string.h>

static double total_weight(const toy *t)
{
    double total = t->weights ? 0 : (double)t->rows;
    for (size_t i = 0; t->weights && i < t->rows; i++) total += t->weights[i];
    return total;
}

static double term_at(const toy *t, size_t i, size_t at)
{
    return is_intercept(t, at) ? 1 : t->X[i * t->cols + at % (t->cols + 1)];
}

textbook_penalty textbook_penalty_of(const toy *t, double C, double l1_ratio)
{
    const double strength = 1 / (C * total_weight(t));
    return (textbook_penalty){strength * l1_ratio, strength * (1 - l1_ratio)};
}

double soft_threshold(double x, double threshold)
{
    return copysign(fmax(fabs(x) - threshold, 0), x);
}

void textbook_theta(const toy *t, const slg_model *model, double *theta)
{
    assert_true(textbook_dim(t) <= TEXTBOOK_ROOM);
    const double *coef = numbers_of(model, "coef"), *intercept = numbers_of(model, "intercept");
    for (size_t at = 0; at < textbook_dim(t); at++)
        theta[at] = is_intercept(t, at) ? *intercept++ : *coef++;
}

double textbook_row(const toy *t, size_t i, const double *theta, double *gradient)
{
    /* With two classes the first has score 0. */
    const size_t first = t->classes - toy_q(t), terms = t->cols + 1, label = (size_t)t->labels[i];
    const double weight = t->weights ? t->weights[i] * (double)t->rows / total_weight(t) : 1;
    double z[TEXTBOOK_ROOM], sum = 0;
    memset(z, 0, t->classes * sizeof *z);
    for (size_t at = 0; at < textbook_dim(t); at++)
        z[first + at / terms] += theta[at] * term_at(t, i, at);
    for (size_t k = 0; k < t->classes; k++) sum += exp(z[k]);
    for (size_t k = first; k < t->classes; k++) {
        const double residual = weight * (exp(z[k]) / sum - (k == label));
        for (size_t j = 0; j < terms; j++) *gradient++ = residual * term_at(t, i, j);
    }
    return weight * (log(sum) - z[label]);
}

static double mean_loss(const toy *t, const double *theta, double *gradient)
{
    double loss = 0, row[TEXTBOOK_ROOM];
    memset(gradient, 0, textbook_dim(t) * sizeof *gradient);
    for (size_t i = 0; i < t->rows; i++) {
        loss += textbook_row(t, i, theta, row) / (double)t->rows;
        for (size_t at = 0; at < textbook_dim(t); at++) gradient[at] += row[at] / (double)t->rows;
    }
    return loss;
}

double textbook_objective(const toy *t, textbook_penalty penalty, const double *theta)
{
    double gradient[TEXTBOOK_ROOM], f = mean_loss(t, theta, gradient);
    for (size_t at = 0; at < textbook_dim(t); at++)
        if (!is_intercept(t, at))
            f += penalty.l1 * fabs(theta[at]) + penalty.l2 * theta[at] * theta[at] / 2;
    return f;
}

double textbook_optimum(const toy *t, textbook_penalty penalty, double *theta)
{
    assert_true(textbook_dim(t) <= TEXTBOOK_ROOM);
    memset(theta, 0, textbook_dim(t) * sizeof *theta);
    double gradient[TEXTBOOK_ROOM], move = INFINITY;
    for (int steps = 0; move > 1e-11; steps++) {
        assert_true(steps < 100000);
        (void)mean_loss(t, theta, gradient);
        move = 0;
        for (size_t at = 0; at < textbook_dim(t); at++) {
            double next = theta[at] - gradient[at];
            if (!is_intercept(t, at)) next = soft_threshold(next, penalty.l1) / (1 + penalty.l2);
            move = fmax(move, fabs(next - theta[at]));
            theta[at] = next;
        }
    }
    return textbook_objective(t, penalty, theta);
}
