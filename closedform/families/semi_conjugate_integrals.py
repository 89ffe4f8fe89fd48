"""The semi-conjugate normal model's integrals, taken over t = log(sigma2 / unit).

Given sigma2, mu is normal and integrates out exactly. One dimension is left for quadrature, and
on its nodes mu and a new observation are finite mixtures of normals.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from math import inf, log, nan, sqrt
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import stats
from scipy.optimize import brentq
from scipy.special import expit, log_expit

from closedform import linalg
from closedform.checks import Array
from closedform.families.variance import Variance
from closedform.quadrature import Grid, NormalMixture
from closedform.special import LARGE, LOG_2PI, deviance, gamma_remainder, log_growth

DEPTH = 60.0
"""Nodes more than this many nats below the peak are left out."""

LARGEST_SHAPE = 1e17
"""Above this a or n, the spread of t is so small that its own rounding costs over 1e-6 nats."""


class Summary(NamedTuple):
    """Sufficient statistics. The mean is origin + shift, which keeps its digits under an offset."""

    n: int = 0
    origin: float = 0.0
    shift: float = 0.0
    scatter: float = 0.0

    def extend(self, y: Array) -> Self:
        """Return the statistics of the earlier data and y together."""
        if not len(y):
            return self
        origin, n = self.origin if self.n else float(y[0]), self.n + len(y)
        gap, added = self._replace(origin=origin).innovation(y)
        return type(self)(n, origin, self.shift + gap * len(y) / n, self.scatter + added)

    def innovation(self, y: Array) -> tuple[float, float]:
        """Return how far y's mean is from the earlier data's, and what y adds to the scatter."""
        mean, deviations = linalg.centre(y - self.origin)
        gap, weight = float(mean) - self.shift, self.n * len(y) / (self.n + len(y))
        return gap, linalg.squared_norm(deviations) + gap * gap * weight

    def distance(self, mu: Any) -> Any:
        """Return mu - ȳ."""
        return (mu - self.origin) - self.shift

    def squares(self, mu: Any) -> Any:
        """Return Σ(yᵢ - mu)²."""
        return self.scatter + self.n * self.distance(mu) ** 2


@dataclass(frozen=True)
class Integrals:
    """The belief mu ~ N(m, v), sigma2 ~ ``prior``, times the likelihood of ``data``."""

    m: float
    v: float
    prior: Variance
    data: Summary

    @cached_property
    def noise(self) -> Variance:
        """IG(A, B), the conditional of sigma2 at mu = ȳ."""
        return self.prior.update(self.data.n, self.data.scatter)

    @cached_property
    def log_unit(self) -> float:
        """The log of B / A, the variance at t = 0."""
        return log(self.noise.b / self.noise.a)

    @cached_property
    def grid(self) -> Grid:
        """The nodes in t, and their weights."""
        return self._grid(DEPTH)

    @cached_property
    def log_evidence(self) -> float:
        """The log density of the data."""
        if not self.data.n:
            return 0.0
        errors = self.prior.log_evidence(self.data.n, self.data.scatter)
        return errors + self._log_average_over_noise

    def log_predictive(self, y: Array) -> float:
        """Return the log density of y, given the data so far.

        The earlier data's evidence may be too large to subtract. Instead, at any one sigma2,
        p(y) = p(y | sigma2) p(sigma2) / p(sigma2 | y).
        """
        after = self.extend(y)
        if not (self.data.n and len(y)):
            return after.log_evidence if len(y) else 0.0
        new, t = Summary().extend(y), after.grid.peak
        before = t + self._log_unit_growth(y)
        log_sigma2, (log_gain, pull) = before + self.log_unit, self._pull(before, new)
        squares = new.scatter * np.exp(-log_sigma2) + pull
        fit = -(new.n * (LOG_2PI + log_sigma2) - log_expit(-log_gain) + squares) / 2
        return float(fit + self.grid.logpdf(before) - after.grid.logpdf(t))

    def extend(self, y: Array) -> Self:
        """Return the integrals with more data."""
        return type(self)(self.m, self.v, self.prior, self.data.extend(y))

    def mu_given(self, t: Any, origin: float = 0.0) -> tuple[Any, Any]:
        """Return mu's conditional mean, less ``origin``, and its log standard deviation."""
        odds, gap = self._log_odds(t), self.data.distance(self.m)
        near_prior = (self.m - origin) - gap * expit(-odds)
        near_data = gap * expit(odds) - self.data.distance(origin)
        return np.where(odds > 0, near_prior, near_data), (log(self.v) + log_expit(odds)) / 2

    def mixture(self, grid: Grid, *, predictive: bool = False) -> NormalMixture:
        """Return the distribution of mu, or of a new observation."""
        origin = float(self.mu_given(grid.peak)[0])
        means, log_sds = self.mu_given(grid.nodes, origin)
        if predictive:
            log_sds = np.logaddexp(2 * log_sds, grid.nodes + self.log_unit) / 2
        return NormalMixture(grid.log_weights, origin, means, log_sds)

    def mu_logpdf(self, mu: Any) -> Any:
        """Return mu's marginal log density: sigma2 integrates out exactly too."""
        excess = self.data.n * self.data.distance(mu) ** 2 / 2
        prior = -(LOG_2PI + log(self.v) + (mu - self.m) ** 2 / self.v) / 2
        return prior - self._log_average_over_noise - self.noise.a * np.log1p(excess / self.noise.b)

    def moments(self) -> dict[str, tuple[float, float]]:
        """Return the mean and variance of mu, sigma2 and a new observation.

        Those of sigma2 come through mu, whose tails are Gaussian however heavy sigma2's are.
        """
        (A, B), n = self.noise, self.data.n
        mu = self.mixture(self._grid(4 * DEPTH))
        mean, variance = mu.mean(), mu.variance()
        second, fourth = mu.even_moments(self.data.origin, self.data.shift)
        scale_mean, scale_variance = B + n * second / 2, n * n * (fourth - second**2) / 4
        noise_mean = scale_mean / (A - 1) if A > 1 else inf
        noise_variance = (scale_variance / (A - 1) + noise_mean**2) / (A - 2) if A > 2 else inf
        return {
            "mu": (mean, variance),
            "sigma2": (noise_mean, noise_variance),
            "y": (mean, variance + noise_mean) if A > 0.5 else (nan, nan),
        }

    def surprise(self, y: Array) -> float:
        """Return KL(after y ‖ self): that of sigma2, plus the average of mu's given sigma2."""
        if not len(y):
            return 0.0
        grid = self.extend(y).grid
        before = grid.nodes + self._log_unit_growth(y)
        log_gain, pull = self._pull(before, Summary().extend(y))
        mu = (expit(log_gain) * (pull - 1) - log_expit(-log_gain)) / 2
        return np.exp(grid.log_weights) @ (grid.logpdf(grid.nodes) - self.grid.logpdf(before) + mu)

    def stationary_points(self) -> list[tuple[float, float]]:
        """Return each (mu, sigma2) at which the joint density is level: one or three.

        With mu = ȳ + w (m - ȳ), they are the roots in [0, 1] of (1 - w)(1 + pw²) = qw.
        """
        (A, B), n, gap = self.noise, self.data.n, self.data.distance(self.m)
        p, q = n * gap * gap / (2 * B), n * self.v * (A + 1) / B
        edges = [0.0, 1.0]
        if p > 3 * (1 + q):
            turn = (1 + sqrt(1 - 3 * (1 + q) / p)) / 3
            edges[1:1] = [(1 + q) / (3 * p * turn), turn]

        def cubic(w: float) -> float:
            return (1 - w) * (1 + p * w * w) - q * w

        points = []
        for low, high in pairwise(edges):
            if np.sign(cubic(low)) != np.sign(cubic(high)):
                w = brentq(cubic, low, high, xtol=1e-300, maxiter=2000)
                sigma2 = B * (1 + p * w * w) / (A + 1)
                points.append((float(self.mu_given(log(sigma2) - self.log_unit)[0]), sigma2))
        return points

    @cached_property
    def _log_average_over_noise(self) -> float:
        """The log of the factor that mu's prior contributes, averaged over ``noise``."""
        if not self.data.n:
            return 0.0
        log_integral = self._log_kernel(self.grid.peak) - self.grid.logpdf(self.grid.peak)
        return float(log_integral - gamma_remainder(self.noise.a))

    def _log_unit_growth(self, y: Array) -> float:
        """Return what y adds to ``log_unit``, with digits that a difference would lose."""
        (A, B), data = self.noise, self.data
        added = data.innovation(y)[1] if data.n else data.extend(y).scatter
        return log_growth(B, added / 2) - log_growth(A, len(y) / 2)

    def _pull(self, t: Array, new: Summary) -> tuple[Array, Array]:
        """Return the log ratio of the new rows' precision for mu to the present one, and the
        square of their mean's standard score."""
        mean, log_sd = self.mu_given(t, new.origin)
        log_variance = t + self.log_unit - log(new.n)
        log_spread = np.logaddexp(log_variance, 2 * log_sd)
        return 2 * log_sd - log_variance, (mean - new.shift) ** 2 * np.exp(-log_spread)

    def _log_odds(self, t: Any) -> Any:
        """Return the log ratio of the prior's precision for mu to the data's, sigma2 / (nv)."""
        return t + (self.log_unit - log(self.data.n * self.v) if self.data.n else inf)

    def _log_kernel(self, t: Array) -> Array:
        odds = self._log_odds(t)
        conflict = self.data.distance(self.m) ** 2 / self.v * expit(-odds)
        return (log_expit(odds) - conflict) / 2 - self._noise_deviance(t)

    def _log_kernel_from(self, peak: Array, t: Array) -> Array:
        """Return the kernel less its value at ``peak``, with neither of the two formed."""
        odds, start, step = self._log_odds(t), self._log_odds(peak), t - peak
        # expit(-odds) - expit(-start), by whichever form does not overflow.
        higher, lower = np.maximum(odds, start), np.minimum(odds, start)
        change = np.sign(step) * expit(higher) * expit(-lower) * np.expm1(-np.abs(step))
        conflict = self.data.distance(self.m) ** 2 / self.v * change
        with np.errstate(over="ignore"):
            noise = self.noise.a * (step + np.exp(-peak) * np.expm1(-step))
        return (log_expit(odds) - log_expit(start) - conflict) / 2 - noise

    def _noise_deviance(self, t: Array) -> Array:
        """Return A (t + e^-t - 1), by which the log density of ``noise`` falls from t = 0."""
        with np.errstate(over="ignore"):
            fall = t + np.expm1(-t)
            if self.noise.a > LARGE:
                fall = np.where(np.abs(t) < 1, deviance(1.0, np.exp(-t), -np.expm1(-t)), fall)
            return self.noise.a * fall

    def _grid(self, depth: float) -> Grid:
        # The kernel rises for t < 0. It falls once sigma2 is past what mu's prior could explain,
        # with a slope that tends to -A.
        (A, B), n = self.noise, self.data.n
        reach = np.log1p(n * (self.data.distance(self.m) ** 2 + self.v) / B)
        lower, upper = -np.log1p(depth / A) - 2, reach + 3 + 1.5 * depth / A
        grid = Grid(self._log_kernel, lower, upper, A, depth)
        if grid.log_integral < -LARGE:  # The kernel's rounding would blur its shape.
            return Grid(partial(self._log_kernel_from, grid.peak), lower, upper, A, depth)
        return grid


