"""The terms that `summary` and a fit name as diverging, against a linear program."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import linalg, optimize, sparse
from sklearn.exceptions import ConvergenceWarning

from softlogit import LogisticRegression, summary

may_separate = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
LAYOUTS = [np.ascontiguousarray, np.asfortranarray, sparse.csr_array]
SOLVERS = ["auto", "lbfgs", "newton-cg", "newton-cholesky", "newton-cd", "sag", "saga", "sgd", "gd"]


def draw_classes(rng, scores):
    return (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)


def diverging_terms(X, y):
    """By a linear program for the most pairs of a row and another class that can be separated."""
    classes = y.max() + 1
    design = np.c_[np.ones(len(y)), X / np.abs(X).max(axis=0).clip(1e-300)]
    rows, others = np.nonzero(y[:, None] != np.arange(classes))
    contrast = (np.eye(classes)[y[rows]] - np.eye(classes)[others])[:, 1:]
    gains = (contrast[:, :, None] * design[rows, None, :]).reshape(len(rows), -1)
    pairs, size = gains.shape
    solution = optimize.linprog(
        np.r_[np.zeros(size), -np.ones(pairs)],
        A_ub=sparse.hstack([sparse.csr_array(-gains), sparse.eye_array(pairs)]),
        b_ub=np.zeros(pairs),
        bounds=[(None, None)] * size + [(0, 1)] * pairs,
    )
    assert solution.success
    level = np.r_[gains[solution.x[size:] < 0.5], np.zeros((1, size))]
    free = linalg.null_space(np.linalg.qr(level, mode="r"), rcond=1e-10)
    return (np.linalg.norm(free, axis=1) > 1e-7).reshape(classes - 1, -1).squeeze()


def rare_levels(rng, classes):
    rows = rng.integers(40, 200)
    level = rng.permutation(np.r_[0:6, rng.choice(6, rows - 6, p=rng.dirichlet(np.ones(6)))])
    X = np.c_[rng.normal(size=(rows, 2)), np.eye(6)[level, 1:]]
    return X, draw_classes(rng, X @ rng.normal(size=(7, classes)))


def ties_on_a_plane(rng, classes):
    X = rng.integers(-3, 4, size=(150, 4)).astype(float)
    side = X[:, 0] - 2 * X[:, 1] + rng.integers(0, 2)
    y = draw_classes(rng, X @ rng.normal(scale=0.3, size=(4, classes)))
    y = np.where(side < 0, rng.integers(0, classes - 1, 150), y)
    return X, np.where(side > 0, classes - 1, y)


def strong_effects(rng, classes):
    X = rng.normal(size=(rng.integers(20, 150), 3))
    return X, draw_classes(rng, X @ rng.normal(scale=rng.choice([3, 10, 30]), size=(3, classes)))


def strong_effects_and_a_rare_level(rng, classes):
    X = np.c_[rng.normal(size=(200, 2)), np.arange(200) < rng.integers(1, 4)]
    return X, draw_classes(rng, X @ rng.normal(scale=8, size=(3, classes)))


def few_rows(rng, classes):
    X = np.r_[np.eye(6, 5), rng.integers(0, 3, size=(rng.integers(3, 25), 5))]
    return X, rng.permutation(np.arange(len(X)) % classes)


KINDS = [rare_levels, ties_on_a_plane, strong_effects, strong_effects_and_a_rare_level, few_rows]


def separation_problem(kind, seed):
    X, y = kind(np.random.default_rng(seed), 2 + seed % 3)
    return X, np.unique(y, return_inverse=True)[1]


def terms_in(marks):
    return {f"x{j}" if j else "(Intercept)" for j in np.flatnonzero(np.atleast_2d(marks).any(0))}


def named_by_fit(X, y, **options):
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = LogisticRegression(C=np.inf, **options).fit(X, y)
    if model.status_ != "separation":
        return set()
    return terms_in(np.roll(model._model.report["diverging"], 1, axis=1))


@may_separate
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(18))
def test_exactly_the_diverging_terms_are_named(kind, seed):
    X, y = separation_problem(kind, seed)
    expected = diverging_terms(X, y)
    result = summary(LAYOUTS[seed // 3 % 3](X), y)
    assert result.status == ("separation" if expected.any() else "converged")
    assert_array_equal(result.diverging, expected)
    assert_array_equal(np.isnan(result.estimate), expected)
    assert named_by_fit(X, y, solver=SOLVERS[seed % 9]) == terms_in(expected)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("columns", [[1], [1, 2]])
def test_a_fit_that_leaps_to_probabilities_of_zero_still_finds_separation(columns, layout):
    rng = np.random.default_rng(5)
    X = rng.normal(size=(4000, 8))
    y = draw_classes(rng, X @ rng.normal(scale=0.4, size=(8, 5)))
    X[:, 1] = X[:, columns[1:]].sum(axis=1)
    X[np.flatnonzero(y == 1)[:3], 1] += 1
    assert named_by_fit(layout(X), y) == {f"x{j + 1}" for j in columns}


@pytest.mark.parametrize("classes", [2, 3])
def test_a_fit_too_wide_for_a_hessian_names_the_columns_that_lack_a_class(classes):
    rng = np.random.default_rng(6)
    y = np.arange(1500 * classes) % classes
    column = np.arange(len(y)) // classes
    values = rng.uniform(1, 2, len(y))
    values[(y == 0) & np.isin(column, [7, 1200])] = 0
    X = sparse.csr_array((values, (np.arange(len(y)), column)))
    assert named_by_fit(X, y, fit_intercept=False, max_iter=5) == {"x8", "x1201"}


def test_more_columns_than_rows_leave_nothing_to_estimate():
    rng = np.random.default_rng(7)
    X, y = rng.normal(size=(12, 30)), np.arange(12) % 2
    with pytest.warns(ConvergenceWarning, match="separation"):
        result = summary(X, y)
    assert_array_equal(result.aliased, np.arange(31) >= 12)
    assert_array_equal(result.diverging, np.arange(31) < 12)
    assert len(named_by_fit(X, y)) == 31


def test_a_table_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError, match="standard errors for 300001 coefficients"):
        summary(sparse.eye_array(4, 300_000, format="csr"), [0, 1, 0, 1])


@pytest.mark.parametrize("seed", range(8))
def test_huge_codes_among_overlapping_classes_are_not_separation(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(3000, 15)), rng.integers(5, size=3000)
    X[rng.integers(3000, size=20), rng.integers(15, size=20)] = 999_999_999
    assert LogisticRegression(C=np.inf).fit(X, y).status_ == "converged"


def with_codes(seed, classes, code):
    """Overlapping classes, with the code in up to a third of the first column."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(200, 3))
    y = (X @ rng.normal(size=(3, classes)) / 2 + rng.gumbel(size=(200, classes))).argmax(axis=1)
    rows = np.flatnonzero(y == 1)[::2] if seed % 2 else np.arange(200)
    X[rng.choice(rows, rng.choice([1, 3, 20, 60])), 0] = code
    return X, y


