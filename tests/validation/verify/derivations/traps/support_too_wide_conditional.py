# expected: fail conditionals
"""The step ignores the prior's upper bound, and up to 1.9e-3 of its mass is beyond it."""

import pymc as pm
from scipy import stats

from validation.strategies import (
    datasets,
    reals,
)

inputs = datasets({"y": reals(2.0)}).filter(lambda e: len(e["y"]) >= 6 and e["y"].var() > 0.5)


def model(y):
    s2 = pm.Uniform("sigma2", 0, 100)
    pm.Normal("y", pm.Normal("mu", 0, 1), s2**0.5, observed=y)


def conditionals(y, n, mu):
    return {"sigma2": stats.invgamma(n / 2 - 1, scale=((y - mu) ** 2).sum() / 2)}
