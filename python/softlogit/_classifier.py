"""What the three estimators share: a model in C, behind scikit-learn's attributes."""

import os
from typing import Any, Self

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native
from ._arrays import CONVERSION, Floats, Matrix, is_plain, matrix_parts, numbers, numbers_in_frame
from ._encoding import predict_frame
from ._labels import class_entry
from ._model import Model
from ._problem import default_terms, warn_unconverged

_PROGRESS = ("iteration", "seconds", "passes", "hessian_products", "objective", "gradient_norm")
_HISTORY = np.dtype([(name, np.float64) for name in _PROGRESS])


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A linear classifier whose `coef_` and `intercept_` are views of a model in C.

    Writing into them changes the predictions. If they are replaced, by assignment or `sparsify`,
    each prediction builds a model from the new values.
    """

    classes_: NDArray[Any]
    coef_: Any
    intercept_: Floats
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]
    multi_class: str
    threshold: float
    threads: int
    n_jobs: int | None
    verbose: int
    _model: Model | None = None
    _model_classes: NDArray[Any] | None = None

    @property
    def history_(self) -> NDArray[np.void]:
        """A record for each iteration of the fit, from 0. A model file has none."""
        if self._model is None:
            raise AttributeError("history_ exists only after fit")
        return self._model.report.vector("history").view(_HISTORY)

    def decision_function(self, X: Any, *, offset: ArrayLike | None = None) -> Floats:
        """Return the scores: shape (rows,) for two classes, else (rows, classes).

        `offset` is added to them, as in `fit`.
        """
        return self._predict(self._current_model(), X, _native.SCORES, offset)

    def predict_proba(self, X: Any, *, offset: ArrayLike | None = None) -> Floats:
        """Return probabilities, of shape (rows, classes), in the order of `classes_`."""
        return self._predict(self._current_model(), X, _native.PROBABILITIES, offset)

    def predict_log_proba(self, X: Any, *, offset: ArrayLike | None = None) -> Floats:
        """Return log-probabilities, which stay accurate where probabilities round to 0 or 1."""
        return self._predict(self._current_model(), X, _native.LOG_PROBABILITIES, offset)

    def predict(self, X: Any, *, offset: ArrayLike | None = None) -> NDArray[Any]:
        """Return the class of each row. Of two, it is the second where p >= `threshold`."""
        model = self._current_model()
        predictions = self._predict(model, X, _native.PREDICTIONS, offset)
        classes = np.asarray(self.classes_)
        if model.report["classes"].dtype == object:
            return classes.take(predictions.astype(np.intp))
        return predictions.astype(classes.dtype, copy=False)

    def sparsify(self) -> Self:
        """Store `coef_` as a SciPy sparse matrix, which makes the pickle of an L1 model small."""
        check_is_fitted(self)
        self.coef_ = scipy.sparse.csr_matrix(self.coef_)
        return self

    def densify(self) -> Self:
        """Store `coef_` as a NumPy array again."""
        self._bind(self._current_model())
        return self

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file that `load` and the `softlogit` command read."""
        check_is_fitted(self)
        entries = self._entries()
        if hasattr(self, "feature_names_in_"):
            entries["terms"] = self.feature_names_in_
        _native.save(Model.from_entries(entries).report, os.fsencode(path))

    # ---- Arguments ----

    def _features(self, X: Any, *, reset: bool, min_rows: int = 1) -> Matrix:
        if is_plain(X) and not hasattr(self, "feature_names_in_"):
            if reset:
                self.n_features_in_ = X.shape[1]
            if reset or getattr(self, "n_features_in_", None) == X.shape[1]:
                return X
        if (values := numbers_in_frame(X)) is not None:
            validate_data(self, X, reset=reset, skip_check_array=True)
            return values
        return validate_data(self, X, reset=reset, ensure_min_samples=min_rows, **CONVERSION)

    def _threads(self) -> int:
        return self.threads or (self.n_jobs if self.n_jobs and self.n_jobs > 0 else 0)

    def _predict(self, model: Model, X: Any, output: int, offset: ArrayLike | None) -> Floats:
        threads = self._threads()
        options = ({"threads": float(threads)}, None, None, None) if threads else None
        offsets = None if offset is None else numbers(offset, "offset")
        try:
            data = matrix_parts(self._features(X, reset=False)), None, None, None, None, offsets
            return _native.predict(model.report, data, options, output)
        except ValueError:
            # Not the terms themselves, but perhaps the raw columns from which they are made.
            if not (hasattr(X, "columns") and "encoding" in model.report and offset is None):
                raise
        return predict_frame(model, X, options, output)

    # ---- From the model to the attributes ----

    def _bind(self, model: Model) -> None:
        self._model, self._model_classes = model, self.classes_
        self.coef_, self.intercept_ = model.coef, model.intercept

    def _adopt(self, model: Model, classes: NDArray[Any]) -> None:
        """Take the attributes of a model that was just fitted or loaded."""
        report = model.report
        status = report.text("status")
        self.classes_ = classes
        self._bind(model)
        self.status_ = status
        self.converged_ = status == "converged"
        self.solver_ = report.text("solver")
        self.objective_ = report.number("objective")

    def _warn_unconverged(self, model: Model) -> None:
        diverging = []
        if "diverging" in model.report:
            names = getattr(self, "feature_names_in_", default_terms(self.n_features_in_))
            terms = [*names, "(Intercept)"]
            diverging = [terms[j] for j in np.flatnonzero(model.report["diverging"].any(axis=0))]
        warn_unconverged(model.report, diverging, stacklevel=3)

    # ---- From the attributes to a model ----

    def _current_model(self) -> Model:
        model = self._model
        if (
            model is not None
            and self.coef_ is model.coef
            and self.intercept_ is model.intercept
            and self.classes_ is self._model_classes
            and self.threshold == model.threshold
        ):
            return model
        check_is_fitted(self, "coef_")
        return Model.from_entries(self._entries())

    def _entries(self) -> dict[str, Any]:
        kept = dict(self._model.report) if self._model else {}
        named = self.multi_class if self.multi_class in ("ovr", "ovo") else "multinomial"
        kind = kept["kind"][0] if kept else named
        return kept | self._linear_entries(self.classes_, self.coef_, self.intercept_, kind)

    def _linear_entries(self, classes: Any, coef: Any, intercept: Any, kind: str) -> dict[str, Any]:
        coef = coef.toarray() if scipy.sparse.issparse(coef) else np.atleast_2d(coef)
        return {
            "kind": "binary" if len(classes) == 2 else kind,
            "classes": class_entry(np.asarray(classes)),
            "coef": coef,
            "intercept": intercept if np.ndim(intercept) else np.full(len(coef), intercept),
            "threshold": self.threshold,
        }

    # ---- Protocols of pickle and scikit-learn ----

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if model := state.get("_model"):
            attributes = ("coef", "intercept", "classes")
            state["_model"] = {k: v for k, v in dict(model.report).items() if k not in attributes}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        kept = state.pop("_model", None)
        super().__setstate__(state)
        if kept:
            coef = self.coef_
            linear = self._linear_entries(self.classes_, coef, self.intercept_, kept["kind"][0])
            self._bind(Model.from_entries(kept | linear))
            if scipy.sparse.issparse(coef):
                self.coef_ = coef

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
