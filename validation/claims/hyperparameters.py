"""`posterior_hyperparameters`: a conjugate family's fixed values, once updated."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from validation.claims.answer import Answer, numbers
from validation.claims.comparison import Comparison
from validation.claims.posterior import Posterior
from validation.distributions import Distribution, distribution, element
from validation.errors import Broken, InputError
from validation.model.example import Model
from validation.reference.base import Reference
from validation.reference.closed_form import ClosedForm
from validation.reference.estimate import Estimate


class Hyperparameters(Posterior):
    """The sampling routes see the marginals that the claimed values imply."""

    name = "posterior_hyperparameters"
    gives_distributions = False

    def refuse(self, answer: Answer, models: Sequence[Model], vouched: bool) -> None:
        if not getattr(answer.model.outline, "is_conjugate", False):
            raise InputError(f"{self.name} needs a built-in conjugate family")

    def marginals(
        self, answer: Answer, reference: Reference, part: str | None = None
    ) -> dict[str, Distribution]:
        known, claimed = self._values(answer, reference)
        try:
            found = _family(reference).prior(known | claimed).marginals()
        except ValueError as error:
            raise Broken("wrong", f"the claimed hyperparameters are not valid: {error}") from None
        return {name: distribution(raw, name) for name, raw in found.items()}

    def parts(self, answer: Answer, reference: Reference) -> Iterable[str]:
        return answer.keyed(answer(), _family(reference).fixed)

    def compare(
        self, part: str, answer: Answer, reference: Reference, rng: np.random.Generator
    ) -> Iterator[Comparison]:
        if not reference.is_exact:
            yield from super().compare(part, answer, reference, rng)
            return
        known, claimed = (values[part] for values in self._values(answer, reference))
        yield Comparison.of_numbers(
            lambda i: f"updated {element(part, np.shape(known), i)}",
            claimed.ravel(),
            Estimate.exactly(np.ravel(known)),
            unit="relative",
            scale=np.abs(known).max() + (part in _family(reference).locations),  # These may be 0.
        )

    def _values(self, answer: Answer, reference: Reference) -> tuple[dict[str, Any], ...]:
        """`closedform`'s values, and the claimed ones."""
        family = _family(reference)
        exact = (
            reference if isinstance(reference, ClosedForm) else ClosedForm(reference.model, family)
        )
        known = {key: getattr(exact.posterior, key) for key in family.fixed}
        return known, {
            key: numbers(value, key, np.shape(known[key])).reshape(np.shape(known[key]))
            for key, value in answer.keyed(answer(), known).items()
        }


def _family(reference: Reference) -> Any:
    return reference.model.outline
