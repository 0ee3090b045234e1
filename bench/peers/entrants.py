"""The solvers. Each takes a task, converts its data to the form that it likes best, off the clock,
and returns a function from a tolerance to coefficients and intercepts."""

import os
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

UNLIMITED = 1_000_000
CORES = len(os.sched_getaffinity(0))


@dataclass
class Task:
    X: Any
    y: np.ndarray
    C: float
    l1_ratio: float

    @property
    def binary(self) -> bool:
        return bool(self.y.max() == 1)

    @property
    def strength(self) -> float:
        """The weight of the penalty beside the mean loss."""
        return 1 / (self.C * len(self.y))

    @property
    def finite_C(self) -> float:
        return min(self.C, 1e12)

    def rows(self) -> Any:
        return self.X.tocsr().astype(float) if sp.issparse(self.X) else self.X.astype(float, "C")

    def columns(self) -> Any:
        return self.X.tocsc().astype(float) if sp.issparse(self.X) else self.X.astype(float, "F")


@dataclass
class Fitted:
    coef: Any
    intercept: Any
    model: Any = None
    seconds: float | None = None  # where the solver times itself


Fit = Callable[[float], Fitted]


class Unsuited(Exception):
    """The solver does not take this kind of problem."""


def require(condition: bool) -> None:
    if not condition:
        raise Unsuited


def wrap(make: Callable[[float], Any], X: Any, y: np.ndarray) -> Fit:
    def fit(tol: float) -> Fitted:
        model = make(tol).fit(X, y)
        return Fitted(model.coef_, model.intercept_, model)

    return fit


def softlogit(task: Task, **options: Any) -> Fit:
    from softlogit import LogisticRegression

    require(task.l1_ratio == 0 or options.get("solver", "saga") in ("saga", "newton-cd"))
    make = partial(LogisticRegression, C=task.C, l1_ratio=task.l1_ratio, **options)
    return wrap(lambda _: make(), task.X, task.y)


def sklearn(task: Task, solver: str, threads: int | None = None) -> Fit:
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    require(task.l1_ratio == 0 or solver == "saga")
    scores = 1 if task.binary else task.y.max() + 1
    require(solver != "newton-cholesky" or task.X.shape[1] * scores < 10_000)
    threadpool_limits(threads)
    make = partial(LogisticRegression, C=task.C, l1_ratio=task.l1_ratio, solver=solver)
    return wrap(lambda tol: make(tol=tol, max_iter=UNLIMITED, random_state=0), task.rows(), task.y)


def onedal(task: Task, solver: str) -> Fit:
    from sklearnex.linear_model import LogisticRegression

    require(task.l1_ratio == 0 and not sp.issparse(task.X))
    make = partial(LogisticRegression, C=task.finite_C, solver=solver, max_iter=UNLIMITED)
    looseness = 1000 if solver == "lbfgs" else 1
    return wrap(lambda tol: make(tol=looseness * tol), task.rows(), task.y)


def liblinear(task: Task, flags: str = "") -> Fit:
    from liblinear.liblinearutil import parameter, problem, train

    require(task.binary and task.l1_ratio in (0, 1))
    width = task.X.shape[1]
    data = problem(task.y, sp.csr_matrix(task.X, dtype=float), bias=1)
    flags += f" -s {6 if task.l1_ratio else 0} -c {task.finite_C} -B 1 -R -q"

    def fit(tol: float) -> Fitted:
        model = train(data, parameter(f"{flags} -e {tol}"))
        w = np.ctypeslib.as_array(model.w, (width + 1,)) * (2 * model.label[0] - 1)
        return Fitted(w[:width], w[width])

    return fit


def snapml(task: Task, dual: bool) -> Fit:
    from snapml import LogisticRegression

    require(task.binary and task.l1_ratio in ((0,) if dual else (0, 1)))
    make = partial(
        LogisticRegression,
        regularizer=1 / task.finite_C,
        penalty="l1" if task.l1_ratio else "l2",
        dual=dual,
        fit_intercept=True,
        n_jobs=CORES,
        max_iter=UNLIMITED,
    )
    return wrap(lambda tol: make(tol=tol), task.rows() if dual else task.columns(), task.y)


