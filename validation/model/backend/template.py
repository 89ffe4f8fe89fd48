"""A ``model`` function, built once on symbolic arguments so that it serves every example."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pytensor.graph.traversal import ancestors

from validation.errors import InputError, describe
from validation.inputs import arguments, wanted
from validation.model.backend.graphs import Graphs, double_precision
from validation.model.backend.interpreter import Program, inline
from validation.model.backend.normalisation import doubts_by_term, has_flat_prior
from validation.model.backend.opaque import ADVICE, UNSEEN, no_peeking
from validation.model.density import Density, Points
from validation.results import Inputs


class Template:
    """One for each mix of types and ranks in the examples; nearly always there is one."""

    def __init__(self, function: Callable[..., Any], signature: tuple[Any, ...]) -> None:
        self._function = function
        self._shared = {
            name: pytensor.shared(np.ones((1,) * rank, dtype=kind), name)
            for name, kind, rank in signature
        }

    def density(self, inputs: Inputs) -> Density:
        if "graphs" not in vars(self):
            for name, shared in self._shared.items():
                shared.set_value(np.asarray(inputs[name]))
        return Density(self.graphs, {name: inputs[name] for name in self._shared})

    @cached_property
    def graphs(self) -> Graphs:
        try:
            return self._build(self._shared)
        except InputError:
            raise
        except Exception as error:
            cause = describe(error, inspect.unwrap(self._function))
            raise InputError(f"model raised {cause}. {ADVICE}") from None

    @cached_property
    def _observations(self) -> list[Any]:
        model = self.graphs.model
        return [model.rvs_to_values[rv] for rv in model.observed_RVs]

    @cached_property
    def observed(self) -> list[str]:
        """The inputs that the observations are computed from."""
        used = set(ancestors(self._observations))
        return [name for name, shared in self._shared.items() if shared in used]

    @cached_property
    def observes_directly(self) -> bool:
        """Whether the one observed variable is an input as it stands, and not a function of one."""
        values = self._observations
        while len(values) == 1 and values[0].owner and "Cast" in str(values[0].owner.op):
            values = values[0].owner.inputs
        return len(values) == 1 and not values[0].owner

    @cached_property
    def observes_counts(self) -> bool:
        return all("float" not in rv.dtype for rv in self.graphs.model.observed_RVs)

    @cached_property
    def doubts(self) -> dict[str, list[str]]:
        return doubts_by_term(self.graphs.model)

    @cached_property
    def likelihood(self) -> set[str]:
        """Its terms. A potential that sees neither the data nor their size is not one."""
        model, data = self.graphs.model, {self._shared[name] for name in self.observed}
        potentials = (p for p in model.potentials if not data.isdisjoint(ancestors([p])))
        return {term.name for term in (*model.observed_RVs, *potentials)}

    @cached_property
    def has_flat_prior(self) -> bool:
        return has_flat_prior(self.graphs.model)

    def observations(self, inputs: Inputs) -> list[np.ndarray]:
        """The value of each observed variable."""
        return self._observe.run(inputs)

    def observation_gradient(self, inputs: Inputs, name: str, weights: list[np.ndarray]) -> Any:
        """The gradient of weights · `observations` in the input ``name``."""
        given = {f"weights {index}": each for index, each in enumerate(weights)}
        return self._gradients[name].run(inputs | given)[0]

    @cached_property
    def _observe(self) -> Program:
        return Program(self._observations)

    @cached_property
    def _gradients(self) -> dict[str, Program]:
        with double_precision:
            total = sum(
                (value * pytensor.shared(np.ones((1,) * value.ndim), f"weights {index}")).sum()
                for index, value in enumerate(inline(self._observations))
            )
            real = [name for name in self.observed if "float" in self._shared[name].dtype]
            return {name: Program([pt.grad(total, self._shared[name])]) for name in real}

    def check(self, inputs: Inputs, points: Points) -> None:
        """Compare with the model built afresh on plain values. Python that looks at an argument's
        type, or that catches what a symbolic one raises, would otherwise go unnoticed."""
        density = self.density(inputs)
        # pm.Wishart truncates a plain nu, though not a symbolic one.
        if any("Wishart" in type(rv.owner.op).__name__ for rv in self.graphs.model.basic_RVs):
            return
        plain = None
        with suppress(Exception):  # It may use methods that only tensors have.
            plain = Density(self._build(arguments(self._function, "model", inputs)), {})
        try:
            same = plain is None or (
                plain.shapes == density.shapes
                and np.allclose(plain.joint(points), density.joint(points), 1e-7, 1e-7)
            )
        except (ValueError, IndexError, KeyError):
            same = False
        if not same:
            raise InputError(UNSEEN)

    def _build(self, values: dict[str, Any]) -> Graphs:
        with double_precision, pm.Model(model=None) as model, no_peeking(self._shared.values()):
            self._function(**values)
        return Graphs(model)


def template_for(function: Callable[..., Any], inputs: Inputs) -> Template:
    values = {name: np.asarray(inputs[name]) for name in wanted(function, "model", inputs)}
    return _template(function, tuple((name, v.dtype.name, v.ndim) for name, v in values.items()))


_template = lru_cache(maxsize=64)(Template)
