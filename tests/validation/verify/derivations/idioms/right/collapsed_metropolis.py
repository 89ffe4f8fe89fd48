"""Metropolis on the variance's marginal, and then the mean given it."""

import numpy as np

family = "normal_inverse_gamma"


def step(mu, sigma2, y, n, m, kappa, a, b, rng):
    rate = b + (n * y.var() + kappa * n / (kappa + n) * (y.mean() - m) ** 2) / 2
    new = sigma2 * rng.lognormal(0, 0.7)
    if rng.random() < (sigma2 / new) ** (a + n / 2) * np.exp(rate / sigma2 - rate / new):
        sigma2 = new
    mu = rng.normal((kappa * m + y.sum()) / (kappa + n), np.sqrt(sigma2 / (kappa + n)))
    return {"mu": mu, "sigma2": sigma2}
