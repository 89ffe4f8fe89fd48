"""Triangular square roots, and the one update that every Gaussian family uses.

A *root* of a positive definite matrix A is the upper triangular R with a positive diagonal and
R'R = A. Roots have the square root of the condition number, and are combined by orthogonal
transformations, so no sum of squares is subtracted from another that nearly equals it.

LAPACK is called directly: on a small problem SciPy's wrappers cost more than the arithmetic.
"""

from collections.abc import Callable
from functools import lru_cache
from math import log, sqrt
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack

from closedform import checks
from closedform.checks import Array

EPSILON = float(np.finfo(float).eps)

CANCELLATION = 256.0
"""The ratio of fitted to residual norm above which an update is repeated about its result."""

INFLATION = 1000.0
"""The largest variance inflation factor at which tall data are summarised by cross products."""

UNSEEN = 1e-10
"""A location that is rounded by less than this share of its spread moves no density that matters:
1e-6 nats, at 10,000 standard deviations."""

BLOCK_ENTRIES = 2**15
"""Tall data are reduced in blocks of about this many numbers, which stay in the cache."""


def root(name: str, matrix: Array) -> Array:
    """Return the root of a symmetric matrix, or raise a ValueError that calls it ``name``."""
    factor, failed = lapack.dpotrf(matrix)
    if failed:
        raise ValueError(f"{name} must be positive definite")
    return factor


def checked_root(name: str, value: ArrayLike, size: int | None = None) -> Array:
    """Return the root of a caller's matrix, which must be symmetric and positive definite."""
    return root(name, checks.symmetric(name, value, size))


def invert(R: Array) -> Array:
    """Return the inverse of an upper triangular matrix."""
    return lapack.dtrtri(R)[0]


def inverse_root(name: str, matrix: Array) -> Array:
    """Return the root of a symmetric matrix's inverse, without forming that inverse."""
    return invert(root(name, matrix[::-1, ::-1]).T[::-1, ::-1])


def solve(R: Array, B: Array, *, transposed: bool = False) -> Array:
    """Return R⁻¹B, or R⁻ᵀB, for an upper triangular R."""
    return lapack.dtrtrs(R, B, 0, transposed)[0] if B.size else B.copy()


def inverse_from_root(R: Array) -> Array:
    """Return (R'R)⁻¹, for display: no calculation goes through it."""
    inverse = invert(R)
    return inverse @ inverse.T


def log_det(R: Array) -> float:
    """Return log |R|, which is half the log determinant of R'R."""
    return sum(map(log, R.diagonal().tolist()))


def squared_norm(array: Array) -> float:
    """Return the sum of the squares of all entries."""
    return float(np.vdot(array, array))


def centre(Y: Array) -> tuple[Array, Array]:
    """Return the mean of the rows and the deviations from it, which a common offset spares."""
    shifted = Y - Y[0]
    shift = shifted.mean(axis=0)
    shifted -= shift
    return Y[0] + shift, shifted


def triangularise(*blocks: Array) -> Array:
    """Return the root of A'A, where A is the blocks stacked: the R of A = QR."""
    stack = np.concatenate(blocks)
    missing = stack.shape[1] - len(stack)
    if missing > 0:
        stack = np.concatenate([stack, np.zeros((missing, stack.shape[1]))])
    return _pivoted_qr(np.asfortranarray(stack))


def is_singular(R: Array, rows: int) -> bool:
    """Return whether the ``rows`` rows that gave R have columns dependent to within rounding."""
    largest = np.abs(R).max(axis=0)
    if not largest.all():
        return True
    spectrum = np.linalg.svd(R / largest, compute_uv=False)
    return bool(spectrum[-1] <= spectrum[0] * EPSILON * (len(R) + sqrt(rows)))


