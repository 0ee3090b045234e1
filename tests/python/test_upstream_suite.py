"""scikit-learn's own installed tests of logistic regression, pointed at our classes."""

import importlib
from unittest import mock

import pytest
import sklearn

import softlogit

if not sklearn.__version__.startswith("1.9."):
    pytest.skip("the differences below are those from scikit-learn 1.9", allow_module_level=True)

OURS = ("LogisticRegression", "LogisticRegressionCV", "SGDClassifier")
with mock.patch.multiple("sklearn.linear_model", **{n: getattr(softlogit, n) for n in OURS}):
    upstream = importlib.import_module("sklearn.linear_model.tests.test_logistic")

pytestmark = pytest.mark.filterwarnings("default")
globals().update({k: v for k, v in vars(upstream).items() if k.startswith("test_")})


@pytest.fixture
def global_random_seed():
    return 42
