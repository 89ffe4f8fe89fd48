"""`posterior` and `posterior_hyperparameters`."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from validation.claims import identity, quantiles
from validation.claims.case import Case, numbers
from validation.claims.comparison import NEGLIGIBLE, Broken, Check, Comparison, element, show
from validation.claims.distributions import Distribution, distribution
from validation.results import Row

if TYPE_CHECKING:
    from validation.model.inference import Inference


def against(
    case: Case, part: str, claimed: Distribution, exact: Distribution | None
) -> Comparison | None:
    """Compare log densities with a known distribution's, at draws from both."""
    exact = exact if exact is None or claimed.whole else exact.elements()
    if exact is None:
        return None
    values = case.choose(
        f"draws of {claimed.name}",
        lambda rng: np.concatenate([exact.draw(4, rng), claimed.draw(2, rng)]),
    )
    ours, theirs = claimed.logpdf(values), exact.logpdf(values)
    moot = (np.maximum(ours, theirs) < NEGLIGIBLE) | (theirs == np.inf)

    def label(i: int) -> str:
        row, column = divmod(i, ours.shape[1])
        name = claimed.name if claimed.whole else element(claimed.name, claimed.shape, column)
        value = values[row] if claimed.whole else values[row].flat[column]
        return f"log density at {name} = {show(value)}"

    return Comparison(
        part, label, np.where(moot, 0, ours).ravel(), np.where(moot, 0, theirs).ravel()
    )


class Posterior(Check):
    def claimed(self, case: Case) -> dict[str, Distribution]:
        return case.posterior()

    def parts(self, case: Case) -> Iterable[str]:
        return self.claimed(case)

    def exact(self, case: Case) -> Iterator[Comparison]:
        for key, claimed in self.claimed(case).items():
            if case.closed_form:
                found = against(case, key, claimed, case.closed_marginals[key])
            else:
                free = case.on_free_scale(claimed)
                found = identity.marginal(case, key, free) if free else None
            if found:
                yield found
            yield from claimed.symmetry()

    def sampled(self, case: Case, inference: "Inference") -> Iterator[Comparison]:
        for key, claimed in self.claimed(case).items():
            values = {s.route: s.points[key] for s in (inference.mcmc, inference.weighted)}
            yield from quantiles.compare(key, claimed, values, inference)

    def mass(self, case: Case, count: int) -> dict[str, np.ndarray]:
        free = filter(None, map(case.on_free_scale, self.claimed(case).values()))
        return {each.name: each.draw(count, case.rng("mass")) for each in free}

    def table(self, case: Case, part: str, inference: "Inference | None") -> list[Row]:
        claimed = self.claimed(case)
        return [
            row
            for key in ([part] if part in claimed else claimed)
            for row in quantiles.table(claimed[key], case.closed_marginals.get(key), inference)
        ]


class Hyperparameters(Posterior):
    """The sampled routes see the marginals that the claimed values imply."""

    def claimed(self, case: Case) -> dict[str, Distribution]:
        family, (known, claimed) = case.derivation.family, self._values(case)
        assert family is not None
        fields = known | {
            key: value.reshape(np.shape(known[key])) for key, value in claimed.items()
        }
        try:
            found = family.prior(fields).marginals()
        except ValueError as error:
            raise Broken("wrong", f"the claimed hyperparameters are not valid: {error}") from None
        return {key: distribution(raw, key) for key, raw in found.items()}

    def parts(self, case: Case) -> Iterable[str]:
        return self._values(case)[1]

    def exact(self, case: Case) -> Iterator[Comparison]:
        known, claimed = self._values(case)
        for key, value in claimed.items():
            exact = np.asarray(known[key], dtype=float)
            scale = np.abs(exact).max() + (key.lower() in ("m", "mu"))  # A location may be 0.
            yield Comparison(
                key,
                lambda i, key=key, shape=exact.shape: f"updated {element(key, shape, i)}",  # type: ignore[misc]
                value,
                exact.ravel(),
                "relative",
                scale,
            )

    def _values(self, case: Case) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        assert case.derivation.family is not None
        assert case.closed_form is not None
        known = {key: getattr(case.closed_form[0], key) for key in case.derivation.family.fixed}
        result = case.keyed(self.name, case.answer(self.name), known)
        return known, {
            key: numbers(value, key, np.shape(known[key])) for key, value in result.items()
        }
