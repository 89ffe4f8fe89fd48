"""One more row of data, which is what a predictive is about."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from validation.errors import InputError, Unavailable
from validation.model.density import Points
from validation.model.example import Model


@dataclass(frozen=True, eq=False)
class NewRow:
    """A new value of the observed input, beside the covariates' ``_new`` values."""

    model: Model

    @cached_property
    def observed(self) -> str:
        inputs = self.model.inputs
        names = [name for name in self.model.data_names if f"{name}_new" not in inputs]
        if len(names) != 1:
            raise InputError(
                "a predictive needs exactly one observed input, which has no `_new` value in "
                f"`inputs`; this model has {len(names)}"
            )
        return names[0]

    @property
    def seen(self) -> np.ndarray:
        return np.array(self.model.inputs[self.observed], ndmin=1)

    @property
    def discrete(self) -> bool:
        outline = self.model.outline
        return outline.discrete if outline else self.model.template.observes_counts

    def added(self, row: np.ndarray) -> Model:
        """The model with the row after the others."""
        inputs = dict(self.model.inputs)
        for name in self.model.data_names:
            old, new = np.array(inputs[name], ndmin=1), inputs.get(f"{name}_new", row)
            if np.size(new) != old[0].size:
                raise InputError(
                    f"{name}_new must be one row of {name}, and has shape {np.shape(new)}"
                )
            inputs[name] = np.concatenate([old, np.reshape(new, (1, *old.shape[1:]))])
        if np.array_equal(inputs.get("n", -1), len(self.seen)):
            inputs["n"] = inputs["n"] + 1
        return self.model.with_inputs(inputs)

    def as_parameter(self, name: str) -> Model:
        """The model with the new row as one more parameter, whose posterior is the predictive."""
        from validation.model.backend.variants import with_last_row_free  # This loads PyMC.

        if self.discrete or not self.model.template.observes_directly:
            raise Unavailable("the elements of a new row have no exact marginals")
        function = partial(with_last_row_free, self.model.function(), name)
        return Model(function, self.added(self.seen[-1]).inputs, self.model.seed)

    def log_jacobian(self, row: np.ndarray) -> float:
        """What turns the density of the variables that are observed into the input's own."""
        if self.model.template.observes_directly or self.discrete:
            return 0.0
        return float(np.linalg.slogdet(self.jacobian(row)).logabsdet)

    def jacobian(self, row: np.ndarray) -> np.ndarray:
        """Of the observations that the row adds, in the row."""
        longer = self.added(np.asarray(row, float))
        template, values = longer.template, longer.values
        before, after = template.observations(self.model.values), template.observations(values)
        rows = []
        for index, (old, new) in enumerate(zip(before, after, strict=True)):
            for entry in range(np.size(old), np.size(new)):
                weights = [np.zeros(np.shape(each)) for each in after]
                weights[index].flat[entry] = 1
                rows.append(template.observation_gradient(values, self.observed, weights)[-1])
        if len(rows) != np.size(row):
            raise InputError(
                f"one more row of {self.observed} adds {len(rows)} observed numbers to the model "
                f"for its own {np.size(row)}, so the model gives it no predictive density"
            )
        return np.reshape(rows, (len(rows), -1))

    def simulated(self, points: Points | None, rng: np.random.Generator) -> np.ndarray | None:
        """Rows that the model draws, at these points or at its probes. Not every model can."""
        longer = self.added(self.seen[-1])
        fits = longer.density.shapes == self.model.density.shapes
        if self.model.template.observes_directly and (fits or points is None):
            points = points or (self.model if fits else longer).probes
            with suppress(NotImplementedError, ValueError):  # A custom density may have no draws.
                return longer.density.simulate(points, int(rng.integers(2**32)))[:, -1]
        return None

    def plausible(self, rng: np.random.Generator) -> np.ndarray:
        """A few rows that the model may well produce, unseen ones among them."""
        if (rows := self.simulated(None, rng)) is not None:
            return rows[:2]
        seen = self.seen[rng.integers(len(self.seen), size=4)]
        if self.discrete:
            return seen
        return np.stack([seen[0] * 0.77, self.seen.max(axis=0) * 1.3 + 0.01, seen[2], seen[3] / 2])


def per_row(models: Sequence[Model]) -> list[str]:
    """The observations, then the inputs whose length varies with theirs from example to example."""
    first = models[0]
    data = first.data_names

    def lengths(name: str) -> list[tuple[int, ...]]:
        return [np.shape(model.inputs.get(name, 0))[:1] for model in models]

    if first.outline or not data or len(set(lengths(data[0]))) == 1:
        return list(data)
    others = (name for name in first.inputs if name not in data)
    return [*data, *(name for name in others if lengths(name) == lengths(data[0]))]
