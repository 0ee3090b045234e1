"""`summary`: estimates, standard errors and tests."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Floats, Matrix, as_matrix
from ._labels import Labels
from ._options import make_options
from ._problem import default_terms, make_data, warn_unconverged
from ._terms import is_categorical, missing_rows, treatment_coding

_COLUMNS = ("estimate", "std_error", "z", "p", "low", "high", "odds_ratio")
_STATISTICS = (
    *("log_likelihood", "deviance", "null_deviance", "aic", "bic", "mcfadden_r2"),
    *("lr_statistic", "lr_df", "lr_p"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """The result of `summary`. Printing it gives the table.

    Arrays from `estimate` to `diverging` have an entry for each of `terms` and, for three or more
    classes, a row for each class but the reference. NaN stands for no value.
    """

    terms: list[str]
    classes: NDArray[Any]
    reference_class: Any
    estimate: Floats
    std_error: Floats
    z: Floats
    p: Floats
    low: Floats
    high: Floats
    odds_ratio: Floats
    aliased: NDArray[np.bool_]
    diverging: NDArray[np.bool_]
    covariance: Floats  # of `estimate`, flattened
    rows: int
    missing: dict[str, int]  # for each column, the rows left out because it had no value
    status: str
    converged: bool
    iterations: int
    log_likelihood: float
    penalized_log_likelihood: float  # under Firth's method
    deviance: float
    null_deviance: float
    aic: float
    bic: float
    mcfadden_r2: float
    lr_statistic: float
    lr_df: float
    lr_p: float

    @property
    def table(self) -> list[dict[str, Any]]:
        """Return a record for each class and term, as `pandas.DataFrame` takes them."""
        others = [label for label in self.classes.tolist() if label != self.reference_class]
        columns = {c: np.atleast_2d(getattr(self, c)) for c in (*_COLUMNS, "aliased", "diverging")}
        return [
            {"class": label, "term": term} | {c: v[k, j].item() for c, v in columns.items()}
            for k, label in enumerate(others)
            for j, term in enumerate(self.terms)
        ]

    def __repr__(self) -> str:
        width = max(map(len, self.terms))
        header = " " * width + "".join(f"{name:>12}" for name in _COLUMNS)
        lines = []
        for row in self.table:
            if row["term"] == self.terms[0]:
                lines += [f"{row['class']} against {self.reference_class}", header]
            cells = "".join(_cell(row[name]) for name in _COLUMNS)
            marks = "".join(f"  {mark}" for mark in ("aliased", "diverging") if row[mark])
            lines.append(f"{row['term']:{width}}{cells}{marks}")
        lines += ["", f"{self.rows} rows, {self.iterations} iterations: {self.status}"]
        lines += [f"{count} rows left out for {name}" for name, count in self.missing.items()]
        lines += [f"{name:15}{_cell(getattr(self, name), 7)}" for name in _STATISTICS]
        return "\n".join(lines)


def _cell(value: float, digits: int = 5) -> str:
    return f"{'-':>12}" if np.isnan(value) else f" {value:11.{digits}g}"


def _count_missing(columns: dict[str, Any]) -> tuple[NDArray[np.bool_], dict[str, int]]:
    """Mark the complete rows, and count each column's missing cells."""
    gaps = {name: missing_rows(values) for name, values in columns.items() if np.ndim(values)}
    if len({len(gap) for gap in gaps.values()}) > 1:
        lengths = {name: len(gap) for name, gap in gaps.items()}
        raise ValueError(f"the columns have different numbers of rows: {lengths}")
    counts = {name: int(gap.sum()) for name, gap in gaps.items() if gap.any()}
    return ~np.logical_or.reduce(list(gaps.values())), counts


def _take(values: Any, rows: NDArray[np.bool_]) -> Any:
    if hasattr(values, "columns"):  # its names are the classes
        return values.iloc[rows] if hasattr(values, "iloc") else values.filter(rows)
    return np.asarray(values)[rows] if np.ndim(values) else values


