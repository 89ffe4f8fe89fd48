"""A multivariate normal mean, with the covariance known."""

from dataclasses import dataclass
from math import sqrt
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from closedform import checks, linalg
from closedform.checks import Array
from closedform.distributions import Distribution, RootCovariance, multivariate_normal
from closedform.families import coefficients
from closedform.families.base import GaussianFamily, require_observations
from closedform.linalg import Information


class _KnownCovariance(GaussianFamily):
    _whitener: Array  # The root of Sigma⁻¹.


@dataclass(frozen=True, kw_only=True, eq=False)
class MvnKnownCovariance(_KnownCovariance):
    """Multivariate normal rows with a normal belief about their mean.

        mu ~ N(m, V)
        yᵢ | mu ~ N(mu, Sigma), independently, with Sigma known

    ``Y`` has shape (n, d). Whitened by Sigma, the rows' mean is a regression with unit noise.

    >>> prior = MvnKnownCovariance(m=[0, 0], V=np.eye(2), Sigma=np.eye(2))
    >>> prior.update([[2.0, 4.0]]).m.round(9)
    array([1., 2.])
    """

    m: Array
    V: Array
    Sigma: Array

    def __post_init__(self) -> None:
        m, V, R = coefficients.checked_prior(self.m, self.V)
        Sigma = checks.symmetric("Sigma", self.Sigma, len(m))
        checks.aligned(len(m), m=self.m, V=self.V, Sigma=self.Sigma)
        whitener = linalg.inverse_root("Sigma", Sigma)
        self._set(m=m, V=V, Sigma=Sigma, _belief=Information.about(m, R), _whitener=whitener)

    @classmethod
    def from_precision(
        cls, *, m: ArrayLike, precision: ArrayLike, noise_precision: ArrayLike
    ) -> Self:
        """Return the prior with V⁻¹ = ``precision`` and Sigma⁻¹ = ``noise_precision``."""
        belief = coefficients.from_precision(m, precision)
        whitener = linalg.checked_root("noise_precision", noise_precision, len(belief.R))
        checks.aligned(len(whitener), m=m, precision=precision, noise_precision=noise_precision)
        return cls._from_parts(belief, linalg.inverse_from_root(whitener), whitener)

    @classmethod
    def reference_posterior(cls, Y: ArrayLike, *, Sigma: ArrayLike) -> Self:
        """Return the posterior under a flat prior, N(ȳ, Sigma / n)."""
        covariance = checks.symmetric("Sigma", Sigma)
        whitener = linalg.inverse_root("Sigma", covariance)
        rows = checks.matrix("Y", Y, None, len(covariance))
        require_observations(len(rows), 1)
        belief, _ = _absorb(Information.flat(len(covariance)), whitener, rows)
        return cls._from_parts(belief, covariance, whitener)

    def update(self, Y: ArrayLike) -> Self:
        """Return the posterior: V* = (V⁻¹ + n Sigma⁻¹)⁻¹ and m* = V*(V⁻¹m + n Sigma⁻¹ȳ)."""
        rows = checks.matrix("Y", Y, None, len(self.m))
        if not len(rows):
            return self
        belief, _ = _absorb(self._belief, self._whitener, rows)
        return self._from_parts(belief, self.Sigma, self._whitener)

    def log_evidence(self, Y: ArrayLike) -> float:
        """Return log p(Y), in which the stacked rows have covariance I ⊗ Sigma + 11' ⊗ V."""
        rows = checks.matrix("Y", Y, None, len(self.m))
        if not len(rows):
            return 0.0
        belief, T = _absorb(self._belief, self._whitener, rows)
        within = linalg.squared_norm(linalg.centre(rows)[1] @ self._whitener.T)
        return (
            coefficients.log_shrinkage(self._belief, belief)
            + coefficients.log_likelihood(rows.size, within + linalg.squared_norm(T))
            + len(rows) * linalg.log_det(self._whitener)
        )

    def marginals(self) -> dict[str, Distribution]:
        """Return mu ~ N(m, V)."""
        return {"mu": multivariate_normal(self.m, coefficients.covariance(self._belief))}

    def logpdf(self, *, mu: ArrayLike) -> float:
        """Return the log density."""
        return coefficients.logpdf(self._belief, checks.vector("mu", mu, len(self.m)))

    def mode(self) -> dict[str, Array]:
        """Return the mode, m."""
        return {"mu": self.m.copy()}

    def predictive(self) -> Distribution:
        """Return N(m, V + Sigma)."""
        parts = (linalg.invert(R).T for R in (self._belief.R, self._whitener))
        root = linalg.triangularise(*parts)
        rounding = self._belief.rounding(np.eye(len(root)), self.m[:, None], root.diagonal().min())
        return multivariate_normal(self.m, RootCovariance(root), rounding)

    def _draw(self, size: int, rng: np.random.Generator) -> dict[str, Array]:
        return {"mu": coefficients.draw(self._belief, np.ones(size), rng)}

    def _surprise(self, Y: ArrayLike) -> float:
        return coefficients.divergence(self.update(Y)._belief, self._belief, 1.0)

    @classmethod
    def _from_parts(cls, belief: Information, Sigma: Array, whitener: Array) -> Self:
        m, V = belief.mean()[:, 0], linalg.inverse_from_root(belief.R)
        return cls._assemble(m=m, V=V, Sigma=Sigma, _belief=belief, _whitener=whitener)


def _absorb(belief: Information, whitener: Array, rows: Array) -> tuple[Information, Array]:
    design = sqrt(len(rows)) * whitener
    return belief.absorb(design, lambda mu: design @ (rows - mu.T).mean(axis=0)[:, None])
