"""Priors that several twins share."""

from functools import partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.logprob.transforms import Transform
from scipy import stats

type Tensor = Any  # A PyTensor variable, or an array or number that stands for one.

solve_lower = partial(pt.linalg.solve_triangular, lower=True, b_ndim=2)


def variance(a: Tensor, b: Tensor) -> Tensor:
    """Declare sigma2 ~ IG(a, b), by shape and scale."""
    return pm.InverseGamma("sigma2", alpha=a, beta=b)


def covariance(nu: Tensor, Lambda: Tensor) -> Tensor:
    """Declare Sigma ~ IW(nu, Lambda), for any real nu > d - 1. PyMC has no inverse Wishart."""
    return pm.CustomDist(
        "Sigma",
        nu,
        Lambda,
        logp=_inverse_wishart_logp,
        random=_inverse_wishart_draws,
        support_point=lambda rv, size, nu, Lambda: Lambda / nu,
        signature="(),(d,d)->(d,d)",
        default_transform=RegressionCoordinates(),
    )


def _inverse_wishart_draws(nu: Any, Lambda: Any, rng: Any, size: Any) -> np.ndarray:
    shape = Lambda.shape[-2:]
    draws = stats.invwishart.rvs(nu.item(), Lambda.reshape(shape), size or 1, rng)
    return np.reshape(draws, (*(size or ()), *shape))


def _inverse_wishart_logp(Sigma: Tensor, nu: Tensor, Lambda: Tensor) -> Tensor:
    """log of |Λ/2|^(ν/2) |Σ|^-((ν+d+1)/2) exp(-tr(Σ⁻¹Λ)/2) / Γ_d(ν/2)."""
    d = Lambda.shape[-1]
    root, scale = pt.linalg.cholesky(Sigma), pt.linalg.cholesky(Lambda)
    log_gamma = d * (d - 1) / 4 * np.log(np.pi) + pt.gammaln((nu - pt.arange(d)) / 2).sum()
    constant = nu * pt.log(pt.diagonal(scale) / np.sqrt(2)).sum() - log_gamma
    trace = (solve_lower(root, scale) ** 2).sum()
    return constant - (nu + d + 1) * pt.log(pt.diagonal(root)).sum() - trace / 2


class RegressionCoordinates(Transform):
    """Sigma as a chain of regressions: each variable's slopes on those before it, and the log
    of its residual sd. They depend on one another far less than a Cholesky factor's entries do,
    so samplers see a rounder posterior.
    """

    name = "regression"

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        row, column = _grid(inputs[-1])
        square = value[pt.where(row >= column, row * (row + 1) // 2 + column, 0)]
        scales = pt.eq(row, column) * pt.exp(_log_scales(value, *inputs))
        root = solve_lower(pt.eq(row, column) - square * (row > column), scales)
        root.tag.lower_triangular = True
        return root @ root.mT

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        row, column = _grid(inputs[-1])
        root = pt.linalg.cholesky(value)
        scales = pt.diagonal(root)
        square = pt.where(
            pt.eq(row, column), pt.log(scales), -solve_lower(root / scales, pt.eye(row.size))
        )
        return square[(row >= column).nonzero()]

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        d = inputs[-1].shape[-1]
        return d * np.log(2) + (2 * (d - pt.arange(d)) * _log_scales(value, *inputs)).sum()


class Whitened(Transform):
    """A normal vector as its distance from ``centre``, in units of its prior's covariance.

    With few rows that covariance is very uncertain, and the vector itself would lie in a funnel.
    """

    name = "whitened"

    def __init__(self, centre: Tensor) -> None:
        self.centre = centre

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return self.centre + pt.dot(pt.linalg.cholesky(inputs[-1]), value)

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return solve_lower(pt.linalg.cholesky(inputs[-1]), value - self.centre, b_ndim=1)

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return pt.log(pt.diagonal(pt.linalg.cholesky(inputs[-1]))).sum()


class WhitenedRows(Transform):
    """The same for a matrix normal, whose last input is the root of its columns' covariance."""

    name = "whitened"

    def __init__(self, centre: Tensor) -> None:
        self.centre = centre

    def backward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return self.centre + pt.dot(value, inputs[-1].T)

    def forward(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return solve_lower(inputs[-1], (value - self.centre).T).T

    def log_jac_det(self, value: Tensor, *inputs: Tensor) -> Tensor:
        return value.shape[0] * pt.log(pt.diagonal(inputs[-1])).sum()


def _grid(matrix: Tensor) -> tuple[Tensor, Tensor]:
    index = pt.arange(matrix.shape[-1])
    return index[:, None], index[None, :]


def _log_scales(value: Tensor, *inputs: Tensor) -> Tensor:
    index = pt.arange(inputs[-1].shape[-1])
    return value[index * (index + 3) // 2]
