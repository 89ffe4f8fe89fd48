"""SciPy's frozen distributions, built from roots.

SciPy factorises a covariance afresh, and refuses or truncates one whose condition number is
above about 1e10. These subclasses take the root that the update already has.
"""

from collections.abc import Callable
from functools import cached_property
from math import log, pi
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from scipy.special import multigammaln
from scipy.stats import _multivariate as scipy_multivariate
from scipy.stats._distn_infrastructure import rv_continuous_frozen

from closedform import linalg
from closedform.checks import Array
from closedform.special import (
    LARGE,
    LOG_2PI,
    deviance,
    gamma_remainder,
    log_multivariate_rising,
    log_rising,
)

type Distribution = Any
"""A frozen SciPy distribution. They have no public base class in common."""

type Generator = np.random.Generator | np.random.RandomState


def freeze(
    family: Any,
    *shapes: float,
    log_density: Callable[[Array], Array] | None = None,
    rounding: Array | float | None = None,
    **location_and_scale: ArrayLike,
) -> Distribution:
    """Return ``family(*shapes, ...)`` for a continuous family whose shapes do not move its support.

    SciPy's own way rebuilds the family's docstring, which takes longer than a small update. If a
    shape is large, SciPy's density cancels, and ``log_density`` replaces it inside the support.
    ``rounding`` is what the float ``loc`` lacks of the true location, which the density then uses.
    """
    frozen: Distribution
    if rounding is not None:
        frozen = object.__new__(_FarLocation)
        frozen.rounding = rounding
    elif log_density and max(shapes) > LARGE:
        frozen = object.__new__(_LargeShape)
        frozen.log_density = log_density
    else:
        frozen = object.__new__(rv_continuous_frozen)
    frozen.dist = object.__new__(type(family))
    vars(frozen.dist).update(vars(family))
    frozen.args, frozen.kwds, frozen.a, frozen.b = shapes, location_and_scale, family.a, family.b
    return frozen


class _LargeShape(rv_continuous_frozen):
    log_density: Callable[[Array], Array]

    def logpdf(self, x: ArrayLike) -> Array:
        points, (lower, upper) = np.asarray(x, dtype=float), self.support()
        inside, values = (lower < points) & (points < upper), np.array(super().logpdf(points))
        values[inside] = self.log_density(points[inside])
        return values[()]

    def pdf(self, x: ArrayLike) -> Array:
        return np.exp(self.logpdf(x))


class _FarLocation(rv_continuous_frozen):
    rounding: Array | float

    def logpdf(self, x: ArrayLike) -> Array:
        deviation = np.subtract(x, self.kwds["loc"]) - self.rounding
        return self.dist.logpdf(deviation, *self.args, scale=self.kwds["scale"])

    def pdf(self, x: ArrayLike) -> Array:
        return np.exp(self.logpdf(x))


class RootCovariance(stats.Covariance):
    """The covariance R'R, or (R'R)⁻¹ if ``inverse``, for an upper triangular R."""

    def __init__(self, R: Array, *, inverse: bool = False) -> None:
        self._R, self._inverse = R, inverse
        self._log_pdet = (-2 if inverse else 2) * linalg.log_det(R)
        self._rank, self._shape, self._allow_singular = len(R), R.shape, False

    @cached_property
    def _covariance(self) -> Array:
        return linalg.inverse_from_root(self._R) if self._inverse else self._R.T @ self._R

    def _whiten(self, x: Array) -> Array:
        return x @ self._R.T if self._inverse else self._solve(x, transposed=True)

    def _colorize(self, x: Array) -> Array:
        return self._solve(x, transposed=False) if self._inverse else x @ self._R

    def _solve(self, x: Array, *, transposed: bool) -> Array:
        columns = x.reshape(-1, self._rank).T
        return linalg.solve(self._R, columns, transposed=transposed).T.reshape(x.shape)


def multivariate_normal(
    mean: Array, covariance: RootCovariance, rounding: Array | None = None
) -> Distribution:
    """Return ``scipy.stats.multivariate_normal``, with its own copy of the mean."""
    if rounding is None:
        return stats.multivariate_normal(mean.flatten(), covariance)
    return _FarMultivariateNormal(mean, covariance, rounding)


