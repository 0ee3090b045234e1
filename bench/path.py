"""Compare a 100-point L1 or elastic-net path with glmnet's, in time and in accuracy.

    python bench/path.py fashion|wordnet|dna

The points fall evenly in log C, from where the first coefficient enters. Both programs run at their
default tolerance. It needs R with glmnet, and the data packages that bench/peers/run installs.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from peers.sources import Data, against_rest, divided, fashion, glosses, r_data
from scipy.special import logsumexp

import softlogit

Floats = NDArray[np.float64]
POINTS = 100
RUNS = 3  # of softlogit; the best counts

# R times its own call, so that starting it and reading the data are left out.
GLMNET = """
suppressMessages(library(glmnet))
doubles <- function(name) readBin(name, "double", file.size(name) / 8)
shape <- doubles("shape")
X <- if (file.exists("i")) {
    sparseMatrix(doubles("i") + 1, doubles("j") + 1, x = doubles("x"), dims = shape)
} else matrix(doubles("x"), shape[1], shape[2], byrow = TRUE)
y <- factor(doubles("y"))
family <- if (nlevels(y) > 2) "multinomial" else "binomial"
lambda <- doubles("lambda")
invisible(glmnet(matrix(rnorm(60), 30), rep(0:1, 15), family = "binomial"))
seconds <- system.time(fit <- glmnet(X, y, family, alpha = doubles("alpha"), lambda = lambda,
                                     standardize = FALSE, maxit = 1e8))[["elapsed"]]
entries <- summary(if (nlevels(y) > 2) do.call(rbind, coef(fit)) else coef(fit))
writeBin(c(seconds, entries$i - 1, entries$j - 1, entries$x), "answer")
"""


def clothes() -> Data:
    return against_rest(divided(fashion("train"), 255), 0, 2, 4, 6)


def nouns() -> Data:
    return against_rest(glosses("noun", "verb", "adj", "adv", ngram_range=(1, 2)), *range(3, 29))


def splices() -> Data:
    return r_data("mlbench", "DNA", "Class")


# The data, the last C, and l1_ratio.
PROBLEMS = {
    "fashion": (clothes, 0.05, 1.0),
    "wordnet": (nouns, 1.0, 1.0),
    "dna": (splices, 1.0, 0.5),
}


def first_entry(X: Any, y: NDArray[np.int64], l1_ratio: float) -> float:
    one_hot = np.eye(y.max() + 1)[y]
    return float(l1_ratio / np.abs(X.T @ (one_hot - one_hot.mean(axis=0))).max())


def run_glmnet(X: Any, y: NDArray[np.int64], Cs: Floats, l1_ratio: float) -> Floats:
    """The seconds; then the row, the point and the value of each non-zero, intercepts first."""
    inputs = {"shape": X.shape, "y": y, "lambda": 1 / (Cs * len(y)), "alpha": l1_ratio, "x": X}
    if sp.issparse(X):
        entries = X.tocoo()
        inputs |= {"i": entries.row, "j": entries.col, "x": entries.data}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, values in inputs.items():
            np.asarray(values, float).tofile(folder / file)
        (folder / "path.R").write_text(GLMNET)
        subprocess.run(["Rscript", "path.R"], cwd=folder, check=True)
        return np.fromfile(folder / "answer")


def objective(X: Any, y: NDArray[np.int64], W: Floats, b: Floats, C: float, ratio: float) -> float:
    scores = X @ W.T + b
    if len(W) == 1:
        scores = np.column_stack([np.zeros(len(y)), scores])
    loss = logsumexp(scores, axis=1) - scores[np.arange(len(y)), y]
    penalty = ratio * np.abs(W).sum() + (1 - ratio) * (W**2).sum() / 2
    return float(loss.mean() + penalty / (C * len(y)))


def glmnet_objectives(X: Any, y: NDArray[np.int64], Cs: Floats, ratio: float) -> dict[str, Any]:
    answer = run_glmnet(X, y, Cs, ratio)
    rows, points, values = answer[1:].reshape(3, -1)
    objectives = []
    for point, C in enumerate(Cs):
        B = np.zeros((1 if y.max() == 1 else y.max() + 1, X.shape[1] + 1))
        B.flat[rows[points == point].astype(int)] = values[points == point]
        objectives.append(objective(X, y, B[:, 1:], B[:, 0], C, ratio))
    return {"seconds": answer[0], "objectives": np.array(objectives)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problem", choices=PROBLEMS)
    build, last_C, ratio = PROBLEMS[parser.parse_args().problem]
    X, y = build()
    Cs = np.geomspace(first_entry(X, y, ratio), last_C, POINTS)
    peer = glmnet_objectives(X, y, Cs, ratio)
    print(f"C from {Cs[0]:.3g} to {Cs[-1]:.3g}; glmnet {peer['seconds']:.3f} s", flush=True)

    seconds = np.inf
    for _ in range(RUNS):
        start = time.perf_counter()
        path = softlogit.path(X, y, Cs=Cs, l1_ratio=ratio)
        seconds = min(seconds, time.perf_counter() - start)
    fits = zip(path.coef, path.intercept, Cs, strict=True)
    ours = np.array([objective(X, y, W, b, C, ratio) for W, b, C in fits])
    best = softlogit.path(X, y, Cs=Cs, l1_ratio=ratio, tol=1e-11).objective
    print(f"softlogit {seconds:.3f} s, {peer['seconds'] / seconds:.1f} times as fast")
    for name, objectives in (("glmnet", peer["objectives"]), ("softlogit", ours)):
        gaps = objectives / best - 1
        print(f"{name}: relative gap at most {gaps.max():.1e}, median {np.median(gaps):.1e}")


if __name__ == "__main__":
    main()
