"""The promise of `tol` at sizes where the Hessian is too costly, so that the fit goes by its
cheaper preconditioners, a subsample or the row space.

For a longer hunt: test_promise.py FIRST_SEED COUNT.
"""

import sys
import warnings

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
from scipy.special import log_softmax

from softlogit import LogisticRegression, path


def hostile_problem(rng):
    def power(low, high, size=None):
        return 10 ** rng.uniform(low, high, size)

    classes = rng.choice([2, 2, 3, 5])
    most = 700 // (1 if classes == 2 else classes)
    rows, cols = [
        (rng.integers(classes, most // 2), rng.integers(400, 3000)),
        (rng.integers(150, 1500), rng.integers(most // 2, most)),
        (rng.integers(33_000, 50_000), rng.integers(2, 12)),
    ][rng.choice(3, p=[0.35, 0.55, 0.1])]
    factors = rng.choice([1, 8, 60])
    X = rng.normal(size=(rows, factors)) @ rng.normal(size=(factors, cols)) / np.sqrt(factors)
    X += rng.normal(size=(rows, cols)) * power(-2, 1)
    scores = X @ rng.normal(size=(cols, classes))
    y = (scores * power(-1, 1) / scores.std() + rng.gumbel(size=scores.shape)).argmax(axis=1)
    y[:classes] = range(classes)

    thin = rng.random() < 0.3
    if thin:
        X *= rng.random(X.shape) < power(-2, 0, cols)
    if rng.random() < 0.2:
        X **= 3
    if rng.random() < 0.3:
        X += power(0, 6, cols) * (rng.random(cols) < 0.2)
    spread = rng.choice([0, 1, 6])
    scales = power(-spread, spread, cols)
    X *= scales
    X[:, 0] = X[:, -1] if rng.random() < 0.5 else 3
    weights = np.ones(rows)
    if rng.random() < 0.3:
        weights[classes:] = (power(-2, 2, rows) * (rng.random(rows) < 0.9))[classes:]
    return X, y, weights, scales.max(), thin


def true_gap(X, y, weights, model):
    """By Newton's method from the model's own coefficients."""
    centre = np.average(X, axis=0, weights=weights) * model.fit_intercept
    W, A = model.coef_.T, X - centre
    b = (model.intercept_ + centre.astype(np.longdouble) @ W).astype(float)

    def objective(scores, W):
        padded = np.c_[0 * scores, scores] if scores.shape[1] == 1 else scores
        log_p = log_softmax(padded.astype(np.longdouble), axis=1)
        loss = -weights @ log_p[np.arange(len(y)), y]
        return loss + (W**2).sum() / (2 * model.C), np.exp(log_p).astype(float)

    claimed, _ = objective(A @ W + b, W)
    if A.shape[1] > len(A):  # only the span of the rows matters
        order = np.argsort(-np.abs(A).max(axis=0))
        Q, R = np.linalg.qr(A[:, order].T)
        A, W = R.T, Q.T @ W[order]
    (n, q), free = W.shape, int(model.fit_intercept)
    A, theta = np.c_[A, np.ones((len(A), free))], np.r_[W, b[None][:free]]
    ridge = np.r_[np.full(n, 1 / model.C), np.zeros(free)]
    f, p = objective(A @ theta, theta[:n])
    for _ in range(30):
        P, Y = p[:, -q:], np.eye(p.shape[1])[y][:, -q:]
        g = (A.T @ (weights[:, None] * (P - Y)) + ridge[:, None] * theta).T.ravel()
        d = weights * P.T[:, None] * (np.eye(q)[:, :, None] - P.T)
        H = np.block([[A.T @ (d_kl[:, None] * A) for d_kl in d_k] for d_k in d])
        H += np.diag(np.tile(ridge, q))
        unit = 1 / np.sqrt(H.diagonal() + 1e-300)
        lu = scipy.linalg.lu_factor(H * unit * unit[:, None] + 1e-13 * np.eye(len(H)))
        step = (unit * scipy.linalg.lu_solve(lu, unit * g)).reshape(q, -1).T
        last = f
        for t in 0.25 ** np.arange(12):
            trial = theta - t * step
            if (better := objective(A @ trial, trial[:n]))[0] < f:
                theta, (f, p) = trial, better
                break
        if last - f < 1e-10 * f:
            break
    return float(claimed / f - 1)


def check(seed):
    rng = np.random.default_rng(seed)
    X, y, weights, scale, thin = hostile_problem(rng)
    C = min(10 ** rng.uniform(-4, rng.choice([2, 10])), 1e12 / scale**2)
    tol = rng.choice([1e-3, 1e-6, 1e-6, 1e-8])
    model = LogisticRegression(C=C, tol=tol, fit_intercept=rng.random() < 0.85)
    given = sp.csr_array(X) if thin and rng.random() < 0.5 else X.copy(rng.choice(["C", "F"]))
    with warnings.catch_warnings(action="ignore"):
        gap = true_gap(X, y, weights, model.fit(given, y, weights))
    story = f"seed {seed}: {X.shape}, {model.status_} after {model.n_iter_[0]}, gap {gap:.1e}"
    assert model.converged_, story
    assert gap <= tol, story


@pytest.mark.parametrize("seed", range(24))
def test_the_defaults_converge_to_within_tol(seed):
    check(seed)


@pytest.mark.parametrize("seed", [3, 30])
def test_rare_columns_whose_curvature_fades_do_not_end_the_fit_early(seed):
    rng = np.random.default_rng(seed)
    rows, cols, classes = 600, 150, 4
    X = rng.normal(size=(rows, cols))
    X *= rng.random(X.shape) < 3 / (3 + np.arange(cols)) ** 1.4
    y = (X @ rng.normal(size=(cols, classes)) + rng.gumbel(size=(rows, classes))).argmax(axis=1)
    y[y == 0] = 1
    y[0] = 0
    X *= 10 ** rng.uniform(-3, 3, cols)
    model = LogisticRegression(C=5e4).fit(sp.csr_array(X), y)
    assert model.converged_
    assert true_gap(X, y, np.ones(rows), model) <= 1e-6


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_a_class_that_a_huge_value_sets_apart_leaves_the_optimum_of_the_others(form):
    X = np.zeros((6, 3))
    X[0, 0], X[1, 1], X[2, 1] = 2.5, -3, 27
    y = np.array([0, 1, 2, 0, 1, 3])
    others = LogisticRegression(tol=1e-12).fit(X[:5], y[:5])
    for X[5, 2] in np.geomspace(1e9, 1e14, 20):
        model = LogisticRegression().fit(form(X), y)
        assert model.converged_
        np.testing.assert_allclose(model.coef_[:3], others.coef_, atol=1e-5)


def labels_for(X, classes, rng):
    scores = X @ rng.normal(size=(X.shape[1], classes))
    scores = (scores - scores.mean(axis=0)) * 3 / scores.std(axis=0)
    return (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_16_bit_copy_that_an_outlier_makes_coarse_only_steers(order):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(16_000, 280))
    y = labels_for(X, 2, rng)
    X[0, :5] = 1e6  # the other values of these columns round to 0
    model = LogisticRegression().fit(X.copy(order), y)
    assert model.converged_
    assert true_gap(X, y, np.ones(len(y)), model) <= 1e-6


def problem_with_outliers(rng):
    classes = rng.choice([2, 2, 3, 5])
    cols = int(rng.choice([30, 120, 280, 600]) // (1 if classes == 2 else classes / 2))
    rows = int(rng.choice([1500, 6000, 16_000, 40_000 if cols < 130 else 3000]))
    X = rng.normal(size=(rows, cols))
    X += rng.normal(size=(rows, 3)) @ rng.normal(size=(3, cols)) * rng.choice([0, 1])
    if thin := rng.random() < 0.25:
        X *= rng.random(X.shape) < 0.1
    y, kind, huge = labels_for(X, classes, rng), rng.integers(4), 10 ** rng.uniform(3, 9)
    if kind == 0:
        X[rng.integers(rows), : rng.integers(1, 8)] = huge
    elif kind == 1:
        X[rng.integers(rows, size=5), rng.integers(cols, size=5)] = huge
    elif kind == 2:
        X[rng.integers(rows)] *= huge
    else:
        X[rng.random(rows) < 0.01, 0] = -huge
    return X, y, thin


@pytest.mark.parametrize("seed", [33, 57, 158, 166, 175, 248])
def test_the_curvature_of_an_outlier_does_not_end_the_fit_early(seed):
    rng = np.random.default_rng(seed)
    X, y, thin = problem_with_outliers(rng)
    model = LogisticRegression(C=10 ** rng.uniform(-2, 4), threads=1)
    assert model.fit(sp.csr_array(X) if thin else X, y).converged_
    assert true_gap(X, y, np.ones(len(y)), model) <= 1e-6


@pytest.mark.parametrize("seed", [57, 166, 248])
def test_nor_does_it_under_l1(seed):
    X, y, _ = problem_with_outliers(np.random.default_rng(seed))
    model, tight = (LogisticRegression(C=0.02, l1_ratio=1, tol=t).fit(X, y) for t in (1e-6, 1e-12))
    assert model.converged_
    assert model.objective_ <= tight.objective_ * (1 + 1e-6)


def test_nor_does_a_code_for_missing_that_only_one_class_has():
    rng = np.random.default_rng(1)
    for _ in range(12):
        X = rng.normal(size=(1500, 48))
        y = labels_for(X, 5, rng)
        X[(rng.random(len(y)) < 0.2) & (y == 0), 0] = -(10 ** rng.uniform(6, 7))
        model, tight = (LogisticRegression(C=0.1, l1_ratio=1, tol=t) for t in (1e-6, 1e-12))
        assert model.fit(X, y).objective_ <= tight.fit(X, y).objective_ * (1 + 1e-6)


def test_the_intercept_of_a_very_light_class_is_judged_by_its_present_curvature():
    rng = np.random.default_rng(4)
    X = sp.random_array((40_000, 20_000), density=5e-4, format="csr", rng=rng)
    y, weights = labels_for(X, 3, rng), np.ones(X.shape[0])
    y[0], weights[0] = 3, 1e-6
    # So light a class all but vanishes from the optimum.
    others = LogisticRegression(C=0.03, tol=1e-12).fit(X[1:], y[1:]).objective_
    for tol in np.geomspace(1e-6, 1e-5, 8):
        model = LogisticRegression(C=0.03, init="zeros", tol=tol).fit(X, y, weights)
        assert model.objective_ <= others * (1 + tol)


@pytest.mark.parametrize("order", ["C", "F"])
def test_passes_in_bands_of_columns_reach_the_optimum(order):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(70, 9001)) + rng.normal(size=9001)
    y = labels_for(X, 3, rng)
    model = LogisticRegression(C=0.01, solver="lbfgs", threads=3).fit(X.copy(order), y)
    assert model.converged_
    assert true_gap(X, y, np.ones(len(y)), model) <= 1e-6


@pytest.mark.parametrize("classes", [2, 3])
def test_a_block_for_common_columns_saves_passes_on_fields_of_indicators(classes):
    rng = np.random.default_rng(2)
    rows, levels = 60_000, np.array([3, 4, 5, 8, 12, 20, 20, 3000, 9000])
    codes = (levels * rng.random((rows, len(levels))) ** 2).astype(int) + levels.cumsum() - levels
    X = sp.csr_array((np.ones(codes.size), codes.ravel(), np.arange(rows + 1) * len(levels)))
    y = labels_for(X, classes, rng)
    plain = LogisticRegression(solver="lbfgs", preconditioner="diagonal", tol=1e-7).fit(X, y)
    model = LogisticRegression(tol=1e-7).fit(X, y)
    assert model.converged_
    assert model.objective_ == pytest.approx(plain.objective_, rel=1e-7)
    assert model.history_["passes"][-1] < 0.8 * plain.history_["passes"][-1]


def test_class_blocks_that_are_kept_along_a_path_leave_each_point_within_tol():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(6000, 20)) @ rng.normal(size=(20, 150)) + rng.normal(size=(6000, 150))
    y, Cs = labels_for(X, 5, rng), np.geomspace(1e-4, 10, 8)
    found = path(X, y, Cs=Cs)
    for at in (3, 7):
        model = LogisticRegression(C=Cs[at])
        model.coef_, model.intercept_ = found.coef[at], found.intercept[at]
        assert true_gap(X, y, np.ones(len(y)), model) <= 1e-6


if __name__ == "__main__":
    for seed in range(int(sys.argv[1]), int(sys.argv[1]) + int(sys.argv[2])):
        try:
            check(seed)
        except AssertionError as error:
            print(error, flush=True)
