"""The mean, and then Metropolis for each effect in a loop."""

import numpy as np
import pymc as pm
from hypothesis import strategies as st

from validation.strategies import counts, positives, sizes, vectors

inputs = sizes(5, least=2).flatmap(
    lambda n: st.fixed_dictionaries({"y": vectors(n, counts(6)), "s": positives(0.5, 2)})
)


def model(y, s):
    mu = pm.Normal("mu", 0, 1)
    theta = pm.Normal("theta", mu, s, shape=y.shape[0])
    pm.Poisson("y", np.exp(theta), observed=y)


def step(mu, theta, y, n, s, rng):
    precision = 1 + n / s**2
    mu = rng.normal(theta.sum() / s**2 / precision, precision**-0.5)
    for i in range(n):
        pair = np.array([theta[i], theta[i] + rng.standard_t(5)])
        old, new = y[i] * pair - np.exp(pair) - (pair - mu) ** 2 / (2 * s**2)
        if new > old or rng.random() < np.exp(new - old):
            theta[i] = pair[1]
    return {"mu": mu, "theta": theta}
