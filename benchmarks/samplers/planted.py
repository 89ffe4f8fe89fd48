"""Four samplers for one model, each with an error of a chosen size. NumPy simulates the model too.

mu ~ N(0, 1),  spread ~ InverseGamma(a, b),  y ~ N(mu, spread)
"""

from functools import partial
from types import ModuleType

import numpy as np
import pymc as pm
from hypothesis import strategies as st

from validation.strategies import positives, reals, sizes, vectors

FIXED = {"n": 4, "a": 3.0, "b": 2.0}  # The example on which a joint test runs.


def model(y, a, b):
    mu, spread = pm.Normal("mu", 0, 1), pm.InverseGamma("spread", a, b)
    pm.Normal("y", mu, spread**0.5, observed=y)


def prior(rng):
    return {"mu": rng.normal(), "spread": FIXED["b"] / rng.gamma(FIXED["a"])}


def data(state, rng):
    return rng.normal(state["mu"], state["spread"] ** 0.5, FIXED["n"])


def gibbs(mu, spread, y, n, a, b, rng, error):
    """The Gamma's shape is too large."""
    precision = 1 + n / spread
    mu = rng.normal(y.sum() / spread / precision, precision**-0.5)
    shape = (a + n / 2) * (1 + error)
    return {"mu": mu, "spread": (b + np.sum((y - mu) ** 2) / 2) / rng.gamma(shape)}


def metropolis(mu, spread, y, n, a, b, rng, error):
    """The Jacobian of the log scale is too large. Geweke's chain needs every parameter to move."""
    precision = 1 + n / spread
    mu = rng.normal(y.sum() / spread / precision, precision**-0.5)
    rate, new = b + np.sum((y - mu) ** 2) / 2, spread * np.exp(rng.normal())
    gain = (1 + error - (a + n / 2 + 1)) * np.log(new / spread) + rate / spread - rate / new
    return {"mu": mu, "spread": new if np.log(rng.random()) < gain else spread}


def slice_sampler(mu, spread, y, n, a, b, rng, error):
    """The slice is too deep."""

    def log_target(x):
        return -(x**2 + np.sum((y - x) ** 2) / spread) / 2

    level, left = log_target(mu) - (1 + error) * rng.exponential(), mu - rng.random()
    right = left + 1
    while log_target(left) > level:
        left -= 1
    while log_target(right) > level:
        right += 1
    while log_target(new := rng.uniform(left, right)) <= level:
        left, right = (new, right) if new < mu else (left, new)
    return {"mu": new, "spread": (b + np.sum((y - new) ** 2) / 2) / rng.gamma(a + n / 2)}


def hmc(mu, spread, y, n, a, b, rng, error):
    """The momentum is too wide for the kinetic energy."""

    def energy_and_force(q):
        squares, weight = b + np.sum((y - q[0]) ** 2) / 2, np.exp(-q[1])
        force = [np.sum(y - q[0]) * weight - q[0], squares * weight - (a + n / 2)]
        return q[0] ** 2 / 2 + (a + n / 2) * q[1] + squares * weight, np.array(force)

    q, p = np.array([mu, np.log(spread)]), (1 + error) ** 0.5 * rng.standard_normal(2)
    energy, force = energy_and_force(q)
    before = energy + p @ p / 2
    for _ in range(3):
        p = p + 0.125 * force
        energy, force = energy_and_force(q := q + 0.25 * p)
        p = p + 0.125 * force
    if np.log(rng.random()) < before - energy - p @ p / 2:
        return {"mu": q[0], "spread": np.exp(q[1])}
    return {}


def derivation(step, error):
    module = ModuleType(step.__name__)
    module.model, module.step = model, partial(step, error=error)
    module.inputs = sizes(6, least=2).flatmap(
        lambda n: st.fixed_dictionaries(
            {"y": vectors(n, reals(2)), "a": positives(2, 5), "b": positives(1, 4)}
        )
    )
    return module
