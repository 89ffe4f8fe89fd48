# expected: pass posterior
"""Two modes far apart, claimed as a SciPy mixture."""

import numpy as np
import pymc as pm
from scipy import special, stats

from validation.strategies import (
    datasets,
    positives,
    reals,
)

inputs = datasets({"y": reals(3.0)}, s=positives(20.0, 40.0))


def model(y, s):
    pm.Normal("y", pm.NormalMixture("mu", w=[0.5, 0.5], mu=[-3.0, 3.0], sigma=0.3), s, observed=y)


def posterior(y, n, s):
    m = np.array([-3.0, 3.0])
    p = 1 / 0.09 + n / s**2
    lw = [stats.multivariate_normal(np.full(n, c), s**2 * np.eye(n) + 0.09).logpdf(y) for c in m]
    return {
        "mu": stats.Mixture(
            [stats.Normal(mu=c, sigma=p**-0.5) for c in (m / 0.09 + y.sum() / s**2) / p],
            weights=special.softmax(lw),
        )
    }
