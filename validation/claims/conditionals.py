"""`conditionals`: the distribution of each of some parameters, given all the others."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from validation.claims import densities, slices
from validation.claims.answer import Answer
from validation.claims.base import Claim
from validation.claims.comparison import Comparison
from validation.distributions import distribution
from validation.errors import InputError, Unavailable
from validation.model.density import Points, take
from validation.model.example import Model
from validation.reference.base import Reference, Term
from validation.results import Curve

_BASES = 2  # The probes at which the other parameters are held.


class Conditionals(Claim):
    name = "conditionals"
    other_names = ("full_conditionals",)
    gives_distributions = True
    at_points = True

    def extras(self, model: Model) -> Sequence[str]:
        return list(model.arguments)

    def parts(self, answer: Answer, reference: Reference) -> Iterable[str]:
        probes = reference.model.probes
        return {key: None for index in range(_BASES) for key in _result(answer, probes, index)}

    def compare(
        self, part: str, answer: Answer, reference: Reference, rng: np.random.Generator
    ) -> Iterator[Comparison]:
        model = reference.model
        if not reference.is_exact:
            raise Unavailable("a sample holds no parameter fixed")
        term = _term(part, model)
        for index in range(_BASES):
            if part in (result := _result(answer, model.probes, index)):
                claimed = distribution(result[part], part, model.shapes[part])
                given = take({name: model.probes[name] for name in term.given}, [index])
                yield from densities.symmetries(claimed)
                yield densities.beside_term(claimed, term, given, reference, rng)

    def picture(
        self, part: str, answer: Answer, exact: Reference, sampled: Sequence[Reference]
    ) -> Curve | None:
        model, curves = exact.model, []
        term = _term(part, model)._replace(up_to_constant=True)
        for line in (each for each in slices.slices(model) if each.name == model.arguments[part]):
            claimed = distribution(_result(answer, line.points, 0)[part], part, model.shapes[part])
            every = model.with_derived(line.points)
            theirs = exact.log_density(term, {name: every[name] for name in (part, *term.given)})
            ours = claimed.logpdf(every[part]).sum(axis=1)
            curves.append(slices.scaled(line, "conditional", ours, theirs.value[:, 0]))
        return slices.clearest(curves)


def _result(answer: Answer, points: Points, index: int) -> Mapping[str, Any]:
    return answer.keyed(answer.at(points, index), answer.model.arguments)


def _term(part: str, model: Model) -> Term:
    source = model.arguments[part]
    if source != part and model.alias(part) is None:
        raise InputError(
            f"{part} is not a one-to-one function of {source}, so it has no conditional"
        )
    return Term((part,), tuple(name for name in model.parameters if name != source))
