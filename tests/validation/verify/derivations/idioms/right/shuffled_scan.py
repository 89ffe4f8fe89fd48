"""Every coefficient, in a random order."""

import numpy as np

family = "regression_known_noise"


def _posterior(y, X, m, V, sigma2):
    P = np.linalg.inv(V) + X.T @ X / sigma2
    return np.linalg.solve(P, np.linalg.solve(V, m) + X.T @ y / sigma2), P


def step(beta, y, X, k, m, V, sigma2):
    mean, P = _posterior(y, X, m, V, sigma2)
    for j in np.random.permutation(k):
        beta[j] += np.random.randn() / P[j, j] ** 0.5 - P[j] @ (beta - mean) / P[j, j]
    return {"beta": beta}
