"""The columns of a data frame as the terms of a statistical model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Floats
from ._labels import is_missing


def missing_rows(values: Any) -> NDArray[np.bool_]:
    """Mark the rows of a vector or a matrix that have a missing cell."""
    array = np.asarray(values)
    if array.dtype.kind == "f":
        cells = np.isnan(array)
    elif array.dtype.kind == "O":
        cells = np.vectorize(is_missing, otypes=[np.bool_])(array)
    else:
        cells = np.zeros(array.shape, np.bool_)
    return cells if cells.ndim == 1 else np.asarray(cells.any(axis=1))


def is_categorical(column: Any) -> bool:
    """Tell a pandas or polars column of texts or categories from one of numbers."""
    if hasattr(column.dtype, "categories"):
        return True
    values = np.asarray(column)
    return values.dtype.kind in "OSU" and any(isinstance(v, str | bytes) for v in values)


def _levels(name: Any, column: Any, values: NDArray[Any], reference: Any) -> list[Any]:
    """Return the levels that occur, the reference first, in any order that the column declares."""
    present = set(values.tolist())
    declared: Any = getattr(column.dtype, "categories", None)
    if hasattr(declared, "to_list") and present <= set(order := declared.to_list()):
        levels = [level for level in order if level in present]
    else:
        levels = sorted(present)
    if reference is None:
        return levels
    if reference not in present:
        raise ValueError(f"reference level {reference!r} is not among those of {name!r}: {levels}")
    return sorted(levels, key=lambda level: level != reference)


def treatment_coding(
    frame: Any, rows: NDArray[np.bool_], reference: Mapping[Any, Any]
) -> tuple[Floats, list[str]]:
    """Return the matrix and the terms of the marked rows, with a term a level but the first."""
    if unknown := [name for name in reference if name not in frame.columns]:
        raise ValueError(f"reference names {unknown}, but the columns are {list(frame.columns)}")
    columns, terms = [], []
    for name in frame.columns:
        values = np.asarray(frame[name])[rows]
        if name in reference or is_categorical(frame[name]):
            levels = _levels(name, frame[name], values, reference.get(name))
            if len(levels) > max(len(values) / 2, 2):
                raise ValueError(
                    f"column {name!r} has {len(levels)} levels in {len(values)} rows, too many to "
                    "estimate. Drop it or, if it holds numbers, convert it."
                )
            columns += [values == level for level in levels[1:]]
            terms += [f"{name}[{level}]" for level in levels[1:]]
        else:
            columns.append(values)
            terms.append(str(name))
    return np.array(columns, dtype=np.float64).T, terms
