"""Python spells out what C declares. These tests hold the two together."""

import ctypes
import inspect
import re
from pathlib import Path

import pytest
from sklearn import linear_model

import softlogit
from softlogit import LogisticRegression, LogisticRegressionCV, SGDClassifier, _library
from softlogit._objects import OPTION_TABLE

INCLUDE = Path(__file__).parents[2] / "include"
HEADERS = re.sub(
    r"/\*.*?\*/",
    "",
    "".join((INCLUDE / name).read_text() for name in ("softlogit.h", "softlogit_io.h")),
    flags=re.DOTALL,
)
BY_VALUE = {
    "double": ctypes.c_double,
    "int64_t": ctypes.c_int64,
    "uint32_t": ctypes.c_uint32,
    "slg_array": _library.Array,
    "slg_progress_fn": _library.Callback,
    "slg_sum_fn": _library.Sum,
}


def is_pointer(ctype):
    return ctype in (ctypes.c_void_p, ctypes.c_char_p, ctypes.py_object) or hasattr(
        ctype, "contents"
    )


def test_prototypes_match_the_headers():
    bound = {name: (*args, ctypes.c_char_p) for name, args in _library.FALLIBLE.items()}
    bound |= {name: args[1:] for name, args in _library.INFALLIBLE.items()}
    for name, arguments in bound.items():
        declared = re.search(rf"SLG_API [^;(]*\bslg_{name}\((.*?)\);", HEADERS, re.DOTALL)[1]
        for text, ctype in zip(declared.split(","), arguments, strict=True):
            if "*" in text:
                assert is_pointer(ctype), (name, text)
            else:
                assert ctype is BY_VALUE.get(text.split()[0], ctypes.c_int), (name, text)


@pytest.mark.parametrize("name", ["Status", "Type", "Orientation", "Field", "Output", "Function"])
def test_enumerations_match_the_headers(name):
    body = re.search(rf"enum slg_{name.lower()} {{(.*?)}}", HEADERS, re.DOTALL)[1]
    assert re.findall(r"SLG_(\w+)", body) == [member.name for member in getattr(_library, name)]


@pytest.mark.parametrize(
    ("name", "structure"),
    [
        ("array", _library.Array),
        ("option_info", _library.OptionInfo),
        ("progress", _library.Progress),
        ("folds", _library.Folds),
        ("batch", _library.Batch),
    ],
)
def test_structures_match_the_headers(name, structure):
    body = re.search(rf"struct slg_{name} {{(.*?)}}", HEADERS, re.DOTALL)[1]
    body = re.sub(r"\(\*(\w+)\)\(.*?\)", r"\1", body, flags=re.DOTALL)
    assert re.findall(r"(\w+)[,;]", body) == [field[0] for field in structure._fields_]


def defaults(function):
    return {name: p.default for name, p in inspect.signature(function).parameters.items()}


@pytest.mark.parametrize(
    ("function", "groups", "absent", "own_default"),
    [
        (LogisticRegression, {"model", "solver"}, {"alpha"}, {"penalty", "tol", "random_state"}),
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
