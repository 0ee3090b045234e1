"""Fits whose rows are spread over the ranks of an mpi4py communicator."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._labels import as_vector, distinct

if TYPE_CHECKING:
    from ._native import Data, Options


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


def fit(comm: Any, data: "Data", options: "Options") -> _native.Report:
    """Fit the rows of all ranks, summing over a duplicate of `comm`."""
    from mpi4py import MPI

    settings, start, show, _ = options
    settings = {"threads": _share_of_cores(comm)} | settings
    private = comm.Dup()
    held: list[int] = []

    def add(buffer: memoryview) -> None:
        private.Allreduce(MPI.IN_PLACE, [buffer, MPI.DOUBLE])

    def progress(*state: Any) -> None:
        if held:
            raise KeyboardInterrupt
        if show and comm.rank == 0:
            show(*state)

    try:
        with _holding_interrupts(held):
            report = _native.fit(data, (settings, start, progress, (add, comm.rank, comm.size)))
    finally:
        private.Free()
    if held or report.text("status") == "interrupted":
        raise KeyboardInterrupt
    return report


@contextmanager
def _holding_interrupts(held: list[int]) -> Iterator[None]:
    """Hold Ctrl-C until the next iteration: a rank that skipped a sum would hang the others."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, lambda number, _: held.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _share_of_cores(comm: Any) -> int:
    """Return the threads for each rank, such that those on one node share its cores."""
    from mpi4py import MPI

    node = comm.Split_type(MPI.COMM_TYPE_SHARED)
    own = os.sched_getaffinity(0)
    rivals = sum(not own.isdisjoint(cores) for cores in node.allgather(own))
    node.Free()
    return max(1, min(len(own) // rivals, int(_native.info().number("threads"))))
