"""Adler's over-relaxation, one coefficient at a time."""

import numpy as np

family = "regression_known_noise"


def _posterior(y, X, m, V, sigma2):
    P = np.linalg.inv(V) + X.T @ X / sigma2
    return np.linalg.solve(P, np.linalg.solve(V, m) + X.T @ y / sigma2), P


def step(beta, y, X, k, m, V, sigma2, rng):
    mean, P = _posterior(y, X, m, V, sigma2)
    for j in range(k):
        centre = beta[j] - P[j] @ (beta - mean) / P[j, j]
        beta[j] = centre - 0.8 * (beta[j] - centre) + 0.6 * rng.normal() / P[j, j] ** 0.5
    return {"beta": beta}
