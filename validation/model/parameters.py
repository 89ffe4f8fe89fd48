"""What kind of thing each parameter is, and where its numbers sit in one flat point."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Literal

import numpy as np
from scipy.special import expit, log_expit

from validation.model.density import Density, Points

type Shape = tuple[int, ...]
type Kind = Literal["elements", "integers", "simplex", "covariance", "subspace", "other"]


@dataclass(frozen=True, eq=False)
class Parameter:
    """Only ``elements`` and ``integers`` can each move while the others stay. The rest obey a
    constraint."""

    name: str
    shape: Shape
    kind: Kind
    columns: np.ndarray
    basis: np.ndarray | None = None  # Orthonormal rows that span a ``subspace``.

    @property
    def atom_shape(self) -> Shape:
        """That of the smallest piece that can move alone."""
        axes = {"elements": 0, "integers": 0, "simplex": 1, "covariance": 2}
        return self.shape[len(self.shape) - axes.get(self.kind, len(self.shape)) :]

    @property
    def atoms(self) -> np.ndarray:
        """The columns, with a row for each such piece."""
        return self.columns.reshape(-1, max(1, prod(self.atom_shape)))


@dataclass(frozen=True, eq=False)
class Support:
    """Numbers between ``lower`` and ``upper``, either of which may be infinite, and a smooth map
    onto them from the real line. Walls that move with other parameters are not among these."""

    lower: np.ndarray
    upper: np.ndarray

    def __getitem__(self, columns: np.ndarray | list[int] | int) -> "Support":
        return Support(self.lower[columns], self.upper[columns])

    @cached_property
    def bounded(self) -> np.ndarray:
        return np.isfinite(self.lower) | np.isfinite(self.upper)

    def _choose(
        self, both: np.ndarray, below: np.ndarray, above: np.ndarray, no: np.ndarray
    ) -> np.ndarray:
        lower, upper = np.isfinite(self.lower), np.isfinite(self.upper)
        return np.where(lower, np.where(upper, both, below), np.where(upper, above, no))

    def from_line(self, u: np.ndarray) -> np.ndarray:
        """NaN where floating point cannot tell the value from an end of the support."""
        width, step = self.upper - self.lower, np.exp(u)
        both = np.where(u < 0, self.lower + width * expit(u), self.upper - width * expit(-u))
        x = self._choose(both, self.lower + step, self.upper - step, u)
        inside = (x > self.lower) & (x < self.upper) & ~(self.bounded & (np.abs(u) > _FURTHEST))
        return np.where(inside, x, np.nan)

    def to_line(self, x: np.ndarray) -> np.ndarray:
        below, above = np.log(x - self.lower), np.log(self.upper - x)
        return self._choose(below - above, below, above, x)

    def log_slope(self, u: np.ndarray) -> np.ndarray:
        both = np.log(self.upper - self.lower) + log_expit(u) + log_expit(-u)
        return self._choose(both, u, u, np.zeros_like(u))


_ENDLESS = 800  # exp() of it is infinite, and of its negative zero.
_FURTHEST = 300  # Beyond exp(±300) a model's squares overflow, which would look like a wall.


class Layout:
    """The parameters of one model on one example."""

    def __init__(self, density: Density) -> None:
        self._density = density
        size = len(density.centre)
        self._generic = density.centre + np.sin(np.arange(1, 2 * size + 1)).reshape(2, size)
        self.parameters: dict[str, Parameter] = {}
        self.size, start = 0, 0
        values = density.constrain(self._generic).items()
        for (name, value), free, sums in zip(
            values, density.shapes, density.graphs.sum_to_zero, strict=True
        ):
            columns, basis = self.size + np.arange(value[0].size), None
            if sums:  # Its transform is a rotation, and its density is in the rotated coordinates.
                axes = np.eye(prod(free), size, start)
                basis = density.constrain(axes)[name].reshape(len(axes), -1)
            kind = "subspace" if sums else _kind(value, free)
            self.parameters[name] = Parameter(name, value.shape[1:], kind, columns, basis)
            self.size, start = self.size + len(columns), start + prod(free)

    def columns(self, names: Iterable[str]) -> np.ndarray:
        return np.array([c for name in names for c in self.parameters[name].columns], dtype=int)

    @cached_property
    def discrete(self) -> np.ndarray:
        """The columns that hold whole numbers."""
        return self.columns(self._density.graphs.discrete)

    def flatten(self, points: Points) -> np.ndarray:
        return np.hstack(
            [points[n].reshape(len(points[n]), len(p.columns)) for n, p in self.parameters.items()],
            dtype=float,
        )

    def unflatten(self, x: np.ndarray) -> Points:
        return {
            name: x[:, p.columns[0] : p.columns[-1] + 1].reshape(len(x), *p.shape)
            if len(p.columns)
            else np.empty((len(x), *p.shape))
            for name, p in self.parameters.items()
        }

    @cached_property
    def support(self) -> Support:
        """By column: where the sampler's coordinates end, if that is always the same place."""
        lower, upper = np.full(self.size, -np.inf), np.full(self.size, np.inf)
        start = 0
        for parameter, shape in zip(self.parameters.values(), self._density.shapes, strict=True):
            x = np.repeat(self._generic, 2, axis=0)
            x[:, start : start + prod(shape)] = _ENDLESS * np.array([[-1], [1], [-2], [2]])
            start += prod(shape)
            if parameter.kind == "integers":
                known = self._density.ends[parameter.name]
                lower[parameter.columns], upper[parameter.columns] = map(np.ravel, known)
            elif parameter.kind == "elements":
                ends = self._density.constrain(x)[parameter.name].reshape(2, 2, -1)
                fixed = (ends[0] == ends[1]) & np.isfinite(ends[0])
                inner = self._density.constrain(self._generic)[parameter.name][0].ravel()
                lower[parameter.columns] = np.where(
                    fixed & (ends[0] < inner), ends[0], -np.inf
                ).max(0)
                upper[parameter.columns] = np.where(fixed & (ends[0] > inner), ends[0], np.inf).min(
                    0
                )
        return Support(lower, upper)


def _kind(values: np.ndarray, unconstrained: Shape) -> Kind:
    shape = values.shape[1:]
    if values.dtype.kind != "f":
        return "integers"
    if prod(shape) == prod(unconstrained):
        return "elements"
    rows, length = prod(shape[:-1]), shape[-1]
    if rows * (length - 1) == prod(unconstrained) and np.allclose(values.sum(axis=-1), 1):
        return "simplex"
    square = shape[-2:-1] == (length,) and rows * (length + 1) == 2 * prod(unconstrained)
    if square and np.allclose(values, values.mT):
        return "covariance"
    return "other"


def independent_entries(kind: Kind, shape: Shape) -> np.ndarray:
    """A mask of the entries that a density is taken over. The others follow from them."""
    mask = np.ones(shape, dtype=bool)
    if kind == "simplex":
        mask[..., -1] = False
    return np.tril(mask) if kind == "covariance" else mask
