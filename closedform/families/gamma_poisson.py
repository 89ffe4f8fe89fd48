"""Counts of events over known exposures."""

from dataclasses import dataclass, replace
from typing import Self

from numpy.typing import ArrayLike
from scipy.special import gammaln, xlogy

from closedform import checks
from closedform.checks import Array
from closedform.distributions import Distribution
from closedform.families import large_shapes
from closedform.families.base import improper
from closedform.families.count_distributions import NegativeBinomial
from closedform.families.rate import GammaBelief, gamma_divergence
from closedform.special import is_large, log_gamma_ratio


@dataclass(frozen=True, kw_only=True, eq=False)
class GammaPoisson(GammaBelief):
    """Poisson counts with a gamma belief about their rate.

        rate ~ Gamma(a, b), by shape and rate, so E[rate] = a / b
        yᵢ | rate ~ Poisson(exposureᵢ rate), independently

    ``exposure`` is a scalar or one value for each row. ``b`` is PyMC's ``beta`` and the
    reciprocal of SciPy's ``scale``.

    >>> GammaPoisson(a=2.0, b=1.0).update([3, 0, 4])
    GammaPoisson(a=9.0, b=4.0)
    """

    @classmethod
    def reference_posterior(cls, y: ArrayLike, exposure: ArrayLike = 1.0) -> Self:
        """Return the posterior under Jeffreys' prior, the limit Gamma(½, 0)."""
        counts, exposures = _data(y, exposure)
        if not exposures.any():
            raise improper("the total exposure is 0")
        return cls(a=0.5 + counts.sum(), b=exposures.sum())

    def update(self, y: ArrayLike, exposure: ArrayLike = 1.0) -> Self:
        """Return the posterior, Gamma(a + Σyᵢ, b + Σexposureᵢ)."""
        counts, exposures = _data(y, exposure)
        return replace(self, a=self.a + counts.sum(), b=self.b + exposures.sum())

    def log_evidence(self, y: ArrayLike, exposure: ArrayLike = 1.0) -> float:
        """Return log p(y) = log of (b^a Γ(a*) / (b*^a* Γ(a))) Π exposureᵢ^yᵢ / yᵢ!."""
        counts, exposures = _data(y, exposure)
        total = counts.sum()
        if is_large(total, len(counts)):
            return float(large_shapes.log_gamma_poisson(self.a, self.b, counts, exposures))
        constant = (xlogy(counts, exposures) - gammaln(counts + 1)).sum()
        return float(constant + log_gamma_ratio(self.a, self.b, total, exposures.sum()))

    def predictive(self, exposure_new: ArrayLike = 1.0) -> Distribution:
        """Return the negative binomial with n = a and p = b / (b + exposure_new)."""
        exposure = checks.nonnegative("exposure_new", checks.vector("exposure_new", exposure_new))
        return NegativeBinomial(self.a, self.b, exposure)

    def _surprise(self, y: ArrayLike, exposure: ArrayLike = 1.0) -> float:
        return gamma_divergence(self.a, self.b, *_data(y, exposure))


def _data(y: ArrayLike, exposure: ArrayLike) -> tuple[Array, Array]:
    counts = checks.counts("y", checks.vector("y", y))
    exposures = checks.nonnegative("exposure", checks.per_row("exposure", exposure, len(counts)))
    checks.aligned(len(counts), y=y, exposure=exposure)
    if counts[exposures == 0].any():
        raise ValueError("y must be 0 wherever exposure is 0")
    return counts, exposures
