"""Linear regression with unknown coefficients and an unknown noise variance."""

from dataclasses import dataclass
from math import inf, sqrt
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from closedform import checks, linalg
from closedform.checks import Array
from closedform.distributions import Distribution, MultivariateT, freeze, multivariate_normal
from closedform.families import coefficients
from closedform.families.base import GaussianFamily
from closedform.families.variance import InverseGammaNoise, Variance
from closedform.linalg import Information


@dataclass(frozen=True, kw_only=True, eq=False)
class LinearRegression(InverseGammaNoise, GaussianFamily):
    """Linear regression under the conjugate normal-inverse-gamma prior.

        sigma2 ~ IG(a, b), with density ∝ sigma2^-(a+1) exp(-b / sigma2)
        beta | sigma2 ~ N(m, sigma2 V)
        y | beta, sigma2 ~ N(X beta, sigma2 I)

    ``X`` has shape (n, k), and holds its own column of ones if an intercept is wanted.

    >>> prior = LinearRegression(m=[0.0], V=[[1.0]], a=2.0, b=1.0)
    >>> posterior = prior.update([[1.0], [1.0]], [1.0, 2.0])
    >>> posterior.m.round(9), posterior.a, round(posterior.b, 9)
    (array([1.]), 3.0, 2.0)
    """

    m: Array
    V: Array
    a: float
    b: float

    def __post_init__(self) -> None:
        m, V, R = coefficients.checked_prior(self.m, self.V)
        self._require_positive("a", "b")
        self._set(m=m, V=V, _belief=Information.about(m, R))

    @classmethod
    def from_precision(cls, *, m: ArrayLike, precision: ArrayLike, a: float, b: float) -> Self:
        """Return the prior with V⁻¹ = ``precision``, and tau ~ Gamma(a, rate b)."""
        noise = Variance(checks.positive("a", a), checks.positive("b", b))
        return cls._from_parts(coefficients.from_precision(m, precision), noise)

    @classmethod
    def reference_posterior(cls, X: ArrayLike, y: ArrayLike) -> Self:
        """Return the posterior under p(beta, sigma2) ∝ 1 / sigma2.

        It has the least-squares m, V = (X'X)⁻¹, a = (n - k) / 2 and b = RSS / 2.
        """
        design, response = coefficients.checked_data(X, y)
        belief, T = coefficients.least_squares_with_noise(design, response, "y")
        n, k = design.shape
        return cls._from_parts(belief, Variance(0.0, 0.0).update(n - k, linalg.squared_norm(T)))

    def update(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Return the posterior.

        V* = (V⁻¹ + X'X)⁻¹, m* = V*(V⁻¹m + X'y), a* = a + n / 2, and
        b* = b + (|y - Xm*|² + (m* - m)'V⁻¹(m* - m)) / 2.
        """
        return self._posterior(*coefficients.fit(self._belief, X, y))

    def log_evidence(self, X: ArrayLike, y: ArrayLike) -> float:
        """Return log p(y | X) = log of |V*|^½ b^a Γ(a*) / (|V|^½ b*^a* Γ(a) (2π)^(n/2))."""
        return self._log_evidence(*coefficients.fit(self._belief, X, y))

    def update_with_evidence(self, X: ArrayLike, y: ArrayLike) -> tuple[Self, float]:
        """Return ``update`` and ``log_evidence`` from one pass over the data."""
        fit = coefficients.fit(self._belief, X, y)
        return self._posterior(*fit), self._log_evidence(*fit)

    def marginals(self) -> dict[str, Distribution]:
        """Return beta ~ t(2a, m, (b / a) V) and sigma2 ~ IG(a, b)."""
        shape = coefficients.covariance(self._belief, self.b / self.a)
        return {"beta": MultivariateT(self.m, shape, 2 * self.a), "sigma2": self._noise.sigma2()}

    def logpdf(self, *, beta: ArrayLike, sigma2: float) -> float:
        """Return the joint log density."""
        point, variance = checks.vector("beta", beta, len(self.m)), checks.real("sigma2", sigma2)
        if variance <= 0:
            return -inf
        return self._noise.logpdf(variance) + coefficients.logpdf(self._belief, point, variance)

    def conditionals(self, *, beta: ArrayLike, sigma2: float) -> dict[str, Distribution]:
        """Return beta ~ N(m, sigma2 V) and sigma2 ~ IG(a + k/2, b + (beta - m)'V⁻¹(beta - m)/2)."""
        covariance = coefficients.covariance(self._belief, checks.positive("sigma2", sigma2))
        noise = self._noise_given(beta)
        return {"beta": multivariate_normal(self.m, covariance), "sigma2": noise.sigma2()}

    def mode(self) -> dict[str, Any]:
        """Return the joint mode: beta = m and sigma2 = b / (a + 1 + k / 2)."""
        return {"beta": self.m.copy(), "sigma2": self._noise.mode(len(self.m))}

    def predictive(self, X_new: ArrayLike) -> Distribution:
        """Return each row's Student-t: 2a degrees, location x'm, scale² (b / a)(1 + x'Vx)."""
        rows = coefficients.prediction(self._belief, X_new, self.b / self.a)
        return freeze(stats.t, 2 * self.a, **rows)

    def _draw(self, size: int, rng: np.random.Generator) -> dict[str, Array]:
        sigma2 = self._noise.draw(size, rng)
        return {"beta": coefficients.draw(self._belief, sigma2, rng), "sigma2": sigma2}

    def _posterior(self, belief: Information, n: int, squares: float) -> Self:
        return self._from_parts(belief, self._noise.update(n, squares)) if n else self

    def _log_evidence(self, belief: Information, n: int, squares: float) -> float:
        shrinkage = coefficients.log_shrinkage(self._belief, belief)
        return shrinkage + self._noise.log_evidence(n, squares)

    def _noise_given(self, beta: ArrayLike) -> Variance:
        white = self._belief.whiten(checks.vector("beta", beta, len(self.m)))
        return self._noise.update(len(white), linalg.squared_norm(white))

    def _surprise(self, X: ArrayLike, y: ArrayLike) -> float:
        belief, n, squares = coefficients.fit(self._belief, X, y)
        a, b = self._noise.update(n, squares)
        beta = coefficients.divergence(belief, self._belief, sqrt(b / a))
        return beta + self._noise.surprise(n, squares)

    @classmethod
    def _from_parts(cls, belief: Information, noise: Variance) -> Self:
        m, V = belief.mean()[:, 0], linalg.inverse_from_root(belief.R)
        return cls._assemble(m=m, V=V, a=noise.a, b=noise.b, _belief=belief)
