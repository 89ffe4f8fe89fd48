"""`posterior_mean` and `posterior_variance`, wherever they exist."""

from collections.abc import Iterator

import numpy as np

from validation.claims.answer import Answer, numbers
from validation.claims.base import ValuePerParameter
from validation.claims.comparison import Comparison
from validation.distributions import element
from validation.reference.base import Reference


class Mean(ValuePerParameter):
    name = "posterior_mean"
    order, word, unit = 1, "mean", "sd"

    def require(self, part: str, reference: Reference) -> None:
        reference.moment(part, self.order)

    def compare(
        self, part: str, answer: Answer, reference: Reference, rng: np.random.Generator
    ) -> Iterator[Comparison]:
        shape = reference.shapes[part]
        claimed = numbers(answer()[part], part, shape)
        estimate, sd = reference.moment(part, self.order)
        yield Comparison.of_numbers(
            lambda i: f"{self.word} of {element(part, shape, i)}",
            claimed,
            estimate,
            unit=self.unit,
            scale=np.where(sd > 0, sd, 1) ** self.order,
        )


class Variance(Mean):
    name = "posterior_variance"
    other_names = ("posterior_sd",)
    order, word, unit = 2, "variance", "relative"
    locates = False
