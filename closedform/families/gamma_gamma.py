"""Waiting times with a known shape."""

from dataclasses import dataclass, replace
from math import lgamma
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from scipy.special import xlogy

from closedform import checks
from closedform.checks import Array
from closedform.distributions import Distribution, freeze
from closedform.families import large_shapes
from closedform.families.base import improper
from closedform.families.rate import GammaBelief, gamma_divergence
from closedform.special import is_large, log_gamma_ratio


@dataclass(frozen=True, kw_only=True, eq=False)
class GammaGamma(GammaBelief):
    """Gamma data of known shape with a gamma belief about their rate.

        rate ~ Gamma(a, b), by shape and rate, so E[rate] = a / b
        yᵢ | rate ~ Gamma(shape, rate), independently

    The default shape = 1 is the exponential model, the only one that allows yᵢ = 0.

    >>> GammaGamma(a=2.0, b=1.0).update([0.5, 1.5])
    GammaGamma(a=4.0, b=3.0, shape=1.0)
    """

    shape: float = 1.0

    def __post_init__(self) -> None:
        self._require_shapes("a", "shape")
        self._require_positive("b")

    @classmethod
    def reference_posterior(cls, y: ArrayLike, *, shape: float = 1.0) -> Self:
        """Return the posterior under p(rate) ∝ 1 / rate, the limit a, b → 0."""
        shape = checks.positive("shape", shape)
        times = _times(y, shape)
        if not times.any():
            raise improper("y has no positive value")
        return cls(a=len(times) * shape, b=times.sum(), shape=shape)

    def update(self, y: ArrayLike) -> Self:
        """Return the posterior, Gamma(a + n shape, b + Σyᵢ)."""
        times = _times(y, self.shape)
        return replace(self, a=self.a + len(times) * self.shape, b=self.b + times.sum())

    def log_evidence(self, y: ArrayLike) -> float:
        """Return log p(y) = log of (b^a Γ(a*) / (b*^a* Γ(a))) Π yᵢ^(shape-1) / Γ(shape)."""
        times = _times(y, self.shape)
        if is_large(len(times) * self.shape, len(times)) and times.all():
            return float(large_shapes.log_gamma_gamma(self.a, self.b, self.shape, times))
        constant = xlogy(self.shape - 1, times).sum() - len(times) * lgamma(self.shape)
        ratio = log_gamma_ratio(self.a, self.b, len(times) * self.shape, times.sum())
        return float(constant + ratio)

    def predictive(self) -> Distribution:
        """Return b times a beta-prime(shape, a) variable, which is Lomax when shape = 1."""
        if self.shape == 1:  # SciPy's betaprime leaves 0 out of its support.
            return freeze(stats.lomax, self.a, scale=self.b, log_density=self._log_predictive)
        return freeze(
            stats.betaprime, self.shape, self.a, scale=self.b, log_density=self._log_predictive
        )

    def _log_predictive(self, y: Array) -> Array:
        return large_shapes.log_gamma_gamma(self.a, self.b, self.shape, y[None])

    def _surprise(self, y: ArrayLike) -> float:
        times = _times(y, self.shape)
        return gamma_divergence(self.a, self.b, np.full(len(times), self.shape), times)


def _times(y: ArrayLike, shape: float) -> Array:
    return checks.nonnegative("y", checks.vector("y", y), strictly=shape != 1)
