"""Where chains begin. It owes nothing to any formula."""

import numpy as np

from validation.model.density import Density
from validation.model.probes import find_probes

_SLACK = 30  # Nats, which NUTS's warm-up soon climbs.
_TRIES = 64  # Jumps that each walker weighs in a round.


@np.errstate(all="ignore")
def explore(density: Density, rng: np.random.Generator, walkers: int) -> np.ndarray:
    """Return dispersed starts for chains, in unconstrained coordinates.

    Each walker climbs by random jumps of every size, so that it can cross to a far mode. One that
    ends far below the best may be where the density has no digits left, and starts at a probe.
    """
    x = density.centre + rng.normal(size=(walkers, len(density.centre)))
    height, slack = density.finite_logp(x), _SLACK + 2 * len(density.centre)
    for _ in range(4 if walkers <= 4 else 10):
        before = height.copy()
        _jump(density, x, height, rng)
    # Walkers that are level with each other, and have stopped gaining, are in the bulk.
    if (height.max() - before < slack).all() or (probes := find_probes(density, rng)) is None:
        return x
    near = density.unconstrain(probes)
    sound = height > density.finite_logp(near).max() - slack
    sound &= np.isfinite(density.joint(density.constrain(x)))
    return np.where(sound[:, None], x, np.resize(near, x.shape))


def _jump(density: Density, x: np.ndarray, height: np.ndarray, rng: np.random.Generator) -> None:
    """Move each walker, in place, to the best of its jumps if that is higher.

    Most jumps leave some coordinates alone, or few would gain anything in many dimensions.
    """
    shape = (len(x), _TRIES, x.shape[1])
    moving = rng.random(shape) < np.maximum(rng.random((*shape[:2], 1)), 1 / shape[2])
    jumps = 10 ** rng.uniform(-1.5, 1.3, (*shape[:2], 1)) * rng.standard_t(3, shape) * moving
    candidates = x[:, None] + np.where(density.transformed, jumps.clip(-8, 8), jumps)
    heights = density.finite_logp(candidates)
    best = heights.argmax(axis=1)
    moved = np.flatnonzero(heights.max(axis=1) > height)
    x[moved], height[moved] = candidates[moved, best[moved]], heights[moved, best[moved]]