def in_small_units(X):
    return X * [1e-6, 1, 1]


def as_sparse_indicator(X):
    return sparse.csr_array(np.c_[np.where(X[:, 0] > 10, X[:, 0], X[:, 0] > 0), X[:, 1:]])


@pytest.mark.parametrize("C", [1, np.inf])
def test_rounding_errors_beside_timestamps_are_no_fill_values(C):
    rng = np.random.default_rng(0)
    X = np.c_[1.7e18 + 1e15 * rng.random(500), rng.choice([0.3, 0.1 + 0.2, 1], 500)]
    assert LogisticRegression(C=C).fit(X, rng.integers(3, size=500)).converged_


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("C", [1, np.inf])
@pytest.mark.parametrize("classes", [2, 3, 5])
@pytest.mark.parametrize("form", [np.asarray, in_small_units, as_sparse_indicator])
def test_a_fill_value_never_brings_a_false_verdict(form, classes, C):
    def fit(seed, code):
        X, y = with_codes(seed, classes, code)
        return LogisticRegression(C=C).fit(form(X), y)

    # The optimum changes by about 1 / code, so a modest code gives it for all larger ones.
    for seed in range(30):
        optimum = fit(seed, 1e9).objective_
        for code in (1e12, 1e14, 1e20):
            model = fit(seed, code)
            if classes == 2 or model.status_ != "stalled":
                assert model.status_ == "converged", (seed, code)
                assert model.objective_ == pytest.approx(optimum, rel=2e-6), (seed, code)
