"""Counts in two or more categories."""

from dataclasses import dataclass, replace
from math import inf
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, xlogy
from scipy.stats._multivariate import dirichlet_frozen

from closedform import checks
from closedform.checks import Array
from closedform.distributions import Distribution
from closedform.families import large_shapes
from closedform.families.base import Family
from closedform.families.count_distributions import DirichletMultinomialCounts
from closedform.families.proportion import (
    dirichlet_divergence,
    log_evidence_of_counts,
    simplex_mode,
)
from closedform.special import LARGE, TINY

SIMPLEX_TOLERANCE = 1e-9
"""How far from 1 the entries of ``p`` may sum, as in SciPy."""


@dataclass(frozen=True, kw_only=True, eq=False)
class DirichletMultinomial(Family):
    """Multinomial counts with a Dirichlet belief about the categories' probabilities.

        p ~ Dirichlet(alpha)
        yᵢ | p ~ Multinomial(Σⱼ yᵢⱼ, p), independently

    ``Y`` has shape (n, d). For the categorical model, ``one_hot`` turns labels into rows.

    >>> prior = DirichletMultinomial(alpha=[1, 1, 1])
    >>> prior.update(prior.one_hot([2, 0, 2]))
    DirichletMultinomial(alpha=array([2., 1., 3.]))
    """

    alpha: Array

    def __post_init__(self) -> None:
        alpha = checks.parameter_vector("alpha", self.alpha)
        if len(alpha) < 2:
            raise ValueError("alpha must have two or more entries")
        checks.at_most("alpha", alpha.max(), checks.LARGEST_SHAPE)
        self._set(alpha=checks.nonnegative("alpha", alpha, strictly=True))

    @classmethod
    def reference_posterior(cls, Y: ArrayLike) -> Self:
        """Return the posterior under Jeffreys' prior, Dirichlet(½, …, ½)."""
        d = checks.matrix("Y", Y).shape[1]
        if d < 2:
            raise ValueError("Y must have two or more columns")
        return cls(alpha=np.full(d, 0.5)).update(Y)

    def one_hot(self, labels: ArrayLike) -> Array:
        """Return a row of counts for each label in 0, …, d - 1."""
        codes = checks.counts("labels", checks.vector("labels", labels))
        if (codes >= len(self.alpha)).any():
            raise ValueError(f"labels must be below {len(self.alpha)}, got {codes.max():g}")
        return (codes[:, None] == np.arange(len(self.alpha))).astype(float)

    def update(self, Y: ArrayLike) -> Self:
        """Return the posterior, Dirichlet(alpha + Σyᵢ)."""
        return replace(self, alpha=self.alpha + self._counts(Y).sum(axis=0))

    def log_evidence(self, Y: ArrayLike) -> float:
        """Return log B(alpha*) - log B(alpha), plus each row's log multinomial coefficient."""
        return log_evidence_of_counts(self.alpha, np.ascontiguousarray(self._counts(Y).T))

    def marginals(self) -> dict[str, Distribution]:
        """Return p ~ Dirichlet(alpha)."""
        return {"p": _Dirichlet(self.alpha)}

    def logpdf(self, *, p: ArrayLike) -> float:
        """Return the log density of the first d - 1 entries. ``p`` has all d."""
        point = checks.vector("p", p, len(self.alpha))
        if point.min() < 0 or abs(point.sum() - 1) > SIMPLEX_TOLERANCE:
            return -inf
        return float(_dirichlet_logpdf(point, self.alpha))

    def mode(self) -> dict[str, Array]:
        """Return (alpha - 1) / (Σalpha - d). It needs every alpha ≥ 1, and not all equal to 1."""
        return {"p": np.array(simplex_mode(self.alpha.tolist()))}

    def predictive(self, trials_new: ArrayLike = 1) -> Distribution:
        """Return the Dirichlet-multinomial distribution of the counts in ``trials_new`` trials."""
        trials = checks.counts("trials_new", checks.vector("trials_new", trials_new))
        return DirichletMultinomialCounts(self.alpha, checks.scalar_if_single(trials.astype(int)))

    def _surprise(self, Y: ArrayLike) -> float:
        return dirichlet_divergence(self.alpha, self._counts(Y).T)

    def _counts(self, Y: ArrayLike) -> Array:
        return checks.counts("Y", checks.matrix("Y", Y, None, len(self.alpha)))


class _Dirichlet(dirichlet_frozen):
    """``scipy.stats.dirichlet``, with a density that keeps its digits at large shapes."""

    def logpdf(self, x: ArrayLike) -> Array:
        values = super().logpdf(x)  # It refuses points that are off the simplex.
        if self.alpha.sum() <= LARGE:
            return values
        p = np.asarray(x, dtype=float)
        if len(p) < len(self.alpha):
            p = np.concatenate([p, [1 - p.sum(axis=0)]])
        return np.apply_along_axis(_dirichlet_logpdf, 0, p, self.alpha).squeeze()[()]

    def pdf(self, x: ArrayLike) -> Array:
        return np.exp(self.logpdf(x))


def _dirichlet_logpdf(p: Array, alpha: Array) -> Array:
    p = np.where(alpha == 1, np.maximum(p, TINY), p)  # There p⁰ = 1, even at 0.
    if alpha.sum() > LARGE and p.all():
        return large_shapes.dirichlet_logpdf(p, alpha=alpha)
    return xlogy(alpha - 1, p).sum() - gammaln(alpha).sum() + gammaln(alpha.sum())
