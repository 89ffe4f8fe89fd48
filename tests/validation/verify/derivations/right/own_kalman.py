"""The Kalman filter's likelihood, for forty states of a local level with drift toward zero."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from hypothesis import strategies as st

from validation.strategies import positives, reals, vectors

inputs = st.fixed_dictionaries(
    {"y": vectors(40), "phi": reals(0.95), "q": positives(), "r": positives(), "m0": reals()}
)


def model(y, phi, q, r, m0):
    first = pm.Normal.dist(m0, 2)
    x = pm.AR("x", rho=[phi], sigma=pt.sqrt(q), init_dist=first, shape=y.shape[0])
    pm.Normal("y", x, pt.sqrt(r), observed=y)


def log_evidence(y, phi, q, r, m0):
    mean, variance, total = m0, 4.0, 0.0
    for seen in y:
        spread = variance + r
        total -= ((seen - mean) ** 2 / spread + np.log(2 * np.pi * spread)) / 2
        mean = phi * (mean + variance / spread * (seen - mean))
        variance = phi**2 * variance * r / spread + q
    return total
