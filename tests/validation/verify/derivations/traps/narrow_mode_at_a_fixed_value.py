# expected: pass log_evidence posterior_mean
"""A prior with a spike of width 1e-4, written as a potential, so that it has no draws."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from hypothesis import strategies as st
from scipy import special as sp
from scipy import stats

from validation.strategies import datasets, positives, reals

inputs = datasets({"y": reals(2)}, c=st.floats(2.1, 2.9), sig=positives(8, 12))


def model(y, c, sig):
    mu = pm.Flat("mu")
    pm.Potential(
        "prior",
        pt.logaddexp(
            np.log(0.7) + pm.logp(pm.Normal.dist(0, 1), mu),
            np.log(0.3) + pm.logp(pm.Normal.dist(c, 1e-4), mu),
        ),
    )
    pm.Normal("y", mu, sig, observed=y)


normalised = True


def _p(y, c, sig):
    n = len(y)
    m = np.array([0, c])
    t = np.array([1, 1e-8])
    v = 1 / (1 / t + n / sig**2)
    logs = np.log([0.7, 0.3]) + [
        stats.multivariate_normal(np.full(n, a), sig**2 * np.eye(n) + b).logpdf(y)
        for a, b in zip(m, t, strict=False)
    ]
    return logs, v * (m / t + y.sum() / sig**2)


def log_evidence(y, c, sig):
    return sp.logsumexp(_p(y, c, sig)[0])


def posterior_mean(y, c, sig):
    logs, m = _p(y, c, sig)
    return {"mu": sp.softmax(logs) @ m}
