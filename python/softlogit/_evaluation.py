"""Holding rows out, and judging predictions."""

import math
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import _safe_indexing, check_random_state, indexable

from . import _native
from ._arrays import Floats, numbers, numbers_or_none
from ._labels import as_vector, distinct, indices
from ._options import seed


def _sizes(rows: int, test_size: float | None, train_size: float | None) -> tuple[int, int]:
    def count(name: str, size: Any, rounded: Any) -> int:
        if isinstance(size, Integral):
            return int(size)
        if not 0 < size < 1:
            raise ValueError(f"{name} is {size}; it must be a count, or above 0 and below 1")
        return int(rounded(size * rows))

    train = None if train_size is None else count("train_size", train_size, math.floor)
    if test_size is None and train is not None:
        test = rows - train
    else:
        test = count("test_size", 0.25 if test_size is None else test_size, math.ceil)
    train = rows - test if train is None else train
    if min(train, test) < 1 or train + test > rows:
        raise ValueError(f"cannot split {rows} rows into {train} to train on and {test} to test on")
    return train, test


def _shuffled(rows: int, first: int, random_state: int, strata: Any) -> NDArray[np.int64]:
    order = np.empty(rows, np.int64)
    _native.split(rows, first, random_state, strata, order)
    return order


def train_test_split(
    *arrays: Any,
    test_size: float | None = None,
    train_size: float | None = None,
    random_state: int | np.random.RandomState | None = None,
    shuffle: bool = True,
    stratify: ArrayLike | None = None,
) -> list[Any]:
    """Return a training part and a test part of each array, sparse matrix or data frame.

    A size is a share or a count of the rows; by default a quarter are for testing. With a number
    as `random_state` and no `stratify`, the parts are scikit-learn's, row for row. With
    `stratify`, each of its values keeps its share of both parts.
    """
    if not arrays:
        raise ValueError("there is no array to split")
    *matrices, strata = indexable(*arrays, stratify)
    rows = matrices[0].shape[0] if hasattr(matrices[0], "shape") else len(matrices[0])
    n_train, n_test = _sizes(rows, test_size, train_size)
    number = seed(check_random_state(None) if random_state is None else random_state)
    if not isinstance(number, Integral) or not 0 <= int(number) < 2**32:
        raise ValueError(f"random_state is {number}; it must be a whole number below 2**32")
    if strata is not None:
        if not shuffle:
            raise ValueError("a stratified split needs shuffle=True")
        strata = as_vector(strata)
        strata = indices(strata, distinct(strata))

    if shuffle:
        test, train = np.split(_shuffled(rows, n_test, int(number), strata), [n_test])
        if strata is not None and n_train < len(train):
            train = train[_shuffled(len(train), n_train, int(number), strata[train])]
    else:
        train, test = np.split(np.arange(n_train + n_test), [n_train])
    return [_safe_indexing(a, part) for a in matrices for part in (train[:n_train], test)]


def _class_indices(y: ArrayLike, classes: ArrayLike | None, count: int) -> NDArray[np.int32]:
    y = as_vector(y)
    classes = distinct(y) if classes is None else as_vector(classes)
    if len(classes) != count:
        raise ValueError(f"expected {count} classes, but found {classes}; list them in `classes`")
    return indices(y, classes)


def metrics(
    y: ArrayLike,
    probabilities: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    classes: ArrayLike | None = None,
) -> dict[str, Any]:
    """Judge probabilities, of shape (rows, classes), against the true classes.

    The result has "rows", "accuracy", "log_loss", "roc_auc", "baseline" (the accuracy of the
    commonest class), "precision", "recall" and "support" (an entry a class) and "confusion" (true
    class by predicted class). `classes` names the columns; by default, the sorted values of y.
    """
    matrix = numbers(probabilities, "probabilities")
    if matrix.ndim < 2 or matrix.shape[1] < 2:
        raise ValueError("probabilities must have a column for each class, as from predict_proba")
    labels = _class_indices(y, classes, matrix.shape[1])
    report = _native.metrics(labels, matrix, numbers_or_none(sample_weight, "sample_weight"))
    return {name: value.squeeze()[()] for name, value in dict(report).items()}


def roc_curve(
    y: ArrayLike,
    scores: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    classes: ArrayLike | None = None,
) -> tuple[Floats, Floats, Floats]:
    """Return false positive rates, true positive rates and thresholds.

    A high score speaks for the second of the two `classes`, by default the sorted values of y.
    """
    labels = _class_indices(y, classes, 2)
    weights = numbers_or_none(sample_weight, "sample_weight")
    curve = _native.roc_curve(labels, numbers(scores, "scores"), weights)
    rates = curve["false_positive_rate"].ravel(), curve["true_positive_rate"].ravel()
    return *rates, curve["thresholds"].ravel()
