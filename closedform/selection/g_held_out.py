"""Leave-one-out under a mixture of g-priors, in which the held-out row has no say about g.

Given delta = 1 / (1 + g), the fit leaves the squares S = unexplained + delta explained. Row i has
the error e = residual + delta fitted, and one less its leverage is its slack. Without the row,
the squares are S - e² / slack. Averaging over the posterior of g from all the rows,

    1 / p(yᵢ | the others) = E[1 / p(yᵢ | the others, g)].
"""

from dataclasses import dataclass
from math import inf, pi, sqrt
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logsumexp

from closedform import linalg
from closedform.checks import Array
from closedform.quadrature import Grid
from closedform.selection.g_mixture import DEPTH, log_noise_integral, over_log_g
from closedform.selection.projection import Projection, is_rounding
from closedform.special import log_rising

_CANCELLED = 1e-4
"""A row is refitted if removing it by subtraction would leave less than this share."""

_LEVEL = 1e-8
"""A score is taken at the mean of delta if its squared slope and its curvature there put the
error below this many nats. On tall data that spares nearly every row the integral."""

_COVERED = 0.6 * DEPTH
"""The nodes serve a row if its integrand falls this many nats, to 4e-11, before they end."""


@dataclass(frozen=True, slots=True, eq=False)
class _Rows:
    """Each row's part in the least-squares fit, as columns."""

    fit: Projection
    residual: Array
    fitted: Array
    leverage: Array
    """On the predictors alone, without the 1 / n of an intercept."""

    @classmethod
    def of(cls, fit: Projection) -> Self:
        leverage = np.einsum("ij,ij->i", fit.basis, fit.basis)
        fitted = fit.basis @ fit.coordinates
        return cls(fit, fit.residuals[:, None], fitted[:, None], leverage[:, None])

    def scores(self, rows: np.ndarray, delta: Array) -> Array:
        """Return log p(yᵢ | the others, delta) by row and delta, or NaN where digits cancel."""
        fit = self.fit
        squares, a = fit.unexplained + delta * fit.explained, (fit.degrees - 1) / 2
        slack = fit.degrees / len(fit.residuals) - (1 - delta) * self.leverage[rows]
        with np.errstate(all="ignore"):
            share = (self.residual[rows] + delta * self.fitted[rows]) ** 2 / (slack * squares)
            scores = np.log(slack / (pi * squares)) / 2 + a * np.log1p(-share)
            trusted = (slack > 0) & (slack * (1 - share) > _CANCELLED)
        return np.where(trusted, scores + log_rising(a, 0.5), np.nan)


def held_out_scores(fit: Projection, y: Array, posterior: Grid, log_integral: float) -> Array:
    """Return each row's log score. ``posterior`` is that of log g, and ``log_integral`` is the
    log evidence of y without the intercept's factor, which is the same for every subset."""
    n = len(y)
    if fit.degrees == 1:
        return np.full(n, -inf)  # The one other row says nothing about sigma2.
    rows, delta = _Rows.of(fit), expit(-posterior.nodes)
    probes = np.exp(posterior.log_weights) @ delta * np.array([0.5, 1.0, 2.0])
    scores = np.empty(n)
    for block in _blocks(np.arange(n), len(probes)):
        low, middle, high = rows.scores(block, probes).T
        rise = high - middle
        error = rise**2 + abs(rise - 2 * (middle - low))
        scores[block] = np.where(error < _LEVEL, middle, np.nan)
    for block in _blocks(np.flatnonzero(np.isnan(scores)), len(delta)):
        terms = posterior.log_weights - rows.scores(block, delta)
        total = logsumexp(terms, axis=1)
        covered = terms[:, [0, -1]].max(axis=1) < total - _COVERED
        scores[block] = np.where(covered, -total, np.nan)
    for row in np.flatnonzero(np.isnan(scores)).tolist():
        scores[row] = log_integral - _log_integral_without(row, fit, y)
    return scores


def _blocks(rows: np.ndarray, width: int) -> list[np.ndarray]:
    size = max(linalg.BLOCK_ENTRIES // width, 1)
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _log_integral_without(row: int, fit: Projection, y: Array) -> float:
    """Integrate over g afresh, for an outlier or a row that alone determines a coefficient.

    The others' squares are the least that any value of this row would leave. Its own value is
    replaced first, so that none of its rounding stays behind.
    """
    n, p = fit.basis.shape
    others, indicator = y.copy(), np.zeros(n)
    others[row], indicator[row] = y[row - 1], 1.0
    rest, own = fit.of_another(others), fit.of_another(indicator)
    free = np.zeros(n) if is_rounding(own.unexplained / n, indicator) else own.residuals
    error, signal = _split(rest.residuals, free), _split(rest.coordinates, own.coordinates)
    floor, scale = error.remainder, rest.unexplained + rest.explained / n
    if is_rounding(floor, others):
        # An exact fit makes the others' evidence infinite, unless they had no rows to spare.
        spare_rows = fit.degrees - p - bool(error.length)
        if spare_rows or not scale:
            return inf
        floor = 0.0
    conflict = (error.along * signal.length - signal.along * error.length) ** 2

    def log_fit(delta: Array) -> Array:
        slack = error.length**2 + delta * signal.length**2
        squares = floor + delta * (signal.remainder + conflict / slack)
        return -(np.log(slack) + (fit.degrees - 1) * np.log(squares / scale)) / 2

    return log_noise_integral(fit.degrees - 1, scale) + over_log_g(log_fit, n, p).log_integral


class _Split(NamedTuple):
    """A direction's ``length``, a vector's part ``along`` it, and the squares of the rest."""

    length: float
    along: float
    remainder: float


def _split(vector: Array, direction: Array) -> _Split:
    length = sqrt(linalg.squared_norm(direction))
    unit = direction / length if length else direction
    along = float(unit @ vector)
    return _Split(length, along, linalg.squared_norm(vector - along * unit))
