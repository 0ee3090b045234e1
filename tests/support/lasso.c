#include "support/lasso.h"

#include "support/check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef long double wide;

typedef struct term {
    wide centre, deviation, l1, l2, lower, upper;
    bool held; /* at 0 */
} term;

/* Coefficients are q x terms, the intercept last, for columns less their centres. */
typedef struct reference {
    const toy *t;
    size_t q, terms, dim;
    wide weight, *theta, *gradient, *x, *p;
    term *term;
} reference;

slg_options *lasso_options(const lasso *p, const char *settings)
{
    slg_options *options = options_from(settings);
    assert_ok(slg_options_set_number(options, "C", p->C, &error));
    assert_ok(slg_options_set_number(options, "l1_ratio", p->l1_ratio, &error));
    assert_ok(slg_options_set_number(options, "fit_intercept", p->intercept, &error));
    assert_ok(slg_options_set_number(options, "standardize", p->standardize, &error));
    const char *const names[] = {"penalty_factor", "lower", "upper"};
    const double *const lists[] = {p->factors, p->lower, p->upper};
    for (size_t i = 0; i < 3; i++)
        if (lists[i])
            assert_ok(slg_options_set_array(
                options, names[i], slg_vector(lists[i], SLG_F64, (int64_t)p->t->cols), &error));
    return options;
}

static wide weight_at(const toy *t, size_t i) { return t->weights ? t->weights[i] : 1; }

static term describe(const lasso *p, size_t j, wide weight)
{
    const toy *t = p->t;
    wide shift = 0, variance = 0;
    for (size_t i = 0; i < t->rows; i++)
        shift += weight_at(t, i) * ((wide)t->X[i * t->cols + j] - t->X[j]) / weight;
    for (size_t i = 0; i < t->rows; i++) {
        const wide distance = (wide)t->X[i * t->cols + j] - t->X[j] - shift;
        variance += weight_at(t, i) * distance * distance / weight;
    }
    const wide deviation = sqrtl(variance), unit = p->standardize ? deviation : 1;
    const wide strength = (p->factors ? p->factors[j] : 1) / (p->C * weight);
    term out = {.centre = p->intercept ? t->X[j] + shift : 0,
                .deviation = deviation,
                .l1 = strength * p->l1_ratio * unit,
                .l2 = strength * (1 - p->l1_ratio) * unit * unit,
                .lower = p->lower ? p->lower[j] : -INFINITY,
                .upper = p->upper ? p->upper[j] : INFINITY};
    out.held = out.lower == out.upper || (deviation == 0 && (p->intercept || p->standardize));
    return out;
}

static reference create(const lasso *p, const double *coef, const double *intercept)
{
    const toy *t = p->t;
    const size_t n = t->cols, q = toy_q(t), dim = q * (n + 1);
    reference r = {.t = t, .q = q, .terms = n + 1, .dim = dim};
    r.theta = calloc(2 * dim + r.terms + t->classes, sizeof(wide));
    r.gradient = r.theta + dim, r.x = r.gradient + dim, r.p = r.x + r.terms;
    r.term = calloc(r.terms, sizeof *r.term);
    for (size_t i = 0; i < t->rows; i++) r.weight += weight_at(t, i);
    for (size_t j = 0; j < n; j++) r.term[j] = describe(p, j, r.weight);
    r.term[n] = (term){0, 1, 0, 0, -INFINITY, INFINITY, !p->intercept};
    for (size_t k = 0; k < q; k++) {
        wide *line = r.theta + k * r.terms;
        line[n] = intercept[k];
        for (size_t j = 0; j < n; j++) {
            line[j] = coef[k * n + j];
            line[n] += line[j] * r.term[j].centre;
        }
    }
    return r;
}

static void release(reference *r) { free(r->theta), free(r->term); }

