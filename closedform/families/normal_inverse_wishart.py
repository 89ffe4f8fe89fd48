"""A multivariate normal mean and covariance, under the conjugate prior."""

from dataclasses import dataclass
from math import sqrt
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from closedform import checks, linalg
from closedform.checks import Array
from closedform.distributions import Distribution, RootCovariance, multivariate_normal
from closedform.families import coefficients, covariance
from closedform.families.base import SpecialCase
from closedform.families.multivariate_regression import MultivariateRegression


@dataclass(frozen=True, kw_only=True, eq=False)
class NormalInverseWishart(SpecialCase[MultivariateRegression]):
    """Multivariate normal rows with an unknown mean and covariance: a regression on ones.

        Sigma ~ IW(nu, Lambda), with mean Lambda / (nu - d - 1), for any real nu > d - 1
        mu | Sigma ~ N(m, Sigma / kappa)
        yᵢ | mu, Sigma ~ N(mu, Sigma), independently

    ``Y`` has shape (n, d). On the precision, the same prior is Sigma⁻¹ ~ Wishart(nu, Lambda⁻¹).

    >>> prior = NormalInverseWishart(m=[0, 0], kappa=1.0, nu=3.0, Lambda=np.eye(2))
    >>> prior.update([[2.0, 4.0]]).Lambda.round(9)
    array([[3., 4.],
           [4., 9.]])
    """

    m: Array
    kappa: float
    nu: float
    Lambda: Array

    def __post_init__(self) -> None:
        m = checks.parameter_vector("m", self.m)
        self._require_positive("kappa")
        Lambda, noise = covariance.checked_prior(self.nu, self.Lambda, len(m))
        checks.aligned(len(m), m=self.m, Lambda=self.Lambda)
        general = MultivariateRegression._from_parts(coefficients.location(m, self.kappa), noise)
        self._set(m=m, nu=noise.nu, Lambda=Lambda, _general=general)

    @classmethod
    def reference_posterior(cls, Y: ArrayLike) -> Self:
        """Return the posterior under Jeffreys' p(mu, Sigma) ∝ |Sigma|^-(d+1)/2.

        It has m = ȳ, kappa = n, nu = n - 1 and Lambda = Σ(yᵢ - ȳ)(yᵢ - ȳ)'.
        """
        X, rows = _on_ones(Y)
        return cls._narrow(MultivariateRegression.reference_posterior(X, rows), float(len(X)))

    def update(self, Y: ArrayLike) -> Self:
        """Return the posterior.

        kappa* = kappa + n, m* = (kappa m + nȳ) / kappa*, nu* = nu + n, and
        Lambda* = Lambda + Σ(yᵢ - ȳ)(yᵢ - ȳ)' + kappa n (ȳ - m)(ȳ - m)' / kappa*.
        """
        X, rows = _on_ones(Y, len(self.m))
        return self._narrow(self._general.update(X, rows), self.kappa + len(X)) if len(X) else self

    def log_evidence(self, Y: ArrayLike) -> float:
        """Return log p(Y): ``MultivariateRegression``'s, with |V*| / |V| = kappa / kappa*."""
        return self._general.log_evidence(*_on_ones(Y, len(self.m)))

    def marginals(self) -> dict[str, Distribution]:
        """Return mu ~ t(df = nu - d + 1, m, Lambda / (kappa df)) and Sigma ~ IW(nu, Lambda)."""
        noise = self._general._noise
        return {"mu": noise.student(self.m, 1 / self.kappa), "Sigma": noise.distribution()}

    def logpdf(self, *, mu: ArrayLike, Sigma: ArrayLike) -> float:
        """Return the joint log density of mu and Sigma's lower triangle."""
        return self._general.logpdf(B=checks.vector("mu", mu, len(self.m)), Sigma=Sigma)

    def conditionals(self, *, mu: ArrayLike, Sigma: ArrayLike) -> dict[str, Distribution]:
        """Return mu ~ N(m, Sigma / kappa), Sigma ~ IW(nu + 1, Lambda + kappa (mu - m)(mu - m)')."""
        F = linalg.checked_root("Sigma", Sigma, len(self.m))
        return {
            "mu": multivariate_normal(self.m, RootCovariance(F / sqrt(self.kappa))),
            "Sigma": self._general._sigma_given(checks.vector("mu", mu, len(self.m))),
        }

    def mode(self) -> dict[str, Array]:
        """Return the joint mode: mu = m and Sigma = Lambda / (nu + d + 2)."""
        return {"mu": self.m.copy(), "Sigma": self._general.mode()["Sigma"]}

    def predictive(self) -> Distribution:
        """Return the Student-t with df = nu - d + 1 and shape (1 + 1 / kappa) Lambda / df, at m."""
        return self._general.predictive(1.0)

    def _draw(self, size: int, rng: np.random.Generator) -> dict[str, Array]:
        draws = self._general._draw(size, rng)
        return {"mu": draws["B"][:, 0], "Sigma": draws["Sigma"]}

    def _surprise(self, Y: ArrayLike) -> float:
        return self._general._surprise(*_on_ones(Y, len(self.m)))

    @classmethod
    def _narrow(cls, general: MultivariateRegression, kappa: float) -> Self:
        m, nu, Lambda = general.M[0], general.nu, general.Lambda
        return cls._assemble(m=m, kappa=kappa, nu=nu, Lambda=Lambda, _general=general)


def _on_ones(Y: ArrayLike, d: int | None = None) -> tuple[Array, Array]:
    rows = checks.matrix("Y", Y, None, d)
    return np.ones((len(rows), 1)), rows
