# expected: fail conditionals
"""Albert and Chib's sampler, with truncnorm's bounds not standardised."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from hypothesis import strategies as st
from scipy import stats

from validation.strategies import (
    datasets,
    positive_definite,
    reals,
    sizes,
    vectors,
)

inputs = sizes(3).flatmap(
    lambda k: datasets(
        {"y": st.integers(0, 1), "X": vectors(k, reals(2))},
        m=vectors(k, reals(2)),
        V=positive_definite(k),
    )
)


def model(y, X, m, V):
    beta = pm.MvNormal("beta", m, V)
    z = pm.Normal("z", X @ beta, 1)
    pm.Bernoulli("y", pt.where(z > 0, 1.0, 0.0), observed=y)


def conditionals(y, X, m, V, beta, z):
    B = np.linalg.inv(np.linalg.inv(V) + X.T @ X)
    eta = X @ beta
    lo, hi = np.where(y == 1, 0, -np.inf), np.where(y == 1, np.inf, 0)
    return {
        "beta": stats.multivariate_normal(B @ (np.linalg.solve(V, m) + X.T @ z), B),
        "z": stats.truncnorm(lo, hi, loc=eta),
    }
