"""SGDClassifier. Unshuffled, it takes the very steps of scikit-learn's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, special
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning

from softlogit import SGDClassifier


def both(**keywords):
    keywords = {"loss": "log_loss", "shuffle": False, "alpha": 0.01, **keywords}
    return SGDClassifier(**keywords), linear_model.SGDClassifier(**keywords)


def assert_same(ours, theirs):
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-9)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-9)
    assert (ours.n_iter_, ours.t_) == (theirs.n_iter_, theirs.t_)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"penalty": None},
        {"learning_rate": "constant"},
        {"learning_rate": "invscaling", "eta0": 0.5, "power_t": 0.3},
        {"average": True},
        {"average": 400},
        {"fit_intercept": False},
    ],
    ids=str,
)
def test_three_epochs(overlapping, classes, keywords):
    models = both(tol=None, max_iter=3, **keywords)
    assert_same(*(model.fit(*overlapping(classes)) for model in models))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("penalty", ["l1", "elasticnet"])
def test_an_epoch_of_truncation(overlapping, classes, penalty):
    """Later epochs differ by design: ours forget the truncation that earlier ones left unpaid."""
    models = both(tol=None, max_iter=1, penalty=penalty)
    assert_same(*(model.fit(*overlapping(classes)) for model in models))


@pytest.mark.parametrize("schedule", ["optimal", "adaptive"])
def test_the_stall_rule(overlapping, schedule):
    assert_same(*(model.fit(*overlapping()) for model in both(learning_rate=schedule)))


@pytest.mark.parametrize("schedule", ["optimal", "adaptive"])
def test_each_class_stalls_by_itself(overlapping, schedule):
    """Without a penalty, which we take at an epoch's end and scikit-learn averages over it."""
    models = both(learning_rate=schedule, penalty=None)
    assert_same(*(model.fit(*overlapping(5)) for model in models))


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    "keywords",
    [{}, {"average": True}, {"penalty": "elasticnet"}, {"batch_size": 4}, {"sampling": "auto"}],
    ids=str,
)
def test_one_vs_rest_in_one_walk_equals_a_fit_for_each_class(overlapping, layout, keywords):
    X, y = overlapping(5)
    X, rng = layout(X * (X > 0)), np.random.default_rng(0)
    weights, offset = rng.uniform(0, 3, len(y)), rng.normal(size=(len(y), 5))

    def fit(y, offset):
        model = SGDClassifier("log_loss", alpha=0.01, random_state=1, **keywords)
        return model.fit(X, y, sample_weight=weights, offset=offset)

    whole, parts = fit(y, offset), [fit(y == k, offset[:, k]) for k in range(5)]
    epochs = [part.n_iter_ for part in parts]
    assert min(epochs) < max(epochs) == whole.n_iter_
    assert_allclose(whole.coef_, [part.coef_[0] for part in parts], atol=1e-12)
    assert_allclose(whole.intercept_, [part.intercept_[0] for part in parts], atol=1e-12)
    objective = sum(part.history_["objective"][-1] for part in parts)
    assert_allclose(whole.history_["objective"][-1], objective, rtol=1e-12)
    assert whole.history_["passes"][-1] < 2 * whole.n_iter_
    chances = np.transpose([special.expit(part.decision_function(X)) for part in parts])
    assert_allclose(whole.predict_proba(X), chances / chances.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("alpha", [9.5, 20])
def test_sparse_rows_survive_shrinking_that_would_underflow(overlapping, classes, alpha):
    """Each step keeps a twentieth of the coefficients, or none."""
    X, y = overlapping(classes)
    X = X * (X > 0)
    keywords = {"alpha": alpha, "learning_rate": "constant", "eta0": 0.1, "tol": None}
    ours, theirs = both(max_iter=2, **keywords)
    assert_same(ours.fit(sparse.csr_array(X), y), theirs.fit(X, y))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("average", [False, True])
def test_partial_fit_on_batches_of_one_class_equals_one_epoch(overlapping, classes, average):
    X, y = overlapping(classes)
    order, y = np.argsort(y), np.array(["a", "b", "c"])[y]
    ours, theirs = both(average=average)
    for rows in np.array_split(order, 7):
        ours.partial_fit(X[rows], y[rows], classes=np.unique(y))
    assert_same(ours, theirs.partial_fit(X[order], y[order], classes=np.unique(y)))


def test_a_given_start_and_a_warm_one_restart_the_schedule(overlapping):
    X, y = overlapping()
    models = both(tol=None, max_iter=1, warm_start=True, learning_rate="invscaling")
    assert_same(*(model.fit(X, y, np.ones(4), np.ones(1)) for model in models))
    assert_same(*(model.fit(X, y) for model in models))


def test_what_it_refuses_and_warns_of(iris):
    with pytest.warns(UserWarning, match="hinge") as caught:
        SGDClassifier().fit(*iris)
    assert caught[0].filename == __file__
    with pytest.warns(ConvergenceWarning, match="iteration limit"):
        SGDClassifier("log_loss", max_iter=2).fit(*iris)
    with pytest.raises(ValueError, match="the only loss"):
        SGDClassifier("hinge").fit(*iris)
    with pytest.raises(ValueError, match="first call"):
        SGDClassifier("log_loss").partial_fit(*iris)
    with pytest.raises(ValueError, match="2"):
        SGDClassifier("log_loss").partial_fit(*iris, classes=[0, 1])
    with pytest.raises(ValueError, match="balanced"):
        SGDClassifier("log_loss", class_weight="balanced").partial_fit(*iris, classes=[0, 1, 2])
