"""Successes in a known number of trials."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from closedform import checks
from closedform.checks import Array
from closedform.distributions import Distribution
from closedform.families.count_distributions import betabinom
from closedform.families.proportion import BetaBelief, dirichlet_divergence, log_evidence_of_counts


@dataclass(frozen=True, kw_only=True, eq=False)
class BetaBinomial(BetaBelief):
    """Binomial counts with a beta belief about the chance of success.

        p ~ Beta(a, b)
        yᵢ | p ~ Binomial(trialsᵢ, p), independently

    ``trials`` is a scalar or one value for each row. Its default of 1 is the Bernoulli model.

    >>> BetaBinomial(a=1.0, b=1.0).update([3, 0], trials=[4, 2])
    BetaBinomial(a=4.0, b=4.0)
    """

    @classmethod
    def reference_posterior(cls, y: ArrayLike, trials: ArrayLike = 1) -> Self:
        """Return the posterior under Jeffreys' prior, Beta(½, ½)."""
        return cls(a=0.5, b=0.5).update(y, trials)

    def update(self, y: ArrayLike, trials: ArrayLike = 1) -> Self:
        """Return the posterior, Beta(a + Σyᵢ, b + Σ(trialsᵢ - yᵢ))."""
        successes, failures = _outcomes(y, trials).sum(axis=1)
        return replace(self, a=self.a + successes, b=self.b + failures)

    def log_evidence(self, y: ArrayLike, trials: ArrayLike = 1) -> float:
        """Return log p(y) = log B(a*, b*) - log B(a, b) + Σ log C(trialsᵢ, yᵢ)."""
        return log_evidence_of_counts(self._alpha, _outcomes(y, trials))

    def predictive(self, trials_new: ArrayLike = 1) -> Distribution:
        """Return the beta-binomial distribution of the successes in ``trials_new`` trials."""
        trials = checks.counts("trials_new", checks.vector("trials_new", trials_new))
        return betabinom(checks.scalar_if_single(trials.astype(int)), self.a, self.b)

    def _surprise(self, y: ArrayLike, trials: ArrayLike = 1) -> float:
        return dirichlet_divergence(self._alpha, _outcomes(y, trials))


def _outcomes(y: ArrayLike, trials: ArrayLike) -> Array:
    """Return a row of successes and a row of failures."""
    successes = checks.counts("y", checks.vector("y", y))
    totals = checks.counts("trials", checks.per_row("trials", trials, len(successes)))
    checks.aligned(len(successes), y=y, trials=trials)
    if (successes > totals).any():
        raise ValueError("y must not exceed trials")
    return np.array([successes, totals - successes])
