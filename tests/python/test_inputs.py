"""Every form of X, y and the keywords gives the same fit, or an error that names the cause."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning

from softlogit import LogisticRegression, one_hot

LN3 = np.log(3)


def assert_fits_t8(model):
    assert_allclose([model.intercept_[0], model.coef_[0, 0]], [-LN3, 2 * LN3], rtol=1e-6)


def packed(X):
    record = np.zeros(len(X), [("flag", "u1"), ("x", "f8", X.shape[1:])])
    record["x"] = X
    return record["x"]


def wide_indices(X):
    X = sp.csr_array(X)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


FORMS = {
    "fortran": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "float16": lambda X: X.astype(np.float16),
    "integers": lambda X: X.astype(np.int8),
    "big-endian": lambda X: X.astype(">f8"),
    "objects": lambda X: X.astype(object),
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "packed": packed,
    "list": np.ndarray.tolist,
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "csr": sp.csr_matrix,
    "csc32": lambda X: sp.csc_array(X, dtype=np.float32),
    "coo": sp.coo_array,
    "csr64": wide_indices,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_features_gives_the_same_model(overlapping, form):
    X, y = overlapping(3)
    X = X.round()
    expected = LogisticRegression().fit(X, y)
    model = LogisticRegression().fit(FORMS[form](X), y)
    assert model.coef_.dtype == np.float64
    assert_allclose(model.coef_, expected.coef_, atol=1e-6)
    assert_allclose(model.predict_proba(FORMS[form](X)), expected.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_numpy_allocates_nothing_the_size_of_a_column(overlapping, order, dtype):
    X, y = overlapping(rows=100_000)
    X, weights = np.asarray(X, dtype, order), np.ones(len(y))
    model = LogisticRegression().fit(X[:100], y[:100])
    tracemalloc.start()
    model.fit(X, y, weights)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(y) / 2


@pytest.mark.parametrize(
    "classes",
    [
        *(np.array([1, 2], dtype) for dtype in ("i1", "u2", "i4", "u4", "u8", "f2", "f4", "f8")),
        np.array([-1, 1]),
        np.array([False, True]),
        np.array([2**62, 2**62 + 1]),
        np.array(["no", "yes"]),
        np.array(["10", "9"]),
        np.array(["a=1,b", "é"], object),
        np.array(["2020-01-01", "2021-01-01"], "datetime64[D]"),
    ],
    ids=str,
)
def test_labels_keep_their_type(t8, classes):
    X, y = t8
    model = LogisticRegression(C=np.inf).fit(X, classes[y])
    assert_fits_t8(model)
    assert_array_equal(model.classes_, classes, strict=True)
    assert_array_equal(model.predict([[0], [1]]), classes, strict=True)


@pytest.mark.parametrize("count", [3, 2048, 2049])
@pytest.mark.parametrize("form", ["texts", "shared objects", "fresh objects", "strided"])
def test_text_labels_find_their_classes(count, form):
    classes = np.array([f"class {k:04}" for k in range(count)])
    codes = np.random.default_rng(0).permutation(np.arange(6000) % count)
    y = {
        "texts": classes[codes],
        "shared objects": classes.astype(object)[codes],
        "fresh objects": classes[codes].astype(object),
        "strided": np.repeat(classes[codes], 2)[::2],
    }[form]
    assert_array_equal(one_hot(y).argmax(axis=1), codes)


def test_a_frame_of_mixed_numbers_keeps_its_values_and_names(overlapping):
    X, y = overlapping()
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1] > 0, "c": (9 * X[:, 0] ** 2).astype(int)})
    model = LogisticRegression().fit(frame, pd.Series(y))
    assert_allclose(model.coef_, LogisticRegression().fit(frame.to_numpy(float), y).coef_)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[["b", "a", "c"]])


@pytest.mark.parametrize("dtype", ["category", "string", "str"])
def test_labels_from_pandas(t8, dtype):
    y = pd.Series(np.array(["no", "yes"])[t8[1]], dtype=dtype)
    assert_fits_t8(LogisticRegression(C=np.inf).fit(t8[0], y))


@pytest.mark.parametrize("classes", [["no", "yes"], ["0", "1"], [0, 1], [-1.0, 1.0], [False, True]])
def test_class_weights_go_by_label(t8, classes):
    X, y = t8[0], np.array(classes)[t8[1]]
    model = LogisticRegression(C=np.inf, class_weight={classes[1]: 2}).fit(X, y)
    assert_allclose([model.intercept_[0], model.coef_[0, 0]], [np.log(2 / 3), 2 * LN3])
    for unknown in ("maybe", 7):
        with pytest.raises(ValueError, match=str(unknown)):
            LogisticRegression(class_weight={unknown: 2}).fit(X, y)


def test_weights_offsets_and_soft_labels(t8):
    model = LogisticRegression(C=np.inf)
    assert_fits_t8(model.fit([[0], [0], [1], [1]], [0, 1, 0, 1], [3000, 1000, 1000, 3000]))
    assert_fits_t8(model.fit([[0], [1]], [0.25, 0.75], soft_labels=True))
    shares = pd.DataFrame({"no": [0.75, 0.25], "yes": [0.25, 0.75]})
    assert_fits_t8(model.fit([[0], [1]], shares, soft_labels=True))
    assert model.predict([[0], [1]]).tolist() == ["no", "yes"]

    model.fit(*t8, offset=t8[0][:, 0])
    assert_allclose(model.coef_, [[2 * LN3 - 1]])
    assert_allclose(model.predict_proba([[1]], offset=[1]), [[0.25, 0.75]])


@pytest.mark.parametrize(
    ("keywords", "same_as"),
    [
        ({"penalty": "l1"}, {"l1_ratio": 1}),
        ({"penalty": "l1", "l1_ratio": 0.2}, {"l1_ratio": 1}),
        ({"penalty": "l2", "l1_ratio": 1}, {"l1_ratio": 0}),
        ({"penalty": "elasticnet"}, {"l1_ratio": 0.5}),
        ({"penalty": "elasticnet", "l1_ratio": 0.2}, {"l1_ratio": 0.2}),
        ({"penalty": "elasticnet", "l1_ratio": 0.0}, {"l1_ratio": 0}),
        ({"penalty": None}, {"C": np.inf}),
        ({"penalty": "none"}, {"C": np.inf}),
        ({"solver": "liblinear", "dual": True}, {}),
    ],
)
def test_penalties_mean_what_they_do_in_scikit_learn(overlapping, keywords, same_as):
    X, y = overlapping()
    theirs = linear_model.LogisticRegression(solver="saga", tol=1e-11, max_iter=9999, C=0.1)
    theirs.set_params(random_state=0, **same_as).fit(X, y)
    assert_allclose(LogisticRegression(C=0.1, **keywords).fit(X, y).coef_, theirs.coef_, atol=1e-7)


def test_lists_reach_the_penalty(overlapping):
    X, y = overlapping()
    model = LogisticRegression(l1_ratio=1, C=1e-4, penalty_factor=[0, 1, 1, 1]).fit(X, y)
    alone = LogisticRegression(C=np.inf).fit(X[:, :1], y)
    assert_allclose(model.coef_, [[alone.coef_[0, 0], 0, 0, 0]])
    bounded = LogisticRegression(lower=-0.01, upper=[0.01] * 4).fit(X, y)
    assert np.abs(bounded.coef_).max() == 0.01


def with_cell(array, value):
    array = array.astype(type(value) if isinstance(value, float) else object)
    array.flat[101] = value
    return array


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (with_cell(X, np.nan), y), r"NaN.*row 25|row 25.*NaN"),
        (lambda X, y: (with_cell(X, np.inf), y), "inf"),
        (lambda X, y: (X, with_cell(y, np.nan)), "NaN"),
        (lambda X, y: (X, with_cell(y, 0.5)), "continuous. y holds 0.5"),
        (lambda X, y: (X, X[:, 0]), "continuous"),
        (lambda X, y: (X, with_cell(y.astype(str), None)), "row 101"),
        (lambda X, y: (X, with_cell(y, "a")), "mixes types"),
        (lambda X, y: (X, y[1:]), "149"),
        (lambda X, y: (X, y * 0 + 7), "one class.*7"),
        (lambda X, y: (X, y, -np.ones(150)), "weight"),
        (lambda X, y: (X, y, np.ones(149)), "149"),
        (lambda X, y: (X, y, ["a"] * 150), "sample_weight"),
        (lambda X, y: (X[:0], y[:0]), "0 sample"),
        (lambda X, y: (X[:, 0], y), "2D"),
    ],
)
def test_bad_data_is_named(iris, spoil, message):
    with pytest.raises(ValueError, match=message):
        LogisticRegression().fit(*spoil(*iris))


@pytest.mark.parametrize(
    "keywords",
    [
        {"C": 0},
        {"C": "big"},
        {"C": [1, 2]},
        {"l1_ratio": 2},
        {"penalty": "l3"},
        {"solver": "magic"},
        {"max_iter": 1.5},
        {"tol": -1},
        {"class_weight": "even"},
        {"random_state": -1},
        {"penalty_factor": [1, 1]},
    ],
    ids=str,
)
def test_a_bad_keyword_is_named(iris, keywords):
    with pytest.raises(ValueError, match=next(iter(keywords))):
        LogisticRegression(**keywords).fit(*iris)


def test_separation_names_the_diverging_column(t8):
    X = pd.DataFrame({"dose": t8[0][:, 0], "rare": [0] * 7 + [1]})
    with pytest.warns(ConvergenceWarning, match="No finite estimate exists for rare\\.") as caught:
        model = LogisticRegression(penalty=None).fit(X, t8[1])
    assert caught[0].filename == __file__
    assert (model.converged_, model.status_) == (False, "separation")


def skewed(rows, cols, entries):
    """Unsorted rows with some repeats, where a few columns have most of the entries."""
    rng = np.random.default_rng(0)
    starts = np.sort(np.r_[0, rng.integers(entries, size=rows - 1), entries])
    index = rng.permutation(cols)[(cols * rng.random(entries) ** 9).astype(int)]
    return sp.csr_array((rng.normal(size=entries), index, starts), (rows, cols))


@pytest.mark.parametrize("shape", [(30_000, 50), (300, 600_000), (600_000, 20_000)], ids=str)
def test_large_sparse_matrices_give_scipys_scores_in_any_order(shape):
    X = skewed(*shape, 200_000)
    model = LogisticRegression(threads=3)
    model.classes_, model.intercept_ = np.arange(2), np.zeros(1)
    model.coef_ = np.random.default_rng(1).normal(size=(1, shape[1]))
    for form in (X, X.tocsc(), skewed(*shape[::-1], 200_000).T):
        assert_allclose(model.decision_function(form), form @ model.coef_[0], atol=1e-11)


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_unsorted_rows_with_repeats_fit_like_tidy_ones(l1_ratio):
    X = skewed(8000, 3000, 100_000)
    y, tidy = X @ np.cos(np.arange(3000)) > 0, X.copy()
    tidy.sum_duplicates()
    fit = LogisticRegression(l1_ratio=l1_ratio, tol=1e-12).fit
    assert_allclose(fit(X, y).objective_, fit(tidy, y).objective_, rtol=1e-11)
