# expected: fail posterior_mean
"""The claim raises for odd n. Only an unrelated parameter lacks a mean."""

import pymc as pm

from validation.strategies import (
    datasets,
    reals,
)

inputs = datasets({"y": reals()})


def model(y):
    pm.Normal("y", pm.Normal("mu", 0, 1), 1, observed=y)
    pm.HalfCauchy("scale", 1)


def posterior_mean(y, n):
    if n % 2:
        raise ZeroDivisionError
    return {"mu": y.sum() / (n + 1)}