class _ByQuadrature(stats.rv_continuous):
    """A SciPy distribution with no shape parameters, named for the variable that it describes."""

    def __init__(self, integrals: Integrals, **options: Any) -> None:
        super().__init__(**options)
        self._integrals = integrals

    def _updated_ctor_param(self) -> dict[str, Any]:
        return {**super()._updated_ctor_param(), "integrals": self._integrals}

    def _pdf(self, x: Array) -> Array:
        return np.exp(self._logpdf(x))

    def _ppf(self, q: Array) -> Array:
        return self._quantiles(np.ravel(q)).reshape(np.shape(q))

    def _rvs(self, size: Any = None, random_state: Any = None) -> Array:
        t = self._integrals.grid.ppf(np.ravel(random_state.uniform(size=size)))
        return self._draw_given(t, random_state).reshape(size or ())

    def _stats(self) -> tuple[float, float, None, None]:
        return *self._integrals.moments()[self.name], None, None


class Mean(_ByQuadrature):
    """The marginal of mu."""

    @cached_property
    def _mixture(self) -> NormalMixture:
        return self._integrals.mixture(self._integrals.grid)

    def _logpdf(self, x: Array) -> Array:
        return self._integrals.mu_logpdf(x)

    def _cdf(self, x: Array) -> Array:
        return self._mixture.cdf(x)

    def _sf(self, x: Array) -> Array:
        return self._mixture.mirror().cdf(-x)

    def _quantiles(self, q: Array) -> Array:
        return self._mixture.ppf(q)

    def _draw_given(self, t: Array, rng: Any) -> Array:
        means, log_sds = self._integrals.mu_given(t)
        return rng.normal(means, np.exp(log_sds))


