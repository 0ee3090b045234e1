"""Fits whose rows are spread over the ranks of an mpi4py communicator."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._callbacks import Guard
from ._labels import as_vector, distinct
from ._library import Sum, lib
from ._objects import Data, Model, Options, Report


@contextmanager
def together(comm: Any) -> Iterator[None]:
    """Fail on every rank if the block fails on one, which would leave the others waiting."""
    failure = None
    try:
        yield
    except Exception as exception:
        failure = exception
    for rank, message in enumerate(comm.allgather(failure and repr(failure))):
        if message:
            raise ValueError(f"rank {rank}: {message}") from failure


def all_classes(comm: Any, y: Any) -> NDArray[Any]:
    """Return the classes of all ranks. A rank may have some of them, or no rows at all."""
    with together(comm):
        own = distinct(as_vector(y))
    return distinct(np.concatenate([part for part in comm.allgather(own) if len(part)] or [own]))


def fit(comm: Any, data: Data, options: Options, verbose: int) -> Model:
    """Fit the rows of all ranks, summing over a duplicate of `comm`."""
    from mpi4py import MPI

    private = comm.Dup()
    guard = Guard().watch(options, verbose if comm.rank == 0 else 0)

    def add(_: object, buffer: Any, count: int) -> int:
        try:
            private.Allreduce(MPI.IN_PLACE, np.ctypeslib.as_array(buffer, (count,)))
        except Exception as exception:
            guard.caught.append(exception)
            return 1
        return 0

    callback = Sum(add)
    lib.options_set_ranks(options, callback, None, comm.rank, comm.size)
    try:
        with guard, _deferred_interrupts(guard):
            model = Model(lib.fit, data, options)
    finally:
        private.Free()
    if model.report.text("status") == "interrupted":
        raise KeyboardInterrupt("another rank was interrupted")
    return model


@contextmanager
def _deferred_interrupts(guard: Guard) -> Iterator[None]:
    """Hold Ctrl-C until the next iteration: a rank that skipped a sum would hang the others."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, lambda *_: guard.caught.append(KeyboardInterrupt()))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def share_of_cores(comm: Any) -> int:
    """Return the threads for each rank, such that those on one node share its cores."""
    from mpi4py import MPI

    node = comm.Split_type(MPI.COMM_TYPE_SHARED)
    own = os.sched_getaffinity(0)
    rivals = sum(not own.isdisjoint(cores) for cores in node.allgather(own))
    node.Free()
    return max(1, min(len(own) // rivals, int(Report.made_by(lib.info).number("threads"))))
