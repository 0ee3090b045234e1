"""`LogisticRegression`, and reading one from a model file."""

import math
import operator
import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, fields
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native, _ranks
from ._classifier import Classifier
from ._labels import Labels
from ._model import Model
from ._options import OPTION_TABLE, make_options
from ._problem import default_terms, make_data

if TYPE_CHECKING:
    from ._native import Options


@dataclass(eq=False, repr=False, kw_only=True)
class Logistic(Classifier):
    """The keywords that `LogisticRegression` and `LogisticRegressionCV` share."""

    multi_class: str = "multinomial"
    fit_intercept: bool = True
    class_weight: Mapping[Any, float] | str | None = None
    standardize: bool = False
    penalty_factor: ArrayLike | None = None
    lower: ArrayLike | None = None
    upper: ArrayLike | None = None
    threshold: float = 0.5
    solver: str = "auto"
    tol: float | None = None
    max_iter: int | None = None
    threads: int = 0
    random_state: int | np.random.RandomState | None = None
    preconditioner: str = "auto"
    init: str = "auto"
    sampling: str = "auto"
    memory: int | None = None
    learning_rate: float | None = None
    verbose: int = 0
    n_jobs: int | None = None
    dual: bool = False
    intercept_scaling: float = 1

    def _shared_settings(self) -> dict[str, Any]:
        """Return the keywords that are not at their defaults."""
        settings = {"threads": self._threads() or None}
        values = _shared_values(self)
        if not all(map(operator.is_, values, _DEFAULTS)):
            for name, value, default in zip(_SHARED, values, _DEFAULTS, strict=True):
                is_plain = isinstance(value, str | int | float | None)
                if not (is_plain and value in (default, *_SYNONYMS.get(name, ()))):
                    settings[name] = value
        return settings


_SHARED = [
    field.name for field in fields(Logistic) if field.name in OPTION_TABLE.keys() - {"threads"}
]
_shared_values = operator.attrgetter(*_SHARED)
_DEFAULTS = _shared_values(Logistic)
# scikit-learn's words for what we do by default.
_SYNONYMS = {"solver": ["liblinear"], "multi_class": ["auto", "deprecated"]}


# The default of l1_ratio. It must be a number, for `SelectFromModel`, and yet differ, even in a
# pickle, from a 0 that was given: "elasticnet" alone means 0.5.
_RATIO_NOT_GIVEN = -0.0


def penalty_settings(penalty: str | None, C: Any, l1_ratio: Any) -> dict[str, Any]:
    """Let a `penalty` that is named win over `C` and `l1_ratio`, as in scikit-learn."""
    if penalty in ("auto", "deprecated"):
        return {"C": C, "l1_ratio": l1_ratio}
    if penalty is None or penalty == "none":
        return {"C": math.inf}
    if penalty != "elasticnet" or repr(l1_ratio) == repr(_RATIO_NOT_GIVEN):
        return {"penalty": penalty, "C": C}
    return {"penalty": penalty, "C": C, "l1_ratio": l1_ratio}


