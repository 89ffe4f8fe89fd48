"""A derivation on one example, by the exact route. It is the unit of work of a run."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import Any, ClassVar

from validation.claims import CLAIMS
from validation.claims.answer import Answer
from validation.claims.comparison import Examination
from validation.derivation.definition import Derivation
from validation.errors import Broken, Unavailable, Undefined
from validation.judge import rounding
from validation.judge.finding import Failure, Finding
from validation.model.example import Model
from validation.reference.base import Reference
from validation.reference.closed_form import ClosedForm
from validation.reference.elimination import Elimination
from validation.results import Exhibit, Inputs
from validation.search.examples import generate
from validation.search.options import Options
from validation.supervision import quietly

_SLOW_CALL = 0.02  # Seconds. With ten times the rows, a formula may take a thousand times as long.
_COSTLY_MODEL = 1e5  # Operations for a point. On 1,000 rows, that is a model with a dense matrix.


@dataclass(frozen=True)
class Question:
    """A claim, or one ``part`` of it. A hint asks about a ``function`` that it has altered."""

    claim: str
    part: str | None = None
    function: Callable[..., Any] | None = None


@dataclass(frozen=True)
class Outcome:
    findings: dict[str, Finding]
    idle: list[str]  # The file's functions that have yet to run in the process that did the work.
    slow: bool = False  # Whether ten times the rows would be too much to ask.
    doubt: str | None = None  # Why the example has no draws that can be trusted.
    burden: float = 1.0  # As so many ordinary examples. It is 0 if it could not be sampled at all.
    exhibit: Exhibit | None = None


@dataclass(frozen=True, eq=False)
class Trial:
    """``earlier`` holds what the exact route has found already, if it has run."""

    derivation: Derivation
    inputs: Inputs
    options: Options
    earlier: Mapping[str, Finding] = field(default_factory=dict)

    standard: ClassVar[rounding.Standard] = rounding.ORDINARY

    def outcome(self, claims: Sequence[str]) -> Outcome:
        with quietly():
            findings = {name: self.judge(Question(name)) for name in claims}
        calls = [seconds for answer in self._answers.values() for seconds in answer.seconds]
        slow = max(calls, default=0) > _SLOW_CALL
        slow |= not self.derivation.family and self.model.density.cost > _COSTLY_MODEL
        return Outcome(findings, self.derivation.usage.idle(), slow)

    @cached_property
    def model(self) -> Model:
        return self.derivation.model(self.inputs, self.options.seed)

    @cached_property
    def exact(self) -> Elimination:
        return self._reference(self.model)

    def _reference(self, model: Model, shift: float = 0.0) -> Elimination:
        family, wanted = self.derivation.family, self.standard.tolerance / 5
        if family and not self.derivation.is_closedform:
            return ClosedForm(model, family, wanted, shift)
        return Elimination(model, wanted, shift)

    def answer(self, question: Question, model: Model | None = None) -> Answer:
        derivation, name = self.derivation, question.claim
        if model is None and (name, question.function) in self._answers:
            return self._answers[name, question.function]
        answer = Answer(
            name,
            question.function or derivation.claims[name],
            model or self.model,
            usual_keys=partial(_usual_keys, derivation, name),
            applies=lambda inputs: derivation.admit(inputs) is not None,
        )
        return answer if model else self._answers.setdefault((name, question.function), answer)

    @cached_property
    def _answers(self) -> dict[object, Answer]:
        return {}

    def examine(self, question: Question) -> list[Examination]:
        """The comparisons that `judge` starts from."""
        return [CLAIMS[question.claim].examine(self.answer(question), self.exact, question.part)]

    def judge(self, question: Question, confirm: bool = True) -> Finding:
        """Without ``confirm``, a failure may be one that chance or rounding would explain."""
        try:
            return self._judge(question, confirm)
        except Broken as error:
            own = not self.derivation.family
            if own and error.reason != "hung" and self.model.rules_out_its_data:
                return Finding(doubt=Unavailable("the model gives the data no density"))
            return Finding(failure=self._broken(error))

    def _judge(self, question: Question, confirm: bool) -> Finding:
        return self._exactly(question, self.exact, self._reference, confirm)

    def _exactly(
        self,
        question: Question,
        reference: Reference,
        again: Callable[[Model, float], Reference],
        confirm: bool,
    ) -> Finding:
        claim = CLAIMS[question.claim]

        def repeat(index: int) -> Examination | None:
            model = reference.model.nudged(self.standard.nudge, index)
            nudged = again(model, (index + 1) / (rounding.REPEATS + 1))
            with suppress(Broken, ValueError):  # Some value had to stay whole.
                return claim.examine(self.answer(question, model), nudged, question.part)
            return None

        found = claim.examine(self.answer(question), reference, question.part)
        return rounding.by_rounding(found, repeat, self.standard, confirm)

    def _broken(self, error: Broken) -> Failure:
        return Failure(error.reason, str(error))


class StressTrial(Trial):
    """By the exact route, on inputs that are hard for floating point."""

    standard = rounding.STRESS

    def _broken(self, error: Broken) -> Failure:
        if error.reason in ("wrong", "hung"):
            return super()._broken(error)
        return Failure("precision", str(error), digits_lost=16)


@lru_cache(maxsize=64)
def _usual_keys(derivation: Derivation, claim: str) -> tuple[str, ...]:
    """The keys that a claim returns on the first example on which it returns any."""
    for example in generate(derivation, derivation.inputs, seed=0, wanted=12)[0]:
        model = derivation.model(example.inputs)
        answer = Answer(claim, derivation.claims[claim], model)
        with suppress(Broken, Undefined, Unavailable):
            result = answer.at(model.probes, 0) if CLAIMS[claim].extras(model) else answer()
            return tuple(result) if isinstance(result, Mapping) else ()
    return ()
