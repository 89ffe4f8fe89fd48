"""Split a density into parts that do not interact, and integrate each alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
from scipy.sparse.csgraph import connected_components

from validation.errors import Unavailable
from validation.reference.eliminate.integrand import Integrand, Rule, Stage, through
from validation.reference.estimate import Estimate

MOST_ATOMS = 100  # The test takes every pair.

_SHARES = 0.8 ** np.arange(1, 60)  # Two atoms that each go 0.8 of the way to one wall cross it.


def independent_parts(
    f: Integrand,
    base: np.ndarray,
    ends: Sequence[tuple[np.ndarray, np.ndarray]],
    atoms: Sequence[np.ndarray],
) -> list[np.ndarray]:
    """Group the ``atoms``, which are sets of columns that must move together.

    Two are joined if moving both from ``base`` does not have the effect of moving each. One goes
    toward the first of a pair of ``ends``, and the other toward the second. Each stops at any wall
    of its own, so a wall between the two shows as well.
    """
    if not 1 < len(atoms) <= MOST_ATOMS:
        return [np.concatenate(atoms)]
    masks = np.array([np.isin(np.arange(len(base)), atom) for atom in atoms])
    (i, j), before = np.triu_indices(len(atoms), 1), f(base[None])
    joined, tested = np.zeros((len(atoms), len(atoms)), dtype=bool), np.zeros(len(i), dtype=bool)
    for pair in ends:
        (one, first), (other, second) = (_toward(f, base, end, masks) for end in pair)
        both = f(np.where(masks[i], one[i], other[j]))
        apart = first.value[i] + second.value[j] - before.value
        noise = before.error + first.error[i] + second.error[j] + both.error
        joined[i, j] |= np.abs(both.value - apart) > 1e-11 + 20 * noise
        tested |= np.isfinite(apart) & np.isfinite(both.value) & (noise < 1e-10)
    joined[i, j] |= ~tested
    count, labels = connected_components(joined, directed=False)
    return [np.flatnonzero(masks[labels == label].any(axis=0)) for label in range(count)]


def _toward(
    f: Integrand, base: np.ndarray, end: np.ndarray, masks: np.ndarray
) -> tuple[np.ndarray, Estimate]:
    """For each atom, ``base`` with that atom moved as far toward ``end`` as has any density."""
    points = np.where(masks, end, base)
    found = f(points)
    for row in np.flatnonzero(found.value == -np.inf):
        line = base + _SHARES[:, None] * (points[row] - base)
        along = f(line)
        last = int(np.argmax(along.value > -np.inf))
        points[row], found.value[row], found.error[row] = (
            line[last],
            along.value[last],
            along.error[last],
        )
    return points, found


@dataclass(frozen=True, eq=False)
class Separately:
    """With f a sum over parts, each part's integral counts the others' terms once too often."""

    parts: Sequence[Sequence[Stage]]

    @property
    def columns(self) -> np.ndarray:
        return np.concatenate([stage.columns for part in self.parts for stage in part])

    @property
    def evaluations(self) -> float:
        return sum(prod(stage.evaluations for stage in part) for part in self.parts)

    def integrate(self, f: Integrand, x: np.ndarray) -> Estimate:
        start = f(x)
        each = [through(part, f)(x) for part in self.parts]
        gains = [found.less(start) for found in each]
        value = start.value + np.sum([gain.value for gain in gains], axis=0)
        value[np.all([found.value == -np.inf for found in each], axis=0)] = -np.inf
        return Estimate(value, np.linalg.norm([gain.error for gain in gains], axis=0))

    def rule(self, f: Integrand, x: np.ndarray) -> Rule:
        raise Unavailable("there is no rule to average over so many scalars")
