"""A normal's precision, by way of SciPy's stored generator."""

import numpy as np
from numpy.random import normal
from scipy import stats

family = "normal_semi_conjugate"


def step(tau, y, n, m, v, a, b):
    precision = 1 / v + n * tau
    mu = normal((m / v + tau * y.sum()) / precision, precision**-0.5)
    return {"mu": mu, "tau": stats.gamma.rvs(a + n / 2, scale=1 / (b + np.sum((y - mu) ** 2) / 2))}
