"""Albert and Chib's probit sampler, whose utilities the model lacks."""

import pymc as pm
from hypothesis import strategies as st
from scipy.special import ndtr, ndtri

from validation.strategies import counts, reals, sizes, vectors

inputs = sizes(5, least=2).flatmap(
    lambda n: st.fixed_dictionaries({"y": vectors(n, counts(1)), "x": vectors(n, reals(2))})
)


def model(y, x):
    pm.Bernoulli("y", pm.math.invprobit(pm.Normal("beta", 0, 1) * x), observed=y)


def step(beta, y, x, n, rng):
    sign = 2 * y - 1
    utility = beta * x - sign * ndtri(rng.random(n) * ndtr(sign * beta * x))
    precision = 1 + x @ x
    return {"beta": rng.normal(x @ utility / precision, precision**-0.5)}
