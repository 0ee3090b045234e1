"""Class labels of any type, as the numbers and the class list that C reads."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import column_or_1d

from ._arrays import TYPES, borrow
from ._library import Field
from ._objects import Data, borrow_entry

_LARGEST_EXACT = 2**53  # C holds numeric classes as doubles
_PEEK = 32  # labels that are looked at before C sees them all


def as_vector(y: ArrayLike | None) -> NDArray[Any]:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None")
    if type(y) is np.ndarray and y.ndim == 1:
        return y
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


def distinct(y: NDArray[Any]) -> NDArray[Any]:
    """Return the sorted classes. Hashing is many times faster than sorting every text."""
    found = set((np.unique(y) if y.dtype.kind in "biuf" else y).tolist())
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
    position = {label: k for k, label in enumerate(classes.tolist())}
    try:
        return np.fromiter(map(position.__getitem__, y.tolist()), np.int32, len(y))
    except KeyError as error:
        raise ValueError(f"y holds {error}, which is not among the classes {classes}") from None


def class_entry(classes: NDArray[Any]) -> NDArray[Any]:
    """Return classes as a model holds them: increasing numbers, or else texts."""
    if _fit_in_doubles(classes) and np.all(classes[:-1] < classes[1:]):
        return classes.astype(np.float64)
    return np.array([str(label) for label in classes], dtype=object)


class Labels:
    """The targets of a fit. Plain numbers go to C untouched, and C finds their classes."""

    def __init__(self, y: Any, classes: NDArray[Any] | None = None, soft: bool = False) -> None:
        self._field = Field.TARGETS if soft else Field.LABELS
        self._classes, self._entry = classes, None
        if soft:
            self._values, self._dtype = y, np.dtype(np.int64)
            if hasattr(y, "columns") and len(y.columns) > 1:
                self._classes = np.asarray(y.columns)
                self._entry = class_entry(self._classes)
            return

        y = as_vector(y)
        self._dtype = y.dtype
        peek = y[:: len(y) // _PEEK + 1]
        if classes is None and _fit_in_doubles(peek):
            _refuse_fractions(peek.tolist())
        else:
            self._classes = distinct(y) if classes is None else classes
            self._entry = class_entry(self._classes)
            if self._entry.dtype == object:
                y = indices(y, self._classes)
        self._values = y.astype(np.int32) if y.dtype not in TYPES and y.itemsize < 4 else y

    def attach(self, data: Data) -> None:
        if self._entry is not None:
            data.set(Field.CLASSES, borrow_entry(self._entry))
        data.set(self._field, borrow(self._values, "y"))

    def listed(self) -> NDArray[Any]:
        """Return the classes ahead of the fit, which may cost a pass over the labels."""
        if self._classes is not None:
            return self._classes
        if self._field == Field.LABELS:
            return distinct(self._values).astype(self._dtype)
        return np.arange(max(2, borrow(self._values, "y").cols))

    def classes(self, found: NDArray[Any]) -> NDArray[Any]:
        """Return the classes in the user's type, given those that C reports."""
        if self._classes is not None:
            return self._classes
        _refuse_fractions(found.ravel().tolist())
        return found.ravel().astype(self._dtype)

    def class_weight(self, weights: Any) -> Any:
        """Return scikit-learn's `class_weight` as the option of that name."""
        if not isinstance(weights, Mapping):
            return weights
        classes = self.listed().tolist()
        unknown = [label for label in weights if label not in classes]
        # If every class has a key, a spare one is no misspelling: a fold may lack its class.
        if unknown and any(label not in weights for label in classes):
            raise ValueError(f"class_weight names {unknown}, but the classes are {classes}")
        return [weights.get(label, 1.0) for label in classes]
