"""NumPy arrays as `slg_array`, and back, without copying."""

import ctypes
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._library import Array, Type

Floats = NDArray[np.float64]

TYPES = {
    np.dtype(np.float64): Type.F64,
    np.dtype(np.float32): Type.F32,
    np.dtype(np.int32): Type.I32,
    np.dtype(np.int64): Type.I64,
}


def numbers(values: ArrayLike, name: str) -> NDArray[Any]:
    """Return `values` in a type that C reads, converting only if it is not in one."""
    array = np.asarray(values)
    if array.dtype in TYPES:
        return array
    if array.dtype.kind not in "biufO":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None


def borrow(values: ArrayLike | None, name: str = "the array") -> Array:
    """Describe a number, a vector or a matrix to C. None gives the null array."""
    if values is None:
        return Array()
    array = numbers(values, name)
    if array.ndim > 2:
        raise ValueError(f"{name} has {array.ndim} dimensions; it must have at most 2")
    if not array.flags.aligned:  # a field of a packed record, say
        array = array.copy()
    size = array.itemsize
    rows, cols, *_ = *array.shape, 1, 1
    row_stride, col_stride, *_ = *array.strides, size, size
    address, kind = array.ctypes.data, TYPES[array.dtype]
    borrowed = Array(address, kind, rows, cols, row_stride // size, col_stride // size)
    borrowed.source = array
    return borrowed


def borrow_texts(values: Iterable[object]) -> Array:
    """Describe a vector of texts to C."""
    encoded = [str(value).encode() for value in values]
    pointers = (ctypes.c_char_p * len(encoded))(*encoded)
    borrowed = Array(ctypes.addressof(pointers), Type.TEXT, len(encoded), 1, 1, 1)
    borrowed.source = pointers
    return borrowed


class _Memory:
    """The base of a NumPy array that lives in C's memory: it keeps the owner alive."""

    def __init__(self, array: Array, owner: object) -> None:
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "data": (array.ptr, False),
            "shape": (array.rows, array.cols),
            "typestr": "=f8",
        }


def view(entry: Array, owner: object) -> NDArray[Any]:
    """Return a report's entry: a matrix in `owner`'s memory, or a copy of its texts."""
    if entry.type != Type.TEXT:
        return np.asarray(_Memory(entry, owner))
    texts = ctypes.cast(entry.ptr, ctypes.POINTER(ctypes.c_char_p))[: entry.rows * entry.cols]
    return np.array([text.decode() for text in texts], dtype=object)
