"""Failures before a known number of successes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from closedform import checks
from closedform.checks import Array
from closedform.distributions import Distribution
from closedform.families.base import require_observations
from closedform.families.count_distributions import betanbinom
from closedform.families.proportion import BetaBelief, dirichlet_divergence, log_evidence_of_counts


@dataclass(frozen=True, kw_only=True, eq=False)
class BetaNegativeBinomial(BetaBelief):
    """Negative binomial counts with a beta belief about the chance of success.

        p ~ Beta(a, b)
        P(yᵢ | p) = C(yᵢ + r - 1, yᵢ) p^r (1 - p)^yᵢ, independently, for yᵢ = 0, 1, …

    ``y`` counts the failures before the r-th success, and ``r`` is any positive real. The
    default r = 1 is the geometric model, counted from 0 where SciPy's ``geom`` counts from 1.

    >>> BetaNegativeBinomial(a=1.0, b=1.0).update([3, 0])
    BetaNegativeBinomial(a=3.0, b=4.0, r=1.0)
    """

    r: float = 1.0

    def __post_init__(self) -> None:
        self._require_shapes("a", "b", "r")

    @classmethod
    def reference_posterior(cls, y: ArrayLike, *, r: float = 1.0) -> Self:
        """Return the posterior under Jeffreys' prior, the limit Beta(0, ½)."""
        failures = _failures(y)
        require_observations(len(failures), 1)
        return cls(a=len(failures) * checks.positive("r", r), b=0.5 + failures.sum(), r=r)

    def update(self, y: ArrayLike) -> Self:
        """Return the posterior, Beta(a + nr, b + Σyᵢ)."""
        failures = _failures(y)
        return replace(self, a=self.a + len(failures) * self.r, b=self.b + failures.sum())

    def log_evidence(self, y: ArrayLike) -> float:
        """Return log p(y) = log B(a*, b*) - log B(a, b) + Σ log C(yᵢ + r - 1, yᵢ)."""
        outcomes = self._outcomes(y)
        # Of the binomial's orderings, the share r / (r + y) end in a success.
        log_share = -float(np.log1p(outcomes[1] / self.r).sum())
        return log_share + log_evidence_of_counts(self._alpha, outcomes)

    def predictive(self) -> Distribution:
        """Return the beta-negative-binomial distribution of one new count."""
        return betanbinom(self.r, self.a, self.b)

    def _surprise(self, y: ArrayLike) -> float:
        return dirichlet_divergence(self._alpha, self._outcomes(y))

    def _outcomes(self, y: ArrayLike) -> Array:
        """Return a row of successes and a row of failures."""
        failures = _failures(y)
        return np.array([np.full(len(failures), self.r), failures])


def _failures(y: ArrayLike) -> Array:
    return checks.counts("y", checks.vector("y", y))
