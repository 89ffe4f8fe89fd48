"""One coefficient, picked at random."""

import numpy as np

family = "regression_known_noise"


def _posterior(y, X, m, V, sigma2):
    P = np.linalg.inv(V) + X.T @ X / sigma2
    return np.linalg.solve(P, np.linalg.solve(V, m) + X.T @ y / sigma2), P


def step(beta, y, X, k, m, V, sigma2, rng):
    mean, P = _posterior(y, X, m, V, sigma2)
    j = rng.integers(k)
    beta[j] = rng.normal(beta[j] - P[j] @ (beta - mean) / P[j, j], P[j, j] ** -0.5)
    return {"beta": beta}
