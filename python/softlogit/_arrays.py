"""The user's arrays in the forms that C reads, copied only if they are in none."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import check_array

Floats = NDArray[np.float64]
Matrix = Any  # a two-dimensional NumPy array of floats, or SciPy's CSR or CSC

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_READABLE = frozenset({*_FLOATS, np.dtype(np.int32), np.dtype(np.int64)})
_COMPRESSED = (sparse.csr_array, sparse.csr_matrix, sparse.csc_array, sparse.csc_matrix)

# For scikit-learn's checks. C finds NaN and infinity during a pass that it makes anyway.
CONVERSION: dict[str, Any] = {
    "accept_sparse": ("csr", "csc"),
    "dtype": _FLOATS,
    "ensure_all_finite": False,
}


def is_readable(array: NDArray[Any]) -> bool:
    return array.dtype in _READABLE and array.flags.aligned


def numbers(values: ArrayLike, name: str, most_dimensions: int = 2) -> NDArray[Any]:
    array = np.asarray(values)
    if array.ndim > most_dimensions:
        raise ValueError(f"{name} has {array.ndim} dimensions, more than {most_dimensions}")
    if is_readable(array):
        return array
    if array.dtype.kind not in "biufO":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None


def numbers_or_none(values: ArrayLike | None, name: str) -> NDArray[Any] | None:
    return None if values is None else numbers(values, name)


def numbers_or_texts(values: Any, name: str) -> NDArray[Any] | tuple[str, ...]:
    array = np.asarray(values)
    return tuple(map(str, array.flat)) if array.dtype.kind in "OU" else numbers(array, name)


def is_plain(X: Any) -> bool:
    """Tell whether X needs none of scikit-learn's checks, which take longer than a small fit."""
    if type(X) is np.ndarray:
        return X.ndim == 2 and X.dtype in _FLOATS and X.size > 0
    return type(X) in _COMPRESSED and X.ndim == 2 and X.dtype in _FLOATS and all(X.shape)


def is_real(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def numbers_in_frame(X: Any) -> NDArray[Any] | None:
    """Return the values of a pandas frame that needs no check but that of its names."""
    if not hasattr(X, "iloc") or X.ndim != 2 or X.size == 0:
        return None
    dtypes = set(X.dtypes.tolist())
    if not all(map(is_real, dtypes)):
        return None
    values: NDArray[Any] = X.to_numpy(np.float32 if dtypes == {_FLOATS[1]} else np.float64)
    return values


def as_matrix(X: Any) -> Matrix:
    return X if is_plain(X) else check_array(X, input_name="X", **CONVERSION)


def matrix_parts(X: Matrix) -> Any:
    """Return a matrix as `_native` takes it."""
    if isinstance(X, np.ndarray):
        return X if X.flags.aligned else X.copy()  # a field of a packed record, say
    parts = map(np.ascontiguousarray, (X.indptr, X.indices, X.data))
    return X.format == "csc", *X.shape, *parts
