"""Raw data frames for a model that the command line fitted to a table.

Such a model says how it encoded levels and missing cells, in a form that only the file reader
understands. So the frame takes the way that a file would.
"""

import ctypes
import os
import tempfile
import warnings
from typing import Any

import numpy as np

from ._arrays import Floats
from ._library import Batch, Output, lib
from ._objects import Handle, Model, Report


def predict_frame(model: Model, frame: Any, output: Output, threads: int) -> Floats:
    """Encode a pandas or polars frame as `softlogit predict` would, and predict from it."""
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "frame.csv")
        if hasattr(frame, "write_csv"):
            frame.write_csv(path)
        else:
            frame.to_csv(path, index=False)
        like = lib.model_report(model.handle)
        stream = Handle(lib.stream_free, lib.stream_open, os.fsencode(path), None, like)
        parts = [model.allocate(0, output)]
        while (batch := _next(stream)).rows:
            _refuse_incomplete(batch, first_row=sum(map(len, parts)))
            parts.append(model.predict_data(batch.data, batch.rows, output, threads))
    for note in Report(lib.stream_report(stream), stream).get("notes", ()):
        warnings.warn(note, stacklevel=4)
    return np.concatenate(parts)


def _next(stream: Handle) -> Batch:
    pointer = ctypes.c_void_p()
    lib.stream_next(stream, pointer)
    return Batch.from_address(pointer.value or 0)


def _refuse_incomplete(batch: Batch, first_row: int) -> None:
    if batch.incomplete and (row := ctypes.string_at(batch.incomplete, batch.rows).find(1)) >= 0:
        raise ValueError(
            f"row {first_row + row} has a missing value, and the model was fitted to complete rows"
        )
