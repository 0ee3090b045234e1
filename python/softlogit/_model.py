"""A model that lives in C."""

from collections.abc import Mapping
from typing import Any

from . import _native
from ._arrays import Floats, numbers_or_texts


class Model:
    """`coef` and `intercept` are the very memory that prediction reads."""

    __slots__ = ("coef", "intercept", "report", "threshold")

    def __init__(self, report: _native.Report) -> None:
        self.report = report
        self.coef: Floats = report["coef"]
        self.intercept: Floats = report.vector("intercept")
        self.threshold = report.number("threshold")

    @classmethod
    def from_entries(cls, entries: Mapping[str, Any]) -> "Model":
        converted = {name: numbers_or_texts(value, name) for name, value in entries.items()}
        return cls(_native.create_model({**converted}))
