"""`posterior`: the marginal distribution of each of some parameters."""

from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from validation.claims import densities, probabilities, quantiles
from validation.claims.answer import Answer
from validation.claims.base import Claim
from validation.claims.comparison import Comparison
from validation.distributions import Distribution
from validation.model.density import Points
from validation.reference.base import Reference, Term
from validation.results import Curve, Marginal, Row

_VISIBLE = 0.005  # Distributions that are closer than this, in probability, look like one.


class Posterior(Claim):
    name = "posterior"
    gives_distributions = True

    def marginals(
        self, answer: Answer, reference: Reference, part: str | None = None
    ) -> dict[str, Distribution]:
        """Those that the part speaks of, or all of them."""
        result = answer.keyed(answer(), reference.shapes)
        keys = [key for key in result if part in (None, key)]
        return {key: answer.distribution(result[key], key, reference.shapes[key]) for key in keys}

    def parts(self, answer: Answer, reference: Reference) -> Iterable[str]:
        return answer.keyed(answer(), reference.shapes)

    def compare(
        self, part: str, answer: Answer, reference: Reference, rng: np.random.Generator
    ) -> Iterator[Comparison]:
        for name, claimed in self.marginals(answer, reference, part).items():
            if reference.is_exact:
                yield from densities.symmetries(claimed)
                if probabilities.applies(claimed, reference):
                    yield probabilities.beside_marginals(claimed, reference)
                else:
                    term = Term((name,), pieces=claimed.pieces)
                    yield densities.beside_term(claimed, term, {}, reference, rng)
            else:
                yield from quantiles.beside_sample(claimed, itemgetter(name), reference)

    def mass(self, answer: Answer, reference: Reference, count: int) -> Points:
        rng, marginals = reference.model.rng("mass"), self.marginals(answer, reference)
        return {name: each.draw(count, rng) for name, each in marginals.items()}

    def table(
        self, part: str, answer: Answer, exact: Reference, sampled: Sequence[Reference]
    ) -> list[Row]:
        marginals = self.marginals(answer, exact, part).items()
        tables = (quantiles.table(each, exact.marginal(name), sampled) for name, each in marginals)
        return [row for table in tables for row in table]

    def picture(
        self, part: str, answer: Answer, exact: Reference, sampled: Sequence[Reference]
    ) -> Curve | Marginal | None:
        marginals = self.marginals(answer, exact, part).items()
        found = (quantiles.furthest(each, exact.marginal(n), sampled) for n, each in marginals)
        gap, worst = max(filter(None, found), key=itemgetter(0), default=(0, None))
        return worst if gap >= _VISIBLE else None

    def overlay(self, answer: Answer, exact: Reference) -> dict[str, Any]:
        each = map(quantiles.quantiles, self.marginals(answer, exact).values())
        return {"quantiles": {label: values for found in each for label, values in found.items()}}
