"""What a derivation is, once loaded."""

import inspect
import os
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import numpy as np

from validation.catalogue import COUNTS, Family
from validation.errors import InputError, describe
from validation.inputs import arguments, digest, normalise, with_sizes
from validation.results import Inputs
from validation.strategies.blocks import Strategy

if TYPE_CHECKING:
    from validation.derivation.model import Model

CLAIM_NAMES = (
    "posterior",
    "posterior_hyperparameters",
    "posterior_mean",
    "posterior_variance",
    "posterior_mode",
    "posterior_logpdf",
    "conditionals",
    "log_evidence",
    "predictive",
    "predictive_logpdf",
)


class Undefined(Exception):
    """What a claim describes does not exist on this example, so the example is skipped."""


@dataclass(frozen=True, eq=False)
class Derivation:
    """Claims about either a built-in ``family`` or an ``own_model``."""

    source: str
    claims: Mapping[str, Callable[..., Any]]
    inputs: Strategy
    family: Family | None = None
    own_model: Callable[..., Any] | None = None
    stress_inputs: Strategy | None = None
    applies: Callable[..., Any] | None = None
    pinned: tuple[Any, ...] = ()
    normalised: bool = False  # The author vouches for the own model's constants.
    is_closedform: bool = False  # Then it cannot be its own reference.
    version: int = field(default_factory=lambda: uuid4().int)  # Tells one loading from the next.

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the source, and loads the derivation for itself."""
        return import_module("validation.derivation.loader").load_once, (
            self.source,
            os.getcwd(),
            self.version,
        )

    @property
    def description(self) -> str:
        """The model, in notation or in its author's code."""
        if self.family:
            return self.family.definition
        try:
            return textwrap.dedent(inspect.getsource(self.own_model)).strip()  # type: ignore[arg-type]
        except (OSError, TypeError):
            return ""

    def model(self, inputs: Inputs) -> "Model":
        """PyMC is imported here, so a check that `closedform` settles never waits for it."""
        from validation.derivation.model import model_for

        function = self.family.twin if self.family else self.own_model
        assert function is not None
        return model_for(function, with_sizes(inputs))

    def data_names(self, inputs: Inputs) -> tuple[str, ...]:
        """The observations, then the covariates that have a new value."""
        if self.family:
            return self.family.data
        covariates = [name for name in inputs if f"{name}_new" in inputs]
        model, sized = self.model(inputs), with_sizes(inputs)
        model.density(sized)
        return (*(name for name in model.observed if name not in covariates), *covariates)

    def values(self, inputs: Inputs) -> Inputs:
        """Everything that a function may ask for, apart from a claim's extras."""
        return with_sizes(inputs, next(iter(self.data_names(inputs)), "y"))

    def admit(self, example: Any) -> Inputs | None:
        """Return the example as claims will see it, or None if the derivation does not apply."""
        inputs = normalise(example)
        if self.family:
            inputs = fit_to_family(self.family, inputs)
        if self.applies is None:
            return inputs
        given = arguments(self.applies, "applies", self.values(inputs))
        try:
            return inputs if self.applies(**given) else None
        except Exception as error:
            raise InputError(f"applies raised {describe(error, self.applies)}") from None


def fit_to_family(family: Family, inputs: Inputs) -> Inputs:
    """Give each value the family's type, and each covariate a new row if it has none."""
    if missing := [name for name in (*family.data, *family.fixed) if name not in inputs]:
        raise InputError(f"an example lacks {', '.join(missing)}, which {family.name} needs")
    for name in family.data[1:]:
        last = np.array(inputs[name], ndmin=1)[-1:]
        if last.ndim == 2:  # A copy of a row would hide a formula that uses the wrong one.
            last = last + np.random.default_rng(digest(inputs)).normal(size=last.shape).round(1)
        inputs.setdefault(f"{name}_new", last)
    whole = {*COUNTS, *family.data[: family.discrete]}
    for name in (*family.data, *family.fixed, *(f"{z}_new" for z in family.data[1:])):
        value = np.array(inputs[name], dtype=float, ndmin=name not in family.fixed)
        counted = name in whole and (value == value.round()).all()
        inputs[name] = value.astype(np.int64) if counted else value if value.ndim else float(value)
    return inputs
