# expected: error would change the density of
"""The prior depends on the covariates, so one more row would change it."""

import pymc as pm
import pytensor.tensor as pt
from hypothesis import strategies as st
from scipy import stats

from validation.strategies import (
    positives,
    vectors,
)


@st.composite
def _ex(draw):
    n = draw(st.integers(2, 10))
    return {
        "y": draw(vectors(n)),
        "x": draw(vectors(n, positives())),
        "x_new": draw(vectors(1, positives())),
        "g": draw(positives()),
    }


inputs = _ex()


def model(y, x, g):
    beta = pm.Normal("beta", 0, pt.sqrt(g / (x**2).sum()))
    pm.Normal("y", beta * x, 1, observed=y)


def posterior(y, x, g):
    v = g / (1 + g) / (x @ x)
    return {"beta": stats.norm(v * (x @ y), v**0.5)}


def predictive(y, x, g, x_new):
    v = g / (1 + g) / (x @ x)
    return stats.norm(v * (x @ y) * x_new[0], (1 + v * x_new[0] ** 2) ** 0.5)
