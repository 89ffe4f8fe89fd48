"""Lines through a posterior, along which a failed density is drawn."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from validation.distributions import element
from validation.errors import Broken, Undefined
from validation.model.density import Points
from validation.model.example import Model
from validation.results import Curve

POINTS = 81

_MOST_COORDINATES = 12
_VISIBLE = 0.005  # Curves that are closer than this share of their height look like one.


class Slice(NamedTuple):
    name: str  # The parameter that moves.
    label: str
    x: np.ndarray
    points: Points


def slices(model: Model) -> Iterator[Slice]:
    """Lines through a probable point, each as far as the density is worth drawing.

    They run along the sampler's coordinates, so every point on them is a valid one.
    """
    density = model.density
    centre = density.unconstrain(model.probes)[0]
    reach = np.geomspace(1e-8, 100, 200)
    reach = np.concatenate([-reach[::-1], reach])
    for moved in np.flatnonzero(~density.discrete)[:_MOST_COORDINATES]:
        axis = np.arange(len(centre)) == moved
        heights = density.logp(centre + np.outer(reach, axis))
        near = reach[heights >= heights.max() - 4]
        points = density.constrain(centre + np.outer(np.linspace(near[0], near[-1], POINTS), axis))
        name = max(points, key=lambda key: np.ptp(points[key], axis=0).max())
        flat = points[name].reshape(POINTS, -1)
        index = int(np.ptp(flat, axis=0).argmax())
        rest = ", with the rest held fixed" * (len(centre) > 1)
        yield Slice(
            name, element(name, points[name].shape[1:], index) + rest, flat[:, index], points
        )


def traced[T](compute: Callable[[T], float], values: Iterable[T]) -> np.ndarray:
    """A claim may raise on some of what a picture asks of it. Its curve has a break there."""

    def attempt(value: T) -> float:
        try:
            return compute(value)
        except (Broken, Undefined, ValueError):
            return np.nan

    return np.array([attempt(value) for value in values], dtype=float)


def scaled(line: Slice, kind: str, claimed: np.ndarray, exact: np.ndarray) -> Curve:
    """Two log densities that need only be proportional."""
    ours, theirs = (np.exp(each - np.nanmax(each)) for each in (claimed, exact))
    return Curve(line.label, f"{kind} density, scaled to 1", line.x, ours, theirs)


def clearest(curves: Iterable[Curve]) -> Curve | None:
    """The curve that parts furthest from its reference, if the eye could see that."""

    def gap(curve: Curve) -> float:
        gaps = np.abs(curve.claimed - curve.exact)
        height = np.nanmax(curve.exact) - np.nanmin(curve.exact)
        return float(gaps[np.isfinite(gaps)].max(initial=0) / (height or 1))

    worst = max(curves, key=gap, default=None)
    return worst if worst and gap(worst) >= _VISIBLE else None
