"""Points at which to look at a model, found from its density and its prior alone."""

import numpy as np

from validation.model.density import Density, Points, take, varied

WALKERS = 4
NEGLIGIBLE = 50  # Nats below the bulk. Even a region 1e12 times as wide holds under 1e-9 there.

_LADDER = np.outer([1, -1], 4.0 ** np.arange(-3, 4)).ravel()  # Steps, in units of the last one.
_MOST_MOVED = 64  # Coordinates in one round, so that the work grows only with the data.
_ROUND = 2e6  # Operations to move each of them once. A costly model moves fewer, though at least:
_FEWEST_MOVED = 4
_COPYING = 200  # What each coordinate of a trial point costs to copy and convert, as operations.
_LONGEST_LOG_STEP = 4  # Far out on a log scale, cancellation can make a density seem enormous.
_MOST_ROUNDS = 60
_SEARCH = 2e7  # Operations, counted likewise, for all the rounds after the first few.
_PATIENCE = 12  # Rounds for which walkers look for any density, without coming nearer to it.
_FURTHEST_START = 4  # From the prior's centre. A heavy tail's draws would leave no digits.
_FEW = 6  # An input with no more numbers is taken for a fixed value.
_PENALTY = 1e4  # For each term that rules a point out.


def find_probes(density: Density, rng: np.random.Generator) -> Points | None:
    """Return a few well-scaled points of the posterior's bulk, or None if none has any density."""
    walkers, size = _Walkers(density, _starts(density, rng)), len(density.centre)
    for done in range(int(np.clip(_SEARCH / _FEWEST_MOVED / density.cost, 2, _MOST_ROUNDS))):
        gains = walkers.step(rng)
        outside = walkers.height == -np.inf
        waiting = outside.all() and done < _PATIENCE
        # In the bulk, a log density varies by about the number of coordinates.
        if done and not waiting and not (gains > 5 + size).any():
            break
    natural = density.joint(density.constrain(walkers.x))
    heights = np.where(np.isfinite(natural), walkers.height, -np.inf)
    usable = np.flatnonzero(heights > heights.max() - NEGLIGIBLE - 2 * size)
    if not len(usable):
        return None
    order = np.resize(usable[np.argsort(-heights[usable])], WALKERS)
    return density.constrain(_apart(density, walkers.x[order], walkers.width[order], rng))


class _Walkers:
    """Each coordinate picks among steps of every size, with odds that follow the density. So a
    walker crosses a valley at times, and does not fall into a pole as a climber would."""

    def __init__(self, density: Density, x: np.ndarray) -> None:
        self._density, self.x = density, x
        self.width, self._onward = np.ones(x.shape), np.zeros(x.shape)
        self.height = density.finite_logp(x)

    def step(self, rng: np.random.Generator) -> np.ndarray:
        """Move each walker, and return how much it gained."""
        x, every = self.x, np.arange(len(self.x))
        moved = _some_coordinates(self._density, rng)
        axes = _directions(self._density, moved, rng)
        steps = (self.width * rng.uniform(0.5, 2, x.shape))[:, moved, None] * np.append(0, _LADDER)
        longest = np.where(self._density.transformed[moved, None], _LONGEST_LOG_STEP, np.inf)
        longest = longest * np.where(self.height == -np.inf, 5, 1)[:, None, None]
        steps *= np.minimum(1, longest / np.abs(steps).max(axis=2, keepdims=True))
        if (self.height == -np.inf).any():  # Walls are at the model's numbers, so try between them.
            gaps = [_between(numbers, rng) for numbers in numbers_in(self._density)]
            jumps = np.concatenate(gaps) - x[:, moved, None]
            steps = np.concatenate([steps, np.where(longest < np.inf, 0, jumps)], axis=2)
        steps = np.where(self._density.discrete[moved, None], steps.round(), steps)
        scores = self._scores(x[:, None, None] + steps[..., None] * axes[:, None])
        picked = (scores + rng.gumbel(size=scores.shape)).argmax(axis=2)[..., None]
        chosen = np.take_along_axis(steps, picked, 2)[..., 0]
        self.width[:, moved] = np.where(chosen, np.abs(chosen), self.width[:, moved] / 16)
        self.width[self.height == -np.inf] = 1
        self.width = np.maximum(self.width, self._density.discrete)  # A shorter step is none.
        # Steps that are each good may overshoot together, and a ridge needs momentum.
        move, best = chosen @ axes, np.take_along_axis(scores, picked, 2)[..., 0].argmax(axis=1)
        moves = [
            share * move + push * self._onward for share in (1, 0.5, 0.2) for push in (0, 1, 3)
        ]
        alone = chosen[every, best, None] * axes[best]
        candidates = x[:, None] + np.stack([0 * move, alone, *moves], axis=1)
        candidates = np.where(self._density.discrete, candidates.round(), candidates)
        scores = self._scores(candidates)
        taken = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
        self.x, self._onward = candidates[every, taken], candidates[every, taken] - x
        outside, self.height = self.height == -np.inf, scores[every, taken]
        if outside.any():
            self.height = self._density.finite_logp(self.x)
        return scores[every, taken] - scores[:, 0]

    def _scores(self, candidates: np.ndarray) -> np.ndarray:
        """The log density. A walker that has yet to find any counts the terms that rule it out."""
        density, outside = self._density, self.height == -np.inf
        scores = density.finite_logp(candidates)
        if outside.any():
            x = candidates[outside].reshape(-1, candidates.shape[-1])
            terms = density.terms(density.constrain(x)).values()
            broken = sum((~np.isfinite(term)).reshape(len(x), -1).sum(axis=1) for term in terms)
            distance = np.log1p((x - density.centre) ** 2).sum(axis=1)
            scores[outside] = (-_PENALTY * broken - distance).reshape(scores[outside].shape)
        return scores


