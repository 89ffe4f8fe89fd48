# expected: fail predictive_logpdf
"""The model observes log y. The claim is the density of log y, not of y."""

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


def predictive_logpdf(y, n, v, y_new):
    p = 1 / v + n
    return stats.norm.logpdf(np.log(y_new), np.log(y).sum() / p, (1 + 1 / p) ** 0.5)
