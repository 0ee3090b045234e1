"""A fitted model: its attributes, copies and files."""

import copy
import os
import pickle
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import softlogit
from softlogit import LogisticRegression, LogisticRegressionCV, SGDClassifier

ROOT = Path(__file__).parents[2]


def test_the_report_describes_the_fit(iris):
    model = LogisticRegression(solver="newton-cg").fit(*iris)
    assert (model.converged_, model.status_, model.solver_) == (True, "converged", "newton-cg")
    assert_array_equal(model.history_["iteration"], np.arange(model.n_iter_[0] + 1))
    loss = -model.predict_log_proba(iris[0])[np.arange(150), iris[1]].sum()
    assert model.objective_ == pytest.approx((loss + np.sum(model.coef_**2) / 2) / 150)
    assert model.history_["objective"][-1] == pytest.approx(model.objective_)


def test_predictions_follow_edited_attributes(t8):
    model = LogisticRegression().fit(*t8)
    model.coef_[:], model.intercept_[:] = 2, -1
    assert model.decision_function([[3]]) == [5]
    model.coef_ = np.array([[4.0]])
    assert model.decision_function([[3]]) == [11]
    model.coef_[0, 0] = 1
    assert model.decision_function([[3]]) == [2]
    model.classes_ = np.array(["low", "high"])
    assert model.predict([[3]]) == ["high"]
    assert model.set_params(threshold=0.9).predict([[3]]) == ["low"]


def test_a_model_can_be_written_by_hand():
    model = LogisticRegression()
    model.classes_, model.coef_, model.intercept_ = np.array([0, 1]), [[1, 1]], 0
    assert_allclose(model.predict_log_proba([[20, 20]]), [[-40, -np.exp(-40)]])


def test_memory_lives_exactly_as_long_as_its_views(iris):
    model = LogisticRegression().fit(*iris)
    report, row, expected = model._model.report, model.coef_[1], model.coef_[1].copy()
    model.fit(iris[0], iris[1] == 0)
    assert_array_equal(row, expected)
    with_view = sys.getrefcount(report)
    del row
    assert sys.getrefcount(report) == with_view - 1 == 2  # this name, and the argument


def test_a_warm_start_from_the_optimum_stays_there(iris):
    model = LogisticRegression(warm_start=True).fit(*iris)
    optimum = model.coef_
    assert_allclose(model.set_params(max_iter=1).fit(*iris).coef_, optimum, atol=1e-8)


def through_joblib(model, folder):
    joblib.dump(model, folder / "model")
    return joblib.load(folder / "model", mmap_mode="r")


def through_a_file(model, folder):
    model.save(folder / "model.json")
    return softlogit.load(folder / "model.json")


@pytest.mark.parametrize(
    "duplicate",
    [
        lambda model, _: pickle.loads(pickle.dumps(model)),
        lambda model, _: copy.deepcopy(model),
        through_joblib,
        through_a_file,
    ],
)
@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(),
        LogisticRegression(multi_class="ovo"),
        LogisticRegressionCV(Cs=2, cv=2),
        SGDClassifier("log_loss"),
    ],
    ids=repr,
)
def test_a_copy_is_exact_and_separate(iris, tmp_path, model, duplicate):
    X, y = pd.DataFrame(iris[0], columns=list("abcd")), np.array(["x", "y", "é"])[iris[1]]
    twin = duplicate(model.fit(X, y), tmp_path)
    assert_array_equal(twin.predict_proba(X), model.predict_proba(X))
    assert_array_equal(twin.predict(X), model.predict(X))
    assert twin.feature_names_in_.tolist() == list("abcd")
    twin.coef_[:] = 0
    assert model.coef_.any()


def test_a_sparsified_model_pickles_small(overlapping):
    X, y = overlapping()
    X = sp.hstack([X, sp.csr_array((len(X), 100_000))], format="csr")
    model = LogisticRegression().fit(X, y)
    expected = model.decision_function(X)
    saved = pickle.dumps(model.sparsify())
    assert len(saved) < 10_000
    assert_array_equal(pickle.loads(saved).decision_function(X), expected)


