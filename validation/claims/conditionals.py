"""`conditionals` and `site_conditionals`: the distributions that a Gibbs sampler draws from."""

from collections.abc import Iterator, Sequence

import numpy as np

from validation.claims import densities, probabilities, slices
from validation.claims.answer import Answer
from validation.claims.base import PerParameterAtPoints
from validation.claims.comparison import Comparison
from validation.distributions import Distribution
from validation.model.density import Points, count, take
from validation.reference.base import Reference, Term
from validation.results import Curve


class SiteConditionals(PerParameterAtPoints):
    """Each element, or each slice of a list, given the others and the other parameters."""

    name = "site_conditionals"
    other_names = ("single_site_conditionals",)
    gives_distributions = True

    def compare(
        self, part: str, answer: Answer, reference: Reference, rng: np.random.Generator
    ) -> Iterator[Comparison]:
        model = reference.model
        term = self.conditional(part, reference)
        for index in range(count(model.bases)):
            if part in (result := self.result(answer, model.bases, index)):
                claimed = answer.distribution(result[part], part, model.shapes[part])
                point = model.with_derived(take(model.bases, [index]))
                yield from densities.symmetries(claimed)
                yield from self._at(claimed, term, point, reference, rng)

    def _at(
        self,
        claimed: Distribution,
        term: Term,
        point: Points,
        reference: Reference,
        rng: np.random.Generator,
    ) -> Iterator[Comparison]:
        given = {name: point[name] for name in (*term.given, *term.of)}
        if probabilities.applies(claimed, reference):
            yield probabilities.beside_sites(claimed, term, given, reference, rng)
        else:
            yield densities.beside_term(
                claimed, term._replace(pieces=claimed.pieces), given, reference, rng
            )


class Conditionals(SiteConditionals):
    """The whole of a parameter, given the others."""

    name = "conditionals"
    other_names = ("full_conditionals",)

    def _at(
        self,
        claimed: Distribution,
        term: Term,
        point: Points,
        reference: Reference,
        rng: np.random.Generator,
    ) -> Iterator[Comparison]:
        """Discrete elements are compared one by one, which reaches their rare values, and then at
        whole draws, which shows that they are independent."""
        given = {name: point[name] for name in term.given}
        if not probabilities.applies(claimed, reference):
            yield densities.beside_term(claimed, term, given, reference, rng)
            return
        yield from super()._at(claimed, term, point, reference, rng)
        if claimed.pieces > 1:
            yield densities.beside_draws(claimed, term, given, reference, rng)

    def picture(
        self, part: str, answer: Answer, exact: Reference, sampled: Sequence[Reference]
    ) -> Curve | None:
        model, curves = exact.model, []
        term = self.conditional(part, exact)._replace(up_to_constant=True)
        for line in (each for each in slices.slices(model) if each.name == model.arguments[part]):
            raw = self.result(answer, line.points, 0)[part]
            claimed = answer.distribution(raw, part, model.shapes[part])
            every = model.with_derived(line.points)
            theirs = exact.log_density(term, {name: every[name] for name in (part, *term.given)})
            ours = claimed.logpdf(every[part]).sum(axis=1)
            curves.append(slices.scaled(line, "conditional", ours, theirs.value[:, 0]))
        return slices.clearest(curves)
