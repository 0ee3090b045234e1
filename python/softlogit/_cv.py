"""`LogisticRegressionCV`: C's cross-validation, with scikit-learn's splitters and scorers."""

import copy
import inspect
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
import sklearn
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import get_scorer
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import UNUSED, MetadataRouter, MethodMapping, process_routing

from . import _native
from ._arrays import Floats, Matrix
from ._labels import Labels, as_vector
from ._logistic import Logistic, LogisticRegression, penalty_settings
from ._model import Model
from ._native import Report
from ._options import make_options
from ._problem import make_data

Splits = list[tuple[NDArray[np.int64], NDArray[np.int64]]]

# scikit-learn's names for the scores that C computes itself.
_SCORED_IN_C = {
    "accuracy": "accuracy",
    "neg_log_loss": "log_loss",
    "roc_auc": "roc_auc",
    "roc_auc_ovr": "roc_auc",
}
_PATH_ENTRIES = ("cv_coef", "cv_intercept", "cv_iterations")


def _is_unset(value: Any) -> bool:
    """Tell None, or "warn", which is how scikit-learn marks a default that will change."""
    return value is None or (isinstance(value, str) and value == "warn")


def _row_numbers(rows: ArrayLike) -> NDArray[np.int64]:
    rows = np.asarray(rows)
    return np.flatnonzero(rows) if rows.dtype == np.bool_ else rows.astype(np.int64, copy=False)


def _told_the_classes(scorer: Any, classes: NDArray[Any]) -> Any:
    """Return a scorer whose metric knows all the classes, since a fold may lack some."""
    if not hasattr(scorer, "_score_func"):
        return scorer
    keywords = inspect.signature(scorer._score_func).parameters
    if "labels" not in keywords:
        return scorer
    positive = {"pos_label": classes[1]} if len(classes) == 2 and "pos_label" in keywords else {}
    told = copy.copy(scorer)
    told._kwargs = {"labels": classes} | positive | scorer._kwargs
    return told


