"""Races each solver against scikit-learn's of the same name.

usage: solvers.py [PART...] [OPTION...]

  time    seconds to within 1e-6 of the optimal objective: lbfgs, newton-cg, newton-cholesky
  epoch   seconds an epoch: sag, saga, sgd
  epochs  epochs to within 1e-6: sag, saga

The data comes from Debian's dataset-fashion-mnist and r-cran-mlbench, which rdata reads.
"""

import argparse
import signal
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import Any
from unittest.mock import patch

import numpy as np
from peers.sources import Data, against_rest, divided, fashion, r_data, words
from scipy.special import logsumexp
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model._linear_loss import LinearModelLoss
from threadpoolctl import threadpool_limits

import softlogit

GAP = 1e-6
LEAD = 10  # a peer is not stopped before it has taken this many times as long
TIMED_EPOCHS = 5


def correlated(rows: int, cols: int, classes: int, seed: int, signal: float) -> Data:
    """Off-centre columns whose variances along random axes are 1, 1/2, 1/3 and so on, with labels
    drawn from a softmax whose scores have the deviation `signal`."""
    rng = np.random.default_rng(seed)
    axes = np.linalg.qr(rng.standard_normal((cols, cols))).Q
    variances = 1 / np.arange(1, cols + 1)
    X = rng.standard_normal((rows, cols)) @ (np.sqrt(variances / variances.mean())[:, None] * axes)
    X += rng.standard_normal(cols)
    scores = (X - X.mean(axis=0)) @ rng.standard_normal((cols, classes))
    scores *= signal / scores.std()
    return X, (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)


def pixels() -> Data:
    return divided(fashion("train"), 255)


SOURCES: dict[str, Callable[[], Data]] = {
    "fashion": pixels,
    "fashion-binary": lambda: against_rest(pixels(), 0, 2, 4, 6),
    "tall": partial(correlated, 2_000_000, 28, 2, seed=1, signal=1),
    "many-class": partial(correlated, 50_000, 256, 100, seed=2, signal=3),
    "letter": partial(r_data, "mlbench", "LetterRecognition", "lettr"),
    "words": partial(words, 200_000, 1_000_000, 25),
}


class Task:
    """A data set under the L2 penalty with C = 1."""

    def __init__(self, name: str) -> None:
        self.X, self.y = SOURCES[name]()

    def objective(self, model: Any) -> float:
        scores = self.X @ model.coef_.T + model.intercept_
        if scores.shape[1] == 1:
            scores = np.c_[np.zeros(len(scores)), scores]
        losses = logsumexp(scores, axis=1) - scores[np.arange(len(scores)), self.y]
        return float((losses.sum() + np.square(model.coef_).sum() / 2) / len(scores))

    @cached_property
    def optimum(self) -> float:
        return self.objective(softlogit.LogisticRegression(tol=GAP / 1000).fit(self.X, self.y))

    def gap(self, objective: Any) -> Any:
        return objective / self.optimum - 1

    def seconds(self, model: Any) -> float:
        """The best time of the fits that begin within a few seconds."""
        time.sleep(0.3)  # lets the other side's idle threads stop spinning
        times: list[float] = []
        while sum(times) < (4 if len(times) < 3 else 1):
            start = time.perf_counter()
            model.fit(self.X, self.y)
            times.append(time.perf_counter() - start)
        return min(times)


class Stop(Exception):
    """Ends a peer's fit."""


def stop(*_: object) -> None:
    raise Stop


def peer_time(task: Task, solver: str, limit: float) -> tuple[float, float]:
    """The peer is stopped at the first objective within the gap that it computes, which no tol
    could better, or after `limit` seconds. Returns the time taken and the least gap seen."""
    least = np.inf

    def watched(name: str) -> Any:
        method = getattr(LinearModelLoss, name)

        def call(*arguments: Any, **keywords: Any) -> Any:
            nonlocal least
            result = method(*arguments, **keywords)
            least = min(least, task.gap(result if name == "loss" else result[0]))
            return result if least > GAP else stop()

        return patch.object(LinearModelLoss, name, call)

    model = linear_model.LogisticRegression(solver=solver, tol=1e-14, max_iter=10**6)
    time.sleep(0.3)
    with watched("loss"), watched("loss_gradient"), suppress(Stop):
        signal.setitimer(signal.ITIMER_REAL, limit)
        start = time.perf_counter()
        model.fit(task.X, task.y)
    signal.setitimer(signal.ITIMER_REAL, 0)
    return time.perf_counter() - start, least


