"""What test_process.py runs on three MPI ranks."""

import os
import pickle
import runpy
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from mpi4py import MPI
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris

from softlogit import LogisticRegression

comm = MPI.COMM_WORLD
X, y = load_iris(return_X_y=True)
names = np.array(["setosa", "versicolor", "virginica"])[y]
mine = [slice(0, 40), slice(0, 0), slice(40, 150)][comm.rank]  # one class; no rows; the rest

for features, labels, keywords in [
    (X, y, {}),
    (X, names, {"solver": "lbfgs", "class_weight": {"setosa": 3}}),
    (sp.csr_array(X), y == 1, {"solver": "newton-cg", "class_weight": "balanced"}),
    (X, y == 1, {"l1_ratio": 1}),
]:
    alone = LogisticRegression(**keywords).fit(features, labels)
    model = LogisticRegression(**keywords).fit(features[mine], labels[mine], comm=comm)
    assert_allclose(model.coef_, alone.coef_, atol=1e-6)
    assert_array_equal(model.classes_, alone.classes_)
    assert_array_equal(model.coef_, comm.bcast(model.coef_))

# An estimator that has been through a pickle has the same options as one that has not.
model = LogisticRegression()
assert (pickle.loads(pickle.dumps(model)) if comm.rank else model).fit(X, y, comm=comm).converged_

# One fault that C finds and two that Python finds, each on the last rank alone.
for bad, message in [((X * np.nan, y), "NaN"), ((X[:, 0], y), "2D"), ((X, y + 0.5), "continuous")]:
    with pytest.raises(ValueError, match=f"rank 2: .*{message}"):
        LogisticRegression().fit(*(bad if comm.rank == 2 else (X, y)), comm=comm)

comm.Barrier()
if comm.rank == 1:
    threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
with pytest.raises(KeyboardInterrupt):
    LogisticRegression(solver="gd", tol=0, max_iter=10**9, learning_rate=1e-9).fit(X, y, comm=comm)

example = runpy.run_path(Path(__file__).parents[2] / "examples/ranks.py")
assert_allclose(example["model"].coef_, LogisticRegression().fit(X, y).coef_, atol=1e-6)
