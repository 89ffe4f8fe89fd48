"""The inverse-Wishart belief about a noise covariance."""

from math import inf, log, pi
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma

from closedform import checks, linalg
from closedform.checks import Array
from closedform.distributions import (
    Distribution,
    InverseWishart,
    MultivariateT,
    RootCovariance,
    inverse_wishart_logpdf,
    inverse_wishart_roots,
)
from closedform.special import LARGE, deviance, log_multivariate_rising

_SLIGHT = 5.0
"""A growth of log |Lambda| below this is summed over eigenvalues. As a difference it is off by
about 1e-14, which a large nu multiplies; above this, that is a few roundings of the result."""


class Covariance(NamedTuple):
    """Sigma ~ IW(nu, Lambda), held by the root S of Lambda = S'S."""

    nu: float
    S: Array

    def update(self, n: int, errors: Array) -> Self:
        """Return the belief after n errors from N(0, Sigma) whose scatter is errors'errors."""
        return type(self)(self.nu + n, linalg.triangularise(self.S, errors))

    def log_evidence(self, n: int, errors: Array) -> float:
        """Return the log density of those errors, with Sigma integrated out."""
        d, S = len(self.S), self.update(n, errors).S
        growth = self._log_growth(S)
        if growth < _SLIGHT and self.nu > LARGE:
            growth = float(np.log1p(self._relative_scatter(errors)).sum())
        gammas = log_multivariate_rising(self.nu / 2, n / 2, d)
        return gammas - self.nu / 2 * growth - n * linalg.log_det(S) - n * d / 2 * log(pi)

    def root_in_support(self, Sigma: ArrayLike) -> Array | None:
        """Return the root of a symmetric Sigma, or None if it is not positive definite."""
        matrix = checks.symmetric("Sigma", Sigma, len(self.S))
        try:
            return linalg.root("Sigma", matrix)
        except ValueError:
            return None

    def logpdf(self, F: Array | None) -> float:
        """Return the log density of Sigma = F'F in its lower triangle."""
        return -inf if F is None else inverse_wishart_logpdf(self.nu, self.S, F)

    def surprise(self, n: int, errors: Array) -> float:
        """Return KL(posterior ‖ self), for the posterior that ``update`` gives."""
        d, (nu, S) = len(self.S), self.update(n, errors)
        growth = self._log_growth(S)
        if growth < _SLIGHT and self.nu > LARGE:
            scatter = self._relative_scatter(errors)
            shares = scatter / (1 + scatter)
            share = float(shares.sum())
            excess = float(deviance(1.0, 1 / (1 + scatter), shares).sum())
        else:
            share = d - linalg.squared_norm(linalg.solve(S, self.S.T, transposed=True))
            excess = growth - share
        digammas = n / 2 * digamma((nu - np.arange(d)) / 2).sum()
        gammas = log_multivariate_rising(self.nu / 2, n / 2, d)
        return (self.nu * excess - n * share) / 2 + digammas - gammas

    def scale(self) -> Array:
        """Return Lambda."""
        return self.S.T @ self.S

    def mode(self, k: int = 0) -> Array:
        """Return the mode jointly with k Gaussian rows whose covariance is a multiple of Sigma."""
        return self.scale() / (self.nu + len(self.S) + 1 + k)

    def distribution(self) -> Distribution:
        """Return the distribution of Sigma."""
        return InverseWishart(self.nu, self.S)

    def degrees(self) -> float:
        """Return the degrees of freedom of a Gaussian once Sigma is integrated out."""
        return self.nu - (len(self.S) - 1)

    def student(self, loc: Array, multiple: float, rounding: Array | None = None) -> Distribution:
        """Return N(loc, multiple Sigma) with Sigma integrated out."""
        df = self.degrees()
        return MultivariateT(loc, RootCovariance(self.S * np.sqrt(multiple / df)), df, rounding)

    def draw_roots(self, size: int, rng: np.random.Generator) -> Array:
        """Return matrices F for which F'F is a draw of Sigma."""
        return inverse_wishart_roots(self.nu, self.S, size, rng)

    def _log_growth(self, S: Array) -> float:
        """Return log(|S'S| / |Lambda|)."""
        return 2 * (linalg.log_det(S) - linalg.log_det(self.S))

    def _relative_scatter(self, errors: Array) -> Array:
        """Return the eigenvalues of Lambda⁻¹ errors'errors."""
        white = linalg.solve(self.S, errors.T, transposed=True)
        return np.linalg.svd(white, compute_uv=False) ** 2


def checked_prior(nu: float, Lambda: ArrayLike, d: int) -> tuple[Array, Covariance]:
    """Return a copy of Lambda, and the belief."""
    scale = checks.symmetric("Lambda", Lambda, d)
    return scale, Covariance(checks.positive("nu", nu, above=d - 1), linalg.root("Lambda", scale))


class InverseWishartNoise:
    """A family whose fields ``nu`` and ``Lambda`` describe the noise."""

    _noise: Covariance
