# expected: fail conditionals
"""The horseshoe, with k/2 for (k + 1)/2 in the shape of tau2. The part that fails is tau2."""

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
    lambda k: datasets({"y": reals(), "X": vectors(k, reals(2))}, a=positives(1), b=positives())
)


def model(y, X, a, b):
    sigma2 = pm.InverseGamma("sigma2", a, b)
    nu = pm.InverseGamma("nu", 0.5, 1, shape=X.shape[1])
    xi = pm.InverseGamma("xi", 0.5, 1)
    lam2 = pm.InverseGamma("lam2", 0.5, 1 / nu)
    tau2 = pm.InverseGamma("tau2", 0.5, 1 / xi)
    beta = pm.Normal("beta", 0, pt.sqrt(lam2 * tau2 * sigma2))
    pm.Normal("y", X @ beta, pt.sqrt(sigma2), observed=y)


def conditionals(y, X, n, k, a, b, beta, sigma2, lam2, tau2, nu, xi):
    Ainv = np.linalg.inv(X.T @ X + np.diag(1 / (tau2 * lam2)))
    r = y - X @ beta
    return {
        "beta": stats.multivariate_normal(Ainv @ X.T @ y, sigma2 * Ainv),
        "sigma2": stats.invgamma(
            a + (n + k) / 2, scale=b + (r @ r + np.sum(beta**2 / lam2) / tau2) / 2
        ),
        "lam2": stats.invgamma(1, scale=1 / nu + beta**2 / (2 * tau2 * sigma2)),
        "tau2": stats.invgamma(k / 2, scale=1 / xi + np.sum(beta**2 / lam2) / (2 * sigma2)),
        "nu": stats.invgamma(1, scale=1 + 1 / lam2),
        "xi": stats.invgamma(1, scale=1 + 1 / tau2),
    }
