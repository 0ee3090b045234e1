"""Living in a host process: threads, signals, forks and ranks."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

import softlogit
from softlogit import LogisticRegression, LogisticRegressionCV, SGDClassifier

ENDLESS = {"solver": "gd", "tol": 0, "max_iter": 10**9, "learning_rate": 1e-9}


@pytest.mark.parametrize(
    "fit",
    [
        LogisticRegression(**ENDLESS).fit,
        LogisticRegression(multi_class="ovr", **ENDLESS).fit,
        LogisticRegressionCV(**ENDLESS).fit,
        SGDClassifier("log_loss", tol=None, max_iter=10**9).fit,
        lambda X, y: softlogit.path(X, y, **ENDLESS),
    ],
)
def test_ctrl_c_from_a_thread_that_runs_meanwhile_ends_the_fit(iris, fit):
    def fit_and_interrupt():  # on a busy machine the signal may come before start() returns
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        fit(*iris)

    with pytest.raises(KeyboardInterrupt):
        fit_and_interrupt()


def test_the_exception_of_any_signal_handler_ends_the_fit(iris):
    def time_out(*_):
        raise TimeoutError

    model, previous = LogisticRegression(**ENDLESS), signal.signal(signal.SIGALRM, time_out)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    with pytest.raises(TimeoutError):
        model.fit(*iris)
    signal.signal(signal.SIGALRM, previous)
    assert not hasattr(model, "coef_")


def test_verbose_shows_every_iteration(iris, capsys):
    model = LogisticRegression(solver="lbfgs", verbose=1).fit(*iris)
    lines = capsys.readouterr().err.splitlines()
    assert [line.split()[:2] for line in lines] == [
        ["lbfgs", str(i)] for i in range(model.n_iter_[0] + 1)
    ]


def coefficients(X, y, solver="auto"):
    return LogisticRegression(solver=solver, threads=2).fit(X, y).coef_


@pytest.mark.parametrize("solver", ["auto", "saga"])
def test_concurrent_fits_equal_a_lone_one(overlapping, solver):
    X, y = overlapping(3, rows=5000)
    with ThreadPoolExecutor(4) as pool:
        fits = [pool.submit(coefficients, X, y, solver) for _ in range(4)]
    for fit in fits:
        assert_array_equal(fit.result(), coefficients(X, y, solver))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_fit_after_its_parent_used_threads(overlapping):
    X, y = overlapping(3, rows=20_000, features=20)
    expected = coefficients(X, y)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_allclose(pool.apply_async(coefficients, (X, y)).get(30), expected, atol=1e-3)


@pytest.mark.parametrize("limit", [1, 3])
def test_threadpoolctl_sets_the_threads_and_finds_its_limits_kept(overlapping, limit):
    with threadpool_limits(limit):
        before = threadpool_info()
        assert softlogit.info()["threads"] == limit
        LogisticRegression().fit(*overlapping(3, rows=20_000))
        assert threadpool_info() == before


def test_ranks():
    pytest.importorskip("mpi4py")
    if not shutil.which("mpirun"):
        pytest.skip("mpirun is not installed")
    launch = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-np", "3"]
    program = [
        sys.executable,
        "-W",
        "error",
        "-m",
        "mpi4py",
        Path(__file__).with_name("on_ranks.py"),
    ]
    subprocess.run([*launch, *program], check=True, timeout=120)