class Information(NamedTuple):
    """A Gaussian belief about a (k, d) matrix B, as the least-squares problem R(B - anchor) ≈ z.

    R is the root of the rows' precision. The mean, anchor + R⁻¹z, is held in two parts so that
    it keeps the digits that an offset of 1e9 would round away.
    """

    R: Array
    anchor: Array
    z: Array

    @classmethod
    def about(cls, mean: Array, R: Array) -> Self:
        """Return the belief with this mean, of shape (k,) or (k, d), and root of the precision."""
        anchor = mean.reshape(len(R), -1)
        return cls(R, anchor, np.zeros(anchor.shape))

    @classmethod
    def flat(cls, k: int, d: int = 1) -> Self:
        """Return the improper uniform belief."""
        return cls.about(np.zeros((k, d)), np.zeros((k, k)))

    def mean(self) -> Array:
        """Return the mean, of shape (k, d)."""
        return self.anchor + solve(self.R, self.z)

    def whiten(self, B: Array) -> Array:
        """Return R(B - mean)."""
        return self.R @ (B.reshape(self.anchor.shape) - self.anchor) - self.z

    def project(self, X: Array) -> tuple[Array, Array]:
        """Return X times the mean, and the W for which W'W = X (R'R)⁻¹ X'."""
        W = solve(self.R, X.T, transposed=True)
        return X @ self.anchor + W.T @ self.z, W

    def rounding(self, X: Array, fitted: Array, spread: Array | float) -> Array | None:
        """Return what ``fitted`` lacks of X times the mean, or None if ``spread`` hides it."""
        if (EPSILON * (np.abs(X) @ np.abs(self.anchor) + np.abs(fitted)) < UNSEEN * spread).all():
            return None
        shift = solve(self.R, self.z).astype(np.longdouble)
        beyond_anchor = _residuals(X, fitted, self.anchor.astype(np.longdouble))
        return (X @ shift - beyond_anchor).astype(float)

    def observe(self, X: Array, Y: Array) -> tuple[Self, Array]:
        """Return ``absorb`` for the rows XB ≈ Y, where Y has shape (n, d)."""
        return self.absorb(X, lambda B: _residuals(X, Y, B))

    def absorb(self, X: Array, residuals: Callable[[Array], Array]) -> tuple[Self, Array]:
        """Return the belief after the rows XB ≈ Y, and the root T of what stays unexplained.

        ``residuals(B)`` is Y - XB. One QR factorisation does the work:

            [ R   z            ]       [ R*  z* ]
            [ X   Y - X anchor ]  =  Q [ 0   T  ]

        T'T is Y'Y + M'V⁻¹M - M*'V*⁻¹M*, obtained with no subtraction. If z* dwarfs T, then T
        has absorbed z*'s rounding, so the anchor moves to the new mean for a second pass, whose
        residuals are taken in extended precision where the platform has it.
        """
        if not len(X):
            return self, np.zeros((self.z.shape[1],) * 2)
        belief, T = self._reduce(X, residuals(self.anchor))
        fitted, unexplained = _column_squares(belief.z), _column_squares(T)
        if any(f > CANCELLATION**2 * u for f, u in zip(fitted, unexplained, strict=True)):
            anchor = belief.mean()
            moved = type(self)(self.R, anchor, -self.whiten(anchor))
            return moved._reduce(X, residuals(anchor.astype(np.longdouble)).astype(float))
        return belief, T

    def _reduce(self, X: Array, E: Array) -> tuple[Self, Array]:
        k, width = len(self.R), len(self.R) + E.shape[1]
        if len(X) > 2 * width + 256:
            summary = compress(X, E)
            X, E = summary[:, :k], summary[:, k:]
        n = len(X)
        stack = np.zeros((max(n + k, width), width), order="F")
        stack[:n, :k], stack[:n, k:] = X, E
        stack[n : n + k, :k], stack[n : n + k, k:] = self.R, self.z
        triangle = _pivoted_qr(stack)
        return type(self)(triangle[:k, :k], self.anchor, triangle[:k, k:]), triangle[k:, k:]


def _residuals(X: Array, Y: Array, B: Array) -> Array:
    """Return Y - XB in B's precision. ``einsum`` widens X piece by piece; ``dot`` would copy it."""
    if not np.count_nonzero(B):
        return Y
    fitted = X.dot(B) if B.dtype == X.dtype else np.einsum("ik,kj->ij", X, B)
    return np.subtract(Y, fitted, out=fitted)


def _column_squares(A: Array) -> list[float]:
    return [squared_norm(A)] if A.shape[1] == 1 else np.einsum("ij,ij->j", A, A).tolist()


def _pivoted_qr(stack: Array) -> Array:
    """Return the root of stack'stack, overwriting the stack.

    A reflection that pivots on a small row swamps it with the rounding of the large ones, and a
    vague prior is such a row. So the rows go in the order that Gaussian elimination picks.
    """
    width = stack.shape[1]
    stack = lapack.dlaswp(stack, lapack.dgetrf(stack)[1], overwrite_a=True)
    packed = lapack.dgeqrf(stack, 32 * width, True)[0][:width]
    return packed * np.copysign(_upper_ones(width), packed.diagonal()[:, None])


def compress(X: Array, E: Array) -> Array:
    """Return a triangle with the same cross products as the tall matrix [X E]."""
    k, width = X.shape[1], X.shape[1] + E.shape[1]
    if (triangle := _cholesky_if_safe(X, E)) is not None:
        return triangle
    rows = max(BLOCK_ENTRIES // width, 8 * width)
    triangle = np.zeros((0, width))
    for start in range(0, len(X), rows):
        top, block = len(triangle), slice(start, start + rows)
        stack = np.empty((top + len(X[block]), width), order="F")
        stack[:top], stack[top:, :k], stack[top:, k:] = triangle, X[block], E[block]
        triangle = lapack.dgeqrt(min(width, 32), stack, True)[0][:width] * _upper_ones(width)
    return triangle


def _cholesky_if_safe(X: Array, E: Array) -> Array | None:
    """Return the root of [X E]'[X E] from the cross products, unless that would lose digits.

    It is several times faster than reflections, and its rounding is magnified by the variance
    inflation factor, 1 / (1 - R²), of each column on the others.
    """
    k, width = X.shape[1], X.shape[1] + E.shape[1]
    products = np.zeros((width, width), order="F")
    with np.errstate(all="ignore"):
        products[:k, :k], products[:k, k:], products[k:, k:] = X.T @ X, X.T @ E, E.T @ E
        triangle, failed = lapack.dpotrf(products)
        if failed:
            return None
        inflation = products.diagonal() * (invert(triangle) ** 2).sum(axis=1)
    return triangle if inflation.max() <= INFLATION else None


@lru_cache(maxsize=16)
def _upper_ones(size: int) -> Array:
    return np.asfortranarray(np.triu(np.ones((size, size))))
