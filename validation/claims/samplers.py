"""`step`, `draw` and `chain`: claims about code that is random.

They give no number to set beside a reference, so `validation.samplers` examines them.
"""

from collections.abc import Sequence

from validation.claims.answer import Answer
from validation.claims.base import Claim
from validation.errors import InputError
from validation.inputs import wanted
from validation.model.example import Model


class Sampler(Claim):
    def refuse(self, answer: Answer, models: Sequence[Model], vouched: bool) -> None:
        model = answer.model
        taken = {"rng", "size"} & set(self.extras(model)) & {*model.inputs, *model.arguments}
        if taken:
            raise InputError(f"{self.name} needs the name {taken.pop()!r}, which the model uses")


class Step(Sampler):
    """It leaves the posterior invariant."""

    name = "step"

    def extras(self, model: Model) -> Sequence[str]:
        return [*model.arguments, "rng"]


class Draw(Sampler):
    """One exact draw from the joint posterior of the parameters that it returns."""

    name = "draw"

    def extras(self, model: Model) -> Sequence[str]:
        return ["rng"]


class Chain(Sampler):
    """Successive draws, after the program's own warm-up."""

    name = "chain"

    def extras(self, model: Model) -> Sequence[str]:
        return ["rng", "size"]

    def refuse(self, answer: Answer, models: Sequence[Model], vouched: bool) -> None:
        super().refuse(answer, models, vouched)
        available = [*answer.model.values, *self.extras(answer.model)]
        if "size" not in wanted(answer.function, self.name, available):
            raise InputError(
                "chain must ask for `size`, the number of draws to return. If it is a helper, "
                "call it _chain"
            )
