# expected: pass log_evidence
"""A second mode holds about 8% of the mass."""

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
    mu = pm.NormalMixture("mu", w=[0.9, 0.1], mu=[0.0, 10.0], sigma=[0.3, 0.3])
    pm.Normal("y", mu, s, observed=y)


def log_evidence(y, n, s):
    return special.logsumexp(
        np.log([0.9, 0.1])
        + [
            stats.multivariate_normal(np.full(n, c), s**2 * np.eye(n) + 0.09).logpdf(y)
            for c in (0, 10)
        ]
    )
