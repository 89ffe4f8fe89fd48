"""Zellner's g-prior with a flat intercept and Jeffreys' variance, against the intercept alone."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from hypothesis import strategies as st
from scipy.special import gammaln

from validation.strategies import matrices, positives, reals, sizes, vectors

normalised = True
inputs = st.tuples(sizes(20, least=5), sizes(3)).flatmap(
    lambda shape: st.fixed_dictionaries(
        {"y": vectors(shape[0]), "X": matrices(*shape, reals(3)), "g": positives(1, 50)}
    )
)


def applies(y, X):
    return y.std() > 0.1 and np.linalg.svdvals(X - X.mean(axis=0)).min() > 0.3


def reference_priors():
    alpha, sigma2 = pm.Flat("alpha"), pm.HalfFlat("sigma2")
    pm.Potential("jeffreys", -pt.log(sigma2))
    return alpha, sigma2


def model(y, X, g):
    alpha, sigma2 = reference_priors()
    centred = X - X.mean(axis=0)
    beta = pm.MvNormal("beta", pt.zeros(X.shape[1]), tau=centred.T @ centred / (g * sigma2))
    pm.Normal("y", alpha + centred @ beta, pt.sqrt(sigma2), observed=y)


def null_model(y):
    alpha, sigma2 = reference_priors()
    pm.Normal("y", alpha, pt.sqrt(sigma2), observed=y)


def log_bayes_factor(y, X, n, k, g):
    X, y = X - X.mean(axis=0), y - y.mean()
    r2 = y @ X @ np.linalg.lstsq(X, y)[0] / (y @ y)
    return (n - 1 - k) / 2 * np.log1p(g) - (n - 1) / 2 * np.log1p(g * (1 - r2))


def log_evidence(y, X, n, k, g):
    null = gammaln((n - 1) / 2) - (n - 1) / 2 * np.log(np.pi * n * y.var()) - np.log(n) / 2
    return null + log_bayes_factor(y, X, n, k, g)
