# expected: pass conditionals
"""Gibbs steps for the eight schools. The joint density has a pole at tau = 0."""

import numpy as np
import pymc as pm
from scipy import stats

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


def conditionals(y, n, sigma, mu, tau, theta):
    V = 1 / (1 / sigma**2 + 1 / tau**2)
    return {
        "theta": stats.norm(V * (y / sigma**2 + mu / tau**2), np.sqrt(V)),
        "mu": stats.norm(theta.mean(), tau / np.sqrt(n)),
    }
