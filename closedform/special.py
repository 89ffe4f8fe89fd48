"""Ratios of gamma functions that keep their digits when the arguments are large.

Write log Γ(x) = x log x - x + ``gamma_remainder(x)``. In a density or an evidence the large terms
x log x - x gather into deviances, x log(x / mean) - x + mean. None of those is negative, so they
add up with no cancellation, and the remainders are small.
"""

from math import inf, lgamma, log, log1p, pi

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, digamma, gammaln, xlogy

from closedform.checks import Array

LOG_2PI = log(2 * pi)
TINY = float(np.finfo(float).tiny)

LARGE = 1e6
"""Up to this count or shape the textbook formulas, which are quicker, lose about 1e-8 nats."""

_STIRLING = 100.0
"""From here on, three terms of Stirling's series leave an error below 1e-17."""

_NEAR = 0.1
"""Within this |x - mean| / (x + mean) a deviance is summed as a series, which gains two digits a
term. Beyond it, the logarithm loses only one."""

_LEADING_BITS = np.int64(-(2**27))
"""A mask that keeps 26 bits of a float, so that the product of two such floats is exact."""


def is_large(total: float, rows: int) -> bool:
    """Return whether counts or shapes that add up to ``total`` need deviances.

    Many rows of small counts are ordinary data, where speed matters. They keep the textbook
    formula up to a total of 2e7, at which it loses about 2e-7 nats.
    """
    return total > LARGE + 20 * min(rows, LARGE)


def log_rising(a: float, h: float) -> float:
    """Return log Γ(a + h) - log Γ(a), for a > 0 and h ≥ 0."""
    if a < _STIRLING:
        return lgamma(a + h) - lgamma(a)
    return (a - 0.5) * log1p(h / a) + h * (log(a + h) - 1) + _stirling(a + h) - _stirling(a)


def log_multivariate_rising(a: float, h: float, d: int) -> float:
    """Return log Γ_d(a + h) - log Γ_d(a), where Γ_d is the multivariate gamma function."""
    return sum(log_rising(a - j / 2, h) for j in range(d))


def log_gamma_ratio(a: float, b: float, da: float, db: float) -> float:
    """Return log Z(a + da, b + db) - log Z(a, b), where Z(a, b) = Γ(a) / b^a."""
    return log_rising(a, da) - a * log_growth(b, db) - da * log(b + db)


def log_growth(b: float, db: float) -> float:
    """Return log((b + db) / b), for db ≥ 0, however near to 1 or far from it the ratio is."""
    ratio = float(db) / float(b)
    return log1p(ratio) if ratio < inf else log(db) - log(b)


def log_beta_ratio(alpha: list[float], counts: list[float]) -> float:
    """Return log B(alpha + counts) - log B(alpha), where B is the multivariate beta function."""
    return sum(map(log_rising, alpha, counts)) - log_rising(sum(alpha), sum(counts))


def log_choose(first: Array, second: Array | float) -> Array:
    """Return log C(first + second, first), for real arguments above -1."""
    return -betaln(first + 1, second + 1) - np.log1p(first + second)


def gamma_remainder(x: ArrayLike) -> Array:
    """Return log Γ(x) - x log x + x, for x > 0."""
    small, large = np.minimum(x, _STIRLING), np.maximum(x, _STIRLING)
    series = (LOG_2PI - np.log(large)) / 2 + _stirling(large)
    return np.where(small < _STIRLING, gammaln(small) - xlogy(small, small) + small, series)


def factorial_remainder(x: ArrayLike) -> Array:
    """Return log x! - x log x + x, for real x ≥ 0."""
    positive = np.maximum(x, TINY)
    return gamma_remainder(positive) + np.log(positive)


def digamma_remainder(x: ArrayLike) -> Array:
    """Return ψ(x) - log x, the derivative of ``gamma_remainder``."""
    inverse = 1 / np.maximum(x, _STIRLING)
    series = -inverse / 2 - (1 / 12 - (1 / 120 - inverse**2 / 252) * inverse**2) * inverse**2
    return np.where(np.less(x, _STIRLING), digamma(x) - np.log(x), series)


def less_product(x: ArrayLike, u: ArrayLike, v: ArrayLike) -> Array:
    """Return x - uv, without the rounding of the product, by Dekker's splitting."""
    (u_high, u_low), (v_high, v_low) = _halves(u), _halves(v)
    return np.subtract(x, u_high * v_high) - u_high * v_low - u_low * v_high - u_low * v_low


def deviance(x: Array | float, mean: ArrayLike, gap: Array, *, times: ArrayLike = 1.0) -> Array:
    """Return x log(x / m) - gap, where m = ``mean`` ``times``, given gap = x - m in full."""
    with np.errstate(all="ignore"):
        product = np.multiply(mean, times)
        ratio = gap / (x + product)
        square, odd_terms = ratio * ratio, np.zeros(())
        for power in range(17, 1, -2):
            odd_terms = (odd_terms + 2 / power) * square
        log_quotient = np.log(x / product)
        if not (in_range := np.isfinite(log_quotient) & (product > TINY)).all():
            in_parts = np.log(x) - np.log(mean) - np.log(times)
            log_quotient = np.where(in_range, log_quotient, np.where(x, in_parts, 0.0))
        near = ratio * (gap + x * odd_terms)
        return np.where(np.abs(ratio) < _NEAR, near, x * log_quotient - gap)


def deviance_from_product(x: Array | float, u: ArrayLike, v: ArrayLike) -> Array:
    """Return the ``deviance`` of x from the mean uv."""
    return deviance(x, u, less_product(x, u, v), times=v)


def _halves(x: ArrayLike) -> tuple[Array, Array]:
    whole = np.asarray(x, dtype=float)
    high = (whole.view(np.int64) & _LEADING_BITS).view(float)
    return high, whole - high


def _stirling[X: (float, Array)](x: X) -> X:
    """Return the error of Stirling's formula for log Γ(x)."""
    inverse_square = 1 / x / x
    return (1 / 12 - (1 / 360 - inverse_square / 1260) * inverse_square) / x
