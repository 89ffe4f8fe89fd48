"""A proposal for shapes that are far from any ellipse: each coordinate given a few earlier ones.

    u[i] = mean(its parents) + exp(spread(its parents)) * curve(z[i]),    z ~ N(0, I).

The mean and spread are sums of splines, and the curve follows the residuals' quantiles, so it can
have several humps. A term enters only if the draws demand it, which keeps the noise of the fit
small in hundreds of dimensions.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from validation.estimators.proposal import drivers_first

_BENDS = np.array([-0.8, 0.0, 0.8])[:, None]  # The splines' knots, in standard deviations.
_TERMS = 3 + len(_BENDS)
# The χ² that admits a straight line, and a spline. Chance gives either once in about 3,000 tries.
_LINE, _SPLINE = 13.0, 25.0
_MOST_LINES, _MOST_SPLINES = 16, 5
_SEGMENTS, _BANDS, _SMALLEST_BAND = (1, 4, 12, 40), (1, 3, 6), 500
_CHARGE = 3.0  # In log likelihood, for each number fitted. Chance gains 1/2, or more in a chain.
_REACH = 2.9  # The curve is fitted this far out, where a few of a thousand draws lie beyond.
_WIDENING = 1.4  # Of the tails beyond that, so that they are not lighter than the posterior's.
_FAR = 1e4


@dataclass(frozen=True)
class _Sum:
    """A constant, a line in each of some coordinates, and a spline in each of some others.

    The lines' slopes may change with the ``scales``: a smaller prior scale pulls harder.
    """

    lines: list[int]
    splines: list[int]
    scales: list[int]
    coefficients: np.ndarray

    def __call__(self, u: np.ndarray, ranges: np.ndarray) -> np.ndarray:
        return self.coefficients @ _design(u, ranges, self.lines, self.splines, self.scales)


class _Curve(NamedTuple):
    score: float  # Its log likelihood, less a charge for each segment.
    z: np.ndarray  # It is straight between these knots,
    r: np.ndarray  # at which it has these values.


@dataclass(frozen=True)
class _Conditional:
    """The shape may change with the spread, as when one hump splits, so each band has a curve."""

    mean: _Sum
    log_spread: _Sum
    edges: np.ndarray  # Between the bands of log spread.
    curves: tuple[_Curve, ...]

    def bend(self, x: np.ndarray, log_spread: np.ndarray, inverse: bool) -> np.ndarray:
        """The curve or its inverse, and the log of that function's slope."""
        bands, result = np.searchsorted(self.edges, log_spread), np.empty((2, len(x)))
        for band, (_, z, r) in enumerate(self.curves):
            rows = np.flatnonzero(bands == band) if len(self.edges) else slice(None)
            result[:, rows] = _line(x[rows], r, z) if inverse else _line(x[rows], z, r)
        return result


