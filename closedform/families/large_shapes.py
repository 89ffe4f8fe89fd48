"""Log densities, evidences and divergences as sums of deviances, for large counts and shapes.

An evidence's deviances are taken about the posterior mean. Their sum is least there, so the
rounding of that mean does not matter. Arguments broadcast: categories and rows come first.
"""

import numpy as np
from numpy.typing import ArrayLike

from closedform.checks import Array
from closedform.special import (
    TINY,
    deviance,
    deviance_from_product,
    digamma_remainder,
    factorial_remainder,
    gamma_remainder,
    less_product,
)


def gamma_logpdf(x: Array, *, a: float, b: float) -> Array:
    """Return the log density of Gamma(a, rate b) at x > 0."""
    return -deviance_from_product(a, b, x) - gamma_remainder(a) - np.log(x)


def inverse_gamma_logpdf(x: Array, *, a: float, b: float) -> Array:
    """Return the log density of IG(a, b) at x > 0."""
    return -deviance(a, b / x, -less_product(b, a, x) / x) - gamma_remainder(a) - np.log(x)


def dirichlet_logpdf(p: Array, *, alpha: Array) -> Array:
    """Return the log density of Dirichlet(alpha) at p > 0, with categories on the first axis."""
    shapes, total = np.expand_dims(alpha, tuple(range(1, p.ndim))), alpha.sum()
    parts = deviance_from_product(shapes, total, p) + gamma_remainder(shapes) + np.log(p)
    return gamma_remainder(total) - parts.sum(axis=0)


def log_dirichlet_multinomial(alpha: Array, counts: Array) -> Array:
    """Return the log evidence of ``counts``, of shape (d, rows, ...), for ``alpha`` (d, ...)."""
    posterior, trials = alpha + counts.sum(axis=1), counts.sum(axis=0)
    before, after = alpha.sum(axis=0), posterior.sum(axis=0)
    p = np.maximum(posterior / after, TINY)
    cells = deviance_from_product(counts, trials, p[:, None]) + factorial_remainder(counts)
    rows = factorial_remainder(trials) - cells.sum(axis=0)
    categories = _log_belief_ratio(alpha, before, posterior, p).sum(axis=0)
    return rows.sum(axis=0) + categories + gamma_remainder(before) - gamma_remainder(after)


def log_gamma_poisson(a: float, b: float, counts: Array, exposures: Array) -> Array:
    """Return the log evidence of Poisson ``counts``, for a rate from Gamma(a, b)."""
    shape = a + counts.sum(axis=0)
    rate = _mean_rate(shape, b + exposures.sum(axis=0))
    rows = deviance_from_product(counts, exposures, rate) + factorial_remainder(counts)
    return _log_belief_ratio(a, b, shape, rate) - rows.sum(axis=0)


def log_gamma_gamma(a: float, b: float, shape: float, times: Array) -> Array:
    """Return the log evidence of positive gamma ``times``, for a rate from Gamma(a, b)."""
    after = a + len(times) * shape
    rate = _mean_rate(after, b + times.sum(axis=0))
    rows = deviance_from_product(shape, times, rate) + gamma_remainder(shape) + np.log(times)
    return _log_belief_ratio(a, b, after, rate) - rows.sum(axis=0)


def gamma_divergence(a: Array | float, b: float, da: Array, db: Array) -> Array:
    """Return KL(Gamma(a + Σda, rate b + Σdb) ‖ Gamma(a, rate b)), summing over rows."""
    # A power of two changes no digit, and keeps the products in range.
    rate, exponent = np.frexp(b + db.sum())
    b, db = np.ldexp(b, -exponent), np.ldexp(db, -exponent)
    # a - b shape / rate, from each row's a db - b da: the rounding of a sum would be too much.
    rounded, added = a * db, da.sum(axis=0)
    gap = (less_product(rounded, b, da) - less_product(rounded, a, db)).sum(axis=0) / rate
    shape = a + added
    remainders = added * digamma_remainder(shape) + gamma_remainder(a) - gamma_remainder(shape)
    return deviance(a, shape, gap, times=b / rate) + remainders


def _mean_rate(shape: Array | float, rate: Array) -> Array:
    with np.errstate(over="ignore"):
        mean = shape / rate
    if not (np.isfinite(mean) & (mean > TINY)).all():
        raise ValueError("b must be in other units: the mean rate is beyond the range of a float")
    return mean


def _log_belief_ratio(a: Array | float, b: ArrayLike, shape: ArrayLike, mean: Array) -> Array:
    """Return log(prior / posterior) at the posterior's mean, for the prior Gamma(a, b)."""
    return gamma_remainder(shape) - gamma_remainder(a) - deviance_from_product(a, b, mean)
