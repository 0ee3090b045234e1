"""scikit-learn's own installed tests of logistic regression, pointed at our classes.

The tables name, by pattern, those that meet a difference which docs/scikit-learn.md lists. All the
others run as they are.
"""

import importlib
import re
import warnings
from unittest import mock

import pytest
import sklearn

import softlogit
from softlogit._logistic import Logistic

if not sklearn.__version__.startswith("1.9."):
    pytest.skip("the differences below are those from scikit-learn 1.9", allow_module_level=True)

OURS = ("LogisticRegression", "LogisticRegressionCV", "SGDClassifier")
with (
    mock.patch.multiple("sklearn.linear_model", **{n: getattr(softlogit, n) for n in OURS}),
    warnings.catch_warnings(action="ignore", category=pytest.PytestUnknownMarkWarning),
):
    upstream = importlib.import_module("sklearn.linear_model.tests.test_logistic")

pytestmark = pytest.mark.filterwarnings("ignore")
globals().update(
    (name, test)
    for name, test in vars(upstream).items()
    if name.startswith("test_") and "array_api" not in name  # whose fixtures are private
)

# Their tol bounds the gradient. Ours bounds the gap, which goes as its square.
PASS_WITH_TOL_SQUARED = [
    r"logistic_glmnet\[newton-cholesky\]",
    "logistic_regression_solvers_multiclass",
    "logistic_regression_solvers_multiclass_unpenalized",
    r"logistic_regression_sample_weights\[(lbfgs|newton-cg|sag|saga)-.*",
    "LogisticRegressionCV_on_folds",
    "consistency_path",
    r"LogisticRegression_elastic_net_objective\[.*-100.0\]",
    r"elastic_net_vs_l1_l2\[(100|1000000.0)\]",
]

PASS_WITH_ANY_WORDING = [
    "inconsistent_input",
    "nan",
    r"max_iter\[(sag|newton-cholesky).*",
    r"max_iter\[(newton-cg|liblinear).*[01]\]",
]

# These turn on where, within our tol, a fit happens to stop.
MAY_FAIL = [
    r"logistic_glmnet\[lbfgs\]",
    r"max_iter\[(newton-cg|liblinear|lbfgs).*[23]\]",
    "scores_attribute_layout_elasticnet",
]

FAIL = {
    "internals": [
        "logistic_cv_multinomial_score",
        "logreg_predict_proba_multinomial",
        "newton_cholesky_fallback_to_lbfgs",
    ],
    "coefficients are float64": [r"dtype_match\[(?!.*liblinear).*"],
    "liblinear runs auto": [
        "liblinear_dual_random_state",
        "liblinear_multiclass_raises",
        "liblinear_with_large_values",
    ],
    "we accept what scikit-learn refuses": [
        "check_solver_option",
        "elasticnet_l1_ratio_err_helpful",
        r"large_sparse_matrix\[.*(liblinear|sag).*",
    ],
    "no warning of a deprecated or overridden keyword": [
        "l1_ratio_non_elasticnet",
        "l1_ratio_None_deprecated",
        "logisticregression_warns_with_n_jobs",
        "logisticregressioncv_warns_with_use_legacy_attributes",
        "lr_penalty_l1ratio_incompatible",
        "lr_scoring_warns",
        "penalty_deprecated",
        "penalty_none",
    ],
    "a score of 0 is positive": ["liblinear_decision_function_zero"],
    "max_iter is at least 1": ["zero_max_iter"],
    "a fold must train on two classes": [r"logistic_cv_folds_with_classes_missing\[2.*"],
    "no callbacks": ["logistic_regression_callback_.*"],
}


def is_among(test, patterns):
    names = test.name, test.originalname
    return any(re.fullmatch(f"test_{pattern}", name) for pattern in patterns for name in names)


def with_tol_squared(settings):
    return lambda model: settings(model) | {"tol": (model.tol or 1e-6) ** 2}


def with_any_wording(expect):
    return lambda category, match=None: expect(category)


@pytest.fixture(autouse=True)
def _allow_for_differences(request, monkeypatch):
    if is_among(request.node, PASS_WITH_TOL_SQUARED):
        monkeypatch.setattr(
            Logistic, "_shared_settings", with_tol_squared(Logistic._shared_settings)
        )
    if is_among(request.node, PASS_WITH_ANY_WORDING):
        for name in ("raises", "warns"):
            monkeypatch.setattr(pytest, name, with_any_wording(getattr(pytest, name)))
    if is_among(request.node, MAY_FAIL):
        request.applymarker(pytest.mark.xfail(reason="the meaning of tol", strict=False))
    for reason, patterns in FAIL.items():
        if is_among(request.node, patterns):
            request.applymarker(pytest.mark.xfail(reason=reason))


@pytest.fixture
def global_random_seed():
    return 42
