"""The Gaussian part of a regression with one response: beta ~ N(m, sigma2 (R'R)⁻¹)."""

from math import log, sqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from closedform import checks, linalg
from closedform.checks import Array
from closedform.distributions import RootCovariance
from closedform.families.base import improper, require_observations
from closedform.linalg import Information
from closedform.special import LOG_2PI


def checked_prior(m: ArrayLike, V: ArrayLike) -> tuple[Array, Array, Array]:
    """Return copies of m and V, and the root of V⁻¹."""
    mean = checks.parameter_vector("m", m)
    covariance = checks.symmetric("V", V, len(mean))
    checks.aligned(len(mean), m=m, V=V)
    return mean, covariance, linalg.inverse_root("V", covariance)


def from_precision(m: ArrayLike, precision: ArrayLike, sigma2: float = 1.0) -> Information:
    """Return the belief N(m, precision⁻¹), with R in units of sigma."""
    mean = checks.parameter_vector("m", m)
    R = linalg.checked_root("precision", precision, len(mean))
    checks.aligned(len(mean), m=m, precision=precision)
    return Information.about(mean, R * sqrt(sigma2))


def location(m: Array, kappa: float) -> Information:
    """Return the belief about a mean that is worth kappa observations at m."""
    return Information.about(m, np.array([[sqrt(kappa)]]))


def checked_data(X: ArrayLike, y: ArrayLike, k: int | None = None) -> tuple[Array, Array]:
    """Return X with shape (n, k), and y as a column."""
    design = checks.matrix("X", X, None, k)
    response = checks.vector("y", y, len(design))
    checks.aligned(len(design), X=X, y=y)
    return design, response[:, None]


def fit(belief: Information, X: ArrayLike, y: ArrayLike) -> tuple[Information, int, float]:
    """Return the updated belief, the number of rows, and the sum of squares left unexplained."""
    design, response = checked_data(X, y, len(belief.R))
    posterior, T = belief.observe(design, response)
    return posterior, len(design), linalg.squared_norm(T)


def intercept_only(y: ArrayLike) -> tuple[Array, Array]:
    """Return the X and y of a model that has only a mean."""
    response = checks.vector("y", y)
    return np.ones((len(response), 1)), response


def least_squares(X: Array, Y: Array) -> tuple[Information, Array]:
    """Return the belief that the data leave from a flat prior, and the residuals' root."""
    (n, k), d = X.shape, Y.shape[1]
    require_observations(n, k)
    belief, T = Information.flat(k, d).observe(X, Y)
    if linalg.is_singular(belief.R, n):
        raise improper("the columns of X are linearly dependent")
    return belief, T


def least_squares_with_noise(X: Array, Y: Array, name: str) -> tuple[Information, Array]:
    """Return ``least_squares``, if enough is left over to learn the noise from as well."""
    (n, k), d = X.shape, Y.shape[1]
    require_observations(n, k + d)
    belief, T = least_squares(X, Y)
    whole = np.block([[belief.R, belief.R @ belief.mean()], [np.zeros((d, k)), T]])
    if linalg.is_singular(whole, n):
        raise improper(f"the model fits {name} exactly" + " in some direction" * (d > 1))
    return belief, T


def log_shrinkage(prior: Information, posterior: Information) -> float:
    """Return ½ log(|V*| / |V|) for each response: the evidence's share from the coefficients."""
    return prior.z.shape[1] * (linalg.log_det(prior.R) - linalg.log_det(posterior.R))


def divergence(posterior: Information, prior: Information, noise_root: Array | float) -> float:
    """Return the coefficients' KL(posterior ‖ prior), averaged over the noise.

    ``noise_root`` is the F for which (F'F)⁻¹ is the noise's expected precision.
    """
    k, d = prior.z.shape
    trace = linalg.squared_norm(linalg.solve(posterior.R, prior.R.T, transposed=True))
    shift = prior.whiten(posterior.anchor) + prior.R @ linalg.solve(posterior.R, posterior.z)
    squares = linalg.squared_norm(linalg.solve(np.atleast_2d(noise_root), shift.T, transposed=True))
    return (d * (trace - k) + squares) / 2 - log_shrinkage(prior, posterior)


def covariance(belief: Information, sigma2: float = 1.0) -> RootCovariance:
    """Return sigma2 (R'R)⁻¹."""
    return RootCovariance(belief.R / sqrt(sigma2), inverse=True)


def logpdf(belief: Information, beta: Array, sigma2: float = 1.0) -> float:
    """Return the log density of beta given sigma2."""
    squares = linalg.squared_norm(belief.whiten(beta))
    return linalg.log_det(belief.R) + log_likelihood(len(beta), squares, sigma2)


def draw(belief: Information, sigma2: Array, rng: np.random.Generator) -> Array:
    """Return one draw of beta for each value of sigma2."""
    unit = covariance(belief).colorize(rng.standard_normal((len(sigma2), len(belief.R))))
    return belief.mean()[:, 0] + np.sqrt(sigma2)[:, None] * unit


def log_likelihood(n: int, squares: float, sigma2: float = 1.0) -> float:
    """Return the log density of n errors from N(0, sigma2) with this sum of squares."""
    return -(n * (LOG_2PI + log(sigma2)) + squares / sigma2) / 2


def prediction(belief: Information, X_new: ArrayLike, sigma2: float) -> dict[str, Any]:
    """Return each row's ``loc``, x'm, and ``scale``, the root of sigma2 (1 + x'(R'R)⁻¹x)."""
    design = checks.matrix("X_new", X_new, None, len(belief.R))
    mean, W = belief.project(design)
    scale = np.sqrt(sigma2 * (1 + np.einsum("ij,ij->j", W, W)))
    arguments = {"loc": mean[:, 0], "scale": scale}
    if (rounding := belief.rounding(design, mean, scale[:, None])) is not None:
        arguments["rounding"] = rounding[:, 0]
    return {name: checks.scalar_if_single(value) for name, value in arguments.items()}
