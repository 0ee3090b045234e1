"""predict: its columns, its numbers, and text that stays text."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from .command import EIGHT_ROWS, IRIS, predict, refusal, report, run, write_csv


def test_columns_match_by_name_and_rows_keep_their_order(iris_model):
    fit, frame = report("fit", IRIS), pd.read_csv(IRIS)
    new = frame[fit["terms"][::-1]].assign(tag=[f"{i:04}" for i in range(150)])
    rows = pd.DataFrame(predict(iris_model, new.to_csv(index=False), "--proba", "--keep", "tag"))
    assert list(rows) == ["tag", "prediction", "p_setosa", "p_versicolor", "p_virginica"]
    assert list(rows["tag"]) == list(new["tag"])
    p = softmax(frame[fit["terms"]].to_numpy() @ np.transpose(fit["coef"]) + fit["intercept"], 1)
    np.testing.assert_allclose(rows.filter(like="p_").astype(float), p, rtol=1e-12)
    assert list(rows["prediction"]) == [fit["classes"][k] for k in p.argmax(axis=1)]


def test_probabilities_keep_every_digit_at_every_size(eight_rows):
    run("fit", eight_rows, "--penalty", "none", "-o", "model.json")
    text = "x\n" + "\n".join(map(str, np.linspace(-300, 20, 10_000)))
    rows = predict("model.json", text, "--proba", "--scores")
    scores = np.array([float(row["score_1"]) for row in rows])
    assert len(rows) == 10_000
    np.testing.assert_allclose([float(row["p_1"]) for row in rows], expit(scores), rtol=1e-15)
    np.testing.assert_allclose([float(row["p_0"]) for row in rows], expit(-scores), rtol=1e-15)


def test_numbers_read_back_as_the_same_double():
    write_csv("data.csv", ["x", "offset", "y"], [(x, 0, y) for x, y in EIGHT_ROWS])
    run("fit", "data.csv", "--offset", "offset", "--no-fit-intercept", "-o", "model.json")
    tens = 10.0 ** np.arange(-110, 20)
    between = tens * np.random.default_rng(0).uniform(-10, 10, (50, len(tens)))
    x = np.r_[tens, np.nextafter(tens, 0), np.nextafter(tens, np.inf), between.ravel(), 0].tolist()
    rows = predict("model.json", "x,offset\n" + "".join(f"0,{v!r}\n" for v in x), "--scores")
    assert [float(row["score_1"]) for row in rows] == x


def test_batches_and_threads_keep_the_order_of_the_rows(eight_rows):
    run("fit", eight_rows, "-o", "model.json")
    rows = range(1_000_000)
    Path("new.csv").write_text("n,x\n" + "".join(f"{n},{n % 2}\n" for n in rows))
    done = run("predict", "model.json", "new.csv", "--keep", "n", "--threads", 3)
    same = done.stdout.replace("prediction", "x") == Path("new.csv").read_text()
    assert same  # pytest would take minutes to show the difference


def test_the_threshold_moves_the_prediction(eight_rows):
    run("fit", eight_rows, "--penalty", "none", "-o", "model.json")
    for threshold, expected in [(0.2, "11"), (0.5, "01"), (0.8, "00")]:
        rows = predict("model.json", "x\n0\n1\n", "--threshold", threshold)
        assert "".join(row["prediction"] for row in rows) == expected


@pytest.mark.parametrize("label", ["=1+1", "+cmd", "-2+3", "@SUM(A1)", '=A1&",x"'])
def test_a_label_like_a_formula_stays_text(label):
    write_csv("data.csv", ["x", "y"], [(x, ["other", label][y]) for x, y in EIGHT_ROWS])
    run("fit", "data.csv", "-o", "model.json")
    [row] = predict("model.json", "x\n1\n", "--proba")
    assert row["prediction"] == "'" + label
    assert f"p_{label}" in row


def test_numbers_and_ordinary_text_are_written_unchanged():
    write_csv("data.csv", ["x", "y"], [(x, 2 * y - 1) for x, y in EIGHT_ROWS])
    run("fit", "data.csv", "-o", "model.json")
    notes = ["-1", "+2.5e-3", "-", 'say "hi", twice', "two\nlines", "a;b", "naïve"]
    write_csv("new.csv", ["x", "=note"], [(0, note) for note in notes])
    rows = pd.read_csv(
        run("predict", "model.json", "new.csv", "--keep", "=note", "-o", "out.csv").args[-1],
        dtype=str,
    )
    assert rows.to_dict("list") == {"'=note": notes, "prediction": ["-1"] * len(notes)}


def test_an_incomplete_row_keeps_its_line(eight_rows):
    run("fit", eight_rows, "--missing", "drop", "-o", "model.json")
    rows = predict("model.json", "x,z\n0,a\n,b\n1,c\n", "--proba")
    assert [row["prediction"] for row in rows] == ["0", "NA", "1"]
    assert rows[1]["p_1"] == "NA"


def test_an_unseen_level_is_counted_on_standard_error():
    write_csv("data.csv", ["colour", "y"], [(["red", "blue"][x], y) for x, y in EIGHT_ROWS])
    run("fit", "data.csv", "-o", "model.json")
    done = run("predict", "model.json", "-", stdin="colour\nblue\ngreen\n")
    assert len(done.stdout.splitlines()) == 3
    assert "colour" in done.stderr


def test_a_missing_column_is_named(iris_model):
    text = pd.read_csv(IRIS).drop(columns="sepal_width").to_csv(index=False)
    assert "sepal_width" in refusal("predict", iris_model, "-", stdin=text, status=1)
