"""fit and score: their reports, held-out rows and exit statuses."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from .command import EIGHT_ROWS, IRIS, predict, read_csv, refusal, report, run, write_csv

LN3 = math.log(3)


def test_the_report_says_what_was_assumed_and_found():
    done = run("fit", IRIS, "--positive", "virginica")
    assert done.stderr == ""
    first, *_ = done.stdout.splitlines()
    assert first.endswith("150 rows, 4 terms; the target is species (the last column)")
    assert "the positive class is virginica" in done.stdout
    assert "converged in" in done.stdout
    assert "0.6667" in done.stdout  # the baseline
    assert "last column" not in run("fit", IRIS, "--target", "species").stdout


def test_terms_are_ranked_by_coefficient_times_deviation():
    flags = ["fit", IRIS, "--positive", "versicolor"]
    fit = report(*flags)
    strength = abs(np.array(fit["coef"][0])) * pd.read_csv(IRIS)[fit["terms"]].std(ddof=0)
    lines = run(*flags).stdout.split("Strongest terms")[1].splitlines()[2:6]
    shown = {line.split()[0]: float(line.split()[1]) for line in lines}
    assert list(shown) == list(strength.sort_values(ascending=False).index)
    assert shown == pytest.approx(strength.to_dict(), rel=5e-3)


def test_the_json_report(eight_rows):
    fit = report("fit", eight_rows, "--penalty", "none")
    assert (fit["classes"], fit["terms"], fit["rows"]) == (["0", "1"], ["x"], 8)
    assert (fit["C"], fit["status"], fit["test"]) == ("inf", "converged", None)
    assert [*fit["coef"][0], *fit["intercept"]] == pytest.approx([2 * LN3, -LN3])
    assert fit["objective"] == pytest.approx(4.498681 / 8) == fit["train"]["log_loss"]
    assert fit["iterations"] > 0
    assert fit["seconds"] > 0


def test_score_agrees_with_scikit_learn(iris_model):
    truth = pd.read_csv(IRIS)["species"]
    rows = pd.DataFrame(predict(iris_model, IRIS.read_text(), "--proba"))
    p = rows.filter(like="p_").astype(float).to_numpy()
    score = report("score", iris_model, IRIS)
    assert score["rows"] == 150
    assert score["accuracy"] == pytest.approx(metrics.accuracy_score(truth, rows["prediction"]))
    assert score["log_loss"] == pytest.approx(metrics.log_loss(truth, p))
    assert score["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, p, multi_class="ovr"))
    assert score["confusion"] == metrics.confusion_matrix(truth, rows["prediction"]).tolist()
    precision, recall, *_ = metrics.precision_recall_fscore_support(truth, rows["prediction"])
    assert score["precision"] + score["recall"] == pytest.approx([*precision, *recall])

    last_line = run("score", iris_model, IRIS).stdout.splitlines()[-1]
    assert last_line.split() == ["virginica", *map(str, score["confusion"][2])]


def test_a_test_file_is_scored_as_by_score():
    frame = pd.read_csv(IRIS)
    frame[::2].to_csv("train.csv", index=False)
    frame[1::2][frame.columns[::-1]].to_csv("test.csv", index=False)
    fit = report("fit", "train.csv", "--test", "test.csv", "-o", "model.json")
    assert fit["test"].items() <= report("score", "model.json", "test.csv").items()
    assert fit["test"] != fit["train"]


def test_a_test_array_has_labels_of_its_own():
    x, y = np.array(EIGHT_ROWS).T
    for name, array in {"X": x[:, None].astype(float), "y": y, "flipped": 1 - y}.items():
        np.save(name, array)
    flags = ["fit", "X.npy", "--labels", "y.npy", "--test", "X.npy"]
    assert "--test-labels" in refusal(*flags, status=2)
    fit = report(*flags, "--test-labels", "flipped.npy")
    assert (fit["train"]["accuracy"], fit["test"]["accuracy"]) == (0.75, 0.25)


def test_a_stratified_split_keeps_the_shares():
    assert report("fit", IRIS, "--test-size", 30, "--stratify")["test"]["support"] == [10, 10, 10]


def test_levels_have_a_baseline_only_without_a_penalty():
    write_csv("data.csv", ["g", "y"], [("ab"[x], y) for x, y in EIGHT_ROWS])
    assert report("fit", "data.csv")["terms"] == ["g[a]", "g[b]"]
    assert "no effect" in run("fit", "data.csv", "--reference", "g=b").stderr
    for flags in (["--penalty", "none"], ["--C", "inf"], ["--alpha", 0]):
        assert report("fit", "data.csv", *flags)["terms"] == ["g[b]"]
    fit = report("fit", "data.csv", "--C", "inf", "--reference", "g=b")
    assert (fit["terms"], fit["coef"]) == (["g[a]"], [[pytest.approx(-2 * LN3)]])


@pytest.mark.parametrize(
    ("rows", "flags"),
    [
        ([(0, 0, 3), (0, 1, 1), (1, 0, 1), (1, 1, 3)], ["--target", "y", "--weight", "n"]),
        ([(0, 1, 4), (1, 3, 4)], ["--target", "y", "--trials", "n"]),
        ([(0, 0.25, 4), (1, 0.75, 4)], ["--probabilities", "y", "--weight", "n"]),
    ],
)
def test_grouped_rows_give_the_fit_of_the_rows_they_stand_for(rows, flags):
    fit = report("fit", write_csv("data.csv", ["x", "y", "n"], rows), *flags)
    assert [*fit["coef"][0], *fit["intercept"]] == pytest.approx([0.668720, -0.334360], abs=1e-6)
    assert fit["train"]["accuracy"] == 0.75


def test_an_offset_takes_its_share_of_the_log_odds():
    write_csv("data.csv", ["x", "known", "y"], [(x, 0.5 * x, y) for x, y in EIGHT_ROWS])
    fit = report("fit", "data.csv", "--offset", "known", "--C", "inf", "-o", "model.json")
    assert (fit["terms"], fit["coef"]) == (["x"], [[pytest.approx(2 * LN3 - 0.5)]])
    [row] = predict("model.json", "known,x\n0.5,1\n", "--proba")
    assert float(row["p_1"]) == pytest.approx(0.75)


def test_class_weights_go_by_label():
    write_csv("data.csv", ["x", "y"], [(x, ["no", "yes"][y]) for x, y in EIGHT_ROWS])
    fit = report("fit", "data.csv", "--C", "inf", "--class-weight", "yes=2")
    assert [*fit["coef"][0], *fit["intercept"]] == pytest.approx([2 * LN3, math.log(2 / 3)])


def test_standardize_penalises_as_on_scaled_columns():
    frame = pd.read_csv(IRIS)
    deviations = frame.iloc[:, :4].std(ddof=0)
    frame[deviations.index] /= deviations
    scaled = report("fit", "-", stdin=frame.to_csv(index=False))["coef"]
    coef = report("fit", IRIS, "--standardize")["coef"]
    np.testing.assert_allclose(coef * deviations.to_numpy(), scaled, atol=1e-7)


@pytest.mark.parametrize(
    ("flags", "slope"),
    [
        (["--penalty-factor", "a=b, c=0"], 2 * LN3),
        (["--penalty-factor", "0"], 2 * LN3),
        (["--C", "inf", "--upper", "a=b, c=1.5"], 1.5),
        (["--C", "inf", "--lower", "a=b, c=-1"], 2 * LN3),
        (["--upper", 0], 0),
    ],
)
def test_penalty_factors_and_bounds(flags, slope):
    fit = report("fit", write_csv("data.csv", ["a=b, c", "y"], EIGHT_ROWS), *flags)
    assert fit["coef"] == [[pytest.approx(slope)]]


def test_the_name_of_a_column_stands_for_all_its_levels():
    pd.read_csv(IRIS).assign(g=list("abc") * 50).to_csv("data.csv", index=False)
    flags = ["fit", "data.csv", "--target", "species", "--penalty-factor"]
    named = report(*flags, "g=3,sepal_width=2,g[c]=4")
    assert named["coef"] == report(*flags, "1,2,1,1,3,3,4")["coef"]


def test_top_sets_how_many_terms_are_listed():
    assert "Strongest terms, 2 of 4" in run("fit", IRIS, "--top", 2).stdout


def test_an_unfinished_fit_exits_3_and_still_writes_everything():
    done = run("fit", IRIS, "--solver", "gd", "--max-iter", 2, "-o", "model.json", status=3)
    assert "did NOT converge (iteration limit)" in done.stdout
    assert "--max-iter" in done.stderr
    assert report("score", "model.json", IRIS)["rows"] == 150


def test_separation_names_the_term_and_the_remedies():
    write_csv("data.csv", ["dose", "y"], [(-2, 0), (-1, 0), (1, 1), (2, 1)])
    done = run("fit", "data.csv", "--penalty", "none", "--json", status=3)
    fit = json.loads(done.stdout)
    assert (fit["status"], fit["converged"]) == ("separation", False)
    assert "dose" in fit["diverging"]
    assert "dose" in done.stderr
    assert "--firth" in done.stderr


def test_the_trace_runs_from_iteration_0_to_the_reported_objective():
    fit = report("fit", IRIS, "--solver", "lbfgs", "--init", "zeros", "--trace", "trace.csv")
    trace = read_csv(Path("trace.csv").read_text())
    assert [int(row["iteration"]) for row in trace] == list(range(fit["iterations"] + 1))
    assert float(trace[0]["objective"]) == pytest.approx(LN3)
    assert float(trace[-1]["objective"]) == pytest.approx(fit["objective"], rel=1e-12)


def test_a_warm_start_begins_at_the_optimum(iris_model):
    trace = read_csv(run("fit", IRIS, "--warm-start", iris_model, "--trace", "-").stdout)
    assert float(trace[0]["objective"]) == pytest.approx(report("fit", IRIS)["objective"])


def test_the_same_data_from_a_pipe_gives_the_same_bytes(iris_model):
    assert run("fit", "-", "-o", "-", stdin=IRIS.read_text()).stdout == iris_model.read_text()


def test_names_cannot_steer_the_terminal():
    write_csv("data.csv", ["x\x1b[2J", "y"], [(x, ["no", "y\x1b[31mes"][y]) for x, y in EIGHT_ROWS])
    assert "\x1b" not in run("fit", "data.csv").stdout


def test_bad_data_exits_1():
    assert "absent.csv" in refusal("fit", "absent.csv", status=1)
    write_csv("data.csv", ["x", "y"], [(x, "yes") for x, _ in EIGHT_ROWS])
    assert "yes" in refusal("fit", "data.csv", status=1)
    assert "model" in refusal("score", IRIS, IRIS, status=1)
