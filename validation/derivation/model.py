"""A ``model`` function, built once on symbolic arguments so that it serves every example."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pymc as pm
import pytensor
from pytensor.graph.traversal import ancestors

from validation.errors import InputError, describe
from validation.inputs import arguments, wanted
from validation.model.backend.graphs import Graphs, double_precision
from validation.model.density import Density
from validation.model.exploration import scatter
from validation.results import Inputs

_ADVICE = (
    "Its arguments are symbolic: write y.shape[0] for len(y), pt.eq(a, 1) for a == 1, "
    "pt.switch for if, and PyTensor's functions for NumPy's, and do not call eval()"
)


class Model:
    """One model for each mix of types and ranks in the examples; nearly always there is one."""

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
            raise InputError(f"model raised {describe(error, self._function)}. {_ADVICE}") from None

    @cached_property
    def observed(self) -> list[str]:
        """The inputs that the model takes as observations."""
        model = self.graphs.model
        used = set(ancestors([model.rvs_to_values[rv] for rv in model.observed_RVs]))
        return [name for name, shared in self._shared.items() if shared in used]

    @cached_property
    def observes_directly(self) -> bool:
        """Whether the one observed variable is an input as it stands, and not a function of one."""
        model = self.graphs.model
        values = [model.rvs_to_values[rv] for rv in model.observed_RVs]
        return len(values) == 1 and (not values[0].owner or "Cast" in str(values[0].owner.op))

    def check(self, inputs: Inputs) -> None:
        """Compare with the model built afresh on plain values. Python that looks at a symbolic
        argument, as ``if a == 1`` or ``y.eval()`` does, would otherwise go unnoticed."""
        density = self.density(inputs)
        fresh = None
        # pm.Wishart truncates a plain nu, though not a symbolic one.
        if not any("Wishart" in type(rv.owner.op).__name__ for rv in self.graphs.model.basic_RVs):
            with suppress(Exception):  # It may use methods that only tensors have.
                fresh = self._build(arguments(self._function, "model", inputs))
        shared = {name: pytensor.shared(np.asarray(v)) for name, v in density.data.items()}
        fresh = fresh or self._build(shared)
        other = Density(fresh, {})
        x = scatter(other, np.random.default_rng(0))
        try:
            same = other.shapes == density.shapes and np.allclose(
                other.logp(x), density.logp(x), 1e-9, 1e-9
            )
        except (ValueError, IndexError):
            same = False
        if not same:
            raise InputError(
                f"model depends on its arguments in a way that PyTensor cannot see. {_ADVICE}"
            )

    def _build(self, values: dict[str, Any]) -> Graphs:
        with double_precision, pm.Model(model=None) as model:
            self._function(**values)
            if "sigma2" in [rv.name for rv in model.free_RVs] and "tau" not in model.named_vars:
                pm.Deterministic("tau", 1 / model["sigma2"])
        return Graphs(model)


def model_for(function: Callable[..., Any], inputs: Inputs) -> Model:
    values = {name: np.asarray(inputs[name]) for name in wanted(function, "model", inputs)}
    return _model(function, tuple((name, v.dtype.name, v.ndim) for name, v in values.items()))


_model = lru_cache(maxsize=64)(Model)
