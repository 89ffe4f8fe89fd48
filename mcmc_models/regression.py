"""Linear regressions."""

import pymc as pm
import pytensor.tensor as pt

from mcmc_models.priors import Tensor, WhitenedRows, covariance, variance


def regression_known_noise(X: Tensor, y: Tensor, m: Tensor, V: Tensor, sigma2: Tensor) -> None:
    """beta ~ N(m, V); y ~ N(X beta, sigma2 I)."""
    beta = pm.MvNormal("beta", m, V)
    pm.Normal("y", pt.dot(X, beta), pt.sqrt(sigma2), observed=y)


def linear_regression(X: Tensor, y: Tensor, m: Tensor, V: Tensor, a: Tensor, b: Tensor) -> None:
    """sigma2 ~ IG(a, b); beta ~ N(m, sigma2 V); y ~ N(X beta, sigma2 I)."""
    sigma = pt.sqrt(variance(a, b))

    # MvNormal(m, sigma2 V) would factorise its covariance at every step of the sampler.
    def logp(beta: Tensor, m: Tensor, V: Tensor, sigma: Tensor) -> Tensor:
        standard = pm.MvNormal.dist(pt.zeros_like(m), V)
        return pm.logp(standard, (beta - m) / sigma) - m.shape[0] * pt.log(sigma)

    beta = pm.CustomDist(
        "beta",
        m,
        V,
        sigma,
        logp=logp,
        random=lambda m, V, sigma, rng, size: rng.multivariate_normal(m, sigma**2 * V, size),
        support_point=lambda rv, size, m, V, sigma: m,
        signature="(k),(k,k),()->(k)",
    )
    pm.Normal("y", pt.dot(X, beta), sigma, observed=y)


def multivariate_regression(
    X: Tensor, Y: Tensor, M: Tensor, V: Tensor, nu: Tensor, Lambda: Tensor
) -> None:
    """Sigma ~ IW(nu, Lambda); B ~ MN(M, V, Sigma); rows of Y ~ N(x B, Sigma)."""
    Sigma = covariance(nu, Lambda)
    # Any centre gives the same model. One near the data's fit makes it easy to sample.
    fit = M + pt.linalg.solve(X.T @ X + pt.eye(X.shape[1]), X.T @ (Y - X @ M))
    B = pm.MatrixNormal("B", M, rowcov=V, colcov=Sigma, default_transform=WhitenedRows(fit))
    pm.MvNormal("Y", pt.dot(X, B), Sigma, observed=Y)
