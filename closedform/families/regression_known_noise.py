"""Linear regression with a known noise variance."""

from dataclasses import dataclass
from math import sqrt
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from closedform import checks, linalg
from closedform.checks import Array
from closedform.distributions import Distribution, freeze, multivariate_normal
from closedform.families import coefficients
from closedform.families.base import GaussianFamily
from closedform.linalg import Information


@dataclass(frozen=True, kw_only=True, eq=False)
class RegressionKnownNoise(GaussianFamily):
    """Linear regression with a Gaussian belief about the coefficients.

        beta ~ N(m, V)
        y | beta ~ N(X beta, sigma2 I), with sigma2 known

    Unlike ``LinearRegression``'s, this ``V`` is the covariance itself, not a multiple of sigma2.

    >>> RegressionKnownNoise(m=[0.0], V=[[1.0]], sigma2=2.0).update([[1], [1]], [1, 2]).m.round(9)
    array([0.75])
    """

    m: Array
    V: Array
    sigma2: float

    def __post_init__(self) -> None:
        m, V, R = coefficients.checked_prior(self.m, self.V)
        self._require_positive("sigma2")
        # The root is of sigma2 V⁻¹, so that the data enter the update unscaled.
        self._set(m=m, V=V, _belief=Information.about(m, R * sqrt(self.sigma2)))

    @classmethod
    def from_precision(cls, *, m: ArrayLike, precision: ArrayLike, tau: float) -> Self:
        """Return the prior with V⁻¹ = ``precision`` and sigma2 = 1 / ``tau``."""
        sigma2 = 1 / checks.positive("tau", tau)
        return cls._from_parts(coefficients.from_precision(m, precision, sigma2), sigma2)

    @classmethod
    def reference_posterior(cls, X: ArrayLike, y: ArrayLike, *, sigma2: float) -> Self:
        """Return the posterior under a flat prior: the least-squares m, and V = sigma2 (X'X)⁻¹."""
        belief, _ = coefficients.least_squares(*coefficients.checked_data(X, y))
        return cls._from_parts(belief, checks.positive("sigma2", sigma2))

    def update(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Return the posterior: V* = (V⁻¹ + X'X / sigma2)⁻¹ and m* = V*(V⁻¹m + X'y / sigma2)."""
        belief, n, _ = coefficients.fit(self._belief, X, y)
        return self._from_parts(belief, self.sigma2) if n else self

    def log_evidence(self, X: ArrayLike, y: ArrayLike) -> float:
        """Return log p(y | X) = log N(y; Xm, sigma2 I + XVX')."""
        belief, n, squares = coefficients.fit(self._belief, X, y)
        shrinkage = coefficients.log_shrinkage(self._belief, belief)
        return shrinkage + coefficients.log_likelihood(n, squares, self.sigma2)

    def marginals(self) -> dict[str, Distribution]:
        """Return beta ~ N(m, V)."""
        covariance = coefficients.covariance(self._belief, self.sigma2)
        return {"beta": multivariate_normal(self.m, covariance)}

    def logpdf(self, *, beta: ArrayLike) -> float:
        """Return the log density."""
        point = checks.vector("beta", beta, len(self.m))
        return coefficients.logpdf(self._belief, point, self.sigma2)

    def mode(self) -> dict[str, Array]:
        """Return the mode, m."""
        return {"beta": self.m.copy()}

    def predictive(self, X_new: ArrayLike) -> Distribution:
        """Return each row's N(x'm, sigma2 + x'Vx)."""
        return freeze(stats.norm, **coefficients.prediction(self._belief, X_new, self.sigma2))

    def _draw(self, size: int, rng: np.random.Generator) -> dict[str, Array]:
        return {"beta": coefficients.draw(self._belief, np.full(size, self.sigma2), rng)}

    def _surprise(self, X: ArrayLike, y: ArrayLike) -> float:
        belief, _, _ = coefficients.fit(self._belief, X, y)
        return coefficients.divergence(belief, self._belief, sqrt(self.sigma2))

    @classmethod
    def _from_parts(cls, belief: Information, sigma2: float) -> Self:
        V = linalg.inverse_from_root(belief.R / sqrt(sigma2))
        return cls._assemble(m=belief.mean()[:, 0], V=V, sigma2=sigma2, _belief=belief)
