"""A derived variable that is one parameter under another name, such as a precision."""

from dataclasses import dataclass

import numpy as np

from validation.model.density import Density, Points, count, varied
from validation.model.parameters import Layout, Parameter, Support, independent_entries

_LARGEST_DENSE = 64  # Entries of an alias whose Jacobian is a full matrix.
_REACH = 128  # Of a discrete alias, on each side of a probe.
_SCAN = np.sinh(np.linspace(-3.5, 3.5, 57))  # On the real line. Further out, slopes underflow.


@dataclass(frozen=True, eq=False)
class Alias:
    """``name`` = g(``parameter``), for a one-to-one g."""

    name: str
    parameter: Parameter
    density: Density
    base: Points  # Any valid point: the alias ignores its other parameters.
    support: Support | None  # The parameter's, if g acts on each element alone.

    def forward(self, values: np.ndarray) -> np.ndarray:
        return self.density.derive(self._with(values))[self.name]

    def inverse(self, values: np.ndarray) -> np.ndarray:
        """NaN where none was found, and infinite where it is known that there is none."""
        return self._bisect(values, self.support) if self.support else self._newton(values)

    def log_slopes(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        """log |g'| at the parameter's values, with a column for each element or one for the whole,
        and its error. The Jacobian of a matrix's inverse has the square of its condition number."""
        if self.support:
            return np.log(np.abs(self._slopes(values))), 0.0
        jacobians = np.nan_to_num(self._jacobians(values))
        balanced = jacobians / np.linalg.norm(jacobians, axis=2, keepdims=True)
        error = np.finfo(float).eps * np.linalg.cond(np.nan_to_num(balanced))
        return np.linalg.slogdet(jacobians).logabsdet[:, None], error[:, None]

    def _with(self, values: np.ndarray) -> Points:
        return varied(self.base, {self.parameter.name: values.reshape(-1, *self.parameter.shape)})

    def _slopes(self, values: np.ndarray) -> np.ndarray:
        weights = np.ones_like(self.forward(values))
        return self.density.pullback(self.name, self._with(values), weights).reshape(
            len(values), -1
        )

    @property
    def _free(self) -> np.ndarray:
        return np.flatnonzero(independent_entries(self.parameter.kind, self.parameter.shape))

    @property
    def _moves(self) -> np.ndarray:
        """For each independent entry, the change of the whole value that raises it by one."""
        kind, shape = self.parameter.kind, self.parameter.shape
        moves = np.eye(len(self.parameter.columns))[self._free].reshape(-1, *shape)
        if kind == "simplex":
            moves[..., -1] -= moves.sum(axis=-1)
        moves = np.maximum(moves, moves.mT) if kind == "covariance" else moves
        return moves.reshape(len(moves), -1)

    def _jacobians(self, values: np.ndarray) -> np.ndarray:
        free, shape = self._free, self.forward(values[:1]).shape[1:]
        weights = np.tile(np.eye(len(self.parameter.columns))[free], (len(values), 1))
        points = self._with(np.repeat(values, len(free), axis=0))
        rows = self.density.pullback(self.name, points, weights.reshape(-1, *shape))
        return rows.reshape(len(values), len(free), -1) @ self._moves.T

    def _bisect(self, values: np.ndarray, support: Support) -> np.ndarray:
        wanted = values.reshape(len(values), -1)
        start = self.base[self.parameter.name][:1]
        direction = np.sign(self._slopes(start))
        middle = np.arcsinh(support.to_line(start.ravel()))
        low, high = np.full(wanted.shape, -80.0), np.full(wanted.shape, 80.0)
        for _ in range(64):
            t = (low + high) / 2
            x = support.from_line(np.sinh(t))
            excess = (self.forward(x).reshape(wanted.shape) - wanted) * direction
            above = np.where(np.isnan(excess), t > middle, excess > 0)
            low, high = np.where(above, low, t), np.where(above, t, high)
        # A search that ran into an end of the support was after a value that g never takes.
        beyond = np.isnan(support.from_line(np.sinh([low, high]))).any(axis=0) | (abs(t) > 79)
        return np.where(beyond, np.inf, x).reshape(-1, *self.parameter.shape)

    def _newton(self, values: np.ndarray) -> np.ndarray:
        wanted = values.reshape(len(values), -1)[:, self._free]
        shape = (len(values), *self.parameter.shape)

        def misses(x: np.ndarray) -> np.ndarray:
            return wanted - self.forward(x).reshape(len(x), -1)[:, self._free]

        def size(miss: np.ndarray) -> np.ndarray:
            return np.nan_to_num(np.abs(miss).max(axis=1) / np.abs(wanted).max(axis=1), nan=np.inf)

        # A matrix's inverse is its own inverse, and then the first guess is the answer.
        x = np.broadcast_to(self.base[self.parameter.name][:1], shape).reshape(len(values), -1)
        guesses = [self.forward(values).reshape(x.shape)]
        for _ in range(40):
            best = size(misses(x))
            for guess in guesses:
                better = (found := size(misses(guess))) < best
                x, best = np.where(better[:, None], guess, x), np.minimum(found, best)
            if (best < 1e-13).all():
                break
            inverses = np.linalg.pinv(np.nan_to_num(self._jacobians(x)))
            step = (inverses @ misses(x)[..., None])[..., 0] @ self._moves
            guesses = [x + length * step for length in (1, 0.3, 0.03)]
        return np.where(best[:, None] < 1e-10, x, np.nan).reshape(shape)


@dataclass(frozen=True, eq=False)
class Relabelling(Alias):
    """A discrete parameter under other labels, such as a year for an index, or ±1 for 0 and 1."""

    @property
    def tried(self) -> np.ndarray:
        """For each element, the values within reach of the base's, each at least once."""
        assert self.support is not None
        values = self.base[self.parameter.name][0].ravel() + np.arange(-_REACH, _REACH + 1)[:, None]
        return values.clip(self.support.lower, self.support.upper)

    def inverse(self, values: np.ndarray) -> np.ndarray:
        tried = self.tried
        hits = self.forward(tried).reshape(tried.shape) == values.reshape(len(values), 1, -1)
        found = np.take_along_axis(tried, hits.argmax(axis=1), axis=0)
        complete = (tried[0] == tried[1]) & (tried[-1] == tried[-2])
        missing = np.where(complete, np.inf, np.nan)
        return np.where(hits.any(axis=1), found, missing).reshape(-1, *self.parameter.shape)

    def log_slopes(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        return np.zeros((len(values), len(self.parameter.columns))), 0.0

    @property
    def is_one_to_one(self) -> bool:
        tried = self.tried
        images = self.forward(tried).reshape(tried.shape)
        rows = np.random.default_rng(0).integers(-2, 3, (8, tried.shape[1])) + _REACH
        mixed = self.forward(np.take_along_axis(tried, rows, axis=0)).reshape(rows.shape)
        by_element = np.array_equal(mixed, np.take_along_axis(images, rows, axis=0))
        return by_element and np.array_equal(self.inverse(images).reshape(tried.shape), tried)


def find_alias(name: str, density: Density, layout: Layout, probes: Points) -> Alias | None:
    """The derived variable ``name`` as an alias, if it is one-to-one wherever it was tried."""
    sources = density.graphs.sources[name]
    derived = density.derive(probes)[name]
    if len(sources) != 1 or (derived.dtype.kind == "f") == (sources[0] in density.graphs.discrete):
        return None
    parameter = layout.parameters[sources[0]]
    values, size = probes[parameter.name], len(parameter.columns)
    if derived[0].size != size or parameter.kind in ("subspace", "other"):
        return None
    if parameter.kind == "integers":
        labels = Relabelling(name, parameter, density, probes, layout.support[parameter.columns])
        return labels if size <= _LARGEST_DENSE and labels.is_one_to_one else None
    if parameter.kind == "elements":
        support = layout.support[parameter.columns]
        alias = Alias(name, parameter, density, probes, support)
        scan = support.from_line(np.repeat(_SCAN[:, None], size, axis=1))
        tried = np.vstack([values.reshape(count(probes), -1), scan[~np.isnan(scan).any(axis=1)]])
        if _acts_on_each_element(alias, values):
            defined = np.isfinite(alias.forward(tried)).reshape(len(tried), -1).all(axis=1)
            possible = density.joint(alias._with(tried)) > -np.inf
            signs = np.sign(alias._slopes(tried[defined]))
            ordered = np.take_along_axis(
                alias.forward(tried[defined]).reshape(signs.shape), tried[defined].argsort(0), 0
            )
            steady = (signs == signs[0]).all() and (np.diff(ordered, axis=0) * signs[0] >= 0).all()
            return alias if steady and signs.all() and (defined | ~possible).all() else None
    else:
        tried = values
    if size > _LARGEST_DENSE:
        return None
    alias = Alias(name, parameter, density, probes, None)
    signs = np.linalg.slogdet(alias._jacobians(tried)).sign
    regular = np.linalg.cond(np.nan_to_num(alias._jacobians(values))) < 1e14
    return alias if regular.any() and len(set(signs[signs**2 == 1])) == 1 else None


def _acts_on_each_element(alias: Alias, values: np.ndarray) -> bool:
    """Swap in some elements from another point, in sets such that any two are parted by one."""
    first, second = values[:2].reshape(2, -1)
    bits = np.arange(max(1, (len(first) - 1).bit_length()))[:, None]
    masks = np.arange(len(first)) >> bits & 1 == 1
    masks = np.vstack([masks, ~masks])
    before, after = alias.forward(values[:2]).reshape(2, -1)
    mixed = alias.forward(np.where(masks, second, first)).reshape(masks.shape)
    return np.allclose(mixed, np.where(masks, after, before), rtol=1e-12, atol=0)
