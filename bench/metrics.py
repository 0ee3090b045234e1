"""Times the metrics, the split and the building blocks, beside scikit-learn's and SciPy's."""

import numpy as np
import scipy.special
from python_calls import compare
from sklearn import metrics, model_selection

import softlogit


def peer_metrics(y, p):
    """The figures of `softlogit.metrics`. Precision and recall follow from the confusion matrix."""
    metrics.confusion_matrix(y, p.argmax(axis=1))
    metrics.log_loss(y, p)
    metrics.roc_auc_score(y, p[:, 1] if p.shape[1] == 2 else p, multi_class="ovr")


def race(name, ours, theirs, *arguments, **keywords):
    compare(name, lambda function: function(*arguments, **keywords), ours, theirs)


def main():
    rng = np.random.default_rng(0)
    print(f"{'median, in ms':36}{'softlogit':>12}{'peer':>12}{'ratio':>8}")
    for rows in (100, 1_000_000):
        scores = rng.normal(size=(rows, 10))
        noisy = scores + rng.gumbel(size=scores.shape)
        p, y = softlogit.softmax(scores[:, :2]), noisy[:, :2].argmax(axis=1)
        race(f"metrics, {rows} x 2", softlogit.metrics, peer_metrics, y, p)
        race(f"ROC curve, {rows}", softlogit.roc_curve, metrics.roc_curve, y, p[:, 1])
        splits = softlogit.train_test_split, model_selection.train_test_split
        race(f"stratified split, {rows}", *splits, y, stratify=y, random_state=0)
        p, y = softlogit.softmax(scores[:100_000]), noisy[:100_000].argmax(axis=1)
        race(f"metrics, {len(y)} x 10", softlogit.metrics, peer_metrics, y, p)
        race(f"sigmoid, {rows} x 10", softlogit.sigmoid, scipy.special.expit, scores)


if __name__ == "__main__":
    main()
