"""The textbook's building blocks, on whole arrays. Results are float64."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import Floats, as_matrix, numbers
from ._labels import Labels, as_vector, distinct, indices
from ._options import make_options
from ._problem import make_data

if TYPE_CHECKING:
    from ._native import Data, Options


def _elementwise(function: int, x: ArrayLike) -> Floats:
    out = np.empty(np.shape(x))
    if out.size:
        _native.apply(function, numbers(np.ravel(x) if out.ndim > 2 else x, "x"), out)
    return out[()]


def _along(function: int, scores: ArrayLike, axis: int) -> Floats:
    scores = np.asarray(scores).swapaxes(axis, -1)
    out = np.empty(scores.shape)
    if out.size:
        _native.apply(function, numbers(scores.reshape(-1, scores.shape[-1]), "scores"), out)
    return out.swapaxes(axis, -1)


def _compare(function: Callable[..., None], p: ArrayLike, q: ArrayLike) -> Floats:
    p, q = np.broadcast_arrays(np.atleast_1d(p), q)
    out, width = np.empty(p.shape[:-1]), p.shape[-1]
    function(
        numbers(p.reshape(out.size, width), "p"), numbers(q.reshape(out.size, width), "q"), out
    )
    return out[()]


def sigmoid(t: ArrayLike) -> Floats:
    """Return 1 / (1 + e^-t)."""
    return _elementwise(_native.SIGMOID, t)


def log_sigmoid(t: ArrayLike) -> Floats:
    """Return ln sigmoid(t), accurate in both tails."""
    return _elementwise(_native.LOG_SIGMOID, t)


def logit(p: ArrayLike) -> Floats:
    """Return ln(p / (1 - p)), the inverse of `sigmoid`."""
    return _elementwise(_native.LOGIT, p)


def odds(p: ArrayLike) -> Floats:
    """Return p / (1 - p)."""
    return _elementwise(_native.ODDS, p)


def softmax(scores: ArrayLike, axis: int = -1) -> Floats:
    """Return e^s / sum(e^s) along `axis`, without overflow."""
    return _along(_native.SOFTMAX, scores, axis)


def log_softmax(scores: ArrayLike, axis: int = -1) -> Floats:
    """Return ln softmax(scores) along `axis`."""
    return _along(_native.LOG_SOFTMAX, scores, axis)


def cross_entropy(p: ArrayLike, q: ArrayLike) -> Floats:
    """Return -sum(p ln q) along the last axis, where 0 ln 0 = 0."""
    return _compare(_native.cross_entropy, p, q)


def kl_divergence(p: ArrayLike, q: ArrayLike) -> Floats:
    """Return sum(p ln(p / q)) along the last axis."""
    return _compare(_native.kl_divergence, p, q)


def one_hot(labels: ArrayLike, classes: ArrayLike | None = None) -> Floats:
    """Return 0s and a 1 for each label, with a column for each class (by default, sorted)."""
    shape, vector = np.shape(labels), np.ravel(labels)
    classes = distinct(vector) if classes is None else as_vector(classes)
    out = np.empty((*shape, len(classes)))
    _native.one_hot(indices(vector, classes), np.arange(len(classes)), out)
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
) -> tuple["Data", "Options", NDArray[Any]]:
    X = as_matrix(X)
    labels = Labels(y, None if classes is None else np.sort(as_vector(classes)), soft_labels)
    width = X.shape[1] + bool(options.get("fit_intercept", True))
    if np.size(theta) % width:
        raise ValueError(f"theta has shape {np.shape(theta)}; it must have {width} numbers a row")
    rows = numbers(np.reshape(theta, (-1, width)) if np.ndim(theta) < 2 else theta, "theta")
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
    gradient = np.empty(np.shape(theta))
    return _native.cost_and_gradient(data, options, rows, gradient), gradient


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
    _native.hessian_product(data, options, rows, numbers(np.reshape(v, rows.shape), "v"), product)
    return product


def info() -> dict[str, str | int]:
    """Return the version, the instruction set, the BLAS in use and the number of threads."""
    report = _native.info()
    return {name: report.text(name) or int(report.number(name)) for name in dict(report)}
