# expected: pass conditionals
"""Park and Casella (2008), with a proper prior on sigma2. The paper's conditional is for 1/tau2."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import stats

from validation.strategies import (
    datasets,
    positives,
    reals,
    sizes,
    vectors,
)

inputs = sizes(3).flatmap(
    lambda k: datasets(
        {"y": reals(), "X": vectors(k, reals(2))}, lam=positives(), a=positives(1), b=positives()
    )
)


def model(y, X, lam, a, b):
    sigma2 = pm.InverseGamma("sigma2", a, b)
    tau2 = pm.Exponential("tau2", lam**2 / 2, shape=X.shape[1])
    pm.Deterministic("inv_tau2", 1 / tau2)
    beta = pm.Normal("beta", 0, pt.sqrt(sigma2 * tau2))
    pm.Normal("y", X @ beta, pt.sqrt(sigma2), observed=y)


def conditionals(y, X, n, k, lam, a, b, beta, sigma2, tau2):
    Ainv = np.linalg.inv(X.T @ X + np.diag(1 / tau2))
    r = y - X @ beta
    mu = np.sqrt(lam**2 * sigma2 / beta**2)
    return {
        "beta": stats.multivariate_normal(Ainv @ X.T @ y, sigma2 * Ainv),
        "sigma2": stats.invgamma(a + (n + k) / 2, scale=b + (r @ r + beta @ (beta / tau2)) / 2),
        "inv_tau2": stats.invgauss(mu / lam**2, scale=lam**2),
    }
