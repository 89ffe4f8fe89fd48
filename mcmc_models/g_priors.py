"""Regression under Zellner and Siow's prior. Its improper parts have density exactly 1 / sigma2."""

import pymc as pm
import pytensor.tensor as pt

from mcmc_models.priors import Tensor


def zellner_siow(X: Tensor, y: Tensor) -> None:
    """A flat alpha; y ~ N(alpha + Z beta, sigma2 I), where Z is X's columns, centred."""
    sigma = _noise()
    mean = pm.Flat("alpha") + _effects(X - pt.mean(X, axis=0), sigma)
    pm.Normal("y", mean, sigma, observed=y)


def zellner_siow_null(y: Tensor) -> None:
    """A flat alpha; y ~ N(alpha, sigma2 I)."""
    pm.Normal("y", pm.Flat("alpha"), _noise(), observed=y)


def zellner_siow_through_origin(X: Tensor, y: Tensor) -> None:
    """y ~ N(X beta, sigma2 I)."""
    sigma = _noise()
    pm.Normal("y", _effects(pt.as_tensor(X), sigma), sigma, observed=y)


def _noise() -> Tensor:
    """Declare p(sigma2) = 1 / sigma2, which is flat in its logarithm, and return sigma."""
    return pt.exp(pm.Flat("log_sigma2") / 2)


def _effects(Z: Tensor, sigma: Tensor) -> Tensor:
    """Declare g ~ IG(1/2, n/2) and beta ~ N(0, g sigma2 (Z'Z)⁻¹), and return Z beta."""
    g = pm.InverseGamma("g", alpha=0.5, beta=Z.shape[0] / 2)
    beta = pm.Flat("beta", shape=Z.shape[1])
    # MvNormal would factorise its precision at every step of the sampler.
    root = pt.linalg.cholesky(pt.dot(Z.T, Z))
    white = pm.logp(pm.Normal.dist(0.0, pt.sqrt(g) * sigma), pt.dot(beta, root))
    pm.Potential("g_prior", white.sum() + pt.log(pt.diagonal(root)).sum())
    return pt.dot(Z, beta)
