"""Times short fits on one thread and on all: on idle cores, on busy ones, and first in a process.

Usage: python bench/busy_cores.py
"""

import os
import subprocess
import sys
import time

import numpy as np

from softlogit import LogisticRegression

CORES = len(os.sched_getaffinity(0))
SHAPES = [(4000, 30), (100_000, 50)]


def milliseconds(shape: tuple[int, int], threads: int, duration: float) -> list[float]:
    """Return the times of one fit or more, repeated for `duration` seconds."""
    rng = np.random.default_rng(0)
    X = rng.random(shape)
    y = X[:, 0] > rng.random(len(X))
    times: list[float] = []
    while not times or sum(times) < 1000 * duration:
        start = time.perf_counter()
        LogisticRegression(threads=threads).fit(X, y)
        times.append(1000 * (time.perf_counter() - start))
    return times


def show(setting: str, shape: tuple[int, int], threads: int, times: list[float]) -> None:
    """Print a line of the table."""
    print(
        f"{setting:6} {shape[0]:6} x {shape[1]}, {threads} threads: median {np.median(times):6.2f}"
        f" ms, mean {np.mean(times):6.2f}, worst {max(times):6.2f}"
    )


def repeat(setting: str) -> None:
    """Time each shape over and over."""
    for shape in SHAPES:
        for threads in (1, CORES):
            show(setting, shape, threads, milliseconds(shape, threads, 0.4))


def main() -> None:
    """Print the table."""
    command = [sys.executable, __file__, str(CORES)]
    show("first", SHAPES[0], CORES, [float(subprocess.check_output(command)) for _ in range(5)])
    repeat("idle")
    rivals = [subprocess.Popen(["yes"], stdout=subprocess.DEVNULL) for _ in range(CORES)]
    try:
        repeat("busy")
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


if len(sys.argv) > 1:
    print(*milliseconds(SHAPES[0], int(sys.argv[1]), 0))
else:
    main()
