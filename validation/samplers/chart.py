"""Some of a model's parameters as a state: one vector, whose continuous numbers are unbounded."""

from collections.abc import Iterable, Sequence
from math import prod

import numpy as np
from scipy.special import log_softmax

from validation.errors import Unavailable
from validation.model.density import Points
from validation.model.parameters import Layout, Parameter


class _Plain:
    """Whole numbers, and those with no bounds. Each method takes a batch."""

    def __init__(self, parameter: Parameter, layout: Layout) -> None:
        self.parameter, self.support = parameter, layout.support[parameter.columns]
        self.size = self._size()

    def _size(self) -> int:
        return len(self.parameter.columns)

    def to_line(self, x: np.ndarray) -> np.ndarray:
        return x

    def from_line(self, u: np.ndarray) -> np.ndarray:
        return u

    def log_slope(self, u: np.ndarray) -> np.ndarray:
        """Of the entries that the model's density is taken over, up to a constant."""
        return np.zeros(len(u))

    def breaks_constraint(self, x: np.ndarray) -> np.ndarray:
        """Rounding may put a value on the boundary, which is not beyond it."""
        return ((x < self.support.lower) | (x > self.support.upper)).any(axis=1)


class _Bounded(_Plain):
    def to_line(self, x: np.ndarray) -> np.ndarray:
        return self.support.to_line(x)

    def from_line(self, u: np.ndarray) -> np.ndarray:
        return self.support.from_line(u)

    def log_slope(self, u: np.ndarray) -> np.ndarray:
        return self.support.log_slope(u).sum(axis=1)


class _Simplex(_Plain):
    """The log of each share over the last."""

    def _size(self) -> int:
        return self.parameter.atoms.size - len(self.parameter.atoms)

    def to_line(self, x: np.ndarray) -> np.ndarray:
        logs = np.log(x[:, self.parameter.atoms - self.parameter.columns[0]])
        return (logs[..., :-1] - logs[..., -1:]).reshape(len(x), self.size)

    def _log_shares(self, u: np.ndarray) -> np.ndarray:
        rows = u.reshape(len(u), len(self.parameter.atoms), self.parameter.shape[-1] - 1)
        return log_softmax(np.pad(rows, [(0, 0), (0, 0), (0, 1)]), axis=2).reshape(len(u), -1)

    def from_line(self, u: np.ndarray) -> np.ndarray:
        return np.exp(self._log_shares(u))

    def log_slope(self, u: np.ndarray) -> np.ndarray:
        return self._log_shares(u).sum(axis=1)

    def breaks_constraint(self, x: np.ndarray) -> np.ndarray:
        totals = x.reshape(len(x), *self.parameter.atoms.shape).sum(axis=2)
        return (x < 0).any(axis=1) | (abs(totals - 1) > _SLACK).any(axis=1)


class _Covariance(_Plain):
    """The Cholesky factor, with the log of its diagonal."""

    def _size(self) -> int:
        self._order = self.parameter.shape[-1]
        self._rows, self._columns = np.tril_indices(self._order)
        self._diagonal = self._rows == self._columns
        return len(self.parameter.atoms) * len(self._rows)

    def _matrices(self, x: np.ndarray) -> np.ndarray:
        return x.reshape(len(x), len(self.parameter.atoms), self._order, self._order)

    def to_line(self, x: np.ndarray) -> np.ndarray:
        try:
            entries = np.linalg.cholesky(self._matrices(x))[..., self._rows, self._columns]
        except np.linalg.LinAlgError:
            if len(x) == 1:
                return np.full((1, self.size), np.nan)
            return np.vstack([self.to_line(each[None]) for each in x])
        return np.where(self._diagonal, np.log(entries), entries).reshape(len(x), self.size)

    def from_line(self, u: np.ndarray) -> np.ndarray:
        entries = u.reshape(len(u), len(self.parameter.atoms), len(self._rows))
        root = np.zeros((*entries.shape[:2], self._order, self._order))
        root[..., self._rows, self._columns] = np.where(self._diagonal, np.exp(entries), entries)
        return (root @ root.mT).reshape(len(u), len(self.parameter.columns))

    def log_slope(self, u: np.ndarray) -> np.ndarray:
        powers = self._diagonal * (self._order + 1 - self._rows)
        return u @ np.tile(powers, len(self.parameter.atoms))

    def breaks_constraint(self, x: np.ndarray) -> np.ndarray:
        matrices = self._matrices(x)
        slack = _SLACK * abs(matrices).max(axis=(2, 3))
        lopsided = abs(matrices - matrices.mT).max(axis=(2, 3)) > slack
        return (lopsided | (np.linalg.eigvalsh(matrices)[..., 0] < -slack)).any(axis=1)


