# expected: error PyTensor cannot see
"""The model branches on an input in Python. The claim is wrong when kind is 1."""

import pymc as pm
from hypothesis import strategies as st
from scipy import stats

from validation.strategies import (
    datasets,
    positives,
    reals,
)

inputs = datasets({"y": reals()}, s=positives(), kind=st.sampled_from([0, 1, 2]))


def model(y, s, kind):
    sd = s**0.5 if kind == 1 else s
    pm.Normal("y", pm.Normal("mu", 0, 1), sd, observed=y)


def posterior(y, n, s):
    p = 1 + n / s**2
    return {"mu": stats.norm(y.sum() / s**2 / p, p**-0.5)}
