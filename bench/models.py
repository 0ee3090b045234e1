"""Times cross-validation, one-vs-rest and one-vs-one beside scikit-learn's.

    python bench/models.py cv|ovr|ovo DATA.npz [--peers SOLVER[@TOL][/THREADS]...] [--shuffle]

DATA holds the arrays `X` and `y`. A peer is one of scikit-learn's solvers, perhaps with a tolerance
other than its default, a limit on its BLAS threads, or `/jobs` for a process to each core. A
shared machine changes speed, so softlogit runs before and after each peer. `gap` is how far the
objective lies above that of a tight fit, relatively.
"""

import argparse
import itertools
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import linear_model, model_selection, multiclass
from threadpoolctl import threadpool_limits

import softlogit

Array = NDArray[Any]


def timed(call: Callable[[], Any], budget: float) -> tuple[Any, list[float]]:
    """The result, and the seconds of as many calls as begin within the budget."""
    times: list[float] = []
    while sum(times) < budget:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return result, times


def binary_problems(scheme: str, y: Array) -> Iterator[tuple[Array, Array]]:
    """The rows of each line of the model, and which rows are positive."""
    if scheme == "ovr":
        yield from ((np.full(len(y), True), y == k) for k in np.unique(y))
    else:
        yield from (
            ((y == a) | (y == b), y == b) for a, b in itertools.combinations(np.unique(y), 2)
        )


def objective(scheme: str, model: Any, X: Array, y: Array) -> float:
    """The sum over the binary problems, at C = 1."""
    parts = getattr(model, "estimators_", [model])
    coef = np.vstack([part.coef_ for part in parts])
    scores = coef @ X.T + np.concatenate([part.intercept_ for part in parts])[:, None]
    problems = zip(scores, binary_problems(scheme, y), strict=True)
    loss = sum(np.logaddexp(0, np.where(up, -z, z)[rows]).sum() for z, (rows, up) in problems)
    return float(loss + (coef**2).sum() / 2)


def entrant(task: str, folds: Any, peer: str | None, jobs: int | None) -> Any:
    """Ours, if there is no peer."""
    solver, _, tol = (peer or "").partition("@")
    options = {"solver": solver} | ({"tol": float(tol), "max_iter": 10_000} if tol else {})
    if task == "cv":
        shared = {"Cs": 10, "cv": folds, "scoring": "accuracy", "use_legacy_attributes": False}
        if peer is None:
            return softlogit.LogisticRegressionCV(**shared)
        return linear_model.LogisticRegressionCV(n_jobs=jobs, **options, **shared)
    if peer is None:
        return softlogit.LogisticRegression(multi_class=task)
    wrapper = multiclass.OneVsRestClassifier if task == "ovr" else multiclass.OneVsOneClassifier
    return wrapper(linear_model.LogisticRegression(**options), n_jobs=jobs)


def judge(task: str, X: Array, y: Array) -> Callable[[Any], str]:
    if task == "cv":
        return lambda m: f"held-out accuracy {m.scores_.mean(axis=0).max():.5f} at C {m.C_:.3g}"
    tight = softlogit.LogisticRegression(multi_class=task, tol=1e-10).fit(X, y)
    least = objective(task, tight, X, y)
    return lambda model: f"gap {objective(task, model, X, y) / least - 1:.1e}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["cv", "ovr", "ovo"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", nargs="*", default=["lbfgs", "newton-cg", "newton-cholesky"])
    parser.add_argument("--shuffle", action="store_true", help="shuffle the rows into the folds")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # scikit-learn's lbfgs seldom converges
    with np.load(arguments.data) as arrays:
        X, y = arrays["X"], arrays["y"]
    folds = (
        model_selection.StratifiedKFold(5, shuffle=True, random_state=0) if arguments.shuffle else 5
    )
    verdict = judge(arguments.task, X, y)
    fit_ours = partial(entrant(arguments.task, folds, None, None).fit, X, y)

    for name in arguments.peers:
        peer, _, how = name.partition("/")
        estimator = entrant(arguments.task, folds, peer, -1 if how == "jobs" else None)
        ours, before = timed(fit_ours, 6)
        with threadpool_limits(int(how) if how.isdigit() else None):
            theirs, times = timed(partial(estimator.fit, X, y), 3)
        own, seconds = statistics.median(before + timed(fit_ours, 6)[1]), statistics.median(times)
        print(f"{'softlogit':22}{own:9.3f} s{'':9}   {verdict(ours)}")
        print(f"{name:22}{seconds:9.3f} s{seconds / own:8.1f}x   {verdict(theirs)}", flush=True)


if __name__ == "__main__":
    main()
