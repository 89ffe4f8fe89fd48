"""Gibbs steps for regression with a horseshoe prior, after Makalic and Schmidt (2016).

Each half-Cauchy scale is written as two inverse gammas, which makes every step conjugate.
"""

import numpy as np
import pymc as pm
from scipy import stats

from validation.strategies import datasets, positives, reals, sizes, vectors

inputs = sizes(3).flatmap(
    lambda k: datasets({"y": reals(), "X": vectors(k, reals(2))}, a=positives(1), b=positives())
)


def model(y, X, a, b):
    sigma2 = pm.InverseGamma("sigma2", a, b)
    nu = pm.InverseGamma("nu", 0.5, 1, shape=X.shape[1])
    xi = pm.InverseGamma("xi", 0.5, 1)
    lam2 = pm.InverseGamma("lam2", 0.5, 1 / nu)
    tau2 = pm.InverseGamma("tau2", 0.5, 1 / xi)
    beta = pm.Normal("beta", 0, (lam2 * tau2 * sigma2) ** 0.5)
    pm.Normal("y", X @ beta, sigma2**0.5, observed=y)


def conditionals(y, X, n, k, a, b, beta, sigma2, lam2, tau2, nu, xi):
    V = np.linalg.inv(X.T @ X + np.diag(1 / (tau2 * lam2)))
    residual, shrunk = y - X @ beta, np.sum(beta**2 / lam2)
    squares = residual @ residual + shrunk / tau2
    return {
        "beta": stats.multivariate_normal(V @ X.T @ y, sigma2 * V),
        "sigma2": stats.invgamma(a + (n + k) / 2, scale=b + squares / 2),
        "lam2": stats.invgamma(1, scale=1 / nu + beta**2 / (2 * tau2 * sigma2)),
        "tau2": stats.invgamma((k + 1) / 2, scale=1 / xi + shrunk / (2 * sigma2)),
        "nu": stats.invgamma(1, scale=1 + 1 / lam2),
        "xi": stats.invgamma(1, scale=1 + 1 / tau2),
    }
