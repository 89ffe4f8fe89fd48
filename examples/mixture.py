"""Gibbs steps for a mixture of three normals of known variance: labels, weights and means."""

import numpy as np
import pymc as pm
from scipy import stats
from scipy.special import softmax

from validation.strategies import datasets, positives, reals, vectors

K = 3
inputs = datasets(
    {"y": reals(4)},
    rows=(1, 8),
    alpha=vectors(K, positives(0.8, 5)),
    m=reals(2),
    v=positives(1),
    sigma2=positives(0.5, 4),
)


def model(y, alpha, m, v, sigma2):
    weights = pm.Dirichlet("weights", alpha, shape=K)
    mu = pm.Normal("mu", m, v**0.5, shape=K)
    z = pm.Categorical("z", weights, shape=y.shape[0])
    pm.Normal("y", mu[z], sigma2**0.5, observed=y)


def conditionals(z, weights, mu, y, alpha, m, v, sigma2):
    member = np.eye(K)[z]
    sizes, totals = member.sum(axis=0), y @ member
    variance = 1 / (1 / v + sizes / sigma2)
    fit = stats.norm.logpdf(y[:, None], mu, np.sqrt(sigma2))
    return {
        "z": softmax(np.log(weights) + fit, axis=1),
        "weights": stats.dirichlet(alpha + sizes),
        "mu": stats.norm(variance * (m / v + totals / sigma2), np.sqrt(variance)),
    }
