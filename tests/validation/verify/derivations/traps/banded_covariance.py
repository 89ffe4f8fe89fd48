# expected: fail posterior
"""Correlations beyond lag 2 are dropped. They reach 0.15."""

import numpy as np
import pymc as pm
from hypothesis import strategies as st
from scipy import stats

from validation.strategies import (
    positives,
    vectors,
)

_T = 8
_K = np.minimum.outer(np.arange(1, _T + 1), np.arange(1, _T + 1)).astype(float)
inputs = st.fixed_dictionaries({"y": vectors(_T), "z": vectors(2), "s2": positives(1.0, 2.0)})


def model(y, z, s2):
    x = pm.MvNormal("x", np.zeros(_T), _K)
    pm.Normal("y", x, s2**0.5, observed=y)
    pm.Normal("z", pm.Normal("u", 0, 1, shape=2) + x[0], 1, observed=z)


def posterior(y, z, s2):
    e = np.eye(_T)[0]
    C = np.linalg.inv(np.linalg.inv(_K) + np.eye(_T) / s2 + np.outer(e, e))
    mean = C @ (y / s2 + e * z.sum() / 2)
    lag = abs(np.subtract.outer(np.arange(_T), np.arange(_T)))
    return {"x": stats.multivariate_normal(mean, C * (lag <= 2))}
