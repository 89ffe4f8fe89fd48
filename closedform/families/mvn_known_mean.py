"""A multivariate normal covariance, with the mean known."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from closedform import checks, linalg
from closedform.checks import Array
from closedform.distributions import Distribution
from closedform.families import covariance
from closedform.families.base import Family, improper
from closedform.families.covariance import Covariance, InverseWishartNoise


@dataclass(frozen=True, kw_only=True, eq=False)
class MvnKnownMean(InverseWishartNoise, Family):
    """Multivariate normal rows with an inverse-Wishart belief about their covariance.

        Sigma ~ IW(nu, Lambda), with mean Lambda / (nu - d - 1), for any real nu > d - 1
        yᵢ | Sigma ~ N(mu, Sigma), independently, with mu known

    >>> MvnKnownMean(mu=[0, 0], nu=3.0, Lambda=np.eye(2)).update([[1, 2]]).Lambda.round(9)
    array([[2., 2.],
           [2., 5.]])
    """

    mu: Array
    nu: float
    Lambda: Array

    def __post_init__(self) -> None:
        mu = checks.parameter_vector("mu", self.mu)
        Lambda, noise = covariance.checked_prior(self.nu, self.Lambda, len(mu))
        checks.aligned(len(mu), mu=self.mu, Lambda=self.Lambda)
        self._set(mu=mu, nu=noise.nu, Lambda=Lambda, _noise=noise)

    @classmethod
    def reference_posterior(cls, Y: ArrayLike, *, mu: ArrayLike) -> Self:
        """Return the posterior under p(Sigma) ∝ |Sigma|^-(d+1)/2, the limit nu, Lambda → 0."""
        mean = checks.parameter_vector("mu", mu)
        n, errors = _errors(Y, mean)
        S = linalg.triangularise(errors)
        if linalg.is_singular(S, n):
            raise improper(f"the rows of Y - mu do not span {len(mean)} dimensions")
        return cls._from_parts(mean, Covariance(float(n), S))

    def update(self, Y: ArrayLike) -> Self:
        """Return the posterior, IW(nu + n, Lambda + Σ(yᵢ - mu)(yᵢ - mu)')."""
        n, errors = _errors(Y, self.mu)
        return self._from_parts(self.mu, self._noise.update(n, errors)) if n else self

    def log_evidence(self, Y: ArrayLike) -> float:
        """Return log of Γ_d(nu*/2) |Lambda|^(nu/2) / (Γ_d(nu/2) |Lambda*|^(nu*/2) π^(nd/2))."""
        return self._noise.log_evidence(*_errors(Y, self.mu))

    def marginals(self) -> dict[str, Distribution]:
        """Return Sigma ~ IW(nu, Lambda)."""
        return {"Sigma": self._noise.distribution()}

    def logpdf(self, *, Sigma: ArrayLike) -> float:
        """Return the log density of Sigma's lower triangle."""
        return self._noise.logpdf(self._noise.root_in_support(Sigma))

    def mode(self) -> dict[str, Array]:
        """Return the mode, Lambda / (nu + d + 1)."""
        return {"Sigma": self._noise.mode()}

    def predictive(self) -> Distribution:
        """Return the Student-t with df = nu - d + 1, location mu and shape Lambda / df."""
        return self._noise.student(self.mu, 1.0)

    def _draw(self, size: int, rng: np.random.Generator) -> dict[str, Array]:
        roots = self._noise.draw_roots(size, rng)
        return {"Sigma": roots.mT @ roots}

    def _surprise(self, Y: ArrayLike) -> float:
        return self._noise.surprise(*_errors(Y, self.mu))

    @classmethod
    def _from_parts(cls, mu: Array, noise: Covariance) -> Self:
        return cls._assemble(mu=mu, nu=noise.nu, Lambda=noise.scale(), _noise=noise)


def _errors(Y: ArrayLike, mu: Array) -> tuple[int, Array]:
    errors = checks.matrix("Y", Y, None, len(mu)) - mu
    return len(errors), errors