@dataclass(eq=False, repr=False, kw_only=True)
class LogisticRegressionCV(Logistic):
    """`LogisticRegression` with `C` and `l1_ratio` chosen by cross-validation.

    Parameters
    ----------
    Cs : int, array or None
        The values of C to try, or how many to space from 1e-4 to 1e4. None chooses ten from the
        data.
    l1_ratios : array, optional
        The values of `l1_ratio` to try; by default 0.
    cv : int, splitter or iterable of (train, test), optional
        By default five stratified folds, unshuffled.
    scoring : str or callable, optional
        Any of scikit-learn's scorers; by default "accuracy". That, "neg_log_loss" and "roc_auc"
        are computed in C.
    refit : bool
        Refit on all rows with the best choice. Otherwise average each fold's own best model.
    one_se : bool
        Take the strongest penalty within one standard error of the best score.
    use_legacy_attributes : bool
        True gives the shapes of scikit-learn 1.9, in which `scores_` and `coefs_paths_` are
        dictionaries by class; False gives those below.

    The others are as in `LogisticRegression`.

    Attributes
    ----------
    C_, l1_ratio_ : float
        The choice.
    Cs_, l1_ratios_ : array
        The values tried.
    scores_, n_iter_ : array of shape (folds, l1_ratios, Cs)
    coefs_paths_ : array of shape (folds, l1_ratios, Cs, rows of `coef_`, features + 1)
        With the intercept last, if there is one.

    The others are as in `LogisticRegression`, and describe the final fit.
    """

    Cs: int | ArrayLike | None = 10
    l1_ratios: ArrayLike | None = None
    penalty: str | None = "auto"
    cv: Any = None
    scoring: str | Callable[..., float] | None = None
    refit: bool = True
    one_se: bool = False
    use_legacy_attributes: bool = True

    __metadata_request__score = {"sample_weight": UNUSED}  # noqa: RUF012 (it is the scorer's)

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        *,
        offset: ArrayLike | None = None,
        soft_labels: bool = False,
        **params: Any,
    ) -> Self:
        """Cross-validate, then fit. `params` are routed to the splitter and the scorer.

        The other arguments are as in `LogisticRegression.fit`.
        """
        for_splitter, for_scorer = self._route("fit", sample_weight, params)
        X, y = self._features(X, reset=True), y if soft_labels else as_vector(y)
        labels = Labels(y, soft=soft_labels)
        data = make_data(X, labels, sample_weight, offset)
        splitter = check_cv(self.cv, y, classifier=not soft_labels)
        splits = [
            (_row_numbers(train), _row_numbers(test))
            for train, test in splitter.split(X, y, **for_splitter)
        ]
        if not splits:
            raise ValueError("cv gave no splits")

        # Other scorers overwrite C's scores. Like accuracy, they are better when higher.
        in_c = _SCORED_IN_C.get(self._scoring()) if isinstance(self._scoring(), str) else None
        if not in_c and offset is not None:
            raise ValueError(f"with an offset, scoring must be one of {list(_SCORED_IN_C)}")
        settings = self._cv_settings() | {"scoring": in_c or "accuracy"}
        report = _native.cross_validate(
            data,
            make_options(settings, labels, self.verbose),
            [rows for part in zip(*splits, strict=True) for rows in part],
            None if in_c else lambda paths: self._rescore(paths, X, y, labels, splits, for_scorer),
        )

        model = Model.from_entries(
            {k: v for k, v in dict(report).items() if k not in _PATH_ENTRIES}
        )
        self._adopt(model, labels.classes(report))
        self._adopt_search(report, len(splits), -1 if in_c == "log_loss" else 1)
        for sentence in report.vector("warnings"):
            category = ConvergenceWarning if "not converge" in sentence else UserWarning
            warnings.warn(sentence, category, stacklevel=2)
        if not self.converged_:
            self._warn_unconverged(model)
        return self

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None, **params: Any) -> float:
        """Return the score that `scoring` names."""
        _, for_scorer = self._route("score", sample_weight, params)
        return float(self._get_scorer()(self, X, y, **for_scorer))

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn that metadata goes on to the splitter and the scorer."""
        splits = MethodMapping().add(caller="fit", callee="split")
        scores = MethodMapping().add(caller="fit", callee="score")
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        return router.add(splitter=self.cv, method_mapping=splits).add(
            scorer=self._get_scorer(), method_mapping=scores.add(caller="score", callee="score")
        )

    def _scoring(self) -> Any:
        return "accuracy" if _is_unset(self.scoring) else self.scoring

    def _get_scorer(self) -> Any:
        return get_scorer(self._scoring())

    def _route(self, method: str, sample_weight: Any, params: dict[str, Any]) -> tuple[Any, Any]:
        """Return the keywords for the splitter and those for the scorer."""
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        if sklearn.get_config()["enable_metadata_routing"]:
            routed = process_routing(self, method, **weights, **params)
            return routed.splitter.split if method == "fit" else {}, routed.scorer.score
        if params:
            raise ValueError(
                f"Passing {list(params)} is only supported if enable_metadata_routing=True"
            )
        return {}, weights

    def _cv_settings(self) -> dict[str, Any]:
        Cs = np.logspace(-4, 4, int(self.Cs)) if isinstance(self.Cs, Integral) else self.Cs
        ratios = None if _is_unset(self.l1_ratios) else self.l1_ratios
        penalty = penalty_settings(self.penalty, Cs, ratios)
        penalty["Cs"], penalty["l1_ratios"] = penalty.pop("C"), penalty.pop("l1_ratio", None)
        choice = {"refit": self.refit, "one_se": self.one_se, "keep_paths": True}
        return self._shared_settings() | penalty | choice

    def _rescore(
        self, paths: Report, X: Matrix, y: Any, labels: Labels, splits: Splits, params: Any
    ) -> Floats:
        """Return the scorer's verdict on each model of each fold."""
        classes, scores = labels.classes(paths), paths["cv_scores"]
        scorer = _told_the_classes(self._get_scorer(), classes)
        coef = paths["cv_coef"].reshape(*scores.shape, -1, X.shape[1])
        intercept = paths["cv_intercept"].reshape(*scores.shape, -1)
        candidate = LogisticRegression(
            multi_class=self.multi_class, threshold=self.threshold, threads=self._threads()
        )
        candidate.classes_, candidate.n_features_in_ = classes, X.shape[1]
        for fold, (_, test) in enumerate(splits):
            held_out = _safe_indexing(X, test), _safe_indexing(y, test)
            own = {
                name: _safe_indexing(value, test) if np.shape(value)[:1] == X.shape[:1] else value
                for name, value in params.items()
            }
            for i in range(scores.shape[1]):
                candidate.coef_, candidate.intercept_ = coef[fold, i], intercept[fold, i]
                scores[fold, i] = scorer(candidate, *held_out, **own)
        return scores

    def _adopt_search(self, report: Report, folds: int, sign: int) -> None:
        self.Cs_: Floats = report["Cs"].flatten()
        self.l1_ratios_: Floats = report["l1_ratios"].flatten()
        self.C_: Any = report.number("C")
        self.l1_ratio_: Any = report.number("l1_ratio")
        grid = folds, len(self.l1_ratios_), len(self.Cs_)
        self.scores_: Any = sign * report["cv_scores"].reshape(grid)
        self.n_iter_ = report["cv_iterations"].reshape(grid).astype(np.int32)
        parts = [report["cv_coef"].reshape(*grid, *self.coef_.shape)]
        if self.fit_intercept:
            parts.append(report["cv_intercept"].reshape(*grid, -1, 1))
        self.coefs_paths_: Any = np.concatenate(parts, axis=-1)
        if self.use_legacy_attributes:
            self._reshape_by_class()

    def _reshape_by_class(self) -> None:
        """Give the attributes the layout of scikit-learn 1.9: (folds, Cs[, l1_ratios]) by class."""

        def arrange(grid: NDArray[Any]) -> NDArray[Any]:
            return grid[:, 0] if _is_unset(self.l1_ratios) else grid.swapaxes(1, 2)

        rows = len(self.coef_)
        keys = range(rows) if rows > 1 and self.multi_class == "ovo" else self.classes_[-rows:]
        paths = arrange(self.coefs_paths_)
        self.coefs_paths_ = {key: paths[..., k, :] for k, key in enumerate(keys)}
        self.scores_ = dict.fromkeys(keys, arrange(self.scores_))
        self.n_iter_ = arrange(self.n_iter_)[np.newaxis]
        self.C_, self.l1_ratio_ = np.full(rows, self.C_), np.full(rows, self.l1_ratio_)
