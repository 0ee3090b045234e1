"""Times the command against the same work in pandas and scikit-learn, whole process each.

Usage: python bench/command.py [ROWS], with softlogit and hyperfine on the PATH.
"""

import json
import os
import pickle
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

IRIS = Path(__file__).resolve().parents[1] / "examples/iris.csv"

FIT = """
import pandas as pd
from sklearn.linear_model import LogisticRegression
X = pd.read_csv("iris.csv")
y = X.pop("species")
print(LogisticRegression(max_iter=1000).fit(X, y).score(X, y))
"""
LOAD = """
import pickle, pandas as pd
model = pickle.load(open("model.pickle", "rb"))
X = pd.read_csv("large.csv")
y = X.pop("y")
p = model.predict_proba(X.to_numpy())
predicted = model.classes_[p.argmax(axis=1)]
"""
PREDICT = LOAD + "pd.DataFrame(p, index=predicted).to_csv('out.csv')"
SCORE = f"""{LOAD}
from sklearn.metrics import confusion_matrix, log_loss, roc_auc_score
print(confusion_matrix(y, predicted), log_loss(y, p), roc_auc_score(y, p, multi_class="ovr"))
"""


def prepare(rows: int) -> None:
    """Writes 20 features and 3 classes, and each side's model of the first rows."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 20))
    y = (X @ random.normal(size=(20, 3)) + random.gumbel(size=(rows, 3))).argmax(axis=1)
    frame = pl.from_numpy(X).with_columns(y=y)
    frame.write_csv("large.csv", float_precision=6)
    frame.head(10_000).write_csv("small.csv")
    subprocess.run(
        ["softlogit", "fit", "small.csv", "-o", "model.json"], check=True, stdout=subprocess.DEVNULL
    )
    model = LogisticRegression().fit(X[:10_000], y[:10_000])
    Path("model.pickle").write_bytes(pickle.dumps(model))
    Path("iris.csv").symlink_to(IRIS)
    print(f"large.csv: {rows} rows, {Path('large.csv').stat().st_size / 1e6:.0f} MB")


def median_seconds(command: str, runs: int) -> float:
    flags = ["--shell=none", "--style=none", f"--runs={runs}", "--export-json=times.json"]
    subprocess.run(["hyperfine", *flags, command], check=True, capture_output=True)
    return float(json.loads(Path("times.json").read_text())["results"][0]["median"])


def race(words: str, script: str, runs: int) -> None:
    ours = median_seconds(f"softlogit {words}", runs)
    theirs = median_seconds(shlex.join([sys.executable, "-c", script]), 3)
    print(f"{words:50}{ours:9.4f} s{theirs:8.2f} s{theirs / ours:7.1f}x", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        prepare(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
        race("fit iris.csv", FIT, runs=100)
        race("predict model.json large.csv --proba -o out.csv", PREDICT, runs=5)
        race("score model.json large.csv", SCORE, runs=5)
