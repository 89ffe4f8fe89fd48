"""A normal variance, with the mean known."""

from dataclasses import dataclass
from math import sqrt
from typing import Self

from numpy.typing import ArrayLike
from scipy import stats

from closedform import checks, linalg
from closedform.distributions import Distribution, freeze
from closedform.families.base import Family, improper
from closedform.families.variance import InverseGammaNoise, Variance


@dataclass(frozen=True, kw_only=True, eq=False)
class NormalKnownMean(InverseGammaNoise, Family):
    """Normal data with an inverse-gamma belief about their variance.

        sigma2 ~ IG(a, b), with density ∝ sigma2^-(a+1) exp(-b / sigma2)
        yᵢ | sigma2 ~ N(mu, sigma2), independently, with mu known

    On the precision, the same prior is tau ~ Gamma(a, rate b).

    >>> NormalKnownMean(mu=1.0, a=2.0, b=1.0).update([0, 4])
    NormalKnownMean(mu=1.0, a=3.0, b=6.0)
    """

    mu: float
    a: float
    b: float

    def __post_init__(self) -> None:
        self._require_real("mu")
        self._require_positive("a", "b")

    @classmethod
    def reference_posterior(cls, y: ArrayLike, *, mu: float) -> Self:
        """Return the posterior under p(sigma2) ∝ 1 / sigma2, the limit a, b → 0."""
        a, b = Variance(0.0, 0.0).update(*_errors(y, checks.real("mu", mu)))
        if b == 0:
            raise improper("no value of y differs from mu")
        return cls(mu=mu, a=a, b=b)

    def update(self, y: ArrayLike) -> Self:
        """Return the posterior, IG(a + n / 2, b + Σ(yᵢ - mu)² / 2)."""
        a, b = self._noise.update(*_errors(y, self.mu))
        return self._assemble(mu=self.mu, a=a, b=b)

    def log_evidence(self, y: ArrayLike) -> float:
        """Return log p(y) = log of b^a Γ(a*) / (b*^a* Γ(a) (2π)^(n/2))."""
        return self._noise.log_evidence(*_errors(y, self.mu))

    def marginals(self) -> dict[str, Distribution]:
        """Return sigma2 ~ IG(a, b)."""
        return {"sigma2": self._noise.sigma2()}

    def logpdf(self, *, sigma2: float) -> float:
        """Return the log density."""
        return self._noise.logpdf(checks.real("sigma2", sigma2))

    def mode(self) -> dict[str, float]:
        """Return the mode, b / (a + 1)."""
        return {"sigma2": self._noise.mode()}

    def predictive(self) -> Distribution:
        """Return the Student-t with 2a degrees of freedom, location mu and scale² b / a."""
        return freeze(stats.t, 2 * self.a, loc=self.mu, scale=sqrt(self.b / self.a))

    def _surprise(self, y: ArrayLike) -> float:
        return self._noise.surprise(*_errors(y, self.mu))


def _errors(y: ArrayLike, mu: float) -> tuple[int, float]:
    errors = checks.vector("y", y) - mu
    return len(errors), linalg.squared_norm(errors)
