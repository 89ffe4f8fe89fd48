"""Find the relabellings that leave a density unchanged, by trying them.

A model's shapes suggest what may move together: axes of one length, variables that are declared
alike, a weight and its complement, or signs. Only the density's values decide.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import factorial

import numpy as np
from scipy.sparse.csgraph import connected_components

from validation.estimators.bridge import LogDensity
from validation.evidence.labels import MOST_COMPONENTS, Labelling, Part, moved, telling
from validation.evidence.layout import Layout

_MOST_PARTS = 10  # Every subset of them is tried.
_MOST_TRIES = 2**13
_NEAR_MISSES = 128
_WITNESSES = 128  # Draws at which a symmetry must hold.
_NEAR = 15.0  # Nats. A labelling that is lower than the draws' by more holds no mass to speak of.
_VALLEY = 2.0  # Nats. Chains cross a shallower one.
_MOST_WEIGHED = 120  # Unequal labellings, each of which costs an evaluation at every point.
_RARELY = 0.1  # A chain that is on one side of a swap less often than this does not cross it.

type Swap = tuple[tuple[Part, ...], int, int]  # A pool of parts, and two of their components.


@dataclass(frozen=True)
class Symmetries:
    labellings: list[Labelling]
    near_misses: np.ndarray  # The highest of the relabelled points. Other modes may lie there.


@np.errstate(invalid="ignore")
def find_symmetries(
    layout: Layout,
    logp: LogDensity,
    chains: np.ndarray,
    kinds: Mapping[str, str],
    budget: int,
    rng: np.random.Generator,
) -> Symmetries:
    """``logp`` and ``chains`` are in natural points. ``kinds`` names each one's distribution."""
    flat = chains.reshape(-1, chains.shape[2])
    some = flat[:: max(1, len(flat) // _WITNESSES)]
    witnesses = _Witnesses(layout, logp, some, logp(some))
    best, top = some[witnesses.heights.argmax()], witnesses.heights.max()
    swaps, tries = _try_swaps(_pools(layout.slots, kinds, flat), best, min(budget, _MOST_TRIES))
    if not tries:
        return Symmetries([], flat[:0])
    points, ends = np.vstack(tries), np.cumsum([len(each) for each in tries])[:-1]
    tried = logp(points)
    equal, rival = _same(tried, top), tried > top - _NEAR
    if rival.any():
        rival[rival] = logp((points[rival] + best) / 2) < np.minimum(tried[rival], top) - _VALLEY
    candidates = [(parts, True) for parts in _exchangeable(swaps, np.split(equal, ends))]
    rivals = _highest_subsets(swaps, np.split(np.where(rival, tried - top + _NEAR, 0), ends))
    candidates += [(parts, False) for parts in _exchangeable(swaps, rivals)]

    labellings: list[Labelling] = []
    taken = np.zeros(flat.shape[1], dtype=bool)
    for parts, exact in sorted(candidates, key=lambda each: -len(each[0][0].slots)):
        if any(taken[part.slots].any() for part in parts) or not telling(parts):
            continue
        if exact:
            wanted = witnesses.agree(parts, rng) and witnesses.separate(parts, chains)
        else:
            affordable = factorial(len(parts[0].slots)) <= min(_MOST_WEIGHED, budget / 512)
            first = all(each.exact for each in labellings)
            wanted = affordable and first and witnesses.can_weigh(parts, rng)
        if wanted:
            early = chains[:, : chains.shape[1] * 3 // 4].reshape(-1, flat.shape[1])
            fitted = Labelling.fit(parts, early[:: len(early) // 1024 + 1], best, rng)
            labellings.append(replace(fitted, exact=exact))
            for part in parts:
                taken[part.slots] = True
    return Symmetries(labellings, points[np.argsort(-tried)[:_NEAR_MISSES]])


@dataclass(frozen=True)
class _Witnesses:
    """Draws at which to confirm what one point suggested."""

    layout: Layout
    logp: LogDensity
    points: np.ndarray
    heights: np.ndarray

    def agree(self, parts: Sequence[Part], rng: np.random.Generator) -> bool:
        return bool(_same(self.logp(self._shuffled(parts, rng)), self.heights).all())

    def separate(self, parts: Sequence[Part], chains: np.ndarray) -> bool:
        """Whether the labellings are distinct modes. One symmetric mode is best left whole."""
        first = parts[0].values(chains.reshape(-1, chains.shape[2]))[:, :, 0]
        above = (first[:, 1:] > first[:, :-1]).reshape(*chains.shape[:2], -1).mean(axis=1)
        return bool((np.minimum(above, 1 - above) < _RARELY).any()) or self._depth(parts) > 0

    def can_weigh(self, parts: Sequence[Part], rng: np.random.Generator) -> bool:
        """Whether unequal labellings are distinct modes, and relabelling keeps the Jacobian."""
        if not self._depth(parts) > _VALLEY:
            return False
        before, after = (
            self.logp(points) - self.layout.density.joint(self.layout.named(points))
            for points in (self.points, self._shuffled(parts, rng))
        )
        return bool(np.allclose(before, after, atol=1e-6))

    def _shuffled(self, parts: Sequence[Part], rng: np.random.Generator) -> np.ndarray:
        orders = rng.random((len(self.points), len(parts[0].slots))).argsort(axis=1)
        return moved(parts, self.points, orders)

    def _depth(self, parts: Sequence[Part]) -> float:
        """Of the usual valley between a draw and another labelling of it."""
        turned = moved(parts, self.points, np.roll(np.arange(len(parts[0].slots)), 1))
        rims = np.minimum(self.heights, self.logp(turned))
        return float(np.median(rims - self.logp((self.points + turned) / 2)))


def _try_swaps(
    pools: Iterator[tuple[Part, ...]], point: np.ndarray, room: int
) -> tuple[list[Swap], list[np.ndarray]]:
    """Each pair of components, and the points that swapping them gives, while there is room."""
    swaps, tries = [], []
    for pool in pools:
        size = len(pool[0].slots)
        for i, j in combinations(range(size if size <= MOST_COMPONENTS else 3), 2):
            if room >= 2:
                swaps.append((pool[: min(_MOST_PARTS, int(np.log2(room)))], i, j))
                tries.append(_every_subset(swaps[-1], point))
                room -= len(tries[-1])
    return swaps, tries


def _highest_subsets(swaps: Sequence[Swap], scores: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Mark, where it has a score, the subset of each pool that does best over all its pairs."""
    keys, totals = [tuple(map(id, pool)) for pool, _, _ in swaps], defaultdict(list)
    for key, score in zip(keys, scores, strict=True):
        totals[key].append(score)
    best = {key: np.sum(each, axis=0).argmax() for key, each in totals.items()}
    return [(s > 0) & (np.arange(len(s)) == best[key]) for key, s in zip(keys, scores, strict=True)]


def _same(heights: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.isclose(heights, others, rtol=1e-10, atol=1e-7)


def _pools(
    slots: Mapping[str, np.ndarray], kinds: Mapping[str, str], draws: np.ndarray
) -> Iterator[tuple[Part, ...]]:
    """Parts that have the same number of components, and so might move together."""
    by_size = defaultdict(list)
    for each in slots.values():
        for axis, size in enumerate(each.shape):
            by_size[size].append(Part.listing(np.moveaxis(each, axis, 0).reshape(size, -1)))
    for family in _families(slots, kinds):
        by_size[len(family)].append(Part.listing(np.array([slots[n].ravel() for n in family])))
    sizes = sorted(size for size in by_size if size > 1)
    shares = [s.ravel() for s in slots.values() if (np.abs(draws[:, s] - 0.5) <= 0.5).all()]
    for size in sizes:
        yield (*by_size[size], *(Part.reflection(each, 1) for each in shares if size == 2))
    yield tuple(Part.reflection(each.ravel(), 0) for each in slots.values())
    for size in sizes:
        for k in range(size if size <= MOST_COMPONENTS else 1):
            yield tuple(Part.reflection(part.slots[k], 0) for part in by_size[size])


def _families(slots: Mapping[str, np.ndarray], kinds: Mapping[str, str]) -> list[tuple[str, ...]]:
    """Variables of one distribution and shape: all of them, and those that are named alike."""
    families = defaultdict(list)
    for name, each in slots.items():
        stems = re.sub(r"\d+", "", name), name.rpartition("_")[0], name[:-1], ""
        for rule, stem in enumerate(stems):
            families[rule, stem, kinds[name], each.shape].append(name)
    return list(dict.fromkeys(tuple(names) for names in families.values() if len(names) > 1))


def _every_subset(swap: Swap, point: np.ndarray) -> np.ndarray:
    """Row n - 1 has the swap made in the parts that the bits of n name."""
    pool, i, j = swap
    points = point[None]
    for part in pool:
        points = np.vstack([points, part.among([i, j]).moved(points, np.array([1, 0]))])
    return points[1:]


def _exchangeable(swaps: Sequence[Swap], marks: Sequence[np.ndarray]) -> list[list[Part]]:
    """Join the marked swaps, each in its fewest parts, into sets of components."""
    links: dict[tuple[int, ...], tuple[list[Part], np.ndarray]] = {}
    for (pool, i, j), marked in zip(swaps, marks, strict=True):
        size = len(pool[0].slots)
        smallest: list[int] = []
        for bits in sorted(map(int, np.flatnonzero(marked) + 1), key=int.bit_count):
            if size <= MOST_COMPONENTS and not any(bits & other == other for other in smallest):
                smallest.append(bits)
                parts = [part for n, part in enumerate(pool) if bits >> n & 1]
                links.setdefault(tuple(map(id, parts)), (parts, np.eye(size)))[1][i, j] = 1
    found = []
    for parts, linked in links.values():
        count, sets = connected_components(linked, directed=False)
        members = [np.flatnonzero(sets == label).tolist() for label in range(count)]
        found += [[part.among(each) for part in parts] for each in members if len(each) > 1]
    return found
