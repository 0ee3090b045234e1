"""Python code that C calls during a fit: Ctrl-C, progress lines and custom scorers."""

import sys
import threading
from collections.abc import Callable, Generator
from types import GeneratorType

from ._library import Callback, Progress, lib
from ._objects import Options

# ctypes prints and drops an exception that leaves a callback, and a pending Ctrl-C is raised on
# entry to a function, before any `try` in it. A generator resumes inside its `try`. So every
# callback is `generator.send(pointer)`, with the generator as C's context.
RESUME = Callback(GeneratorType.send)


def _serve(
    work: Callable[[int], None] | None, caught: list[BaseException]
) -> Generator[bool, int, None]:
    while True:
        try:
            pointer = yield bool(caught)
            if work:
                work(pointer)
        except GeneratorExit:
            return
        except BaseException as exception:
            caught.append(exception)


class Guard:
    """Surrounds a call into C. An exception in a callback stops the work, and is raised on exit."""

    def __init__(self) -> None:
        self.caught: list[BaseException] = []
        self._contexts: list[object] = []

    def context(self, work: Callable[[int], None] | None) -> object:
        """Return the context with which `RESUME` calls `work(pointer)`."""
        generator = _serve(work, self.caught)
        next(generator)
        self._contexts.append(generator)
        return generator

    def watch(self, options: Options, verbose: int = 0) -> "Guard":
        """Have fits with these options answer Ctrl-C, and show progress if verbose."""
        # Signals reach the main thread only, so other threads need never take the GIL back.
        if verbose or threading.current_thread() is threading.main_thread():
            lib.options_set_progress(options, RESUME, self.context(_show if verbose else None))
        return self

    def __enter__(self) -> "Guard":
        return self

    def __exit__(self, *_: object) -> None:
        if self.caught:
            raise self.caught.pop(0) from None


def _show(pointer: int) -> None:
    state = Progress.from_address(pointer)
    print(
        f"{state.solver.decode()} {state.iteration:5}  objective {state.objective:.10g}  "
        f"gradient {state.gradient_norm:.2e}  passes {state.passes:.4g}  {state.seconds:.3f} s",
        file=sys.stderr,
    )
