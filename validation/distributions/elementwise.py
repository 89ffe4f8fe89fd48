"""Univariate distributions."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from validation.distributions.base import (
    TAIL,
    TYPICAL,
    Distribution,
    Margin,
    Shape,
    element,
    fit_shape,
    is_scipys,
    scipy_kinds,
)
from validation.errors import Broken

_BULK = 0.04, 0.96
_REACH = 12  # Mean deviations. A Poisson has about 1e-12 of its mass beyond.
_MOST_ATOMS = 96
_SLOW_TAIL = 1e-4  # An own class may find its quantiles by search, which has few digits.
_NEAREST = 1e-9  # To an end of the support, as a share. Nearer, a sum with the end loses digits.


class Elementwise(Distribution):
    """A univariate distribution, frozen or new-style, whose arguments may be arrays."""

    def __init__(self, raw: Any, name: str, shape: Shape | None) -> None:
        kinds = scipy_kinds(raw)
        self.raw, self.name, self._new = raw, name, "_ProbabilityDistribution" in kinds
        self.normalised = _is_normalised(raw)
        self.discrete = any("discrete" in kind.lower() for kind in kinds)
        try:
            self._ends = raw.support()
            bounds = np.asarray(self._ends[0])
        except (ValueError, TypeError) as error:
            raise Broken(
                "wrong", f"the arguments of {name}'s distribution do not fit: {error}"
            ) from None
        arguments = (*getattr(raw, "args", ()), *getattr(raw, "kwds", {}).values())
        if np.isnan(bounds).any() or any(
            np.iscomplexobj(a) or np.isnan(a).any() for a in arguments
        ):
            raise Broken(
                "nan", f"the distribution of {name} has an argument that is NaN or out of range"
            )
        self._own = np.broadcast_shapes(bounds.shape, *map(np.shape, arguments))
        self.shape = self._own if shape is None else shape
        fit_shape(name, self._own, self.shape)
        self.pieces = int(np.prod(self.shape))

    def _apply(self, method: str, values: np.ndarray) -> np.ndarray:
        result = self.call(method, values.reshape(len(values), *self._own))
        return np.reshape(result, (len(values), -1))

    def logpdf(self, values: np.ndarray) -> np.ndarray:
        return self._apply("logpmf" if self.discrete else "logpdf", values)

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        """``levels`` has a row for each value: of one level, or of one for each element."""
        shape = (len(levels), int(np.prod(self.shape)))
        grid = np.broadcast_to(levels.reshape(len(levels), -1), shape)
        return self._apply("icdf" if self._new else "ppf", grid)

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        if self._new:
            draws = self.call("sample", count, rng=rng)
        else:
            draws = self.call("rvs", size=(count, *self._own), random_state=rng)
        return np.reshape(draws, (count, *self.shape))

    def typical(self, rng: np.random.Generator) -> np.ndarray:
        if self.discrete:
            return self.draw(TYPICAL, rng)
        levels = rng.uniform(*_BULK, (TYPICAL, int(np.prod(self.shape))))
        return self._inside(levels).reshape(-1, *self.shape)

    def extremes(self, jointly: bool) -> np.ndarray:
        """Jointly: each element alone, then neighbours moved apart, then all of them together."""
        if self.discrete:
            return super().extremes(jointly)
        far, size = -ndtri(TAIL if self.normalised else _SLOW_TAIL), int(np.prod(self.shape))
        directions = np.ones((1, size))
        if jointly and size > 1:
            axes = np.eye(size)[np.unique(np.linspace(0, size - 1, 64).astype(int))]
            directions = np.vstack([axes, np.diff(axes, axis=0) / 2**0.5, directions / size**0.5])
        scores, which = np.unique(far * np.vstack([directions, -directions]), return_inverse=True)
        values = self._inside(ndtr(scores))
        return values[which.reshape(-1, size), np.arange(size)].reshape(-1, *self.shape)

    def outside(self) -> np.ndarray:
        """Each end in turn. An element that lacks that end stays at its median."""
        found = []
        for end, sign in zip(self._flat_ends, (-1, 1), strict=True):
            if not self.discrete and np.isfinite(end).any():
                beyond = end + sign * _NEAREST * (1e-3 + np.abs(end))
                alone = np.diag(np.isfinite(end))[np.isfinite(end)][:64]
                found += list(np.where(alone, beyond, self._median))
        return np.reshape(found, (-1, *self.shape))

    def atoms(self, index: int) -> np.ndarray:
        mean, sd = (each[index] for each in self._bulk)
        low, high = (float(end[index]) for end in self._flat_ends)
        first, last = max(low, np.floor(mean - _REACH * sd)), min(high, np.ceil(mean + _REACH * sd))
        inside = np.linspace(first, last, int(min(last - first + 1, _MOST_ATOMS))).round()
        return np.append(inside, [low - 1, low, high, high + 1, first - 1, last + 1])

    @cached_property
    def _bulk(self) -> tuple[np.ndarray, np.ndarray]:
        """From draws, since SciPy finds many discrete moments and quantiles by a slow search."""
        draws = self.draw(_MOST_ATOMS, np.random.default_rng(0)).reshape(_MOST_ATOMS, -1)
        middle = np.median(draws, axis=0)
        return middle, 1 + np.abs(draws - middle).mean(axis=0)

    @cached_property
    def _flat_ends(self) -> list[np.ndarray]:
        return [np.broadcast_to(end, self._own).ravel() for end in self._ends]

    @cached_property
    def _median(self) -> np.ndarray:
        return self.quantiles(np.array([0.5]))[0]

    def _inside(self, levels: np.ndarray) -> np.ndarray:
        """Quantiles, kept from rounding onto an end of the support."""
        values = self.quantiles(levels)
        for end, keep in zip(self._flat_ends, (np.fmax, np.fmin), strict=True):
            if np.isfinite(end).any():
                inward = self._median - end
                margin = np.minimum(_NEAREST * np.maximum(abs(end), abs(inward)), abs(inward))
                values = keep(values, end + np.sign(inward) * margin)
        return values

    def margins(self, levels: np.ndarray) -> Iterator[Margin]:
        quantiles = self.quantiles(levels)
        reached = self._apply("cdf", quantiles)  # Above the level, where there is an atom.
        for i in range(quantiles.shape[1]):
            yield Margin(
                element(self.name, self.shape, i), _picker(i), quantiles[:, i], reached[:, i]
            )

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        variance = self.raw.variance() if self._new else self.raw.var()
        return np.reshape(self.raw.mean(), self.shape), np.reshape(variance, self.shape)


def _is_normalised(raw: Any) -> bool:
    """A frozen or transformed distribution is only as good as the one inside it. A mixture's
    weights may be a little off, and `make_distribution` makes a class of anyone's formulas."""
    if not is_scipys(raw) or hasattr(raw, "components"):
        return False
    inner = vars(raw).get("dist", vars(raw).get("_dist"))
    return inner is None or _is_normalised(inner)


def _picker(index: int) -> Callable[[np.ndarray], np.ndarray]:
    return lambda x: x.reshape(len(x), -1)[:, index]
