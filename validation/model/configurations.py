"""The values of some discrete columns, listed part by part so that they can be summed over."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from validation.model.parameters import Support


@dataclass(frozen=True, eq=False)
class Configurations:
    """Each column runs from ``low`` to ``high``, which may stop short of its ``support``.

    ``parts`` holds places among the columns. Where the parts do not interact, each one's values
    are listed once, with the others left as they are: nK rows for n labels, in place of Kⁿ.
    """

    columns: np.ndarray
    parts: Sequence[np.ndarray]
    low: np.ndarray
    high: np.ndarray
    support: Support

    @cached_property
    def widths(self) -> np.ndarray:
        return (self.high - self.low + 1).astype(int)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The rows of each part. They are floats, since there may be too many for an integer."""
        return np.array([np.prod(self.widths[part], dtype=float) for part in self.parts])

    @property
    def count(self) -> float:
        return float(self.sizes.sum())

    @cached_property
    def starts(self) -> np.ndarray:
        """The first row of each part."""
        return (np.cumsum(self.sizes) - self.sizes).astype(int)

    @cached_property
    def owners(self) -> np.ndarray:
        """The part that each row belongs to."""
        return np.repeat(np.arange(len(self.parts)), self.sizes.astype(int))

    @cached_property
    def table(self) -> np.ndarray:
        """A row for each configuration, with NaN in the columns of the other parts."""
        table = np.full((int(self.count), len(self.columns)), np.nan)
        for part, start in zip(self.parts, self.starts, strict=True):
            strides = np.cumprod([1, *self.widths[part]])
            rows = np.arange(strides[-1])[:, None]
            table[start + rows, part] = self.low[part] + rows // strides[:-1] % self.widths[part]
        return table

    @cached_property
    def edge(self) -> np.ndarray:
        """The rows in the outer quarter of a range that stops short."""
        below = (self.table < self.low + self.widths / 4) & (self.low > self.support.lower)
        above = (self.table > self.high - self.widths / 4) & (self.high < self.support.upper)
        return (below | above).any(axis=1)

    def around(self, base: np.ndarray) -> np.ndarray:
        """The table for each row of ``base``, which supplies the other parts' values."""
        return np.where(np.isnan(self.table), base[:, None], self.table)

    def draw(self, scores: np.ndarray) -> np.ndarray:
        """The row with the highest score in each part, along the last axis."""
        best = np.maximum.reduceat(scores, self.starts, axis=-1)[..., self.owners]
        rows = np.where(scores >= best, np.arange(len(self.owners)), 0)
        return np.maximum(np.maximum.reduceat(rows, self.starts, axis=-1), self.starts)

    def values(self, rows: np.ndarray) -> np.ndarray:
        """The whole configuration that one row of each part makes."""
        owner = np.empty(len(self.columns), dtype=int)
        owner[np.concatenate(self.parts)] = np.repeat(
            range(len(self.parts)), [*map(len, self.parts)]
        )
        return self.table[rows[..., owner], np.arange(len(owner))]

    def split(self, parts: Sequence[np.ndarray] | None = None) -> "Configurations":
        """The same ranges in other parts, or in one."""
        return replace(self, parts=[np.arange(len(self.columns))] if parts is None else parts)

    def widened(self) -> "Configurations":
        low = np.maximum(self.low - self.widths, self.support.lower)
        return replace(self, low=low, high=np.minimum(self.high + self.widths, self.support.upper))
