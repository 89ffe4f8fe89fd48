"""Random intercepts with two unknown variances. The author integrates those on a grid."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp

from validation.strategies import matrices, positives, reals, sizes

inputs = st.tuples(sizes(7, least=2), sizes(5, least=2)).flatmap(
    lambda shape: st.fixed_dictionaries(
        {"Y": matrices(*shape, reals(4)), "v": positives(), "a": positives(1, 6), "b": positives()}
    )
)


def model(Y, v, a, b):
    mu = pm.Normal("mu", 0, pt.sqrt(v))
    between, within = pm.InverseGamma("between", a, b), pm.InverseGamma("within", a, b)
    u = pm.Normal("u", 0, pt.sqrt(between), shape=Y.shape[0])
    pm.Normal("Y", mu + u[:, None], pt.sqrt(within), observed=Y)


def log_evidence(Y, v, a, b):
    groups, repeats = Y.shape
    logs = np.arange(-9, 24, 0.125)
    prior = stats.invgamma.logpdf(np.exp(logs), a, scale=b) + logs + np.log(0.125)
    within = np.exp(logs)
    of_means = within + repeats * within[:, None]
    of_total = of_means + Y.size * v
    means = Y.mean(axis=1)
    minus_twice = (
        Y.size * np.log(2 * np.pi)
        + (Y.size - groups) * np.log(within)
        + ((Y - means[:, None]) ** 2).sum() / within
        + (groups - 1) * np.log(of_means)
        + Y.size * means.var() / of_means
        + np.log(of_total)
        + Y.size * Y.mean() ** 2 / of_total
    )
    return logsumexp(prior + prior[:, None] - minus_twice / 2)
