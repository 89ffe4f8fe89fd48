"""The noise that steered code is given, and the record of the random calls that it makes."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from validation.errors import Unavailable


class Unsteerable(Unavailable):
    """The code's law cannot be worked out from its noise. The message says why."""


class Address(NamedTuple):
    """Which random call this is, in any run. A new ``lap`` starts when a place comes up again, so
    a call that a loop makes only at times does not shift the calls after it."""

    place: tuple[int, ...]  # The stack of the author's code.
    lap: int
    size: int


type Site = tuple[Address, int]  # One number of the noise.


class Call(NamedTuple):
    """A discrete call shows its ``edges``: the cumulative probabilities of an element's values."""

    method: str
    arguments: Mapping[str, Any]
    file: str
    line: int
    edges: Callable[[int], np.ndarray] | None = None


@dataclass(frozen=True)
class Tape:
    """Standard normal noise for every site. What was not chosen is drawn once, and then kept."""

    rng: np.random.Generator
    spread: float = 1.0
    chosen: Mapping[Address, np.ndarray] = field(default_factory=dict)
    _drawn: dict[Address, np.ndarray] = field(default_factory=dict)

    def read(self, address: Address) -> np.ndarray:
        if (noise := self.chosen.get(address)) is not None:
            return noise
        if address not in self._drawn:
            self._drawn[address] = self.spread * self.rng.standard_normal(address.size)
        return self._drawn[address]

    def at(self, sites: Iterable[Site]) -> np.ndarray:
        return np.array([self.read(address)[element] for address, element in sites])

    def set(self, sites: Iterable[Site], values: Iterable[float]) -> "Tape":
        chosen = dict(self.chosen)
        for (address, element), value in zip(sites, values, strict=True):
            chosen[address] = chosen.get(address, self.read(address)).copy()
            chosen[address][element] = value
        return replace(self, chosen=chosen)

    def put(self, site: Site, value: float) -> "Tape":
        return self.set([site], [value])
