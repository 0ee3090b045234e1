"""Raw data frames for a model that the command line fitted to a table.

Such a model says how it encoded levels and missing cells, in a form that only the file reader
understands. So the frame takes the way that a file would.
"""

import os
import tempfile
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._arrays import Floats
from ._model import Model

if TYPE_CHECKING:
    from ._native import Options


def predict_frame(model: Model, frame: Any, options: "Options | None", output: int) -> Floats:
    """Encode a pandas or polars frame as `softlogit predict` would, and predict from it."""
    if len(frame) == 0:
        raise ValueError("the frame has no rows")
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "frame.csv")
        if hasattr(frame, "write_csv"):
            frame.write_csv(path)
        else:
            frame.to_csv(path, index=False)
        batches, report = _native.predict_file(model.report, os.fsencode(path), options, output)

    incomplete = b"".join(flags or bytes(len(results)) for results, flags in batches)
    if (row := incomplete.find(1)) >= 0:
        raise ValueError(
            f"row {row} has a missing value, and the model was fitted to complete rows"
        )
    for note in report.vector("notes"):
        warnings.warn(note, stacklevel=4)
    return np.concatenate([results for results, _ in batches])
