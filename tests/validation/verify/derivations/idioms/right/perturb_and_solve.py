"""Bhattacharya's draw, from n + k normals."""

import numpy as np

family = "regression_known_noise"


def draw(y, X, n, k, m, V, sigma2, rng):
    u = rng.multivariate_normal(m, V)
    v = X @ u + sigma2**0.5 * rng.standard_normal(n)
    return {"beta": u + V @ X.T @ np.linalg.solve(X @ V @ X.T + sigma2 * np.eye(n), y - v)}
