"""Logistic and softmax regression, fitted to the optimum by a BLAS-accelerated C engine."""

from ._logistic import LogisticRegression, load

__all__ = ["LogisticRegression", "load"]
