"""Langevin proposals, with an accept step that draws only when it must."""

import numpy as np

family = "regression_known_noise"


def _posterior(y, X, m, V, sigma2):
    P = np.linalg.inv(V) + X.T @ X / sigma2
    return np.linalg.solve(P, np.linalg.solve(V, m) + X.T @ y / sigma2), P


def step(beta, y, X, k, m, V, sigma2, rng):
    mean, P = _posterior(y, X, m, V, sigma2)
    h = 1 / np.trace(P)

    def log_flow(a, b):
        slope = P @ (a - mean)
        return -(a - mean) @ slope / 2 - np.sum((b - a + h * slope) ** 2) / (4 * h)

    new = beta - h * P @ (beta - mean) + np.sqrt(2 * h) * rng.normal(size=k)
    gain = log_flow(new, beta) - log_flow(beta, new)
    if gain >= 0 or rng.exponential() > -gain:
        return {"beta": new}
    return {}
