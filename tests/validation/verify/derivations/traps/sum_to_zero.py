# expected: pass posterior posterior_mean log_evidence
"""Group effects that sum to zero."""

import numpy as np
import pymc as pm
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from scipy import stats

inputs = st.fixed_dictionaries(
    {
        "y": hnp.arrays(float, 4, elements=st.floats(-5, 5)),
        "s": st.floats(0.3, 3),
        "t": st.floats(0.3, 3),
    }
)


def model(y, s, t):
    pm.modelcontext(None).add_coord("g", list("abcd"))
    mu = pm.Normal("mu", 0, 2)
    a = pm.ZeroSumNormal("a", sigma=t, dims="g")
    pm.Normal("y", mu + a, s, observed=y, dims="g")


def posterior(y, s, t):
    return {
        "a": stats.norm(
            t * t / (t * t + s * s) * (y - y.mean()), np.sqrt(0.75 / (1 / t**2 + 1 / s**2))
        )
    }


def posterior_mean(y, s):
    return {"mu": y.sum() / s**2 / (0.25 + 4 / s**2)}


def log_evidence(y, s, t):
    return stats.multivariate_normal(
        np.zeros(4), 4 + t * t * (np.eye(4) - 0.25) + s * s * np.eye(4)
    ).logpdf(y)
