"""Labels by the Gumbel trick, and weights from normalised Gammas."""

import numpy as np
import pymc as pm
from hypothesis import strategies as st

from validation.strategies import positives, reals, sizes, vectors

inputs = sizes(4, least=2).flatmap(
    lambda n: st.fixed_dictionaries(
        {
            "y": vectors(n, reals(2)),
            "levels": vectors(3, reals(2)),
            "alpha": vectors(3, positives(1, 4)),
        }
    )
)


def model(y, levels, alpha):
    w = pm.Dirichlet("w", alpha, shape=3)
    z = pm.Categorical("z", w, shape=y.shape[0])
    pm.Normal("y", levels[z], 1, observed=y)


def step(w, y, n, levels, alpha, rng):
    logits = np.log(w) - (y[:, None] - levels) ** 2 / 2
    z = np.argmax(logits + rng.gumbel(size=(n, 3)), axis=1)
    gammas = rng.gamma(alpha + np.bincount(z, minlength=3))
    return {"z": z, "w": gammas / gammas.sum()}
