"""Places away from a model's probes that matter: other modes, and walls."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from validation.model.density import Density, Points, take
from validation.model.parameters import Layout, Support
from validation.model.probes import NEGLIGIBLE, affordable, numbers_in

_LINE = np.sinh(np.linspace(-9, 9, 37))  # In units of the probes' spread.
_MOST_NUMBERS = 48
_MOST_PEAKS = 6
_NEIGHBOURS = 6
_MOST_WALLS = 4
_DISTINCT = 1e-7  # Of the spread. Between nearer points, rounding could pass for a peak.
_ROUNDING = 1e-13
_ZOOMS = 4  # Each narrows a bracket about tenfold.


class Wall(NamedTuple):
    """Where the density ends along one column, though the parameter's declared support goes on."""

    column: int
    inside: float
    outside: np.ndarray  # From just beyond it, outward.


@dataclass(frozen=True)
class Landmarks:
    """Each differs from the first probe in one parameter."""

    draws: (
        Points  # From each parameter's prior, where it has one, after a discrete one's neighbours.
    )
    peaks: dict[int, np.ndarray]  # By column, where the density along it has more than one.
    walls: list[Wall]

    def values(self, layout: Layout, base: np.ndarray, name: str) -> np.ndarray:
        """Values of one parameter: at its peaks, at its walls, and from its prior."""
        parameter = layout.parameters[name]
        marks = [(column, peak) for column, peaks in self.peaks.items() for peak in peaks]
        marks += [(wall.column, wall.inside) for wall in self.walls]
        rows = [
            np.where(parameter.columns == column, value, base[parameter.columns])
            for column, value in marks
            if column in parameter.columns
        ]
        found = np.reshape(rows, (len(rows), *parameter.shape))
        return np.concatenate([found, self.draws.get(name, found[:0])])


def find_landmarks(
    density: Density, layout: Layout, probes: Points, rng: np.random.Generator
) -> Landmarks:
    """Scan each element's line through the first probe: at all scales, at draws of its prior, and
    at the numbers in the model and its data, which is where narrow modes are."""
    x = layout.flatten(probes)
    draws = density.prior_draws(take(probes, 0), int(rng.integers(2**32)))
    for name in density.graphs.discrete:
        moved = _neighbours(probes[name][0], layout.support[layout.parameters[name].columns], rng)
        draws[name] = np.concatenate([moved, draws.get(name, moved[:0])])
    numbers = [rng.permutation(each)[:_MOST_NUMBERS] for each in numbers_in(density)]
    marks = {
        int(column): np.concatenate([*numbers, drawn])
        for name, parameter in layout.parameters.items()
        if parameter.kind == "elements" and len(parameter.columns)
        for column, drawn in zip(
            parameter.columns[: affordable(density)],
            draws.get(name, probes[name]).reshape(-1, len(parameter.columns)).T,
            strict=False,
        )
    }
    if not marks:
        return Landmarks(draws, {}, [])

    def heights(columns: np.ndarray | int, u: np.ndarray) -> np.ndarray:
        """The density of ``u``, which has a row for each column. It is NaN where u has no value."""
        columns = np.reshape(columns, (-1, 1))
        support, moving = layout.support[columns], np.arange(layout.size) == columns
        values = support.from_line(u)
        points = np.where(moving[:, None], values[..., None], x[0]).reshape(-1, layout.size)
        found = density.joint(layout.unflatten(points)).reshape(u.shape) + support.log_slope(u)
        return np.where((found < np.inf) & ~np.isnan(values), found, np.nan)

    columns, longest = np.array(list(marks)), max(map(len, marks.values()))
    support = layout.support[columns]
    walked = support.to_line(x[:, columns])
    marked = support.to_line(np.array([np.resize(each, longest) for each in marks.values()]).T)
    u = np.vstack([walked[0] + walked.std(axis=0) * _LINE[:, None], marked])
    u = np.sort(np.where(np.isfinite(u), u, walked[0]), axis=0).T
    peaks, walls = {}, list[Wall]()
    scans = zip(marks, u, heights(columns, u), walked.std(axis=0), strict=True)
    for column, line, along, spread in scans:
        apart = np.diff(line, prepend=-np.inf) > _DISTINCT * spread
        usable = apart & ~np.isnan(along)
        scan, value = (
            _Scan(line[usable], along[usable], partial(heights, column)),
            layout.support[column].from_line,
        )
        if len(tops := scan.peaks()) > 1:
            peaks[column] = value(tops)
        if len(walls) < _MOST_WALLS:
            walls += [Wall(column, float(value(u[0])), value(u[1:])) for u in scan.walls()]
    return Landmarks(draws, peaks, walls)


