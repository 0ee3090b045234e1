"""From the user's arrays and keywords to the data and options that C takes."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array

from ._arrays import borrow
from ._labels import Labels
from ._library import Field
from ._objects import Data, Matrix, Model, Options, Report

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))

# For scikit-learn's checks. C finds NaN and infinity during a pass that it makes anyway.
CONVERSION: dict[str, Any] = {
    "accept_sparse": ("csr", "csc"),
    "dtype": _FLOATS,
    "ensure_all_finite": False,
}


def is_plain(X: Any) -> bool:
    """Tell whether X can go to C as it is."""
    return type(X) is np.ndarray and X.ndim == 2 and X.dtype in _FLOATS and X.size > 0


def as_matrix(X: Any) -> Matrix:
    return X if is_plain(X) else check_array(X, input_name="X", **CONVERSION)


def seed(random_state: Any) -> Any:
    """Return a number for `random_state`, drawing one if it is a generator."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**32))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**32))
    return random_state


def make_data(
    X: Matrix, labels: Labels, sample_weight: ArrayLike | None, offset: ArrayLike | None
) -> Data:
    data = Data(X)
    labels.attach(data)
    if sample_weight is not None:
        weights = np.asarray(sample_weight)
        weights = weights if weights.ndim else np.broadcast_to(weights, X.shape[0])
        data.set(Field.WEIGHTS, borrow(weights, "sample_weight"))
    if offset is not None:
        data.set(Field.OFFSETS, borrow(offset, "offset"))
    return data


def make_options(
    settings: Mapping[str, Any], labels: Labels, start: Model | None = None
) -> Options:
    converted = {
        "class_weight": labels.class_weight(settings.get("class_weight")),
        "random_state": seed(settings.get("random_state")),
    }
    return Options({**settings, **converted}, start)


def default_terms(count: int) -> list[str]:
    """Return the names of columns that have none, as on the command line."""
    return [f"x{j + 1}" for j in range(count)]


_ADVICE = {
    "iteration limit": "Raise max_iter, or use solver='auto'.",
    "diverged": "Lower the learning rate, or use solver='auto'.",
    "stalled": "No step lowers the objective any further. Try a larger tol or a smaller C.",
    "separation": "No finite estimate exists{terms}. Give a finite C or, for two classes, use "
    "Firth's method: summary(X, y, firth=True).",
}


def warn_unconverged(report: Report, diverging: Sequence[str], stacklevel: int) -> None:
    status = report.text("status")
    terms = f" for {', '.join(diverging)}" if diverging else ""
    warnings.warn(
        f"{report.text('solver') or 'The fit'} failed to converge after "
        f"{report.number('iterations'):.0f} iterations: {status}. "
        + _ADVICE.get(status, "").format(terms=terms),
        ConvergenceWarning,
        stacklevel=stacklevel + 1,
    )
