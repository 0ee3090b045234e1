"""Splits, metrics, paths and cross-validation, against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model, metrics, model_selection
from sklearn.exceptions import ConvergenceWarning

import softlogit
from softlogit import LogisticRegression, LogisticRegressionCV

TIGHT = {"solver": "newton-cholesky", "tol": 1e-12}


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"test_size": 0.07},
        {"test_size": 3, "train_size": 0.5},
        {"train_size": 10},
        {"shuffle": False, "train_size": 0.3, "test_size": 0.2},
    ],
    ids=str,
)
def test_the_split_is_scikit_learns_row_for_row(keywords):
    rows = np.arange(100)
    arrays = rows, rows.tolist(), pd.Series(rows, index=-rows), sp.coo_array(rows[:, None])
    ours = softlogit.train_test_split(*arrays, random_state=42, **keywords)
    theirs = model_selection.train_test_split(*arrays, random_state=42, **keywords)
    for a, b in zip(ours, theirs, strict=True):
        assert type(a) is type(b)
        assert_array_equal(*(part.toarray() if sp.issparse(part) else part for part in (a, b)))


def test_a_stratified_split_keeps_each_share():
    y = np.repeat(["a", "b"], [80, 20])
    rows = np.arange(100)
    train, test = softlogit.train_test_split(rows, stratify=y, train_size=50, test_size=10)
    assert (np.sum(y[train] == "b"), np.sum(y[test] == "b")) == (10, 2)
    assert len({*train, *test}) == 60


@pytest.mark.parametrize(
    "keywords", [{"test_size": 1.0}, {"test_size": 10}, {"train_size": 6, "test_size": 6}]
)
def test_an_impossible_split_is_refused(keywords):
    with pytest.raises(ValueError, match=r"test_size|cannot split"):
        softlogit.train_test_split(range(10), **keywords)


@pytest.mark.parametrize("classes", [2, 3])
def test_weighted_metrics(overlapping, classes):
    X, y = overlapping(classes)
    y, weights = np.array(["a", "b", "c"])[y], {"sample_weight": np.abs(X[:, 0])}
    model = LogisticRegression().fit(X, y)
    p, predicted = model.predict_proba(X), model.predict(X)
    ranking = p if classes > 2 else p[:, 1]
    expected = {
        "accuracy": metrics.accuracy_score(y, predicted, **weights),
        "log_loss": metrics.log_loss(y, p, **weights),
        "roc_auc": metrics.roc_auc_score(y, ranking, multi_class="ovr", **weights),
        "precision": metrics.precision_score(y, predicted, average=None, **weights),
        "recall": metrics.recall_score(y, predicted, average=None, **weights),
        "confusion": metrics.confusion_matrix(y, predicted, **weights),
    }
    ours = softlogit.metrics(y, p, **weights)
    for name, value in expected.items():
        assert_allclose(ours[name], value, strict=True, err_msg=name)

    false, true, _ = softlogit.roc_curve(y == "b", p[:, 1], **weights)
    area = metrics.roc_auc_score(y == "b", p[:, 1], **weights)
    assert metrics.auc(false, true) == pytest.approx(area)


def test_a_path_starts_empty_and_equals_lone_fits(overlapping):
    X, y = overlapping(3)
    path = softlogit.path(X, y, Cs=5, l1_ratio=1, tol=1e-12)
    assert path.nonzeros[0] == 0 < path.nonzeros[1]
    for C, coef, intercept in zip(path.Cs, path.coef, path.intercept, strict=True):
        alone = LogisticRegression(C=C, l1_ratio=1).fit(X, y)
        assert_allclose(coef, alone.coef_, atol=1e-5)
        assert_allclose(intercept, alone.intercept_, atol=1e-5)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "keywords",
    [
        {"scoring": "accuracy"},
        {"scoring": "neg_log_loss", "use_legacy_attributes": False, "class_weight": "balanced"},
        {"scoring": "neg_log_loss", "refit": False, "fit_intercept": False},
        {"scoring": "neg_brier_score", "cv": model_selection.TimeSeriesSplit(2)},
    ],
    ids=str,
)
def test_cross_validation_gives_scikit_learns_attributes(overlapping, classes, keywords):
    X, y = overlapping(classes)
    keywords = {"Cs": [0.01, 0.3, 10], "l1_ratios": [0], "cv": 3, **keywords}
    keywords.setdefault("use_legacy_attributes", True)
    ours = LogisticRegressionCV(**keywords).fit(X, y, np.abs(X[:, 0]))
    theirs = linear_model.LogisticRegressionCV(**keywords, **TIGHT).fit(X, y, np.abs(X[:, 0]))
    assert ours.n_iter_.shape == theirs.n_iter_.shape
    for name in ("C_", "Cs_", "l1_ratio_", "scores_", "coefs_paths_", "coef_", "intercept_"):
        a, b = getattr(ours, name), getattr(theirs, name)
        if isinstance(b, dict):
            assert list(a) == list(b)
            a, b = list(a.values()), list(b.values())
        assert np.shape(a) == np.shape(b), name
        assert_allclose(a, b, atol=1e-6, err_msg=name)


def test_the_one_standard_error_rule_takes_a_stronger_penalty(overlapping):
    model = LogisticRegressionCV(Cs=20, scoring="neg_log_loss", use_legacy_attributes=False)
    best = model.fit(*overlapping()).C_
    assert best > model.set_params(one_se=True).fit(*overlapping()).C_


def test_groups_are_routed_to_the_splitter(overlapping):
    X, y = overlapping()
    model = LogisticRegressionCV(Cs=2, cv=model_selection.LeaveOneGroupOut())
    with sklearn.config_context(enable_metadata_routing=True):
        assert model.fit(X, y, groups=np.arange(300) % 7).scores_[1].shape == (7, 2)


def test_an_exception_in_a_scorer_reaches_the_caller(iris):
    with pytest.raises(ZeroDivisionError):
        LogisticRegressionCV(Cs=2, scoring=lambda *_: 1 / 0).fit(*iris)


def test_folds_that_lack_a_class_warn_and_score_zero(iris):
    with pytest.warns(UserWarning, match="class"):
        model = LogisticRegressionCV(Cs=[1], cv=model_selection.KFold(3)).fit(*iris)
    assert_array_equal(model.scores_[0], np.zeros((3, 1)))


def test_a_scorer_takes_the_second_class_as_positive(overlapping):
    X, y = overlapping()
    model = LogisticRegressionCV(Cs=2, cv=2, scoring="f1")
    assert_allclose(model.fit(X, np.array(["a", "b"])[y]).scores_["b"], model.fit(X, y).scores_[1])


def test_unconverged_folds_give_a_convergence_warning(iris):
    with pytest.warns(ConvergenceWarning) as caught:
        LogisticRegressionCV(Cs=2, cv=2, solver="gd", max_iter=1).fit(*iris)
    assert "on folds" in str(caught[0].message)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("weighted", [True, False])
def test_large_binary_folds_fitted_together_are_each_at_their_own_optimum(fit_intercept, weighted):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_001, 35)) * np.geomspace(0.01, 10, 35)
    X[4000:, 0] = 0  # the last fold never trains on this column
    y = (X[:, 20:].sum(axis=1) / 10 + rng.logistic(size=len(X)) > 1).astype(int)
    weights = rng.integers(3, size=len(X)) if weighted else np.ones(len(X))
    every = np.arange(len(X))
    folds = [(np.r_[np.delete(every, np.s_[k::3]), 7, 7], every[k::3]) for k in range(3)]
    folds.append((every[5000:], every[:5000]))
    Cs = [1e-4, 1.0, 0.01]
    settings = {"fit_intercept": fit_intercept, "tol": 1e-12}
    cv = LogisticRegressionCV(
        Cs=Cs, cv=folds, scoring="neg_log_loss", use_legacy_attributes=False, **settings
    ).fit(X, y, weights)

    assert (cv.n_iter_ == cv.n_iter_[0]).all()
    for k, (train, test) in enumerate(folds):
        for i, C in enumerate(cv.Cs_):
            peer = linear_model.LogisticRegression(C=C, solver="newton-cholesky", **settings)
            peer.fit(X[train], y[train], weights[train])
            path = cv.coefs_paths_[k, 0, i, 0]
            assert_allclose(path[:35], peer.coef_[0], atol=2e-4)
            p = peer.predict_proba(X[test])
            loss = metrics.log_loss(y[test], p, sample_weight=weights[test])
            assert cv.scores_[k, 0, i] == pytest.approx(-loss, rel=1e-6)
