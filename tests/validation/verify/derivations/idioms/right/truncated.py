"""A normal mean by inverting its distribution function."""

from scipy.special import ndtri

family = "normal_known_variance"


def step(y, n, m, v, sigma2, rng):
    precision = 1 / v + n / sigma2
    centre = (m / v + y.sum() / sigma2) / precision
    return {"mu": centre + ndtri(rng.uniform(0, 1)) / precision**0.5}
