"""Compare the readers with pandas, polars and scikit-learn on seeded files.

    python bench/read.py build/dev/bin/bench_read FOLDER [CASE ...]

The files are written to FOLDER once. Times are the best of the runs, from the page cache.
"""

import argparse
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from sklearn.datasets import load_svmlight_file

BLOCK_ROWS = 5000
COLUMNS = 50


def csv_block(digits: int) -> str:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((BLOCK_ROWS, COLUMNS))
    labels = X[:, 0] + rng.logistic(size=BLOCK_ROWS) > 0
    rows = (",".join(f"{x:.{digits}g}" for x in row) for row in X)
    return "".join(f"{row},{label:d}\n" for row, label in zip(rows, labels, strict=True))


def libsvm_block() -> str:
    """Rows like tf-idf text: some 70 of 50,000 words, the common ones more often."""
    rng = np.random.default_rng(0)
    weights = rng.standard_normal(50_001)
    lines = []
    for _ in range(20 * BLOCK_ROWS):
        words = np.unique((50_000 ** rng.random(90)).astype(int))
        values = rng.random(len(words)) / 5
        label = 1 if 4 * values @ weights[words] + rng.logistic() > 0 else -1
        pairs = (f"{j}:{x:.6f}" for j, x in zip(words.tolist(), values.tolist(), strict=True))
        lines.append(f"{label} {' '.join(pairs)}\n")
    return "".join(lines)


HEADER = ",".join(f"f{j}" for j in range(COLUMNS)) + ",label\n"
CSV_PEERS = {"pandas": pd.read_csv, "polars": pl.read_csv}
CASES: dict[str, tuple[str, Callable[[], str], float, dict[str, Callable[[str], object]]]] = {
    "short.csv": (HEADER, lambda: csv_block(6), 500e6, CSV_PEERS),
    "full.csv": (HEADER, lambda: csv_block(17), 500e6, CSV_PEERS),
    "text.svm": ("", libsvm_block, 200e6, {"scikit-learn": load_svmlight_file}),
}


def write(path: Path, header: str, block: str, size: float) -> None:
    with path.open("w") as file:
        file.write(header)
        for _ in range(round(size / len(block))):
            file.write(block)


def seconds(read: Callable[[str], object], path: Path) -> float:
    start = time.perf_counter()
    read(str(path))
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    for name in args.cases:
        header, block, size, peers = CASES[name]
        path = args.folder / name
        if not path.exists():
            write(path, header, block(), size)
        outputs = (subprocess.check_output([args.program, path]) for _ in range(args.runs))
        ours, rows, terms, peak = min([float(x) for x in output.split()] for output in outputs)
        print(f"{name}: {path.stat().st_size / 1e6:.0f} MB, {rows:.0f} x {terms:.0f}")
        print(f"  softlogit {ours:.3f} s, peak {peak / 1e6:.0f} MB")
        for peer, read in peers.items():
            theirs = min(seconds(read, path) for _ in range(args.runs))
            print(f"  {peer} {theirs:.3f} s, {theirs / ours:.1f} times as long")


if __name__ == "__main__":
    main()
