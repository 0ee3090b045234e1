"""Class labels of any type, as the numbers and the class list that C reads."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import column_or_1d

from ._arrays import is_readable, is_real, numbers, numbers_or_texts
from ._native import Report, are_plain_labels, group_labels

_LARGEST_EXACT = 2**53  # C holds numeric classes as doubles
_MOST_GROUPS = 2048


def as_vector(y: Any) -> NDArray[Any]:
    if type(y) is np.ndarray and y.ndim == 1:
        return y
    if hasattr(y, "iloc") and y.ndim == 1 and is_real(y.dtype):
        return np.asarray(y)
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None")
    vector: NDArray[Any] = column_or_1d(y, warn=True)
    return vector


def is_missing(value: Any) -> bool:
    """Tell None, NaN, NaT and pandas' NA, which alone are not plainly equal to themselves."""
    return value is None or not isinstance(same := value == value, bool | np.bool_) or not same


def _fit_in_doubles(labels: NDArray[Any]) -> bool:
    return labels.dtype.kind in "biuf" and all(abs(x) < _LARGEST_EXACT for x in labels.tolist())


def _refuse_fractions(labels: list[Any]) -> None:
    for label in labels:
        if isinstance(label, float) and not label.is_integer():
            raise ValueError(
                f"Unknown label type: continuous. y holds {label}, but classes must be whole "
                "numbers or texts. For proportions or probabilities, pass soft_labels=True."
            )


def _condensed(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.int32] | slice]:
    """Return `few` and `where` such that y is few[where]. Python then need not see every text."""
    if y.dtype.kind in "OU":
        where, first = np.empty(len(y), np.int32), np.empty(_MOST_GROUPS, np.int64)
        if count := group_labels(np.require(y, requirements=["C", "A"]), where, first):
            return y[first[:count]], where
    return y, slice(None)


def distinct(y: NDArray[Any]) -> NDArray[Any]:
    """Return the sorted classes. Hashing is many times faster than sorting every text."""
    found = set((np.unique(y) if y.dtype.kind in "biuf" else _condensed(y)[0]).tolist())
    if any(map(is_missing, found)):
        row = next(i for i, label in enumerate(y.tolist()) if is_missing(label))
        raise ValueError(f"Input y contains NaN or a missing label, in row {row}")
    try:
        classes = sorted(found)
    except TypeError as error:
        raise ValueError(f"Unknown label type: y mixes types that have no order: {error}") from None
    _refuse_fractions(classes)
    return np.array(classes, dtype=y.dtype)


def indices(y: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.int32]:
    """Return the position of each label among `classes`."""
    if y.dtype.kind in "biuf" and y.dtype == classes.dtype and len(classes):
        order = np.argsort(classes).astype(np.int32)
        found = order.take(np.searchsorted(classes[order], y), mode="clip")
        if np.array_equal(classes[found], y):
            return found
    position = {label: k for k, label in enumerate(classes.tolist())}
    few, where = _condensed(y)
    try:
        return np.fromiter(map(position.__getitem__, few.tolist()), np.int32, len(few))[where]
    except KeyError as error:
        raise ValueError(f"y holds {error}, which is not among the classes {classes}") from None


def class_entry(classes: NDArray[Any]) -> NDArray[Any]:
    """Return classes as a model holds them: increasing numbers, or else texts."""
    if _fit_in_doubles(classes) and np.all(classes[:-1] < classes[1:]):
        return classes.astype(np.float64)
    return np.array([str(label) for label in classes], dtype=object)


class Labels:
    """The targets of a fit. Whole numbers go to C untouched, and C finds their classes."""

    hard: NDArray[Any] | None = None
    soft: NDArray[Any] | None = None
    fixed: NDArray[Any] | tuple[str, ...] | None = None  # the classes, if C is not to find them
    _classes: NDArray[Any] | None = None

    def __init__(self, y: Any, classes: NDArray[Any] | None = None, soft: bool = False) -> None:
        if soft:
            self.soft, self._dtype = numbers(y, "y"), np.dtype(np.int64)
            if hasattr(y, "columns") and len(y.columns) > 1:
                self._fix(np.asarray(y.columns))
            return

        y = as_vector(y)
        self._dtype = y.dtype
        if is_readable(y):
            self.hard = y
        elif y.dtype.kind in "biuf":
            self.hard = y.astype(np.int32 if np.can_cast(y.dtype, np.int32) else np.float64)
        if classes is None and self.hard is not None and are_plain_labels(self.hard):
            return
        classes = distinct(y) if classes is None else classes
        self._fix(classes)
        if isinstance(self.fixed, tuple):
            self.hard = indices(y, classes)
        elif self.hard is None:
            self.hard = numbers(y, "y")

    def _fix(self, classes: NDArray[Any]) -> None:
        self._classes, self.fixed = classes, numbers_or_texts(class_entry(classes), "classes")

    def listed(self) -> NDArray[Any]:
        """Return the classes ahead of the fit, which may cost a pass over the labels."""
        if self._classes is not None:
            return self._classes
        if self.hard is not None:
            return np.unique(self.hard).astype(self._dtype)
        return np.arange(max((2, *np.asarray(self.soft).shape[1:])))

    def classes(self, report: Report) -> NDArray[Any]:
        """Return the classes of a result, in the user's type."""
        if self._classes is not None:
            return self._classes
        return report.vector("classes").astype(self._dtype)

    def class_weight(self, weights: Mapping[Any, float]) -> list[float]:
        """Return scikit-learn's `class_weight` in class order."""
        classes = self.listed().tolist()
        unknown = [label for label in weights if label not in classes]
        # If every class has a key, a spare one is no misspelling: a fold may lack its class.
        if unknown and any(label not in weights for label in classes):
            raise ValueError(f"class_weight names {unknown}, but the classes are {classes}")
        return [weights.get(label, 1.0) for label in classes]
