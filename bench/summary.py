"""Times `summary` beside statsmodels and R's glm, and compares their tables.

usage: summary.py [CASE...]

R must be on the path. The case `letter` needs R's package mlbench.
"""

import io
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import statsmodels.api as sm
from numpy.typing import NDArray

import softlogit

Array = NDArray[Any]

GLM = """
arguments <- commandArgs(TRUE)
shape <- as.integer(arguments[2:3])
table <- matrix(readBin(arguments[1], "double", prod(shape)), shape[1])
y <- table[, 1]
X <- table[, -1]
calls <- 0
start <- Sys.time()
repeat {
    fit <- summary(glm(y ~ X, family = binomial))
    calls <- calls + 1
    seconds <- as.numeric(Sys.time() - start, units = "secs")
    if (seconds > 0.5) break
}
cat(sprintf("%.17g", c(seconds / calls, fit$coefficients[, 1:2])), sep = "\n")
"""
LETTER = """
data(LetterRecognition, package = "mlbench")
write.table(data.matrix(LetterRecognition), row.names = FALSE, col.names = FALSE)
"""


def run_r(script: str, *arguments: object) -> Array:
    command = ["Rscript", "-e", script, *map(str, arguments)]
    return np.loadtxt(io.BytesIO(subprocess.check_output(command)))


def synthetic(rows: int, columns: int, classes: int) -> tuple[Array, Array]:
    """Correlated columns of unlike sizes and centres, with labels drawn from the model."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1))
    scores = X @ rng.normal(scale=columns**-0.5, size=(columns, classes))
    X += rng.normal(size=columns)
    X *= 10 ** rng.uniform(-1, 2, columns)
    return X, (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)


def letter() -> tuple[Array, Array]:
    table = run_r(LETTER)
    return np.ascontiguousarray(table[:, 1:]), table[:, 0].astype(int)


CASES: dict[str, Callable[[], tuple[Array, Array]]] = {
    "400x5": partial(synthetic, 400, 5, 2),
    "1000x5x7": partial(synthetic, 1000, 5, 7),
    "10000x20": partial(synthetic, 10_000, 20, 2),
    "20000x500": partial(synthetic, 20_000, 500, 2),
    "1000000x50": partial(synthetic, 1_000_000, 50, 2),
    "letter": letter,
}


def timed(call: Callable[[], Array]) -> tuple[float, Array]:
    """Return the median time of the calls that fit in a second, and the result."""
    time.sleep(0.2)  # lets the other side's idle threads stop spinning
    times: list[float] = []
    while sum(times) < 1:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def by_softlogit(X: Array, y: Array, **fields: Any) -> Array:
    result = softlogit.summary(X, y, **fields)
    return np.array([result.estimate.ravel(), result.std_error.ravel()])


def by_statsmodels(model: Any, design: Array, y: Array, lbfgs_first: bool = False) -> Array:
    problem, start = model(y, design), None
    with warnings.catch_warnings(action="ignore"):
        if lbfgs_first:
            start = problem.fit(method="lbfgs", skip_hessian=True, disp=0).params.ravel(order="F")
        result = problem.fit(start_params=start, disp=0)
    return np.array([result.params.ravel(order="F"), result.bse.ravel(order="F")])


def time_glm(X: Array, y: Array) -> tuple[float, Array]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table"
        path.write_bytes(np.c_[y, X].tobytes(order="F"))
        numbers = run_r(GLM, path, len(X), X.shape[1] + 1)
    return numbers[0], numbers[1:].reshape(2, -1)


def compare(case: str) -> None:
    X, y = CASES[case]()
    own, table = timed(partial(by_softlogit, X, y))
    model = sm.Logit if len(np.unique(y)) == 2 else sm.MNLogit
    fit = partial(by_statsmodels, model, sm.add_constant(X), y)
    peers = {model.__name__: timed(fit)}
    if np.isnan(peers[model.__name__][1]).any():  # Newton's steps from zero overflowed
        peers["+ lbfgs"] = timed(partial(fit, lbfgs_first=True))
    if model is sm.Logit:
        peers["glm"] = time_glm(X, y)
    print_rows(case, own, table, peers)


def compare_weighted() -> None:
    """A million rows with frequency weights and offsets, which only statsmodels' GLM takes."""
    X, y = synthetic(1_000_000, 10, 2)
    rng = np.random.default_rng(1)
    weights, offset = rng.integers(1, 5, len(y)), rng.normal(size=len(y))
    model = partial(sm.GLM, family=sm.families.Binomial(), freq_weights=weights, offset=offset)
    own, table = timed(partial(by_softlogit, X, y, sample_weight=weights, offset=offset))
    peer = timed(partial(by_statsmodels, model, sm.add_constant(X), y))
    print_rows("weighted", own, table, {"GLM": peer})


def print_rows(case: str, own: float, table: Array, peers: dict[str, tuple[float, Array]]) -> None:
    for peer, (seconds, theirs) in peers.items():
        estimates, errors = np.abs(table / theirs - 1).max(axis=1)
        times = f"{own * 1e3:14.3f}{seconds * 1e3:12.3f}{seconds / own:8.1f}"
        print(f"{case:12}{peer:8}{times}{estimates:11.0e}{errors:9.0e}", flush=True)


if __name__ == "__main__":
    print(f"{'':54}{'largest relative gap':>20}")
    print(f"{'case':12}{'peer':8}  softlogit ms     peer ms   ratio  estimates   errors")
    for name in sys.argv[1:] or [*CASES, "weighted"]:
        if name == "weighted":
            compare_weighted()
        else:
            compare(name)
