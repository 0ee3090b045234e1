"""Times entrants. Each request on standard input runs in a forked child, which saves importing
the peers again and can be killed when its time is up. A line answers for each fit."""

import copy
import importlib.util
import json
import os
import pickle
import signal
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from entrants import OURS, PEERS, Fit, Fitted, Task, Unsuited, skglm
from scipy.special import logsumexp
from threadpoolctl import ThreadpoolController

TARGET = 1e-6
FIRST_TOL, LAST_TOL = 1e-2, 1e-13
REPEAT_SECONDS, MOST_REPEATS = 0.1, 200


def objective(task: Task, fitted: Fitted) -> float:
    W = np.atleast_2d(np.asarray(fitted.coef, float))
    scores = task.X @ W.T + np.asarray(fitted.intercept, float)
    if len(W) == 1:
        losses = np.logaddexp(0, (1 - 2 * task.y) * scores[:, 0])
    else:
        losses = logsumexp(scores - np.take_along_axis(scores, task.y[:, None], 1), axis=1)
    penalty = task.l1_ratio * np.abs(W).sum() + (1 - task.l1_ratio) / 2 * np.square(W).sum()
    return float(losses.mean() + task.strength * penalty)


def warm_up(entrant: Callable[[Task], Fit], like: Task) -> None:
    """A first call may load or compile code."""
    X, y = np.random.default_rng(0).random((20, 3)), np.arange(20) % 2
    entrant(Task(sp.csr_matrix(X) if sp.issparse(like.X) else X, y, 10, like.l1_ratio))(FIRST_TOL)


def wait_until_idle() -> None:
    """The threads of a BLAS that has just been loaded or used spin for a while."""
    for _ in range(100):
        start = time.process_time()
        time.sleep(0.005)
        if time.process_time() - start < 0.001:
            return


class Trial:
    """One entrant on one task."""

    def __init__(self, request: dict[str, Any]) -> None:
        self.task = Task(*pickle.loads(Path(request["task"]).read_bytes()))
        # Like a peer's converted copy, and unlike a pickle's bytes, a new array gets huge pages.
        self.task.X = copy.deepcopy(self.task.X)
        entrant = (OURS | PEERS)[request["entrant"]]
        self.fit: Fit = entrant(self.task)
        if not request["entrant"].startswith("glmnet"):  # whose script does the like
            warm_up(entrant, self.task)
        wait_until_idle()
        self.limit, self.optimum = request["limit"], request["optimum"]
        self.blas = ThreadpoolController()

    def time(self, tol: float) -> tuple[Fitted, float]:
        signal.setitimer(signal.ITIMER_REAL, self.limit + 0.02)
        start = time.perf_counter()
        fitted = self.fit(tol)
        seconds = time.perf_counter() - start
        signal.setitimer(signal.ITIMER_REAL, 0)
        return fitted, fitted.seconds or seconds

    def attempt(self, tol: float) -> dict[str, Any]:
        """Fits and answers. A fit that is worth it is repeated for its best time."""
        fitted, seconds = self.time(tol)
        with self.blas.limit(limits=1):  # threads left spinning would slow the next fit
            value = objective(self.task, fitted)
        answer = {"tol": tol, "seconds": seconds, "objective": value}
        answer["reached"] = value <= (self.optimum or value) * (1 + TARGET)
        if hasattr(fitted.model, "converged_"):
            history = fitted.model.history_
            answer["status"], answer["solver"] = fitted.model.status_, fitted.model.solver_
            answer["history"] = [list(history["seconds"]), list(history["objective"])]
        say(answer)
        return answer

    def repeat(self, answer: dict[str, Any]) -> None:
        wait_until_idle()  # lifting the limit on BLAS's threads has woken them
        least = 4 if answer["seconds"] < 0.2 else 1  # the first few fault their memory in
        until = time.perf_counter() + REPEAT_SECONDS
        for repeats in range(MOST_REPEATS if answer["seconds"] < 1 else 0):
            if repeats >= least and time.perf_counter() > until:
                break
            say(answer | {"seconds": self.time(answer["tol"])[1]})

    def search(self) -> None:
        """Finds the loosest tolerance, in half decades, that reaches the target."""
        tol, missed = FIRST_TOL, 1.0
        while not (best := self.attempt(tol))["reached"]:
            if tol < LAST_TOL or (best["seconds"] > self.limit and missed < 1):
                return
            tol, missed = tol / 10, tol
        while (tol := tol * 10**0.5) < 0.9 * missed and (looser := self.attempt(tol))["reached"]:
            best = looser
        self.repeat(best)


def say(answer: dict[str, Any]) -> None:
    os.write(ANSWERS, json.dumps(answer).encode() + b"\n")


def serve(request: dict[str, Any]) -> None:
    try:
        trial = Trial(request)
        if request["entrant"] in PEERS and not request["tol"]:
            trial.search()
        elif request["optimum"]:
            trial.repeat(trial.attempt(request["tol"]))
        else:
            trial.attempt(0)
    except Unsuited:
        say({"error": "unsuited"})
    except Exception as error:
        say({"error": f"{type(error).__name__}: {error}"})


def load_peers() -> None:
    for module in ("sklearn.linear_model", "sklearnex.linear_model", "glum", "skglm"):
        if importlib.util.find_spec(module.partition(".")[0]):
            importlib.import_module(module)
    if "skglm" in sys.modules:  # so that it compiles once, and not in every child
        for X in (np.eye(2), sp.eye(2)):
            warm_up(skglm, Task(X, np.arange(2), 1, 0.5))


if __name__ == "__main__":
    ANSWERS = os.dup(1)
    os.dup2(2, 1)  # some peers print
    warnings.simplefilter("ignore")
    if "--peers" in sys.argv:
        load_peers()
    say({})
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            os.setpgid(0, 0)
            serve(json.loads(line))
            os._exit(0)
        os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
        os.killpg(child, signal.SIGKILL)  # with any R that it started
        os.waitpid(child, 0)
        say({})
