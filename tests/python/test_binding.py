"""Python spells out keywords that the option table declares. These tests hold the two together."""

import inspect
import re

import pytest
from sklearn import linear_model

import softlogit
from softlogit import LogisticRegression, LogisticRegressionCV, SGDClassifier
from softlogit._options import OPTION_TABLE


def defaults(function):
    return {name: p.default for name, p in inspect.signature(function).parameters.items()}


@pytest.mark.parametrize(
    ("function", "groups", "absent", "own_default"),
    [
        (
            LogisticRegression,
            {"model", "solver"},
            {"alpha"},
            {"penalty", "l1_ratio", "tol", "random_state"},
        ),
        (
            LogisticRegressionCV,
            {"model", "solver", "cv"},
            # Its cv keyword makes the folds, and it always keeps the paths.
            {"C", "alpha", "l1_ratio", "folds", "fold_ids", "stratify", "keep_paths"},
            {"penalty", "tol", "random_state", "scoring"},
        ),
        (
            SGDClassifier,
            {"sgd"},
            {"schedule", "stopping"},  # its learning_rate; always "stall"
            set(),
        ),
        (softlogit.summary, {"summary"}, set(), {"reference_class"}),
    ],
)
def test_signatures_follow_the_option_table(function, groups, absent, own_default):
    table = {name: row.default for name, row in OPTION_TABLE.items() if row.group in groups}
    keywords = defaults(function)
    assert table.keys() - keywords.keys() == absent
    assert {name for name in table.keys() - absent if keywords[name] != table[name]} == own_default


@pytest.mark.parametrize("ours", [LogisticRegression, LogisticRegressionCV, SGDClassifier])
def test_every_keyword_of_scikit_learn_is_taken_at_its_default(ours, overlapping):
    keywords = getattr(linear_model, ours.__name__)().get_params()
    if ours is SGDClassifier:
        keywords["loss"] = "log_loss"
        assert keywords.items() <= SGDClassifier("log_loss").get_params().items()
    assert ours(**keywords).fit(*overlapping()).converged_


def test_info():
    info = softlogit.info()
    assert re.fullmatch(r"\d+\.\d+\.\d+", info["version"])
    assert info["threads"] >= 1