class _FarMultivariateNormal(scipy_multivariate.multivariate_normal_frozen):
    def __init__(self, mean: Array, covariance: RootCovariance, rounding: Array) -> None:
        super().__init__(mean.flatten(), covariance)
        self._deviation = multivariate_normal(rounding, covariance)

    def logpdf(self, x: ArrayLike) -> Array:
        return self._deviation.logpdf(self._dist._process_quantiles(x, self.dim) - self.mean)


class MultivariateT(scipy_multivariate.multivariate_t_frozen):
    """``scipy.stats.multivariate_t``. Its ``cov_object`` holds the shape matrix."""

    def __init__(
        self, loc: Array, shape: RootCovariance, df: float, rounding: Array | None = None
    ) -> None:
        self._rounding = 0.0 if rounding is None else rounding.flatten()
        self._dist = scipy_multivariate.multivariate_t_gen()
        self.dim, self.loc, self.df = loc.size, loc.flatten(), df
        self.cov_object, self.shape, self.allow_singular = shape, shape.covariance, False

    def logpdf(self, x: ArrayLike) -> Array:
        """Return the log density at points whose last axis holds the components."""
        deviations = self._dist._process_quantiles(x, self.dim) - self.loc
        white = self.cov_object.whiten(deviations - self._rounding)
        kernel = np.log1p((white**2).sum(axis=-1) / self.df) * (self.df + self.dim) / 2
        constant = log_rising(self.df / 2, self.dim / 2) - self.dim / 2 * log(self.df * pi)
        return _squeeze(constant - self.cov_object.log_pdet / 2 - kernel)

    def rvs(self, size: int | tuple[int, ...] = 1, random_state: Any = None) -> Array:
        """Return draws, with axes of length 1 dropped as SciPy does."""
        rng = self._dist._get_random_state(random_state)
        spread = np.sqrt(self.df / rng.chisquare(self.df, size))[..., None]
        white = rng.standard_normal((*spread.shape[:-1], self.dim))
        return _squeeze(self.loc + spread * self.cov_object.colorize(white))

    def entropy(self) -> float:
        """Return the differential entropy in nats."""
        return (
            self._dist._entropy(self.dim, self.df, np.eye(self.dim)) + self.cov_object.log_pdet / 2
        )


class InverseWishart(scipy_multivariate.invwishart_frozen):
    """``scipy.stats.invwishart`` with the scale S'S."""

    def __init__(self, df: float, S: Array) -> None:
        self._dist = scipy_multivariate.invwishart_gen()
        self.dim, self.df, self.scale = len(S), df, S.T @ S
        self.C, self.log_det_scale = S.T.copy(), 2 * linalg.log_det(S)

    def logpdf(self, x: ArrayLike) -> Array:
        """Return the log density at matrices that fill the first two axes, as in SciPy."""
        if self.df <= LARGE:
            return super().logpdf(x)
        matrices = np.moveaxis(self._dist._process_quantiles(x, self.dim), -1, 0)
        roots = np.linalg.cholesky(matrices).mT
        return _squeeze(np.array([inverse_wishart_logpdf(self.df, self.C.T, F) for F in roots]))


def inverse_wishart_logpdf(df: float, S: Array, F: Array) -> float:
    """Return the log density of IW(df, S'S) at F'F, in its lower triangle."""
    d, a, white = len(F), df / 2, linalg.solve(F, S.T, transposed=True)
    if df <= LARGE:
        determinants = df * linalg.log_det(S) - (df + d + 1) * linalg.log_det(F)
        trace = linalg.squared_norm(white)
        return float(determinants - (trace + df * d * log(2)) / 2 - multigammaln(a, d))
    rates = np.linalg.svd(white, compute_uv=False) ** 2 / 2
    kernel = -(deviance(a, rates, a - rates) + gamma_remainder(a)).sum()
    constant = sum(log_rising(a - j / 2, j / 2) - j / 2 * log(pi) for j in range(d))
    return float(kernel + constant - (d + 1) * linalg.log_det(F))


