"""A walk that only goes up or stays, with a jump back to the start: not reversible."""

import numpy as np
import pymc as pm
from hypothesis import strategies as st

from validation.strategies import reals, vectors

inputs = st.fixed_dictionaries({"y": vectors(2, reals(1)), "levels": vectors(4, reals(1))})


def model(y, levels):
    pm.Normal("y", levels[pm.DiscreteUniform("j", 0, 3)], 1, observed=y)


def step(j, y, levels, rng):
    p = np.exp(-((y[:, None] - levels) ** 2).sum(axis=0) / 2)
    return {"j": (j + rng.binomial(1, 0.98 * p.min() / p[j])) % 4}
