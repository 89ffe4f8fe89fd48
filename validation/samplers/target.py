"""The density that a sampler is meant to keep. It comes from the model alone."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from validation.model.density import Points, count, take, varied
from validation.model.example import Model
from validation.reference.elimination import Elimination
from validation.reference.estimate import Estimate
from validation.samplers.chart import Chart

_ROUNDING = 1e-14  # Of a log density that needs no integral, as a share of its value.


class Target:
    """The posterior of ``names``, with the other parameters integrated out."""

    def __init__(self, model: Model, names: Sequence[str]) -> None:
        self.model, self.chart = model, Chart(model.layout, names)
        self._references: dict[tuple[str, ...], Elimination] = {}

    @cached_property
    def probes(self) -> np.ndarray:
        return self.chart.states(self.model.probes)

    @property
    def is_marginal(self) -> bool:
        return len(self.chart.names) < len(self.model.layout.parameters)

    def log_density(self, states: np.ndarray, without: Collection[str] = ()) -> Estimate:
        """log p(data, state) in the chart's coordinates, with ``without`` integrated out too."""
        kept = [name for name in self.chart.names if name not in without]
        found = self.log_joint(self.chart.points(states), kept)
        return Estimate(found.value + self.chart.log_slope(states, kept), found.error)

    def log_joint(self, points: Points, kept: Collection[str]) -> Estimate:
        """Likewise on the natural scale. It is NaN where an integral could not be had."""
        gone = tuple(name for name in self.model.layout.parameters if name not in kept)
        if not gone:
            value = self.model.log_joint(points)
            return Estimate(value, _ROUNDING * np.nan_to_num(abs(value), posinf=0))
        if gone not in self._references:
            model = replace(self.model.probed_at(self.model.probes), collapsed=gone)
            self._references[gone] = Elimination(model)
        fixed = take({name: self.model.probes[name] for name in gone}, [0] * count(points))
        return self._references[gone].log_joint(points | fixed)

    def log_likelihood(self, states: np.ndarray) -> np.ndarray:
        """The terms of the observed variables, with any collapsed parameters held at a probe."""
        density = self.model.density
        terms = density.terms(varied(self.model.probes, self.chart.points(states)))
        observed = (terms[rv.name] for rv in density.graphs.model.observed_RVs)
        return sum((t.reshape(len(t), -1).sum(axis=1) for t in observed), np.zeros(len(states)))
