"""The textbook's building blocks, on whole arrays. Results are float64."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Floats, borrow, numbers
from ._labels import Labels, as_vector, distinct, indices
from ._library import Array, Function, lib
from ._objects import Data, Options, Report
from ._problem import as_matrix, make_data, make_options


def _elementwise(function: Function, x: ArrayLike) -> Floats:
    x = numbers(x, "x")
    out = np.empty(x.shape)
    if x.size:
        lib.apply(function, borrow(x.reshape(-1) if x.ndim > 2 else x), out.ctypes.data)
    return out[()]


def _along(function: Function, scores: ArrayLike, axis: int) -> Floats:
    scores = np.moveaxis(numbers(scores, "scores"), axis, -1)
    out = np.empty(scores.shape)
    if scores.size:
        lib.apply(function, borrow(scores.reshape(-1, scores.shape[-1])), out.ctypes.data)
    return np.moveaxis(out, -1, axis)


def _compare(function: Callable[..., None], p: ArrayLike, q: ArrayLike) -> Floats:
    p, q = np.broadcast_arrays(np.atleast_1d(p), q)
    out, width = np.empty(p.shape[:-1]), p.shape[-1]
    rows = borrow(p.reshape(out.size, width), "p"), borrow(q.reshape(out.size, width), "q")
    function(*rows, out.ctypes.data)
    return out[()]


def sigmoid(t: ArrayLike) -> Floats:
    """Return 1 / (1 + e^-t)."""
    return _elementwise(Function.SIGMOID, t)


def log_sigmoid(t: ArrayLike) -> Floats:
    """Return ln sigmoid(t), accurate in both tails."""
    return _elementwise(Function.LOG_SIGMOID, t)


def logit(p: ArrayLike) -> Floats:
    """Return ln(p / (1 - p)), the inverse of `sigmoid`."""
    return _elementwise(Function.LOGIT, p)


def odds(p: ArrayLike) -> Floats:
    """Return p / (1 - p)."""
    return _elementwise(Function.ODDS, p)


def softmax(scores: ArrayLike, axis: int = -1) -> Floats:
    """Return e^s / sum(e^s) along `axis`, without overflow."""
    return _along(Function.SOFTMAX, scores, axis)


def log_softmax(scores: ArrayLike, axis: int = -1) -> Floats:
    """Return ln softmax(scores) along `axis`."""
    return _along(Function.LOG_SOFTMAX, scores, axis)


def cross_entropy(p: ArrayLike, q: ArrayLike) -> Floats:
    """Return -sum(p ln q) along the last axis, where 0 ln 0 = 0."""
    return _compare(lib.cross_entropy, p, q)


def kl_divergence(p: ArrayLike, q: ArrayLike) -> Floats:
    """Return sum(p ln(p / q)) along the last axis."""
    return _compare(lib.kl_divergence, p, q)


def one_hot(labels: ArrayLike, classes: ArrayLike | None = None) -> Floats:
    """Return 0s and a 1 for each label, with a column for each class (by default, sorted)."""
    shape, vector = np.shape(labels), np.ravel(labels)
    classes = distinct(vector) if classes is None else as_vector(classes)
    out = np.empty((*shape, len(classes)))
    if not (vector.dtype.kind in "bif" and classes.dtype.kind in "bif"):
        vector, classes = indices(vector, classes), np.arange(len(classes))
    lib.one_hot(borrow(vector), borrow(classes), out.ctypes.data)
    return out


def _objective(
    theta: ArrayLike,
    X: Any,
    y: Any,
    sample_weight: ArrayLike | None = None,
    *,
    offset: ArrayLike | None = None,
    soft_labels: bool = False,
    classes: ArrayLike | None = None,
    **options: Any,
) -> tuple[Data, Options, Array]:
    X = as_matrix(X)
    labels = Labels(y, None if classes is None else np.sort(as_vector(classes)), soft_labels)
    width = X.shape[1] + bool(options.get("fit_intercept", True))
    if np.size(theta) % width:
        raise ValueError(f"theta has shape {np.shape(theta)}; it must have {width} numbers a row")
    rows = borrow(np.reshape(theta, (-1, width)) if np.ndim(theta) < 2 else theta, "theta")
    return make_data(X, labels, sample_weight, offset), make_options(options, labels), rows


def cost_and_gradient(
    theta: ArrayLike, X: Any, y: Any, sample_weight: ArrayLike | None = None, **keywords: Any
) -> tuple[float, Floats]:
    """Return J, the mean cross-entropy at `theta`, and its gradient, in the shape of `theta`.

    `theta` has a row of coefficients, intercept last, for each class (one row for two classes),
    and may be flattened. This is the form of `scipy.optimize.minimize` with ``jac=True``.

    `C` adds the L2 penalty. `classes` lists the classes, for a batch that lacks some. `offset`,
    `soft_labels`, `fit_intercept`, `class_weight` and `threads` are as in `LogisticRegression`.
    """
    data, options, rows = _objective(theta, X, y, sample_weight, **keywords)
    cost, gradient = np.empty(()), np.empty(np.shape(theta))
    lib.cost_and_gradient(data, options, rows, cost.ctypes.data, gradient.ctypes.data)
    return float(cost), gradient


def hessian_product(
    theta: ArrayLike,
    v: ArrayLike,
    X: Any,
    y: Any,
    sample_weight: ArrayLike | None = None,
    **keywords: Any,
) -> Floats:
    """Return the Hessian of J at `theta` times `v`. The rest is as in `cost_and_gradient`."""
    if np.shape(v) != np.shape(theta):
        raise ValueError(f"v has shape {np.shape(v)}, but theta has shape {np.shape(theta)}")
    data, options, rows = _objective(theta, X, y, sample_weight, **keywords)
    product = np.empty(np.shape(theta))
    direction = borrow(np.reshape(v, (rows.rows, rows.cols)), "v")
    lib.hessian_product(data, options, rows, direction, product.ctypes.data)
    return product


def info() -> dict[str, str | int]:
    """Return the version, the instruction set, the BLAS in use and the number of threads."""
    report = Report.made_by(lib.info)
    return {name: report.text(name) or int(report.number(name)) for name in report}
