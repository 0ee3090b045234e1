"""The rows of a fit as C takes them, and the warning if it does not converge."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from ._arrays import Matrix, matrix_parts, numbers
from ._labels import Labels
from ._native import Report

if TYPE_CHECKING:
    from ._native import Data


def make_data(
    X: Matrix, labels: Labels, sample_weight: ArrayLike | None, offset: ArrayLike | None
) -> "Data":
    weights = None if sample_weight is None else numbers(sample_weight, "sample_weight")
    if weights is not None and weights.ndim == 0:
        weights = np.broadcast_to(weights, X.shape[0])
    offsets = None if offset is None else numbers(offset, "offset")
    return matrix_parts(X), labels.fixed, labels.hard, labels.soft, weights, offsets


def default_terms(count: int) -> list[str]:
    """Return the names of columns that have none, as on the command line."""
    return [f"x{j + 1}" for j in range(count)]


_ADVICE = {
    "iteration limit": "Raise max_iter, or use solver='auto'.",
    "diverged": "Lower the learning rate, or use solver='auto'.",
    "stalled": "No step lowers the objective any further. Look for huge values in X, such as a "
    "code for missing, or try a larger tol or a smaller C.",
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