@dataclass(frozen=True)
class SparseMap:
    order: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    ranges: np.ndarray  # Of each coordinate in the draws. A spline is level beyond them.
    conditionals: tuple[_Conditional, ...]

    def draw(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        u, logq = self._walk(z, inverse=False)
        x = np.empty_like(u)
        x[self.order] = self.centre + self.scale * u
        return x, logq

    def logpdf(self, x: np.ndarray) -> np.ndarray:
        return self._walk((x[self.order] - self.centre) / self.scale, inverse=True)[1]

    def _walk(self, given: np.ndarray, inverse: bool) -> tuple[np.ndarray, np.ndarray]:
        u = given if inverse else np.empty_like(given)
        logq = np.full(u.shape[1], -np.log(self.scale).sum() - len(u) / 2 * np.log(2 * np.pi))
        for i, each in enumerate(self.conditionals):
            mean, log_spread = each.mean(u, self.ranges), each.log_spread(u, self.ranges)
            if inverse:
                z, log_slope = each.bend((u[i] - mean) * np.exp(-log_spread), log_spread, True)
                logq += log_slope
            else:
                z, (r, log_slope) = given[i], each.bend(given[i], log_spread, False)
                u[i] = mean + np.exp(log_spread) * r
                logq -= log_slope
            logq -= z**2 / 2 + log_spread
        return u, logq


def fit(draws: np.ndarray, in_order: bool = False) -> SparseMap:
    """Fit the map to draws, one coordinate to a row. Unless they are ``in_order``, those that set
    the others' spread go first. The rest keep their order, which is that of time in a series."""
    centre, scale = draws.mean(axis=1, keepdims=True), draws.std(axis=1, keepdims=True)
    u, order = (draws - centre) / scale, np.arange(len(draws))
    if not in_order:
        ranked, singles = drivers_first(u)
        order = np.r_[ranked[:singles], np.sort(ranked[singles:])]
    u = u[order]
    ranges = np.c_[u.min(axis=1), u.max(axis=1)]
    bases = np.empty((len(u), _TERMS, u.shape[1]), dtype=np.float32)  # Each is orthonormal.
    for i, basis in enumerate(bases):
        basis[:] = np.linalg.qr(_design(u, ranges, [], [i], []).T)[0].T[1:]
    conditionals = tuple(_fit_conditional(u, ranges, bases[:i]) for i in range(len(u)))
    return SparseMap(order, centre[order], scale[order], ranges, conditionals)


def _design(
    u: np.ndarray, ranges: np.ndarray, lines: list[int], splines: list[int], scales: list[int]
) -> np.ndarray:
    rows = [np.ones((1, u.shape[1])), u[lines]]
    for j in splines:
        t = u[j : j + 1].clip(*ranges[j])
        past = np.maximum(t - _BENDS, 0)
        rows += [t, t * t, t * t * t, past * past * past]
    for j in scales:
        t = u[j].clip(*ranges[j])
        rows += [u[lines] * t, u[lines] * (t * t)]
    return np.concatenate(rows)


def _fit_conditional(u: np.ndarray, ranges: np.ndarray, bases: np.ndarray) -> _Conditional:
    target, weights = u[len(bases)], np.ones(u.shape[1])
    fitted = np.zeros(u.shape[1])
    scales: list[int] = []
    for _ in range(2):  # The mean is weighted by the spread, and the spread rests on the mean.
        mean = _select(target, weights, u, ranges, bases, _MOST_LINES, scales)
        residual = target - mean(u, ranges)
        for _ in range(2):  # Fisher scoring, with outliers capped.
            sizes = np.abs(residual) * np.exp(-fitted)
            working = fitted + np.minimum(sizes / sizes.mean(), 6) - 1
            log_spread = _select(working, np.ones(len(working)), u, ranges, bases, 0, [])
            fitted = log_spread(u, ranges)
            if not log_spread.splines:
                break
        if not log_spread.splines:
            break
        weights, scales = np.exp(-fitted), log_spread.splines[:1]
    return _Conditional(mean, log_spread, *_fit_bands(residual * np.exp(-fitted), fitted))


def _select(
    target: np.ndarray,
    weights: np.ndarray,
    u: np.ndarray,
    ranges: np.ndarray,
    bases: np.ndarray,
    most_lines: int,
    scales: list[int],
) -> _Sum:
    """Weighted least squares, adding whichever term stands out most until none does."""
    lines: list[int] = []
    splines = list(scales)
    flat = bases.reshape(-1, bases.shape[2])
    while True:
        design = _design(u, ranges, lines, splines, scales) * weights
        gram = design @ design.T
        inverse = np.linalg.inv(gram + 1e-10 * np.diag(gram.diagonal() + 1e-10))
        coefficients = inverse @ (design @ (target * weights))
        residual = target * weights - coefficients @ design
        if not len(bases):
            break
        signal = residual * weights
        lag = np.clip(signal[1:] @ signal[:-1] / (signal @ signal + 1e-300), 0, 0.9)
        noise = signal.var() * (1 + lag) / (1 - lag) + 1e-300  # Draws in a chain are alike.
        scores = (flat @ signal.astype(np.float32)).reshape(-1, _TERMS).astype(float) ** 2 / noise
        straight = scores[:, 0] / _LINE * (len(lines) < most_lines)
        bent = scores[:, bool(most_lines) :].sum(axis=1) / _SPLINE * (len(splines) < _MOST_SPLINES)
        straight[lines], bent[splines] = 0, 0
        if max(straight.max(), bent.max()) < 1:
            break
        if straight.max() > bent.max():
            lines.append(int(straight.argmax()))
        else:
            splines.append(int(bent.argmax()))
    return _Sum(lines, splines, scales, coefficients)


def _fit_bands(r: np.ndarray, log_spread: np.ndarray) -> tuple[np.ndarray, tuple[_Curve, ...]]:
    fits = []
    for count in _BANDS:
        edges = np.quantile(log_spread, np.arange(1, count) / count)
        bands = np.searchsorted(edges, log_spread)
        if count == 1 or np.bincount(bands, minlength=count).min() >= _SMALLEST_BAND:
            fits.append((edges, tuple(_fit_curve(r[bands == band]) for band in range(count))))
    return max(fits, key=lambda each: sum(curve.score - _CHARGE for curve in each[1]))


def _fit_curve(r: np.ndarray) -> _Curve:
    """Join the quantiles by as many straight segments as pay for themselves in likelihood."""
    ordered, curves = np.sort(r), []
    for segments in _SEGMENTS:
        z = np.linspace(-_REACH, _REACH, segments + 1)
        values = (
            r.mean() + r.std() * z if segments == 1 else ordered[(ndtr(z) * len(r)).astype(int)]
        )
        if (slopes := np.diff(values) / np.diff(z)).min() > 0:  # A stuck chain repeats a value.
            ends = _FAR * _WIDENING * slopes[[0, -1]]
            z = np.r_[z[0] - _FAR, z, z[-1] + _FAR]
            values = np.r_[values[0] - ends[0], values, values[-1] + ends[1]]
            normal, log_slope = _line(r, values, z)
            score = (log_slope - normal**2 / 2).sum() - _CHARGE * segments
            curves.append(_Curve(score, z, values))
    return max(curves, key=lambda curve: curve.score)


def _line(x: np.ndarray, knots: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A piecewise linear function and the log of its slope. The outer pieces go on for ever."""
    piece = np.searchsorted(knots[1:-1], x)
    slopes = np.diff(values) / np.diff(knots)
    return (values[:-1] - slopes * knots[:-1])[piece] + slopes[piece] * x, np.log(slopes)[piece]
