"""A regression reduced, by one SVD, to independent one-dimensional problems."""

from dataclasses import dataclass
from math import sqrt
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from closedform import checks, linalg
from closedform.checks import Array


@dataclass(frozen=True, slots=True, eq=False)
class Spectrum:
    """X = U diag(``values``) ``directions``, and y = U ``projections`` + a remainder.

    Only singular values above rounding are kept. ``residual`` is the remainder's sum of squares,
    and exactly 0 if it is only rounding.
    """

    n: int
    values: Array
    directions: Array
    projections: Array
    residual: float

    @classmethod
    def of(cls, X: ArrayLike, y: ArrayLike) -> Self:
        """Factorise the data. Tall ones are first reduced to a triangle, so U is never formed."""
        design = checks.matrix("X", X)
        n, k = design.shape
        response = checks.vector("y", y, n)
        checks.aligned(n, X=X, y=y)
        if not n:
            raise ValueError("y must not be empty")
        if n > k:
            triangle = linalg.compress(design, response[:, None])
            design, response = triangle[:, :k], triangle[:, k]
        U, values, directions = np.linalg.svd(design, full_matrices=False)
        rounding = linalg.EPSILON * (k + sqrt(n))
        rank = int(np.count_nonzero(values > rounding * values[0]))
        projections = response @ U[:, :rank]
        residual = linalg.squared_norm(response - U[:, :rank] @ projections)
        if rank == n or residual <= (4 * rounding) ** 2 * linalg.squared_norm(response):
            residual = 0.0
        return cls(n, values[:rank], directions[:rank], projections, residual)
