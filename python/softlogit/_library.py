"""The C libraries as ctypes sees them: structures, enumerations and prototypes."""

import ctypes
import os
from ctypes import c_char_p, c_double, c_int, c_int64, c_size_t, c_uint32, c_void_p, py_object
from enum import IntEnum
from pathlib import Path
from typing import Any

Status = IntEnum("Status", "OK EINVAL EOPTION ENOMEM EIO ECOMM ESTOPPED", start=0)
Type = IntEnum("Type", "F64 F32 I32 I64 TEXT", start=0)
Orientation = IntEnum("Orientation", "CSR CSC", start=0)
Field = IntEnum("Field", "LABELS WEIGHTS OFFSETS TARGETS CLASSES", start=0)
Output = IntEnum("Output", "SCORES PROBABILITIES LOG_PROBABILITIES PREDICTIONS", start=0)
Function = IntEnum("Function", "SIGMOID LOG_SIGMOID LOGIT ODDS SOFTMAX LOG_SOFTMAX", start=0)

PROGRESS_NUMBERS = ("seconds", "passes", "hessian_products", "objective", "gradient_norm")


class Array(ctypes.Structure):
    """`slg_array`. `source` keeps the borrowed memory alive."""

    source: object
    _fields_ = (
        ("ptr", c_void_p),
        ("type", c_int),
        *((name, c_int64) for name in ("rows", "cols", "row_stride", "col_stride")),
    )


class OptionInfo(ctypes.Structure):
    """`slg_option_info`."""

    _fields_ = tuple(
        (name, c_char_p) for name in ("name", "group", "kind", "choices", "initial", "help")
    )


class Progress(ctypes.Structure):
    """`slg_progress`."""

    _fields_ = (
        ("iteration", c_int64),
        *((name, c_double) for name in PROGRESS_NUMBERS),
        ("solver", c_char_p),
    )


class Batch(ctypes.Structure):
    """`slg_batch`."""

    _fields_ = (("rows", c_int64), ("data", c_void_p), ("kept", Array), ("incomplete", c_void_p))


Error = ctypes.c_char * 512
Callback = ctypes.CFUNCTYPE(c_int, py_object, c_void_p)
Sum = ctypes.CFUNCTYPE(c_int, c_void_p, ctypes.POINTER(c_double), c_size_t)


class Folds(ctypes.Structure):
    """`slg_folds`."""

    _fields_ = (
        ("count", c_int64),
        ("train_rows", ctypes.POINTER(Array)),
        ("test_rows", ctypes.POINTER(Array)),
        ("make", c_void_p),
        ("release", c_void_p),
        ("rescore", Callback),
        ("context", py_object),
    )


_P = c_void_p
_OUT = ctypes.POINTER(c_void_p)

# Functions that return a status, with their arguments but the last, which is `slg_error *`.
FALLIBLE: dict[str, tuple[Any, ...]] = {
    "apply": (c_int, Array, _P),
    "cost_and_gradient": (_P, _P, Array, _P, _P),
    "cross_entropy": (Array, Array, _P),
    "cross_validate": (_P, _P, ctypes.POINTER(Folds), _OUT),
    "data_dense": (Array, _OUT),
    "data_set": (_P, c_int, Array),
    "data_sparse": (c_int, c_int64, c_int64, Array, Array, Array, _OUT),
    "fit": (_P, _P, _OUT),
    "hessian_product": (_P, _P, Array, Array, _P),
    "info": (_OUT,),
    "kl_divergence": (Array, Array, _P),
    "metrics": (Array, Array, Array, _OUT),
    "model_create": (_P, _OUT),
    "model_load": (c_char_p, _OUT),
    "model_save": (_P, c_char_p),
    "one_hot": (Array, Array, _P),
    "options_create": (_OUT,),
    "options_set": (_P, c_char_p, c_char_p),
    "options_set_array": (_P, c_char_p, Array),
    "options_set_number": (_P, c_char_p, c_double),
    "path": (_P, _P, _OUT),
    "predict": (_P, Array, c_int, _P),
    "predict_data": (_P, _P, _P, c_int, _P),
    "report_create": (_OUT,),
    "report_get": (_P, c_char_p, ctypes.POINTER(Array)),
    "report_set": (_P, c_char_p, Array),
    "roc_curve": (Array, Array, Array, _OUT),
    "split": (c_int64, c_int64, c_uint32, Array, _P),
    "stream_next": (_P, _OUT),
    "stream_open": (c_char_p, _P, _P, _OUT),
    "summary": (_P, _P, _OUT),
}

# The others: the result, then the arguments.
INFALLIBLE: dict[str, tuple[Any, ...]] = {
    "data_free": (None, _P),
    "model_free": (None, _P),
    "model_report": (_P, _P),
    "option_at": (ctypes.POINTER(OptionInfo), c_int64),
    "options_free": (None, _P),
    "options_set_progress": (None, _P, Callback, py_object),
    "options_set_ranks": (None, _P, Sum, _P, c_int, c_int),
    "options_set_start": (None, _P, _P),
    "report_free": (None, _P),
    "report_name": (c_char_p, _P, c_int64),
    "report_number": (c_double, _P, c_char_p),
    "report_text": (c_char_p, _P, c_char_p),
    "stream_free": (None, _P),
    "stream_report": (_P, _P),
}

_IN_IO_LIBRARY = ("model_load", "model_save", "stream_")

_EXCEPTIONS: dict[int, type[BaseException]] = {
    Status.EINVAL: ValueError,
    Status.EOPTION: ValueError,
    Status.ENOMEM: MemoryError,
    Status.EIO: OSError,
    Status.ECOMM: RuntimeError,
    Status.ESTOPPED: KeyboardInterrupt,
}


def _open(name: str) -> ctypes.CDLL:
    folder = os.environ.get("SOFTLOGIT_LIBRARY_DIR") or Path(__file__).parent
    try:
        return ctypes.CDLL(str(Path(folder, f"lib{name}.so").absolute()))
    except OSError as error:
        raise ImportError(
            f"{error}. Install softlogit with pip, or set SOFTLOGIT_LIBRARY_DIR to the folder "
            "that holds the built libraries."
        ) from error


class Library:
    """`lib.name(...)` calls `slg_name` without the GIL, and raises if it fails."""

    def __init__(self) -> None:
        # Opened at import, because threadpoolctl limits only the libraries already loaded.
        self._core = _open("softlogit")

    def __getattr__(self, name: str) -> Any:
        if name not in FALLIBLE and name not in INFALLIBLE:
            raise AttributeError(name)
        library = _open("softlogit_io") if name.startswith(_IN_IO_LIBRARY) else self._core
        function = library["slg_" + name]

        def checked(*arguments: Any) -> None:
            error = Error()
            if status := function(*arguments, error):
                raise _EXCEPTIONS[status](error.value.decode(errors="replace"))

        if name in FALLIBLE:
            function.argtypes = (*FALLIBLE[name], c_char_p)
        else:
            function.restype, *arguments = INFALLIBLE[name]
            function.argtypes = arguments
        setattr(self, name, checked if name in FALLIBLE else function)
        return getattr(self, name)


lib = Library()
