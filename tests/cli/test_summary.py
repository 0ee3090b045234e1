"""summary, against the algebra of a 2 x 2 table and against published tables."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import norm

from .command import DATA, EIGHT_ROWS, needs_data, report, run, write_csv

TABLES = json.loads((DATA / "tables.json").read_text()) if DATA.is_dir() else []


def by_term(summary):
    return {row["term"]: row for row in summary["table"]}


def test_the_log_odds_ratio_of_a_two_by_two_table(eight_rows):
    summary = report("summary", eight_rows, "--confidence", 0.9)
    estimate, error = math.log(9), math.sqrt(1 / 3 + 1 + 1 + 1 / 3)
    low, high = norm.interval(0.9, estimate, error)
    assert by_term(summary)["x"] == pytest.approx(
        {
            "class": "1", "term": "x", "estimate": estimate, "std_error": error,
            "z": estimate / error, "p": 2 * norm.sf(estimate / error), "low": low, "high": high,
            "odds_ratio": 9, "aliased": False, "diverging": False,
        }
    )  # fmt: skip
    assert by_term(summary)["(Intercept)"]["estimate"] == pytest.approx(-math.log(3))
    figures = [summary[name] for name in ["rows", "deviance", "null_deviance", "aic"]]
    assert figures == pytest.approx([8, 8.997362, 16 * math.log(2), 12.997362])

    [line] = [
        line for line in run("summary", eight_rows).stdout.splitlines() if line.startswith("  x ")
    ]
    assert line.split()[1:5] == ["2.19722", "1.63299", "1.346", "0.178"]


def test_firth_adds_a_half_to_each_cell_of_a_two_by_two_table(eight_rows):
    row = by_term(report("summary", eight_rows, "--firth"))["x"]
    assert row["estimate"] == pytest.approx(2 * math.log(3.5 / 1.5))


@pytest.mark.parametrize(
    "flags",
    [
        ["--target", "successes", "--trials", "trials"],
        ["--probabilities", "share", "--weight", "trials"],
    ],
)
def test_grouped_rows_with_an_offset(flags):
    header = ["x", "successes", "share", "trials", "known"]
    write_csv("data.csv", header, [(0, 1, 0.25, 4, 0), (1, 3, 0.75, 4, 2)])
    words = ["data.csv", "--features", "x", "--offset", "known", *flags]
    row, slope = by_term(report("summary", *words))["x"], math.log(9) - 2
    assert [row["estimate"], row["std_error"]] == pytest.approx([slope, math.sqrt(8 / 3)])
    assert report("fit", *words, "--penalty", "none")["coef"][0] == pytest.approx([slope])


def test_sandwich_errors():
    x, y = np.array([[0, 1, 2, 3, 4, 9], [0, 1, 0, 1, 1, 0]])
    write_csv("data.csv", ["x", "y"], zip(x, y, strict=True))
    summary = report("summary", "data.csv", "--sandwich")
    X = np.c_[np.ones(6), x]
    p = expit(X @ [row["estimate"] for row in summary["table"]])
    bread = np.linalg.inv(X.T * (p * (1 - p)) @ X)
    np.testing.assert_allclose(summary["covariance"], bread @ (X.T * (y - p) ** 2 @ X) @ bread)


def test_the_reference_class_turns_the_signs(eight_rows):
    row = by_term(report("summary", eight_rows, "--reference", "y=1"))["x"]
    assert (row["class"], row["estimate"]) == ("0", pytest.approx(-math.log(9)))


def test_only_the_columns_of_the_model_cost_rows():
    rows = [(x, "", y) for x, y in EIGHT_ROWS] + [("", 1, 1)]
    summary = report("summary", write_csv("data.csv", ["x", "z", "y"], rows), "--features", "x")
    assert (summary["rows"], summary["missing_columns"], summary["missing_cells"]) == (
        8,
        ["x"],
        [1],
    )


def test_a_collinear_term_is_aliased():
    write_csv("data.csv", ["x", "twice", "y"], [(x, 2 * x, y) for x, y in EIGHT_ROWS])
    done = run("summary", "data.csv", "--json")
    table = by_term(json.loads(done.stdout))
    assert (table["twice"]["aliased"], table["twice"]["estimate"]) == (True, None)
    assert table["x"]["estimate"] == pytest.approx(math.log(9))
    assert "twice" in done.stderr


def test_a_penalised_fit_has_no_p_values(eight_rows):
    row = by_term(report("summary", eight_rows, "--C", 1))["x"]
    assert (row["estimate"], row["p"]) == (pytest.approx(0.668720, abs=1e-6), None)


@needs_data
def test_separation_leaves_the_diverging_term_null():
    done = run("summary", DATA / "endometrial.csv", "--json", status=3)
    row = by_term(json.loads(done.stdout))["NV"]
    assert (row["diverging"], row["estimate"], row["p"]) == (True, None, None)
    assert "for NV." in done.stderr
    assert "--firth" in done.stderr


def published_model(entry):
    """The file and the flags of an entry's model."""
    path, features = DATA / entry["file"], entry["features"]
    if entry["file"] == "anes96.csv":
        frame = pd.read_csv(path, sep="\t", quotechar="'")
        frame.assign(logpopul=np.log(frame["popul"] + 0.1)).to_csv(path := "anes.csv", index=False)
    words = [path, "--target", entry["target"], "--features", ",".join(f["name"] for f in features)]
    for feature in features:
        if feature["type"] == "categorical":
            name = feature["name"]
            words += ["--categorical", name, "--reference", f"{name}={feature['reference']}"]
    if entry.get("reference_class"):
        words += ["--reference", f"{entry['target']}={entry['reference_class']}"]
    return words + ["--firth"] * (entry["model"] == "firth")


