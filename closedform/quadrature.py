"""One-dimensional integration and inversion, for densities that have no closed form."""

from collections.abc import Callable
from functools import cached_property
from math import ceil, floor, frexp, ldexp, log2, sqrt

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri

from closedform.checks import Array
from closedform.special import LOG_2PI

type Function = Callable[[Array], Array]

_LEGENDRE = np.polynomial.legendre.leggauss(6)
_ENTRIES = 2**18  # The most (point, node) pairs that are held at once.
_LOG_LARGEST = 700.0  # A little under the log of the largest float.
_RUNGS = np.concatenate([np.arange(0.25, 4, 0.5), np.geomspace(4.5, _LOG_LARGEST - 1, 12)])
_LADDER = np.concatenate([-_RUNGS[::-1], _RUNGS])  # Brackets for a quantile, on the asinh scale.


class Grid:
    """The trapezoid rule for exp(f) on the real line, with nodes wherever there is mass.

    ``curvature`` bounds -f'' at every peak, so a peak between two nodes w apart is at most about
    curvature w² above them. Cells that cannot come within ``depth`` nats of the best node are
    dropped and the rest are split. That finds every mode in [lower, upper], however narrow and
    far apart. For an analytic f, the rule's error falls exponentially as the step shrinks.
    """

    def __init__(
        self, f: Function, lower: float, upper: float, curvature: float, depth: float
    ) -> None:
        fraction, exponent = frexp(0.4 / sqrt(curvature + 5))
        # A step of eight bits has exact multiples, so the nodes are even however fine they are.
        self._f, self.step = f, ldexp(floor(256 * fraction), exponent - 8)
        stride = 8 ** max(0, ceil(log2((upper - lower) / self.step / 512) / 3))
        starts = np.arange(lower // self.step, upper / self.step, stride)
        while True:
            left, right = f(starts * self.step), f((starts + stride) * self.step)
            slack = curvature * (stride * self.step) ** 2
            keep = np.maximum(left, right) >= left.max() - depth - slack
            if stride == 1:
                break
            stride //= 8
            starts = (starts[keep, None] + stride * np.arange(8)).ravel()
        self.nodes, heights = starts[keep] * self.step, left[keep]
        top = heights.max()
        log_total = np.log(np.exp(heights - top).sum())
        self.log_weights = (heights - top) - log_total
        self.log_integral = float(top + log_total + np.log(self.step))

    @property
    def peak(self) -> Array:
        """The heaviest node."""
        return self.nodes[self.log_weights.argmax()]

    def logpdf(self, t: Array) -> Array:
        """Return f, normalised."""
        return self._f(t) - self.log_integral

    def cdf(self, t: Array) -> Array:
        """Return the mass below t: that of whole cells, and a Gauss rule on the last part."""
        cell = np.maximum(np.searchsorted(self.nodes, t, side="right") - 1, 0)
        start = self.nodes[cell]
        part = self._mass(start, np.clip(t - start, 0, self.step))
        return np.minimum(self._cumulative[cell] + part, 1.0)

    def ppf(self, q: Array) -> Array:
        """Return the points with mass q below them."""
        cell = np.searchsorted(self._cumulative[1:-1], q)
        lower = self.nodes[cell]
        upper = lower + self.step
        return invert(lambda t: (self.cdf(t), np.exp(self.logpdf(t))), q, lower, upper)

    @cached_property
    def _cumulative(self) -> Array:
        masses = self._mass(self.nodes, np.full(len(self.nodes), self.step))
        return np.concatenate([[0.0], masses.cumsum()])

    def _mass(self, start: Array, width: Array) -> Array:
        points, weights = _LEGENDRE
        t = start[..., None] + width[..., None] * (points + 1) / 2
        return np.exp(self.logpdf(t)) @ weights * width / 2


class NormalMixture:
    """A finite mixture of normals, whose means are measured from a point near the heaviest."""

    def __init__(self, log_weights: Array, origin: float, means: Array, log_sds: Array) -> None:
        self._log_weights, self._weights = log_weights, np.exp(log_weights)
        self._origin, self._means, self._log_sds = origin, means, log_sds
        self._inverse_sds = np.maximum(np.exp(-log_sds), np.finfo(float).smallest_subnormal)

    def logpdf(self, x: Array) -> Array:
        """Return the log density."""
        heights = self._log_weights - self._log_sds - LOG_2PI / 2
        return self._over_scores(x, lambda z: logsumexp(heights - z * z / 2, axis=1))

    def cdf(self, x: Array) -> Array:
        """Return the mass below x."""
        return self._over_scores(x, lambda z: np.minimum(ndtr(z) @ self._weights, 1.0))

    def ppf(self, q: Array) -> Array:
        """Return the points with mass q below them."""
        upper_half = q > 0.5
        points = np.empty(q.shape)
        points[~upper_half] = self._lower_ppf(q[~upper_half])
        points[upper_half] = -self.mirror()._lower_ppf(1 - q[upper_half])
        return points

    def mirror(self) -> "NormalMixture":
        """Return the distribution of minus the variable."""
        return NormalMixture(self._log_weights, -self._origin, -self._means, self._log_sds)

    def mean(self) -> float:
        """Return the mean."""
        return self._origin + float(self._weights @ self._means)

    def variance(self) -> float:
        """Return the variance."""
        return self.even_moments(self._origin, float(self._weights @ self._means))[0]

    def even_moments(self, origin: float, shift: float) -> tuple[float, float]:
        """Return the second and fourth moments about origin + shift."""
        gap2 = (self._means + (self._origin - origin) - shift) ** 2
        sd2 = np.exp(2 * self._log_sds)
        fourth = gap2**2 + 6 * gap2 * sd2 + 3 * sd2**2
        return float(self._weights @ (gap2 + sd2)), float(self._weights @ fourth)

    def _lower_ppf(self, q: Array) -> Array:
        """Solve on a scale that is linear near the heaviest component and logarithmic far away."""
        if not q.size:
            return q
        unit = 1 / self._inverse_sds[self._weights.argmax()]
        heights = self._weights * self._inverse_sds / sqrt(2 * np.pi)
        shifted = NormalMixture(self._log_weights, 0.0, self._means, self._log_sds)

        def probit_and_slope(u: Array) -> tuple[Array, Array]:
            x = unit * np.sinh(u)
            probit = ndtri(shifted.cdf(x))
            density = shifted._over_scores(x, lambda z: np.exp(-z * z / 2) @ heights)
            return probit, density * unit * np.cosh(u) * np.exp((probit**2 + LOG_2PI) / 2)

        ladder = _LADDER[np.abs(_LADDER) < _LOG_LARGEST - max(np.log(unit), 0)]
        with np.errstate(all="ignore"):
            rung = np.searchsorted(shifted.cdf(unit * np.sinh(ladder)), q)
            inside = np.clip(rung, 1, len(ladder) - 1)
            u = invert(probit_and_slope, ndtri(q), ladder[inside - 1], ladder[inside])
        return np.where(rung == inside, self._origin + unit * np.sinh(u), (rung - 0.5) * np.inf)

    def _over_scores(self, x: Array, reduce: Function) -> Array:
        """Reduce each point's row of standard scores, a bounded number of rows at a time."""
        flat, rows = x.reshape(-1, 1) - self._origin, max(_ENTRIES // len(self._means), 1)
        with np.errstate(over="ignore"):
            parts = [
                reduce((flat[start : start + rows] - self._means) * self._inverse_sds)
                for start in range(0, max(len(flat), 1), rows)
            ]
        return np.concatenate(parts).reshape(x.shape)


def invert(
    value_and_slope: Callable[[Array], tuple[Array, Array]],
    target: Array,
    lower: Array,
    upper: Array,
) -> Array:
    """Solve f(x) = target for an increasing f, by Newton's method kept inside the brackets."""
    x, lower, upper = (lower + upper) / 2, lower.copy(), upper.copy()
    tolerance = 1e-9 * (upper - lower)
    active = np.arange(len(x))
    for iteration in range(100):
        here = x[active]
        with np.errstate(all="ignore"):
            value, slope = value_and_slope(here)
            step = (target[active] - value) / slope
        below = value < target[active]
        low = lower[active] = np.where(below, here, lower[active])
        high = upper[active] = np.where(below, upper[active], here)
        # Newton's method can cycle, so after a fair trial every other step is a bisection.
        trusted = iteration < 10 or iteration % 2 == 1
        newton = (low <= here + step) & (here + step <= high) & np.isfinite(slope) & trusted
        x[active] = np.where(newton, here + step, (low + high) / 2)
        error = np.where(newton, np.abs(step), 1e6 * (high - low))
        active = active[error > tolerance[active]]
        if not active.size:
            break
    return x
