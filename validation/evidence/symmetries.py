"""Find the relabellings that leave a density unchanged, by trying them.

A model's shapes suggest what may move together: axes of one length, variables that are declared
alike, a weight and its complement, or signs. Only the density's values decide.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import connected_components

from validation.estimators.bridge import LogDensity
from validation.evidence.labels import MOST_COMPONENTS, Labelling, Part, moved, telling

_MOST_PARTS = 10  # Every subset of them is tried.
_MOST_TRIES = 2**13
_NEAR_MISSES = 128
_WITNESSES = 128  # Draws at which a symmetry must hold.
_RARELY = 0.1  # A chain that is on one side of a swap less often than this does not cross it.

type Swap = tuple[tuple[Part, ...], int, int]  # A pool of parts, and two of their components.


@dataclass(frozen=True)
class Symmetries:
    labellings: list[Labelling]
    near_misses: np.ndarray  # The highest of the relabelled points. Other modes may lie there.


def find_symmetries(
    logp: LogDensity,
    chains: np.ndarray,
    slots: Mapping[str, np.ndarray],
    kinds: Mapping[str, str],
    budget: int,
    rng: np.random.Generator,
) -> Symmetries:
    """``logp`` and ``chains`` are in flat natural points, where each variable has its ``slots``."""
    flat = chains.reshape(-1, chains.shape[2])
    witnesses = flat[:: max(1, len(flat) // _WITNESSES)]
    heights = logp(witnesses)
    best = witnesses[heights.argmax()]
    swaps, tries, room = [], [], min(budget, _MOST_TRIES)
    for pool in _pools(slots, kinds, flat):
        size = len(pool[0].slots)
        for i, j in combinations(range(size if size <= MOST_COMPONENTS else 3), 2):
            if room >= 2:
                swaps.append((pool[: min(_MOST_PARTS, int(np.log2(room)))], i, j))
                tries.append(_every_subset(swaps[-1], best))
                room -= len(tries[-1])
    if not tries:
        return Symmetries([], flat[:0])
    points = np.vstack(tries)
    tried = logp(points)
    equal = np.split(_same(tried, heights.max()), np.cumsum([len(each) for each in tries])[:-1])
    labellings, taken = [], np.zeros(flat.shape[1], dtype=bool)
    for parts in _exchangeable(swaps, equal):
        if any(taken[part.slots].any() for part in parts) or not telling(parts):
            continue
        orders = rng.random((len(witnesses), len(parts[0].slots))).argsort(axis=1)
        holds = _same(logp(moved(parts, witnesses, orders)), heights).all()
        if holds and _separates(parts, logp, chains, witnesses, heights):
            early = chains[:, : chains.shape[1] * 3 // 4].reshape(-1, flat.shape[1])
            labellings.append(Labelling.fit(parts, early[:: len(early) // 1024 + 1], best, rng))
            for part in parts:
                taken[part.slots] = True
    return Symmetries(labellings, points[np.argsort(-tried)[:_NEAR_MISSES]])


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


def _exchangeable(swaps: Sequence[Swap], equal: Sequence[np.ndarray]) -> list[list[Part]]:
    """Join the swaps that changed nothing into sets of components, the largest first."""
    links: dict[tuple[int, ...], tuple[list[Part], np.ndarray]] = {}
    for (pool, i, j), unchanged in zip(swaps, equal, strict=True):
        size = len(pool[0].slots)
        smallest: list[int] = []
        for bits in sorted(map(int, np.flatnonzero(unchanged) + 1), key=int.bit_count):
            if size <= MOST_COMPONENTS and not any(bits & other == other for other in smallest):
                smallest.append(bits)
                parts = [part for n, part in enumerate(pool) if bits >> n & 1]
                links.setdefault(tuple(map(id, parts)), (parts, np.eye(size)))[1][i, j] = 1
    found = []
    for parts, linked in links.values():
        count, sets = connected_components(linked, directed=False)
        members = [np.flatnonzero(sets == label).tolist() for label in range(count)]
        found += [[part.among(each) for part in parts] for each in members if len(each) > 1]
    return sorted(found, key=lambda parts: -len(parts[0].slots))


def _separates(
    parts: Sequence[Part],
    logp: LogDensity,
    chains: np.ndarray,
    witnesses: np.ndarray,
    heights: np.ndarray,
) -> bool:
    """Whether the labellings are distinct modes. One mode that is symmetric is best left whole."""
    first = parts[0].values(chains.reshape(-1, chains.shape[2]))[:, :, 0]
    above = (first[:, 1:] > first[:, :-1]).reshape(*chains.shape[:2], -1).mean(axis=1)
    if (np.minimum(above, 1 - above) < _RARELY).any():
        return True
    turned = moved(parts, witnesses, np.roll(np.arange(len(parts[0].slots)), 1))
    return bool(np.median(logp((witnesses + turned) / 2) - heights) < 0)