def glum(task: Task) -> Fit:
    from glum import GeneralizedLinearRegressor

    require(task.binary and task.X.shape[1] < 10_000)
    make = partial(
        GeneralizedLinearRegressor, family="binomial", alpha=task.strength, l1_ratio=task.l1_ratio
    )
    return wrap(lambda tol: make(gradient_tol=tol, max_iter=1000), task.columns(), task.y)


def skglm(task: Task) -> Fit:
    from skglm import SparseLogisticRegression

    require(task.binary and task.l1_ratio > 0)
    make = partial(SparseLogisticRegression, alpha=task.strength, l1_ratio=task.l1_ratio)
    return wrap(lambda tol: make(tol=tol, max_iter=1000), task.columns(), task.y)


def cyanure(task: Task) -> Fit:
    from cyanure.estimators import Classifier

    require(task.l1_ratio in (0, 1) and task.strength > 0)
    X = task.rows()

    def fit(tol: float) -> Fitted:
        model = Classifier(
            loss="logistic" if task.binary else "multiclass-logistic",
            penalty="l1" if task.l1_ratio else "l2",
            lambda_1=task.strength,
            fit_intercept=True,
            tol=tol,
            max_iter=5000,
            verbose=False,
            n_threads=CORES,
        )
        model.fit(X, task.y)
        return Fitted(np.reshape(model.coef_, (X.shape[1], -1)).T, np.ravel(model.intercept_))

    return fit


def glmnet(task: Task, points: int) -> Fit:
    """`points` on the path to the task's penalty. R stays up between fits, and times each."""
    columns = task.columns()
    arrays = (
        {"i": columns.indices, "p": columns.indptr, "x": columns.data}
        if sp.issparse(columns)
        else {"x": columns.T}
    )
    with tempfile.TemporaryDirectory() as folder:
        for name, values in (arrays | {"y": task.y}).items():
            np.asarray(values, float).tofile(Path(folder, name))
        script = Path(__file__).with_name("glmnet.R")
        numbers = map(str, (task.X.shape[1], task.strength, task.l1_ratio, points))
        r = subprocess.Popen(
            ["Rscript", script, folder, *numbers], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert r.stdout
        r.stdout.readline()

    def fit(tol: float) -> Fitted:
        assert r.stdin
        assert r.stdout
        r.stdin.write(f"{tol / 1000}\n".encode())
        r.stdin.flush()
        seconds, count = map(float, r.stdout.readline().split())
        B = np.frombuffer(r.stdout.read(8 * int(count))).reshape(-1, task.X.shape[1] + 1)
        return Fitted(B[:, 1:], B[:, 0], seconds=seconds)

    return fit


OURS: dict[str, Callable[[Task], Fit]] = {
    "softlogit": softlogit,
    "softlogit/tight": partial(softlogit, tol=1e-12),
    **{
        f"softlogit/{solver}": partial(softlogit, solver=solver)
        for solver in ("lbfgs", "newton-cg", "newton-cholesky", "newton-cd", "sag", "saga")
    },
}
# Those that usually win come first, since the best time so far limits the wait for the others.
PEERS: dict[str, Callable[[Task], Fit]] = {
    "liblinear": liblinear,
    "liblinear-multicore": partial(liblinear, flags=f"-m {CORES}"),
    "onedal/lbfgs": partial(onedal, solver="lbfgs"),
    "sklearn/newton-cholesky-1": partial(sklearn, solver="newton-cholesky", threads=1),
    **{f"sklearn/{s}": partial(sklearn, solver=s) for s in ("newton-cg", "lbfgs")},
    "glmnet": partial(glmnet, points=1),
    "glmnet/path": partial(glmnet, points=10),
    "skglm": skglm,
    "onedal/newton-cg": partial(onedal, solver="newton-cg"),
    **{f"sklearn/{s}": partial(sklearn, solver=s) for s in ("newton-cholesky", "sag", "saga")},
    "glum": glum,
    "cyanure": cyanure,
    "snapml/dual": partial(snapml, dual=True),
    "snapml/primal": partial(snapml, dual=False),
}
IN_SECOND_ENVIRONMENT = ("liblinear-multicore", "onedal/lbfgs", "onedal/newton-cg")
