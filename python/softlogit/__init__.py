"""Logistic and softmax regression, fitted to the optimum by a BLAS-accelerated C engine."""

import os

if _built := os.environ.get("SOFTLOGIT_LIBRARY_DIR"):  # in a checkout, the extension is there
    __path__.append(_built)

from ._cv import LogisticRegressionCV
from ._evaluation import metrics, roc_curve, train_test_split
from ._functions import (
    cost_and_gradient,
    cross_entropy,
    hessian_product,
    info,
    kl_divergence,
    log_sigmoid,
    log_softmax,
    logit,
    odds,
    one_hot,
    sigmoid,
    softmax,
)
from ._libsvm import read_libsvm
from ._logistic import LogisticRegression, load
from ._path import CoefficientPath, path
from ._sgd import SGDClassifier
from ._summary import Summary, summary

__all__ = [
    "CoefficientPath",
    "LogisticRegression",
    "LogisticRegressionCV",
    "SGDClassifier",
    "Summary",
    "cost_and_gradient",
    "cross_entropy",
    "hessian_product",
    "info",
    "kl_divergence",
    "load",
    "log_sigmoid",
    "log_softmax",
    "logit",
    "metrics",
    "odds",
    "one_hot",
    "path",
    "read_libsvm",
    "roc_curve",
    "sigmoid",
    "softmax",
    "summary",
    "train_test_split",
]
