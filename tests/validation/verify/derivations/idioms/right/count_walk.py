"""A random walk on a binomial's unknown total."""

import numpy as np
import pymc as pm
from hypothesis import strategies as st
from scipy.special import gammaln

from validation.strategies import counts, positives, vectors

inputs = st.fixed_dictionaries(
    {"y": vectors(2, counts(4)), "lam": positives(2, 8), "p": positives(0.2, 0.7)}
)


def model(y, lam, p):
    total = pm.Poisson("total", lam)
    pm.Binomial("y", total, p, observed=y)


def _log_target(t, y, lam, p):
    if t < y.max():
        return -np.inf
    return t * np.log(lam * (1 - p) ** 2) + gammaln(t + 1) - gammaln(t - y + 1).sum()


def step(total, y, lam, p, rng):
    new = total + (1 if rng.random() < 0.5 else -1)
    gain = _log_target(new, y, lam, p) - _log_target(total, y, lam, p)
    return {"total": new if np.log(rng.random()) < gain else total}