class Observation(Mean):
    """The predictive distribution."""

    @cached_property
    def _mixture(self) -> NormalMixture:
        return self._integrals.mixture(self._integrals.grid, predictive=True)

    def _logpdf(self, x: Array) -> Array:
        # A far outlier owes its density to variances beyond the grid: take a ratio of evidences.
        before, points = self._integrals, np.ravel(x)
        density = self._mixture.logpdf(points)
        trusted = -DEPTH / 2 - (before.grid.nodes[0] + before.log_unit) / 2
        for i in np.flatnonzero((density < trusted) & np.isfinite(points)):
            density[i] = before.log_predictive(points[i : i + 1])
        return density.reshape(np.shape(x))

    def _draw_given(self, t: Array, rng: Any) -> Array:
        return rng.normal(super()._draw_given(t, rng), np.exp((t + self._integrals.log_unit) / 2))


class Noise(_ByQuadrature):
    """The marginal of sigma2."""

    def _logpdf(self, x: Array) -> Array:
        return self._integrals.grid.logpdf(self._t(x)) - np.log(x)

    def _cdf(self, x: Array) -> Array:
        return self._integrals.grid.cdf(self._t(x))

    def _quantiles(self, q: Array) -> Array:
        return self._draw_given(self._integrals.grid.ppf(q), None)

    def _draw_given(self, t: Array, rng: Any) -> Array:
        return np.exp(t + self._integrals.log_unit)

    def _support_mask(self, x: Array) -> Any:
        return self._open_support_mask(x)

    def _t(self, x: Array) -> Array:
        return np.log(x) - self._integrals.log_unit


class Precision(Noise):
    """The marginal of tau = 1 / sigma2."""

    def _cdf(self, x: Array) -> Array:
        return 1 - super()._cdf(x)

    def _quantiles(self, q: Array) -> Array:
        return super()._quantiles(1 - q)

    def _draw_given(self, t: Array, rng: Any) -> Array:
        return np.exp(-t - self._integrals.log_unit)

    def _t(self, x: Array) -> Array:
        return -np.log(x) - self._integrals.log_unit

    def _stats(self) -> tuple[float, float, None, None]:
        grid = self._integrals.grid
        weights, tau = np.exp(grid.log_weights), self._draw_given(grid.nodes, None)
        mean = weights @ tau
        return mean, weights @ (tau - mean) ** 2, None, None
