"""The textbook's models of the iris flowers (Anderson; Fisher 1936)."""

import numpy as np
from sklearn.datasets import load_iris

from softlogit import LogisticRegression, train_test_split

iris = load_iris()
petals, width = iris.data[:, 2:], iris.data[:, 3:]
species = iris.target_names[iris.target]
virginica = species == "virginica"
flower = [[5, 2]]  # petal length and width, in cm
np.set_printoptions(precision=6, suppress=True)


def show(title, model, X, y, split=False):
    X_train, X_test, y_train, y_test = (
        train_test_split(X, y, random_state=42) if split else (X, X, y, y)
    )
    model.fit(X_train, y_train)
    print(f"\n{title}\n  w {model.coef_.ravel()}\n  b {model.intercept_}")
    print(f"  {np.sum(model.predict(X_test) == y_test)} of {len(y_test)} right")
    return model


show("1. Virginica, by petal width", LogisticRegression(penalty="none"), width, virginica)
show("2. Virginica, by length and width", LogisticRegression(C=1e10), petals, virginica)
softmax = LogisticRegression(multi_class="multinomial", solver="lbfgs", C=10)
show("3. Softmax", softmax, petals, species)

model = show("4. By width, on held-out rows", LogisticRegression(), width, virginica, split=True)
grid = np.linspace(0, 3, 1000).reshape(-1, 1)
print(f"  virginica from {grid[model.predict(grid)][0, 0]:.6f} cm")

show("5. By both, on held-out rows", LogisticRegression(C=2), petals, virginica, split=True)

model = show("6. Softmax, on held-out rows", LogisticRegression(C=30), petals, species, split=True)
print(f"  {flower[0]} is {model.predict(flower)[0]}: {model.predict_proba(flower)[0]}")

model = show("7. One-vs-rest", LogisticRegression(multi_class="ovr", C=10), petals, species)
print(f"  probabilities of {flower[0]}: {model.predict_proba(flower)[0]}")

model = show("8. One-vs-one", LogisticRegression(multi_class="ovo", C=10), petals, species)
print(f"  class scores of {flower[0]}: {model.decision_function(flower)[0]}")
