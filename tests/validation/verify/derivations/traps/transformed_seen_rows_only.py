# expected: fail predictive_logpdf
"""The claim is constant in y_new, so it cannot be a density."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from validation.strategies import (
    datasets,
    positives,
    reals,
)

inputs = datasets({"y": positives(), "start": reals()}, a=positives(1.0), m=positives()).map(
    lambda e: {k: v for k, v in e.items() if not k.startswith("start")}
)


def model(y, a, m):
    theta = pm.Pareto(
        "theta",
        a,
        m,
        default_transform=pm.distributions.transforms.Interval(
            bounds_fn=lambda *_: (pt.maximum(m, (y / 60).max()), None)
        ),
    )
    pm.Uniform("hours", 0, theta, observed=y / 60)


normalised = True


def predictive_logpdf(y, n, a, m, y_new):
    return np.log((a + n) / (a + n + 1) / max(m, y.max() / 60))
