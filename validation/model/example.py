"""A model on one example. Everything here comes from the model, and nothing from a claim."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Protocol
from zlib import crc32

import numpy as np

from validation.errors import InputError, TooLarge, Unavailable
from validation.inputs import nudge, unknown, with_sizes
from validation.model.aliases import Alias, find_alias
from validation.model.density import Density, Points, joined, take, varied
from validation.model.landmarks import Landmarks, find_landmarks
from validation.model.parameters import Layout, Shape
from validation.model.probes import find_probes
from validation.results import Inputs

if TYPE_CHECKING:
    from validation.model.backend.template import Template

_LARGEST = 2e7  # Operations for one point. A search takes thousands of points.


class Outline(Protocol):
    """What is known of a built-in model without building it, which would load PyMC."""

    @property
    def data(self) -> tuple[str, ...]: ...
    @property
    def parameters(self) -> tuple[str, ...]: ...
    @property
    def discrete(self) -> bool: ...


@dataclass(frozen=True, eq=False)
class Model:
    """All that is random here follows from ``seed``."""

    function: Callable[[], Callable[..., Any]]  # Fetches what declares it, which may load PyMC.
    inputs: Inputs
    seed: int = 0
    outline: Outline | None = None
    collapsed: tuple[str, ...] = ()  # Parameters that the claims integrate out.
    null_function: Callable[..., Any] | None = None
    given_probes: Callable[[], Points] | None = None  # Asked for them, in place of a search.
    given_landmarks: Callable[[], Landmarks] | None = None

    def rng(self, purpose: str) -> np.random.Generator:
        """A stream for each purpose, so that nothing depends on what was asked for before."""
        return np.random.default_rng([self.seed, crc32(purpose.encode())])

    @cached_property
    def template(self) -> "Template":
        from validation.model.backend.template import template_for  # This loads PyMC.

        template = template_for(self.function(), sized := with_sizes(self.inputs))
        template.density(sized)
        return template

    @cached_property
    def data_names(self) -> tuple[str, ...]:
        """The observations, then the covariates that have a new value."""
        if self.outline:
            return self.outline.data
        covariates = [name for name in self.inputs if f"{name}_new" in self.inputs]
        return (*(name for name in self.template.observed if name not in covariates), *covariates)

    @cached_property
    def values(self) -> Inputs:
        """Everything that a function may ask for, apart from a claim's extras."""
        return with_sizes(self.inputs, next(iter(self.data_names), "y"))

    @cached_property
    def density(self) -> Density:
        return self.template.density(self.values)

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.density)

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """The names of those that are not collapsed."""
        every = self.outline.parameters if self.outline else self.density.graphs.parameters
        for name in self.collapsed:
            if name not in every:
                raise InputError(f"`collapsed` has {unknown('parameter', name, every)}")
        return tuple(name for name in every if name not in self.collapsed)

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        """Of the free and the derived parameters."""
        centre = self.with_derived(self.density.constrain(self.density.centre[None]))
        return {name: values.shape[1:] for name, values in centre.items()}

    def is_discrete(self, name: str) -> bool:
        """Whether a free or a derived parameter holds whole numbers."""
        return not self.outline and self.density.graphs.model[name].dtype[0] != "f"

    def with_derived(self, points: Points) -> Points:
        return points | self.density.derive(points)

    def alias(self, name: str) -> Alias | None:
        """The derived variable ``name``, if it is a one-to-one function of one parameter."""
        if name not in self._aliases and name in self.density.graphs.derived:
            self._aliases[name] = find_alias(name, self.density, self.layout, self.probes)
        return self._aliases.get(name)

    @cached_property
    def _aliases(self) -> dict[str, Alias | None]:
        return {}

    @cached_property
    def arguments(self) -> dict[str, str]:
        """What may be asked for at a point, with the parameter that each name stands for."""
        sources = self.density.graphs.sources
        derived = {name: each[0] for name, each in sources.items() if len(each) == 1}
        every = {name: name for name in self.parameters} | derived
        return {name: source for name, source in every.items() if source in self.parameters}

    def doubts(self, likelihood_only: bool = False) -> list[str]:
        """Why the density is not known to keep every constant."""
        return [] if self.outline else self.template.doubts(likelihood_only)

    def unnormalised(self) -> list[str]:
        """The terms of the density that `doubts` speaks of."""
        return [] if self.outline else self.template.unnormalised

    @cached_property
    def unnormalised_parameters(self) -> set[str]:
        """Those whose prior, with the potentials, is not known to be proper."""
        if not (terms := self.unnormalised()):
            return set()
        graphs = self.density.graphs
        each = ({n} if n in graphs.parameters else graphs.term_sources[n] for n in terms)
        return set().union(*each)

    def log_joint(self, points: Points) -> np.ndarray:
        """log p(data, parameters), on the natural scale."""
        return self.density.joint(points)

    @property
    def probes(self) -> Points:
        """A few points where the posterior has mass. The first has the most."""
        if self._is_too_large:
            raise TooLarge("the model takes too long to evaluate")
        if self._probes is None:
            raise Unavailable("no point was found at which the model has any density")
        return self._probes

    @cached_property
    def bases(self) -> Points:
        """Points at which to hold the other parameters: two probes, and one with the labels all
        alike. That leaves a mixture's other components empty, as few probes do."""
        bases, corner = take(self.probes, slice(2)), take(self.probes, [0])
        for name, ends in self.density.ends.items():
            end = ends[self.rng(f"corner of {name}").integers(2)]
            corner[name] = np.where(np.isfinite(end), end, corner[name]).astype(int)
        if not self.density.ends or not np.isfinite(self.log_joint(corner)[0]):
            return bases
        return joined([bases, corner])

    @property
    def rules_out_its_data(self) -> bool:
        return not self._is_too_large and self._probes is None

    @property
    def _is_too_large(self) -> bool:
        return not self.given_probes and self.density.cost > _LARGEST

    @cached_property
    def _probes(self) -> Points | None:
        if self.given_probes and np.isfinite(self.log_joint(given := self.given_probes())).all():
            return given
        found = find_probes(self.density, self.rng("probes"))
        return found if found and np.isfinite(self.log_joint(found)).all() else None

    @cached_property
    def landmarks(self) -> Landmarks:
        if self.given_landmarks:
            return self.given_landmarks()
        return find_landmarks(self.density, self.layout, self.probes, self.rng("landmarks"))

    def remote(self, name: str) -> Points:
        """The first probe, with one parameter moved to each of its landmarks."""
        base = self.layout.flatten(self.probes)[0]
        return varied(self.probes, {name: self.landmarks.values(self.layout, base, name)})

    def probed_at(self, points: Points) -> "Model":
        return replace(self, given_probes=lambda: points, given_landmarks=lambda: self.landmarks)

    def nudged(self, size: float, seed: int) -> "Model":
        """The same model, with its inputs and its probes changed in their last digits."""
        return replace(
            self,
            inputs=nudge(self.inputs, size, seed),
            given_probes=lambda: nudge(self.probes, size, seed),
            given_landmarks=lambda: self.landmarks,
        )

    def with_inputs(self, inputs: Inputs) -> "Model":
        """The model on other data. It keeps these probes if they still fit."""
        fresh = replace(self, inputs=inputs, given_probes=None, given_landmarks=None)

        def probes() -> Points:
            return self.probes if fresh.density.shapes == self.density.shapes else fresh.probes

        return replace(fresh, given_probes=probes)

    def moved(self, name: str, change: np.ndarray) -> "Model":
        """The model with one input changed a little, which leaves the landmarks where they are."""
        value = self.inputs[name] + change
        moved = self.with_inputs(self.inputs | {name: value if np.ndim(value) else float(value)})
        return replace(moved, given_landmarks=lambda: self.landmarks)

    @cached_property
    def null(self) -> "Model":
        """The model that a Bayes factor sets this one against."""
        if (function := self.null_function) is None:
            raise InputError(
                "log_bayes_factor needs `null_model`, a second model function. If it is a helper, "
                "call it _log_bayes_factor"
            )
        from validation.model.backend.variants import with_a_parameter  # This loads PyMC.

        return Model(partial(with_a_parameter, function), self.inputs, self.seed)
