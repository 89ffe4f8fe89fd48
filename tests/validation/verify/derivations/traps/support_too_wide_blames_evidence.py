# expected: fail posterior; pass log_evidence
"""The posterior ignores the prior's bounds. The evidence is right."""

import numpy as np
import pymc as pm
from scipy import stats

from validation.strategies import (
    datasets,
    reals,
)

inputs = datasets({"y": reals(5.0)})


def model(y):
    pm.Normal("y", pm.Uniform("mu", -8, 8), 1, observed=y)


def posterior(y, n):
    return {"mu": stats.norm(y.mean(), n**-0.5)}


def log_evidence(y, n):
    mass = stats.norm.cdf((8 - y.mean()) * n**0.5) - stats.norm.cdf((-8 - y.mean()) * n**0.5)
    return (
        -np.log(16)
        - (n - 1) / 2 * np.log(2 * np.pi)
        - np.log(n) / 2
        - ((y - y.mean()) ** 2).sum() / 2
        + np.log(mass)
    )
