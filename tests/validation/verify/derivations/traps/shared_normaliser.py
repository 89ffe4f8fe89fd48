# expected: fail log_evidence posterior_logpdf
"""Both claims share a normaliser that is 1.7e-4 out."""

import numpy as np
import pymc as pm
from scipy import special, stats

from validation.strategies import (
    datasets,
    positives,
    reals,
)

inputs = datasets({"y": reals()}, a=positives(2.0), b=positives())


def model(y, a, b):
    s2 = pm.InverseGamma("sigma2", a, b)
    pm.Normal("y", pm.Normal("mu", 0, s2**0.5), s2**0.5, observed=y)


def _lgamma(x):  # Stirling, one correction term
    return (x - 0.5) * np.log(x) - x + 0.5 * np.log(2 * np.pi) + 1 / (12 * x)


def _up(y, n, a, b):
    return y.sum() / (n + 1), a + n / 2, b + ((y**2).sum() - y.sum() ** 2 / (n + 1)) / 2


def posterior_logpdf(y, n, a, b, mu, sigma2):
    m, an, bn = _up(y, n, a, b)
    return (
        stats.norm.logpdf(mu, m, (sigma2 / (n + 1)) ** 0.5)
        + an * np.log(bn)
        - _lgamma(an)
        - (an + 1) * np.log(sigma2)
        - bn / sigma2
    )


def log_evidence(y, n, a, b):
    _m, an, bn = _up(y, n, a, b)
    return (
        -n / 2 * np.log(2 * np.pi)
        - np.log(n + 1) / 2
        + a * np.log(b)
        - an * np.log(bn)
        + _lgamma(an)
        - special.gammaln(a)
    )
