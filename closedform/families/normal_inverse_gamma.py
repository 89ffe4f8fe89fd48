"""A normal mean and variance, under the conjugate prior."""

from dataclasses import dataclass
from math import sqrt
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from closedform import checks
from closedform.checks import Array
from closedform.distributions import Distribution, freeze
from closedform.families.base import SpecialCase
from closedform.families.coefficients import intercept_only, location
from closedform.families.linear_regression import LinearRegression
from closedform.families.variance import InverseGammaNoise


@dataclass(frozen=True, kw_only=True, eq=False)
class NormalInverseGamma(InverseGammaNoise, SpecialCase[LinearRegression]):
    """Normal data with an unknown mean and variance: a regression on a column of ones.

        sigma2 ~ IG(a, b), with density ∝ sigma2^-(a+1) exp(-b / sigma2)
        mu | sigma2 ~ N(m, sigma2 / kappa)
        yᵢ | mu, sigma2 ~ N(mu, sigma2), independently

    ``kappa`` is the number of observations that the prior mean is worth. On the precision, the
    same prior is the normal-gamma, with tau ~ Gamma(a, rate b).

    >>> prior = NormalInverseGamma(m=1e8, kappa=1.0, a=1.0, b=1.0)
    >>> round(prior.update([1e8 - 1, 1e8, 1e8 + 1]).b, 12)
    2.0
    """

    m: float
    kappa: float
    a: float
    b: float

    def __post_init__(self) -> None:
        self._require_real("m")
        self._require_positive("kappa", "a", "b")
        belief = location(np.array([self.m]), self.kappa)
        self._set(_general=LinearRegression._from_parts(belief, self._noise))

    @classmethod
    def reference_posterior(cls, y: ArrayLike) -> Self:
        """Return the posterior under p(mu, sigma2) ∝ 1 / sigma2.

        It has m = ȳ, kappa = n, a = (n - 1) / 2 and b = Σ(yᵢ - ȳ)² / 2.
        """
        X, y = intercept_only(y)
        return cls._narrow(LinearRegression.reference_posterior(X, y), float(len(X)))

    def update(self, y: ArrayLike) -> Self:
        """Return the posterior.

        kappa* = kappa + n, m* = (kappa m + nȳ) / kappa*, a* = a + n / 2, and
        b* = b + (Σ(yᵢ - ȳ)² + kappa n (ȳ - m)² / kappa*) / 2.
        """
        X, y = intercept_only(y)
        return self._narrow(self._general.update(X, y), self.kappa + len(X))

    def log_evidence(self, y: ArrayLike) -> float:
        """Return log p(y) = log of (kappa / kappa*)^½ b^a Γ(a*) / (b*^a* Γ(a) (2π)^(n/2))."""
        return self._general.log_evidence(*intercept_only(y))

    def marginals(self) -> dict[str, Distribution]:
        """Return mu ~ t(2a, m, scale² b / (a kappa)) and sigma2 ~ IG(a, b)."""
        scale = sqrt(self.b / self.a / self.kappa)
        mu = freeze(stats.t, 2 * self.a, loc=self.m, scale=scale)
        return {"mu": mu, "sigma2": self._noise.sigma2()}

    def logpdf(self, *, mu: float, sigma2: float) -> float:
        """Return the joint log density."""
        return self._general.logpdf(beta=checks.real("mu", mu), sigma2=sigma2)

    def conditionals(self, *, mu: float, sigma2: float) -> dict[str, Distribution]:
        """Return mu ~ N(m, sigma2 / kappa) and sigma2 ~ IG(a + ½, b + kappa (mu - m)² / 2)."""
        scale = sqrt(checks.positive("sigma2", sigma2) / self.kappa)
        return {
            "mu": freeze(stats.norm, loc=self.m, scale=scale),
            "sigma2": self._general._noise_given(checks.real("mu", mu)).sigma2(),
        }

    def mode(self) -> dict[str, float]:
        """Return the joint mode: mu = m and sigma2 = b / (a + 3 / 2)."""
        return {"mu": self.m, "sigma2": self._noise.mode(1)}

    def predictive(self) -> Distribution:
        """Return the Student-t with 2a degrees, location m and scale² (b / a)(1 + 1 / kappa)."""
        return self._general.predictive(1.0)

    def _draw(self, size: int, rng: np.random.Generator) -> dict[str, Array]:
        draws = self._general._draw(size, rng)
        return {"mu": draws["beta"][:, 0], "sigma2": draws["sigma2"]}

    def _surprise(self, y: ArrayLike) -> float:
        return self._general._surprise(*intercept_only(y))

    @classmethod
    def _narrow(cls, general: LinearRegression, kappa: float) -> Self:
        m = general.m.item()
        return cls._assemble(m=m, kappa=kappa, a=general.a, b=general.b, _general=general)
