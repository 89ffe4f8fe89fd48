"""A Gibbs draw along a random direction, or at times a reflection through the mean."""

import numpy as np

family = "regression_known_noise"


def step(beta, y, X, k, m, V, sigma2, rng):
    P = np.linalg.inv(V) + X.T @ X / sigma2
    mean = np.linalg.solve(P, np.linalg.solve(V, m) + X.T @ y / sigma2)
    if rng.random() < 0.2:
        return {"beta": 2 * mean - beta}
    way = rng.normal(size=k)
    precision = way @ P @ way
    return {"beta": beta + way * rng.normal(way @ P @ (mean - beta) / precision, precision**-0.5)}
