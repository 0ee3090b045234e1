"""The library's objects (reports, data, options and models), freed when Python drops them."""

import ctypes
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import Floats, borrow, borrow_texts, view
from ._library import Array, Field, Orientation, Output, lib

Matrix = Any  # a two-dimensional NumPy array of floats, or SciPy's CSR or CSC
_NUMBERS = (float, int, np.floating, np.integer, np.bool_)


class Handle:
    """Owns the pointer that `create(*arguments, &pointer)` makes."""

    _as_parameter_: ctypes.c_void_p | None = None

    def __init__(self, free: Callable[..., None], create: Callable[..., None], *arguments: Any):
        self._as_parameter_ = ctypes.c_void_p()
        self._free = free
        create(*arguments, self._as_parameter_)

    def __del__(self) -> None:
        if self._as_parameter_:
            self._free(self._as_parameter_)


class Report(Mapping[str, NDArray[Any]]):
    """`slg_report`: numeric entries are matrices in its memory, and texts are vectors of str."""

    def __init__(self, pointer: Handle | int, owner: object = None) -> None:
        self._pointer = pointer
        self._owner = owner or pointer

    @classmethod
    def made_by(cls, create: Callable[..., None], *arguments: Any) -> "Report":
        return cls(Handle(lib.report_free, create, *arguments))

    def __getitem__(self, name: str) -> NDArray[Any]:
        entry = Array()
        try:
            lib.report_get(self._pointer, name.encode(), entry)
        except ValueError:
            raise KeyError(name) from None
        return view(entry, self._owner)

    def __iter__(self) -> Iterator[str]:
        names = (lib.report_name(self._pointer, index) for index in itertools.count())
        return (name.decode() for name in itertools.takewhile(bool, names))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def number(self, name: str) -> float:
        """Return the entry's first number, or NaN if there is none."""
        return float(lib.report_number(self._pointer, name.encode()))

    def text(self, name: str) -> str:
        """Return the entry's first text, or "" if there is none."""
        return str(lib.report_text(self._pointer, name.encode()) or b"", "utf-8")


def borrow_entry(value: Any) -> Array:
    """Describe numbers, a text or a vector of texts to C."""
    array = np.asarray(value)
    return borrow_texts(array.ravel()) if array.dtype.kind in "OU" else borrow(array)


class Data(Handle):
    """`slg_data`, with the arrays that it borrows."""

    def __init__(self, X: Matrix) -> None:
        if isinstance(X, np.ndarray):
            self._borrowed = [borrow(X, "X")]
            super().__init__(lib.data_free, lib.data_dense, *self._borrowed)
            return
        parts = X.indptr, X.indices, X.data
        self._borrowed = [borrow(np.ascontiguousarray(part)) for part in parts]
        orientation = Orientation[X.format.upper()]
        super().__init__(lib.data_free, lib.data_sparse, orientation, *X.shape, *self._borrowed)

    def set(self, field: Field, value: Array) -> None:
        self._borrowed.append(value)
        lib.data_set(self, field, value)


class Options(Handle):
    """`slg_options`, from values by name. None leaves an option at its default."""

    def __init__(self, settings: Mapping[str, Any], start: "Model | None" = None) -> None:
        super().__init__(lib.options_free, lib.options_create)
        for name, value in settings.items():
            if value is not None:
                self._set(name, value)
        self._start = start
        if start:
            lib.options_set_start(self, start.handle)

    def _set(self, name: str, value: Any) -> None:
        is_list = name in OPTION_TABLE and OPTION_TABLE[name].kind == "list"
        if isinstance(value, str):
            lib.options_set(self, name.encode(), value.encode())
        elif isinstance(value, _NUMBERS) and not is_list:
            lib.options_set_number(self, name.encode(), float(value))
        else:
            lib.options_set_array(self, name.encode(), borrow(value, name))


class Option(NamedTuple):
    group: str
    kind: str
    default: str | float | None


def _read_option_table() -> dict[str, Option]:
    table = {}
    for row in itertools.takewhile(bool, map(lib.option_at, itertools.count())):
        group, kind, initial = row[0].group.decode(), row[0].kind.decode(), row[0].initial
        default = initial and initial.decode()
        if default and kind != "choice":
            default = default == "true" if kind == "flag" else float(default)
        table[row[0].name.decode()] = Option(group, kind, default)
    return table


OPTION_TABLE = _read_option_table()


class Model:
    """`slg_model`. `coef` and `intercept` are the memory that prediction reads."""

    def __init__(self, create: Callable[..., None], *arguments: Any) -> None:
        # Arrays refer to the handle, not to self: a cycle through an array is never collected.
        self.handle = Handle(lib.model_free, create, *arguments)
        self.report = Report(lib.model_report(self.handle), self.handle)
        self.coef: Floats = self.report["coef"]
        self.intercept: Floats = self.report["intercept"].ravel()
        self.classes = self.report["classes"].ravel()
        self.threshold = self.report.number("threshold")

    @classmethod
    def from_entries(cls, entries: Mapping[str, Any]) -> "Model":
        parts = Handle(lib.report_free, lib.report_create)
        for name, value in entries.items():
            lib.report_set(parts, name.encode(), borrow_entry(value))
        return cls(lib.model_create, parts)

    def allocate(self, rows: int, output: Output) -> Floats:
        width = len(self.classes)
        is_vector = output == Output.PREDICTIONS or (output == Output.SCORES and width == 2)
        return np.empty(rows if is_vector else (rows, width))

    def predict(self, X: Matrix, output: Output, offset: Any, threads: int) -> Floats:
        if isinstance(X, np.ndarray) and offset is None and not threads:
            out = self.allocate(len(X), output)
            lib.predict(self.handle, borrow(X), output, out.ctypes.data)
            return out
        data = Data(X)
        data.set(Field.OFFSETS, borrow(offset, "offset"))
        return self.predict_data(data, X.shape[0], output, threads)

    def predict_data(self, data: Data | int, rows: int, output: Output, threads: int) -> Floats:
        out = self.allocate(rows, output)
        lib.predict_data(self.handle, data, Options({"threads": threads}), output, out.ctypes.data)
        return out
