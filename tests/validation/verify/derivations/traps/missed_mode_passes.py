# expected: fail posterior
"""The claim drops a second mode that holds about 8% of the mass."""

import pymc as pm
from scipy import stats

from validation.strategies import (
    datasets,
    positives,
    reals,
)

inputs = datasets({"y": reals(3.0)}, s=positives(20.0, 40.0))


def model(y, s):
    mu = pm.NormalMixture("mu", w=[0.9, 0.1], mu=[0.0, 10.0], sigma=[0.3, 0.3])
    pm.Normal("y", mu, s, observed=y)


def posterior(y, n, s):
    p = 1 / 0.09 + n / s**2
    return {"mu": stats.norm(y.sum() / s**2 / p, p**-0.5)}
