"""LIBSVM files as SciPy's sparse matrices."""

import os
import warnings

import numpy as np
from scipy import sparse

from . import _native
from ._arrays import Floats
from ._classifier import Classifier


def read_libsvm(
    path: str | os.PathLike[str], *, like: Classifier | None = None, index_base: int | str = "auto"
) -> tuple[sparse.csr_array, Floats]:
    """Return the features and the labels of a LIBSVM file, gzipped or not, read in parallel.

    Parameters
    ----------
    like : fitted estimator, optional
        For a test file: the matrix gets this model's columns, though the file has fewer or more.
    index_base : {"auto", 0, 1}
        The index of the first column. "auto" is 1 unless a 0 occurs. With `like`, it is that of
        the file to which the command line fitted the model, or else 1.
    """
    model = None if like is None else like._current_model().report
    *parts, columns, targets, report = _native.read_libsvm(
        os.fsencode(path), str(index_base), model
    )
    starts, indices, values = map(np.frombuffer, parts, (np.int64, np.int32, np.float64))
    if len(values) < 2**31:  # or SciPy would widen the indices to match
        starts = starts.astype(np.int32)
    X = sparse.csr_array((values, indices, starts), shape=(len(starts) - 1, columns))
    X.sum_duplicates()
    labels, classes = targets.vector("labels"), report.vector("classes")
    for note in report.vector("notes"):
        warnings.warn(note, stacklevel=2)
    return X, classes.take(labels.astype(np.intp)) if classes.dtype == object else labels
