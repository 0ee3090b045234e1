"""summary, against the maths and statsmodels."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning
from statsmodels.discrete.discrete_model import Logit, MNLogit

from softlogit import summary

LN3 = np.log(3)


def test_two_proportions(t8):
    counted = summary([[0], [1]], [0.25, 0.75], [4, 4], soft_labels=True)
    for result in (summary(*t8), counted):
        assert result.terms == ["(Intercept)", "x1"]
        assert_allclose(result.estimate, [-LN3, 2 * LN3])
        assert_allclose(result.std_error, np.sqrt([4 / 3, 8 / 3]))
        assert_allclose(result.odds_ratio, [1 / 3, 9])
    assert "x1               2.1972       1.633" in str(counted)


@pytest.mark.parametrize("sandwich", [False, True])
def test_binary_with_an_offset_agrees_with_statsmodels(overlapping, sandwich):
    X, y = overlapping()
    ours = summary(X[:, 1:], y, offset=X[:, 0], sandwich=sandwich, confidence=0.9)
    model = Logit(y, np.column_stack([np.ones(len(X)), X[:, 1:]]), offset=X[:, 0])
    theirs = model.fit(disp=0, tol=1e-12, cov_type="HC0" if sandwich else "nonrobust")
    assert_allclose(ours.covariance, theirs.cov_params(), rtol=1e-6)
    assert_allclose(ours.p, theirs.pvalues, rtol=1e-6)
    assert_allclose(np.column_stack([ours.low, ours.high]), theirs.conf_int(0.1), rtol=1e-6)
    assert_allclose([ours.log_likelihood, ours.aic, ours.bic], [theirs.llf, theirs.aic, theirs.bic])


def test_a_reference_class_agrees_with_statsmodels(overlapping):
    X, y = overlapping(3)
    ours = summary(X, np.array(["b", "a", "c"])[y], reference_class="b", fit_intercept=False)
    theirs = MNLogit(y, X).fit(disp=0, tol=1e-12)
    assert_allclose(ours.estimate, theirs.params.T, rtol=1e-6)
    assert_allclose(ours.std_error, theirs.bse.T, rtol=1e-6)
    table = pd.DataFrame(ours.table).set_index(["class", "term"])
    assert table.loc[("c", "x2"), "z"] == pytest.approx(theirs.tvalues[1, 1])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_is_coded_and_its_incomplete_rows_are_counted(t8, frame):
    X = frame({"arm": ["placebo"] * 4 + ["drug"] * 4 + [None, "other"]})
    result = summary(X, [*t8[1], 0, np.nan], reference={"arm": "placebo"})
    assert result.terms == ["(Intercept)", "arm[drug]"]
    assert (result.rows, result.missing) == (8, {"arm": 1, "(y)": 1})
    assert_allclose(result.estimate, [-LN3, 2 * LN3])


def test_declared_categories_set_the_baseline(t8):
    levels = ["low"] * 4 + ["high"] * 4
    for X in (
        pd.DataFrame({"dose": pd.Categorical(levels, ["none", "low", "high"])}),
        pl.DataFrame({"dose": pl.Series(levels, dtype=pl.Enum(["none", "low", "high"]))}),
    ):
        assert summary(X, t8[1]).terms[1:] == ["dose[high]"]


def test_an_array_loses_its_incomplete_rows_and_its_aliased_column(t8):
    X = np.vstack([t8[0], [[np.nan]]]) * [1, 2]
    result = summary(X, [*t8[1], 1])
    assert result.missing == {"x1": 1, "x2": 1}
    assert result.aliased.tolist() == [False, False, True]
    assert_allclose(result.estimate, [-LN3, 2 * LN3, np.nan])


def test_separation_warns_and_firth_mends_it():
    X, y = [[0], [0], [0], [1], [1]], [0, 0, 1, 1, 1]
    with pytest.warns(ConvergenceWarning, match="for x1\\..*firth=True") as caught:
        result = summary(X, y)
    assert caught[0].filename == __file__
    assert_allclose(result.estimate, [np.log(1 / 2), np.nan], rtol=1e-6)
    # In a two-by-two table, Firth's method adds a half to each cell.
    assert_allclose(summary(X, y, firth=True).odds_ratio, [1.5 / 2.5, (2.5 / 0.5) / (1.5 / 2.5)])
