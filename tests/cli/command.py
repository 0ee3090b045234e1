"""Runs the built command, whose path is in the environment variable SOFTLOGIT."""

import csv
import io
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(os.environ.get("SOFTLOGIT", ROOT / "build/dev/bin/softlogit")).resolve()
IRIS = ROOT / "examples/iris.csv"
DATA = ROOT.parent / "shared/data"
TIMEOUT = 120  # seconds; only a hang takes so long

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=f"no data sets at {DATA}")
needs_gnuplot = pytest.mark.skipif(not shutil.which("gnuplot"), reason="gnuplot is not installed")

# Two groups, of which 1 in 4 and 3 in 4 are positive: the intercept is -ln 3 and the slope 2 ln 3.
EIGHT_ROWS = list(zip([0, 0, 0, 0, 1, 1, 1, 1], [0, 0, 0, 1, 0, 1, 1, 1], strict=True))


def run(*words, status=0, stdin="", **keywords):
    """The finished process, which must have exited with `status`."""
    done = subprocess.run(
        [COMMAND, *map(str, words)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT,
        **keywords,
    )
    assert done.returncode == status, done.stderr
    return done


def report(*words, **keywords):
    return json.loads(run(*words, "--json", **keywords).stdout)


def refusal(*words, status, **keywords):
    """The message of a command that fails, and so prints no result."""
    done = run(*words, status=status, **keywords)
    assert done.stdout == ""
    return done.stderr


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def predict(model, text, *flags):
    return read_csv(run("predict", model, "-", *flags, stdin=text).stdout)


def write_csv(path, header, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path
