"""A normal mean, with the variance known."""

from dataclasses import dataclass
from math import sqrt
from typing import Self

from numpy.typing import ArrayLike
from scipy import stats

from closedform import checks
from closedform.distributions import Distribution, freeze
from closedform.families.base import SpecialCase
from closedform.families.coefficients import intercept_only
from closedform.families.regression_known_noise import RegressionKnownNoise


@dataclass(frozen=True, kw_only=True, eq=False)
class NormalKnownVariance(SpecialCase[RegressionKnownNoise]):
    """Normal data with a normal belief about their mean: a regression on a column of ones.

        mu ~ N(m, v)
        yᵢ | mu ~ N(mu, sigma2), independently, with sigma2 known

    ``v`` and ``sigma2`` are variances.

    >>> posterior = NormalKnownVariance(m=0.0, v=1.0, sigma2=1.0).update([1, 2, 3])
    >>> round(posterior.m, 9), round(posterior.v, 9)
    (1.5, 0.25)
    """

    m: float
    v: float
    sigma2: float

    def __post_init__(self) -> None:
        self._require_real("m")
        self._require_positive("v", "sigma2")
        m, V = checks.vector("m", self.m), checks.matrix("v", self.v)
        self._set(_general=RegressionKnownNoise(m=m, V=V, sigma2=self.sigma2))

    @classmethod
    def from_precision(cls, *, m: float, precision: float, tau: float) -> Self:
        """Return the prior with v = 1 / ``precision`` and sigma2 = 1 / ``tau``."""
        v = 1 / checks.positive("precision", precision)
        return cls(m=m, v=v, sigma2=1 / checks.positive("tau", tau))

    @classmethod
    def reference_posterior(cls, y: ArrayLike, *, sigma2: float) -> Self:
        """Return the posterior under a flat prior, N(ȳ, sigma2 / n)."""
        X, y = intercept_only(y)
        return cls._narrow(RegressionKnownNoise.reference_posterior(X, y, sigma2=sigma2))

    def update(self, y: ArrayLike) -> Self:
        """Return the posterior: 1 / v* = 1 / v + n / sigma2 and m* = v*(m / v + nȳ / sigma2)."""
        return self._narrow(self._general.update(*intercept_only(y)))

    def log_evidence(self, y: ArrayLike) -> float:
        """Return log p(y) = log N(y; m1, sigma2 I + v11')."""
        return self._general.log_evidence(*intercept_only(y))

    def marginals(self) -> dict[str, Distribution]:
        """Return mu ~ N(m, v)."""
        return {"mu": freeze(stats.norm, loc=self.m, scale=sqrt(self.v))}

    def logpdf(self, *, mu: float) -> float:
        """Return the log density."""
        return self._general.logpdf(beta=checks.real("mu", mu))

    def mode(self) -> dict[str, float]:
        """Return the mode, m."""
        return {"mu": self.m}

    def predictive(self) -> Distribution:
        """Return N(m, v + sigma2)."""
        return self._general.predictive(1.0)

    def _surprise(self, y: ArrayLike) -> float:
        return self._general._surprise(*intercept_only(y))

    @classmethod
    def _narrow(cls, general: RegressionKnownNoise) -> Self:
        m, v = general.m.item(), general.V.item()
        return cls._assemble(m=m, v=v, sigma2=general.sigma2, _general=general)