def inverse_wishart_roots(df: float, S: Array, size: int, rng: Generator) -> Array:
    """Return ``size`` matrices F for which F'F ~ IW(df, S'S), by Bartlett's decomposition."""
    d = len(S)
    bartlett = np.triu(rng.standard_normal((size, d, d)), 1)
    squares = rng.chisquare(df - np.arange(d)[::-1], (size, d))
    # A chi-square on a small fraction of a degree of freedom can underflow to zero.
    bartlett[:, range(d), range(d)] = np.sqrt(np.maximum(squares, np.finfo(float).tiny))
    roots = np.empty((size, d, d))
    for i in reversed(range(d)):
        known = np.einsum("sj,sjk->sk", bartlett[:, i, i + 1 :], roots[:, i + 1 :])
        roots[:, i] = (S[i] - known) / bartlett[:, i, i, None]
    return roots


def matrix_normal_draws(mean: Array, rows: RootCovariance, roots: Array, rng: Generator) -> Array:
    """Return one draw of MN(mean, rows, F'F) for each matrix F in ``roots``."""
    white = rng.standard_normal((len(roots), *mean.T.shape))
    return mean + rows.colorize(white).mT @ roots


class _MatrixVariate:
    """What the matrix normal and matrix t share: a mean, a row covariance and a column root."""

    _dist: Any
    _rounding: Array | float = 0.0

    def __init__(self, mean: Array, rows: RootCovariance, S: Array) -> None:
        self.mean, self.dims = mean.copy(), mean.shape
        self._rows, self._columns, self._S = rows, RootCovariance(S), S
        self._log_scale = (mean.shape[1] * rows.log_pdet + len(mean) * self._columns.log_pdet) / 2

    def _whiten(self, X: ArrayLike) -> Array:
        deviations = self._dist._process_quantiles(X, self.dims) - self.mean - self._rounding
        return self._rows.whiten(self._columns.whiten(deviations).mT)

    def _roots(self, size: int, rng: Generator) -> Array:
        return np.broadcast_to(self._S, (size, *self._S.shape))

    def rvs(self, size: int = 1, random_state: Any = None) -> Array:
        """Return draws, with no leading axis for a single one, as SciPy does."""
        rng = self._dist._get_random_state(random_state)
        draws = matrix_normal_draws(self.mean, self._rows, self._roots(size, rng), rng)
        return draws[0] if size == 1 else draws


class MatrixNormal(_MatrixVariate, scipy_multivariate.matrix_normal_frozen):
    """``scipy.stats.matrix_normal`` with the column covariance S'S."""

    def __init__(self, mean: Array, rows: RootCovariance, S: Array) -> None:
        super().__init__(mean, rows, S)
        self._dist = scipy_multivariate.matrix_normal_gen()
        self.rowcov, self.colcov = rows.covariance, self._columns.covariance

    def logpdf(self, X: ArrayLike) -> Array:
        """Return the log density at matrices that fill the last two axes."""
        squares = (self._whiten(X) ** 2).sum(axis=(-2, -1))
        return _squeeze(-(squares + self.mean.size * LOG_2PI) / 2 - self._log_scale)

    def entropy(self) -> float:
        """Return the differential entropy in nats."""
        return self.mean.size * (1 + LOG_2PI) / 2 + self._log_scale


class MatrixT(_MatrixVariate, scipy_multivariate.matrix_t_frozen):
    """``scipy.stats.matrix_t`` with the column spread S'S."""

    def __init__(
        self, mean: Array, rows: RootCovariance, S: Array, df: float, rounding: Array | None = None
    ) -> None:
        super().__init__(mean, rows, S)
        self._rounding = 0.0 if rounding is None else rounding
        self._dist = scipy_multivariate.matrix_t_gen()
        self.row_spread, self.col_spread, self.df = rows.covariance, self._columns.covariance, df

    def logpdf(self, X: ArrayLike) -> Array:
        """Return the log density at matrices that fill the last two axes."""
        k, d = self.dims
        nu = self.df + d - 1
        spectrum = np.linalg.svd(self._whiten(X), compute_uv=False)
        kernel = (nu + k) / 2 * np.log1p(spectrum**2).sum(axis=-1)
        constant = log_multivariate_rising(nu / 2, k / 2, d) - k * d / 2 * log(pi)
        return _squeeze(constant - self._log_scale - kernel)

    def _roots(self, size: int, rng: Generator) -> Array:
        return inverse_wishart_roots(self.df + len(self._S) - 1, self._S, size, rng)


def _squeeze(array: Array) -> Array:
    return array.squeeze()[()]
