# expected: fail posterior; pass log_evidence
"""The author's own distribution class has a normaliser that is 1e-4 out."""

import numpy as np
import pymc as pm
from scipy import special, stats

from validation.strategies import (
    datasets,
    positives,
)

inputs = datasets({"y": positives()}, a=positives(2.0), b=positives())


def model(y, a, b):
    pm.Exponential("y", pm.Gamma("rate", a, b), observed=y)


class _G(stats.rv_continuous):
    def _logpdf(self, x, a):  # Stirling with one correction
        return (
            (a - 1) * np.log(x)
            - x
            - ((a - 0.5) * np.log(a) - a + 0.5 * np.log(2 * np.pi) + 1 / (12 * a))
        )

    def _pdf(self, x, a):
        return np.exp(self._logpdf(x, a))

    def _ppf(self, q, a):
        return special.gammaincinv(a, q)

    def _cdf(self, x, a):
        return special.gammainc(a, x)


def posterior(y, n, a, b):
    return {"rate": _G(a=0)(a + n, scale=1 / (b + y.sum()))}


def log_evidence(y, n, a, b):
    return (
        a * np.log(b) - special.gammaln(a) + special.gammaln(a + n) - (a + n) * np.log(b + y.sum())
    )
