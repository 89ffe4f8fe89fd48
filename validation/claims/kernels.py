"""`log_kernels`: the log of each full conditional, up to a term that is free of its parameter."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from validation.claims import formulas
from validation.claims.answer import Answer, numbers
from validation.claims.base import PerParameterAtPoints
from validation.claims.comparison import Comparison, show_given
from validation.model.density import Points, count, take, varied
from validation.reference.base import Reference


class LogKernels(PerParameterAtPoints):
    name = "log_kernels"
    other_names = ("log_conditionals",)

    def compare(
        self, part: str, answer: Answer, reference: Reference, rng: np.random.Generator
    ) -> Iterator[Comparison]:
        model = reference.model
        term, source = self.conditional(part, reference), model.arguments[part]
        tried, remote = formulas.points_to_try(model, [source])
        for index in range(count(model.bases)):
            if part in self.result(answer, model.bases, index):
                points = varied(take(model.bases, [index]), {source: tried[source]})
                every = model.with_derived(points)
                asked = {name: every[name] for name in (part, *term.given)}
                yield formulas.beside_density(
                    partial(self._at, part, answer, points),
                    {part: every[part]},
                    reference.log_density(term._replace(up_to_constant=True), asked)[:, 0],
                    remote,
                    proportional=True,
                    where=show_given({name: points[name] for name in term.given}),
                )

    def _at(self, part: str, answer: Answer, points: Points, index: int) -> float:
        found = self.result(answer, points, index).get(part, np.nan)
        return numbers(found, f"the log kernel of {part}").item()