@dataclass(eq=False, repr=False)
class LogisticRegression(Logistic):
    """Logistic and softmax regression, fitted to the optimum.

    Minimises ``sum_i s_i loss_i + (1/C) [rho |W|_1 + (1 - rho)/2 |W|^2]``, where rho is
    `l1_ratio` and the intercept is not penalised.

    Parameters
    ----------
    penalty : {"auto", "l2", "l1", "elasticnet", "none", None}
        "auto" leaves the choice to `l1_ratio`. Any other value overrides it.
    C : float
        Inverse strength of the penalty; ``np.inf`` for none.
    l1_ratio : float, optional
        Share of the penalty that is L1. By default 0, or 0.5 with "elasticnet".
    tol : float, optional
        Relative distance from the optimal objective at which to stop. By default 1e-6, and about
        9 digits of the coefficients on small problems. 0 runs exactly `max_iter` iterations.
    fit_intercept : bool
        Whether to fit an intercept.
    class_weight : dict or "balanced", optional
        Multiplies the weights of each class's rows.
    random_state : int or RandomState, optional
        Seed for sampling and shuffling; by default 0.
    solver : str
        "auto", "lbfgs", "newton-cg", "newton-cholesky", "newton-cd", "sag", "saga", "sgd" or
        "gd". "liblinear" runs "auto".
    max_iter : int, optional
        Limit on iterations. Each solver has its own default.
    verbose : int
        If not 0, each iteration prints a line to standard error.
    warm_start : bool
        Start from the current coefficients.
    multi_class : {"multinomial", "ovr", "ovo"}
        For three or more classes: one softmax, one-vs-rest or one-vs-one.
    standardize : bool
        Penalise as if each column had unit variance. Coefficients keep the data's units.
    penalty_factor : array of shape (features,), optional
        Multiplies the penalty of each feature; 0 leaves it free.
    lower, upper : float or array, optional
        Bounds on the coefficients: one for all, one a feature, or one a coefficient.
    threshold : float
        With two classes, predict the second when its probability is at least this.
    threads : int
        Threads to use; 0 for all that OpenMP allows.
    n_jobs : int, optional
        If positive, and `threads` is 0, the threads to use.
    preconditioner : {"auto", "diagonal", "none"}
        "none", with ``init="zeros"`` and ``sampling="uniform"``, gives the textbook method.
    init : {"auto", "zeros"}
        Where a cold fit starts.
    sampling : {"auto", "uniform"}
        How rows are drawn.
    memory : int, optional
        Curvature pairs that "lbfgs" keeps.
    learning_rate : float, optional
        A fixed step for "gd", "sag" and "saga", or the first step of "sgd".
    dual, intercept_scaling
        Accepted for scikit-learn's sake. They have no effect.

    Attributes
    ----------
    classes_ : array of shape (classes,)
    coef_ : array of shape (1, features) or (classes, features); with "ovo", a row a pair
    intercept_ : array with an entry for each row of `coef_`
    n_iter_ : array of shape (1,)
    converged_ : bool
        Whether the objective is within `tol` of its optimum.
    status_ : str
        "converged", "iteration limit", "separation", "stalled" or "diverged".
    solver_ : str
        The solver that ran.
    objective_ : float
        The objective, divided by the sum of the weights.
    history_ : structured array
        "iteration", "seconds", "passes", "hessian_products", "objective" and "gradient_norm",
        from iteration 0.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    penalty: str | None = "auto"
    _: KW_ONLY
    C: float = 1.0
    l1_ratio: float | None = _RATIO_NOT_GIVEN
    warm_start: bool = False

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        *,
        offset: ArrayLike | None = None,
        soft_labels: bool = False,
        comm: Any = None,
    ) -> Self:
        """Fit the model, warning with `ConvergenceWarning` if it does not converge.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (rows, features)
            float32 and float64 arrays are used where they lie, in any order.
        y : array of shape (rows,)
            The class of each row.
        sample_weight : array of shape (rows,), optional
            A weight of 2 is the same as a repeated row.
        offset : array of shape (rows,) or (rows, classes), optional
            Added to the scores.
        soft_labels : bool
            If true, y holds the probability of class 1, or a column of probabilities a class.
        comm : mpi4py communicator, optional
            Every rank calls `fit` with its own rows, and gets the model of all the rows.
        """
        if comm is None:
            X, labels = self._features(X, reset=True), Labels(y, None, soft_labels)
            report = _native.fit(make_data(X, labels, sample_weight, offset), self._options(labels))
        else:
            classes = None if soft_labels else _ranks.all_classes(comm, y)
            with _ranks.together(comm):
                X, labels = (
                    self._features(X, reset=True, min_rows=0),
                    Labels(y, classes, soft_labels),
                )
                problem = make_data(X, labels, sample_weight, offset), self._options(labels)
                _native.check(*problem)
            report = _ranks.fit(comm, *problem)
        model = Model(report)
        self._adopt(model, labels.classes(report))
        if not self.converged_:
            self._warn_unconverged(model)
        return self

    def _options(self, labels: Labels) -> "Options":
        settings = self._shared_settings() | penalty_settings(self.penalty, self.C, self.l1_ratio)
        start = self._current_model() if self.warm_start and hasattr(self, "coef_") else None
        return make_options(settings, labels, self.verbose, start)

    def _adopt(self, model: Model, classes: NDArray[Any]) -> None:
        super()._adopt(model, classes)
        iterations = model.report.number("iterations")
        self.n_iter_ = np.array([0 if math.isnan(iterations) else iterations], dtype=np.int32)


def load(path: str | os.PathLike[str]) -> LogisticRegression:
    """Read a model file that `save` or the `softlogit` command wrote."""
    model = Model(_native.load(os.fsencode(path)))
    report, classes = model.report, model.report.vector("classes")
    estimator = LogisticRegression(threshold=model.threshold)
    if report.text("kind") != "binary":
        estimator.multi_class = report.text("kind")
    estimator.set_params(**{k: report.number(k) for k in ("C", "l1_ratio") if k in report})

    whole = classes.dtype != object and all(label.is_integer() for label in classes.tolist())
    estimator._adopt(model, classes.astype(np.int64) if whole else classes)
    estimator.n_features_in_ = model.coef.shape[1]
    if "terms" in report and report["terms"].tolist() != default_terms(estimator.n_features_in_):
        estimator.feature_names_in_ = report["terms"]
    return estimator
