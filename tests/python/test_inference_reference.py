"""`summary` against published tables and statsmodels."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import sparse, special, stats
from sklearn.datasets import load_svmlight_file

from softlogit import summary

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
TABLES = json.loads((DATA / "tables.json").read_text()) if DATA.is_dir() else []
needs_data = pytest.mark.skipif(not TABLES, reason="../shared/data is absent")
may_separate = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
LAYOUTS = [np.ascontiguousarray, np.asfortranarray, sparse.csr_array]

# ---- Published tables ----


def read_table(entry, file="file"):
    path = DATA / entry[file]
    frame = pd.read_csv(path, sep="\t" if path.stem == "anes96" else ",")
    frame = frame.rename(columns=lambda name: name.strip("'"))
    if path.stem == "anes96":
        frame["logpopul"] = np.log(frame["popul"] + 0.1)
    columns = {}
    for feature in entry["features"]:
        name = feature["name"]
        if feature["type"] == "numeric":
            columns[name] = frame[name]
        for level in feature.get("levels", [])[1:]:
            columns[f"{name}[{level}]"] = frame[name].astype(str) == level
    return pd.DataFrame(columns).astype(float), frame[entry["target"]].to_numpy()


def entry_for(file):
    return next(entry for entry in TABLES if entry["file"] == file)


@needs_data
@may_separate
@pytest.mark.parametrize("entry", [e for e in TABLES if e["coefficients"]], ids=lambda e: e["name"])
def test_published_table(entry):
    result = summary(*read_table(entry), firth=entry["model"] == "firth")
    tolerance = entry["tolerance"]
    assert result.rows == entry["n"]
    for row in result.table:
        for key, column in [("coefficients", "estimate"), ("std_errors", "std_error")]:
            published = entry[key].get(str(row["class"]), entry[key])
            assert row["diverging"] == (row["term"] not in published)
            assert_allclose(
                row[column],
                published.get(row["term"], np.nan),
                atol=tolerance.get(f"{key}_abs", 0),
                rtol=tolerance.get(f"{key}_rel", 0),
            )
    figures = vars(result) | {"null_log_likelihood": -result.null_deviance / 2}
    for name in filter(lambda name: name.endswith(("deviance", "likelihood")), entry):
        assert figures[name] == pytest.approx(entry[name], abs=tolerance[f"{name}_abs"])


@needs_data
def test_vowel_error_rates():
    entry = entry_for("vowel.train")
    result = summary(*read_table(entry))
    expected = entry["computed_not_published"]
    assert result.converged
    assert result.log_likelihood == pytest.approx(expected["log_likelihood"], abs=1e-6)
    for file, wrong in [("file", "train_wrong"), ("test_file", "test_wrong")]:
        X, y = read_table(entry, file)
        scores = np.c_[np.zeros(len(y)), sm.add_constant(X) @ result.estimate.T]
        assert (result.classes[scores.argmax(axis=1)] != y).sum() == expected[wrong]


@needs_data
def test_a_penalised_fit_has_estimates_and_no_p_values():
    entry = entry_for("heart_scale")
    expected, tolerance = entry["computed_not_published"], entry["tolerance"]
    result = summary(*load_svmlight_file(DATA / "heart_scale"), C=1, fit_intercept=False)
    coefficients = list(expected["coefficients"].values())
    assert_allclose(result.estimate, coefficients, atol=tolerance["coefficients_abs"])
    objective = result.estimate @ result.estimate / 2 - result.log_likelihood
    assert objective == pytest.approx(expected["objective"], abs=tolerance["objective_abs"])
    assert np.isnan([*result.p, *result.std_error, result.lr_p]).all()


# ---- statsmodels ----


def draw_classes(rng, scores):
    return (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)


def raw_columns(rng, rows, classes):
    """Columns of unlike sizes and centres, some mostly zeros, and their scores."""
    Z = rng.normal(size=(rows, 6))
    Z[:, 4:] *= rng.random((rows, 2)) < 0.3
    scores = Z @ rng.normal(scale=0.5, size=(6, classes))
    return Z * [1, 100, 0.01, 5, 1, 1000] + [0, 300, 1, 0, 0, 0], scores


def assert_same_table(ours, theirs):
    def flat(values):
        return np.ravel(values, order="F")

    for name, expected in [("estimate", "params"), ("std_error", "bse"), ("p", "pvalues")]:
        assert_allclose(getattr(ours, name).ravel(), flat(getattr(theirs, expected)), rtol=1e-6)
    assert_allclose(
        np.c_[ours.low.ravel(), ours.high.ravel()], theirs.conf_int().reshape(-1, 2), rtol=1e-6
    )
    units = np.outer(flat(theirs.bse), flat(theirs.bse))
    assert_allclose(ours.covariance / units, theirs.cov_params() / units, atol=1e-7)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_frequency_weights_and_offsets(seed, intercept, layout):
    rng = np.random.default_rng(seed)
    X, scores = raw_columns(rng, 700, 2)
    y, weights, offset = draw_classes(rng, scores), rng.integers(0, 5, 700), rng.normal(size=700)
    ours = summary(layout(X), y, weights, offset=offset, fit_intercept=intercept)

    def glm(design):
        family = sm.families.Binomial()
        return sm.GLM(y, design, family, offset=offset, freq_weights=weights).fit(tol=1e-13)

    theirs = glm(sm.add_constant(X) if intercept else X)
    null = glm(np.ones(700)).llf if intercept else weights @ special.log_expit((2 * y - 1) * offset)
    assert_same_table(ours, theirs)
    assert_allclose(
        [ours.log_likelihood, ours.deviance, ours.null_deviance, ours.aic, ours.bic],
        [theirs.llf, theirs.deviance, -2 * null, theirs.aic, theirs.bic_llf],
        rtol=1e-10,
    )
    assert_allclose(ours.lr_p, stats.chi2.sf(2 * (theirs.llf - null), 6), rtol=1e-6)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("sandwich", [False, True])
@pytest.mark.parametrize(("classes", "reference"), [(2, 0), (2, 1), (3, 0), (3, 1), (5, 4)])
def test_weights_repeat_rows_against_any_reference(classes, reference, sandwich, layout):
    rng = np.random.default_rng(classes)
    X, scores = raw_columns(rng, 500, classes)
    y, weights = draw_classes(rng, scores), rng.integers(0, 4, 500)
    ours = summary(layout(X), y, weights, reference_class=reference, sandwich=sandwich)
    reference_first = np.where(y == reference, -1, y)
    model = sm.MNLogit(reference_first.repeat(weights), sm.add_constant(X).repeat(weights, axis=0))
    theirs = model.fit(disp=0, tol=1e-10, cov_type="HC0" if sandwich else "nonrobust")
    assert_same_table(ours, theirs)
    assert_allclose(
        [ours.log_likelihood, ours.aic, ours.bic, ours.mcfadden_r2, ours.lr_statistic, ours.lr_df],
        [theirs.llf, theirs.aic, theirs.bic, theirs.prsquared, theirs.llr, theirs.df_model],
        rtol=1e-6,
    )


@pytest.mark.parametrize("sandwich", [False, True])
def test_successes_out_of_trials(sandwich):
    rng = np.random.default_rng(0)
    X, scores = raw_columns(rng, 200, 1)
    trials = rng.integers(1, 12, 200)
    successes = rng.binomial(trials, special.expit(scores[:, 0]))
    ours = summary(X, successes / trials, trials, soft_labels=True, sandwich=sandwich)
    model = sm.GLM(np.c_[successes, trials - successes], sm.add_constant(X), sm.families.Binomial())
    theirs = model.fit(tol=1e-13, cov_type="HC0" if sandwich else "nonrobust")
    assert_same_table(ours, theirs)
    assert_allclose([ours.deviance, ours.null_deviance], [theirs.deviance, theirs.null_deviance])


def test_class_shares_with_offsets_are_the_rows_that_they_count():
    rng = np.random.default_rng(1)
    X, scores = raw_columns(rng, 150, 3)
    counts, shift = rng.multinomial(6, special.softmax(scores, axis=1)), rng.normal(size=(6, 3))
    shift /= X.std(axis=0)[:, None]
    ours = summary(X, counts / 6, np.full(150, 6), soft_labels=True, offset=X @ shift)
    rows, y = np.divmod(np.arange(450).repeat(counts.ravel()), 3)
    theirs = sm.MNLogit(y, sm.add_constant(X[rows])).fit(disp=0, tol=1e-10)
    slopes = theirs.params[1:] - (shift[:, 1:] - shift[:, :1])
    assert_allclose(ours.estimate, np.c_[theirs.params[0], slopes.T], rtol=1e-6)
    assert_allclose(ours.std_error, theirs.bse.T, rtol=1e-6)
    assert_allclose(ours.log_likelihood, theirs.llf)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("classes", [2, 3])
def test_aliased_columns_leave_the_rest_as_it_was(classes, layout):
    rng = np.random.default_rng(2)
    X, scores = raw_columns(rng, 3000, classes)
    y, levels = draw_classes(rng, scores), np.eye(3)[rng.integers(0, 3, 3000)]
    mixture = 0.1 * X[:, 0] - X[:, 1] / 3 + 7
    wide = np.c_[np.zeros(3000), X[:, :2], mixture, levels, np.full(3000, 0.1), X[:, 2:], X[:, 3]]
    aliased = np.isin(np.arange(14), [1, 4, 7, 8, 13])
    ours = summary(layout(wide), y)
    theirs = sm.MNLogit(y, np.c_[np.ones(3000), wide][:, ~aliased]).fit(disp=0, tol=1e-10)
    assert ours.converged
    assert (ours.aliased == aliased).all()
    assert np.isnan(ours.estimate[..., aliased]).all()
    assert_allclose(ours.estimate[..., ~aliased], theirs.params.T.squeeze(), rtol=1e-6)
    assert_allclose(ours.std_error[..., ~aliased], theirs.bse.T.squeeze(), rtol=1e-6)
    assert_allclose(ours.aic, theirs.aic)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(4))
def test_firth_solves_its_score_equations(seed, layout):
    rng = np.random.default_rng(seed)
    rows = [16, 30, 100, 1000][seed]
    X, scores = raw_columns(rng, rows, 2)
    y, weights = draw_classes(rng, 5 * scores), rng.integers(1, 4, rows)
    offset = rng.normal(size=rows)
    ours = summary(layout(X), y, weights, offset=offset, firth=True)
    design = sm.add_constant(X)
    p = special.expit(design @ ours.estimate + offset)
    Q, R = np.linalg.qr(design * np.sqrt(weights * p * (1 - p))[:, None])
    score = design.T @ (weights * (y - p) + (Q**2).sum(axis=1) * (0.5 - p))
    assert ours.converged
    assert np.linalg.norm(np.linalg.solve(R.T, score)) < 1e-7
    assert_allclose(ours.std_error, np.linalg.norm(np.linalg.inv(R), axis=1), rtol=1e-8)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("firth", [False, True])
@pytest.mark.parametrize("gap", [2.0**-14, 2.0**-24])
def test_nearly_collinear_columns_give_the_fit_of_their_difference(gap, firth, layout):
    rng = np.random.default_rng(8)
    X = np.round(64 * rng.normal(size=(300, 3))) / 64
    y = rng.random(300) < special.expit(X.sum(axis=1))
    plain = summary(X, y, firth=firth)
    close = summary(layout(np.c_[X[:, :2], X[:, 1] + gap * X[:, 2]]), y, firth=firth)
    assert close.converged
    assert_allclose(close.z[[0, 1, 3]], plain.z[[0, 1, 3]], rtol=1e-5)
    assert_allclose(close.estimate[3] * gap, plain.estimate[3], rtol=1e-5)


# ---- Rows far out ----


@may_separate
@pytest.mark.parametrize("sandwich", [False, True])
def test_a_level_with_no_events_leaves_the_fit_of_the_other_rows(sandwich):
    rng = np.random.default_rng(3)
    X, scores = raw_columns(rng, 400, 2)
    level = np.arange(400) < 60
    y = np.where(level, 0, draw_classes(rng, scores))
    ours = summary(np.c_[X, level, level], y, sandwich=sandwich)
    model = sm.Logit(y[~level], sm.add_constant(X[~level]))
    theirs = model.fit(disp=0, tol=1e-10, cov_type="HC0" if sandwich else "nonrobust")
    assert np.flatnonzero(ours.diverging).tolist() == [7]
    assert np.flatnonzero(ours.aliased).tolist() == [8]
    assert_allclose(ours.estimate[:7], theirs.params, rtol=1e-6)
    assert_allclose(ours.std_error[:7], theirs.bse, rtol=1e-6)
    assert_allclose(ours.log_likelihood, theirs.llf)


@pytest.mark.parametrize("size", [1e3, 1e6, 1e9, 1e12])
@pytest.mark.parametrize("columns", [1, 2])
def test_an_outlier_on_its_own_side_changes_nothing(size, columns):
    rng = np.random.default_rng(4)
    X = rng.normal(size=(300, 3))
    y = rng.random(300) < special.expit(X.sum(axis=1))
    ours = summary(np.r_[X, [size * (np.arange(3) < columns)]], np.r_[y, True])
    assert ours.converged
    assert_same_table(ours, sm.Logit(y, sm.add_constant(X)).fit(disp=0, tol=1e-10))
