"""A random walk that is reflected at zero."""

import numpy as np

family = "gamma_poisson"


def step(rate, y, exposure, a, b, rng):
    shape, total = a + y.sum(), b + exposure.sum()
    new = abs(rate + 2 * np.sqrt(shape) / total * rng.normal())
    chance = (new / rate) ** (shape - 1) * np.exp(total * (rate - new))
    return {"rate": new if rng.random() < chance else rate}
