"""A binomial's unknown total, as the count that was seen plus a Poisson number that were not."""

import pymc as pm
from hypothesis import strategies as st

from validation.strategies import counts, positives, vectors

inputs = st.fixed_dictionaries(
    {"y": vectors(1, counts(4)), "lam": positives(2, 8), "p": positives(0.2, 0.7)}
)


def model(y, lam, p):
    pm.Binomial("y", pm.Poisson("total", lam), p, observed=y)


def draw(y, lam, p, rng):
    return {"total": y[0] + rng.poisson(lam * (1 - p))}
