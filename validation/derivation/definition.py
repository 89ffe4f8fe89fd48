"""What a derivation is, once loaded."""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from validation.catalogue import Family, with_precision
from validation.derivation.usage import Usage
from validation.errors import Broken, InputError
from validation.inputs import arguments, digest, normalise
from validation.model.example import Model
from validation.results import Inputs
from validation.strategies.blocks import Strategy
from validation.supervision import supervised


@dataclass(frozen=True, eq=False)
class Derivation:
    """Claims about either a built-in ``family`` or an ``own_model``."""

    source: str
    claims: Mapping[str, Callable[..., Any]]
    inputs: Strategy
    family: Family | None = None
    own_model: Callable[..., Any] | None = None
    null_model: Callable[..., Any] | None = None
    collapsed: tuple[str, ...] = ()
    stress_inputs: Strategy | None = None
    applies: Callable[..., Any] | None = None
    pinned: tuple[Any, ...] = ()
    normalised: bool = False  # The author vouches for the own model's constants.
    is_closedform: bool = False  # Then it cannot be its own reference.
    usage: Usage = field(default_factory=Usage)
    reload: Callable[[], "Derivation"] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process loads the derivation for itself."""
        return self.reload, ()

    @property
    def description(self) -> str:
        """The model, in notation or in its author's code."""
        if self.family:
            return self.family.definition
        try:
            return textwrap.dedent(inspect.getsource(self.own_model)).strip()  # type: ignore[arg-type]
        except (OSError, TypeError):
            return ""

    def model(self, inputs: Inputs, seed: int = 0) -> Model:
        """All that is random about it follows from the run's seed and from the example itself."""
        return Model(
            self._function,
            inputs,
            seed=digest(inputs) ^ seed,
            outline=self.family,
            collapsed=self.collapsed,
            null_function=self.null_model,
        )

    def _function(self) -> Callable[..., Any]:
        return with_precision(self.family.twin if self.family else self.own_model)

    def admit(self, example: Any) -> Inputs | None:
        """Return the example as claims will see it, or None if the derivation does not apply."""
        inputs = normalise(example)
        if self.family:
            inputs = self.family.conform(inputs)
        if self.applies is None:
            return inputs
        given = arguments(self.applies, "applies", self.model(inputs).values)
        try:
            with supervised("applies", self.applies):
                return inputs if self.applies(**given) else None
        except Broken as error:
            raise InputError(str(error)) from None
