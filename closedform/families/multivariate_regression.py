"""Linear regression with several correlated responses."""

from dataclasses import dataclass
from math import inf, sqrt
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from closedform import checks, linalg
from closedform.checks import Array
from closedform.distributions import (
    Distribution,
    MatrixNormal,
    MatrixT,
    RootCovariance,
    matrix_normal_draws,
)
from closedform.families import coefficients, covariance
from closedform.families.base import GaussianFamily
from closedform.families.covariance import Covariance, InverseWishartNoise
from closedform.linalg import Information

_ROUNDING = 1e-10
"""The share of a surprise that may be rounding: 1e-6 nats, for one of up to 1e4."""


@dataclass(frozen=True, kw_only=True, eq=False)
class MultivariateRegression(InverseWishartNoise, GaussianFamily):
    """Regression of d responses on k covariates, under the matrix-normal-inverse-Wishart prior.

        Sigma ~ IW(nu, Lambda), with mean Lambda / (nu - d - 1), for any real nu > d - 1
        B | Sigma ~ MN(M, V, Sigma), so that Cov(Bᵢⱼ, Bₚᵣ) = Vᵢₚ Sigmaⱼᵣ
        yᵢ | B, Sigma ~ N(B'xᵢ, Sigma), independently

    ``X`` has shape (n, k), ``Y`` (n, d), ``M`` (k, d), ``V`` (k, k) and ``Lambda`` (d, d).

    >>> prior = MultivariateRegression(M=[[0, 0]], V=[[1]], nu=3.0, Lambda=np.eye(2))
    >>> prior.update([[1.0]], [[2.0, 4.0]]).M.round(9)
    array([[1., 2.]])
    """

    M: Array
    V: Array
    nu: float
    Lambda: Array

    def __post_init__(self) -> None:
        M = checks.nonempty("M", checks.matrix("M", self.M))
        V = checks.symmetric("V", self.V, len(M))
        checks.aligned(len(M), M=self.M, V=self.V)
        Lambda, noise = covariance.checked_prior(self.nu, self.Lambda, M.shape[1])
        belief = Information.about(M, linalg.inverse_root("V", V))
        self._set(M=M, V=V, nu=noise.nu, Lambda=Lambda, _belief=belief, _noise=noise)

    @classmethod
    def reference_posterior(cls, X: ArrayLike, Y: ArrayLike) -> Self:
        """Return the posterior under p(B, Sigma) ∝ |Sigma|^-(d+1)/2.

        It has the least-squares M, V = (X'X)⁻¹, nu = n - k, and the residuals' scatter as Lambda.
        """
        design, response = _checked_data(X, Y)
        n, k = design.shape
        belief, T = coefficients.least_squares_with_noise(design, response, "Y")
        return cls._from_parts(belief, Covariance(float(n - k), T))

    def update(self, X: ArrayLike, Y: ArrayLike) -> Self:
        """Return the posterior.

        V* = (V⁻¹ + X'X)⁻¹, M* = V*(V⁻¹M + X'Y), nu* = nu + n, and
        Lambda* = Lambda + (Y - XM*)'(Y - XM*) + (M* - M)'V⁻¹(M* - M).
        """
        belief, n, T = self._fit(X, Y)
        return self._from_parts(belief, self._noise.update(n, T)) if n else self

    def log_evidence(self, X: ArrayLike, Y: ArrayLike) -> float:
        """Return log p(Y | X), which is the log of

        (|V*| / |V|)^(d/2) Γ_d(nu*/2) |Lambda|^(nu/2) / (Γ_d(nu/2) |Lambda*|^(nu*/2) π^(nd/2)).
        """
        belief, n, T = self._fit(X, Y)
        return coefficients.log_shrinkage(self._belief, belief) + self._noise.log_evidence(n, T)

    def marginals(self) -> dict[str, Distribution]:
        """Return B ~ matrix t(M, V, Lambda, df = nu - d + 1) and Sigma ~ IW(nu, Lambda)."""
        B = MatrixT(self.M, self._rows, self._noise.S, self._noise.degrees())
        return {"B": B, "Sigma": self._noise.distribution()}

    def logpdf(self, *, B: ArrayLike, Sigma: ArrayLike) -> float:
        """Return the joint log density of B and Sigma's lower triangle."""
        white, F = self._whiten(B), self._noise.root_in_support(Sigma)
        if F is None:
            return -inf
        k, d = white.shape
        squares = linalg.squared_norm(linalg.solve(F, white.T, transposed=True))
        determinants = d * linalg.log_det(self._belief.R) - k * linalg.log_det(F)
        return self._noise.logpdf(F) + determinants + coefficients.log_likelihood(k * d, squares)

    def conditionals(self, *, B: ArrayLike, Sigma: ArrayLike) -> dict[str, Distribution]:
        """Return B ~ MN(M, V, Sigma) and Sigma ~ IW(nu + k, Lambda + (B - M)'V⁻¹(B - M))."""
        F = linalg.checked_root("Sigma", Sigma, len(self.Lambda))
        return {"B": MatrixNormal(self.M, self._rows, F), "Sigma": self._sigma_given(B)}

    def mode(self) -> dict[str, Array]:
        """Return the joint mode: B = M and Sigma = Lambda / (nu + d + 1 + k)."""
        return {"B": self.M.copy(), "Sigma": self._noise.mode(len(self.M))}

    def predictive(self, X_new: ArrayLike) -> Distribution:
        """Return one row's Student-t, or the joint matrix t of several rows.

        For one row, df = nu - d + 1, the location is M'x, and the shape (1 + x'Vx) Lambda / df.
        """
        design = checks.nonempty("X_new", checks.matrix("X_new", X_new, None, len(self.M)))
        mean, W = self._belief.project(design)
        narrowest = self._noise.S.diagonal() / sqrt(self.nu)
        rounding = self._belief.rounding(design, mean, narrowest)
        if len(design) == 1:
            return self._noise.student(mean, 1 + linalg.squared_norm(W), rounding)
        rows = RootCovariance(linalg.triangularise(np.eye(len(design)), W))
        return MatrixT(mean, rows, self._noise.S, self._noise.degrees(), rounding)

    def _draw(self, size: int, rng: np.random.Generator) -> dict[str, Array]:
        roots = self._noise.draw_roots(size, rng)
        return {"B": matrix_normal_draws(self.M, self._rows, roots, rng), "Sigma": roots.mT @ roots}

    @property
    def _rows(self) -> RootCovariance:
        return coefficients.covariance(self._belief)

    def _whiten(self, B: ArrayLike) -> Array:
        return self._belief.whiten(checks.matrix("B", B, len(self.M), len(self.Lambda)))

    def _sigma_given(self, B: ArrayLike) -> Distribution:
        return self._noise.update(len(self.M), self._whiten(B)).distribution()

    def _fit(self, X: ArrayLike, Y: ArrayLike) -> tuple[Information, int, Array]:
        design, response = _checked_data(X, Y, *self.M.shape)
        belief, T = self._belief.observe(design, response)
        return belief, len(design), T

    def _surprise(self, X: ArrayLike, Y: ArrayLike) -> float:
        belief, n, T = self._fit(X, Y)
        nu, S = self._noise.update(n, T)
        surprise = coefficients.divergence(belief, self._belief, S / sqrt(nu))
        surprise += self._noise.surprise(n, T)
        # The shift in B is rounded in every direction, and divided by the narrowest of Lambda*.
        magnified = np.linalg.norm(T, axis=0)[:, None] * linalg.invert(S)
        if nu * linalg.EPSILON**2 * linalg.squared_norm(magnified) > _ROUNDING * (1 + surprise):
            raise ValueError(
                "Y is too large for its surprise to keep its digits: it dwarfs Lambda in some "
                "directions and leaves others unexplored"
            )
        return surprise

    @classmethod
    def _from_parts(cls, belief: Information, noise: Covariance) -> Self:
        M, V, Lambda = belief.mean(), linalg.inverse_from_root(belief.R), noise.scale()
        return cls._assemble(M=M, V=V, nu=noise.nu, Lambda=Lambda, _belief=belief, _noise=noise)


def _checked_data(
    X: ArrayLike, Y: ArrayLike, k: int | None = None, d: int | None = None
) -> tuple[Array, Array]:
    design = checks.matrix("X", X, None, k)
    response = checks.matrix("Y", Y, len(design), d)
    checks.aligned(len(design), X=X, Y=Y)
    return design, response
