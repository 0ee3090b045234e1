"""The textbook models of iris, on default settings. Values: scikit-learn 1.9.1 at tol=1e-14."""

import numpy as np
import pytest

from .command import IRIS, predict, report

WIDTH = ["--positive", "virginica", "--features", "petal_width"]
PETALS = ["--features", "petal_length,petal_width"]
VIRGINICA = ["--positive", "virginica", *PETALS]
SPLIT = ["--test-size", 0.25, "--random-state", 42]
SPECIES = ["setosa", "versicolor", "virginica"]
FLOWER = "petal_length,petal_width\n5,2\n"


def near(values):
    return pytest.approx(np.array(values), abs=1e-6)


def correct(score):
    return round(score["accuracy"] * score["rows"]), score["rows"]


@pytest.mark.parametrize(
    ("flags", "coef", "intercept", "part", "right"),
    [
        ([*WIDTH, "--penalty", "none"], [[12.947507]], [-21.125640], "train", (144, 150)),
        ([*VIRGINICA, "--C", 1e10], [[5.754532, 10.446700]], [-45.272344], "train", (144, 150)),
        (
            [*PETALS, "--solver", "lbfgs", "--C", 10],
            [[-4.586146, -2.241294], [0.160682, -2.158602], [4.425464, 4.399896]],
            [18.875149, 6.384436, -25.259585],
            "train",
            (144, 150),
        ),
        ([*WIDTH, *SPLIT], [[3.836377]], [-6.332929], "test", (38, 38)),
        ([*VIRGINICA, *SPLIT, "--C", 2], [[3.059156, 2.702973]], [-19.390715], "test", (38, 38)),
    ],
)
def test_coefficients(flags, coef, intercept, part, right):
    fit = report("fit", IRIS, *flags)
    assert fit["converged"] is True
    assert np.array(fit["coef"]) == near(coef)
    assert np.array(fit["intercept"]) == near(intercept)
    assert correct(fit[part]) == right


def test_the_petal_width_at_which_virginica_begins():
    report("fit", IRIS, *WIDTH, *SPLIT, "-o", "model.json")
    widths = np.linspace(0, 3, 1000)
    rows = predict("model.json", "petal_width\n" + "\n".join(map(str, widths)))
    first = [row["prediction"] for row in rows].index("virginica")
    assert widths[first] == pytest.approx(1.651652, abs=1e-6)


@pytest.mark.parametrize(
    ("flags", "column", "values", "part", "right"),
    [
        ([*SPLIT, "--C", 30], "p", [0, 0.040851, 0.959149], "test", (38, 38)),
        (["--multi-class", "ovr", "--C", 10], "p", [5e-6, 0.193270, 0.806725], "train", (144, 150)),
        (
            ["--multi-class", "ovo", "--C", 10],
            "score",
            [-0.315790, 1.301853, 2.297917],
            "train",
            (145, 150),
        ),
    ],
)
def test_one_flower(flags, column, values, part, right):
    fit = report("fit", IRIS, *PETALS, *flags, "-o", "model.json")
    [row] = predict("model.json", FLOWER, "--proba", "--scores")
    assert row["prediction"] == "virginica"
    assert np.array([float(row[f"{column}_{name}"]) for name in SPECIES]) == near(values)
    assert correct(fit[part]) == right
