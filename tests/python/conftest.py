import numpy as np
import pytest
from sklearn.datasets import load_iris


@pytest.fixture(scope="session")
def iris():
    X, y = load_iris(return_X_y=True)
    X.flags.writeable = y.flags.writeable = False
    return X, y


@pytest.fixture
def t8():
    """Eight rows whose fitted probabilities are 1/4 at x = 0 and 3/4 at x = 1."""
    return np.repeat([[0.0], [1.0]], 4, axis=0), np.array([0, 0, 0, 1, 0, 1, 1, 1])


@pytest.fixture
def overlapping():
    """Makes seeded problems with a finite optimum."""

    def make(classes=2, rows=300, features=4):
        rng = np.random.default_rng(classes)
        X = rng.normal(size=(rows, features))
        scores = X @ rng.normal(size=(features, classes)) / np.sqrt(features)
        return X, np.argmax(scores + rng.gumbel(size=scores.shape), axis=1)

    return make
