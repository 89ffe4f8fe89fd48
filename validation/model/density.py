"""A model on one data set: its log density at many points, as plain arrays."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from validation.model.backend.graphs import Graphs

type Points = dict[str, np.ndarray]  # Natural points: each parameter, with a leading batch axis.

_STABLE = -45  # A finite log probability below this did not come from 1 - p, which would be 0.
_LARGEST_WHOLE = 2.0**53  # That a float holds exactly.


class Summation(NamedTuple):
    """What a sampler needs to sum discrete parameters out, in the whole model's coordinates."""

    shapes: list[tuple[int, ...]]
    continuous: np.ndarray  # The coordinates that it moves.
    points: np.ndarray  # A base, and then each configuration of each part in place of the base's.
    ends: np.ndarray  # The rows at which the parts start and end.


class Density:
    """``x`` is always a batch of unconstrained points, one flat point to a row. A discrete
    parameter is its coordinates rounded, so a search can move it as it does any other."""

    def __init__(self, graphs: "Graphs", data: Mapping[str, Any]) -> None:
        self.graphs, self.data = graphs, data
        self._bound: dict[str, Callable[..., list[np.ndarray]]] = {}

    @cached_property
    def _centre(self) -> list[np.ndarray]:
        return self.graphs.centre.run(self.data)

    @property
    def summation(self) -> Summation | None:
        return None

    @property
    def burden(self) -> float:
        """About how many ordinary examples could be sampled in the time that this one takes."""
        return 1.0

    def confirm(self, draws: np.ndarray) -> None:
        """Raise `Unavailable` if `logp` cannot be trusted at these points."""

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        """The unconstrained shape of each parameter."""
        return [np.shape(value) for value in self._centre]

    @property
    def centre(self) -> np.ndarray:
        flat = np.concatenate([np.ravel(value) for value in self._centre], dtype=float)
        return np.where(np.isfinite(flat), flat, 0.0)

    @cached_property
    def transformed(self) -> np.ndarray:
        """Which coordinates are not a parameter's own values. Most of them are logarithms."""
        return np.repeat(self.graphs.transformed, [np.size(value) for value in self._centre])

    @cached_property
    def discrete(self) -> np.ndarray:
        """Which coordinates belong to discrete parameters."""
        kinds = [name in self.graphs.discrete for name in self.graphs.parameters]
        return np.repeat(kinds, [np.size(value) for value in self._centre])

    @cached_property
    def ends(self) -> dict[str, list[np.ndarray]]:
        """The least and the greatest value of each discrete parameter's elements, if known."""
        if not self.graphs.discrete:
            return {}
        centre = self.constrain(self.centre[None])
        found = iter(self._run("ends", self._ordered(centre)))
        return {
            name: [np.broadcast_to(next(found)[0], centre[name].shape[1:]) for _ in range(2)]
            for name in self.graphs.discrete
        }

    def logp(self, x: np.ndarray) -> np.ndarray:
        """log p(data, parameters) with the Jacobian. Where it is undefined, the density is 0."""
        return self._log_density("logp", self._split(x))

    def finite_logp(self, x: np.ndarray) -> np.ndarray:
        """`logp` over any leading axes, for a search, to which a pole is no use."""
        heights = self.logp(x.reshape(-1, x.shape[-1])).reshape(x.shape[:-1])
        return np.where(heights < np.inf, heights, -np.inf)

    def joint(self, points: Points) -> np.ndarray:
        """log p(data, parameters) on the natural scale."""
        found = self._log_density("joint", self._ordered(points))
        for values in (points[name] for name in self.graphs.discrete):
            if values.dtype.kind == "f":
                found[(values != np.rint(values)).reshape(len(found), -1).any(axis=1)] = -np.inf
        return found

    def terms(self, points: Points) -> dict[str, np.ndarray]:
        """What `joint` is the sum of: each variable's log density, by element."""
        values = self._run("terms", self._ordered(points))
        return dict(zip(self.graphs.term_names, values, strict=True))

    def rounding(self, points: Points) -> np.ndarray | float:
        """What `joint` may have lost in 1 - p. No nudge shows that, since p has stopped moving."""
        if not self.graphs.with_chances:
            return 0.0
        terms = self.terms(points)
        logs = np.hstack([terms[n].reshape(count(points), -1) for n in self.graphs.with_chances])
        return np.where(logs > _STABLE, np.finfo(float).eps * np.exp(-logs), 0).sum(axis=1)

    @cached_property
    def cost(self) -> int:
        """The arithmetic that `joint` does for each point."""
        centre = self._ordered(self.constrain(self.centre[None]))
        return self.graphs.joint.cost(self.data, *(values[0] for values in centre))

    def prior_draws(self, point: Mapping[str, np.ndarray], seed: int) -> Points:
        """Draws of each parameter that has any, given the others' values in one ``point``."""
        draws = {}
        for index, (name, program) in enumerate(self.graphs.priors.items()):
            with suppress(Exception):  # A flat prior has none, and an author's sampler may raise.
                values = program.run({**self.data, **point}, seed + index)[0]
                draws[name] = np.reshape(values, (len(values), *np.shape(point[name])))
        return draws

    def pullback(self, derived: str, points: Points, weights: np.ndarray) -> np.ndarray:
        """The gradient of weights · ``derived``, in the one parameter that it is a function of."""
        return self.graphs.pullback(derived).bind(self.data)(*self._ordered(points), weights)[0]

    def constrain(self, x: np.ndarray) -> Points:
        values = self._run("constrain", self._split(x))
        return dict(zip(self.graphs.parameters, values, strict=True))

    def unconstrain(self, points: Points) -> np.ndarray:
        values = self._run("unconstrain", self._ordered(points))
        return np.hstack([value.reshape(len(value), -1) for value in values], dtype=float)

    def derive(self, points: Points) -> Points:
        """The model's deterministic variables."""
        if not self.graphs.derived:
            return {}
        values = self._run("derive", self._ordered(points))
        return dict(zip(self.graphs.derived, values, strict=True))

    def simulate(self, points: Points, seed: int) -> np.ndarray:
        """One replicate of the observed data at each point."""
        return self.graphs.simulate.bind(self.data, seed)(*self._ordered(points))[0]

    def typed(self, name: str, values: np.ndarray) -> np.ndarray:
        """Integers for a discrete parameter, and floats for any other."""
        if name not in self.graphs.discrete:
            return np.asarray(values, dtype=float)
        if values.dtype.kind == "f":
            values = np.rint(np.fmax(np.fmin(values, _LARGEST_WHOLE), -_LARGEST_WHOLE))
        return values.astype(np.int64, copy=False)

    def _log_density(self, program: str, values: list[np.ndarray]) -> np.ndarray:
        found = self._run(program, values)[0]
        return np.where(np.isnan(found), -np.inf, found)

    def _run(self, program: str, values: list[np.ndarray]) -> list[np.ndarray]:
        if program not in self._bound:
            self._bound[program] = getattr(self.graphs, program).bind(self.data)
        return self._bound[program](*values)

    def _ordered(self, points: Points) -> list[np.ndarray]:
        return [self.typed(name, points[name]) for name in self.graphs.parameters]

    def _split(self, x: np.ndarray) -> list[np.ndarray]:
        ends = np.cumsum([np.size(value) for value in self._centre])[:-1]
        parts = zip(self.graphs.parameters, np.split(x, ends, axis=1), self.shapes, strict=True)
        return [self.typed(name, part).reshape(len(x), *shape) for name, part, shape in parts]


def count(points: Points) -> int:
    return len(next(iter(points.values())))


def take(points: Points, index: Any) -> Points:
    return {name: values[index] for name, values in points.items()}


def joined(batches: Sequence[Points]) -> Points:
    return {name: np.concatenate([each[name] for each in batches]) for name in batches[0]}


def varied(base: Points, changed: Points) -> Points:
    """The first point of ``base``, with each of the ``changed`` values in turn."""
    return take(base, np.zeros(count(changed), dtype=int)) | changed
