# expected: fail posterior_logpdf
"""The density is right up to min(y), where it should end, and goes on to max(y)."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import special as sp

from validation.strategies import datasets, positives

inputs = datasets({"y": positives(1, 12)}, a=positives(1), b=positives())


def model(y, a, b):
    mu = pm.Uniform("mu", 0, 20)
    r = pm.Gamma("r", a, b)
    pm.CustomDist(
        "y",
        mu,
        r,
        logp=lambda v, mu, r: pt.switch(v >= mu, pt.log(r) - r * (v - mu), -np.inf),
        observed=y,
    )


def posterior_logpdf(y, n, a, b, mu, r):
    A = a + n - 1
    B = b + y.sum()
    lo = B - n * y.min()
    if not 0 <= mu <= y.max():
        return -np.inf
    return (
        A * np.log(r)
        - r * (B - n * mu)
        - (sp.gammaln(A) - np.log(n) - A * np.log(lo) + np.log1p(-((lo / B) ** A)))
    )
