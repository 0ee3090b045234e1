/* The objective and its optimum, slowly, in long double. */
#include "support/synthetic.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef long double wide;

/* Coefficients are q x (cols + 1), the intercept last, for columns less `centre`. */
typedef struct reference {
    const toy *t;
    size_t q, terms;
    wide lambda, *centre, *p;
    bool intercept;
} reference;

static wide term_at(const reference *r, size_t i, size_t j)
{
    return j < r->t->cols ? r->t->X[i * r->t->cols + j] - r->centre[j] : r->intercept;
}

static wide weight_at(const toy *t, size_t i) { return t->weights ? t->weights[i] : 1; }

static wide target_at(const toy *t, size_t i, size_t k)
{
    return t->targets ? t->targets[i * t->classes + k] : (size_t)t->labels[i] == k;
}

/* Leaves the probabilities in r->p. With two classes the first has score 0. */
static wide row_loss(const reference *r, const wide *theta, size_t i)
{
    const toy *t = r->t;
    const size_t first = t->classes - r->q;
    wide *z = r->p, others = 0, loss = 0;
    size_t top = 0;
    z[0] = 0;
    for (size_t k = 0; k < r->q; k++) {
        z[first + k] = t->offsets ? t->offsets[i * r->q + k] : 0;
        for (size_t j = 0; j < r->terms; j++)
            z[first + k] += theta[k * r->terms + j] * term_at(r, i, j);
        if (z[first + k] > z[top]) top = first + k;
    }
    const wide largest = z[top];
    for (size_t k = 0; k < t->classes; k++) {
        loss += target_at(t, i, k) * (largest - z[k]);
        r->p[k] = expl(z[k] - largest);
        if (k != top) others += r->p[k];
    }
    for (size_t k = 0; k < t->classes; k++) r->p[k] /= 1 + others;
    return loss + log1pl(others);
}

static wide value(const reference *r, const wide *theta)
{
    wide sum = 0, weight = 0;
    for (size_t i = 0; i < r->t->rows; i++) {
        sum += weight_at(r->t, i) * row_loss(r, theta, i);
        weight += weight_at(r->t, i);
    }
    for (size_t at = 0; at < r->q * r->terms; at++)
        if (at % r->terms < r->t->cols) sum += r->lambda * theta[at] * theta[at] / 2;
    return sum / weight;
}

/* R' R += a a', by Givens rotations: the Hessian is never formed, so its condition is not squared.
 */
static void add_row(wide *R, wide *a, size_t dim)
{
    for (size_t i = 0; i < dim; i++) {
        if (a[i] == 0) continue;
        wide *row = R + i * dim;
        const wide norm = sqrtl(row[i] * row[i] + a[i] * a[i]), c = row[i] / norm, s = a[i] / norm;
        for (size_t j = i; j < dim; j++) {
            const wide old = row[j];
            row[j] = c * old + s * a[j];
            a[j] = c * a[j] - s * old;
        }
    }
}

/* diag p - p p' = sum_c p_c (e_c - p) (e_c - p)' */
static void add_data_row(const reference *r, const wide *theta, size_t i, wide *R, wide *a, wide *g)
{
    const toy *t = r->t;
    const size_t first = t->classes - r->q;
    (void)row_loss(r, theta, i);
    for (size_t c = 0; c < t->classes; c++) {
        wide rest = 0;
        for (size_t k = 0; k < t->classes; k++) rest += k == c ? 0 : r->p[k];
        for (size_t at = 0; at < r->q * r->terms; at++) {
            const size_t k = first + at / r->terms;
            const wide change = (k == c ? rest : -r->p[k]) * term_at(r, i, at % r->terms);
            g[at] -= weight_at(t, i) * target_at(t, i, c) * change;
            a[at] = sqrtl(weight_at(t, i) * r->p[c]) * change;
        }
        add_row(R, a, r->q * r->terms);
    }
}

static void newton_step(const reference *r, const wide *theta, wide *step)
{
    const size_t dim = r->q * r->terms;
    wide *R = calloc(dim * dim, sizeof *R), *a = calloc(dim, sizeof *a);
    for (size_t at = 0; at < dim; at++) {
        const bool feature = at % r->terms < r->t->cols;
        /* Intercepts that are absent, or whose sum is free, are held still. */
        R[at * dim + at] = feature                                        ? sqrtl(r->lambda)
                           : !r->intercept || (r->q > 1 && at == dim - 1) ? 1e30L
                                                                          : 0;
        step[at] = feature ? r->lambda * theta[at] : 0;
    }
    for (size_t i = 0; i < r->t->rows; i++) add_data_row(r, theta, i, R, a, step);
    for (size_t i = 0; i < dim; i++) {
        for (size_t j = 0; j < i; j++) step[i] -= R[j * dim + i] * step[j];
        step[i] /= R[i * dim + i];
    }
    for (size_t i = dim; i-- > 0;) {
        for (size_t j = i + 1; j < dim; j++) step[i] -= R[i * dim + j] * step[j];
        step[i] /= R[i * dim + i];
    }
    free(R), free(a);
}

static wide minimise(const reference *r, wide *theta, int most_steps)
{
    const size_t dim = r->q * r->terms;
    wide *step = calloc(2 * dim, sizeof *step), *trial = step + dim, f = value(r, theta);
    for (wide before = INFINITY; most_steps > 0 && before - f > 1e-15L * f; most_steps--) {
        before = f;
        newton_step(r, theta, step);
        for (int halvings = 0; halvings < 60 && f == before; halvings++) {
            for (size_t at = 0; at < dim; at++) trial[at] = theta[at] - ldexpl(step[at], -halvings);
            const wide lower = value(r, trial);
            if (lower < f) f = lower, memcpy(theta, trial, dim * sizeof *theta);
            if (fabsl(lower - before) < 1e-17L * before) break;
        }
    }
    free(step);
    return f;
}

static wide solve(const toy *t, const double *coef, const double *intercept, bool fit_intercept,
                  double C, int most_steps)
{
    const size_t n = t->cols;
    reference r = {t,
                   toy_q(t),
                   n + 1,
                   1 / (wide)C,
                   calloc(n + 1, sizeof(wide)),
                   calloc(t->classes, sizeof(wide)),
                   fit_intercept};
    wide *theta = calloc(r.q * r.terms, sizeof *theta);
    for (size_t j = 0; fit_intercept && j < n; j++) r.centre[j] = t->X[j];
    for (size_t k = 0; k < r.q; k++) {
        /* The large terms of the intercept cancel, so they are summed with their rounding errors.
         */
        wide sum = intercept[k], lost = 0;
        for (size_t j = 0; j < n; j++) {
            theta[k * r.terms + j] = coef[k * n + j];
            const wide product = coef[k * n + j] * r.centre[j], next = sum + product;
            lost += fmal(coef[k * n + j], r.centre[j], -product) +
                    (fabsl(sum) > fabsl(product) ? sum - next + product : product - next + sum);
            sum = next;
        }
        theta[k * r.terms + n] = sum + lost;
    }
    const wide f = minimise(&r, theta, most_steps);
    free(theta), free(r.centre), free(r.p);
    return f;
}

long double toy_objective(const toy *t, const double *coef, const double *intercept, double C)
{
    return solve(t, coef, intercept, true, C, 0);
}

long double toy_optimum(const toy *t, const double *coef, const double *intercept,
                        bool fit_intercept, double C)
{
    return solve(t, coef, intercept, fit_intercept, C, 200);
}
