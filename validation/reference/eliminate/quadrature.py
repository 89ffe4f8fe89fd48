"""What the two kinds of quadrature share: the map from the real line, and sums over nodes."""

from dataclasses import dataclass

import numpy as np

from validation.model.parameters import Support
from validation.reference.eliminate.integrand import Integrand, Rule, evaluate, rule_error
from validation.reference.estimate import Estimate

DEPTH = 27  # Nats below the peak at which nodes stop. The rest holds about 1e-11 of the mass.
DEPTH_FOR_MOMENTS = 60  # A square can make much of a tail that has no mass to speak of.

_SCAN = np.sinh(np.linspace(-6, 6, 17))
_SWEEPS = 8
_VALLEY = 4  # Nats. A grid's nodes spread across a shallower one unaided.
_WIDEST_ON_LOG_SCALE = 1.0  # exp(u) turns about within π/2 of the real line, whatever its width.


@dataclass(frozen=True)
class Nodes:
    """The integrand's log at some nodes, for each of a batch of points, and a `Rule`'s weights."""

    rows: np.ndarray
    u: np.ndarray
    logs: Estimate
    weights: np.ndarray
    edge: np.ndarray


@dataclass(frozen=True, eq=False)
class Quadrature:
    """A few scalars, each on the real line. ``probes`` are values of them in the bulk."""

    columns: np.ndarray
    support: Support
    probes: np.ndarray

    def nodes(self, f: Integrand, x: np.ndarray, depth: float) -> Nodes:
        raise NotImplementedError

    def integrate(self, f: Integrand, x: np.ndarray) -> Estimate:
        return _summed(self.nodes(f, x, DEPTH), len(x))[0]

    def rule(self, f: Integrand, x: np.ndarray) -> Rule:
        nodes = self.nodes(f, x, DEPTH_FOR_MOMENTS)
        total, shares = _summed(nodes, len(x))
        used = shares.any(axis=0)
        values = self.support.from_line(nodes.u[used])
        error = float(np.median(total.error))
        return Rule(nodes.rows[used], values, shares[:, used], nodes.edge[used], error)

    def on_line(self, f: Integrand, x: np.ndarray, u: np.ndarray) -> Estimate:
        """``f`` as a density of ``u``, which is indexed by row of ``x``, node and column."""
        found = evaluate(f, x, self.columns, self.support.from_line(u))
        return Estimate(found.value + self.support.log_slope(u).sum(axis=2), found.error)

    def locate(self, f: Integrand, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's peak and its widths, from a parabola through the best of a wide scan."""
        centre = self.support.to_line(x[:, self.columns])
        spread = np.nan_to_num(self.support.to_line(self.probes).std(axis=0))
        widest = np.where(self.support.bounded, _WIDEST_ON_LOG_SCALE, np.inf)
        width = np.tile(np.minimum(np.where(spread > 0, spread, 1), widest), (len(x), 1))
        rows = np.arange(len(x))
        for _ in range(_SWEEPS):
            moving = np.zeros(len(rows), dtype=bool)
            for axis in range(len(self.columns)):
                old, step = centre[rows, axis], width[rows, axis]
                u = np.repeat(centre[rows, None], len(_SCAN), axis=1)
                u[..., axis] += step[:, None] * _SCAN
                peak, spread = _parabola(u[..., axis], self.on_line(f, x[rows], u).value)
                centre[rows, axis] = peak
                width[rows, axis] = spread = np.minimum(spread, widest[axis])
                moving |= (np.abs(peak - old) > spread) | (np.abs(np.log(spread / step)) > 1)
            if not len(rows := rows[moving]):
                break
        return centre, width

    def modes(self, f: Integrand, base: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """The peaks that climbs from ``starts`` reach, each parted from the rest by a valley."""
        x = np.tile(base, (len(starts), 1))
        x[:, self.columns] = starts
        centres = self.locate(f, x)[0]
        heights = np.fmax(self.on_line(f, x, centres[:, None]).value[:, 0], -np.inf)
        left, found = np.argsort(-heights)[: (heights > heights.max() - DEPTH).sum()], []
        while len(left):
            found.append(top := centres[left[0]])
            left = left[1:]
            chords = top + (centres[left] - top)[:, None] * np.linspace(0.1, 0.9, 5)[:, None]
            lowest = np.fmin.reduce(self.on_line(f, x[left], chords).value, axis=1)
            left = left[lowest < heights[left] - _VALLEY]
        return self.support.from_line(np.reshape(found, (-1, len(self.columns))))


def _parabola(u: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The vertex and the sd at each row's best node. At a wall, that node and the spacing there."""
    middle = u.shape[1] // 2
    heights = np.nan_to_num(heights, nan=-np.inf, neginf=-np.inf)
    best = np.where(heights.max(axis=1) > heights[:, middle], heights.argmax(axis=1), middle)
    around = best.clip(1, u.shape[1] - 2)[:, None] + [-1, 0, 1]
    at, height = np.take_along_axis(u, around, 1), np.take_along_axis(heights, around, 1)
    slopes, span = np.diff(height) / np.diff(at), at[:, 2] - at[:, 0]
    curvature = 2 * (slopes[:, 0] - slopes[:, 1]) / span
    vertex = (at[:, 0] + at[:, 1]) / 2 + slopes[:, 0] / curvature
    sound = (curvature > 0) & (curvature < np.inf) & (vertex >= at[:, 0]) & (vertex <= at[:, 2])
    # A cliff on one side says little of the width, so that shrinks by steps.
    sd = np.clip(curvature**-0.5, span / 100, 10 * span)
    lopsided = np.abs(slopes[:, 0]) / np.abs(slopes[:, 1])
    cliff = (np.abs(np.diff(height)).max(axis=1) > 30) & ((lopsided > 10) | (lopsided < 0.1))
    node = u[np.arange(len(u)), best]
    return np.where(sound & ~cliff, vertex, node), np.where(sound & ~cliff, sd, span / 4)


def _summed(nodes: Nodes, count: int) -> tuple[Estimate, np.ndarray]:
    """Each row's log integral, and each node's share of it under each of the four rules."""
    logs = np.nan_to_num(nodes.logs.value, nan=-np.inf, neginf=-np.inf)
    top = np.full(count, -np.inf)
    np.maximum.at(top, nodes.rows, logs)
    terms = nodes.weights * np.nan_to_num(np.exp(logs - top[nodes.rows]))
    sums = np.array([np.bincount(nodes.rows, each, count) for each in terms])
    doubts = terms[0] * np.where(nodes.edge, 1, nodes.logs.error)
    error = (rule_error(sums) + np.bincount(nodes.rows, doubts, count)) / sums[0]
    unknown = np.bincount(nodes.rows, np.isnan(nodes.logs.value), count) > 0
    nothing = np.where(unknown, np.nan, -np.inf)
    value = np.where(top == -np.inf, nothing, np.where(error < 0.3, top + np.log(sums[0]), np.nan))
    shares = np.nan_to_num(terms / sums[:, nodes.rows])
    return Estimate(value, np.where(np.isfinite(value), error, 0)), shares
