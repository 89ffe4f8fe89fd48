"""A response split into its mean, what the predictors explain, and what is left."""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from typing import Self

import numpy as np
from scipy.linalg import qr

from closedform import linalg
from closedform.checks import Array
from closedform.families.base import improper

_SPANNED = 1e-13
"""Columns span a constant if they miss it by less than this share, which is a few hundred
roundings: dummies and splines sum to 1 only that well."""


@dataclass(frozen=True, eq=False)
class Projection:
    """y = its mean, if ``centred``, + ``basis`` ``coordinates`` + ``residuals``.

    The columns of ``basis`` are orthonormal, and orthogonal to a constant if ``centred``.
    """

    basis: Array
    centred: bool
    coordinates: Array
    residuals: Array

    @classmethod
    def of(cls, basis: Array, y: Array, *, centred: bool) -> Self:
        """Project twice, so that small residuals keep none of the fit's rounding in its span."""
        coordinates, residuals = np.zeros(basis.shape[1]), y
        for _ in range(2):
            if centred:
                residuals = linalg.centre(residuals)[1]
            step = residuals @ basis
            coordinates, residuals = coordinates + step, residuals - basis @ step
        return cls(basis, centred, coordinates, residuals)

    def of_another(self, y: Array) -> Self:
        """Return the projection of another response on the same columns."""
        return self.of(self.basis, y, centred=self.centred)

    @property
    def degrees(self) -> int:
        """The number of rows, less one for the mean if that was taken out."""
        return len(self.residuals) - self.centred

    @cached_property
    def explained(self) -> float:
        """The regression's sum of squares."""
        return linalg.squared_norm(self.coordinates)

    @cached_property
    def unexplained(self) -> float:
        """The residuals' sum of squares."""
        return linalg.squared_norm(self.residuals)


def intercept_column(X: Array) -> int | None:
    """Return a column that a constant could replace without changing the span, if there is one."""
    ones = np.ones((len(X), 1))
    fit, missed = linalg.Information.flat(X.shape[1]).observe(X, ones)
    if linalg.is_singular(fit.R, len(X)):
        raise improper("the columns of X are linearly dependent")
    contributions = np.abs(fit.mean()[:, 0]) * np.abs(fit.R).max(axis=0)
    # Large columns that cancel to a constant, such as x and x + 1, leave their rounding in it.
    if missed.item() > _SPANNED * max(sqrt(len(X)), contributions.max()):
        return None
    return int(contributions.argmax())


def orthonormal_basis(X: Array, intercept: int | None) -> Array:
    """Return a basis of X's span, or of its part that is orthogonal to a constant."""
    if intercept is not None:
        X = linalg.centre(np.delete(X, intercept, axis=1))[1]
    return qr(X, mode="economic", check_finite=False)[0]


def is_rounding(squares: float, y: Array) -> bool:
    """Return whether residuals with this sum of squares are within a few roundings of y."""
    return squares <= (8 * linalg.EPSILON) ** 2 * linalg.squared_norm(y)
