"""`posterior_covariance`: a vector parameter's covariance matrix, wherever it exists."""

from collections.abc import Iterator

import numpy as np

from validation.claims.answer import Answer, numbers
from validation.claims.comparison import Comparison
from validation.claims.moments import Variance
from validation.distributions import element
from validation.errors import InputError
from validation.reference.base import Reference


class Covariance(Variance):
    name = "posterior_covariance"
    other_names = ("posterior_cov",)

    def compare(
        self, part: str, answer: Answer, reference: Reference, rng: np.random.Generator
    ) -> Iterator[Comparison]:
        if len(shape := reference.shapes[part]) > 1:
            raise InputError(f"{self.name} is for vectors, and {part} has shape {shape}")
        size = int(np.prod(shape))
        claimed = numbers(answer()[part], f"the covariance of {part}", (size, size))
        estimate, sd = reference.moment(part, self.order, pairs=True)
        yield Comparison.of_numbers(
            lambda i: (
                f"covariance of {' and '.join(element(part, shape, j) for j in divmod(i, size))}"
            ),
            claimed,
            estimate,
            unit=self.unit,
            scale=np.where(sd > 0, sd, 1) ** 2,
        )