def summary(
    X: Any,
    y: Any,
    sample_weight: ArrayLike | None = None,
    *,
    offset: ArrayLike | None = None,
    soft_labels: bool = False,
    reference: Mapping[Any, Any] | None = None,
    reference_class: Any = None,
    firth: bool = False,
    sandwich: bool = False,
    confidence: float = 0.95,
    **options: Any,
) -> Summary:
    """Fit by maximum likelihood, and return the statistician's table.

    Rows with a missing value are left out and counted. Separation gives a `ConvergenceWarning`,
    and no estimate for the terms that diverge.

    Parameters
    ----------
    X : array, sparse matrix or data frame
        A frame's text and categorical columns get a term for each level but the first.
    y, sample_weight, offset, soft_labels
        As in `LogisticRegression.fit`. Weights are frequencies. For successes out of trials, give
        the proportion as y, the trials as `sample_weight`, and ``soft_labels=True``.
    reference : dict, optional
        The baseline level of some of a frame's columns, which it also makes categorical.
    reference_class : optional
        The class that the others are compared with; by default the first.
    firth : bool
        Firth's bias reduction, which gives finite estimates under separation. Two classes only.
    sandwich : bool
        Robust (Huber-White) standard errors.
    confidence : float
        Level of the intervals from `low` to `high`.
    **options
        Such as `fit_intercept` and `threads`. Giving `C` penalises the fit, which then has no
        p-values.
    """
    options |= {"firth": firth, "sandwich": sandwich, "confidence": confidence}
    given = {"y": y, "sample_weight": sample_weight, "offset": offset}
    is_frame = hasattr(X, "columns")
    if reference and not is_frame:
        raise ValueError("reference names columns, so X must be a data frame")

    refusal = None
    if not is_frame or not (reference or any(is_categorical(X[name]) for name in X.columns)):
        matrix = as_matrix(X)
        terms = [str(name) for name in X.columns] if is_frame else default_terms(matrix.shape[1])
        try:  # C finds a NaN at no cost, so complete data need not be searched for one
            return _fit(matrix, terms, {}, soft_labels, reference_class, options, **given)
        except ValueError as error:
            refusal = error

    if is_frame:
        columns = {str(name): X[name] for name in X.columns}
    else:
        columns = dict(zip(terms, matrix.T, strict=True)) if isinstance(matrix, np.ndarray) else {}
    rows, missing = _count_missing(columns | {f"({name})": v for name, v in given.items()})
    if refusal and not missing:
        raise refusal
    matrix, terms = (
        treatment_coding(X, rows, reference or {}) if is_frame else (matrix[rows], terms)
    )
    complete = {name: _take(values, rows) for name, values in given.items()}
    return _fit(matrix, terms, missing, soft_labels, reference_class, options, **complete)


def _fit(
    X: Matrix,
    terms: list[str],
    missing: dict[str, int],
    soft: bool,
    reference_class: Any,
    settings: dict[str, Any],
    y: Any,
    sample_weight: Any,
    offset: Any,
) -> Summary:
    labels = Labels(y, soft=soft)
    if reference_class is not None:
        classes = labels.listed().tolist()
        if reference_class not in classes:
            raise ValueError(f"reference_class is {reference_class!r}; the classes are {classes}")
        settings = settings | {"reference_class": classes.index(reference_class)}
    data = make_data(as_matrix(X), labels, sample_weight, offset)
    report = _native.summary(data, make_options(settings, labels))

    found = labels.classes(report)
    terms = ["(Intercept)", *terms] if settings.get("fit_intercept", True) else terms
    shape = (len(found) - 1, len(terms)) if len(found) > 2 else (len(terms),)
    fields: dict[str, Any] = {name: report[name].reshape(shape) for name in _COLUMNS}
    fields |= {name: report[name].reshape(shape) != 0 for name in ("aliased", "diverging")}
    fields |= {name: report.number(name) for name in _STATISTICS}
    fields |= {name: int(report.number(name)) for name in ("rows", "iterations")}
    result = Summary(
        terms=terms,
        classes=found,
        reference_class=found.tolist()[int(report.number("reference_class"))],
        covariance=report["covariance"],
        missing=missing,
        penalized_log_likelihood=report.number("penalized_log_likelihood"),
        status=report.text("status"),
        converged=bool(report.number("converged")),
        **fields,
    )
    if not result.converged:
        diverging = dict.fromkeys(row["term"] for row in result.table if row["diverging"])
        warn_unconverged(report, list(diverging), stacklevel=3)
    return result
