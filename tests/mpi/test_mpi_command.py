"""softlogit-mpi, which lies beside the command that the environment variable SOFTLOGIT names."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

ALONE = Path(os.environ.get("SOFTLOGIT", Path(__file__).parents[2] / "build/dev/bin/softlogit"))
RANKED = ALONE.resolve().with_name("softlogit-mpi")
MPIRUN = "mpirun --allow-run-as-root --host localhost --oversubscribe --bind-to none"
SHARED_MEMORY = "--mca pml ob1 --mca btl self,vader"

pytestmark = pytest.mark.skipif(not RANKED.exists(), reason="built without MPI")


def run(ranks, *words):
    launch = [*MPIRUN.split(), *SHARED_MEMORY.split(), "-np", str(ranks), RANKED]
    command = [*(launch if ranks else [ALONE]), *words]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, input="")


def report(ranks, *words):
    done = run(ranks, "fit", *words, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def folder(tmp_path):
    """Rows sorted by class, as .npy and as LIBSVM. Only the last row has the last column."""
    y = np.arange(300) // 100
    X = np.random.default_rng(0).normal(size=(300, 5)) + y[:, None] * [0.5, -0.5, 0, 0.2, 0]
    X[:-1, -1] = 0
    np.save(tmp_path / "X.npy", X)
    np.save(tmp_path / "y.npy", y)
    with open(tmp_path / "rows.svm", "w") as file:
        for label, row in zip(y, X, strict=True):
            print(label, *(f"{j + 1}:{x}" for j, x in enumerate(row) if x), file=file)
    return tmp_path


def check_like_alone(ranks, *words):
    alone, shared = report(0, *words), report(ranks, *words)
    assert_allclose(shared["coef"], alone["coef"], atol=1e-6)
    assert (shared["rows"], shared["classes"]) == (300, alone["classes"])
    for name in ("rows", "accuracy", "log_loss", "confusion"):
        assert_allclose(shared["train"][name], alone["train"][name], atol=1e-6)


def test_four_ranks_fit_a_npy_file_and_save_one_model(folder):
    data = (folder / "X.npy", "--labels", folder / "y.npy")
    check_like_alone(4, *data, "-o", folder / "model.json")
    assert run(0, "score", folder / "model.json", *data).returncode == 0


def test_three_ranks_fit_a_libsvm_file(folder):
    check_like_alone(3, folder / "rows.svm", "--penalty", "l1")


def test_a_bad_line_on_one_rank_ends_all_and_is_named(folder):
    with open(folder / "rows.svm", "a") as file:
        print("1 2:oops", file=file)
    done = run(2, "fit", folder / "rows.svm")
    assert (done.returncode, done.stdout) == (1, "")
    assert "rank 1: " in done.stderr
    assert "oops" in done.stderr


def test_a_solver_that_cannot_be_distributed_says_so(folder):
    done = run(2, "fit", folder / "rows.svm", "--solver", "saga")
    assert done.returncode == 2
    assert "cannot be distributed" in done.stderr
