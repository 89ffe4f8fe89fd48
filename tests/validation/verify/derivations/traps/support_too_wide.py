# expected: fail posterior log_evidence
"""The claims ignore the prior's bounds, and are up to 4.8e-4 out."""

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
    return (
        -np.log(16)
        - (n - 1) / 2 * np.log(2 * np.pi)
        - np.log(n) / 2
        - ((y - y.mean()) ** 2).sum() / 2
    )