def tables(wanted):
    chosen = [entry for entry in TABLES if wanted(entry)]
    return pytest.mark.parametrize("entry", chosen, ids=[entry["name"] for entry in chosen])


@needs_data
@tables(lambda entry: entry["coefficients"])
def test_published_tables(entry):
    status = 3 if "quasi-separated" in entry["name"] else 0
    summary = report("summary", *published_model(entry), status=status)
    summary["null_log_likelihood"] = -summary["null_deviance"] / 2
    assert summary["rows"] == entry["n"]
    rows = {(row["class"], row["term"]): row for row in summary["table"]}
    for name, bound in entry["tolerance"].items():
        figure, kind = name.rsplit("_", 1)
        column = {"coefficients": "estimate", "std_errors": "std_error"}.get(figure)
        if not column:
            assert summary[figure] == pytest.approx(entry[figure], **{kind: bound})
            continue
        positive = entry.get("positive_class")
        for label, values in ({positive: entry[figure]} if positive else entry[figure]).items():
            found = {term: rows[label, term][column] for term in values}
            assert found == pytest.approx(values, **{kind: bound})


@needs_data
@tables(lambda entry: "test_file" in entry)
def test_published_error_rates(entry):
    words = published_model(entry)
    fit = report("fit", *words, "--penalty", "none", "--test", DATA / entry["test_file"])
    exact = entry["computed_not_published"]
    for part in ["train", "test"]:
        error = 1 - fit[part]["accuracy"]
        assert error == pytest.approx(entry[f"{part}_error"], abs=entry["tolerance"]["error_abs"])
        assert round(error * fit[part]["rows"]) == exact[f"{part}_wrong"]
    assert report("summary", *words)["log_likelihood"] == pytest.approx(
        exact["log_likelihood"], abs=1e-6
    )


@needs_data
@tables(lambda entry: not entry["published"])
def test_the_fit_of_liblinear(entry):
    fit = report("fit", DATA / entry["file"], "--no-fit-intercept")
    exact, bounds = entry["computed_not_published"], entry["tolerance"]
    coef = list(exact["coefficients"].values())
    assert fit["coef"][0] == pytest.approx(coef, abs=bounds["coefficients_abs"])
    assert fit["objective"] * entry["n"] == pytest.approx(
        exact["objective"], abs=bounds["objective_abs"]
    )
    assert round(fit["train"]["accuracy"] * entry["n"]) == exact["train_correct"]
