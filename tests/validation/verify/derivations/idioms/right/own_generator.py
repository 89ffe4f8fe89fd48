"""Metropolis, with its accept step on Python's own generator."""

import random

import numpy as np

family = "gamma_poisson"


def step(rate, y, exposure, a, b, rng):
    shape, total = a + y.sum(), b + exposure.sum()
    new = rate * np.exp(rng.normal() / np.sqrt(shape))
    gain = shape * np.log(new / rate) - total * (new - rate)
    return {"rate": new if np.log(random.random()) < gain else rate}