/* Leaves the row in r->x and its probabilities in r->p. With two classes the first has score 0. */
static wide row_loss(const reference *r, const wide *theta, size_t i)
{
    const toy *t = r->t;
    const size_t first = t->classes - r->q;
    for (size_t j = 0; j < r->terms; j++)
        r->x[j] = j < t->cols ? t->X[i * t->cols + j] - r->term[j].centre : 1;
    wide *z = r->p, others = 0;
    size_t top = 0;
    z[0] = 0;
    for (size_t k = 0; k < r->q; k++) {
        wide score = 0;
        for (size_t j = 0; j < r->terms; j++) score += theta[k * r->terms + j] * r->x[j];
        z[first + k] = score;
        if (score > z[top]) top = first + k;
    }
    const wide largest = z[top], loss = largest - z[t->labels[i]];
    for (size_t k = 0; k < t->classes; k++) {
        r->p[k] = expl(z[k] - largest);
        if (k != top) others += r->p[k];
    }
    for (size_t k = 0; k < t->classes; k++) r->p[k] /= 1 + others;
    return loss + log1pl(others);
}

/* Of the loss: the gradient, and the lower triangle of the Hessian unless that is NULL. */
static void differentiate(const reference *r, wide *H)
{
    const toy *t = r->t;
    const size_t first = t->classes - r->q;
    memset(r->gradient, 0, r->dim * sizeof(wide));
    if (H) memset(H, 0, r->dim * r->dim * sizeof *H);
    for (size_t i = 0; i < t->rows; i++) {
        (void)row_loss(r, r->theta, i);
        const wide share = weight_at(t, i) / r->weight, *p = r->p + first;
        for (size_t k = 0; k < r->q; k++) {
            wide rest = 0;
            for (size_t l = 0; l < t->classes; l++) rest += l == first + k ? 0 : r->p[l];
            const wide residual = (size_t)t->labels[i] == first + k ? -rest : p[k];
            for (size_t j = 0, a = k * r->terms; j < r->terms; j++, a++) {
                r->gradient[a] += share * residual * r->x[j];
                for (size_t l = 0; H && l <= k; l++) {
                    const wide d = share * p[k] * (l == k ? rest : -p[l]) * r->x[j];
                    wide *block = H + a * r->dim + l * r->terms;
                    for (size_t u = 0; u < (l == k ? j + 1 : r->terms); u++)
                        block[u] += d * r->x[u];
                }
            }
        }
    }
}

typedef struct expansion {
    wide value, slope, curvature;
} expansion;

/* The penalty on x, with its kink and bounds smoothed by logarithmic barriers of weight mu (Koh,
 * Kim and Boyd 2007). The optimum is then within 4 mu a coefficient of the true one. */
static expansion penalty(const term *c, wide x, wide mu)
{
    if (mu == 0) return (expansion){c->l1 * fabsl(x) + c->l2 * x * x / 2, 0, 0};
    const wide root = hypotl(mu, c->l1 * x), bend = c->l1 * c->l1 / (mu + root);
    expansion e = {root - mu * logl(1 + root / mu) + c->l2 * x * x / 2, (bend + c->l2) * x,
                   bend * mu / root + c->l2};
    for (int side = -1; side <= 1 && !c->held; side += 2) {
        const wide room = side < 0 ? x - c->lower : c->upper - x;
        if (isinf(room)) continue;
        e.value -= room > 0 ? mu * logl(room) : -INFINITY;
        e.slope += side * mu / room;
        e.curvature += mu / (room * room);
    }
    return e;
}

static wide value(const reference *r, const wide *theta, wide mu)
{
    wide sum = 0;
    for (size_t at = 0; at < r->dim; at++)
        sum += penalty(&r->term[at % r->terms], theta[at], mu).value;
    for (size_t i = 0; isfinite(sum) && i < r->t->rows; i++)
        sum += weight_at(r->t, i) * row_loss(r, theta, i) / r->weight;
    return sum;
}

long double lasso_objective(const lasso *p, const double *coef, const double *intercept)
{
    reference r = create(p, coef, intercept);
    const wide f = value(&r, r.theta, 0);
    release(&r);
    return f;
}

