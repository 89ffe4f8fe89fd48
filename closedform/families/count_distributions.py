"""SciPy's distributions of counts, with masses that keep their digits at large arguments."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from scipy.stats import _multivariate as scipy_multivariate
from scipy.stats._distn_infrastructure import rv_discrete_frozen

from closedform import checks
from closedform.checks import Array
from closedform.families import large_shapes
from closedform.special import LARGE, TINY

_RARE = 1e-4
"""Below this 1 - p, the rounding of a negative binomial's p moves its mean by over 1e-12."""


class _BetaBinomial(type(stats.betabinom)):  # type: ignore[misc]
    def _logpmf(self, x: Array, n: Array, a: Array, b: Array) -> Array:
        if np.all(n + a + b <= LARGE):
            return super()._logpmf(x, n, a, b)
        return _log_beta_mixture(x, n - x, a, b)


class _BetaNegativeBinomial(type(stats.betanbinom)):  # type: ignore[misc]
    def _argcheck(self, n: Any, a: Any, b: Any) -> Any:
        """SciPy's formulas hold for any positive n, though it asks for an integer."""
        return (n > 0) & (a > 0) & (b > 0)

    def _logpmf(self, x: Array, n: Array, a: Array, b: Array) -> Array:
        if np.all(x + n + a + b <= LARGE):
            return super()._logpmf(x, n, a, b)
        with np.errstate(invalid="ignore"):
            mass = _log_beta_mixture(n, x, a, b) - np.log1p(x / n)
        return np.where(np.isinf(x), -np.inf, mass)


betabinom = _BetaBinomial(name="betabinom")
betanbinom = _BetaNegativeBinomial(name="betanbinom")


class NegativeBinomial(rv_discrete_frozen):
    """``scipy.stats.nbinom`` for a Poisson count over ``exposure``, with a Gamma(a, b) rate."""

    def __init__(self, a: float, b: float, exposure: Array) -> None:
        self._a, self._b = a, b
        self._exposure = checks.scalar_if_single(exposure)
        p = np.minimum(b / (b + exposure), np.where(exposure > 0, np.nextafter(1, 0), 1))
        # Where 1 - p has lost digits, n makes up for them, so that the mean stays right.
        rare, n = (p > 1 - _RARE) & (exposure > 0), np.full(len(p), a)
        n[rare] *= exposure[rare] / b * p[rare] / (1 - p[rare])
        n = np.maximum(n, TINY)
        shape = checks.scalar_if_single(n) if rare.any() else a
        super().__init__(stats.nbinom, shape, checks.scalar_if_single(p))

    def logpmf(self, k: ArrayLike) -> Array:
        """Return the log mass, which is the evidence of one row."""
        counts, exposure = np.broadcast_arrays(np.asarray(k, dtype=float), self._exposure)
        possible = (counts >= 0) & (counts == np.floor(counts)) & np.isfinite(counts)
        values = np.where(np.isnan(counts), np.nan, -np.inf)
        values[possible] = large_shapes.log_gamma_poisson(
            self._a, self._b, counts[possible][None], exposure[possible][None]
        )
        return values[()]

    def pmf(self, k: ArrayLike) -> Array:
        """Return the mass."""
        return np.exp(self.logpmf(k))


class DirichletMultinomialCounts(scipy_multivariate.dirichlet_multinomial_frozen):
    """``scipy.stats.dirichlet_multinomial``."""

    def logpmf(self, x: ArrayLike) -> Array:
        """Return the log mass of counts whose last axis holds the categories."""
        values = super().logpmf(x)
        if np.all(self.n + self.alpha.sum() <= LARGE):
            return values
        counts, alpha = np.broadcast_arrays(np.asarray(x, dtype=float), self.alpha)
        mass = large_shapes.log_dirichlet_multinomial(
            np.moveaxis(alpha, -1, 0), np.moveaxis(counts, -1, 0)[:, None]
        )
        return np.where(np.isfinite(values), mass, values)[()]

    def pmf(self, x: ArrayLike) -> Array:
        """Return the mass."""
        return np.exp(self.logpmf(x))


def _log_beta_mixture(successes: Array, failures: Array, a: Array, b: Array) -> Array:
    arguments = np.array(np.broadcast_arrays(a, b, successes, failures), dtype=float)
    return large_shapes.log_dirichlet_multinomial(arguments[:2], arguments[2:, None])
