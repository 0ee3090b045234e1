"""The extension module in python/native. A function calls the library's of the same name.

An array is None, a tuple of str, or aligned float64, float32, int32 or int64 numbers in at most two
dimensions. An `out` array must be contiguous, and of the size that the library writes.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, final

from numpy.typing import NDArray

_Array: TypeAlias = NDArray[Any] | tuple[str, ...] | None
# By column?, rows, columns, starts, indices, values.
_Sparse: TypeAlias = tuple[bool, int, int, _Array, _Array, _Array]
# X, classes, labels, targets, weights, offsets.
Data: TypeAlias = tuple[NDArray[Any] | _Sparse, _Array, _Array, _Array, _Array, _Array]
# Takes the solver, the iteration, the objective, the gradient's norm, the passes and the seconds.
Progress: TypeAlias = Callable[[str, int, float, float, float, float], None]
# The sum over ranks of a buffer of doubles, in place; the rank; the number of ranks.
Ranks: TypeAlias = tuple[Callable[[memoryview], None], int, int]
# Settings by name, and the model to start from.
Options: TypeAlias = tuple[dict[str, Any], Report | None, Progress | None, Ranks | None]

SCORES: int
PROBABILITIES: int
LOG_PROBABILITIES: int
PREDICTIONS: int
SIGMOID: int
LOG_SIGMOID: int
LOGIT: int
ODDS: int
SOFTMAX: int
LOG_SOFTMAX: int

@final
class Report:
    """Results by name, or a model. Numbers are viewed in place; texts are copied to a vector."""

    def __getitem__(self, name: str, /) -> NDArray[Any]: ...
    def __contains__(self, name: str, /) -> bool: ...
    def keys(self) -> list[str]: ...
    def vector(self, name: str, /) -> NDArray[Any]:
        """Return the entry flattened, or an empty vector if there is none."""

    def number(self, name: str, /) -> float:
        """Return the entry's first number, or NaN if there is none."""

    def text(self, name: str, /) -> str:
        """Return the entry's first text, or "" if there is none."""

def check(data: Data, options: Options, /) -> None:
    """Raise whatever converting these arguments would raise."""

def fit(data: Data, options: Options, /) -> Report: ...
def path(data: Data, options: Options, /) -> Report: ...
def summary(data: Data, options: Options, /) -> Report: ...
def cross_validate(
    data: Data,
    options: Options,
    train_then_test_rows: list[NDArray[Any]],
    rescore: Callable[[Report], NDArray[Any]] | None,
    /,
) -> Report: ...
def create_model(entries: dict[str, _Array], /) -> Report: ...
def load(path: bytes, /) -> Report: ...
def save(model: Report, path: bytes, /) -> None: ...
def predict(model: Report, data: Data, options: Options | None, output: int, /) -> NDArray[Any]: ...
def predict_file(
    model: Report, path: bytes, options: Options | None, output: int, /
) -> tuple[list[tuple[NDArray[Any], bytes | None]], Report]:
    """Return each batch's results and flags of incomplete rows, and the stream's report."""

def read_libsvm(
    path: bytes, index_base: str, like: Report | None, /
) -> tuple[bytearray, bytearray, bytearray, int, Report, Report]:
    """Return CSR's int64 starts, int32 indices and float64 values; the number of columns; a report
    that holds "labels"; and the design's report.
    """

def metrics(labels: _Array, probabilities: _Array, weights: _Array, /) -> Report: ...
def roc_curve(labels: _Array, scores: _Array, weights: _Array, /) -> Report: ...
def split(rows: int, test_rows: int, seed: int, strata: _Array, out: _Array, /) -> None: ...
def apply(function: int, x: _Array, out: _Array, /) -> None: ...
def one_hot(labels: _Array, classes: _Array, out: _Array, /) -> None: ...
def cross_entropy(p: _Array, q: _Array, out: _Array, /) -> None: ...
def kl_divergence(p: _Array, q: _Array, out: _Array, /) -> None: ...
def cost_and_gradient(data: Data, options: Options, theta: _Array, out: _Array, /) -> float: ...
def hessian_product(
    data: Data, options: Options, theta: _Array, v: _Array, out: _Array, /
) -> None: ...
def are_plain_labels(y: _Array, /) -> bool:
    """Tell whether all are whole numbers that a double holds exactly."""

def group_labels(y: NDArray[Any], group_of_row: NDArray[Any], first_row: NDArray[Any], /) -> int:
    """Number the labels that have the same bytes, which for objects is to be the same one.

    Fills an int32 and an int64 array. Returns how many groups there are, or 0 if too many.
    """

def info() -> Report: ...
def option_at(index: int, /) -> tuple[str, str, str, str | None] | None:
    """Return the name, group, kind and default of a row of the option table."""
