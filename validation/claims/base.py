"""What every kind of claim has."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from validation.claims.answer import Answer, numbers
from validation.claims.comparison import Comparison, Examination
from validation.errors import Broken, InputError, Unavailable, Undefined
from validation.model.density import Points, count, take
from validation.model.example import Model
from validation.reference.base import Reference, Term
from validation.results import Curve, Marginal, Row


class Claim:
    """A claim is made of parts, which are usually parameters. Only `compare` is needed for a
    verdict; the methods after it make a failure easier to confirm, to read or to draw."""

    name: str
    other_names: tuple[str, ...] = ()  # What people call it when they have not looked it up.
    gives_distributions = False  # Or else numbers.
    at_points = False  # Whether it is probed at points of the model, which NUTS may also supply.

    def extras(self, model: Model) -> Sequence[str]:
        """The arguments that it may ask for, beyond the inputs."""
        return []

    def refuse(self, answer: Answer, models: Sequence[Model], vouched: bool) -> None:
        """Raise an `InputError` if no verdict would be honest. ``models`` are a run's examples,
        and ``vouched`` is the author's word that they are normalised."""

    def parts(self, answer: Answer, reference: Reference) -> Iterable[str]:
        return [""]

    def compare(
        self, part: str, answer: Answer, reference: Reference, rng: np.random.Generator
    ) -> Iterable[Comparison]:
        """Raises `Unavailable` or `Undefined`, as the reference does."""
        raise NotImplementedError

    def examine(self, answer: Answer, reference: Reference, only: str | None = None) -> Examination:
        """Compare each part, with a random stream of its own, so that their order cannot matter."""
        comparisons, absent, unavailable = {}, set(), {}
        try:
            parts = list(self.parts(answer, reference))
        except Undefined:
            return Examination(reference.route, {}, frozenset(answer.usual_keys() or [""]))
        except Unavailable as reason:
            parts = list(answer.usual_keys() or [""])
            return Examination(reference.route, {}, unavailable=dict.fromkeys(parts, reason))
        for part in (part for part in parts if only in (None, part)):
            rng = reference.model.rng(f"{self.name} {part}")
            try:
                comparisons[part] = list(self.compare(part, answer, reference, rng))
            except Undefined:
                absent.add(part)
            except Unavailable as reason:
                unavailable[part] = reason.with_traceback(None)
        return Examination(reference.route, comparisons, frozenset(absent), unavailable)

    def mass(self, answer: Answer, reference: Reference, count: int) -> Points:
        """Values of some parameters where the claim puts its mass, to start chains from."""
        return {}

    def table(
        self, part: str, answer: Answer, exact: Reference, sampled: Sequence[Reference]
    ) -> list[Row]:
        """Rows that make a failure easier to read than the one that decided it."""
        return []

    def picture(
        self, part: str, answer: Answer, exact: Reference, sampled: Sequence[Reference]
    ) -> Curve | Marginal | None:
        return None

    def overlay(self, answer: Answer, exact: Reference) -> dict[str, Any]:
        """Fields of the `Overlay` that plots draw over an example's draws."""
        return {}


class PerParameterAtPoints(Claim):
    """A claim that is given a point, and says something of each parameter with the rest fixed."""

    at_points = True

    def extras(self, model: Model) -> Sequence[str]:
        return list(model.arguments)

    def parts(self, answer: Answer, reference: Reference) -> Iterable[str]:
        bases = reference.model.bases
        return {key: None for i in range(count(bases)) for key in self.result(answer, bases, i)}

    def result(self, answer: Answer, points: Points, index: int) -> Mapping[str, Any]:
        return answer.keyed(answer.at(points, index), answer.model.arguments)

    def conditional(self, part: str, reference: Reference) -> Term:
        if not reference.is_exact:
            raise Unavailable("a sample holds no parameter fixed")
        model = reference.model
        source = model.arguments[part]
        if source != part and model.alias(part) is None:
            raise InputError(
                f"{part} is not a one-to-one function of {source}, so it has no conditional"
            )
        return Term((part,), tuple(name for name in model.parameters if name != source))


class ValuePerParameter(Claim):
    """A claim that returns a dict of values, which need not exist on every example."""

    locates = True  # Whether the values are places where the posterior has mass.

    def keys(self, reference: Reference) -> Sequence[str]:
        return list(reference.shapes)

    def require(self, part: str, reference: Reference) -> None:
        """Raise `Undefined` if the part does not exist."""
        raise NotImplementedError

    def parts(self, answer: Answer, reference: Reference) -> Iterable[str]:
        """A formula may divide by zero just where its value ceases to exist. Only the model can
        show that, and only for a parameter that the formula is about."""
        try:
            return answer.keyed(answer(), self.keys(reference))
        except Broken as error:
            for part in answer.usual_keys() if error.reason == "raised" else ():
                self.require(part, reference)
            raise

    def values(self, answer: Answer, reference: Reference) -> Points:
        """The answer, as a batch of one point."""
        shapes = reference.shapes
        return {
            key: numbers(value, key, shapes[key]).reshape(1, *shapes[key])
            for key, value in answer.keyed(answer(), self.keys(reference)).items()
        }

    def mass(self, answer: Answer, reference: Reference, count: int) -> Points:
        return take(self.values(answer, reference), [0] * count) if self.locates else {}
