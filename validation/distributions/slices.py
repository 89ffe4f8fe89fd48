"""A list of distributions, one for each slice along a value's first axis."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from validation.distributions.base import Distribution, Margin, Shape
from validation.errors import InputError

_MOST_OUTSIDE = 64


class Slices(Distribution):
    def __init__(self, slices: Sequence[Distribution], name: str, shape: Shape) -> None:
        if len({each.pieces for each in slices}) > 1:
            raise InputError(
                f"the list for {name} mixes univariate and multivariate distributions. Use one "
                "kind for every slice"
            )
        self._slices, self.raw, self.name, self.shape = slices, slices, name, shape
        self.pieces = sum(each.pieces for each in slices)
        self.normalised = all(each.normalised for each in slices)
        self.discrete = all(each.discrete for each in slices)

    def logpdf(self, values: np.ndarray) -> np.ndarray:
        return np.hstack([each.logpdf(values[:, i]) for i, each in enumerate(self._slices)])

    def elements(self) -> Distribution | None:
        each = [found for one in self._slices if (found := one.elements())]
        return Slices(each, self.name, self.shape) if len(each) == len(self._slices) else None

    def margins(self, levels: np.ndarray) -> Iterator[Margin]:
        for i, each in enumerate(self._slices):
            yield from (replace(m, of=_on_slice(m.of, i)) for m in each.margins(levels))

    def matrices(self) -> dict[str, np.ndarray]:
        every = ((i, each.matrices()) for i, each in enumerate(self._slices))
        return {f"{key} of slice {i}": matrix for i, each in every for key, matrix in each.items()}

    def typical(self, rng: np.random.Generator) -> np.ndarray:
        return self._side_by_side([each.typical(rng) for each in self._slices])

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self._side_by_side([each.draw(count, rng) for each in self._slices])

    def extremes(self, jointly: bool) -> np.ndarray:
        return self._side_by_side([each.extremes(jointly) for each in self._slices])

    def outside(self) -> np.ndarray:
        """One slice at a time, so that none hides another."""
        base, found = self.typical(np.random.default_rng(0))[:1], []
        for i, each in enumerate(self._slices if len(base) else ()):
            for value in each.outside():
                found.append(base[0].astype(float))
                found[-1][i] = value
        return np.reshape(found[:_MOST_OUTSIDE], (-1, *self.shape))

    def atoms(self, index: int) -> np.ndarray:
        which, within = divmod(index, self._slices[0].pieces)
        return self._slices[which].atoms(within)

    def _side_by_side(self, batches: list[np.ndarray]) -> np.ndarray:
        count = max(map(len, batches)) if min(map(len, batches)) else 0
        return np.stack([np.resize(each, (count, *self.shape[1:])) for each in batches], axis=1)


def _on_slice(
    of: Callable[[np.ndarray], np.ndarray], index: int
) -> Callable[[np.ndarray], np.ndarray]:
    return lambda values: of(values[:, index])
