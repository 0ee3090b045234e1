"""The pieces of softmax regression, and SciPy's optimiser driven by the cost and its gradient."""

import numpy as np
from scipy.optimize import minimize
from sklearn.datasets import load_iris

import softlogit

p, q = [0.1, 0.4, 0.5], [0.8, 0.15, 0.05]
print("sigmoid(-40)    ", softlogit.sigmoid(-40))
print("logit(0.75)     ", softlogit.logit(0.75))
print("odds(0.75)      ", softlogit.odds(0.75))
print("softmax         ", softlogit.softmax([709, 3, 4, 100]))
print("one-hot 2 of 1-4", softlogit.one_hot(2, [1, 2, 3, 4]))
print("cross-entropy   ", softlogit.cross_entropy(p, q))
print("KL divergence   ", softlogit.kl_divergence(p, q))

X, y = load_iris(return_X_y=True)
result = minimize(
    lambda theta: softlogit.cost_and_gradient(theta, X, y, C=1),
    np.zeros(3 * 5),  # a row a class: four coefficients, then the intercept
    jac=True,
    hessp=lambda theta, v: softlogit.hessian_product(theta, v, X, y, C=1),
    method="trust-ncg",
    options={"gtol": 1e-8},
)
print(f"least cost by SciPy     {result.fun:.9f}")
print(f"least cost by softlogit {softlogit.LogisticRegression(C=1).fit(X, y).objective_:.9f}")
