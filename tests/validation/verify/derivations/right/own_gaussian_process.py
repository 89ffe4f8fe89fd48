"""Gaussian process regression, with the function's values as parameters."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import stats

from validation.strategies import datasets, positives, reals

JITTER = 1e-6
inputs = datasets({"y": reals(3), "x": reals()}, length=positives(0.5, 3), noise=positives(0.3, 2))


def model(y, x, length, noise):
    K = pt.exp(-(((x[:, None] - x) / length) ** 2) / 2) + JITTER * pt.eye(x.shape[0])
    pm.Normal("y", pm.MvNormal("f", pt.zeros_like(x), K), noise, observed=y)


def kernel(left, right, length):
    return np.exp(-(((left[:, None] - right) / length) ** 2) / 2)


def log_evidence(y, x, n, length, noise):
    K = kernel(x, x, length) + (JITTER + noise**2) * np.eye(n)
    quadratic = y @ np.linalg.solve(K, y)
    return -(quadratic + np.linalg.slogdet(K)[1] + n * np.log(2 * np.pi)) / 2


def predictive(y, x, x_new, n, length, noise):
    cross = kernel(x, x_new, length)[:, 0]
    weights = np.linalg.solve(kernel(x, x, length) + (JITTER + noise**2) * np.eye(n), cross)
    return stats.norm(weights @ y, np.sqrt(1 + JITTER + noise**2 - weights @ cross))
