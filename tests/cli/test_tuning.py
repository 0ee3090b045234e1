"""path, cv and compare."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from .command import IRIS, refusal, report, run

FRAME = pd.read_csv(IRIS)
X, y = FRAME.drop(columns="species"), FRAME["species"]


def tight(C):
    return LogisticRegression(C=C, solver="newton-cholesky", tol=1e-10)


def test_a_path_holds_the_fit_at_each_C():
    path = report("path", IRIS, "--Cs", "0.01,1", "-o", "path.csv")
    table = pd.read_csv("path.csv", converters=dict.fromkeys(["(Intercept)", *X], float))
    assert (path["Cs"], path["converged"]) == ([0.01, 1], [True, True])
    for C, coef, intercept in zip(path["Cs"], path["coef"], path["intercept"], strict=True):
        np.testing.assert_allclose(coef, tight(C).fit(X, y).coef_, atol=1e-6)
        lines = table[table["C"] == C]
        assert list(lines["class"]) == path["classes"]
        assert lines[path["terms"]].to_numpy().tolist() == coef
        assert list(lines["(Intercept)"]) == intercept


def test_an_l1_path_starts_empty_and_names_the_first_term_to_enter():
    positive = (y == "virginica").to_numpy()
    pull = abs(X.T @ (positive - positive.mean()))
    flags = ["path", IRIS, "--positive", "virginica", "--penalty", "l1"]
    path = report(*flags)
    assert path["Cs"][0] == pytest.approx(1 / pull.max())
    assert path["nonzeros"][:2] == [0, 1]
    lines = run(*flags).stdout.split("terms that enter\n")[1].splitlines()
    assert lines[1].endswith(pull.idxmax())


def test_cv_scores_the_folds_as_scikit_learn_does_and_refits_the_best():
    Cs = [0.1, 10, 1000]
    flags = ["cv", IRIS, "--Cs", ",".join(map(str, Cs)), "--no-shuffle"]
    fit = report(*flags, "-o", "model.json")
    folds = StratifiedKFold(5)
    losses = [-cross_val_score(tight(C), X, y, cv=folds, scoring="neg_log_loss").mean() for C in Cs]
    assert fit["cv_mean"] == [pytest.approx(losses, rel=1e-3)]
    assert fit["C"] == Cs[np.argmin(losses)]
    np.testing.assert_allclose(fit["coef"], tight(fit["C"]).fit(X, y).coef_, atol=1e-5)
    assert report("score", "model.json", IRIS)["log_loss"] == fit["train"]["log_loss"]
    [chosen] = [line for line in run(*flags).stdout.splitlines() if line.endswith("chosen")]
    assert float(chosen.split()[1]) == fit["C"]


def test_a_column_gives_the_folds_and_each_learns_its_own_means():
    folds = np.arange(150) % 3
    holed = X.assign(petal_width=X["petal_width"].mask((folds == 0) & (y == "virginica")))
    holed.iloc[1, 3] = np.nan
    holed.assign(site=np.array(["a", "b", "c"])[folds], species=y).to_csv("data.csv", index=False)
    fit = report("cv", "data.csv", "--fold", "site", "--Cs", 1, "--tol", 1e-13)
    model = make_pipeline(SimpleImputer(add_indicator=True), tight(1))
    losses = -cross_val_score(model, holed, y, cv=PredefinedSplit(folds), scoring="neg_log_loss")
    assert fit["terms"] == [*X, "petal_width[NA]"]
    assert np.ravel(fit["cv_scores"]) == pytest.approx(losses, rel=1e-5)


def test_a_level_that_a_fold_lacks_keeps_its_penalty_factor():
    FRAME.assign(g=["rare"] + ["common"] * 149).to_csv("data.csv", index=False)
    flags = ["--target", "species", "--Cs", 0.001, "--penalty", "l1"]
    fit = report("cv", "data.csv", *flags, "--penalty-factor", "sepal_width=0")
    assert np.any(fit["coef"], axis=0).tolist() == [term == "sepal_width" for term in fit["terms"]]


def test_folds_that_lack_a_class_get_a_warning():
    folds = ["--folds", 3, "--no-shuffle", "--no-stratify"]
    done = run("cv", IRIS, "--Cs", 1, *folds, "--scoring", "accuracy", "--json")
    assert json.loads(done.stdout)["cv_scores"] == [[0], [0], [0]]
    assert "setosa" in done.stderr


def test_racers_start_from_zero_and_are_measured_against_the_optimum():
    flags = ["--solvers", "lbfgs,newton-cg,gd", "--max-iter", 100]
    race = report("compare", IRIS, *flags, "--trace", "trace.csv")
    model = tight(1).fit(X, y)
    loss = -model.predict_log_proba(X)[np.arange(150), pd.factorize(y)[0]].sum()
    optimum = (loss + (model.coef_**2).sum() / 2) / 150
    assert race["optimum"] == pytest.approx(optimum, rel=1e-12)

    trace = pd.read_csv("trace.csv").groupby("solver")["objective"]
    assert [result["ran"] for result in race["solvers"]] == ["lbfgs", "newton-cg", "gd"]
    for result in race["solvers"]:
        assert trace.first()[result["solver"]] == pytest.approx(math.log(3))
        assert result["gap"] == pytest.approx(
            trace.last()[result["solver"]] / optimum - 1, abs=1e-11
        )
        assert result["gap"] <= 1e-6 or not result["converged"]


def test_a_racer_is_stopped_at_the_time_limit():
    flags = ["--solvers", "sgd", "--tol", 0, "--max-iter", 10**9, "--time-limit", 0.01]
    assert run("compare", IRIS, *flags).stdout.endswith("time limit\n")


def test_a_solver_that_cannot_take_the_penalty_is_left_out_unless_asked_for():
    done = run("compare", IRIS, "--penalty", "l1", "--max-iter", 20, "--repeats", 1)
    assert "left out lbfgs" in done.stderr
    assert "saga" in done.stdout
    assert "saga" in refusal("compare", IRIS, "--penalty", "l1", "--solvers", "lbfgs", status=2)
