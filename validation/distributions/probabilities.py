"""A plain array of probabilities, whose last axis counts a discrete value from 0."""

from typing import Any

import numpy as np

from validation.distributions.base import Shape, element
from validation.distributions.elementwise import Elementwise
from validation.errors import Broken

_ROUNDING = 1e-9  # What a sum of probabilities may miss 1 by, and one of them may be below 0.
_MOST_VALUES = 256


class Probabilities(Elementwise):
    normalised = discrete = True

    def __init__(self, raw: Any, name: str, shape: Shape) -> None:
        table = np.asarray(raw, dtype=float)
        single = table.ndim and np.prod(table.shape[:-1]) == np.prod(shape) == 1
        if not table.size or (table.shape[:-1] != shape and not single) or not table.ndim:
            raise Broken(
                "wrong",
                f"{name} has shape {shape}, so its probabilities need shape "
                f"({''.join(f'{n}, ' for n in shape)}values), and the claim gives {table.shape}",
            )
        self.raw, self.name, self.shape = raw, name, shape
        self._table = table = table.reshape(-1, table.shape[-1])
        self.pieces = len(table)
        if np.isnan(table).any():
            raise Broken("nan", f"a probability of {name} is NaN")
        if (table < -_ROUNDING).any():
            raise Broken("wrong", f"a probability of {name} is negative: {table.min():.6g}")
        sums = table.sum(axis=1)
        if not abs(sums[worst := int(np.abs(sums - 1).argmax())] - 1) <= _ROUNDING:
            which = element(name, shape, worst)
            raise Broken("wrong", f"the probabilities of {which} sum to {sums[worst]:.10g}, not 1")
        self._table, self._own = table.clip(0), shape
        self._cumulative = self._table.cumsum(axis=1)

    def _apply(self, method: str, values: np.ndarray) -> np.ndarray:
        values, last = values.reshape(len(values), self.pieces), self._table.shape[1] - 1
        places = np.nan_to_num(values).clip(0, last).astype(int)
        if method == "cdf":
            return np.where(values < 0, 0, self._cumulative[np.arange(self.pieces), places])
        return np.log(np.where(places == values, self._table[np.arange(self.pieces), places], 0))

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        wanted = levels.reshape(len(levels), -1, 1) * self._cumulative[:, -1:]
        return (self._cumulative < wanted).sum(axis=2)

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.quantiles(1 - rng.random((count, self.pieces))).reshape(count, *self.shape)

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        values = np.arange(self._table.shape[1])
        mean = self._table @ values
        variance = (self._table * (values - mean[:, None]) ** 2).sum(axis=1)
        return mean.reshape(self.shape), variance.reshape(self.shape)

    def atoms(self, index: int) -> np.ndarray:
        likeliest = np.argsort(-self._table[index], kind="stable")[:_MOST_VALUES]
        return np.append(likeliest, [-1, self._table.shape[1]])
