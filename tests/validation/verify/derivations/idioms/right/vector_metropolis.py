"""Metropolis for all the effects at once, each with its own accept step."""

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
    def log_target(t):
        return y * t - np.exp(t) - (t - mu) ** 2 / (2 * s**2)

    new = theta + rng.uniform(-1, 1, n)
    theta = np.where(np.log(rng.random(n)) < log_target(new) - log_target(theta), new, theta)
    precision = 1 + n / s**2
    return {"theta": theta, "mu": rng.normal(theta.sum() / s**2 / precision, precision**-0.5)}