double lasso_violation(const lasso *p, const double *coef, const double *intercept)
{
    reference r = create(p, coef, intercept);
    differentiate(&r, NULL);
    wide largest = 0;
    for (size_t at = 0; at < r.dim; at++) {
        const term *c = &r.term[at % r.terms];
        const wide x = r.theta[at], slope = r.gradient[at] + c->l2 * x;
        if (!(x >= c->lower && x <= c->upper) || (c->held && x != 0)) largest = INFINITY;
        if (c->held) continue;
        if (x < c->upper)
            largest = fmaxl(largest, -(slope + (x < 0 ? -c->l1 : c->l1)) / c->deviation);
        if (x > c->lower)
            largest = fmaxl(largest, (slope + (x > 0 ? c->l1 : -c->l1)) / c->deviation);
    }
    release(&r);
    return (double)largest;
}

/* x <- H^-1 x by Cholesky's method, where no pivot may fall to the size of its rounding errors. */
static void solve(wide *H, wide *x, size_t n)
{
    for (size_t a = 0; a < n; a++) {
        wide *row = H + a * n;
        for (size_t b = 0; b <= a; b++) {
            wide sum = row[b];
            for (size_t c = 0; c < b; c++) sum -= row[c] * H[b * n + c];
            row[b] = b < a ? sum / H[b * n + b] : sqrtl(fmaxl(sum, 1e-17L * row[a] + 1e-300L));
        }
        for (size_t b = 0; b < a; b++) x[a] -= row[b] * x[b];
        x[a] /= row[a];
    }
    for (size_t a = n; a-- > 0;) {
        x[a] /= H[a * n + a];
        for (size_t b = 0; b < a; b++) x[b] -= H[a * n + b] * x[a];
    }
}

/* One damped Newton step. Returns whether another is worth taking. */
static bool improve(const reference *r, wide mu, wide *H)
{
    wide *step = H + r->dim * r->dim, *trial = step + r->dim, decrement = 0;
    differentiate(r, H);
    for (size_t at = 0; at < r->dim; at++) {
        const term *c = &r->term[at % r->terms];
        const expansion e = penalty(c, r->theta[at], mu);
        step[at] = r->gradient[at] += e.slope;
        H[at * r->dim + at] =
            c->held ? 1e1000L : (H[at * r->dim + at] + e.curvature) * (1 + 1e-17L);
    }
    solve(H, step, r->dim);
    for (size_t at = 0; at < r->dim; at++) {
        if (r->term[at % r->terms].held) step[at] = 0;
        decrement += step[at] * r->gradient[at];
    }
    const wide before = value(r, r->theta, mu);
    for (int halvings = 0; halvings < 60 && decrement > mu / 10; halvings++) {
        for (size_t at = 0; at < r->dim; at++)
            trial[at] = r->theta[at] - ldexpl(step[at], -halvings);
        if (!(value(r, trial, mu) < before - ldexpl(decrement, -halvings) / 10)) continue;
        memcpy(r->theta, trial, r->dim * sizeof *trial);
        return true;
    }
    return false;
}

long double lasso_optimum(const lasso *p, const double *coef, const double *intercept,
                          double accuracy)
{
    reference r = create(p, coef, intercept);
    wide least = value(&r, r.theta, 0), *H = calloc(r.dim * (r.dim + 2), sizeof *H);
    for (size_t at = 0; at < r.dim; at++) { /* strictly within the bounds */
        const term *c = &r.term[at % r.terms];
        const wide nudge =
            1e-9L * fminl(c->upper - c->lower, fabsl(r.theta[at]) + 1 / (c->deviation + 1));
        if (!c->held) r.theta[at] = fminl(fmaxl(r.theta[at], c->lower + nudge), c->upper - nudge);
    }
    for (int stage = (int)fmax(ceil(log10(1e-4 / accuracy) / 2), 0); stage >= 0; stage--) {
        const wide mu = accuracy * powl(100, stage) * least / (4 * (wide)r.dim);
        for (int steps = 0; steps < 100 && improve(&r, mu, H); steps++) {
        }
        least = fminl(least, value(&r, r.theta, 0));
    }
    free(H);
    release(&r);
    return least;
}
