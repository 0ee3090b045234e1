"""What saves passes on tall data and on outliers must save them, and still find the optimum."""

import warnings

import numpy as np
import pytest
from test_promise import labels_for, true_gap

from softlogit import LogisticRegression, path


def passes(model):
    return model.history_["passes"][-1]


def with_codes_for_missing(classes, rows=8000):
    cols = 40 if classes == 2 else 10
    rng = np.random.default_rng(classes)
    X = rng.normal(size=(rows, cols))
    y = labels_for(X, classes, rng)
    X[rng.integers(rows, size=25), rng.integers(cols, size=25)] = 99_999
    return X, y, rng


@pytest.mark.parametrize("classes", [2, 3, 6])
@pytest.mark.parametrize("order", ["C", "F"])
def test_outliers_do_not_set_the_pace(classes, order):
    X, y, rng = with_codes_for_missing(classes)
    weights = rng.integers(3, size=len(y)).astype(float)
    model = LogisticRegression().fit(X.copy(order), y, weights)
    assert model.converged_
    assert true_gap(X, y, weights, model) <= 1e-6
    assert passes(model) < passes(LogisticRegression(solver="lbfgs").fit(X, y, weights)) / 2


def test_the_far_rows_keep_their_offsets_and_soft_labels():
    X, y, rng = with_codes_for_missing(4)
    soft = 0.9 * np.eye(4)[y] + 0.1 * rng.dirichlet(np.ones(4), len(y)) * (X.max(1) < 9)[:, None]
    soft /= soft.sum(axis=1, keepdims=True)
    given = {"offset": rng.normal(size=soft.shape), "soft_labels": True}
    model = LogisticRegression().fit(X, soft, **given)
    plain = LogisticRegression(solver="newton-cholesky", tol=1e-10).fit(X, soft, **given)
    assert model.objective_ == pytest.approx(plain.objective_, rel=1e-6)
    tame = LogisticRegression().fit(X.clip(-9, 9), soft, **given)
    assert (tame.solver_, model.solver_) == ("lbfgs", "newton-cholesky")


def test_the_far_rows_follow_the_penalty_along_a_path():
    X, y, _ = with_codes_for_missing(3)
    Cs = np.geomspace(1e-4, 10, 6)
    found = path(X, y, Cs=Cs)
    for at, C in enumerate(Cs):
        model = LogisticRegression(C=C)
        model.coef_, model.intercept_ = found.coef[at], found.intercept[at]
        assert true_gap(X, y, np.ones(len(y)), model) <= 1e-6


def test_a_rare_class_starts_near_its_optimum():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100_000, 10))
    y = (np.arange(len(X)) < 60).astype(int)
    X[y == 1] += 0.7
    model = LogisticRegression().fit(X, y)
    assert true_gap(X, y, np.ones(len(y)), model) <= 1e-6
    assert model.history_["objective"][0] < 1.01 * model.objective_


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("tol", [1e-2, 1e-4, 1e-6])
def test_a_share_of_the_rows_that_is_unlike_the_rest_proves_nothing_false(classes, tol):
    rng = np.random.default_rng(classes)
    X = rng.normal(size=(70_000, 6))
    X[:, 0] *= np.arange(len(X)) < 512  # rows that every share takes
    X[:, 1] *= np.arange(len(X)) // 512 == 1  # and rows that none does
    y = labels_for(X * [4, 4, 1, 1, 1, 1], classes, rng)
    model = LogisticRegression(tol=tol).fit(X, y)
    assert model.converged_
    assert true_gap(X, y, np.ones(len(y)), model) <= tol


@pytest.mark.parametrize("solver", ["auto", "lbfgs", "newton-cg"])
def test_nor_does_a_share_that_lacks_an_unpenalised_column(solver):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10_000, 20))
    X[:600, 0] = X[1000:, 0] = 0
    y = (3 * X[:, 0] + X[:, 1] + rng.logistic(size=len(X)) > 0).astype(int)
    y[600], X[600, 0] = 1, 99_999  # which makes the column's gradient look small
    model = LogisticRegression(C=np.inf, solver=solver).fit(X, y)
    assert model.converged_
    assert true_gap(np.delete(X, 600, 0), np.delete(y, 600), np.ones(len(y) - 1), model) <= 1e-6


@pytest.mark.parametrize("seed", range(8))
def test_rare_levels_without_a_penalty_take_few_passes(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(20_000, 30))
    X[:, :12] = rng.geometric(0.7, len(X))[:, None] == np.arange(2, 14)
    y = labels_for(X, 5, rng)
    with warnings.catch_warnings(action="ignore"):
        model = LogisticRegression(C=np.inf).fit(X, y)
    assert model.status_ == "separation"  # some level has fewer rows than there are classes
    assert passes(model) < 60
