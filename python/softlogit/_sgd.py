"""`SGDClassifier`: stochastic gradient descent under scikit-learn's keywords."""

import math
import sys
import warnings
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Matrix
from ._classifier import Classifier
from ._labels import Labels, as_vector, distinct
from ._model import Model
from ._options import make_options
from ._problem import make_data

_OPTIONS = (
    *("alpha", "fit_intercept", "class_weight", "multi_class", "threshold", "max_iter"),
    *("random_state", "preconditioner", "init", "sampling", "power_t", "batch_size", "shuffle"),
    *("n_iter_no_change", "early_stopping", "validation_fraction"),
)


@dataclass(eq=False, repr=False)
class SGDClassifier(Classifier):
    """Logistic regression by stochastic gradient descent, with scikit-learn's defaults.

    Minimises ``mean_i s_i loss_i + alpha [rho |W|_1 + (1 - rho)/2 |W|^2]``.

    Parameters
    ----------
    loss : {"log_loss", "log"}
        The only loss. Leaving it out warns, because scikit-learn's default is the hinge.
    penalty : {"l2", "l1", "elasticnet", "none", None}
        The kind of penalty.
    alpha : float
        Its strength: 1 / (C rows).
    l1_ratio : float
        rho, with "elasticnet".
    max_iter : int
        Limit on the epochs of `fit`.
    tol : float or None
        Stop after `n_iter_no_change` epochs in a row that improve by less. None runs them all.
    shuffle : bool
        Visit the rows in a new order in each epoch.
    learning_rate : {"optimal", "constant", "invscaling", "adaptive"}
        How the step falls.
    eta0 : float
        The first step, except with "optimal".
    power_t : float
        With "invscaling", the step is ``eta0 / t**power_t``.
    early_stopping : bool
        Hold out `validation_fraction` of the rows, and judge epochs by the accuracy on them.
    average : bool or int
        Return the mean of the iterates, from this many rows on.
    multi_class : {"ovr", "multinomial", "ovo"}
        One-vs-rest, as in scikit-learn; one softmax; or one-vs-one.
    batch_size : int
        Rows in each step.
    preconditioner, init, sampling
        As in `LogisticRegression`, but the defaults give the textbook method.
    fit_intercept, class_weight, threshold, random_state, warm_start, verbose, threads, n_jobs
        As in `LogisticRegression`.
    epsilon
        Accepted for scikit-learn's sake. It has no effect.

    Attributes
    ----------
    n_iter_ : int
        Epochs run.
    t_ : float
        One more than the number of rows visited.

    The others are as in `LogisticRegression`, but `converged_` says only that the fit stopped by
    the rule of `tol`.
    """

    loss: str | None = None
    _: KW_ONLY
    penalty: str | None = "l2"
    alpha: float = 1e-4
    l1_ratio: float | None = 0.15
    fit_intercept: bool = True
    max_iter: int = 1000
    tol: float | None = 1e-3
    shuffle: bool = True
    verbose: int = 0
    epsilon: float = 0.1
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | None = None
    learning_rate: str = "optimal"
    eta0: float = 0.01
    power_t: float = 0.5
    early_stopping: bool = False
    validation_fraction: float | None = 0.1
    n_iter_no_change: int = 5
    class_weight: Mapping[Any, float] | str | None = None
    warm_start: bool = False
    average: bool | int = False
    multi_class: str = "ovr"
    batch_size: int = 1
    threshold: float = 0.5
    threads: int = 0
    preconditioner: str = "none"
    init: str = "zeros"
    sampling: str = "uniform"

    def fit(
        self,
        X: Any,
        y: Any,
        coef_init: ArrayLike | None = None,
        intercept_init: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        offset: ArrayLike | None = None,
        soft_labels: bool = False,
    ) -> Self:
        """Fit the model, from `coef_init` and `intercept_init` if given.

        The other arguments are as in `LogisticRegression.fit`.
        """
        X, labels = self._features(X, reset=True), Labels(y, soft=soft_labels)
        if self.warm_start and hasattr(self, "coef_"):
            coef_init = self.coef_ if coef_init is None else coef_init
            intercept_init = self.intercept_ if intercept_init is None else intercept_init
        start = None
        if coef_init is not None or intercept_init is not None:
            start = self._start(X, labels.listed(), coef_init, intercept_init)

        # To C a tol of 0 means every epoch; to scikit-learn, that any improvement counts.
        tol = 0 if self.tol is None else self.tol or sys.float_info.min
        model = self._run(X, labels, sample_weight, offset, start, tol=tol)
        if not self.converged_ and (tol or self.status_ != "iteration limit"):
            self._warn_unconverged(model)
        return self

    def partial_fit(
        self,
        X: Any,
        y: Any,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        offset: ArrayLike | None = None,
    ) -> Self:
        """Run one epoch over these rows. The first call must list all the `classes`."""
        if self.early_stopping or self.class_weight == "balanced":
            raise ValueError("partial_fit takes neither early_stopping nor class_weight='balanced'")
        start = self._current_model() if hasattr(self, "coef_") else None
        listed = None if classes is None else distinct(as_vector(classes))
        if start and listed is not None and not np.array_equal(listed, self.classes_):
            raise ValueError(f"classes are {listed}, but earlier they were {self.classes_}")
        if not start and listed is None:
            raise ValueError("classes must be passed on the first call to partial_fit")

        X = self._features(X, reset=not start)
        labels = Labels(y, self.classes_ if start else listed)
        model = self._run(X, labels, sample_weight, offset, start, tol=0, max_iter=1)
        if self.status_ == "diverged":
            self._warn_unconverged(model)
        return self

    def _start(self, X: Matrix, classes: Any, coef: Any, intercept: Any) -> Model:
        """Return a model that has coefficients but no past, so that the schedule begins again."""
        coef = np.zeros((np.size(intercept), X.shape[1])) if coef is None else coef
        intercept = 0.0 if intercept is None else intercept
        return Model.from_entries(self._linear_entries(classes, coef, intercept, self.multi_class))

    def _run(
        self, X: Matrix, labels: Labels, weights: Any, offset: Any, start: Model | None, **more: Any
    ) -> Model:
        self._check_loss()
        settings = {name: getattr(self, name) for name in _OPTIONS} | {
            "threads": self._threads(),
            "solver": "sgd",
            "stopping": "stall",
            "schedule": self.learning_rate,
            "learning_rate": self._first_step(),
            "average": self.average,
            "penalty": self.penalty,
            "l1_ratio": self.l1_ratio if self.penalty == "elasticnet" else None,
        }
        if self.penalty in (None, "none"):  # alpha still sets the "optimal" schedule
            settings |= {"penalty": None, "penalty_factor": np.zeros(X.shape[1])}
        data = make_data(X, labels, weights, offset)
        model = Model(_native.fit(data, make_options(settings | more, labels, self.verbose, start)))
        self._adopt(model, labels.classes(model.report))
        self.n_iter_ = int(model.report.number("iterations"))
        self.t_ = model.report.number("steps") + 1
        return model

    def _first_step(self) -> float:
        if self.learning_rate != "optimal":
            return self.eta0
        if not (isinstance(self.alpha, Real) and self.alpha > 0):
            raise ValueError(f"alpha is {self.alpha!r}; learning_rate='optimal' needs it above 0")
        return math.pow(self.alpha, -0.25)  # scikit-learn's choice for the log loss

    def _check_loss(self) -> None:
        if self.loss is None:
            warnings.warn(
                "softlogit's SGDClassifier fits the log loss, where scikit-learn's default is the "
                "hinge. Pass loss='log_loss' to say that you mean it.",
                stacklevel=4,
            )
        elif self.loss not in ("log_loss", "log"):
            raise ValueError(f"loss is {self.loss!r}; the only loss is 'log_loss'")
