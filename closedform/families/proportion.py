"""The beta belief about a probability."""

from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.special import digamma

from closedform import checks
from closedform.checks import Array
from closedform.distributions import Distribution, freeze
from closedform.families import large_shapes
from closedform.families.base import Family
from closedform.special import is_large, log_beta_ratio, log_choose


@dataclass(frozen=True, kw_only=True, eq=False)
class BetaBelief(Family):
    """p ~ Beta(a, b), with density ∝ p^(a-1) (1 - p)^(b-1)."""

    a: float
    b: float

    def __post_init__(self) -> None:
        self._require_shapes("a", "b")

    def marginals(self) -> dict[str, Distribution]:
        """Return p ~ Beta(a, b)."""
        return {"p": freeze(stats.beta, self.a, self.b, log_density=self._large_logpdf)}

    def logpdf(self, *, p: float) -> float:
        """Return the log density."""
        return float(self.marginals()["p"].logpdf(checks.real("p", p)))

    def mode(self) -> dict[str, float]:
        """Return (a - 1) / (a + b - 2). It needs a, b ≥ 1, and not both equal to 1."""
        return {"p": simplex_mode([self.a, self.b])[0]}

    @property
    def _alpha(self) -> Array:
        return np.array([self.a, self.b])

    def _large_logpdf(self, p: Array) -> Array:
        return large_shapes.dirichlet_logpdf(np.array([p, 1 - p]), alpha=self._alpha)


def log_evidence_of_counts(alpha: Array, counts: Array) -> float:
    """Return the log evidence of multinomial rows, given as ``counts`` of shape (d, rows)."""
    totals = counts.sum(axis=1).tolist()
    if is_large(sum(totals), counts.shape[1]):
        return float(large_shapes.log_dirichlet_multinomial(alpha, counts))
    orderings = float(log_choose(counts[1:], counts[:-1].cumsum(axis=0)).sum())
    return orderings + log_beta_ratio(alpha.tolist(), totals)


def dirichlet_divergence(alpha: Array, counts: Array) -> float:
    """Return KL(posterior ‖ Dirichlet(alpha)), after ``counts`` of shape (d, rows)."""
    before, totals = alpha.sum(), counts.sum(axis=1)
    after = before + totals.sum()
    if is_large(after, counts.shape[1]):
        # A Dirichlet is independent gammas over their sum, and is independent of that sum.
        trials = counts.sum(axis=0)
        parts = large_shapes.gamma_divergence(alpha, before, counts.T, trials[:, None]).sum()
        return float(parts - large_shapes.gamma_divergence(before, before, trials, trials))
    expected_log_ratio = totals @ (digamma(alpha + totals) - digamma(after))
    return expected_log_ratio - log_beta_ratio(alpha.tolist(), totals.tolist())


def simplex_mode(alpha: list[float]) -> list[float]:
    """Return the mode of Dirichlet(alpha), which may lie on the boundary."""
    if min(alpha) < 1:
        raise ValueError(f"p has no mode: the density is unbounded at the shapes {alpha}")
    excess = [shape - 1 for shape in alpha]
    if not (total := sum(excess)):
        raise ValueError("p has no single mode: the density is flat")
    return [part / total for part in excess]
