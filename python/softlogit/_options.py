"""Keywords as the library's options."""

import itertools
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import numbers
from ._labels import Labels
from ._model import Model

if TYPE_CHECKING:
    from ._native import Options


class Option(NamedTuple):
    group: str
    kind: str
    default: str | float | None


def _read_option_table() -> dict[str, Option]:
    table, rows = {}, map(_native.option_at, itertools.count())
    while row := next(rows):
        name, group, kind, initial = row
        default: str | float | None = initial
        if initial and kind != "choice":
            default = initial == "true" if kind == "flag" else float(initial)
        table[name] = Option(group, kind, default)
    return table


OPTION_TABLE = _read_option_table()
_LISTS = frozenset(name for name, option in OPTION_TABLE.items() if option.kind == "list")
_PLAIN = (float, int, str, bool)


def seed(random_state: Any) -> Any:
    """Return a number for `random_state`, drawing one if it is a generator."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**32))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**32))
    return random_state


def _convert(name: str, value: Any, labels: Labels) -> Any:
    if name == "class_weight" and isinstance(value, Mapping):
        value = labels.class_weight(value)
    if name == "random_state":
        value = seed(value)
    if isinstance(value, str):
        return value
    array = numbers(value, name)
    return array if array.ndim or name in _LISTS else array.item()


def show_progress(
    solver: str, iteration: int, objective: float, gradient: float, passes: float, seconds: float
) -> None:
    print(
        f"{solver} {iteration:5}  objective {objective:.10g}  gradient {gradient:.2e}  "
        f"passes {passes:.4g}  {seconds:.3f} s",
        file=sys.stderr,
    )


def make_options(
    settings: dict[str, Any], labels: Labels, verbose: int = 0, start: Model | None = None
) -> "Options":
    """Convert `settings`, in which None leaves an option at its default."""
    given = {}
    for name, value in settings.items():
        if type(value) in _PLAIN and name not in _LISTS:
            given[name] = value
        elif value is not None:
            given[name] = _convert(name, value, labels)
    return given, start.report if start else None, show_progress if verbose else None, None
