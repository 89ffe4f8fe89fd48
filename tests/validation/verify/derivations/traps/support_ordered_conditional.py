# expected: fail conditionals
"""The claim ignores the ordering, and 1e-4 of its mass is unordered."""

import numpy as np
import pymc as pm
from hypothesis import strategies as st
from scipy import stats

from validation.strategies import (
    reals,
    vectors,
)

inputs = st.fixed_dictionaries(
    {"y": vectors(3, reals(0.5)).map(lambda v: v + np.array([-5.0, 0, 5]))}
)


def model(y):
    mu = pm.Normal(
        "mu", 0, 10, shape=3, transform=pm.distributions.transforms.ordered, initval=[-1.0, 0, 1]
    )
    pm.Normal("y", mu, 0.8, observed=y)


def conditionals(y):
    p = 1 / 100 + 1 / 0.64
    return {"mu": stats.norm(y / 0.64 / p, p**-0.5)}
