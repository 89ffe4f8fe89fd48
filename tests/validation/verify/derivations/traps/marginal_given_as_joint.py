# expected: error collapsed =
"""posterior_logpdf leaves out parameters that the joint density depends on."""

import numpy as np
import pymc as pm

from validation.strategies import (
    datasets,
    positives,
    reals,
)

inputs = datasets({"y": reals(), "sigma": positives()})


def applies(n):
    return 3 <= n <= 10


def model(y, sigma):
    mu, tau = pm.Flat("mu"), pm.HalfFlat("tau")
    theta = pm.Normal("theta", mu, tau, shape=y.shape[0])
    pm.Normal("y", theta, sigma, observed=y)


def posterior_logpdf(y, sigma, tau):
    v = sigma**2 + tau**2
    V = 1 / np.sum(1 / v)
    mu_hat = V * np.sum(y / v)
    return np.log(V) / 2 - np.sum(np.log(v) + (y - mu_hat) ** 2 / v) / 2
