"""One model from rows that are spread over MPI ranks: mpirun -np 4 python ranks.py"""

from mpi4py import MPI
from sklearn.datasets import load_iris

from softlogit import LogisticRegression

comm = MPI.COMM_WORLD
X, y = load_iris(return_X_y=True)
mine = slice(comm.rank, None, comm.size)  # a real job would read only these rows

model = LogisticRegression().fit(X[mine], y[mine], comm=comm)
if comm.rank == 0:
    print(f"{comm.size} ranks: objective {model.objective_:.9f}, accuracy {model.score(X, y):.3f}")
