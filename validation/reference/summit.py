"""Search for the highest point of a posterior density, on the natural scale."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.optimize import minimize

from validation.errors import TooLarge, Unavailable, Undefined
from validation.model.density import Points, joined, take
from validation.model.example import Model
from validation.reference.eliminate.enumeration import MOST_CONFIGURATIONS
from validation.reference.eliminate.listing import enumeration
from validation.reference.estimate import Estimate

_STEPS = np.outer([1, -1], 3.0 ** -np.arange(14)).ravel()  # Shares of the way to a probe.
_DIFFERENCE = 1e-5  # Of a coordinate, for a gradient.
_FLAT = 1e-10  # Nats. With nothing this much higher nearby, a point can stand in for the mode.
_LARGEST = 250  # Coordinates. Each step of a climb takes two values for each.
_MOST_CLIMBS = 64  # One for each value of the discrete parameters.
_FAR = 25  # On a log scale, that is at the boundary.


class Summit:
    """``log_density`` is the posterior's, up to a constant, with a column for its one value."""

    def __init__(self, model: Model, log_density: Callable[[Points], Estimate]) -> None:
        self.model, self._log_density = model, log_density
        self._climbed: dict[bytes, Points] = {}

    def height(self, points: Points) -> Estimate:
        found = self._log_density({name: points[name] for name in self.model.parameters})[:, 0]
        return Estimate(np.nan_to_num(found.value, nan=-np.inf, neginf=-np.inf), found.error)

    def highest(self) -> Points:
        """There is none if the density rises without end, as a Gamma's of shape ½ does."""
        if self._highest is None:
            raise Undefined
        return self._highest

    @cached_property
    def _highest(self) -> Points | None:
        model, density = self.model, self.model.density
        remote = joined([model.probes, *map(model.remote, model.parameters)])
        starts = [take(model.probes, [0]), take(model.probes, [1]), self._best(remote)]
        starts += self._labelled(starts[-1])
        peak = self._best(joined([self._climb(start) for start in starts]))
        if not np.isfinite(self.height(peak).value[0]):
            raise Unavailable("no point was found at which the posterior has any density")
        # A pole is on a boundary, which the transforms put far away. The density still rises there.
        x, first = density.unconstrain(peak)[0], density.unconstrain(model.probes)[0]
        transformed = density.transformed & self._moving
        back = density.constrain((x + 0.2 * (first - x) * transformed)[None])
        rising = self.height(peak).value[0] - self.height(back).value[0] > 0.01
        return None if rising and not np.abs(x - first)[transformed].max(initial=0) < _FAR else peak

    def _labelled(self, start: Points) -> list[Points]:
        """The start with every value of the discrete parameters, or with the best if that is all
        there is to choose. A search among them could stop short, and pass a wrong mode."""
        layout = self.model.layout
        if not len(
            columns := np.intersect1d(layout.discrete, layout.columns(self.model.parameters))
        ):
            return []
        most = _MOST_CLIMBS if self._moving.any() else MOST_CONFIGURATIONS
        probes = layout.flatten(joined([start, self.model.probes]))
        listed = enumeration(
            lambda x: self.height(layout.unflatten(x)),
            probes,
            columns,
            layout.support[columns],
            lambda count: count <= MOST_CONFIGURATIONS,
        ).listed.split()
        if listed.count > most:
            raise TooLarge("the discrete parameters have too many values to try for the mode")
        x = probes[:1].repeat(len(listed.table), axis=0)
        x[:, columns] = listed.table
        every = layout.unflatten(x)
        return (
            [take(every, [i]) for i in range(len(x))] if self._moving.any() else [self._best(every)]
        )

    @cached_property
    def _moving(self) -> np.ndarray:
        """The coordinates of a climb: those of continuous parameters that are not collapsed."""
        density = self.model.density
        kept = [name in self.model.parameters for name in density.graphs.parameters]
        return (
            np.repeat(kept, [int(np.prod(shape)) for shape in density.shapes]) & ~density.discrete
        )

    @cached_property
    def is_sharp(self) -> bool:
        peak = self.highest()
        return self.height(self._lines(peak)).value.max() - self.height(peak).value[0] < _FLAT

    def best_near(self, point: Points) -> Points:
        """The best of a climb from the point, of lines through it, and of the highest known."""
        return self._best(joined([point, self._lines(point), self._climb(point), self.highest()]))

    def _best(self, points: Points) -> Points:
        return take(points, [self.height(points).value.argmax()])

    def _lines(self, point: Points) -> Points:
        """Toward each probe, which keeps a simplex and a symmetry; and along each element, which
        finds a way up between kinks."""
        layout = self.model.layout
        x = layout.flatten(point)
        ways = layout.flatten(self.model.probes) - x
        ways[:, layout.discrete] = 0
        kept = map(layout.parameters.__getitem__, self.model.parameters)
        free = [c for p in kept if p.kind == "elements" for c in p.columns]
        axes = np.arange(layout.size) == np.array(free, dtype=int)[:, None]
        ways = np.vstack([ways, axes * np.abs(ways).max(axis=0)])
        return layout.unflatten((x + _STEPS[:, None, None] * ways).reshape(-1, layout.size))

    def _climb(self, point: Points) -> Points:
        density = self.model.density
        best, start = -np.inf, density.unconstrain(point)[0]
        if (moving := self._moving).sum() > _LARGEST:
            raise TooLarge("there are too many parameters to search for the mode")
        if (
            (key := start.tobytes()) in self._climbed
            or not np.isfinite(start).all()
            or not moving.any()
        ):
            return self._climbed.get(key, point)
        self._climbed[key] = point

        def loss(x: np.ndarray) -> tuple[float, np.ndarray]:
            nonlocal best
            steps, whole = _DIFFERENCE * np.eye(len(x)), np.tile(start, (2 * len(x) + 1, 1))
            whole[:, moving] = np.vstack([x, x + steps, x - steps])
            points = density.constrain(whole)
            here, up, down = np.split(self.height(points).value, [1, len(x) + 1])
            if here[0] > best:
                best, self._climbed[key] = here[0], take(points, [0])
            return -here[0], (down - up) / (2 * _DIFFERENCE)

        minimize(loss, start[moving], jac=True, tol=1e-7, options={"maxiter": 100})
        return self._climbed[key]
