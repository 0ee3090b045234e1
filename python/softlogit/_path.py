"""Fits along a sequence of values of C."""

import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning

from . import _native
from ._arrays import Floats, as_matrix
from ._labels import Labels
from ._options import make_options
from ._problem import make_data


@dataclass(frozen=True, eq=False)
class CoefficientPath:
    """The result of `path`. Every array but `classes` has an entry for each of `Cs`."""

    classes: NDArray[Any]
    Cs: Floats
    coef: Floats  # (Cs, rows of coefficients, features)
    intercept: Floats  # (Cs, rows of coefficients)
    nonzeros: NDArray[np.int64]
    objective: Floats
    iterations: NDArray[np.int64]
    converged: NDArray[np.bool_]


def path(
    X: Any,
    y: Any,
    sample_weight: ArrayLike | None = None,
    *,
    Cs: int | ArrayLike = 100,
    offset: ArrayLike | None = None,
    soft_labels: bool = False,
    verbose: int = 0,
    **options: Any,
) -> CoefficientPath:
    """Fit at each value of C, each fit starting from the last.

    `Cs` lists the values, or says how many to choose from the data; with an L1 penalty they begin
    where the first coefficient enters. The other keywords, such as `l1_ratio`, `standardize` and
    `tol`, are as in `LogisticRegression` and its `fit`.
    """
    X, labels = as_matrix(X), Labels(y, soft=soft_labels)
    data = make_data(X, labels, sample_weight, offset)
    options["n_Cs" if isinstance(Cs, Integral) else "Cs"] = Cs
    report = _native.path(data, make_options(options, labels, verbose))

    values = report["Cs"].ravel()
    result = CoefficientPath(
        classes=labels.classes(report),
        Cs=values,
        coef=report["coef"].reshape(len(values), -1, X.shape[1]),
        intercept=report["intercept"].reshape(len(values), -1),
        nonzeros=report["nonzeros"].ravel().astype(np.int64),
        objective=report["objective"].ravel(),
        iterations=report["iterations"].ravel().astype(np.int64),
        converged=report["converged"].ravel().astype(np.bool_),
    )
    if not result.converged.all():
        message = f"The path failed to converge at C = {values[~result.converged]}."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return result
