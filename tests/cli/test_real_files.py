"""Files as they are found in the wild, against pandas and scikit-learn on the same encoding."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import orth
from scipy.special import log_softmax
from sklearn.datasets import load_svmlight_file
from sklearn.linear_model import LogisticRegression

from .command import DATA, EIGHT_ROWS, needs_data, refusal, report, run

NO_HEADER = {"header": None}

# File: target, identifiers and free text, keywords of pandas.read_csv.
TABLES = {
    "Default.csv": ("default", [], {}),
    "Heart.csv": ("AHD", ["Unnamed: 0"], {}),
    "SAheart.data": ("chd", ["row.names"], {}),
    "Smarket.csv": ("Direction", ["Unnamed: 0"], {}),
    "anes96.csv": ("PID", [], {"sep": "\t", "quotechar": "'"}),
    "bank.csv": ("y", [], {"sep": ";"}),
    "binary.csv": ("admit", [], {}),
    "endometrial.csv": ("HG", [], {}),
    "hsbdemo.csv": ("prog", ["id"], {}),
    "ionosphere.csv": ("x35", [], NO_HEADER),
    "iris.csv": ("species", [], {}),
    "penguins.csv": ("species", [], {}),
    "pima-indians-diabetes.csv": ("x9", [], NO_HEADER),
    "sex2.csv": ("case", [], {}),
    "spambase.data": ("spam", [], {}),
    "spambase_bom_semicolon.csv": ("spam_class", [], {"sep": ";"}),
    "titanic_train.csv": ("Survived", ["PassengerId", "Name", "Ticket", "Cabin"], {}),
    "vowel.test": ("y", ["row.names"], {}),
    "vowel.train": ("y", ["row.names"], {}),
    "wdbc.data": ("x2", ["x1"], NO_HEADER),
    "wine.data": ("x1", [], NO_HEADER),
    "winequality-red.csv": ("quality", [], {"sep": ";"}),
}
LIBSVM = [
    "a1a", "agaricus.txt.test", "agaricus.txt.train", "dna.scale", "dna.scale.t", "heart_scale",
    "qid_unsorted.txt",
]  # fmt: skip
ARRAYS = {"NCI60data.npy": "NCI60labs.csv", "toy_X.npy": "toy_y.npy"}


def encode(frame):
    """An indicator for each level, and a mean and an indicator for each missing number."""
    terms = {}
    for name, column in frame.items():
        if pd.api.types.is_numeric_dtype(column):
            terms[name] = column.fillna(column.mean())
        else:
            terms |= {f"{name}[{level}]": column == level for level in column.dropna().unique()}
        if column.isna().any():
            terms[f"{name}[NA]"] = column.isna()
    return pd.DataFrame(terms, dtype=float)


def objective(X, labels, coef, intercept):
    scores = X @ np.transpose(coef) + intercept
    if scores.shape[1] == 1:
        scores = np.hstack([0 * scores, scores])
    loss = -log_softmax(scores, axis=1)[np.arange(len(X)), labels].sum()
    return (loss + np.square(coef).sum() / 2) / len(X)


def reference_fit(X, labels):
    """An L2 fit lies in the span of the centred rows, which is small and well conditioned."""
    mean = X.mean(axis=0)
    basis = orth((X - mean).T)
    solver = "newton-cholesky" if basis.shape[1] * labels.max() < 300 else "newton-cg"
    model = LogisticRegression(solver=solver, tol=1e-12).fit((X - mean) @ basis, labels)
    coef = model.coef_ @ basis.T
    return coef, objective(X, labels, coef, model.intercept_ - coef @ mean)


def check_fit(words, terms, y):
    """The default fit is within tol of the optimum, and a tight one has its coefficients."""
    fit = report("fit", *words)
    classes, labels = np.unique(y, return_inverse=True)
    assert sorted(fit["terms"]) == sorted(terms)
    assert fit["classes"] == [c if isinstance(c, str) else f"{c:g}" for c in classes]

    X = terms[fit["terms"]].to_numpy()
    coef, optimum = reference_fit(X, labels)
    assert objective(X, labels, fit["coef"], fit["intercept"]) == pytest.approx(optimum, rel=1e-6)
    np.testing.assert_allclose(report("fit", *words, "--tol", 1e-13)["coef"], coef, atol=1e-5)


@needs_data
@pytest.mark.parametrize("name", TABLES)
def test_delimited_text(name):
    target, left_out, keywords = TABLES[name]
    frame = pd.read_csv(DATA / name, **keywords)
    if keywords is NO_HEADER:
        frame.columns = [f"x{j + 1}" for j in frame]
    words = [DATA / name] + ["--target", target] * (target != frame.columns[-1])
    if name == "wdbc.data":  # nothing marks its first column as an identifier
        words += ["--drop", 1]
    check_fit(words, encode(frame.drop(columns=[target, *left_out])), frame[target])


@needs_data
@pytest.mark.parametrize(
    ("name", "terms"),
    {
        "Default.csv": "student[No] student[Yes] balance income",
        "SAheart.data": "sbp tobacco ldl adiposity famhist[Absent] famhist[Present] typea obesity "
        "alcohol age",
        "penguins.csv": "island[Biscoe] island[Dream] island[Torgersen] bill_length_mm "
        "bill_length_mm[NA] bill_depth_mm bill_depth_mm[NA] flipper_length_mm "
        "flipper_length_mm[NA] body_mass_g body_mass_g[NA] sex[female] sex[male] sex[NA] year",
        "titanic_train.csv": "Pclass Sex[female] Sex[male] Age Age[NA] SibSp Parch Fare "
        "Embarked[C] Embarked[Q] Embarked[S] Embarked[NA]",
    }.items(),
    ids=lambda text: text.split()[0],
)
def test_terms_follow_the_order_of_the_file(name, terms):
    assert report("fit", DATA / name, "--target", TABLES[name][0])["terms"] == terms.split()


def read_unsorted(path):
    """scikit-learn refuses indices that are out of order or repeated."""
    lines = [line.split() for line in path.read_text().splitlines()]
    X = np.zeros((len(lines), 136))
    for i, line in enumerate(lines):
        for index, value in (pair.split(":") for pair in line[2:]):
            X[i, int(index) - 1] += float(value)
    return X, [int(line[0]) for line in lines]


def numbered(X):
    return pd.DataFrame(X, columns=[f"x{j + 1}" for j in range(X.shape[1])])


@needs_data
@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize("name", LIBSVM)
def test_libsvm(name):
    if name == "qid_unsorted.txt":
        X, y = read_unsorted(DATA / name)
    else:
        X, y = load_svmlight_file(DATA / name, zero_based=False)
        X = X.toarray()
    check_fit([DATA / name], numbered(X), y)


@needs_data
def test_libsvm_with_a_lone_huge_value():
    """scikit-learn fails on its 1.2e10, which sets the last class apart at no cost in penalty. So
    the optimum is that of the other rows."""
    path = DATA / "svmlight_classification.txt"
    X, y = load_svmlight_file(path, zero_based=False)
    coef, optimum = reference_fit(X.toarray()[y < 4], y[y < 4].astype(int) - 1)
    fit = report("fit", path)
    assert (fit["terms"], fit["classes"]) == (list(numbered(X.toarray())), list("1234"))
    assert 6 * fit["objective"] == pytest.approx(5 * optimum, rel=1e-6)
    np.testing.assert_allclose(fit["coef"][:3], coef, atol=1e-5)


@needs_data
@pytest.mark.parametrize(("name", "labels"), ARRAYS.items())
def test_arrays(name, labels):
    y = np.load(DATA / labels) if labels.endswith(".npy") else pd.read_csv(DATA / labels)["label"]
    check_fit([DATA / name, "--labels", DATA / labels], numbered(np.load(DATA / name)), y)


@needs_data
def test_a_multilabel_file_is_refused():
    assert "label" in refusal("fit", DATA / "svmlight_multilabel.txt", status=1).split(".txt")[1]


@needs_data
def test_the_report_names_what_was_left_out_and_filled():
    text = run("fit", DATA / "titanic_train.csv", "--target", "Survived").stdout
    for word in ["PassengerId", "Name", "Ticket", "Cabin", "177"]:
        assert word in text.split("Model")[0]


def test_a_byte_order_mark_is_skipped_at_the_start_and_reported_elsewhere():
    lines = ["y,x"] + [f"{y},{x}" for x, y in EIGHT_ROWS]
    Path("start.csv").write_text("\ufeff" + "\n".join(lines), encoding="utf-8")
    fit = report("fit", "start.csv", "--target", "y", "--C", "inf")
    assert fit["coef"] == [[pytest.approx(math.log(9))]]

    lines[2] = "\ufeff" + lines[2]
    Path("later.csv").write_text("\n".join(lines), encoding="utf-8")
    assert "line 3" in refusal("fit", "later.csv", "--target", "y", status=1)


@pytest.mark.parametrize(("pairs", "term"), [("0:1", "x0"), ("2:0.25 1:0 2:0.75", "x2")])
def test_libsvm_indices_may_start_at_0_and_repeat(pairs, term):
    Path("data.svm").write_text("".join(f"{y} {pairs * x}\n" for x, y in EIGHT_ROWS))
    fit = report("fit", "data.svm", "--C", "inf")
    assert dict(zip(fit["terms"], fit["coef"][0], strict=True))[term] == pytest.approx(math.log(9))
