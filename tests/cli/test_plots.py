"""Pictures: their formats, what they say, and names that stay text."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from .command import IRIS, needs_gnuplot, refusal, report, run

VIRGINICA = ["--positive", "virginica"]
PETALS = ["--features", "petal_length,petal_width"]
SPECIES = ["setosa", "versicolor", "virginica"]


def texts(kind, *words):
    """The pieces of text in the picture. gnuplot must have had nothing to complain of."""
    done = run("plot", kind, *words, "-o", "picture.svg")
    assert all(line.startswith("softlogit: ") for line in done.stderr.splitlines()), done.stderr
    pieces = ElementTree.parse("picture.svg").iter("{http://www.w3.org/2000/svg}text")
    return ["".join(piece.itertext()).strip() for piece in pieces]


@needs_gnuplot
@pytest.mark.parametrize(
    ("name", "magic"), [("a.png", b"\x89PNG"), ("a.PDF", b"%PDF"), ("| it's `a`.svg", b"<?xml")]
)
def test_the_name_chooses_the_format(name, magic):
    assert run("plot", "sigmoid", "-o", name).stderr == ""
    assert [path.name for path in Path().iterdir()] == [name]
    assert Path(name).read_bytes().startswith(magic)


@needs_gnuplot
@pytest.mark.parametrize(
    ("kind", "flags", "expected"),
    [
        (
            "curve",
            [*VIRGINICA, "--features", "petal_width", "--penalty", "none"],
            ["petal_width", "Probability", "virginica", f"{21.125640 / 12.947507:.2f}"],
        ),
        (
            "curve",
            [*VIRGINICA, "--features", "petal_width", "--test-size", 0.25, "--random-state", 42],
            [f"{6.332929 / 3.836377:.2f}"],
        ),
        (
            "boundary",
            [*VIRGINICA, *PETALS],
            ["petal_length", "P(virginica)", "0.3", "0.9", "boundary"],
        ),
        (
            "boundary",
            ["--x", "sepal_width", "--contours", "setosa"],
            ["sepal_width", "P(setosa)", *SPECIES],
        ),
        ("boundary", [*PETALS, "--multi-class", "ovo"], ["boundary", *SPECIES]),
        ("convergence", ["--solvers", "lbfgs,newton-cg"], ["Seconds", "lbfgs", "newton-cg"]),
        ("path", [*VIRGINICA, "--penalty", "l1"], ["petal_length", "sepal_width"]),
        ("cv", ["--Cs", "0.001,0.01,1"], ["chosen C = 1", "10⁻²"]),
        ("cv", ["--Cs", "0.1,1,3", "--l1-ratios", "0,1"], ["0.2", "0.5", "2", "L1", "L2"]),
        ("roc", [], ["False positive rate", "setosa (AUC 1.000)"]),
        ("calibration", [], ["Observed share", *SPECIES]),
    ],
)
def test_each_kind_is_labelled(kind, flags, expected):
    assert {*expected, "Iris"} <= set(texts(kind, IRIS, *flags, "--title", "Iris"))


@needs_gnuplot
def test_each_branch_of_a_contour_is_labelled():
    """Versicolor lies between the others: it has a contour of 0.1 on each side, and one of 0.9."""
    shown = texts("boundary", IRIS, *PETALS, "--C", 10, "--contours", "versicolor")
    assert shown.count("0.1") == 2 * shown.count("0.9") > 0


@needs_gnuplot
def test_the_confusion_matrix_shows_the_counts_of_a_saved_model(iris_model):
    counts = [str(n) for row in report("score", iris_model, IRIS)["confusion"] for n in row]
    assert "|".join(counts) in "|".join(texts("confusion", iris_model, IRIS))


@needs_gnuplot
def test_held_out_rows_are_the_ones_judged():
    flags = [IRIS, "--positive", "versicolor", "--test-size", 0.3]
    score = report("fit", *flags)["test"]
    assert f"versicolor (AUC {score['roc_auc']:.3f})" in texts("roc", *flags)
    counts = [str(n) for row in score["confusion"] for n in row]
    assert "|".join(counts) in "|".join(texts("confusion", *flags))


@needs_gnuplot
@pytest.mark.parametrize("kind", ["curve", "boundary", "path", "roc", "calibration", "confusion"])
def test_names_stay_text(kind):
    names = ["`touch a`'\"\\n%d @x", "''b_c^{2} &#x1;<i>", "é\n!touch b;#$1"]
    frame = pd.read_csv(IRIS, usecols=[2, 3, 4])
    frame["species"] = frame["species"].map(dict(zip(SPECIES, names, strict=True)))
    frame.to_csv("data.csv", index=False, header=[*names[:2], "species"])
    shown = "|".join(texts(kind, "data.csv", "--title", names[2])).replace("\u2060", "")
    for name in names:
        assert name.replace("\n", " ") in shown
    assert {path.name for path in Path().iterdir()} == {"data.csv", "picture.svg"}


@needs_gnuplot
@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("sigmoid", "needs -o FILE"),
        ("sigmoid -o a.jpg", ".png, .svg or .pdf"),
        ("curve DATA --x petal_widht -o a.png", "did you mean petal_width?"),
        ("boundary DATA --contours setossa -o a.png", "did you mean setosa?"),
        ("boundary DATA --x petal_width --y petal_width -o a.png", "the same term"),
        ("roc MODEL DATA --C 5 -o a.png", "already fitted"),
    ],
)
def test_bad_usage_draws_nothing(line, advice, iris_model):
    words = [{"DATA": IRIS, "MODEL": iris_model}.get(word, word) for word in line.split()]
    assert advice in refusal("plot", *words, status=2)
    assert not any(Path().iterdir())


def test_without_gnuplot_the_message_says_how_to_get_it():
    assert "gnuplot-nox" in refusal("plot", "sigmoid", "-o", "a.png", status=1, env={"PATH": "."})


def test_a_gnuplot_that_fails_leaves_no_picture():
    Path("gnuplot").symlink_to(shutil.which("false"))
    assert "gnuplot failed" in refusal(
        "plot", "boundary", IRIS, "-o", "a.png", status=1, env={"PATH": "."}
    )
    assert not Path("a.png").exists()
