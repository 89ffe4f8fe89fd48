"""A model on one data set: its log density at many points, as plain arrays."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from validation.model.backend.graphs import Graphs

type Points = dict[str, np.ndarray]  # Natural points: each parameter, with a leading batch axis.


class Density:
    """``x`` is always a batch of unconstrained points, one flat point to a row."""

    def __init__(self, graphs: Graphs, data: Mapping[str, Any]) -> None:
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

    def logp(self, x: np.ndarray) -> np.ndarray:
        """log p(data, parameters) with the Jacobian. Where it is undefined, the density is 0."""
        return self._log_density("logp", self._split(x))

    def joint(self, points: Points) -> np.ndarray:
        """log p(data, parameters) on the natural scale."""
        return self._log_density("joint", self._ordered(points))

    def constrain(self, x: np.ndarray) -> Points:
        values = self._run("constrain", self._split(x))
        return dict(zip(self.graphs.parameters, values, strict=True))

    def log_jacobians(self, x: np.ndarray) -> dict[str, np.ndarray]:
        values = self._run("log_jacobians", self._split(x))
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
        try:
            found = self._run(program, values)[0]
        except np.linalg.LinAlgError:  # Some point has a singular matrix: find it by halving.
            if (half := len(values[0]) // 2) == 0:
                return np.array([-np.inf])
            halves = ([v[:half] for v in values], [v[half:] for v in values])
            return np.concatenate([self._log_density(program, part) for part in halves])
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