def compare_time(task: Task, solver: str, limits: argparse.Namespace) -> str:
    model = softlogit.LogisticRegression(solver=solver)
    ours = task.seconds(model)
    if (gap := task.gap(task.objective(model))) > GAP:
        return f"softlogit ended at a gap of {gap:.0e}: {model.status_}"
    theirs, gap = peer_time(task, solver, max(LEAD * ours, limits.patience))
    if gap > GAP:
        return f"{ours:.3g} s against over {theirs:.3g} s (gap {gap:.0e}): over {theirs / ours:.1f}"
    for threads in (None, 1):  # it is sometimes faster on one
        with threadpool_limits(threads):
            again, gap = peer_time(task, solver, theirs)
        theirs = min(theirs, again) if gap <= GAP else theirs
    return f"{ours:.3g} s against {theirs:.3g} s: {theirs / ours:.1f}"


def compare_epoch(task: Task, solver: str, limits: argparse.Namespace) -> str:
    """Whole fits, with their checks and set-up, over the number of epochs."""

    def seconds(library: Any, **options: Any) -> float:
        options |= {"max_iter": TIMED_EPOCHS, "random_state": 0}
        if solver == "sgd":
            model = library.SGDClassifier(loss="log_loss", tol=None, n_jobs=-1, **options)
        else:
            model = library.LogisticRegression(solver=solver, tol=0, **options)
        return task.seconds(model) / TIMED_EPOCHS

    ours, theirs = seconds(softlogit), seconds(linear_model)
    result = f"{ours:.3g} s against {theirs:.3g} s: {theirs / ours:.1f}"
    if solver != "sgd" or task.y.max() == 1:
        return result
    softmax = seconds(softlogit, multi_class="multinomial")  # the peer has only one-vs-rest
    return f"{result}; as one softmax {softmax:.3g} s: {theirs / softmax:.1f}"


def compare_epochs(task: Task, solver: str, limits: argparse.Namespace) -> str:
    """The peer keeps no history, so it gets as many epochs as softlogit took."""
    model = softlogit.LogisticRegression(solver=solver, max_iter=limits.most_epochs)
    gaps = task.gap(model.fit(task.X, task.y).history_["objective"])
    epochs = int(np.append(np.flatnonzero(gaps <= GAP), len(gaps) - 1)[0])
    peer = linear_model.LogisticRegression(solver=solver, tol=0, max_iter=epochs, random_state=0)
    gap = task.gap(task.objective(peer.fit(task.X, task.y)))
    return f"after {epochs} epochs, a gap of {gaps[epochs]:.0e} against {gap:.0e}"


LARGE = ("fashion", "fashion-binary", "tall", "many-class")
NARROW = ("fashion-binary", "tall", "letter")
PARTS: dict[str, tuple[Callable[..., str], dict[str, tuple[str, ...]]]] = {
    "time": (compare_time, {"lbfgs": LARGE, "newton-cg": LARGE, "newton-cholesky": NARROW}),
    "epoch": (compare_epoch, dict.fromkeys(("sag", "saga", "sgd"), ("fashion", "tall", "words"))),
    "epochs": (compare_epochs, dict.fromkeys(("sag", "saga"), ("fashion", *NARROW, "words"))),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, usage=argparse.SUPPRESS, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=list(PARTS), metavar="PART")
    parser.add_argument("--tasks", nargs="+", default=list(SOURCES), choices=SOURCES)
    parser.add_argument("--solvers", nargs="+", metavar="NAME")
    parser.add_argument("--patience", type=float, default=5, help="seconds that any peer gets")
    parser.add_argument("--most-epochs", type=int, default=10_000)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}")
    warnings.simplefilter("ignore", ConvergenceWarning)
    signal.signal(signal.SIGALRM, stop)
    for name in arguments.tasks:
        task = Task(name)
        for part in arguments.parts:
            compare, field = PARTS[part]
            for solver, names in field.items():
                if name in names and solver in (arguments.solvers or field):
                    result = compare(task, solver, arguments)
                    print(f"{part:8}{name:16}{solver:17}{result}", flush=True)


if __name__ == "__main__":
    main()