def _neighbours(value: np.ndarray, support: Support, rng: np.random.Generator) -> np.ndarray:
    """A discrete value with all its elements at each end; then with one moved by one, or with two
    moved apart, which keeps their sum. The probes may all agree on it."""
    if not value.size:
        return value[None][:0]
    moved, rows = np.tile(value.ravel(), (_NEIGHBOURS, 1)), np.arange(_NEIGHBOURS)
    columns = np.resize(rng.permutation(value.size), _NEIGHBOURS)
    steps = rng.choice([-1, 1], _NEIGHBOURS)
    steps = np.where(moved[0, columns] <= support.lower[columns], 1, steps)
    steps = np.where(moved[0, columns] >= support.upper[columns], -1, steps)
    moved[rows, columns] += steps
    moved[rows[2::3], columns[2::3] - 1] -= steps[2::3] * (value.size > 1)
    corners = [
        np.where(np.isfinite(end), end, value.ravel()) for end in (support.lower, support.upper)
    ]
    return np.vstack([*corners, moved]).astype(int).reshape(-1, *value.shape)


class _Scan(NamedTuple):
    u: np.ndarray
    along: np.ndarray
    heights: Callable[[np.ndarray], np.ndarray]

    def peaks(self) -> np.ndarray:
        """Those that are not negligible, if the scan shows several."""
        along = self.along
        tops = 1 + np.flatnonzero((along[1:-1] > along[:-2]) & (along[1:-1] >= along[2:]))
        if len(tops) < 2:
            return self.u[tops]
        around = tops[np.argsort(-along[tops])[:_MOST_PEAKS], None] + np.arange(-1, 2)
        brackets, shoulders = self.u[around], along[around[:, ::2]].max(axis=1)
        for _ in range(_ZOOMS):
            sides = np.linspace(brackets[:, :2], brackets[:, 1:], 11, axis=2)
            zoom = np.hstack([sides[:, 0, :-1], sides[:, 1]])
            found = np.fmax(self.heights(zoom), -np.inf)
            best = found[:, 1:-1].argmax(axis=1)[:, None]
            brackets = np.take_along_axis(zoom, best + np.arange(3), 1)
        tallest = found.max(axis=1)
        real = tallest - shoulders > _ROUNDING * (1 + np.abs(tallest))
        return brackets[real & (tallest > tallest.max() - NEGLIGIBLE), 1]

    def walls(self) -> list[np.ndarray]:
        """For each that has mass beside it: a point just inside, then points outside."""
        found = []
        for u, along in ((self.u, self.along), (self.u[::-1], self.along[::-1])):
            matters = along[:-1] > along.max(initial=-np.inf) - NEGLIGIBLE
            for last in np.flatnonzero(matters & (along[1:] == -np.inf))[-1:]:
                bracket, beyond = u[last : last + 2], u[last + 1 :][along[last + 1 :] == -np.inf]
                for _ in range(_ZOOMS):
                    zoom = np.linspace(bracket[0], bracket[1], 33)
                    first = max(1, int(np.argmax(self.heights(zoom[None])[0] == -np.inf)))
                    bracket = zoom[first - 1 : first + 1]
                bracket += 3 * np.diff(bracket) * [-1, 1]  # Clear of a wall that rounding moves.
                found.append(
                    np.append(bracket, beyond[(beyond - bracket[1]) * np.diff(bracket) > 0])
                )
        return found
