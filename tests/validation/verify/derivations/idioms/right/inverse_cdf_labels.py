"""Weights by SciPy with no generator, and labels by cumulative sums."""

import numpy as np
import pymc as pm
from hypothesis import strategies as st
from scipy import stats

from validation.strategies import positives, reals, sizes, vectors

inputs = sizes(4, least=2).flatmap(
    lambda n: st.fixed_dictionaries(
        {
            "y": vectors(n, reals(2)),
            "levels": vectors(3, reals(2)),
            "alpha": vectors(3, positives(1, 4)),
        }
    )
)


def model(y, levels, alpha):
    w = pm.Dirichlet("w", alpha, shape=3)
    z = pm.Categorical("z", w, shape=y.shape[0])
    pm.Normal("y", levels[z], 1, observed=y)


def step(z, y, n, levels, alpha):
    w = stats.dirichlet(alpha + np.bincount(z, minlength=3)).rvs()[0]
    p = w * np.exp(-((y[:, None] - levels) ** 2) / 2)
    edges = p.cumsum(axis=1) / p.sum(axis=1, keepdims=True)
    return {"w": w, "z": (np.random.rand(n, 1) > edges[:, :2]).sum(axis=1)}
