"""Adaptive quadrature in one scalar, for a density with walls, kinks or several modes.

A panel is cut in pieces until a polynomial fits it. Its nodes include its ends, so no wall can
hide behind the last one, and a narrow mode is seen if a panel ends on it.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.polynomial import chebyshev

from validation.reference.eliminate.integrand import Integrand
from validation.reference.eliminate.quadrature import Nodes, Quadrature
from validation.reference.estimate import Estimate

_ORDER = 16
_POINTS = -np.cos(np.pi * np.arange(_ORDER + 1) / _ORDER)
_LAST_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(_POINTS, _ORDER))[-3:]
_CUTS = np.array([1.0, 2, 3.5, 6, 12, 40])  # In t, where u = centre + width · sinh t.
_SHARP = 2e-11  # For one panel, as a share of the whole.
_OWN = 1e-6  # And as a share of itself, since a moment can make much of a light panel.
_PIECES = 3
_ROUNDS = 30  # A wall is then placed to the last digit.


def _clenshaw_curtis(every: int) -> np.ndarray:
    """The weights of the rule that uses only every so many of the points."""
    degrees = np.arange(_ORDER // every + 1)
    integrals = np.where(degrees % 2, 0, 2 / np.where(degrees == 1, 1, 1 - degrees**2))
    weights = np.zeros(_ORDER + 1)
    vandermonde = chebyshev.chebvander(_POINTS[::every], degrees[-1])
    weights[::every] = np.linalg.solve(vandermonde.T, integrals)
    return weights


_WEIGHTS = np.array([_clenshaw_curtis(every) for every in (1, 2, 4, 1)])


@dataclass(frozen=True, eq=False)
class Panels(Quadrature):
    shift: float = 0.0
    peaks: np.ndarray = field(default_factory=lambda: np.empty(0))

    @property
    def evaluations(self) -> float:
        return 600

    def nodes(self, f: Integrand, x: np.ndarray, depth: float) -> Nodes:
        centre, width = (each[:, 0] for each in self.locate(f, x))
        marks = self.support.to_line(np.append(self.peaks, self.probes[:2])[:, None]).T
        marks = np.nan_to_num(np.arcsinh((marks - centre[:, None]) / width[:, None]))
        cuts = np.concatenate([-_CUTS, [0], _CUTS]) * (1 + self.shift / 4)
        cuts = np.sort(np.hstack([np.tile(cuts, (len(x), 1)), marks.clip(-39, 39)]), axis=1)
        rows = np.repeat(np.arange(len(x)), cuts.shape[1] - 1)
        low, high = cuts[:, :-1].ravel(), cuts[:, 1:].ravel()
        finished, kept = np.full(len(x), -np.inf), []
        for left in reversed(range(_ROUNDS)):
            half = (high - low)[:, None] / 2
            t = low[:, None] + half * (1 + _POINTS)
            u = centre[rows, None] + width[rows, None] * np.sinh(t)
            found = self.on_line(f, x[rows], u[..., None])
            logs = found.value + np.log(width[rows, None] * np.cosh(t) * half)
            known = np.nan_to_num(logs, nan=-np.inf, neginf=-np.inf)
            masses = np.logaddexp.reduce(known + np.log(_WEIGHTS[0]), axis=1)
            np.logaddexp.at(total := finished.copy(), rows, masses)
            shares = np.nan_to_num(np.exp(known - total[rows, None]))
            misfit = np.abs(shares @ _LAST_COEFFICIENTS.T).max(axis=1)
            tolerance = np.clip(_OWN * shares.max(axis=1), np.exp(-depth), _SHARP)
            rough = misfit > tolerance + (shares * found.error).max(axis=1)
            rough |= _hidden_peak(t, known) > total[rows] - depth
            # Cutting finer would shrink the nodes beside an unknown value, and hide what it may be.
            blind = np.isnan(logs).any(axis=1) & (half[:, 0] < 0.1)
            done = ~rough | blind | (left == 0)
            np.logaddexp.at(finished, rows[done], masses[done])
            unknown = np.pad(np.isnan(logs), [(0, 0), (1, 1)])
            edge = (rough & done)[:, None] | unknown[:, 2:] | unknown[:, :-2]
            edge |= (np.abs(t) > 30) | (known < total[rows, None] - depth)
            columns = np.broadcast_arrays(rows[:, None], u, logs, found.error, edge)
            kept.append([column[done].ravel() for column in columns])
            if done.all():
                break
            cuts = np.linspace(low[~done], high[~done], _PIECES + 1, axis=1)
            rows, low, high = (
                np.repeat(rows[~done], _PIECES),
                cuts[:, :-1].ravel(),
                cuts[:, 1:].ravel(),
            )
        rows, u, logs, errors, edge = map(np.concatenate, zip(*kept, strict=True))
        weights = np.tile(_WEIGHTS, len(rows) // len(_POINTS))
        return Nodes(rows, u[:, None], Estimate(logs, errors), weights, edge)


def _hidden_peak(t: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """The height of any peak that stands well above the nodes of a panel, by a parabola."""
    steps = np.diff(t)
    slopes = np.diff(logs) / steps
    rise, fall = slopes[:, :-1], slopes[:, 1:]
    curvature = 2 * (rise - fall) / (steps[:, :-1] + steps[:, 1:])
    gain = (rise - curvature * steps[:, :-1] / 2) ** 2 / (2 * curvature)
    hidden = (rise > 0) & (fall < 0) & (gain > 2) & (gain < np.inf)
    return np.where(hidden, logs[:, 1:-1] + gain, -np.inf).max(axis=1)
