"""A model on one data set: its log density at many points, as plain arrays."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from validation.model.backend.graphs import Graphs

type Points = dict[str, np.ndarray]  # Natural points: each parameter, with a leading batch axis.


class Density:
    """``x`` is always a batch of unconstrained points, one flat point to a row."""

    def __init__(self, graphs: "Graphs", data: Mapping[str, Any]) -> None:
        self.graphs, self.data = graphs, data
        self._bound: dict[str, Callable[..., list[np.ndarray]]] = {}

    @cached_property
    def _centre(self) -> list[np.ndarray]:
        return self.graphs.centre.run(self.data)

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        """The unconstrained shape of each parameter."""
        return [np.shape(value) for value in self._centre]

    @property
    def centre(self) -> np.ndarray:
        flat = np.concatenate([np.ravel(value) for value in self._centre])
        return np.where(np.isfinite(flat), flat, 0.0)

    @cached_property
    def transformed(self) -> np.ndarray:
        """Which coordinates are not a parameter's own values. Most of them are logarithms."""
        return np.repeat(self.graphs.transformed, [np.size(value) for value in self._centre])

    def logp(self, x: np.ndarray) -> np.ndarray:
        """log p(data, parameters) with the Jacobian. Where it is undefined, the density is 0."""
        return self._log_density("logp", self._split(x))

    def finite_logp(self, x: np.ndarray) -> np.ndarray:
        """`logp` over any leading axes, for a search, to which a pole is no use."""
        heights = self.logp(x.reshape(-1, x.shape[-1])).reshape(x.shape[:-1])
        return np.where(heights < np.inf, heights, -np.inf)

    def joint(self, points: Points) -> np.ndarray:
        """log p(data, parameters) on the natural scale."""
        return self._log_density("joint", self._ordered(points))

    def terms(self, points: Points) -> dict[str, np.ndarray]:
        """What `joint` is the sum of: each variable's log density, by element."""
        values = self._run("terms", self._ordered(points))
        return dict(zip(self.graphs.term_names, values, strict=True))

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
        return np.hstack([value.reshape(len(value), -1) for value in values])

    def derive(self, points: Points) -> Points:
        """The model's deterministic variables."""
        if not self.graphs.derived:
            return {}
        values = self._run("derive", self._ordered(points))
        return dict(zip(self.graphs.derived, values, strict=True))

    def simulate(self, points: Points, seed: int) -> np.ndarray:
        """One replicate of the observed data at each point."""
        return self.graphs.simulate.bind(self.data, seed)(*self._ordered(points))[0]

    def _log_density(self, program: str, values: list[np.ndarray]) -> np.ndarray:
        found = self._run(program, values)[0]
        return np.where(np.isnan(found), -np.inf, found)

    def _run(self, program: str, values: list[np.ndarray]) -> list[np.ndarray]:
        if program not in self._bound:
            self._bound[program] = getattr(self.graphs, program).bind(self.data)
        return self._bound[program](*values)

    def _ordered(self, points: Points) -> list[np.ndarray]:
        return [np.asarray(points[name], dtype=float) for name in self.graphs.parameters]

    def _split(self, x: np.ndarray) -> list[np.ndarray]:
        ends = np.cumsum([np.size(value) for value in self._centre])[:-1]
        parts = zip(np.split(x, ends, axis=1), self.shapes, strict=True)
        return [part.reshape(len(x), *shape) for part, shape in parts]


def count(points: Points) -> int:
    return len(next(iter(points.values())))


def take(points: Points, index: Any) -> Points:
    return {name: values[index] for name, values in points.items()}


def varied(base: Points, changed: Points) -> Points:
    """The first point of ``base``, with each of the ``changed`` values in turn."""
    return take(base, np.zeros(count(changed), dtype=int)) | changed
