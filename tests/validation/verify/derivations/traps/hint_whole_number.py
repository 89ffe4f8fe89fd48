# expected: fail posterior_mode
"""s stands for s², which is wrong for every s but 1, whole numbers included."""

import numpy as np
import pymc as pm
from hypothesis import strategies as st

from validation.strategies import (
    positives,
    reals,
    vectors,
)

inputs = st.fixed_dictionaries(
    {"y": vectors(25, reals(3.0)), "lam": positives(2.0, 3.0), "s": positives(0.7, 0.95)}
)


def model(y, lam, s):
    pm.Normal("y", pm.Laplace("theta", 0, 1 / lam, shape=y.shape), s, observed=y)


def posterior_mode(y, lam, s):
    return {"theta": np.sign(y) * np.maximum(np.abs(y) - lam * s, 0)}