def test_a_file_keeps_the_threshold_and_whole_number_classes(t8, tmp_path):
    model = through_a_file(LogisticRegression(C=100, threshold=0.9).fit(*t8), tmp_path)
    assert (model.C, model.threshold) == (100, 0.9)
    assert_array_equal(model.predict(t8[0]), np.zeros(8, np.int64), strict=True)
    with pytest.raises(OSError, match="absent"):
        softlogit.load(tmp_path / "absent")


@pytest.fixture
def command(tmp_path):
    program = os.path.abspath(os.environ.get("SOFTLOGIT", ROOT / "build/dev/bin/softlogit"))
    return lambda line: subprocess.run([program, *line.split()], cwd=tmp_path, check=True)


def test_the_command_line_reads_a_model_from_python(iris, tmp_path, command):
    X = pd.DataFrame(iris[0], columns=list("abcd"))
    model = LogisticRegression().fit(X, iris[1])
    model.save(tmp_path / "model.json")
    X[list("dcba")].to_csv(tmp_path / "rows.csv", index=False)
    command("predict model.json rows.csv --proba -o out.csv")
    out = pd.read_csv(tmp_path / "out.csv")
    assert_array_equal(out["prediction"], model.predict(X))
    assert_allclose(out[["p_0", "p_1", "p_2"]], model.predict_proba(X), atol=1e-6)


def test_python_reads_a_model_from_the_command_line(overlapping, tmp_path, command):
    X, y = overlapping()
    frame = pd.DataFrame({"size": X[:, 0], "shade": np.where(X[:, 1] > 0, "light", "dark")})
    frame.loc[3, "size"] = np.nan
    frame.assign(kind=np.array(["cat", "dog"])[y]).to_csv(tmp_path / "rows.csv", index=False)
    command("fit rows.csv -o model.json")
    command("predict model.json rows.csv --proba -o out.csv")
    out, model = pd.read_csv(tmp_path / "out.csv"), softlogit.load(tmp_path / "model.json")
    for twin in (model, pickle.loads(pickle.dumps(model)), through_a_file(model, tmp_path)):
        with pytest.warns(UserWarning, match="1 missing cell"):
            assert_allclose(twin.predict_proba(frame), out[["p_cat", "p_dog"]], atol=1e-6)
        assert_array_equal(twin.predict(frame[4:]), out["prediction"][4:])


def test_inside_scikit_learns_meta_estimators(iris):
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    search = GridSearchCV(pipeline, {"logisticregression__C": [1e-3, 10]}, cv=3).fit(*iris)
    assert search.best_params_ == {"logisticregression__C": 10}
    assert CalibratedClassifierCV(LogisticRegression(), cv=3).fit(*iris).score(*iris) > 0.9


@pytest.mark.parametrize("keywords", [{}, {"penalty": "l1"}, {"l1_ratio": 1}], ids=str)
def test_select_from_model_recognises_an_l1_penalty(iris, keywords):
    selector = SelectFromModel(LogisticRegression(**keywords)).fit(*iris)
    assert (selector.threshold_ == 1e-5) == bool(keywords)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_large_one_vs_rest_in_shared_passes_is_each_classs_own_optimum(fit_intercept):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(9001, 12))
    y = (X[:, :4] + [0, 0, 1, -3] + rng.gumbel(size=(len(X), 4))).argmax(axis=1)
    X = (X + 1) * np.geomspace(0.01, 100, 12)
    weights, class_weight = rng.integers(3, size=len(X)), {0: 1, 1: 2, 2: 1, 3: 5}
    settings = {"C": 0.5, "fit_intercept": fit_intercept, "tol": 1e-13}
    model = LogisticRegression(multi_class="ovr", class_weight=class_weight, **settings)
    model.fit(X, y, weights)

    assert model.converged_
    for k in range(4):
        peer = linear_model.LogisticRegression(solver="newton-cholesky", **settings)
        peer.fit(X, y == k, weights * np.take([1, 2, 1, 5], y))
        assert_allclose(model.decision_function(X)[:, k], peer.decision_function(X), atol=1e-4)
