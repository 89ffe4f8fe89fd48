"""Count every labelling of exchangeable components, whichever of them the chains saw.

If p is unchanged by the K! relabellings g, and h is any function with Σ h(gθ) = 1, then

    ∫ p = K! ∫ p h.

Here h(θ) is the chance that θ is labelled like a reference, under a rough model of each component.
So p h is smooth, and has one copy of each mode. Relabelling each draw at random, by those same
chances, makes it a draw from p h.

Where the priors tell the components apart a little, p changes with g. Then its mean over the
relabellings takes its place, at K! times the cost.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import lgamma

import numpy as np

MOST_COMPONENTS = 10  # The sum over labellings takes K 2^K steps for each point.
_FREEDOM = 10  # Of the t distributions that stand for the components.
_FLOOR = -60.0  # On a log chance, so that a product of ten cannot underflow.
_ROUNDS = 6
_CHUNK = 2048


@dataclass(frozen=True)
class Part:
    """Numbers that move with the labels: component k has ``offset[k] + sign[k] * θ[slots[k]]``.

    An axis of an array is one. So are a weight w and 1 - w, or a loading and its negative.
    """

    slots: np.ndarray  # Component, number.
    sign: np.ndarray
    offset: np.ndarray

    @classmethod
    def listing(cls, slots: np.ndarray) -> "Part":
        return cls(slots, np.ones((len(slots), 1)), np.zeros((len(slots), 1)))

    @classmethod
    def reflection(cls, slots: np.ndarray, total: float) -> "Part":
        return cls(np.array([slots, slots]), np.array([[1.0], [-1]]), np.array([[0], [total]]))

    def among(self, members: Sequence[int]) -> "Part":
        rows = list(members)
        return Part(self.slots[rows], self.sign[rows], self.offset[rows])

    def values(self, points: np.ndarray) -> np.ndarray:
        return self.offset + self.sign * points[:, self.slots]

    def moved(self, points: np.ndarray, sources: np.ndarray) -> np.ndarray:
        """Give component k the values of component ``sources[..., k]``."""
        values = self.values(points)[np.arange(len(points))[:, None], sources]
        result = points.copy()
        result[:, self.slots] = (values - self.offset) * self.sign
        return result


@dataclass(frozen=True)
class Labelling:
    """One set of exchangeable components. Points are natural and flat, one to a row."""

    parts: tuple[Part, ...]
    centre: np.ndarray  # Of each component in the reference labelling: component, number.
    scale: np.ndarray
    exact: bool = True  # Whether every labelling has the same density.

    @classmethod
    def fit(
        cls, parts: Sequence[Part], draws: np.ndarray, best: np.ndarray, rng: np.random.Generator
    ) -> "Labelling":
        """Start from the labels of the ``best`` draw, and relabel and refit in turn."""
        spread = _features(parts, draws).std(axis=(0, 1)) + 1e-300
        centre = _features(parts, best[None])[0]
        fitted = cls(tuple(parts), centre, np.broadcast_to(spread / 10, centre.shape))
        for _ in range(_ROUNDS):
            values = _features(parts, fitted.relabel(draws, rng))
            fitted = replace(
                fitted, centre=values.mean(axis=0), scale=values.std(axis=0) + 1e-6 * spread
            )
        return fitted

    def log_weight(self, points: np.ndarray) -> np.ndarray:
        """log (K! h)."""
        logs = []
        for start in range(0, len(points), _CHUNK):
            chances = self._chances(points[start : start + _CHUNK])
            logs.append(np.log(chances.diagonal().prod(axis=1) / _permanents(chances)[-1]))
        return np.concatenate([*logs, []]) + lgamma(len(self.centre) + 1)

    def relabel(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return moved(self.parts, points, self.draw_sources(points, rng))

    def draw_sources(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For each point, which of its components is to take each label."""
        chunks = np.array_split(points, len(points) // _CHUNK + 1)
        return np.vstack([_draw_sources(self._chances(chunk), rng) for chunk in chunks])

    def _chances(self, points: np.ndarray) -> np.ndarray:
        """How well each component fits each of the reference's: component, reference, point."""
        values = _features(self.parts, points).transpose(1, 2, 0)
        logs = np.array(
            [
                -(_FREEDOM + 1) / 2 * np.log1p(((values - c) / s) ** 2 / _FREEDOM).sum(axis=1)
                - np.log(s).sum()
                for c, s in zip(self.centre[..., None], self.scale[..., None], strict=True)
            ]
        ).swapaxes(0, 1)
        return np.exp(np.fmax(logs - logs.max(axis=1, keepdims=True), _FLOOR))


def moved(parts: Sequence[Part], points: np.ndarray, sources: np.ndarray) -> np.ndarray:
    for part in parts:
        points = part.moved(points, sources)
    return points


def telling(parts: Sequence[Part]) -> list[Part]:
    """The parts whose values travel whole. A transition matrix has two, and neither does."""
    return [
        part
        for part in parts
        if not any(np.isin(part.slots, other.slots).any() for other in parts if other is not part)
    ]


def _features(parts: Sequence[Part], points: np.ndarray) -> np.ndarray:
    return np.concatenate([part.values(points) for part in telling(parts)], axis=2)


def _permanents(chances: np.ndarray) -> np.ndarray:
    """For each set of references, as bits, the sum over ways to deal the first components to it."""
    size = len(chances)
    table = np.zeros((2**size, chances.shape[2]))
    table[0] = 1
    for bits in range(1, 2**size):
        for j in range(size):
            if bits >> j & 1:
                table[bits] += table[bits ^ 1 << j] * chances[bits.bit_count() - 1, j]
    return table


def _draw_sources(chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Deal the components to the references, last first, in proportion to the chances."""
    size, _, count = chances.shape
    table, each, masks = _permanents(chances), np.arange(count), 1 << np.arange(size)[:, None]
    bits, sources = np.full(count, 2**size - 1), np.empty((count, size), dtype=int)
    for k in reversed(range(size)):
        totals = np.cumsum(table[bits ^ masks, each] * chances[k] * (bits & masks > 0), axis=0)
        chosen = (totals > rng.random(count) * totals[-1]).argmax(axis=0)
        sources[each, chosen] = k
        bits ^= 1 << chosen
    return sources
