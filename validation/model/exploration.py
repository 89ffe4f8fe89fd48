"""Find where a model has mass from its log density alone, with no sampler and no formula."""

from typing import TYPE_CHECKING

import numpy as np
from scipy.optimize import minimize

if TYPE_CHECKING:
    from validation.model.density import Density, Points


def explore(
    density: "Density", rng: np.random.Generator, walkers: int, tries: int = 48
) -> np.ndarray:
    """Return dispersed starts for chains, in unconstrained coordinates.

    Each walker climbs by random jumps of every size, so that it can cross to a far mode. One that
    ends far below the peak may be where the density has no digits left, and starts near the peak.
    """
    x = density.centre + rng.normal(size=(walkers, len(density.centre)))
    height = _heights(density, x)
    for _ in range(3 if walkers <= 4 else 10):
        _jump(density, x, height, rng, tries)
    near = scatter(density, rng)
    lowest = _heights(density, near).max() - 30 - 2 * x.shape[1]
    return np.where((height > lowest)[:, None], x, np.resize(near, x.shape))


@np.errstate(all="ignore")
def scatter(density: "Density", rng: np.random.Generator) -> np.ndarray:
    """Return four points near a peak, about as far apart as posterior draws would be."""
    x = density.centre[None].copy()
    height, size = _heights(density, x), x.shape[1]
    for _ in range(20):
        if not np.isfinite(height[0]):
            _jump(density, x, height, rng, 128)
    # Newton's method along each coordinate at once, with the length of the step found by trial.
    width, before = np.ones(size), x[0].copy()
    for _ in range(30):
        h = 1e-3 * width
        up, down = _heights(density, x + np.stack([np.diag(h), -np.diag(h)]))
        slope = np.nan_to_num((up - down) / (2 * h), posinf=0, neginf=0)
        curvature = np.nan_to_num((2 * height - up - down) / h**2, posinf=0, neginf=0)
        width = np.where(curvature > 0, curvature**-0.5, width).clip(1e-14, width * 10)
        newton, onward = (slope * width).clip(-8, 8) * width, x[0] - before
        steps = np.outer(2.0 ** np.arange(-14, 5), newton)[:, None] + np.outer([0, 1, 3], onward)
        before, gain = x[0].copy(), -height[0]
        _move(density, x, height, x[:, None] + steps.reshape(-1, size))
        if not gain + height[0] > 0.3:
            break
    # How far each coordinate can go, each way, before the log density falls by a nat.
    lengths = np.geomspace(1e-14, 1e14, 57)
    axes = np.stack([np.eye(size), -np.eye(size)])[:, :, None] * lengths[:, None]
    reach = lengths[_last_within(_heights(density, x + axes) - height, 1.0)]
    upward = rng.random((4, size)) < reach[0] / reach.sum(axis=0)
    directions = np.where(upward, reach[0], -reach[1]) * rng.uniform(0.3, 1, (4, size))
    lines = x + np.geomspace(0.01, 10, 16)[:, None] * directions[:, None]
    falls = np.array([[0.5], [1], [2], [4]]) * size**0.5
    return lines[np.arange(4), _last_within(_heights(density, lines) - height, falls)]


def _last_within(changes: np.ndarray, limit: float | np.ndarray) -> np.ndarray:
    """Along each line, the last point before the log density has changed by ``limit``."""
    return ((np.abs(changes) < limit).cumprod(axis=-1).sum(axis=-1) - 1).clip(0)


def _heights(density: "Density", x: np.ndarray) -> np.ndarray:
    heights = density.logp(x.reshape(-1, x.shape[-1])).reshape(x.shape[:-1])
    return np.where(heights < np.inf, heights, -np.inf)


def _jump(
    density: "Density", x: np.ndarray, height: np.ndarray, rng: np.random.Generator, tries: int
) -> None:
    """Most jumps leave some coordinates alone, or few would gain anything in many dimensions."""
    shape = (len(x), tries, x.shape[1])
    moving = rng.random(shape) < np.maximum(rng.random((*shape[:2], 1)), 1 / shape[2])
    jumps = 10 ** rng.uniform(-1.5, 1.3, (*shape[:2], 1)) * rng.standard_t(3, shape) * moving
    _move(density, x, height, x[:, None] + jumps)


def _move(density: "Density", x: np.ndarray, height: np.ndarray, candidates: np.ndarray) -> None:
    """Move each walker, in place, to its best candidate if that is higher."""
    heights = _heights(density, candidates)
    best = heights.argmax(axis=1)
    moved = np.flatnonzero(heights.max(axis=1) > height)
    x[moved], height[moved] = candidates[moved, best[moved]], heights[moved, best[moved]]


def maximise(density: "Density", starts: "Points") -> "Points | None":
    """Return the highest natural point that BFGS reaches, or None if the density has a pole."""
    height, peak = -np.inf, np.empty(0)

    def joint(x: np.ndarray) -> np.ndarray:
        return density.joint(density.constrain(x))

    def loss(x: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal height, peak
        steps = 1e-5 * np.eye(len(x))
        here, up, down = np.split(joint(np.vstack([x, x + steps, x - steps])), [1, len(x) + 1])
        if here[0] > height:
            height, peak = here[0], x.copy()
        return -here[0], (down - up) / 2e-5

    first = density.unconstrain(starts)[:2]
    for x in first:
        minimize(loss, x, jac=True, tol=1e-7)
    if not np.isfinite(height):
        return None
    # A pole is on a boundary, which the transforms put far away. The density still rises there.
    natural = density.constrain(peak[None])
    transformed = ~np.isin(peak, np.hstack([value.ravel() for value in natural.values()]))
    far = np.abs(peak - first[0])[transformed].max(initial=0) > 25
    rising = height - joint((peak + 0.2 * (first[0] - peak) * transformed)[None])[0] > 0.01
    return None if far and rising else natural
