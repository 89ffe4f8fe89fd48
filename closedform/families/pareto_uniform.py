"""Uniform data with an unknown upper limit."""

from dataclasses import dataclass, replace
from math import log, log1p
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from closedform import checks
from closedform.checks import Array
from closedform.distributions import Distribution, freeze
from closedform.families.base import Family, improper
from closedform.special import log_growth


@dataclass(frozen=True, kw_only=True, eq=False)
class ParetoUniform(Family):
    """Uniform data with a Pareto belief about their upper limit.

        theta ~ Pareto(a, m), with density a m^a / theta^(a+1) on theta ≥ m
        yᵢ | theta ~ U(0, theta), independently

    >>> ParetoUniform(a=2.0, m=1.0).update([0.5, 3.0])
    ParetoUniform(a=4.0, m=3.0)
    """

    a: float
    m: float

    def __post_init__(self) -> None:
        self._require_positive("a", "m")

    @classmethod
    def reference_posterior(cls, y: ArrayLike) -> Self:
        """Return the posterior under p(theta) ∝ 1 / theta, the limit a, m → 0."""
        n, largest = _summary(y)
        if largest == 0:
            raise improper("y has no positive value")
        return cls(a=n, m=largest)

    def update(self, y: ArrayLike) -> Self:
        """Return the posterior, Pareto(a + n, max(m, y₁, …, yₙ))."""
        n, largest = _summary(y)
        return replace(self, a=self.a + n, m=max(self.m, largest))

    def log_evidence(self, y: ArrayLike) -> float:
        """Return log p(y) = log of a m^a / (a* m*^a*)."""
        n, largest = _summary(y)
        bound = max(self.m, largest)
        return -log1p(n / self.a) - self.a * log_growth(self.m, bound - self.m) - n * log(bound)

    def marginals(self) -> dict[str, Distribution]:
        """Return theta ~ Pareto(a, m)."""
        return {"theta": freeze(stats.pareto, self.a, scale=self.m, log_density=self._log_tail)}

    def logpdf(self, *, theta: float) -> float:
        """Return the log density."""
        point = checks.real("theta", theta)
        if point < self.m:
            return -np.inf
        return log(self.a / point) - self.a * log_growth(self.m, point - self.m)

    def mode(self) -> dict[str, float]:
        """Return the mode, m."""
        return {"theta": self.m}

    def predictive(self) -> Distribution:
        """Return the density a / ((a + 1) m) on [0, m], which falls as y^-(a+1) beyond."""
        return freeze(_uniform_pareto, self.a, scale=self.m, log_density=self._log_predictive)

    def _log_tail(self, theta: Array) -> Array:
        """Return the log density from theta - m: a large a magnifies the rounding of theta / m."""
        return log(self.a / self.m) - (self.a + 1) * np.log1p((theta - self.m) / self.m)

    def _log_predictive(self, y: Array) -> Array:
        return self._log_tail(np.maximum(y, self.m)) - log1p(self.a)

    def _surprise(self, y: ArrayLike) -> float:
        n, largest = _summary(y)
        growth = log_growth(self.m, max(largest - self.m, 0.0))
        return log1p(n / self.a) - n / (self.a + n) + self.a * growth


class _UniformPareto(stats.rv_continuous):
    """The product of a U(0, 1) and a Pareto(a, 1) variable."""

    def _logpdf(self, x: Array, a: Array) -> Array:
        return -np.log1p(1 / a) - (a + 1) * np.log(np.maximum(x, 1))

    def _pdf(self, x: Array, a: Array) -> Array:
        return np.exp(self._logpdf(x, a))

    def _cdf(self, x: Array, a: Array) -> Array:
        return (a * np.minimum(x, 1) - np.expm1(-a * np.log(np.maximum(x, 1)))) / (a + 1)

    def _sf(self, x: Array, a: Array) -> Array:
        return (a * (1 - np.minimum(x, 1)) + np.maximum(x, 1) ** -a) / (a + 1)

    def _ppf(self, q: Array, a: Array) -> Array:
        return np.where(q < a / (a + 1), q * (a + 1) / a, self._isf(1 - q, a))

    def _isf(self, q: Array, a: Array) -> Array:
        return np.where(q > 1 / (a + 1), (1 - q) * (a + 1) / a, (q * (a + 1)) ** (-1 / a))

    def _munp(self, n: int, a: Array) -> Array:
        with np.errstate(divide="ignore"):
            return a / ((n + 1) * np.maximum(a - n, 0))


_uniform_pareto = _UniformPareto(a=0.0, name="uniform_pareto")


def _summary(y: ArrayLike) -> tuple[int, float]:
    values = checks.nonnegative("y", checks.vector("y", y))
    return len(values), float(values.max(initial=0.0))
