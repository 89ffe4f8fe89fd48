# expected: pass predictive
"""The model observes log y. The claim is the distribution of y."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy import stats

from validation.strategies import (
    datasets,
    positives,
)

inputs = datasets({"y": positives()}, v=positives())


def model(y, v):
    pm.Normal("logy", pm.Normal("mu", 0, v**0.5), 1, observed=pt.log(y))


def predictive(y, n, v):
    p = 1 / v + n
    return stats.lognorm((1 + 1 / p) ** 0.5, scale=np.exp(np.log(y).sum() / p))
