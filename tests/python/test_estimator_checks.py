"""scikit-learn's checks of its estimator interface."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from softlogit import LogisticRegression, LogisticRegressionCV, SGDClassifier


def expected_failures(estimator):
    if not isinstance(estimator, SGDClassifier):
        return {}
    reason = "one step of weight 2 is not two steps of weight 1"
    return {f"check_sample_weight_equivalence_on_{x}_data": reason for x in ("dense", "sparse")}


@pytest.mark.filterwarnings("default")
@parametrize_with_checks(
    [LogisticRegression(), LogisticRegressionCV(Cs=3, cv=3), SGDClassifier("log_loss")],
    expected_failed_checks=expected_failures,
)
def test_check(estimator, check):
    check(estimator)
