"""What the default priors need of a design, and the conjugate default that `compare` uses."""

from dataclasses import dataclass

import numpy as np

from closedform import LinearRegression, linalg
from closedform.checks import Array
from closedform.selection.projection import is_rounding
from validation.datasets.formulas import Design
from validation.errors import InputError

CONJUGATE_DEFAULT = (
    "sigma2 ~ IG(1/2, p s²/2) and beta ~ N(m, g sigma2 (X'X)⁻¹), where m predicts the mean of y, "
    "s² is the model's residual variance, g = n var(y)/s², and p is the number of coefficients "
    "after the first, or 1. It is made for estimates: to rank models, use `crosscheck select`"
)

_RESOLVED = 1e-10
"""A column needs this share of its norm outside the span of those before it."""

_OR_PRIOR = "or give a prior with --prior."


@dataclass(frozen=True, slots=True, eq=False)
class LeastSquares:
    """X'X = R'R, X `constant` is nearest to a column of ones, and `noise` is s²."""

    R: Array
    constant: Array
    noise: float


@dataclass(frozen=True, slots=True, eq=False)
class ConjugateDefault:
    """y ~ N(Z theta, sigma2 I) with `prior` on theta, where Z = X `basis` and beta = `basis` theta.

    The prior is spherical once the columns are orthonormal. It is kept so, because (X'X)⁻¹
    written out would lose twice the digits that X does. `noise` is s².
    """

    prior: LinearRegression
    Z: Array
    basis: Array
    noise: float


def least_squares(design: Design) -> LeastSquares:
    """Fit the design, or say why no default prior suits it."""
    X, y = design.X, design.y
    n, k = X.shape
    if n <= k:
        raise InputError(
            f"{design.formula!r} has {k} coefficients for {n} rows, and the default prior needs "
            f"more rows than coefficients. Use fewer terms, {_OR_PRIOR}"
        )
    targets = np.column_stack([np.ones(n), y])
    fit, residuals = linalg.Information.flat(k, 2).observe(X, targets)
    if (lost := fit.R.diagonal() <= _RESOLVED * np.linalg.norm(fit.R, axis=0)).any():
        raise InputError(
            f"In {design.formula!r}, {design.names[lost.argmax()]} is a combination of the terms "
            "before it, to within rounding. Remove it, write powers as poly(x, 3), centre a "
            f"column that is far from zero as center(x), {_OR_PRIOR}"
        )
    squares = linalg.squared_norm(residuals[:, 1])
    if y.min() == y.max() or is_rounding(squares, y):
        raise InputError(
            f"{design.formula!r} fits the data exactly, so there is no noise by which to scale "
            f"the default prior. Change the model, {_OR_PRIOR}"
        )
    return LeastSquares(fit.R, fit.mean()[:, 0], squares / (n - k))


def conjugate_default(design: Design) -> ConjugateDefault:
    """Zellner's g-prior, set so that the posterior is least squares with its standard errors.

    Each direction of X may move y by one sd of y. The usual g = n is the limit for a weak fit, but
    would count a strong signal as noise. The conjugate update divides the residual squares by n,
    not n - k, so b gives back the s² that each further coefficient absorbed.
    """
    (n, k), y, fit = design.X.shape, design.y, least_squares(design)
    g = n * float(y.var(ddof=1)) / fit.noise
    root = fit.R / np.sqrt(n)
    m, b = root @ fit.constant * y.mean(), max(k - 1, 1) * fit.noise / 2
    prior = LinearRegression(m=m, V=np.eye(k) * g / n, a=0.5, b=b)
    Z = linalg.solve(root, design.X.T, transposed=True).T
    return ConjugateDefault(prior, Z, linalg.solve(root, np.eye(k)), fit.noise)
