"""The textbook's examples, against scikit-learn 1.9.1 at tol=1e-14, and its formulas."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import scipy.special
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning

import softlogit
from softlogit import LogisticRegression, SGDClassifier

EXAMPLES = Path(__file__).parents[2] / "examples"
FLOWER = [[5, 2]]


def close(actual, expected):
    assert_allclose(np.ravel(actual), expected, rtol=0, atol=1e-6)


def fit(iris, columns, binary=False, split=False, **keywords):
    """Returns the model, and how many of its test rows it gets right."""
    X, y = iris[0][:, columns], iris[1] == 2 if binary else iris[1]
    parts = softlogit.train_test_split(X, y, random_state=42) if split else (X, X, y, y)
    model = LogisticRegression(**keywords).fit(parts[0], parts[2])
    return model, np.sum(model.predict(parts[1]) == parts[3])


@pytest.mark.parametrize(
    ("columns", "keywords", "w", "b", "right"),
    [
        ([3], {"penalty": "none"}, [12.947507], -21.125640, 144),
        ([2, 3], {"C": 1e10}, [5.754532, 10.446700], -45.272344, 144),
        ([3], {"split": True}, [3.836377], -6.332929, 38),
        ([2, 3], {"split": True, "C": 2}, [3.059156, 2.702973], -19.390715, 38),
    ],
)
def test_virginica_or_not(iris, columns, keywords, w, b, right):
    model, correct = fit(iris, columns, binary=True, **keywords)
    close(model.coef_, w)
    close(model.intercept_, b)
    assert correct == right


def test_the_boundary_on_petal_width(iris):
    model, _ = fit(iris, [3], binary=True, split=True)
    grid = np.linspace(0, 3, 1000).reshape(-1, 1)
    close(grid[model.predict_proba(grid)[:, 1] >= 0.5][0], 1.651652)


@pytest.mark.parametrize("solver", ["lbfgs", "newton-cg", "newton-cholesky", "auto"])
def test_softmax(iris, solver):
    model, correct = fit(iris, [2, 3], multi_class="multinomial", solver=solver, C=10)
    close(model.coef_, [-4.586146, -2.241294, 0.160682, -2.158602, 4.425464, 4.399896])
    close(model.intercept_, [18.875149, 6.384436, -25.259585])
    assert correct == 144


@pytest.mark.parametrize(
    ("keywords", "method", "expected", "right"),
    [
        ({"split": True, "C": 30}, "predict_proba", [0, 0.040851, 0.959149], 38),
        ({"multi_class": "ovr", "C": 10}, "predict_proba", [0.000005, 0.193270, 0.806725], 144),
        ({"multi_class": "ovo", "C": 10}, "decision_function", [-0.31579, 1.301853, 2.297917], 145),
    ],
)
def test_one_flower(iris, keywords, method, expected, right):
    model, correct = fit(iris, [2, 3], **keywords)
    close(getattr(model, method)(FLOWER), expected)
    assert model.predict(FLOWER) == [2]
    assert correct == right


@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(penalty="l2", solver="sag", random_state=42),
        LogisticRegression(multi_class="ovr", solver="saga", C=10, random_state=42),
        SGDClassifier(loss="log", alpha=0.01, random_state=42),
    ],
)
def test_textbook_spellings_run_without_a_warning(iris, model):
    X, y = iris[0][:, 2:], iris[1]
    assert model.fit(X, y).score(X, y) > 0.8


def test_a_score_of_zero_is_positive(t8):
    model = LogisticRegression(fit_intercept=False).fit(*t8)
    assert model.predict([[0]]) == [1]


def test_sigmoid_and_its_relatives():
    t = np.linspace(-10, 10, 201)
    assert softlogit.sigmoid(-40) == pytest.approx(4.248354e-18, rel=1e-6, abs=0)
    assert_allclose(softlogit.logit(softlogit.sigmoid(t)), t, rtol=0, atol=1e-9)
    assert_allclose(softlogit.odds(softlogit.sigmoid(t)), np.exp(t), rtol=1e-9)
    assert_allclose(softlogit.log_sigmoid([-800, 0, 40]), [-800, -np.log(2), -np.exp(-40)])


def test_softmax_neither_overflows_nor_flushes_to_zero():
    expected = [1, 2.44396947e-307, 6.64339780e-307, 3.27084919e-265]
    assert_allclose(softlogit.softmax([709, 3, 4, 100]), expected, rtol=1e-8)
    huge = [[800, 3, 4, 100], [1e19, 790, 800, 100]]
    assert_allclose(softlogit.softmax(huge), [[1, 0, 0, 0]] * 2, rtol=0, atol=1e-300)
    assert_allclose(softlogit.log_softmax(huge[0]), [0, -797, -796, -700], atol=1e-300)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_functions_take_any_shape_and_layout(axis):
    x = np.random.default_rng(0).normal(size=(3, 4, 10))[::-1, :, ::2]
    assert_allclose(softlogit.softmax(x, axis), scipy.special.softmax(x, axis))
    assert_allclose(softlogit.sigmoid(x), scipy.special.expit(x))
    assert_allclose(softlogit.sigmoid(x[0].T), scipy.special.expit(x[0].T))
    assert softlogit.softmax(x[:0], axis).shape == (0, 4, 5)


def test_one_hot():
    assert_array_equal(softlogit.one_hot(2, [1, 2, 3, 4]), [0, 1, 0, 0])
    assert_array_equal(softlogit.one_hot(["b", "a", "b"]), [[0, 1], [1, 0], [0, 1]])
    assert_array_equal(softlogit.one_hot([1, 3], [3, 1]), [[0, 1], [1, 0]])
    with pytest.raises(ValueError, match="5"):
        softlogit.one_hot([5], [1, 2])


def test_cross_entropy_and_kl_divergence():
    p, q = [0.1, 0.4, 0.5], [0.8, 0.15, 0.05]
    close(softlogit.cross_entropy(p, q), 2.279028)
    close(softlogit.kl_divergence([p, q], q), [1.335680, 0])
    assert softlogit.cross_entropy([0, 1], [0, 1]) == 0


def numpy_cost_and_gradient(theta, X, y, C=np.inf):
    X1, W = np.column_stack([X, np.ones(len(X))]), theta * [*[1] * X.shape[1], 0]
    scores = X1 @ theta.T
    if len(theta) == 1:
        scores = np.column_stack([np.zeros(len(X)), scores])
    log_p, Y = scipy.special.log_softmax(scores, axis=1), np.eye(scores.shape[1])[y]
    residuals = (np.exp(log_p) - Y)[:, -len(theta) :]
    cost = -np.sum(Y * log_p) + np.sum(W**2) / (2 * C)
    return cost / len(X), (residuals.T @ X1 + W / C) / len(X)


@pytest.mark.parametrize(("classes", "rows"), [(2, 1), (3, 3)])
@pytest.mark.parametrize("penalty", [{}, {"C": 0.5}])
def test_cost_gradient_and_hessian_product(overlapping, classes, rows, penalty):
    X, y = overlapping(classes)
    theta, v = np.random.default_rng(0).normal(size=(2, rows, 5))
    cost, gradient = softlogit.cost_and_gradient(theta, X, y, **penalty)
    expected = numpy_cost_and_gradient(theta, X, y, **penalty)
    assert cost == pytest.approx(expected[0], rel=1e-13)
    assert_allclose(gradient, expected[1], atol=1e-14)

    ahead, behind = (numpy_cost_and_gradient(theta + h * v, X, y, **penalty) for h in (1e-5, -1e-5))
    product = softlogit.hessian_product(theta.ravel(), v.ravel(), X, y, **penalty)
    assert_allclose(product, (ahead[1] - behind[1]).ravel() / 2e-5, atol=1e-9)


def test_the_cost_of_a_batch_that_lacks_classes(iris):
    X, y, theta = iris[0][:5], iris[1][:5], np.arange(15).reshape(3, 5) / 10
    gradient = softlogit.cost_and_gradient(theta, X, y, classes=[0, 1, 2])[1]
    assert_allclose(gradient, numpy_cost_and_gradient(theta, X, y)[1])


@pytest.mark.parametrize(("classes", "rows"), [(2, 1), (3, 3)])
def test_textbook_gd_matches_numpy_iterate_for_iterate(overlapping, classes, rows):
    X, y = overlapping(classes)
    X = X * [1, 2, 0.5, 1] + 1
    textbook = {"preconditioner": "none", "init": "zeros", "sampling": "uniform"}
    model = LogisticRegression(solver="gd", learning_rate=0.1, C=0.5, tol=0, **textbook)
    theta, costs = np.zeros((rows, 5)), []
    for steps in range(1, 26):
        cost, gradient = numpy_cost_and_gradient(theta, X, y, C=0.5)
        theta, costs = theta - 0.1 * gradient, [*costs, cost]
        with pytest.warns(ConvergenceWarning, match="iteration limit"):
            model.set_params(max_iter=steps).fit(X, y)
        assert_allclose(np.column_stack([model.coef_, model.intercept_]), theta, atol=1e-13)
    assert_allclose(model.history_["objective"][:-1], costs, rtol=1e-13)
    assert_array_equal(model.history_["iteration"], np.arange(26))


def test_the_example_programs_print_these_results(capsys):
    runpy.run_path(EXAMPLES / "textbook.py")
    printed = capsys.readouterr().out
    for figure in ("12.947507", "-45.272344", "1.651652", "0.959149", "0.806725", "145 of 150"):
        assert figure in printed

    runpy.run_path(EXAMPLES / "building_blocks.py")
    by_scipy, by_softlogit = capsys.readouterr().out.splitlines()[-2:]
    assert by_scipy.split()[-1] == by_softlogit.split()[-1]
