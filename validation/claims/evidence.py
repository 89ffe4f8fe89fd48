"""`log_evidence`: log p(data), with every constant."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from validation.claims import slices
from validation.claims.answer import Answer, numbers
from validation.claims.base import Claim
from validation.claims.comparison import Comparison
from validation.distributions import element
from validation.errors import Broken, InputError, Unavailable
from validation.model.example import Model
from validation.model.new_row import NewRow
from validation.reference.base import Reference
from validation.reference.closed_form import ClosedForm
from validation.reference.estimate import Estimate
from validation.results import Curve


class LogEvidence(Claim):
    name = "log_evidence"
    other_names = ("evidence", "marginal_likelihood", "log_marginal_likelihood", "log_marginal")

    def refuse(self, answer: Answer, models: Sequence[Model], vouched: bool) -> None:
        if not vouched:
            refuse_doubts(answer.model.doubts(), "an evidence")

    def compare(
        self, part: str, answer: Answer, reference: Reference, rng: np.random.Generator
    ) -> Iterator[Comparison]:
        yield one_log("log evidence", answer, reference.log_evidence)

    def picture(
        self, part: str, answer: Answer, exact: Reference, sampled: Sequence[Reference]
    ) -> Curve | None:
        """Move the first observation. Only `closedform` follows it at no cost."""
        if not isinstance(exact, ClosedForm):
            return None
        model, new = exact.model, NewRow(exact.model)
        first = new.seen.flat[0]
        x = first + (np.arange(-6, 7) if new.discrete else np.linspace(-3, 3, slices.POINTS))

        def moved(value: float) -> Model:
            data = new.seen
            data.flat[0] = value
            return model.with_inputs(model.inputs | {new.observed: data})

        models = [moved(value) for value in x]
        theirs = slices.traced(lambda m: exact.family.update(m.inputs)[1], models)
        ours = slices.traced(lambda m: _claimed(answer.on(m)), models)
        label = (
            f"{element(new.observed, new.seen.shape, 0)}, which is {first:g} in the counterexample"
        )
        return slices.clearest([Curve(label, "log evidence", x, ours, theirs)])

    def overlay(self, answer: Answer, exact: Reference) -> dict[str, Any]:
        found = {"log_evidence": claimed} if np.isfinite(claimed := _claimed(answer)) else {}
        with suppress(Unavailable):
            found["exact_log_evidence"] = exact.log_evidence().value.item()
        return found


def _claimed(answer: Answer) -> float:
    return numbers(answer(), answer.name).item()


def one_log(label: str, answer: Answer, reference: Callable[[], Estimate]) -> Comparison:
    """A logarithm that has overflowed is wrong, whether or not the right one can be had."""
    claimed = _claimed(answer)
    try:
        return Comparison.of_numbers(lambda _: label, np.array([claimed]), reference())
    except Unavailable:
        if not np.isfinite(claimed):
            raise Broken("nan", f"{answer.name} is {claimed}") from None
        raise


def refuse_doubts(doubts: Sequence[str], what: str) -> None:
    if doubts:
        raise InputError(
            f"{what} needs a normalised model, but {'; '.join(doubts)}. "
            "If its density does keep every constant, set `normalised = True` in the file"
        )