class _Subspace(_Plain):
    def _size(self) -> int:
        self._basis = np.asarray(self.parameter.basis)
        return len(self._basis)

    def to_line(self, x: np.ndarray) -> np.ndarray:
        return x @ self._basis.T

    def from_line(self, u: np.ndarray) -> np.ndarray:
        return u @ self._basis

    def breaks_constraint(self, x: np.ndarray) -> np.ndarray:
        return abs(x - self.from_line(self.to_line(x))).max(axis=1) > _SLACK * abs(x).max(axis=1)


_SLACK = 1e-6  # For a constraint such as a sum, which code in single precision keeps no better.
_KINDS = {"simplex": _Simplex, "covariance": _Covariance, "subspace": _Subspace}


class Chart:
    """Unlike the sampler's transforms, it takes each parameter alone, so any may be left out."""

    def __init__(self, layout: Layout, names: Sequence[str]) -> None:
        self.names = tuple(names)
        self.shapes = {name: layout.parameters[name].shape for name in names}
        self._parts = {name: _part(layout.parameters[name], layout) for name in names}
        sizes = [part.size for part in self._parts.values()]
        self.size, ends = sum(sizes), np.cumsum([0, *sizes])
        self.spans = {name: slice(*ends[i : i + 2]) for i, name in enumerate(names)}
        self.owners = np.repeat(np.array(self.names), sizes)
        parts = self._parts.values()
        self.discrete = np.repeat([part.parameter.kind == "integers" for part in parts], sizes)
        self.curved = np.repeat([type(part) is not _Plain for part in parts], sizes)

    def states(self, points: Points) -> np.ndarray:
        return np.hstack([self.coordinates(name, points[name]) for name in self.names], dtype=float)

    def coordinates(self, name: str, values: np.ndarray) -> np.ndarray:
        return self._parts[name].to_line(values.reshape(len(values), prod(self.shapes[name])))

    def points(self, states: np.ndarray) -> Points:
        found = {}
        for name, part in self._parts.items():
            values = part.from_line(states[:, self.spans[name]])
            found[name] = values.reshape(len(states), *self.shapes[name])
            if part.parameter.kind == "integers":
                found[name] = np.rint(found[name]).astype(np.int64)
        return found

    def log_slope(self, states: np.ndarray, names: Iterable[str]) -> np.ndarray:
        slopes = (self._parts[name].log_slope(states[:, self.spans[name]]) for name in names)
        return sum(slopes, np.zeros(len(states)))

    def breaks_constraint(self, name: str, values: np.ndarray) -> np.ndarray:
        part, x = self._parts[name], values.reshape(len(values), -1)
        fractional = (x != np.rint(x)).any(axis=1) & (part.parameter.kind == "integers")
        return part.breaks_constraint(x) | fractional

    def label(self, coordinates: Iterable[int]) -> str:
        """The parameters that they belong to, or the element if it is just one."""
        first, *others = coordinates
        name = self.owners[first]
        part = self._parts[name]
        if others or type(part) not in (_Plain, _Bounded) or part.size == 1:
            return ", ".join(dict.fromkeys(self.owners[[first, *others]]))
        index = np.unravel_index(first - self.spans[name].start, self.shapes[name])
        return f"{name}[{', '.join(map(str, index))}]"


def _part(parameter: Parameter, layout: Layout) -> _Plain:
    if parameter.kind == "other":
        raise Unavailable(f"{parameter.name} obeys a constraint of an unknown kind")
    if parameter.kind == "elements" and layout.support[parameter.columns].bounded.any():
        return _Bounded(parameter, layout)
    return _KINDS.get(parameter.kind, _Plain)(parameter, layout)
