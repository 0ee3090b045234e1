"""Compare the readers and the model file with their peers, on seeded files.

    python bench/read.py build/dev/bin FOLDER [CASE ...]

The files are written to FOLDER once. Times are the best of the runs, from the page cache.
"""

import argparse
import base64
import json
import pickle
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from sklearn.datasets import load_svmlight_file

BLOCK_ROWS = 5000
COLUMNS = 50


def csv_block(form: str) -> str:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((BLOCK_ROWS, COLUMNS))
    labels = X[:, 0] + rng.logistic(size=BLOCK_ROWS) > 0
    rows = (",".join(format(x, form) for x in row) for row in X)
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
FILES: dict[str, tuple[str, Callable[[], str], float, dict[str, Callable[[str], object]]]] = {
    "short.csv": (HEADER, lambda: csv_block(".6g"), 500e6, CSV_PEERS),
    "full.csv": (HEADER, lambda: csv_block(".17g"), 500e6, CSV_PEERS),
    "savetxt.csv": (HEADER, lambda: csv_block(".18e"), 500e6, CSV_PEERS),
    "text.svm": ("", libsvm_block, 200e6, {"scikit-learn": load_svmlight_file}),
}


# Rows and columns of the coefficients, and the share that is not zero.
MODELS = [(3, 4, 1.0), (10, 784, 1.0), (1, 50_000, 1.0), (100, 100_000, 1.0), (1, 50_000_000, 1e-3)]


def made(path: Path) -> Path:
    if not path.exists():
        header, make_block, size, _ = FILES[path.name]
        block = make_block()
        with path.open("w") as file:
            file.write(header)
            for _ in range(round(size / len(block))):
                file.write(block)
    return path


def seconds(work: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def figures(command: list[str | Path], runs: int) -> list[float]:
    """The least of each number that the command prints."""
    outputs = [subprocess.check_output(command).split() for _ in range(runs)]
    return [min(map(float, column)) for column in zip(*outputs, strict=True)]


def compare_reading(programs: Path, path: Path, runs: int) -> None:
    ours, rows, terms, peak = figures([programs / "bench_read", path], max(runs, 3))
    print(f"{path.name}: {path.stat().st_size / 1e6:.0f} MB, {rows:.0f} x {terms:.0f}")
    share = f", {peak / (8 * rows * terms):.2f} times the matrix" if path.suffix == ".csv" else ""
    print(f"  softlogit {ours:.3f} s, peak {peak / 1e6:.0f} MB{share}")
    for peer, read in FILES[path.name][3].items():
        theirs = seconds(partial(read, str(path)), runs)
        print(f"  {peer} {theirs:.3f} s, {theirs / ours:.1f} times as long")


def compare_fitting(programs: Path, path: Path, runs: int) -> None:
    """Whole processes with their default tolerances, each writing its model."""
    run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    model = path.with_suffix(".model")
    ours = seconds(lambda: run([programs / "softlogit", "fit", path, "-o", model]), max(runs, 3))
    theirs = seconds(lambda: run(["liblinear-train", "-s", "0", path, model]), runs)
    print(f"fit {path.name}:\n  softlogit {ours:.3f} s")
    print(f"  liblinear-train {theirs:.3f} s, {theirs / ours:.1f} times as long")


def compare_models(programs: Path, path: Path, runs: int) -> None:
    """Beside a pickle of the coefficients alone, which is neither checked nor synced to disk."""
    rng = np.random.default_rng(0)
    for rows, cols, share in MODELS:
        coef = np.zeros(rows * cols, "<f8")
        coef[:: round(1 / share)] = rng.standard_normal(round(coef.size * share))
        stored = np.flatnonzero(coef)
        parts = {"indices": stored.astype("<f8"), "values": coef[stored]}
        entries = {
            "kind": "binary" if rows == 1 else "multinomial",
            "classes": list(range(max(rows, 2))),
            "coef": {"shape": [rows, cols]}
            | {name: base64.b64encode(x.tobytes()).decode() for name, x in parts.items()},
            "intercept": [0] * rows,
        }
        path.write_text(json.dumps({"format": "softlogit model", "version": 1, "entries": entries}))
        command: list[str | Path] = [programs / "bench_read", "--model", path]
        figures(command, 1)  # saves it in the library's own form
        load, save = figures(command, max(runs, 3))
        size = path.stat().st_size
        start = time.perf_counter()
        path.write_bytes(pickle.dumps(coef))
        dump = time.perf_counter() - start
        unpickle = seconds(lambda: pickle.loads(path.read_bytes()), runs)
        print(f"model {rows} x {cols}, {len(stored)} not zero: {size / 1e3:.1f} kB")
        print(f"  softlogit load {1e3 * load:.2f} ms, save {1e3 * save:.2f} ms")
        print(f"  pickle load {1e3 * unpickle:.2f} ms, save {1e3 * dump:.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of bench_read and softlogit")
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", default=[*FILES, "fit", "models"])
    parser.add_argument("--runs", type=int, default=3, help="of each peer")
    args = parser.parse_args()
    for case in args.cases:
        if case == "models":
            compare_models(args.programs, args.folder / "model.json", args.runs)
        elif case == "fit":
            compare_fitting(args.programs, made(args.folder / "text.svm"), args.runs)
        else:
            compare_reading(args.programs, made(args.folder / case), args.runs)


if __name__ == "__main__":
    main()
