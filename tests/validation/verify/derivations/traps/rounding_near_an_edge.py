# expected: pass conditionals
"""A right conditional in which (2 + excess) - 2 rounds when excess is near 1e-12."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import integrate, special, stats

from validation import strategies as vs

inputs = vs.datasets({"y": vs.reals(3)}, rate=vs.positives(0.2, 1))


def model(y, rate):
    nu = 2 + pm.Gamma("excess", 4, rate)
    lam = pm.InverseGamma("lam", nu / 2, (nu - 2) / 2, shape=y.shape[0])
    pm.Normal("y", 0, pt.sqrt(lam), observed=y)


def _kernel(excess, lam, rate):
    nu, n = 2 + excess, len(lam)
    mixing = (
        n * nu / 2 * np.log((nu - 2) / 2)
        - (nu + 2) / 2 * np.log(lam).sum()
        - (nu - 2) / 2 * (1 / lam).sum()
    )
    return mixing - n * special.gammaln(nu / 2) + 3 * np.log(excess) - rate * excess


def conditionals(lam, rate):
    u = np.linspace(-14, 9, 5000)
    logs = _kernel(np.exp(u), lam, rate) + u
    mass = special.logsumexp(logs) + np.log(u[1] - u[0])
    cumulative = integrate.cumulative_trapezoid(np.exp(logs - mass), u, initial=0)

    class Kernel(stats.rv_continuous):
        def _logpdf(self, x):
            return _kernel(x, lam, rate) - mass

        def _pdf(self, x):
            return np.exp(self._logpdf(x))

        def _cdf(self, x):
            return np.interp(np.log(x), u, cumulative)

        def _ppf(self, p):
            return np.exp(np.interp(p, cumulative, u))

    return {"excess": Kernel(a=0)()}