def affordable(density: Density) -> int:
    """How many coordinates a search can look along at a time."""
    work = max(density.cost, _COPYING * len(density.centre))
    return int(np.clip(_ROUND / work, _FEWEST_MOVED, _MOST_MOVED))


def _some_coordinates(density: Density, rng: np.random.Generator) -> np.ndarray:
    """A small parameter is as likely to be among them as a large one."""
    sizes = [int(np.prod(shape)) for shape in density.shapes]
    order = rng.permutation(sum(sizes))
    if len(order) > (most := affordable(density)):
        order = np.argsort(rng.random(len(order)) * np.repeat(sizes, sizes))
    return order[:most]


def _directions(density: Density, moved: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each coordinate's axis. A count in a vector with a fixed total takes from another count."""
    axes = (np.arange(len(density.centre)) == moved[:, None]).astype(float)
    start = 0
    for name, shape in zip(density.graphs.parameters, density.shapes, strict=True):
        if name in density.graphs.with_total and min(shape) and shape[-1] > 1:
            rows = np.flatnonzero((moved >= start) & (moved < start + np.prod(shape)))
            within = (moved[rows] - start) % shape[-1]
            other = (within + rng.integers(1, shape[-1], len(rows))) % shape[-1]
            axes[rows, moved[rows] - within + other] = -1
        start += int(np.prod(shape))
    return axes


def numbers_in(density: Density) -> tuple[np.ndarray, np.ndarray]:
    """Those that the author wrote or gave as fixed values, and those together with the data."""
    inputs = [np.ravel(value) for value in density.data.values()]
    fixed = np.concatenate([density.graphs.constants, *(v for v in inputs if len(v) <= _FEW)])
    fixed = np.unique(fixed[np.isfinite(fixed)])
    return fixed, np.unique(np.concatenate([fixed, *inputs]))


def _between(numbers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    inside = numbers[:-1] + np.diff(numbers) * rng.uniform(0.2, 0.8)
    return rng.permutation(inside)[: len(_LADDER)]


def _apart(
    density: Density, x: np.ndarray, width: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Make points differ in every coordinate, by as large a jitter as keeps each in the bulk."""
    jitters = width * rng.normal(size=x.shape) * 8.0 ** -np.arange(8)[:, None, None]
    candidates = np.concatenate([x + jitters, x[None]])
    heights = density.finite_logp(candidates)
    natural = density.joint(density.constrain(candidates.reshape(-1, x.shape[1]))).reshape(
        heights.shape
    )
    kept = (heights >= heights[-1] - 2) & np.isfinite(natural)
    return candidates[kept.argmax(axis=0), np.arange(len(x))]


def _starts(density: Density, rng: np.random.Generator) -> np.ndarray:
    """One start is near the prior's centre, and the others are at its draws."""
    centre = density.constrain(density.centre[None])
    draws = density.prior_draws(take(centre, 0), int(rng.integers(2**32)))
    starts = density.centre + rng.normal(size=(WALKERS, len(density.centre)))
    if draws:
        drawn = density.unconstrain(varied(centre, take(draws, slice(WALKERS))))
        away = np.nan_to_num(drawn - density.centre)
        reach = np.maximum(_FURTHEST_START, np.median(np.abs(away), axis=0))
        starts[1:] += away[1:].clip(-reach, reach)
        # Among many discrete values, one that noise put outside the support would spoil them all.
        starts[:, density.discrete] = drawn[:, density.discrete]
    starts[0 if draws else slice(None), density.discrete] = density.centre[density.discrete]
    return starts
