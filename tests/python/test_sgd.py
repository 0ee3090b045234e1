"""SGDClassifier. Unshuffled, it takes the very steps of scikit-learn's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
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
