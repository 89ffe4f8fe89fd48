"""Turn a sampler's failure into the smallest example of it, and into words."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from validation.claims.comparison import show_point
from validation.derivation.definition import Derivation
from validation.errors import Broken, Reason, Unavailable
from validation.results import (
    STATISTICAL,
    ClaimResult,
    Counterexample,
    Inputs,
    Measured,
    Route,
    Row,
)
from validation.samplers.certificate import Imbalance, examine
from validation.samplers.diagnosis import Diagnosis
from validation.samplers.drift import Drift
from validation.samplers.inflow import Excess
from validation.samplers.program import Program
from validation.search.examples import Example, shrink
from validation.search.options import Options
from validation.search.preflight import check_model
from validation.search.trial import Question, Trial

_EXERCISES = 4  # Steps from each probe, on every example.
_MOST_TRIES = 60  # Of smaller examples.
_STILL_CLEAR = 0.1  # The share of a gap that a smaller example must keep.
_MOST_PRINTED = 1000


@dataclass(frozen=True)
class Failures:
    derivation: Derivation
    name: str
    options: Options
    routes: Callable[[], Mapping[str, Route]]

    def program(self, inputs: Inputs) -> Program:
        trial = Trial(self.derivation, inputs, self.options)
        return Program(trial.answer(Question(self.name)))

    def exercise(self, program: Program) -> None:
        """Run it a few times, with a real generator."""
        probes, rng = program.target.probes, program.model.rng("exercise")
        if self.name == "chain":
            program.chain(len(probes) * _EXERCISES, rng)
        else:
            program.advance(np.repeat(probes, _EXERCISES, axis=0), rng)

    def broken(self, example: Example, program: Program, error: Broken) -> ClaimResult:
        found = {"": (program, error)}

        def fails(inputs: Inputs) -> bool:
            try:
                self.exercise(other := self.program(inputs))
            except Broken as again:
                if again.reason == error.reason:
                    found[""] = other, again
                return again.reason == error.reason
            return False

        if error.reason != "hung":  # Each try would wait as long again.
            self._shrink(example, fails)
        program, error = found[""]
        printed = program.answer.printed.getvalue()[:_MOST_PRINTED]
        shown = Counterexample(program.model.inputs, printed=printed)
        return self._result(error.reason, str(error), shown)

    def unbalanced(
        self, example: Example, found: Imbalance, excess: Excess, most_runs: int
    ) -> ClaimResult:
        """A smaller example stands in only if it is convicted too."""
        smaller: list[Imbalance] = []

        def fails(inputs: Inputs) -> bool:
            other = examine(self.program(inputs), [found.picks])
            if not isinstance(other, Imbalance) or other.call.line != found.call.line:
                return False
            if clear := _STILL_CLEAR * min(found.size, 1) < other.size < np.inf:
                smaller.append(other)
            return clear

        with suppress(Broken, Unavailable):
            self._shrink(example, fails)
            if smaller and (again := smaller[-1].convict(most_runs)):
                found, excess = smaller[-1], again
        kernel = found.path.kernel
        message, rows, hint = _diagnose(found)
        state = show_point(kernel.chart.points(excess.state[None]), 0)
        what = "density after one step" if self.name == "step" else "density of the draws"
        label = f"{what} over the posterior's, estimated from below, at {state}"
        inflow = Row(label, 1 + excess.size, exact=1.0)
        shown = Counterexample(kernel.program.model.inputs, (*rows, inflow), "exact")
        return self._result("wrong", message, shown, hint)

    def drifting(self, example: Example, drift: Drift, suspect: Imbalance | None) -> ClaimResult:
        when = "after one step" if self.name == "step" else "in its draws"
        label = f"mean of {drift.suspect.label}, {when}"
        before, after = drift.before, drift.after
        weights = drift.suspect.weights
        if weights[abs(weights).argmax()] < 0:
            before, after = 1 - before, 1 - after
        row = Row(label, after, mcmc=Measured(before, drift.error))
        among = len(drift.suspect.experiments)
        message = f"The two differ by {drift.z:.1f} standard errors, in {drift.steps:,} fresh draws"
        message += f" on {among} examples, of which this one shows it most" * (among > 1)
        shown, hint = Counterexample(example.inputs, (row,), STATISTICAL), None
        if suspect:
            where, rows, hint = _diagnose(suspect)
            message += f". The likely cause is in {where}"
            shown = replace(shown, rows=(row, *rows))
        return self._result("wrong", message, shown, hint)

    def _shrink(self, example: Example, fails: Callable[[Inputs], bool]) -> None:
        tries = 0

        def counted(inputs: Inputs) -> bool:
            nonlocal tries
            tries += 1
            with suppress(Broken, Unavailable):
                return fails(inputs)
            return False

        shrink(self.derivation, example, counted, spent=lambda: tries >= _MOST_TRIES)

    def _result(
        self, reason: Reason, message: str, shown: Counterexample, hint: str | None = None
    ) -> ClaimResult:
        if self.derivation.own_model:
            check_model(self.derivation.model(shown.inputs, self.options.seed))
        return ClaimResult(
            self.name,
            "fail",
            self.routes(),
            reason=reason,
            message=message,
            counterexample=shown,
            hint=hint,
        )


def _diagnose(found: Imbalance) -> tuple[str, list[Row], str | None]:
    with found.path.kernel.steering():
        diagnosis = Diagnosis(found)
        return diagnosis.message(), list(diagnosis.rows()), diagnosis.hint()
