"""A draw that remembers a twentieth of a rotated state."""

import numpy as np

family = "regression_known_noise"


def _posterior(y, X, m, V, sigma2):
    P = np.linalg.inv(V) + X.T @ X / sigma2
    return np.linalg.solve(P, np.linalg.solve(V, m) + X.T @ y / sigma2), P


def step(beta, y, X, k, m, V, sigma2, rng):
    mean, P = _posterior(y, X, m, V, sigma2)
    root = np.linalg.cholesky(P).T
    white = 0.05 * np.roll(root @ (beta - mean), 1) + 0.9975**0.5 * rng.normal(size=k)
    return {"beta": mean + np.linalg.solve(root, white)}
