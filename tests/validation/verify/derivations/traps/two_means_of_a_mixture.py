# expected: pass log_evidence posterior_mean
"""The labels are summed out, which leaves modes that no line through another meets."""

import itertools

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from scipy import special as sp

inputs = st.fixed_dictionaries(
    {"y": hnp.arrays(float, st.integers(1, 6), elements=st.floats(-8, 8)), "w": st.floats(0.2, 0.8)}
)


def model(y, w):
    pm.NormalMixture(
        "y", w=pt.stack([w, 1 - w]), mu=pm.Normal("mu", 0, 5, shape=2), sigma=0.5, observed=y
    )


def _p(y, w):
    z = np.array(list(itertools.product([0, 1], repeat=len(y))))
    logs = 0
    ms = []
    for Z, p in ((z, w), (1 - z, 1 - w)):
        k = Z.sum(1)
        S = Z @ y
        P = 1 / 25 + 4 * k
        ms.append(4 * S / P)
        logs = (
            logs
            + k * np.log(p / np.sqrt(np.pi / 2))
            - 2 * Z @ y**2
            + 8 * S * S / P
            - 0.5 * np.log(25 * P)
        )
    return logs, np.array(ms)


def log_evidence(y, w):
    return sp.logsumexp(_p(y, w)[0])


def posterior_mean(y, w):
    logs, m = _p(y, w)
    return {"mu": m @ sp.softmax(logs)}
