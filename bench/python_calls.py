"""Times small and large calls through Python, beside scikit-learn's and SciPy's."""

import statistics
import time
import warnings

import numpy as np
import scipy.special
from sklearn import datasets, linear_model

import softlogit


def median_seconds(call, budget=0.5):
    time.sleep(0.2)  # lets the other side's idle threads stop spinning
    call()
    times, end = [], time.perf_counter() + budget
    while len(times) < 5 or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def compare(name, call, ours, theirs):
    own, peer = (median_seconds(lambda side=side: call(side)) for side in (ours, theirs))
    print(f"{name:36}{own * 1e3:12.4f}{peer * 1e3:12.4f}{peer / own:8.1f}")


def main():
    warnings.simplefilter("ignore")  # scikit-learn's default fit of iris does not converge
    rng = np.random.default_rng(0)
    X, y = datasets.load_iris(return_X_y=True)
    many = X[rng.integers(len(X), size=1_000_000)]
    scores = rng.normal(size=(1_000_000, 10))
    modules = softlogit, linear_model

    print(f"{'median, in ms':36}{'softlogit':>12}{'peer':>12}{'ratio':>8}")
    compare("fit, iris", lambda side: side.LogisticRegression().fit(X, y), *modules)
    for classes, labels in ((3, y), (2, y == 2)):
        models = [side.LogisticRegression().fit(X, labels) for side in modules]
        for name, rows in (("1 row", X[:1]), ("1M rows", many)):
            title = f"predict_proba, {classes} classes, {name}"
            compare(title, lambda model, rows=rows: model.predict_proba(rows), *models)
    compare("softmax, 1M x 10", lambda side: side.softmax(scores, axis=1), softlogit, scipy.special)


if __name__ == "__main__":
    main()
